//! The shape in which a configuration uses a value, so that an invented one can be given it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use tfprobe_model::{PathStep, Type, Value};

/// What lies deeper than this has any shape, which ends a value that is made from itself.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Any,
    /// A string, with an argument that it goes to if one is known.
    Text(Option<Argument>),
    Number,
    Bool,
    Cidr,
    /// A string that `split` cuts into at least so many parts.
    Parts {
        separator: String,
        count: usize,
    },
    /// A string that holds a JSON document, which is YAML too.
    Json(Box<Self>),
    Base64(Box<Self>),
    /// A list of at least this length.
    List(usize, Box<Self>),
    /// A map or an object with at least these keys. The last field is the shape of every entry.
    Map(BTreeMap<String, Self>, Box<Self>),
    /// A list or a map.
    Collection(Box<Self>),
}

/// An argument of a resource type or of a provider.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub type_name: String,
    pub name: String,
}

impl Shape {
    pub fn with_key(key: &str, shape: Self) -> Self {
        Self::Map([(key.to_owned(), shape)].into(), Box::default())
    }

    pub fn list(length: usize, item: Self) -> Self {
        Self::List(length, Box::new(item))
    }

    /// Returns the shape that a value needs in order to go to an argument of this type.
    pub fn of_argument(ty: &Type, argument: Option<Argument>) -> Self {
        let part = |ty: &Type| Box::new(Self::of_argument(ty, argument.clone()));
        match ty {
            Type::String => Self::Text(argument),
            Type::Number => Self::Number,
            Type::Bool => Self::Bool,
            Type::List(item) | Type::Set(item) => Self::List(0, part(item)),
            Type::Map(entry) => Self::Map(BTreeMap::new(), part(entry)),
            _ => Self::Any,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::List(..) | Self::Map(..) | Self::Collection(_))
    }

    /// Returns the shape of any one item or entry.
    pub fn item(&self) -> Self {
        match self {
            Self::List(_, item) | Self::Collection(item) => (**item).clone(),
            Self::Map(_, each) => (**each).clone(),
            _ => Self::Any,
        }
    }

    pub fn child(&self, step: &PathStep) -> Self {
        match (self, step) {
            (Self::Map(entries, _), PathStep::Key(key)) if let Some(own) = entries.get(key) => {
                own.clone().and(self.item())
            }
            _ => self.item(),
        }
    }

    /// Returns a shape that suits both uses. Where none does, the one that says more wins.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        self.joined(other, 0)
    }

    fn joined(self, other: Self, depth: usize) -> Self {
        use Shape::*;
        let both = |a: Box<Self>, b: Box<Self>| Box::new(a.joined(*b, depth + 1));
        match (self, other) {
            _ if depth > MAX_DEPTH => Any,
            (Json(a), Json(b)) => Json(both(a, b)),
            (Base64(a), Base64(b)) => Base64(both(a, b)),
            (Collection(a), Collection(b)) => Collection(both(a, b)),
            (List(m, a), List(n, b)) => List(m.max(n), both(a, b)),
            (List(length, a), Collection(b)) | (Collection(a), List(length, b)) => {
                List(length, both(a, b))
            }
            (Map(entries, a), Collection(b)) | (Collection(a), Map(entries, b)) => {
                Map(entries, both(a, b))
            }
            (Map(mut entries, a), Map(more, b)) => {
                for (key, shape) in more {
                    let known = entries.remove(&key).unwrap_or_default();
                    entries.insert(key, known.joined(shape, depth + 1));
                }
                Map(entries, both(a, b))
            }
            (Parts { separator, count }, Parts { count: more, .. }) => {
                Parts { separator, count: count.max(more) }
            }
            (a, b) if b.weight() > a.weight() => b,
            (a, _) => a,
        }
    }

    fn weight(&self) -> u8 {
        match self {
            Self::Any => 0,
            Self::Text(None) => 1,
            Self::Text(Some(_)) => 2,
            Self::Number | Self::Bool | Self::Cidr | Self::Parts { .. } => 3,
            Self::Json(_) | Self::Base64(_) => 4,
            Self::Collection(_) | Self::List(..) => 5,
            Self::Map(entries, _) => {
                if entries.is_empty() {
                    5
                } else {
                    6
                }
            }
        }
    }

    /// Whether the value could be used in this shape.
    pub fn admits(&self, value: &Value) -> bool {
        let text = value.as_str();
        let admits_children =
            || value.children().all(|(step, child)| self.child(&step).admits(child));
        match self {
            Self::Any => true,
            Self::Text(_) => !value.is_collection(),
            Self::Number => value.convert(&Type::Number).is_ok(),
            Self::Bool => value.convert(&Type::Bool).is_ok(),
            Self::Cidr => text
                .and_then(|text| text.split_once('/'))
                .is_some_and(|(address, _)| address.parse::<std::net::IpAddr>().is_ok()),
            Self::Parts { separator, count } => {
                text.is_some_and(|text| text.split(separator).count() >= *count)
            }
            Self::Json(inner) => text
                .and_then(|text| Value::parse_json(text).ok())
                .is_some_and(|document| inner.admits(&document)),
            Self::Base64(inner) => {
                let decoded = text
                    .and_then(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok());
                decoded.is_some_and(|decoded| inner.admits(&decoded.into()))
            }
            Self::List(length, _) => {
                value.items().is_some_and(|items| items.len() >= *length) && admits_children()
            }
            Self::Map(entries, _) => {
                value.entries().is_some_and(|own| entries.keys().all(|key| own.contains_key(key)))
                    && admits_children()
            }
            Self::Collection(_) => value.is_collection() && admits_children(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_uses_join_into_a_shape_that_admits_only_what_suits_both() {
        let by_key = Shape::with_key("a", Shape::list(2, Shape::Any));
        let by_loop = Shape::Collection(Box::new(Shape::list(0, Shape::Number)));
        let shape = Shape::Json(Box::new(by_key))
            .and(Shape::Text(None))
            .and(Shape::Json(Box::new(by_loop)));
        let admits = |text: &str| shape.admits(&text.into());
        assert!(admits(r#"{"a": [1, 2], "b": []}"#));
        assert!(
            !admits(r#"{"a": [1]}"#)
                && !admits(r#"{"a": [1, "x"]}"#)
                && !admits("{}")
                && !admits("a")
        );
    }
}
