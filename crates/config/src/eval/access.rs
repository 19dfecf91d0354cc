//! `a.b` and `a[b]`.

use tfprobe_model::{Feature, Marks, Type, Value};

use super::{Environment, EvalError, EvalErrorKind, EvalResult};

pub(super) fn attribute(source: &Value, name: &Value, environment: &Environment) -> EvalResult {
    let key = name.as_str().unwrap_or_default();
    let problem = match source.ty() {
        _ if source.is_null() => "null has no attributes".to_owned(),
        Type::Dynamic | Type::Map(_) | Type::Object(_) => {
            return element(source, name, true, environment);
        }
        ty @ (Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            format!("{} has no attributes; `[*].{key}` takes one from each item", ty.noun())
        }
        ty => format!("{} has no attributes", ty.noun()),
    };
    Err(EvalError::invalid(format!("cannot take `{key}`: {problem}")))
}

pub(super) fn index(source: &Value, key: &Value, environment: &Environment) -> EvalResult {
    element(source, key, false, environment)
}

fn element(
    source: &Value,
    key: &Value,
    is_attribute: bool,
    environment: &Environment,
) -> EvalResult {
    if source.is_null() {
        return Err(EvalError::invalid("null cannot be indexed"));
    }
    if key.is_null() {
        return Err(EvalError::invalid("an index must not be null"));
    }
    let keeps_marks = environment.has(Feature::OperatorsKeepMarks);
    let kept = if keeps_marks { source.marks() } else { Marks::NONE };
    let unknown = |ty: &Type| Value::unknown(ty.clone()).marked(kept);
    let ty = source.ty();
    let key_type = match ty {
        _ if ty == Type::Dynamic || key.ty() == Type::Dynamic => {
            return Ok(unknown(&Type::Dynamic));
        }
        Type::List(_) | Type::Tuple(_) => Type::Number,
        Type::Map(_) | Type::Object(_) => Type::String,
        Type::Set(_) => return Err(EvalError::invalid("a set has no order, so it has no indexes")),
        _ => return Err(EvalError::invalid(format!("{} cannot be indexed", ty.noun()))),
    };
    let key =
        key.convert(&key_type).map_err(|error| EvalError::from(error).context("the index"))?;
    if key.is_unknown() || source.is_unknown() && ty.element().is_some() {
        return Ok(unknown(ty.element().unwrap_or(&Type::Dynamic)));
    }
    let is_vague = source.is_unknown() && !environment.has(Feature::IndexesUnknownObjects);
    if is_vague && !is_attribute && matches!(ty, Type::Object(_)) {
        return Ok(unknown(&Type::Dynamic));
    }
    let name = key.as_str().unwrap_or_default();
    let position = key.as_number().and_then(|number| number.to_usize()).unwrap_or(usize::MAX);
    let found = match &ty {
        Type::Object(types) if source.is_unknown() => types.get(name).map(unknown),
        // Engines leave the marks of the key off an object's attribute.
        Type::Object(_) => source.get(name).map(|found| found.clone().marked(source.marks())),
        _ => match &ty {
            Type::Tuple(types) if source.is_unknown() => types.get(position).map(unknown),
            Type::Map(_) => source.get(name).cloned(),
            _ => source.items().and_then(|items| items.get(position)).cloned(),
        }
        .map(|found| found.marked(source.marks() | key.marks())),
    };
    found.ok_or_else(|| missing(source, &key))
}

fn missing(source: &Value, key: &Value) -> EvalError {
    let noun = source.ty().noun().split_once(' ').map_or("", |(_, noun)| noun);
    if key.is_sensitive() || source.is_sensitive() {
        return EvalError::invalid(format!("this {noun} has no such element"));
    }
    match (key.as_str(), source.items()) {
        (Some(name), _) => {
            let kind =
                EvalErrorKind::MissingKey { key: name.into(), within: source.clone().into() };
            EvalError::new(kind, format!("this {noun} has no key {name:?}"))
        }
        (None, Some(items)) => {
            EvalError::invalid(format!("a {noun} of length {} has no index {key}", items.len()))
        }
        (None, None) => EvalError::invalid(format!("this {noun} has no index {key}")),
    }
}
