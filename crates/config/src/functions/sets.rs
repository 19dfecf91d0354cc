//! Functions of sets.

use std::collections::HashSet;

use tfprobe_model::{Type, Value};

use super::collections::wrong_kind;
use super::lists::identity;
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let set = || Parameter::new("set", Type::set(Type::Dynamic)).allow_dynamic();
    vec![
        Function::generic("setintersection", [set()], common_type, |call| filter(call, true))
            .variadic(set()),
        Function::generic("setsubtract", [set(), set()], common_type, |call| filter(call, false)),
        Function::generic("setunion", [set()], common_type, union).variadic(set()),
        Function::generic("setproduct", [], product_type, product)
            .variadic(Parameter::any("set").allow_marked().allow_refined()),
    ]
}

fn common_type(call: &Call) -> EvalResult<Type> {
    let undecided = Type::set(Type::Dynamic);
    let counts = |argument: &&Value| argument.items() != Some(&[]) || argument.ty() != undecided;
    let types = Vec::from_iter(call.arguments.iter().filter(counts).map(Value::ty));
    if types.is_empty() {
        return Ok(undecided);
    }
    Type::unify(&types).ok_or_else(|| EvalError::invalid("the sets have no type in common"))
}

/// Returns the arguments in the result's type, and the type of their members.
fn converted(call: &Call) -> EvalResult<(Vec<Value>, Type)> {
    call.environment.spend(call.arguments.iter().map(Value::size).sum::<usize>() / 4)?;
    let sets = call.arguments.iter().map(|set| set.convert(&call.result_type));
    let sets = sets.collect::<Result<Vec<_>, _>>()?;
    let ty = sets[0].ty();
    if sets.iter().any(|set| set.ty() != ty) {
        return Err(EvalError::invalid("the sets have no type in common"));
    }
    Ok((sets, ty.element().cloned().unwrap_or(Type::Dynamic)))
}

fn members(set: &Value) -> &[Value] {
    set.items().unwrap_or_default()
}

fn union(call: &Call) -> EvalResult {
    let (sets, element) = converted(call)?;
    Ok(Value::set(element, sets.iter().flat_map(members).cloned()))
}

/// Returns the members of the first set that are in all the others if `keeps_shared` is set, or
/// else in none of them.
fn filter(call: &Call, keeps_shared: bool) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    let (sets, element) = converted(call)?;
    let mut kept = members(&sets[0]).to_vec();
    for other in &sets[1..] {
        let present = HashSet::<String>::from_iter(members(other).iter().map(identity));
        kept.retain(|member| present.contains(&identity(member)) == keeps_shared);
    }
    Ok(Value::set(element, kept))
}

fn product_type(call: &Call) -> EvalResult<Type> {
    if call.arguments.len() < 2 {
        return Err(EvalError::invalid("it takes at least 2 arguments"));
    }
    let element = |argument: &Value| match argument.ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::clone(&element)),
        Type::Tuple(items) if items.is_empty() => Ok(Type::Dynamic),
        Type::Tuple(items) => Type::unify(items.iter())
            .ok_or_else(|| EvalError::invalid("the items of a tuple have no type in common")),
        ty => Err(wrong_kind("a list, a set or a tuple", &ty)),
    };
    let row = Type::Tuple(call.arguments.iter().map(element).collect::<EvalResult<_>>()?);
    let has_set = call.arguments.iter().any(|argument| matches!(argument.ty(), Type::Set(_)));
    Ok(if has_set { Type::set(row) } else { Type::list(row) })
}

fn product(call: &Call) -> EvalResult {
    let marks = call.arguments.iter().map(Value::marks).collect();
    if call.arguments.iter().any(|argument| argument.is_unknown() || argument.length().is_unknown())
    {
        return Ok(call.unknown().marked(marks));
    }
    let mut row_type = call.result_type.element().cloned().unwrap_or(Type::Dynamic);
    let count = call
        .arguments
        .iter()
        .map(|argument| members(argument).len())
        .fold(1, usize::saturating_mul);
    call.environment.spend(count.saturating_mul(call.arguments.len()))?;
    let mut rows = Vec::new();
    if count > 0 {
        let columns = call.arguments.iter().zip(row_type.parts()).map(|(column, ty)| {
            members(column).iter().map(|item| item.convert(ty)).collect::<Result<Vec<_>, _>>()
        });
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let size = |column: &Vec<Value>| {
            column.iter().map(Value::size).sum::<usize>().saturating_mul(count / column.len())
        };
        call.environment.check_size(columns.iter().map(size).fold(0, usize::saturating_add))?;
        rows.extend((0..count).map(|number| row(&columns, number, count)));
        let mixed = || EvalError::invalid("the items have no type in common");
        row_type = Value::share_type(&mut rows).ok_or_else(mixed)?;
    }
    Ok(match call.result_type {
        Type::Set(_) => Value::set(row_type, rows),
        _ => Value::list(row_type, rows),
    }
    .marked(marks))
}

/// Returns one of `count` combinations, among which the last column changes fastest.
fn row(columns: &[Vec<Value>], number: usize, count: usize) -> Value {
    let mut repeats = count;
    Value::tuple(columns.iter().map(|column| {
        repeats /= column.len();
        column[number / repeats % column.len()].clone()
    }))
}
