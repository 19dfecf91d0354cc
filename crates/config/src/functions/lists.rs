//! Functions that make a list or a tuple, or take from one.

use std::collections::HashSet;
use std::ops::Range;

use tfprobe_model::{Feature, Marks, Number, Refinements, Type, Value};

use super::collections::wrong_kind;
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

/// Engines refuse a longer `range`.
const LONGEST_RANGE: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    let sequence = || Parameter::any("list").allow_marked();
    let list = |name| Parameter::new(name, Type::list(Type::Dynamic));
    let strings = || Parameter::new("list", Type::list(Type::String));
    let own_type = |call: &Call| Ok(call.arguments[0].ty());
    let chunks = [list("list").allow_marked(), Parameter::number("size").allow_marked()];
    let bounds = [sequence(), Parameter::number("start"), Parameter::number("end")];
    vec![
        Function::generic(
            "chunklist",
            chunks,
            |call| Ok(Type::list(call.arguments[0].ty())),
            chunk,
        ),
        Function::new("compact", [strings()], Type::list(Type::String), compact),
        Function::generic("concat", [], concat_type, concat).variadic(sequence()),
        Function::generic("distinct", [list("list")], own_type, distinct),
        Function::generic(
            "element",
            [sequence(), Parameter::number("index")],
            element_type,
            element,
        )
        .may_be_null(),
        Function::generic("flatten", [sequence()], |_| Ok(Type::Dynamic), flatten),
        Function::generic(
            "matchkeys",
            ["values", "keys", "searchset"].map(list),
            match_type,
            match_keys,
        ),
        Function::new("range", [], Type::list(Type::Number), range)
            .variadic(Parameter::number("bound")),
        Function::generic("reverse", [sequence()], reverse_type, reverse),
        Function::generic("slice", bounds, slice_type, slice),
        Function::new("sort", [strings().allow_refined()], Type::list(Type::String), sort),
    ]
}

/// Makes a list if that is the result's type, and otherwise a tuple. The result has the marks of
/// the arguments, and its items keep their own.
pub(super) fn sequence(call: &Call, items: impl IntoIterator<Item = Value>) -> EvalResult {
    let items = Vec::from_iter(items);
    call.environment.spend(items.len() / 4)?;
    let made = match call.result_type.element() {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    };
    Ok(made.marked(call.arguments.iter().map(Value::marks).collect()))
}

fn chunk(call: &Call) -> EvalResult {
    let size = usize::try_from(call.integer(1)?);
    let size = size.map_err(|_| EvalError::invalid("the size must not be negative"))?;
    let element = call.arguments[0].ty().element().cloned().unwrap_or(Type::Dynamic);
    let chunks = call.items(0)?.chunks(if size == 0 { usize::MAX } else { size });
    sequence(call, chunks.map(|chunk| Value::list(element.clone(), chunk.to_vec())))
}

fn compact(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    let has_text = |item: &&Value| item.as_str().is_some_and(|text| !text.is_empty());
    sequence(call, call.items(0)?.iter().filter(has_text).cloned())
}

fn concat_type(call: &Call) -> EvalResult<Type> {
    let types = Vec::from_iter(call.arguments.iter().map(Value::ty));
    if types.is_empty() {
        return Err(EvalError::invalid("it takes at least 1 argument"));
    }
    let are_lists = types.iter().all(|ty| matches!(ty, Type::List(_)));
    if let Some(unified) = are_lists.then(|| Type::unify(&types)).flatten() {
        return Ok(unified);
    }
    let mut items = Vec::new();
    for (argument, ty) in call.arguments.iter().zip(&types) {
        match (ty, argument.items()) {
            (Type::Tuple(own), _) => items.extend_from_slice(own),
            (Type::List(_), Some(own)) => items.extend(own.iter().map(Value::ty)),
            (Type::List(_), None) => return Ok(Type::Dynamic),
            _ => return Err(wrong_kind("a list or a tuple", ty)),
        }
        call.environment.check_size(items.len())?;
    }
    Ok(Type::tuple(items))
}

