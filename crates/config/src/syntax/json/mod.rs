//! Reads a module's file in the JSON syntax into the same tree as the native syntax.
//!
//! Without a provider's schema, a nested block looks like an argument whose value is an object or
//! a list of objects, and it is read as one. It becomes a block only where no argument could be
//! written so: when a key is repeated, or when there is a `dynamic` block in it or for it.

mod language;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use jsonc_parser::ast::{ObjectProp, Value as Json};
use jsonc_parser::common::Ranged;
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use tfprobe_model::Value;

pub(crate) use self::language::top_level_labels;
use self::language::{Context, Strings};
use super::expression::number;
use super::parser::{Node, Parsed, Parser, split_heights};
use super::{Attribute, Block, Body, ExpressionKind, Item, Label, Source, Span, SyntaxError};
use super::{MAX_NESTING, is_identifier};

/// How deep JSON may nest. A block takes a level for its kind and for each label, and may take one
/// for a list as well.
const MAX_JSON_NESTING: usize = 2 * MAX_NESTING;
/// The stack size for parsing. It is several times what the deepest text that the JSON parser
/// accepts needs in a debug build.
const STACK_BYTES: usize = 4 << 20;
const COMMENT: &str = "//";

type Property<'a> = &'a ObjectProp<'a>;

/// Parses a module's file in the JSON syntax, such as `main.tf.json`.
pub fn parse_json_body(source: &Arc<Source>) -> Result<Body, SyntaxError> {
    with_json(source, |json| JsonFile(source).body(json, Context::File))
}

/// Parses a variable file in the JSON syntax, which has no blocks and no templates.
pub(crate) fn parse_json_variables(source: &Arc<Source>) -> Result<Body, SyntaxError> {
    with_json(source, |json| JsonFile(source).body(json, Context::VariableFile))
}

/// Returns the names of the properties in the file's body, or in the bodies of its blocks of the
/// unlabelled kind `parent`, each with the range from its name to the end of its value.
pub(crate) fn json_properties(
    source: &Arc<Source>,
    parent: Option<&str>,
) -> Parsed<Vec<(String, Range<usize>)>> {
    with_json(source, |json| {
        let mut properties = loose_properties(json);
        if let Some(parent) = parent {
            let parents =
                properties.into_iter().filter(|property| property.name.as_str() == parent);
            properties = parents.flat_map(|property| loose_properties(&property.value)).collect();
        }
        Ok(properties
            .iter()
            .map(|property| (property.name.as_str().to_owned(), property.start()..property.end()))
            .collect())
    })
}

fn with_json<T>(source: &Arc<Source>, read: impl FnOnce(&Json) -> Parsed<T>) -> Parsed<T> {
    let text = source.text();
    let place = |at: usize| source.span(text.floor_char_boundary(at)..text.ceil_char_boundary(at));
    // The parser that keeps places and repeated keys accepts more than JSON, so a strict one is first.
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        return Err(SyntaxError::invalid(place(at), format!("this is not JSON: {error}")));
    }
    let text = without_lone_surrogates(text);
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, || {
        let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())
            .map_err(|error| {
                let message = format!("this JSON is past a limit: {}", error.kind());
                SyntaxError::limit(place(error.range().start), message)
            })?;
        let json =
            parsed.value.ok_or_else(|| SyntaxError::invalid(place(0), "this is not JSON"))?;
        if let Some(at) = too_deep(&json, MAX_JSON_NESTING) {
            let message = format!("this is past the limit of {MAX_JSON_NESTING} nested levels");
            return Err(SyntaxError::limit(place(at), message));
        }
        read(&json)
    })
}

/// Replaces the escapes of lone surrogates. The engines read half a surrogate pair as U+FFFD. Its
/// escape is as long, so no place moves.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(?<lone>\\u[dD][89a-fA-F]..)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    ESCAPE.replace_all(text, |escape: &Captures| {
        escape.name("lone").map_or(&escape[0], |_| r"\ufffd").to_owned()
    })
}

