//! Values as MessagePack, which is how they usually cross the wire.

use rmpv::Value as Pack;
use rmpv::decode::{Error, read_value_with_max_depth};
use tfprobe_model::{Number, Type, Value, ValueKind};

use super::CodecError::{self, Unfit};
use super::{
    Depth, MAX_DEPTH, carried_type, entry_type, has_every_attribute, item_types, mapping,
    parse_json, sequence,
};

/// Changes one string attribute of an encoded object, for a caller that has no schema. Returns
/// `None` if there is no such string, or `change` gives none.
pub fn with_string_changed(
    mut bytes: &[u8],
    attribute: &str,
    change: impl FnOnce(&str) -> Option<String>,
) -> Option<Vec<u8>> {
    let mut object = rmpv::decode::read_value(&mut bytes).ok()?;
    let Pack::Map(entries) = &mut object else { return None };
    let (_, value) = entries.iter_mut().find(|(key, _)| key.as_str() == Some(attribute))?;
    *value = change(value.as_str()?)?.into();
    let mut changed = Vec::new();
    rmpv::encode::write_value(&mut changed, &object).ok().map(|()| changed)
}

/// Encodes a value as MessagePack. Marks are not sent, since the protocol has no place for them.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, CodecError> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &pack(value, ty)?)
        .expect("writing to memory cannot fail");
    Ok(bytes)
}

fn pack(value: &Value, ty: &Type) -> Result<Pack, CodecError> {
    Ok(match (value.kind(), ty) {
        (_, Type::Dynamic) if value.ty() != Type::Dynamic => {
            let own = value.ty();
            let written = Pack::Binary(own.to_json().to_string().into_bytes());
            Pack::Array(vec![written, pack(value, &own)?])
        }
        (ValueKind::Null(_), _) => Pack::Nil,
        (ValueKind::Unknown(_), _) => Pack::Ext(0, vec![0]),
        (ValueKind::Bool(flag), Type::Bool) => Pack::Boolean(*flag),
        (ValueKind::Number(number), Type::Number) => pack_number(number),
        (ValueKind::String(text), Type::String) => Pack::from(&**text),
        (ValueKind::List(items) | ValueKind::Set(items) | ValueKind::Tuple(items), _) => {
            let typed = items.iter().zip(item_types(ty, items.len())?);
            Pack::Array(typed.map(|(item, ty)| pack(item, ty)).collect::<Result<_, _>>()?)
        }
        (ValueKind::Map(entries) | ValueKind::Object(entries), _)
            if has_every_attribute(ty, entries) =>
        {
            let entries = entries
                .iter()
                .map(|(key, value)| Ok((key.as_str().into(), pack(value, entry_type(ty, key)?)?)));
            Pack::Map(entries.collect::<Result<_, CodecError>>()?)
        }
        _ => return Err(Unfit),
    })
}

/// Encodes a number. Digits carry any finite number that a machine integer does not hold.
fn pack_number(number: &Number) -> Pack {
    match number.to_i64() {
        Some(whole) => whole.into(),
        None if number.is_infinite() => Pack::F64(number.to_f64()),
        None => number.to_string().into(),
    }
}

pub fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, CodecError> {
    // The library counts two for each level and up to three for a leaf. This only guards its stack.
    match read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH + 3) {
        Ok(packed) if bytes.is_empty() => unpack(packed, ty, Depth::default()),
        Err(Error::DepthLimitExceeded) => Err(CodecError::TooDeep),
        _ => Err(Unfit),
    }
}

fn unpack(packed: Pack, ty: &Type, depth: Depth) -> Result<Value, CodecError> {
    let float = |float| Number::from_f64(float).ok_or(Unfit);
    Ok(match (packed, ty) {
        (Pack::Nil, _) => Value::null(ty.clone()),
        // Extension 12 adds refinements, which a provider may drop.
        (Pack::Ext(..), _) => Value::unknown(ty.clone()),
        (Pack::Array(pair), Type::Dynamic) => {
            let [written, inner] = <[Pack; 2]>::try_from(pair).map_err(|_| Unfit)?;
            let own = carried_type(&parse_json(written.as_slice().ok_or(Unfit)?)?)?;
            unpack(inner, &own, depth.below()?)?
        }
        (Pack::Boolean(flag), Type::Bool) => flag.into(),
        (Pack::Integer(whole), Type::Number) => {
            let signed = || whole.as_i64().map(Number::from);
            whole.as_u64().map(Number::from).or_else(signed).ok_or(Unfit)?.into()
        }
        (Pack::F32(number), Type::Number) => float(number.into())?.into(),
        (Pack::F64(number), Type::Number) => float(number)?.into(),
        (Pack::String(digits), Type::Number) => {
            digits.as_str().ok_or(Unfit)?.parse::<Number>()?.into()
        }
        (Pack::String(text), Type::String) => text.as_str().ok_or(Unfit)?.into(),
        (Pack::Array(items), _) => {
            let (types, depth) = (item_types(ty, items.len())?, depth.below()?);
            let items = items.into_iter().zip(types).map(|(item, ty)| unpack(item, ty, depth));
            sequence(ty, items.collect::<Result<_, _>>()?)
        }
        (Pack::Map(entries), _) => {
            let depth = depth.below()?;
            let entries = entries.into_iter().map(|(key, value)| {
                let key = key.as_str().ok_or(Unfit)?;
                Ok((key.to_owned(), unpack(value, entry_type(ty, key)?, depth)?))
            });
            mapping(ty, entries.collect::<Result<_, CodecError>>()?)?
        }
        _ => return Err(Unfit),
    })
}
