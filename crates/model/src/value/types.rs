//! Types, and the JSON in which states and the plugin protocol spell them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Value as Json, json};

#[derive(Clone, Debug, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "`eq` only adds a shortcut")]
pub enum Type {
    /// `any`: the type is not decided yet, as for a bare `null`.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<String, Type>>),
}

/// A type that is shared equals itself without a walk, however long a tuple it is.
impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b))
            | (Self::Set(a), Self::Set(b))
            | (Self::Map(a), Self::Map(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::Tuple(a), Self::Tuple(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Type {
    pub fn list(element: Self) -> Self {
        Self::List(element.into())
    }

    pub fn set(element: Self) -> Self {
        Self::Set(element.into())
    }

    pub fn map(element: Self) -> Self {
        Self::Map(element.into())
    }

    pub fn tuple(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    pub fn object(attributes: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::Object(Arc::new(attributes.into_iter().map(|(k, ty)| (k.into(), ty)).collect()))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Returns the kind of type for use in a sentence, as in "a list".
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Dynamic => "a value of any type",
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Tuple(_) => "a tuple",
            Self::Object(_) => "an object",
        }
    }

    /// Returns the type that all elements of a list, set or map have.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// Whether `any` occurs in the type.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Self::Dynamic => true,
            Self::Tuple(elements) => elements.iter().any(Self::has_dynamic),
            Self::Object(attributes) => attributes.values().any(Self::has_dynamic),
            _ => self.element().is_some_and(Self::has_dynamic),
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Dynamic => json!("dynamic"),
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Tuple(elements) => {
                json!(["tuple", elements.iter().map(Self::to_json).collect::<Json>()])
            }
            Self::Object(attributes) => {
                let types = attributes.iter().map(|(name, ty)| (name, ty.to_json()));
                json!(["object", types.collect::<BTreeMap<_, _>>()])
            }
        }
    }

    pub fn from_json(json: &Json) -> Option<Self> {
        let inner = &json[1];
        Some(match json.as_str().or(json[0].as_str())? {
            "dynamic" => Self::Dynamic,
            "bool" => Self::Bool,
            "number" => Self::Number,
            "string" => Self::String,
            "list" => Self::list(Self::from_json(inner)?),
            "set" => Self::set(Self::from_json(inner)?),
            "map" => Self::map(Self::from_json(inner)?),
            "tuple" => {
                Self::Tuple(inner.as_array()?.iter().map(Self::from_json).collect::<Option<_>>()?)
            }
            "object" => {
                let types =
                    inner.as_object()?.iter().map(|(k, ty)| Some((k, Self::from_json(ty)?)));
                Self::object(types.collect::<Option<Vec<_>>>()?)
            }
            _ => return None,
        })
    }
}

/// Writes the type as a variable's `type` is written.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dynamic => f.write_str("any"),
            Self::Bool => f.write_str("bool"),
            Self::Number => f.write_str("number"),
            Self::String => f.write_str("string"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Tuple(elements) => {
                let elements: Vec<_> = elements.iter().map(Self::to_string).collect();
                write!(f, "tuple([{}])", elements.join(", "))
            }
            Self::Object(attributes) => {
                let pairs: Vec<_> =
                    attributes.iter().map(|(k, ty)| format!("{k} = {ty}")).collect();
                write!(f, "object({{{}}})", pairs.join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_reads_back_from_its_json() {
        let pair = Type::tuple([Type::Bool, Type::set(Type::Number)]);
        let ty = Type::object([("a", Type::list(Type::map(Type::Dynamic))), ("b", pair)]);
        assert_eq!(Type::from_json(&ty.to_json()), Some(ty.clone()));
        assert_eq!(ty.to_string(), "object({a = list(map(any)), b = tuple([bool, set(number)])})");
        assert_eq!(Type::from_json(&json!(["list"])), None);
    }
}
