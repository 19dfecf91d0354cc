//! One source file of a module, in native or JSON syntax, and the edits that isolation needs.

use std::collections::BTreeSet;

use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::{Ident, Span};
use serde_json::Value as Json;

use crate::hcl::{Source, expression_of};

/// Blocks in `terraform {}` that would move the state elsewhere, or make it unreadable.
const STATE_SETTINGS: [&str; 4] = ["backend", "cloud", "state_store", "encryption"];

/// The JSON syntax does not tell blocks from attributes. These are the blocks that we look into,
/// each with its parent and its number of labels.
const JSON_BLOCKS: [(&str, &str, usize); 17] = [
    ("", "action", 2),
    ("", "check", 1),
    ("", "removed", 0),
    ("check", "data", 2),
    ("removed", "provisioner", 1),
    ("", "output", 1),
    ("", "terraform", 0),
    ("", "provider", 1),
    ("", "variable", 1),
    ("", "module", 1),
    ("", "resource", 2),
    ("", "data", 2),
    ("", "ephemeral", 2),
    ("", "import", 0),
    ("terraform", "required_providers", 0),
    ("resource", "provisioner", 1),
    ("resource", "metadata", 0),
];

pub(super) struct ModuleFile {
    pub text: String,
    /// Empty when the file does not parse; the engine then says what is wrong with it.
    pub body: Body,
    pub parsed: bool,
    pub is_json: bool,
}

pub fn is_module_file(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    !name.starts_with('.') && (stem.ends_with(".tf") || stem.ends_with(".tofu"))
}

impl ModuleFile {
    /// Parses the file and takes out its state settings. In a file that does not parse they stay,
    /// harmlessly: the engine is never asked to initialise a backend, and refuses to plan without.
    pub fn isolated(name: &str, mut text: String) -> Self {
        if name.ends_with(".json") {
            let Ok(mut json) = serde_json::from_str::<Json>(&text) else {
                return Self { text, body: Body::new(), parsed: false, is_json: true };
            };
            if json.get_mut("terraform").is_some_and(remove_state_settings) {
                text = format!("{json:#}\n");
            }
            return Self { text, body: body_of_json("", &json), parsed: true, is_json: true };
        }
        let body = Source { name: name.to_owned(), text: text.clone() }.parse();
        let (parsed, body) = (body.is_ok(), body.unwrap_or_default());
        let settings = body.get_blocks("terraform").flat_map(|block| block.body.blocks());
        for span in
            settings.filter(|it| STATE_SETTINGS.contains(&it.ident.as_str())).filter_map(Span::span)
        {
            // Blanked byte for byte, so that spans and the line numbers in diagnostics stay true.
            let blank: String =
                text[span.clone()].bytes().map(|b| if b == b'\n' { '\n' } else { ' ' }).collect();
            text.replace_range(span, &blank);
        }
        Self { text, body, parsed, is_json: false }
    }

    /// Whether `body` has all that an engine would find. Its JSON syntax allows a list at the top
    /// and a key twice, of which we see only the last.
    pub fn is_fully_read(&self) -> bool {
        let json = || {
            jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Default::default())
                .ok()?
                .value
        };
        self.parsed
            && (!self.is_json
                || json().is_some_and(|it| it.as_object().is_some() && !repeats_a_key(&it)))
    }

    /// The file with only its top-level blocks of these kinds.
    pub fn keeping(&self, kinds: &[&str]) -> String {
        if self.is_json {
            let mut json: serde_json::Map<_, _> =
                serde_json::from_str(&self.text).unwrap_or_default();
            json.retain(|kind, _| kinds.contains(&kind.as_str()));
            return Json::Object(json).to_string();
        }
        let kept = self.body.blocks().filter(|block| kinds.contains(&block.ident.as_str()));
        kept.filter_map(|block| self.text.get(block.span()?))
            .flat_map(|text| [text, "\n"])
            .collect()
    }
}

fn repeats_a_key(value: &jsonc_parser::ast::Value) -> bool {
    let mut seen = BTreeSet::new();
    let mut properties = value.as_object().into_iter().flat_map(|it| &it.properties);
    value.as_array().is_some_and(|list| list.elements.iter().any(repeats_a_key))
        || properties.any(|it| {
            it.name.as_str() != "//" && !seen.insert(it.name.as_str()) || repeats_a_key(&it.value)
        })
}

fn remove_state_settings(settings: &mut Json) -> bool {
    match settings {
        Json::Array(blocks) => {
            blocks.iter_mut().map(remove_state_settings).filter(|it| *it).count() > 0
        }
        Json::Object(block) => {
            STATE_SETTINGS.iter().filter_map(|name| block.remove(*name)).count() > 0
        }
        _ => false,
    }
}

fn body_of_json(parent: &str, json: &Json) -> Body {
    let mut body = Body::new();
    for (name, value) in json.as_object().into_iter().flatten() {
        let Ok(ident) = Ident::try_new(name.as_str()) else { continue };
        match JSON_BLOCKS.iter().find(|known| (known.0, known.1) == (parent, name)) {
            Some((.., labels)) => push_blocks(&mut body, Block::new(ident), *labels, value),
            None => body.push(Attribute::new(ident, expression_of(value))),
        }
    }
    body
}

fn push_blocks(body: &mut Body, mut block: Block, labels_left: usize, json: &Json) {
    match json {
        Json::Array(items) => {
            items.iter().for_each(|it| push_blocks(body, block.clone(), labels_left, it))
        }
        Json::Object(labelled) if labels_left > 0 => {
            for (label, inner) in labelled {
                let mut block = block.clone();
                block.labels.push(label.as_str().into());
                push_blocks(body, block, labels_left - 1, inner);
            }
        }
        _ => {
            block.body = body_of_json(block.ident.as_str(), json);
            body.push(block);
        }
    }
}
