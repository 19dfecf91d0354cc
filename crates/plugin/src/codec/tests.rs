use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};
use tfprobe_model::{Number, Type, Value};

use super::CodecError::{TooDeep, Unfit};
use super::{MAX_DEPTH, json, msgpack};

fn documents() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        (-1e9..1e9f64).prop_map(Json::from),
        ".*".prop_map(Json::from),
    ];
    let documents = leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::btree_map(".*", inner, 0..4).prop_map(|map| json!(map)),
        ]
    });
    documents.prop_map(|document| Value::from(&document))
}

fn types() -> impl Strategy<Value = Type> {
    let leaf = prop_oneof![Just(Type::String), Just(Type::Number), Just(Type::Bool)];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let part = prop_oneof![4 => inner.clone(), 1 => Just(Type::Dynamic)];
        let element = inner.prop_filter("elements have one type", |ty| !ty.has_dynamic());
        prop_oneof![
            element.clone().prop_map(Type::list),
            element.clone().prop_map(Type::set),
            element.prop_map(Type::map),
            prop::collection::vec(part.clone(), 0..3).prop_map(Type::tuple),
            prop::collection::btree_map("[a-zé]{0,3}", part, 0..3).prop_map(Type::object),
        ]
    })
}

/// Generates values of a type, with nulls and unknowns at any level, and numbers that no machine
/// type holds.
fn values(ty: &Type) -> BoxedStrategy<Value> {
    let some = |element: &Type| prop::collection::vec(values(element), 0..3);
    let known = match ty.clone() {
        Type::String => ".{0,8}".prop_map(Value::from).boxed(),
        Type::Number => r"-?[1-9][0-9]{0,30}(\.[0-9]{1,30})?"
            .prop_map(|digits| digits.parse::<Number>().unwrap().into())
            .boxed(),
        Type::Bool => any::<bool>().prop_map(Value::from).boxed(),
        Type::Dynamic => documents().boxed(),
        Type::List(of) => some(&of).prop_map(move |all| Value::list((*of).clone(), all)).boxed(),
        Type::Set(of) => some(&of).prop_map(move |all| Value::set((*of).clone(), all)).boxed(),
        Type::Map(of) => prop::collection::btree_map(".{0,3}", values(&of), 0..3)
            .prop_map(move |all| Value::map((*of).clone(), all))
            .boxed(),
        Type::Tuple(of) => Vec::from_iter(of.iter().map(values)).prop_map(Value::tuple).boxed(),
        Type::Object(of) => Vec::from_iter(of.values().map(values))
            .prop_map(move |all| Value::object(of.keys().zip(all)))
            .boxed(),
    };
    let (null, unknown) = (Value::null(ty.clone()), Value::unknown(ty.clone()));
    prop_oneof![1 => Just(null), 1 => Just(unknown), 6 => known].boxed()
}

fn over_the_wire(value: &Value, ty: &Type) -> Result<Value, super::CodecError> {
    msgpack::decode(&msgpack::encode(value, ty)?, ty)
}

/// Encodes a value as a state file holds a dynamic attribute.
fn stored(value: &Value) -> Vec<u8> {
    format!(r#"{{"type": {}, "value": {value}}}"#, value.ty().to_json()).into_bytes()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(16), cases: 96, ..Default::default()
    })]

    #[test]
    fn a_document_survives_the_wire_and_the_state_file(value in documents()) {
        prop_assert_eq!(over_the_wire(&value, &Type::Dynamic), Ok(value.clone()));
        prop_assert_eq!(json::decode(&stored(&value), &Type::Dynamic), Ok(value));
    }

    #[test]
    fn a_value_of_any_type_survives_the_wire(
        (ty, value) in types().prop_flat_map(|ty| (Just(ty.clone()), values(&ty))),
    ) {
        prop_assert_eq!(over_the_wire(&value, &ty), Ok(value.clone()));
        prop_assert_eq!(over_the_wire(&value, &Type::Dynamic), Ok(value));
    }

    #[test]
    fn bytes_that_decode_encode_to_the_same_value(bytes in prop::collection::vec(any::<u8>(), 0..16)) {
        let ty = Type::map(Type::String);
        if let Ok(value) = msgpack::decode(&bytes, &ty) {
            prop_assert_eq!(over_the_wire(&value, &ty), Ok(value));
        }
    }
}

#[test]
fn plain_and_refined_unknowns_are_unknown() {
    for bytes in [&[0xd4, 0, 0][..], &[0xc7, 3, 12, 0x81, 1, 0xc2]] {
        assert_eq!(msgpack::decode(bytes, &Type::String), Ok(Value::unknown(Type::String)));
    }
}

#[test]
fn a_number_keeps_every_digit() {
    for digits in ["123456789012345678901234567890", "-0.33333333333333333333333333", "1e+400"] {
        let number = Value::from(digits.parse::<Number>().unwrap());
        assert_eq!(json::decode(digits.as_bytes(), &Type::Number), Ok(number.clone()));
        assert_eq!(over_the_wire(&number, &Type::Number), Ok(number));
    }
    let infinity = Value::from(Number::infinity(true));
    assert_eq!(over_the_wire(&infinity, &Type::Number), Ok(infinity));
}

#[test]
fn a_list_of_any_takes_the_type_of_its_items() {
    let list = Value::list(Type::Bool, [true.into()]);
    assert_eq!(over_the_wire(&list, &Type::list(Type::Dynamic)), Ok(list));
}

#[test]
fn a_stored_object_may_have_other_attributes_than_the_schema() {
    let read = json::decode(br#"{"old": 1}"#, &Type::object([("new", Type::Bool)]));
    assert_eq!(read, Ok(Value::object([("new", Value::null(Type::Bool))])));
}

#[test]
fn a_value_of_another_type_or_with_bytes_left_over_is_refused() {
    let (empty_list, empty_map, two_nulls) = ([0x90], [0x80], [0xc0, 0xc0]);
    for bytes in [&empty_list[..], &empty_map, &two_nulls] {
        assert_eq!(msgpack::decode(bytes, &Type::String), Err(Unfit));
    }
    let (pair, object) = (Type::tuple([Type::Bool, Type::Bool]), Type::object([("a", Type::Bool)]));
    assert_eq!(msgpack::decode(&empty_list, &pair), Err(Unfit));
    assert_eq!(msgpack::decode(&empty_map, &object), Err(Unfit));
    assert_eq!(msgpack::encode(&"true".into(), &Type::Bool), Err(Unfit));
    assert_eq!(msgpack::encode(&Value::object([("b", true.into())]), &object), Err(Unfit));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_beyond_it() {
    // The dynamic value's wrapper is a level too.
    let both_ways = |levels| {
        let value = (1..levels).fold(Value::from("leaf"), |inner, _| Value::object([("a", inner)]));
        [over_the_wire(&value, &Type::Dynamic), json::decode(&stored(&value), &Type::Dynamic)]
            .map(|read| read.map(|read| read == value))
    };
    assert_eq!(both_ways(MAX_DEPTH), [Ok(true), Ok(true)]);
    for levels in [MAX_DEPTH + 1, 100] {
        assert_eq!(both_ways(levels), [Err(TooDeep), Err(TooDeep)]);
    }
    assert_eq!(msgpack::decode(&vec![0x91; 1 << 20], &Type::Dynamic), Err(TooDeep));
    assert_eq!(json::decode(&vec![b'['; 1 << 20], &Type::Dynamic), Err(Unfit));
}
