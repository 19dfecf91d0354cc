//! Values to and from the messages that carry them. Reading one needs its type.

use super::decoding::Unreadable;
use super::messages::DynamicValue;
use super::{json, msgpack};
use crate::value::{Type, Value};

/// Always MessagePack, which alone every engine accepts in every answer.
pub(super) fn encode(value: &Value) -> Option<DynamicValue> {
    Some(DynamicValue { msgpack: msgpack::encode(value), json: Vec::new() })
}

pub(super) fn decode(message: Option<DynamicValue>, ty: &Type) -> Result<Value, Unreadable> {
    match message.unwrap_or_default() {
        it if !it.msgpack.is_empty() => msgpack::decode(&it.msgpack, ty),
        it if !it.json.is_empty() => json::decode(&it.json, ty),
        _ => Ok(Value::Null),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value as Json, json};

    use super::super::decoding::MAX_DEPTH;
    use super::*;

    fn documents() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![
            Just(Json::Null),
            any::<bool>().prop_map(Json::from),
            any::<i64>().prop_map(Json::from),
            (-1e9..1e9f64).prop_map(Json::from),
            ".*".prop_map(Json::from),
        ];
        leaf.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
                prop::collection::btree_map(".*", inner, 0..4).prop_map(|map| json!(map)),
            ]
        })
    }

    fn types() -> impl Strategy<Value = Type> {
        let leaf = prop_oneof![Just(Type::String), Just(Type::Number), Just(Type::Bool)];
        leaf.prop_recursive(3, 16, 3, |inner| {
            prop_oneof![
                Just(Type::Dynamic),
                inner.clone().prop_map(|it| Type::List(it.into())),
                inner.clone().prop_map(|it| Type::Set(it.into())),
                inner.clone().prop_map(|it| Type::Map(it.into())),
                prop::collection::vec(inner.clone(), 0..3).prop_map(Type::Tuple),
                prop::collection::btree_map(".{0,3}", inner, 0..3).prop_map(Type::Object),
            ]
        })
    }

    /// With nulls and unknowns at any level, and numbers that no machine type holds.
    fn values(ty: &Type) -> BoxedStrategy<Value> {
        let each = |types: Vec<&Type>| types.into_iter().map(values).collect::<Vec<_>>();
        let known = match ty {
            Type::String => ".{0,8}".prop_map(Value::String).boxed(),
            Type::Number => r"-?[1-9][0-9]{0,30}(\.[0-9]{1,30})?".prop_map(Value::Number).boxed(),
            Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
            Type::Dynamic => documents().prop_map(|it| Value::dynamic(&it)).boxed(),
            Type::List(element) | Type::Set(element) => {
                prop::collection::vec(values(element), 0..3).prop_map(Value::List).boxed()
            }
            Type::Map(element) => prop::collection::btree_map(".{0,3}", values(element), 0..3)
                .prop_map(Value::Map)
                .boxed(),
            Type::Tuple(elements) => each(elements.iter().collect()).prop_map(Value::List).boxed(),
            Type::Object(fields) => {
                let names: Vec<_> = fields.keys().cloned().collect();
                let name = move |values| Value::Map(names.iter().cloned().zip(values).collect());
                each(fields.values().collect()).prop_map(name).boxed()
            }
        };
        prop_oneof![1 => Just(Value::Null), 1 => Just(Value::Unknown), 6 => known].boxed()
    }

    fn as_json(text: String) -> Option<DynamicValue> {
        Some(DynamicValue { msgpack: Vec::new(), json: text.into_bytes() })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]

        #[test]
        fn a_document_survives_the_wire_and_the_state_file(document in documents()) {
            let value = Value::dynamic(&document);
            prop_assert_eq!(decode(encode(&value), &Type::Dynamic), Ok(value.clone()));
            if let Value::Typed(ty, _) = &value {
                let stored = json!({"type": ty.to_json(), "value": document});
                prop_assert_eq!(decode(as_json(stored.to_string()), &Type::Dynamic), Ok(value));
            }
        }

        #[test]
        fn a_value_of_any_type_survives_the_wire(
            (ty, value) in types().prop_flat_map(|ty| (Just(ty.clone()), values(&ty))),
        ) {
            let typed = Value::Typed(ty, Box::new(value));
            prop_assert_eq!(decode(encode(&typed), &Type::Dynamic), Ok(typed));
        }

        #[test]
        fn bytes_that_decode_encode_to_the_same_value(bytes in prop::collection::vec(any::<u8>(), 0..16)) {
            if let Ok(value) = msgpack::decode(&bytes, &Type::string_map()) {
                prop_assert_eq!(decode(encode(&value), &Type::string_map()), Ok(value));
            }
        }
    }

    #[test]
    fn plain_and_refined_unknowns_are_unknown() {
        for bytes in [&[0xd4, 0, 0][..], &[0xc7, 3, 12, 0x81, 1, 0xc2]] {
            assert_eq!(msgpack::decode(bytes, &Type::String), Ok(Value::Unknown));
        }
    }

    #[test]
    fn a_number_in_json_keeps_every_digit() {
        for digits in ["123456789012345678901234567890", "-0.33333333333333333333333333", "1e+400"]
        {
            assert_eq!(
                decode(as_json(digits.into()), &Type::Number),
                Ok(Value::Number(digits.into()))
            );
        }
    }

    #[test]
    fn a_value_of_another_type_or_with_bytes_left_over_is_refused() {
        let (empty_list, empty_map, two_nulls) = ([0x90], [0x80], [0xc0, 0xc0]);
        for bytes in [&empty_list[..], &empty_map, &two_nulls] {
            assert_eq!(msgpack::decode(bytes, &Type::String), Err(Unreadable::Unfit));
        }
    }

    #[test]
    fn nesting_is_read_up_to_the_limit_and_refused_beyond_it() {
        // The dynamic value's wrapper is a level too.
        let both_ways = |levels| {
            let document = (1..levels).fold(json!("leaf"), |inner, _| json!({ "a": inner }));
            let value = Value::dynamic(&document);
            let Value::Typed(ty, _) = &value else { unreachable!() };
            let stored = json!({"type": ty.to_json(), "value": document}).to_string();
            [encode(&value), as_json(stored)]
                .map(|it| decode(it, &Type::Dynamic).map(|it| it == value))
        };
        assert_eq!(both_ways(MAX_DEPTH), [Ok(true), Ok(true)]);
        for levels in [MAX_DEPTH + 1, 100] {
            assert_eq!(both_ways(levels), [Err(Unreadable::TooDeep), Err(Unreadable::TooDeep)]);
        }
        assert_eq!(msgpack::decode(&vec![0x91; 1 << 20], &Type::Dynamic), Err(Unreadable::TooDeep));
        assert_eq!(decode(as_json("[".repeat(1 << 20)), &Type::Dynamic), Err(Unreadable::TooDeep));
    }
}
