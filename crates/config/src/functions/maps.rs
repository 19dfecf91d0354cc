//! Functions that make a map or an object, or take from one.

use std::collections::BTreeMap;

use tfprobe_model::{Feature, Marks, Type, Value};

use super::collections::wrong_kind;
use super::lists::sequence;
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalErrorKind, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let marked = |name| Parameter::any(name).allow_marked();
    let lists = || Type::map(Type::list(Type::String));
    let default = marked("default").allow_null().allow_unknown().allow_dynamic();
    let searched = [marked("map"), Parameter::string("key").allow_marked()]
        .map(|parameter| parameter.allow_unknown_with(Feature::FunctionsMarkUnknowns));
    let names = Parameter::new("keys", Type::list(Type::String)).allow_marked();
    let key_types = |call: &Call| entry_types(call, |_| Type::String);
    vec![
        Function::generic("keys", [marked("map").allow_unknown()], key_types, keys),
        Function::generic("lookup", searched, lookup_type, lookup).variadic(default).may_be_null(),
        Function::generic("merge", [], merge_type, merge)
            .variadic(marked("map").allow_null().allow_dynamic()),
        Function::new("transpose", [Parameter::new("map", lists())], lists(), transpose),
        Function::generic("values", [marked("map")], |call| entry_types(call, Type::clone), values),
        Function::generic("zipmap", [names, marked("values")], zip_type, zip),
    ]
}

const MAPPING: &str = "a map or an object";

/// Returns the type of a result with an item for each entry: a list for a map, and a tuple for an
/// object.
fn entry_types(call: &Call, each: fn(&Type) -> Type) -> EvalResult<Type> {
    match call.arguments[0].ty() {
        Type::Map(element) => Ok(Type::list(each(&element))),
        Type::Object(attributes) => Ok(Type::tuple(attributes.values().map(each))),
        ty => Err(wrong_kind(MAPPING, &ty)),
    }
}

fn keys(call: &Call) -> EvalResult {
    let map = &call.arguments[0];
    match (map.ty(), map.entries()) {
        (_, Some(entries)) => sequence(call, entries.keys().map(|key| key.as_str().into())),
        (Type::Object(types), _) => sequence(call, types.keys().map(|key| key.as_str().into())),
        _ => Ok(call.unknown().marked(map.marks())),
    }
}

fn values(call: &Call) -> EvalResult {
    sequence(call, call.arguments[0].entries().into_iter().flat_map(BTreeMap::values).cloned())
}

fn missing(map: &Value, key: &str) -> EvalError {
    let kind = EvalErrorKind::MissingKey { key: key.into(), within: map.clone().into() };
    EvalError::new(kind, format!("there is no key {key:?}, and no default"))
}

fn lookup_type(call: &Call) -> EvalResult<Type> {
    if call.arguments.len() > 3 {
        return Err(EvalError::invalid("it takes 2 or 3 arguments"));
    }
    let (map, default) = (&call.arguments[0], call.arguments.get(2));
    match (map.ty(), call.arguments[1].as_str()) {
        (Type::Object(_), None) => Ok(Type::Dynamic),
        (Type::Object(types), Some(key)) => {
            types.get(key).cloned().or(default.map(Value::ty)).ok_or_else(|| missing(map, key))
        }
        (Type::Map(element), _) => {
            let converted = default.map(|default| default.convert(&element)).transpose();
            converted.map_err(|error| EvalError::from(error).context("`default`"))?;
            Ok(Type::clone(&element))
        }
        (ty, _) => Err(wrong_kind(MAPPING, &ty)),
    }
}

fn lookup(call: &Call) -> EvalResult {
    let (map, key) = (&call.arguments[0], call.arguments[1].as_str().unwrap_or_default());
    let found = match (map.get(key), call.arguments.get(2)) {
        _ if map.is_unknown() || call.arguments[1].is_unknown() => call.unknown(),
        (Some(found), _) => found.clone(),
        (None, Some(default)) => default.convert(&call.result_type)?,
        (None, None) => return Err(missing(map, key)),
    };
    Ok(found.marked(map.marks() | call.arguments[1].marks()))
}

