//! Calls, and the two functions that look at failures: `try` and `can`.

use tfprobe_model::{Feature, Type, Value};

use super::error::{after, value_or_stand_in};
use super::{Environment, EvalError, EvalErrorKind, EvalResult, Scope};
use crate::functions;

pub(super) fn call(
    scope: &dyn Scope,
    name: &str,
    expands: bool,
    operands: &[EvalResult],
    environment: &Environment,
) -> EvalResult {
    let function = functions::find(name, &environment.engine);
    let expanded;
    let operands = match operands.split_last() {
        Some((last, others)) if expands => {
            let last = last.clone().map_err(|error| error.standing_in(Value::UNKNOWN))?;
            let Some(items) = expand(&last)? else {
                return function
                    .map_or_else(|| Err(absent(name, environment)), |_| Ok(Value::UNKNOWN));
            };
            expanded = Vec::from_iter(others.iter().cloned().chain(items.into_iter().map(Ok)));
            &expanded
        }
        _ => operands,
    };
    let failure = EvalError::foremost(operands);
    let values = Vec::from_iter(operands.iter().map(value_or_stand_in));
    if failure.is_none()
        && let Some(result) = scope.call(name, &values, environment)
    {
        return result;
    }
    let Some(function) = function else {
        let marks = values.iter().map(Value::deep_marks).collect();
        let error = failure.unwrap_or_else(|| absent(name, environment));
        return Err(error.standing_in(Value::UNKNOWN.marked(marks)));
    };
    match (function.name, operands, failure) {
        ("try", [_, ..], _) => first_that_succeeds(operands),
        ("can", [operand], _) => succeeds(operand),
        ("convert", [_, _], _) => function.call(&[Value::NULL, Value::from(true)], environment),
        (_, _, Some(error)) if error.is_invalid() => Err(error.standing_in(Value::UNKNOWN)),
        (_, _, failure) => {
            let outcome = function.call(&values, environment);
            if let Some(observer) = &environment.file_observer
                && function.reads_files()
            {
                observer.saw(function.name, &values, &outcome);
            }
            let result = after(failure, outcome)?;
            environment.spend(values.len())?;
            Ok(result)
        }
    }
}

/// Returns the arguments that `...` makes, or `None` if it is not known how many there are.
fn expand(last: &Value) -> EvalResult<Option<Vec<Value>>> {
    match last.ty() {
        _ if last.is_null() => Err(EvalError::invalid("`...` cannot expand null")),
        Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_) => {
            let marked = |item: &Value| item.clone().marked(last.marks());
            Ok(last.items().map(|items| items.iter().map(marked).collect()))
        }
        ty => Err(EvalError::invalid(format!("`...` cannot expand {}", ty.noun()))),
    }
}

fn absent(name: &str, environment: &Environment) -> EvalError {
    if name.starts_with("provider::") && environment.has(Feature::CoreNamespace) {
        return EvalError::not_computable(format!("only its provider can compute `{name}`"));
    }
    let kind = EvalErrorKind::UnknownFunction(name.into());
    EvalError::new(kind, format!("there is no function `{name}`"))
}

fn first_that_succeeds(operands: &[EvalResult]) -> EvalResult {
    let mut reasons = Vec::new();
    for operand in operands {
        match operand {
            // What is unknown now may still fail, and the next argument may have another type.
            Ok(value) if value.has_unknown() => return Ok(Value::UNKNOWN),
            Ok(value) => return Ok(value.clone()),
            Err(error) if error.is_invalid() => reasons.push(error.message.as_str()),
            Err(error) => return Err(error.clone().standing_in(Value::UNKNOWN)),
        }
    }
    Err(EvalError::invalid(format!("try: every argument fails: {}", reasons.join("; "))))
}

fn succeeds(operand: &EvalResult) -> EvalResult {
    let unknown = Value::unknown(Type::Bool);
    match operand {
        Ok(value) => Ok(if value.has_unknown() { unknown } else { true.into() }),
        Err(error) if error.is_invalid() => Ok(false.into()),
        Err(error) => Err(error.clone().standing_in(unknown)),
    }
}
