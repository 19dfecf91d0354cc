//! Values as JSON, which is how state files hold them and how an engine may also send them.

use serde_json::Value as Json;

use super::decoding::{Depth, Unreadable, parse_json};
use crate::value::{Type, Value};

pub(super) fn decode(text: &[u8], ty: &Type) -> Result<Value, Unreadable> {
    from_json(&parse_json(&quote_numbers(text))?, ty)
}

/// Keeps every digit, where the parser would round to 64 bits and so make up a change. Its
/// `arbitrary_precision` feature would alter numbers for every other crate in the program.
fn quote_numbers(text: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(text.len());
    let (mut in_string, mut is_escaped, mut in_number) = (false, false, false);
    for &byte in text {
        let is_numeric = !in_string
            && (byte.is_ascii_digit() || byte == b'-' || in_number && b"+.eE".contains(&byte));
        quoted.extend((is_numeric != in_number).then_some(b'"'));
        quoted.push(byte);
        in_number = is_numeric;
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    quoted.extend(in_number.then_some(b'"'));
    quoted
}

pub(crate) fn from_json(json: &Json, ty: &Type) -> Result<Value, Unreadable> {
    read(json, ty, Depth::default())
}

fn read(json: &Json, ty: &Type, depth: Depth) -> Result<Value, Unreadable> {
    use Unreadable::Unfit;
    let field = |key: &String, ty| Ok((key.clone(), read(&json[key], ty, depth.below()?)?));
    Ok(match (json, ty) {
        (Json::Null, _) => Value::Null,
        (_, Type::Dynamic) => {
            let ty = Type::from_json(&json["type"]).ok_or(Unfit)?;
            let inner = read(json.get("value").ok_or(Unfit)?, &ty, depth.below()?)?;
            Value::Typed(ty, Box::new(inner))
        }
        (Json::String(digits), Type::Number) => Value::Number(digits.clone()),
        (Json::Bool(_), Type::Bool)
        | (Json::Number(_), Type::Number)
        | (Json::String(_), Type::String) => json.into(),
        (Json::Array(items), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            let items = items.iter().enumerate();
            let items = items.map(|(i, it)| read(it, ty.element(i).ok_or(Unfit)?, depth.below()?));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        (Json::Object(fields), Type::Map(element)) => {
            Value::Map(fields.keys().map(|key| field(key, element)).collect::<Result<_, _>>()?)
        }
        (Json::Object(_), Type::Object(types)) => {
            Value::Map(types.iter().map(|(key, ty)| field(key, ty)).collect::<Result<_, _>>()?)
        }
        _ => return Err(Unfit),
    })
}