/// Returns the type of `merge`'s result. Arguments of one type keep it. Otherwise the result is an
/// object, whose type is worked out here only if it will be unknown.
fn merge_type(call: &Call) -> EvalResult<Type> {
    let types = Vec::from_iter(call.arguments.iter().map(Value::ty));
    match types.iter().find(|ty| !matches!(ty, Type::Map(_) | Type::Object(_))) {
        Some(Type::Dynamic) => return Ok(Type::Dynamic),
        Some(ty) => return Err(wrong_kind(MAPPING, ty)),
        None => {}
    }
    if let Some(first) = types.first().filter(|first| types.iter().all(|ty| ty == *first)) {
        return Ok(first.clone());
    }
    if !call.arguments.iter().any(Value::is_unknown) {
        return Ok(Type::Dynamic);
    }
    let mut attributes = BTreeMap::new();
    for (argument, ty) in
        call.arguments.iter().zip(&types).filter(|(argument, _)| !argument.is_null())
    {
        match (ty, argument.entries()) {
            (Type::Object(own), _) => attributes.extend(own.iter().map(|(k, ty)| (k, ty.clone()))),
            (_, Some(own)) => attributes.extend(own.iter().map(|(key, entry)| (key, entry.ty()))),
            _ => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(attributes))
}

/// Makes a map if that is the result's type, and otherwise an object.
fn mapping<'a>(call: &Call, entries: impl Iterator<Item = (&'a str, &'a Value)>) -> EvalResult {
    let entries = Vec::from_iter(entries.map(|(key, value)| (key, value.clone())));
    call.environment.spend(entries.len())?;
    Ok(match call.result_type.element() {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    })
}

fn merge(call: &Call) -> EvalResult {
    let given = || call.arguments.iter().filter(|argument| !argument.is_null());
    if let Some(other) =
        given().find(|argument| argument.entries().is_none() && argument.items() != Some(&[]))
    {
        return Err(match other.ty() {
            Type::Set(_) => {
                EvalError::not_computable("engines may take a set after a null as a map")
            }
            ty => wrong_kind(MAPPING, &ty),
        });
    }
    let entries = given().filter_map(Value::entries).flatten();
    let merged = mapping(call, entries.map(|(key, value)| (key.as_str(), value)))?;
    if !merged.ty().conforms_to(&call.result_type) {
        return Err(EvalError::invalid("engines cannot merge objects that are all null"));
    }
    Ok(merged.marked(given().map(Value::marks).collect()))
}

fn transpose(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    let null = || EvalError::invalid("a list or an item is null");
    let mut lists = BTreeMap::<&str, Vec<Value>>::new();
    let mut size = 0_usize;
    for (key, list) in call.arguments[0].entries().into_iter().flatten() {
        let key = Value::string(key);
        for item in list.items().ok_or_else(null)? {
            lists.entry(item.as_str().ok_or_else(null)?).or_default().push(key.clone());
            size += 1;
        }
    }
    call.environment.spend(size)?;
    let entries = lists.into_iter().map(|(key, items)| (key, Value::list(Type::String, items)));
    Ok(Value::map(Type::list(Type::String), entries))
}

fn zip_keys<'a>(call: &'a Call, length: usize) -> EvalResult<Vec<&'a str>> {
    let keys = call.items(0)?;
    if keys.len() != length {
        return Err(EvalError::invalid(format!(
            "there are {} keys for {length} values",
            keys.len()
        )));
    }
    keys.iter().map(|key| key.as_str().ok_or_else(|| EvalError::invalid("a key is null"))).collect()
}

fn zip_type(call: &Call) -> EvalResult<Type> {
    match call.arguments[1].ty() {
        Type::List(element) => Ok(Type::Map(element)),
        Type::Tuple(_) if call.arguments[0].has_unknown() => Ok(Type::Dynamic),
        Type::Tuple(all) => {
            Ok(Type::object(zip_keys(call, all.len())?.into_iter().zip(all.iter().cloned())))
        }
        ty => Err(wrong_kind("a list or a tuple", &ty)),
    }
}

fn zip(call: &Call) -> EvalResult {
    let marks: Marks = call.arguments.iter().map(Value::marks).collect();
    if call.arguments[0].has_unknown() {
        return Ok(call.unknown().marked(marks));
    }
    let values = call.items(1)?;
    let made = mapping(call, zip_keys(call, values.len())?.into_iter().zip(values))?;
    Ok(made.marked(marks | call.arguments[0].deep_marks()))
}
