//! One file of a module, and what its name tells an engine.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tfprobe_model::{EngineVersion, Feature};

use crate::syntax::{Body, Source, SyntaxError, json_properties, parse_body, parse_json_body};

/// The parts of a file's name. `main.tofu.json` has the stem `main`, is for OpenTofu only, and is
/// in JSON.
struct FileName<'a> {
    stem: &'a str,
    is_tofu: bool,
    json_suffix: &'a str,
}

impl<'a> FileName<'a> {
    /// Returns `None` for a file that no engine reads as part of a module.
    fn parse(name: &'a str) -> Option<Self> {
        let native = name.strip_suffix(".json").unwrap_or(name);
        let (stem, extension) = native.rsplit_once('.')?;
        let is_read = matches!(extension, "tf" | "tofu") && !name.starts_with('.');
        let json_suffix = &name[native.len()..];
        is_read.then_some(Self { stem, is_tofu: extension == "tofu", json_suffix })
    }
}

/// Whether some engine would read a file of this name as part of a module.
pub fn is_module_file(name: &str) -> bool {
    FileName::parse(name).is_some()
}

/// What an engine does with `x.tofu`. Nothing else about an engine decides which files it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TwinRule {
    IgnoresTofuFiles,
    /// The engine reads `x.tofu`, and then ignores `x.tf`.
    PrefersTofuFiles,
}

impl TwinRule {
    pub const ALL: [Self; 2] = [Self::IgnoresTofuFiles, Self::PrefersTofuFiles];

    pub fn of(engine: &EngineVersion) -> Self {
        if engine.has(Feature::TofuFiles) { Self::PrefersTofuFiles } else { Self::IgnoresTofuFiles }
    }

    /// Whether the engine reads `name`, in a folder that holds the files that `exists` accepts.
    pub fn reads(self, name: &str, exists: impl Fn(&str) -> bool) -> bool {
        FileName::parse(name).is_some_and(|FileName { stem, is_tofu, json_suffix }| match self {
            Self::IgnoresTofuFiles => !is_tofu,
            Self::PrefersTofuFiles => is_tofu || !exists(&format!("{stem}.tofu{json_suffix}")),
        })
    }
}

/// One parsed file, in either syntax.
#[derive(Clone)]
pub struct ModuleFile {
    /// The file's name, without its folder.
    pub name: String,
    pub source: Arc<Source>,
    pub body: Body,
}

impl ModuleFile {
    /// Parses a file. Its places are shown as in `folder`, which is empty for the root module.
    pub fn parse(folder: &Path, name: &str, text: &str) -> Result<Self, SyntaxError> {
        let source = Source::new(&folder.join(name).to_string_lossy(), text);
        let body = if name.ends_with(".json") { parse_json_body } else { parse_body }(&source)?;
        Ok(Self { name: name.to_owned(), source, body })
    }

    pub fn is_json(&self) -> bool {
        self.name.ends_with(".json")
    }

    pub fn is_override(&self) -> bool {
        let stem = FileName::parse(&self.name).map_or("", |name| name.stem);
        stem == "override" || stem.ends_with("_override")
    }

    /// Returns the text without the blocks whose kind `is_dropped`: those at the top, or those
    /// directly in the unlabelled top-level blocks of the kind `parent`. All else stays on its
    /// line.
    pub fn text_without(&self, parent: Option<&str>, is_dropped: impl Fn(&str) -> bool) -> String {
        let text = self.source.text();
        let mut kept = String::new();
        let mut end = 0;
        for (_, range) in self.extents(parent).into_iter().filter(|(kind, _)| is_dropped(kind)) {
            kept.push_str(&text[end..range.start]);
            if self.is_json() {
                // A comment in the property's place keeps the commas around it right.
                kept.push_str("\"//\": null");
            }
            for line in text[range.clone()].split_inclusive('\n') {
                let content = line.trim_end_matches(['\r', '\n']);
                kept.extend(std::iter::repeat_n(' ', content.len()));
                kept.push_str(&line[content.len()..]);
            }
            end = range.end;
        }
        kept + &text[end..]
    }

    fn extents(&self, parent: Option<&str>) -> Vec<(String, Range<usize>)> {
        if self.is_json() {
            return json_properties(&self.source, parent).expect("the same text has parsed before");
        }
        let bodies = match parent {
            Some(kind) => self.body.blocks_of(kind).map(|block| &block.body).collect(),
            None => vec![&self.body],
        };
        let blocks = bodies.into_iter().flat_map(Body::blocks);
        blocks.map(|block| (block.kind.clone(), block.span.range.clone())).collect()
    }
}