fn too_deep(json: &Json, levels_left: usize) -> Option<usize> {
    let inner = |json| too_deep(json, levels_left - 1);
    match json {
        Json::Array(_) | Json::Object(_) if levels_left == 0 => Some(json.start()),
        Json::Array(array) => array.elements.iter().find_map(inner),
        Json::Object(object) => {
            object.properties.iter().find_map(|property| inner(&property.value))
        }
        _ => None,
    }
}

fn one_or_many<'a>(json: &'a Json<'a>) -> &'a [Json<'a>] {
    json.as_array().map_or(std::slice::from_ref(json), |array| &array.elements)
}

/// Returns the properties of an object, or of all the objects in lists.
fn loose_properties<'a>(json: &'a Json<'a>) -> Vec<Property<'a>> {
    match json {
        Json::Object(object) => object.properties.iter().collect(),
        Json::Array(array) => array.elements.iter().flat_map(loose_properties).collect(),
        _ => Vec::new(),
    }
}

/// Whether the property has the shape of one or more `dynamic` blocks, and is not just a key of
/// that name.
fn is_dynamic(property: Property) -> bool {
    let has_content = |kind: &Property| {
        let settings = loose_properties(&kind.value);
        ["for_each", "content"]
            .iter()
            .all(|key| settings.iter().any(|setting| setting.name.as_str() == *key))
    };
    property.name.as_str() == "dynamic" && loose_properties(&property.value).iter().any(has_content)
}

/// Whether the value holds, at any depth, something that only a block can hold.
fn can_only_be_blocks(json: &Json) -> bool {
    one_or_many(json).iter().filter_map(Json::as_object).any(|object| {
        let mut names = HashSet::new();
        object.properties.iter().any(|property| {
            !names.insert(property.name.as_str())
                || is_dynamic(property)
                || can_only_be_blocks(&property.value)
        })
    })
}

/// Returns the names among these properties that can only be those of blocks.
fn evident_blocks<'a>(properties: &[Property<'a>]) -> HashSet<&'a str> {
    let (mut blocks, mut seen) = (HashSet::new(), HashSet::new());
    for property in properties {
        let name = property.name.as_str();
        let is_structured = matches!(property.value, Json::Object(_) | Json::Array(_));
        if is_dynamic(property) {
            blocks.extend(
                loose_properties(&property.value).iter().map(|property| property.name.as_str()),
            );
        } else if !seen.insert(name) && is_structured || can_only_be_blocks(&property.value) {
            blocks.insert(name);
        }
    }
    blocks
}

struct JsonFile<'s>(&'s Arc<Source>);

