//! Values as JSON, which is how state files hold them and how an engine may also send them.

use tfprobe_model::{Number, Type, Value, ValueKind};

use super::{CodecError, Depth, carried_type, item_types, mapping, parse_json, sequence};

pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, CodecError> {
    with_type(&parse_json(bytes)?, ty)
}

/// Gives a parsed document its type. An attribute that the type lacks is dropped, and one that the
/// document lacks is null, since a state may be older than the schema.
pub fn with_type(document: &Value, ty: &Type) -> Result<Value, CodecError> {
    read(document, ty, Depth::default())
}

fn read(document: &Value, ty: &Type, depth: Depth) -> Result<Value, CodecError> {
    let field = |key: &str| document.get(key).ok_or(CodecError::Unfit);
    let entry = |key: &String, ty| {
        Ok((key.clone(), read(field(key).unwrap_or(Value::MISSING), ty, depth.below()?)?))
    };
    match (document.kind(), ty) {
        (ValueKind::Null(_), _) => Ok(Value::null(ty.clone())),
        (_, Type::Dynamic) => read(field("value")?, &carried_type(field("type")?)?, depth.below()?),
        (ValueKind::String(digits), Type::Number) => Ok(digits.parse::<Number>()?.into()),
        (ValueKind::Bool(_), Type::Bool)
        | (ValueKind::Number(_), Type::Number)
        | (ValueKind::String(_), Type::String) => Ok(document.clone()),
        (ValueKind::List(items) | ValueKind::Set(items) | ValueKind::Tuple(items), _) => {
            let typed = items.iter().zip(item_types(ty, items.len())?);
            let items = typed.map(|(item, ty)| read(item, ty, depth.below()?));
            Ok(sequence(ty, items.collect::<Result<_, _>>()?))
        }
        (ValueKind::Map(entries) | ValueKind::Object(entries), Type::Map(element)) => {
            let entries = entries.keys().map(|key| entry(key, element));
            mapping(ty, entries.collect::<Result<_, CodecError>>()?)
        }
        (ValueKind::Map(_) | ValueKind::Object(_), Type::Object(attributes)) => {
            let entries = attributes.iter().map(|(name, ty)| entry(name, ty));
            mapping(ty, entries.collect::<Result<_, CodecError>>()?)
        }
        _ => Err(CodecError::Unfit),
    }
}