fn concat(call: &Call) -> EvalResult {
    let mut items = Vec::new();
    for argument in call.arguments {
        let is_list = call.result_type.element().is_some();
        let part = argument.convert(if is_list { &call.result_type } else { &Type::Dynamic })?;
        items.extend_from_slice(part.items().unwrap_or_default());
        call.environment.check_size(items.len())?;
    }
    let Some(element) =
        call.result_type.element().filter(|ty| ty.has_dynamic() && !items.is_empty())
    else {
        return sequence(call, items);
    };
    let mixed = || EvalError::invalid(format!("the items do not all have the type {element}"));
    let element = Value::share_type(&mut items).ok_or_else(mixed)?;
    Ok(Value::list(element, items).marked(call.arguments.iter().map(Value::marks).collect()))
}

/// Returns a text that is the same for equal known values of one type.
pub(super) fn identity(value: &Value) -> String {
    match value.as_number() {
        Some(number) if number.is_zero() => "0".into(),
        _ => value.to_string(),
    }
}

fn distinct(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    call.environment.spend(call.arguments[0].size() / 4)?;
    let mut seen = HashSet::new();
    sequence(call, call.items(0)?.iter().filter(|item| seen.insert(identity(item))).cloned())
}

/// Returns the index argument, wrapped around to fit the length.
fn position(call: &Call, length: usize, allows_negative: Feature) -> EvalResult<usize> {
    let index = call.integer(1)?;
    let position = index.checked_rem_euclid(length as i64);
    // An engine that wraps only a list's index can still reach the first item of a tuple.
    let needed = if position == Some(0) { Feature::NegativeListElement } else { allows_negative };
    if index < 0 && !call.environment.has(needed) {
        return Err(EvalError::invalid("the index must not be negative"));
    }
    Ok(position.ok_or_else(|| EvalError::invalid("the list is empty"))? as usize)
}

fn element_type(call: &Call) -> EvalResult<Type> {
    if call.integer(1).is_ok() {
        position(call, 1, Feature::NegativeListElement)?;
    }
    match call.arguments[0].ty() {
        Type::List(element) => Ok(Type::clone(&element)),
        Type::Tuple(_) if call.arguments[1].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(all) => {
            Ok(all[position(call, all.len(), Feature::NegativeTupleElement)?].clone())
        }
        ty => Err(wrong_kind("a list or a tuple", &ty)),
    }
}

fn element(call: &Call) -> EvalResult {
    let items = call.items(0)?;
    let item = &items[position(call, items.len(), Feature::NegativeListElement)?];
    Ok(item.clone().marked(call.arguments[0].marks()))
}

fn flatten(call: &Call) -> EvalResult {
    let whole = &call.arguments[0];
    if whole.items().is_none() && !whole.has_unknown() {
        return Err(wrong_kind("a list, a set or a tuple", &whole.ty()));
    }
    let (mut items, mut marks) = (Vec::new(), Marks::NONE);
    let is_known = gather(whole, &mut items, &mut marks);
    call.environment.spend(items.len() / 4)?;
    Ok(if is_known { Value::tuple(items) } else { Value::UNKNOWN }.marked(marks))
}

/// Flattens `nest` into `items`, and returns whether it is known how many items there are.
fn gather(nest: &Value, items: &mut Vec<Value>, marks: &mut Marks) -> bool {
    *marks |= nest.marks();
    if nest.is_unknown() || matches!(nest.ty(), Type::Set(_)) && nest.length().is_unknown() {
        return false;
    }
    let mut is_known = true;
    for (_, item) in nest.children() {
        if !item.is_null() && matches!(item.ty(), Type::List(_) | Type::Set(_) | Type::Tuple(_)) {
            is_known &= gather(item, items, marks);
        } else {
            is_known &= *item != Value::UNKNOWN;
            items.push(item.clone());
        }
    }
    is_known
}

fn key_type(call: &Call) -> EvalResult<Type> {
    let unified = Type::unify(&[call.arguments[1].ty(), call.arguments[2].ty()]);
    unified.ok_or_else(|| EvalError::invalid("`keys` and `searchset` must have one type"))
}

fn match_type(call: &Call) -> EvalResult<Type> {
    key_type(call).map(|_| call.arguments[0].ty())
}