impl JsonFile<'_> {
    fn span(&self, item: &impl Ranged) -> Span {
        self.0.span(item.start()..item.end())
    }

    /// Returns the properties of an object, or of each object in a list. A null has none.
    fn properties<'a>(&self, json: &'a Json<'a>, purpose: &str) -> Parsed<Vec<Property<'a>>> {
        let stray = one_or_many(json).iter().find(|item| item.as_object().is_none());
        match stray {
            Some(stray) if !matches!(json, Json::NullKeyword(_)) => {
                Err(SyntaxError::invalid(self.span(stray), format!("expected an object {purpose}")))
            }
            _ => Ok(loose_properties(json)),
        }
    }

    fn body(&self, json: &Json, context: Context) -> Parsed<Body> {
        if context == Context::File && matches!(json, Json::NullKeyword(_)) {
            return Err(SyntaxError::invalid(self.span(json), "expected an object with blocks"));
        }
        let mut properties = self.properties(json, "with arguments and blocks")?;
        properties.retain(|property| property.name.as_str() != COMMENT);
        let evident = context.has_unknown_blocks().then(|| evident_blocks(&properties));
        let inner = if context == Context::Settings { context } else { Context::ProviderDefined };
        let (mut items, mut arguments) = (Vec::new(), HashMap::new());
        for property in properties {
            let (name, name_span) = (property.name.as_str(), self.span(&property.name));
            let known =
                if name == "dynamic" && !is_dynamic(property) { None } else { context.block(name) };
            let is_evident = evident.as_ref().is_some_and(|names| names.contains(name));
            if let Some(shape) = known.or(is_evident.then_some((0, inner))) {
                self.blocks(property, shape, &[], property, &mut items)?;
                continue;
            }
            if let Some(first) = arguments.insert(name, name_span.clone()) {
                let message = format!("`{name}` is already set on line {}", first.line());
                return Err(SyntaxError::invalid(name_span, message));
            }
            let value = self.value(&property.value, context.strings(name))?.expression;
            let span = self.span(property);
            items.push(Item::Attribute(Attribute {
                name: name.to_owned(),
                name_span,
                value,
                span,
            }));
        }
        Ok(Body { items })
    }

    /// Adds the blocks below `last`, which is the property of their kind or of their last label.
    fn blocks(
        &self,
        kind: Property,
        shape: (usize, Context),
        labels: &[Label],
        last: Property,
        items: &mut Vec<Item>,
    ) -> Parsed<()> {
        let (label_count, context) = shape;
        if labels.len() < label_count {
            let purpose = format!("whose keys are labels of `{}` blocks", kind.name.as_str());
            let labelled = self.properties(&last.value, &purpose)?;
            if labelled.is_empty() {
                let message = format!("this `{}` block lacks a label", kind.name.as_str());
                return Err(SyntaxError::invalid(self.span(&last.value), message));
            }
            return labelled.into_iter().try_for_each(|next| {
                let label = Label { text: next.name.as_str().into(), span: self.span(&next.name) };
                self.blocks(kind, shape, &[labels, &[label]].concat(), next, items)
            });
        }
        let is_one_of_many = last.value.as_array().is_some_and(|list| list.elements.len() > 1);
        if !matches!(last.value, Json::NullKeyword(_)) {
            for content in one_or_many(&last.value) {
                items.push(Item::Block(Block {
                    kind: kind.name.as_str().to_owned(),
                    kind_span: self.span(&kind.name),
                    labels: labels.to_vec(),
                    body: self.body(content, context)?,
                    span: if is_one_of_many { self.span(content) } else { self.span(last) },
                }));
            }
        }
        Ok(())
    }

    fn value(&self, json: &Json, strings: Strings) -> Parsed<Node> {
        let span = self.span(json);
        let (kind, below) = match json {
            Json::StringLit(literal) => return string(&literal.value, strings, span),
            Json::NullKeyword(_) => (ExpressionKind::Literal(Value::NULL), 0),
            Json::BooleanLit(literal) => (ExpressionKind::Literal(literal.value.into()), 0),
            Json::NumberLit(literal) => {
                (ExpressionKind::Literal(number(literal.value, span.clone())?.into()), 0)
            }
            Json::Array(array) => {
                let items = array.elements.iter().map(|item| self.value(item, strings));
                let (items, below) = split_heights(items.collect::<Parsed<_>>()?);
                (ExpressionKind::Tuple(items), below)
            }
            Json::Object(object) => {
                let (mut entries, mut below) = (Vec::new(), 0);
                for property in &object.properties {
                    let (key, value) = self.entry(property, strings)?;
                    below = below.max(key.height).max(value.height);
                    entries.push((key.expression, value.expression));
                }
                (ExpressionKind::Object(entries), below)
            }
        };
        Node::above(below, kind, span)
    }

    fn entry(&self, property: Property, strings: Strings) -> Parsed<(Node, Node)> {
        let name = property.name.as_str();
        let key_strings = if is_identifier(name) { Strings::Themselves } else { strings };
        let value = match self.value(&property.value, strings) {
            // The object may be a nested block, whose comments are free text.
            Err(_) if name == COMMENT => self.value(&property.value, Strings::Themselves),
            value => value,
        };
        Ok((string(name, key_strings, self.span(&property.name))?, value?))
    }
}

fn string(text: &str, strings: Strings, span: Span) -> Parsed<Node> {
    match strings {
        Strings::Templates => Parser::of_json_string(text, &span).whole_template(),
        Strings::Expressions => Parser::of_json_string(text, &span).whole_expression(),
        Strings::Themselves => Node::above(0, ExpressionKind::Literal(text.into()), span),
    }
}
