//! Reads the JSON syntax.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::module::{Body, Module};
use super::native::Reader;
use super::syntax::{Expr, Kind, Lines, Place};
use crate::error::{Context, Result};
use crate::hcl::Source;

/// What the strings in a value stand for.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Templates,
    Expressions,
    Themselves,
}

pub(super) fn add_file(module: &mut Module, source: &Source) -> Result<()> {
    let parsed = jsonc_parser::parse_to_ast(&source.text, &Default::default(), &Default::default())
        .context("it is not JSON")?;
    let file = File(Lines::new(&source.name, &source.text));
    for top in parsed.value.iter().flat_map(properties) {
        let labels = match top.name.as_str() {
            "resource" | "data" | "ephemeral" => 2,
            "module" | "variable" | "output" => 1,
            _ => 0,
        };
        file.add_blocks(module, top.name.as_str(), &[], labels, top);
    }
    Ok(())
}

/// The properties of an object, or of each object in a list, less comments.
fn properties<'a>(value: &'a Value<'a>) -> Vec<&'a ObjectProp<'a>> {
    match value {
        Value::Object(it) => it.properties.iter().filter(|it| it.name.as_str() != "//").collect(),
        Value::Array(items) => items.elements.iter().flat_map(properties).collect(),
        _ => Vec::new(),
    }
}

fn one_or_many<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    value.as_array().map_or(std::slice::from_ref(value), |list| &list.elements)
}

struct File(Lines);

impl File {
    fn place(&self, item: &impl Ranged) -> Option<Place> {
        Some(self.0.place(item.start()))
    }

    fn add_blocks(
        &self,
        module: &mut Module,
        kind: &str,
        labels: &[&str],
        wanted: usize,
        property: &ObjectProp,
    ) {
        if labels.len() < wanted {
            for inner in properties(&property.value) {
                let labels = [labels, &[inner.name.as_str()]].concat();
                self.add_blocks(module, kind, &labels, wanted, inner);
            }
            return;
        }
        for content in one_or_many(&property.value) {
            module.add(kind, labels, self.place(property), self.body(kind, content));
        }
    }

    fn body(&self, kind: &str, content: &Value) -> Body {
        let mut body = Body::default();
        for property in properties(content) {
            let (name, place) = (property.name.as_str(), self.place(property));
            let value = match (kind, name) {
                ("locals", _) => self.value(&property.value, Strings::Templates),
                (_, "lifecycle") => self.body(name, &property.value).into_object(place),
                (_, "dynamic") => {
                    self.add_dynamic(&mut body, &property.value);
                    continue;
                }
                (_, "depends_on")
                | ("lifecycle", "ignore_changes" | "replace_triggered_by")
                | ("variable", "type")
                | ("removed" | "moved", "from" | "to") => {
                    self.value(&property.value, Strings::Expressions)
                }
                ("variable", _) => self.value(&property.value, Strings::Themselves),
                _ => self.value(&property.value, Strings::Templates),
            };
            body.arguments.insert(name.to_owned(), value);
        }
        body
    }

    fn add_dynamic(&self, body: &mut Body, kinds: &Value) {
        for kind in properties(kinds) {
            for settings in one_or_many(&kind.value) {
                body.add_dynamic(kind.name.as_str(), self.value(settings, Strings::Templates));
            }
        }
    }

    fn value(&self, value: &Value, strings: Strings) -> Expr {
        let place = self.place(value);
        let has_dynamic_block = || {
            let is_block = |kind: &ObjectProp| {
                properties(&kind.value).iter().any(|it| it.name.as_str() == "content")
            };
            let dynamic = properties(value).into_iter().find(|it| it.name.as_str() == "dynamic");
            dynamic.is_some_and(|it| properties(&it.value).into_iter().any(is_block))
        };
        let kind = match value {
            Value::NullKeyword(_) => Kind::Literal(().into()),
            Value::BooleanLit(it) => Kind::Literal(it.value.into()),
            Value::NumberLit(it) => Kind::Literal(it.value.parse::<f64>().ok().into()),
            Value::StringLit(it) => return string(&it.value, strings, place),
            Value::Array(items) => {
                Kind::List(items.elements.iter().map(|it| self.value(it, strings)).collect())
            }
            Value::Object(_) if has_dynamic_block() => {
                return self.body("", value).into_object(place);
            }
            Value::Object(object) => {
                let entry = |it: &ObjectProp| {
                    (string(it.name.as_str(), strings, None), self.value(&it.value, strings))
                };
                Kind::Object(object.properties.iter().map(entry).collect())
            }
        };
        kind.at(place)
    }
}

fn string(text: &str, strings: Strings, place: Option<Place>) -> Expr {
    let source = |text| Source { name: String::new(), text };
    let parsed = match strings {
        Strings::Templates if text.contains('{') => source(text.to_owned()).parse_template().ok(),
        Strings::Expressions => source(format!("${{{text}}}")).parse_template().ok(),
        _ => None,
    };
    match parsed {
        Some(template) => Reader::Inside(place.clone()).template(&template, place),
        None => Kind::Literal(text.into()).at(place),
    }
}

/// A reference as a plan or the JSON syntax spells it.
pub(super) fn reference(text: &str) -> Expr {
    string(text, Strings::Expressions, None)
}
