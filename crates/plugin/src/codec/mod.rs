//! The two encodings of a value. Neither describes itself, so both need the type from the schema.
//! Where that type is dynamic, the value travels together with its own.

pub mod json;
pub mod msgpack;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use tfprobe_model::{JsonError, Type, Value};

/// How deep a value may nest. A type takes two levels of JSON for each of its own, and JSON is read
/// down to 128. This leaves room for the state file or plan around a value.
const MAX_DEPTH: usize = 56;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CodecError {
    #[error("a value does not fit the schema")]
    Unfit,
    #[error("a value is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error(transparent)]
    Number(#[from] tfprobe_model::NumberError),
}

#[derive(Clone, Copy, Default)]
struct Depth(usize);

impl Depth {
    fn below(self) -> Result<Self, CodecError> {
        if self.0 < MAX_DEPTH { Ok(Self(self.0 + 1)) } else { Err(CodecError::TooDeep) }
    }
}

fn parse_json(bytes: &[u8]) -> Result<Value, CodecError> {
    let text = str::from_utf8(bytes).map_err(|_| CodecError::Unfit)?;
    Value::parse_json(text).map_err(|error| match error {
        JsonError::TooDeep => CodecError::TooDeep,
        JsonError::Number(error) => error.into(),
        JsonError::Malformed(_) => CodecError::Unfit,
    })
}

/// Reads the type that a dynamic value came with.
fn carried_type(written: &Value) -> Result<Type, CodecError> {
    Type::from_json(&written.to_json()).ok_or(CodecError::Unfit)
}

/// Returns the type of each item of a sequence that has this type and this length.
fn item_types(ty: &Type, length: usize) -> Result<Vec<&Type>, CodecError> {
    match ty {
        Type::List(element) | Type::Set(element) => Ok(vec![element; length]),
        Type::Tuple(elements) if elements.len() == length => Ok(elements.iter().collect()),
        _ => Err(CodecError::Unfit),
    }
}

fn entry_type<'a>(ty: &'a Type, key: &str) -> Result<&'a Type, CodecError> {
    match ty {
        Type::Map(element) => Ok(element),
        Type::Object(attributes) => attributes.get(key).ok_or(CodecError::Unfit),
        _ => Err(CodecError::Unfit),
    }
}

/// Returns the element type of a decoded collection. The elements of a `list(any)` bring the type
/// that the list really has.
fn element_type<'a>(declared: &Type, elements: impl Iterator<Item = &'a Value>) -> Type {
    let brought = elements.take_while(|_| declared.has_dynamic()).map(Value::ty);
    brought.min_by_key(Type::has_dynamic).unwrap_or_else(|| declared.clone())
}

fn sequence(ty: &Type, items: Vec<Value>) -> Value {
    match ty {
        Type::List(element) => Value::list(element_type(element, items.iter()), items),
        Type::Set(element) => Value::set(element_type(element, items.iter()), items),
        _ => Value::tuple(items),
    }
}

fn mapping(ty: &Type, entries: BTreeMap<String, Value>) -> Result<Value, CodecError> {
    match ty {
        Type::Map(element) => Ok(Value::map(element_type(element, entries.values()), entries)),
        _ if has_every_attribute(ty, &entries) => Ok(Value::object(entries)),
        _ => Err(CodecError::Unfit),
    }
}

fn has_every_attribute(ty: &Type, entries: &BTreeMap<String, Value>) -> bool {
    match ty {
        Type::Object(attributes) => attributes.keys().eq(entries.keys()),
        _ => matches!(ty, Type::Map(_)),
    }
}
