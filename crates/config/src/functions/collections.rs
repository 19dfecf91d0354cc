//! Functions that give one answer about a collection.

use tfprobe_model::{Feature, Number, Refinements, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let flags = || [Parameter::new("list", Type::list(Type::Bool))];
    let (list, value) = (|| Parameter::any("list"), || Parameter::any("value"));
    let candidate = || value().allow_null().allow_unknown().allow_dynamic();
    let measured = value().allow_unknown().allow_dynamic().allow_marked();
    let removed = |name, advice: &'static str| {
        let fail = move || EvalError::invalid(format!("engines no longer have it; use {advice}"));
        Function::generic(name, [], move |_| Err(fail()), move |_| Err(fail()))
            .variadic(candidate())
    };
    vec![
        Function::new("alltrue", flags(), Type::Bool, all_true),
        Function::new("anytrue", flags(), Type::Bool, any_true),
        Function::generic("coalesce", [], coalesce_type, coalesce).variadic(candidate()),
        Function::generic("coalescelist", [], coalesce_list_type, coalesce_list)
            .variadic(candidate()),
        Function::new("contains", [list(), value().allow_null()], Type::Bool, contains)
            .needs(Feature::ContainsNull),
        Function::new("contains", [list(), value()], Type::Bool, contains),
        Function::new("index", [list(), value()], Type::Number, index),
        Function::new("length", [measured], Type::Number, length),
        Function::generic("one", [list()], one_type, one).may_be_null(),
        Function::new("sum", [list()], Type::Number, sum),
        removed("list", "`tolist([...])`"),
        removed("map", "`tomap({...})`"),
    ]
}

/// Returns the error for an argument of the wrong kind. `wanted` is as in "a list or a tuple".
pub(super) fn wrong_kind(wanted: &str, found: &Type) -> EvalError {
    EvalError::invalid(format!("{wanted} is required, not {}", found.noun()))
}

fn all_true(call: &Call) -> EvalResult {
    let decisive = call.items(0)?.iter().find(|item| item.as_bool() != Some(true));
    Ok(if decisive.is_some_and(Value::is_unknown) {
        call.unknown()
    } else {
        decisive.is_none().into()
    })
}

fn any_true(call: &Call) -> EvalResult {
    let is_found = call.items(0)?.iter().any(|item| item.as_bool() == Some(true));
    Ok(if !is_found && call.has_unknown() { call.unknown() } else { is_found.into() })
}

fn coalesce_type(call: &Call) -> EvalResult<Type> {
    let types = Vec::from_iter(call.arguments.iter().map(Value::ty));
    Type::unify(&types).ok_or_else(|| EvalError::invalid("it takes arguments of one type"))
}

fn coalesce(call: &Call) -> EvalResult {
    for argument in call.arguments {
        let value = argument.convert(&call.result_type)?;
        if value.is_unknown() {
            return Ok(call.unknown());
        }
        if !value.is_null() && (call.result_type != Type::String || value.as_str() != Some("")) {
            return Ok(value);
        }
    }
    Err(EvalError::invalid("every argument is null or an empty string"))
}

fn coalesce_list_type(call: &Call) -> EvalResult<Type> {
    let first = call.arguments.first().map(Value::ty);
    let mut shared = first.ok_or_else(|| EvalError::invalid("it takes at least 1 argument"))?;
    for argument in call.arguments {
        match argument.ty() {
            _ if argument.is_unknown() => return Ok(Type::Dynamic),
            ty @ (Type::List(_) | Type::Tuple(_)) if ty != shared => shared = Type::Dynamic,
            Type::List(_) | Type::Tuple(_) => {}
            ty => return Err(wrong_kind("a list or a tuple", &ty)),
        }
    }
    Ok(shared)
}

fn coalesce_list(call: &Call) -> EvalResult {
    let counts =
        |list: &&Value| list.is_unknown() || list.items().is_some_and(|items| !items.is_empty());
    match call.arguments.iter().find(counts) {
        Some(found) => Ok(if found.is_unknown() { call.unknown() } else { found.clone() }),
        None => Err(EvalError::invalid("every argument is null or empty")),
    }
}

fn contains(call: &Call) -> EvalResult {
    let items = call.items(0)?;
    call.environment.spend(items.len() / 16)?;
    let mut answer = false.into();
    for item in items {
        match item.equals(&call.arguments[1]) {
            Some(true) => return Ok(true.into()),
            Some(false) => {}
            None => answer = call.unknown(),
        }
    }
    Ok(answer)
}

fn index(call: &Call) -> EvalResult {
    if let ty @ Type::Set(_) = call.arguments[0].ty() {
        return Err(wrong_kind("a list or a tuple", &ty));
    }
    let items = call.items(0)?;
    call.environment.spend(items.len() / 16)?;
    for (position, item) in items.iter().enumerate() {
        match item.equals(&call.arguments[1]) {
            Some(true) => return Ok(position.into()),
            Some(false) => {}
            None => return Ok(call.unknown()),
        }
    }
    Err(EvalError::invalid("the list does not have this item"))
}

fn length(call: &Call) -> EvalResult {
    let value = &call.arguments[0];
    let characters = |text: &str| text.graphemes(true).count();
    let length = match value.ty() {
        Type::Dynamic => call.unknown(),
        Type::String if value.is_unknown() && !call.environment.has(Feature::Refinements) => {
            return Ok(call.unknown());
        }
        Type::Tuple(items) => items.len().into(),
        Type::Object(attributes) => attributes.len().into(),
        Type::List(_) | Type::Set(_) | Type::Map(_) => value.length(),
        Type::String => value.as_str().map(|text| characters(text).into()).unwrap_or_else(|| {
            let at_least = Some(characters(&value.refinements().prefix).into());
            Value::refined(Type::Number, Refinements { at_least, ..Refinements::not_null() })
        }),
        ty => return Err(wrong_kind("a string or a collection", &ty)),
    };
    Ok(length.marked(value.marks()))
}

const NOT_ONE: &str = "a list, a set or a tuple with no more than one item is required";

fn one_type(call: &Call) -> EvalResult<Type> {
    match call.arguments[0].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(&element)),
        Type::Tuple(items) if items.len() < 2 => {
            Ok(items.first().cloned().unwrap_or(Type::Dynamic))
        }
        _ => Err(EvalError::invalid(NOT_ONE)),
    }
}

fn one(call: &Call) -> EvalResult {
    match call.items(0)? {
        [] => Ok(Value::null(call.result_type.clone())),
        [only] => Ok(only.clone()),
        _ if call.arguments[0].length().is_unknown() => Ok(call.unknown()),
        _ => Err(EvalError::invalid(NOT_ONE)),
    }
}

fn sum(call: &Call) -> EvalResult {
    let items = call.items(0)?;
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    call.environment.spend(items.len())?;
    let mut total = None::<Number>;
    for item in items {
        let item = item.convert(&Type::Number)?;
        let number = item.as_number().ok_or_else(|| EvalError::invalid("an item is null"))?;
        let next = total.map_or(Some(number.clone()), |total| total.checked_add(number));
        total = Some(next.ok_or_else(|| EvalError::invalid("these numbers have no sum"))?);
    }
    total.map(Value::from).ok_or_else(|| EvalError::invalid("the list is empty"))
}
