//! Values as MessagePack, which is how they usually cross the wire.

use rmpv::Value as Pack;
use rmpv::decode::{Error, read_value_with_max_depth};

use super::decoding::{Depth, MAX_DEPTH, Unreadable, parse_json};
use crate::value::{Type, Value};

pub(super) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &pack(value)).expect("writing to memory cannot fail");
    bytes
}

fn pack(value: &Value) -> Pack {
    match value {
        Value::Null => Pack::Nil,
        Value::Unknown => Pack::Ext(0, vec![0]),
        Value::Bool(flag) => Pack::Boolean(*flag),
        Value::Number(text) => {
            text.parse::<i64>().map_or_else(|_| text.as_str().into(), Pack::from)
        }
        Value::String(text) => text.as_str().into(),
        Value::List(items) => Pack::Array(items.iter().map(pack).collect()),
        Value::Map(fields) => {
            Pack::Map(fields.iter().map(|(k, v)| (k.as_str().into(), pack(v))).collect())
        }
        Value::Typed(ty, inner) => {
            Pack::Array(vec![Pack::Binary(ty.to_json().to_string().into_bytes()), pack(inner)])
        }
    }
}

pub(super) fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, Unreadable> {
    // The library counts two for each level and up to three for a leaf. This only guards its stack.
    match read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH + 3) {
        Ok(packed) if bytes.is_empty() => unpack(packed, ty, Depth::default()),
        Err(Error::DepthLimitExceeded) => Err(Unreadable::TooDeep),
        _ => Err(Unreadable::Unfit),
    }
}

fn unpack(packed: Pack, ty: &Type, depth: Depth) -> Result<Value, Unreadable> {
    use Unreadable::Unfit;
    Ok(match (packed, ty) {
        (Pack::Nil, _) => Value::Null,
        // Extension 12 adds refinements, which a provider may drop.
        (Pack::Ext(..), _) => Value::Unknown,
        (Pack::Array(pair), Type::Dynamic) => {
            let [ty, inner] = <[Pack; 2]>::try_from(pair).map_err(|_| Unfit)?;
            let ty = Type::from_json(&parse_json(ty.as_slice().ok_or(Unfit)?)?).ok_or(Unfit)?;
            let inner = unpack(inner, &ty, depth.below()?)?;
            Value::Typed(ty, Box::new(inner))
        }
        (Pack::Boolean(flag), Type::Bool) => Value::Bool(flag),
        (Pack::Integer(number), Type::Number) => Value::Number(number.to_string()),
        (Pack::F32(number), Type::Number) => Value::Number(f64::from(number).to_string()),
        (Pack::F64(number), Type::Number) => Value::Number(number.to_string()),
        (Pack::String(text), Type::Number) => Value::Number(text.into_str().ok_or(Unfit)?),
        (Pack::String(text), Type::String) => Value::String(text.into_str().ok_or(Unfit)?),
        (Pack::Array(items), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            let depth = depth.below()?;
            let items = items.into_iter().enumerate();
            let items = items.map(|(i, item)| unpack(item, ty.element(i).ok_or(Unfit)?, depth));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        (Pack::Map(fields), Type::Map(_) | Type::Object(_)) => {
            let depth = depth.below()?;
            let fields = fields.into_iter().map(|(key, value)| {
                let key = key.as_str().ok_or(Unfit)?;
                Ok((key.to_owned(), unpack(value, ty.field(key).ok_or(Unfit)?, depth)?))
            });
            Value::Map(fields.collect::<Result<_, _>>()?)
        }
        _ => return Err(Unfit),
    })
}