fn match_keys(call: &Call) -> EvalResult {
    let (values, ty) = (call.items(0)?, key_type(call)?);
    if values.len() != call.items(1)?.len() {
        return Err(EvalError::invalid("`values` and `keys` must have the same length"));
    }
    let (keys, sought) = (call.arguments[1].convert(&ty)?, call.arguments[2].convert(&ty)?);
    let (keys, sought) = (keys.items().unwrap_or_default(), sought.items().unwrap_or_default());
    if !sought.is_empty() && call.arguments[..2].iter().any(Value::has_unknown) {
        return Ok(call.unknown());
    }
    call.environment.spend(keys.len().saturating_mul(sought.len()) / 16)?;
    let mut found = Vec::new();
    for (key, value) in keys.iter().zip(values) {
        match sought
            .iter()
            .map(|candidate| candidate.equals(key))
            .find(|answer| *answer != Some(false))
        {
            Some(Some(_)) => found.push(value.clone()),
            // Engines give an empty list, not an unknown one, when a comparison is unknown.
            Some(None) => return sequence(call, []),
            None => {}
        }
    }
    sequence(call, found)
}

fn range(call: &Call) -> EvalResult {
    let zero = Number::from(0_i64);
    let (start, end) = match call.arguments.len() {
        1 => (&zero, call.number(0)?),
        2 | 3 => (call.number(0)?, call.number(1)?),
        count => return Err(EvalError::invalid(format!("it takes 1 to 3 arguments, not {count}"))),
    };
    let unit = Number::from(if end < start { -1_i64 } else { 1 });
    let step = call.arguments.get(2).and_then(Value::as_number).unwrap_or(&unit);
    let is_before = |a: &Number, b: &Number| if *step < zero { a > b } else { a < b };
    if is_before(end, start) {
        return Err(EvalError::invalid("the step leads away from the end"));
    }
    let (mut next, mut numbers) = (start.clone(), Vec::new());
    while is_before(&next, end) {
        if numbers.len() == LONGEST_RANGE {
            return Err(EvalError::invalid(format!("it gives at most {LONGEST_RANGE} numbers")));
        }
        let after =
            next.checked_add(step).ok_or_else(|| EvalError::invalid("a step has no result"))?;
        numbers.push(std::mem::replace(&mut next, after).into());
    }
    sequence(call, numbers)
}

fn reverse_type(call: &Call) -> EvalResult<Type> {
    match call.arguments[0].ty() {
        Type::Tuple(items) => Ok(Type::tuple(items.iter().rev().cloned())),
        Type::List(element) | Type::Set(element) => Ok(Type::List(element)),
        ty => Err(wrong_kind("a list, a set or a tuple", &ty)),
    }
}

fn reverse(call: &Call) -> EvalResult {
    sequence(call, call.items(0)?.iter().rev().cloned())
}

/// Returns the range to slice, or `None` if either end is unknown.
fn slice_range(call: &Call) -> EvalResult<Option<Range<usize>>> {
    let length = match call.arguments[0].ty() {
        Type::Tuple(items) => items.len(),
        Type::List(_) => call.arguments[0].items().map_or(usize::MAX, <[Value]>::len),
        ty => return Err(wrong_kind("a list or a tuple", &ty)),
    };
    let end = |position: usize| {
        if call.arguments[position].is_unknown() {
            return Ok(None);
        }
        let index = usize::try_from(call.integer(position)?).ok().filter(|index| *index <= length);
        index.map(Some).ok_or_else(|| EvalError::invalid("an index is outside the list"))
    };
    match end(1)?.zip(end(2)?) {
        Some((start, end)) if start > end => Err(EvalError::invalid("the start is after the end")),
        ends => Ok(ends.map(|(start, end)| start..end)),
    }
}

fn slice_type(call: &Call) -> EvalResult<Type> {
    Ok(match (call.arguments[0].ty(), slice_range(call)?) {
        (Type::Tuple(items), Some(range)) => Type::Tuple(items[range].into()),
        (Type::Tuple(_), None) => Type::Dynamic,
        (list, _) => list,
    })
}

fn slice(call: &Call) -> EvalResult {
    sequence(call, call.items(0)?[slice_range(call)?.unwrap_or_default()].iter().cloned())
}

fn sort(call: &Call) -> EvalResult {
    if call.has_unknown() {
        let length = Refinements { is_not_null: true, ..call.arguments[0].refinements() };
        return Ok(call.environment.unknown(call.result_type.clone(), length));
    }
    let mut items = call.items(0)?.to_vec();
    if items.iter().any(Value::is_null) {
        return Err(EvalError::invalid("an item is null"));
    }
    items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    sequence(call, items)
}
