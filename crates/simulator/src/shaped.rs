//! Invents a value that no schema describes, in the shape in which it is used.

use base64::prelude::{BASE64_STANDARD, Engine};
use tfprobe_model::schema::BlockSchema;
use tfprobe_model::{PathStep, Value};

use crate::catalogue;
use crate::draft::{Draft, Subject};
use crate::profile::Placement;
use crate::shape::{Argument, Shape};
use crate::values::{digest, joined, key, keys};

/// How many strings a list gets. Modules commonly take three zones or subnets.
const STRINGS: usize = 3;
/// The key of the one entry in a map of which no key is known.
const SOME_KEY: &str = "sample";
/// A self-signed certificate whose key was thrown away.
const CERTIFICATE: &str = include_str!("certificate.pem");

/// Invents the value of a root variable. The same name and shape give the same value.
pub fn invent_variable(name: &str, shape: &Shape) -> Value {
    let subject = Subject {
        is_data_source: true,
        type_name: "var",
        schema: &BlockSchema::default(),
        placement: &Placement::default(),
        defaults: Value::NULL,
        shape: Shape::Any,
        seed: digest(&[name]),
        prior: Value::MISSING,
    };
    Draft::new(subject, &Value::NULL).shaped(shape, &[key(name)])
}

impl Draft<'_> {
    pub(super) fn shaped(&mut self, shape: &Shape, path: &[PathStep]) -> Value {
        let below = |draft: &mut Self, step: PathStep| {
            draft.shaped(&shape.child(&step), &joined(path, step))
        };
        match shape {
            Shape::Any => self.text_for(None, path).into(),
            Shape::Text(argument) => self.text_for(argument.as_ref(), path).into(),
            Shape::Number => 1_i64.into(),
            Shape::Bool => true.into(),
            Shape::Cidr => {
                let argument = Argument { type_name: String::new(), name: "cidr".to_owned() };
                self.text_for(Some(&argument), path).into()
            }
            Shape::Parts { separator, count } => {
                let part = |index| self.text_for(None, &joined(path, PathStep::Index(index)));
                Vec::from_iter((0..*count).map(part)).join(separator).into()
            }
            Shape::Json(inner) if **inner == Shape::Any => "{}".into(),
            Shape::Json(inner) => self.shaped(inner, path).to_json().to_string().into(),
            Shape::Base64(inner) => {
                BASE64_STANDARD.encode(self.shaped(inner, path).as_str().unwrap_or_default()).into()
            }
            Shape::List(length, item) => {
                let is_of_strings = matches!(**item, Shape::Any | Shape::Text(_) | Shape::Cidr);
                let length = (*length).max(if is_of_strings { STRINGS } else { 1 });
                Value::tuple(Vec::from_iter(
                    (0..length).map(|index| below(self, PathStep::Index(index))),
                ))
            }
            // The source would take a list or a map, and a list is the commoner.
            Shape::Collection(item) => self.shaped(&Shape::List(0, item.clone()), path),
            Shape::Map(entries, _) => {
                let names = entries
                    .keys()
                    .map(String::as_str)
                    .chain(entries.is_empty().then_some(SOME_KEY));
                Value::object(Vec::from_iter(names.map(|name| (name, below(self, key(name))))))
            }
        }
    }

    /// Invents a string in the format that its own name or its argument's suggests.
    fn text_for(&mut self, argument: Option<&Argument>, path: &[PathStep]) -> String {
        let type_name = argument.map_or(self.subject.type_name, |argument| &argument.type_name);
        let names = argument
            .map(|argument| argument.name.as_str())
            .into_iter()
            .chain(keys(path).next_back());
        for name in names {
            if name.ends_with("cert_pem") || name.ends_with("certificate") {
                return CERTIFICATE.to_owned();
            }
            if let Some(text) = self.text_in_format(type_name, name, path) {
                return text;
            }
            let samples = catalogue::special_samples_for(name);
            let index = if let Some(PathStep::Index(index)) = path.last() { *index } else { 0 };
            if let Some(sample) = samples.get(index % samples.len().max(1)) {
                return (*sample).to_owned();
            }
        }
        self.text_in_format("", "name", path).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invented_value_has_the_shape_that_was_asked_for() {
        let parts = Shape::Parts { separator: ":".to_owned(), count: 6 };
        let document = Shape::with_key("hosts", Shape::list(5, parts))
            .and(Shape::with_key("net", Shape::Cidr));
        for shape in [
            Shape::Base64(Box::new(Shape::Json(Box::new(document)))),
            Shape::Collection(Box::new(Shape::with_key("size", Shape::Number))),
            Shape::Base64(Box::default()),
        ] {
            assert!(shape.admits(&invent_variable("it", &shape)), "{shape:?}");
        }
        let text = |name| invent_variable(name, &Shape::Any).as_str().unwrap().to_owned();
        assert!(text("role_arn").starts_with("arn:aws:iam:") && text("a") != text("b"));
    }
}
