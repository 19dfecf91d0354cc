//! Arithmetic, comparison and logic.

use tfprobe_model::{Feature, Marks, Number, NumberError, Refinements, Type, Value};

use super::error::{after, value_or_stand_in};
use super::{Environment, EvalError, EvalResult};
use crate::syntax::BinaryOperator;

/// Converts the operand to the type that the operator takes. `result` is the type that the operator
/// gives.
fn converted(symbol: &str, operand: &Value, wanted: &Type, result: &Type) -> EvalResult {
    operand.convert(wanted).map_err(|error| failed(symbol, error.into(), result))
}

fn required(symbol: &str, operand: &Value, wanted: &Type, result: &Type) -> EvalResult {
    if operand.is_null() {
        return Err(failed(symbol, EvalError::invalid("an operand must not be null"), result));
    }
    converted(symbol, operand, wanted, result)
}

fn failed(symbol: &str, error: EvalError, result: &Type) -> EvalError {
    error.context(format!("`{symbol}`")).standing_in(Value::unknown(result.clone()))
}

fn unknown(ty: Type, environment: &Environment) -> Value {
    environment.unknown(ty, Refinements::not_null())
}

pub(super) fn not(operand: &Value, environment: &Environment) -> EvalResult {
    let flag = required("!", operand, &Type::Bool, &Type::Bool)?.as_bool();
    let known = flag.map(|flag| Value::from(!flag).marked(operand.marks()));
    Ok(known.unwrap_or_else(|| unknown(Type::Bool, environment)))
}

pub(super) fn negate(operand: &Value, environment: &Environment) -> EvalResult {
    let number = required("-", operand, &Type::Number, &Type::Number)?;
    let known =
        number.as_number().map(|number| Value::from(number.negated()).marked(operand.marks()));
    Ok(known.unwrap_or_else(|| unknown(Type::Number, environment)))
}

/// Applies any binary operator other than `&&` and `||`.
pub(super) fn binary(
    operator: BinaryOperator,
    a: &Value,
    b: &Value,
    environment: &Environment,
) -> EvalResult {
    use BinaryOperator::*;
    let operation = match operator {
        Add => Number::checked_add,
        Subtract => Number::checked_sub,
        Multiply => Number::checked_mul,
        Divide => Number::checked_div,
        Modulo => Number::checked_rem,
        _ => return compare(operator, a, b, environment),
    };
    let (symbol, marks) = (operator.symbol(), a.marks() | b.marks());
    let [a, b] = [a, b].map(|operand| required(symbol, operand, &Type::Number, &Type::Number));
    let (a, b) = (a?, b?);
    let Some((a, b)) = a.as_number().zip(b.as_number()) else {
        let kept =
            if environment.has(Feature::UnknownCallsKeepMarks) { marks } else { Marks::NONE };
        return Ok(unknown(Type::Number, environment).marked(kept));
    };
    let Some(result) = operation(a, b) else {
        let error = match [a, b].iter().any(|number| number.is_zero() || number.is_infinite()) {
            true => EvalError::invalid("these numbers have no result"),
            false => NumberError::TooLong.into(),
        };
        return Err(failed(symbol, error, &Type::Number));
    };
    Ok(Value::from(result).marked(marks))
}

fn compare(
    operator: BinaryOperator,
    a: &Value,
    b: &Value,
    environment: &Environment,
) -> EvalResult {
    use BinaryOperator::*;
    let answer = if let Equal | NotEqual = operator {
        environment.spend(a.size().min(b.size()) / 64)?;
        // With refinements, an unknown `set(any)` is known not to be a string.
        let is_other_kind = |unknown: &Value, known: &Value| {
            unknown.is_unknown()
                && !known.is_unknown()
                && !known.is_null()
                && !known.ty().conforms_to(&unknown.ty())
        };
        let differs =
            environment.has(Feature::Refinements) && (is_other_kind(a, b) || is_other_kind(b, a));
        let is_equal = if differs { Some(false) } else { a.equals(b) };
        is_equal.map(|is_equal| is_equal == (operator == Equal))
    } else {
        let [a, b] =
            [a, b].map(|operand| required(operator.symbol(), operand, &Type::Number, &Type::Bool));
        let (low, high) = if let Less | LessOrEqual = operator { (a?, b?) } else { (b?, a?) };
        let or_equal = if let Less | Greater = operator { Some(false) } else { low.equals(&high) };
        match (is_less(&low, &high), or_equal) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (Some(false), Some(false)) => Some(false),
            _ => None,
        }
    };
    let result = answer.map_or_else(|| unknown(Type::Bool, environment), Value::from);
    let is_ordering = !matches!(operator, Equal | NotEqual);
    let drops_marks = is_ordering && result.is_unknown() && !environment.has(Feature::Refinements);
    Ok(if drops_marks { result } else { result.marked(a.deep_marks() | b.deep_marks()) })
}

fn is_less(a: &Value, b: &Value) -> Option<bool> {
    if let Some((a, b)) = a.as_number().zip(b.as_number()) {
        return Some(a.cmp_exactly(b).is_lt());
    }
    let is_below = |a: &Value, b: &Value| {
        let bounds = a.refinements().at_most.zip(b.refinements().at_least);
        bounds.is_some_and(|(most, least)| most.cmp_exactly(&least).is_lt())
    };
    if is_below(a, b) { Some(true) } else { is_below(b, a).then_some(false) }
}

/// Applies `&&` or `||`. `decisive` is the value of one operand that settles the result: true for
/// `||`.
pub(super) fn logic(
    decisive: bool,
    operands: [&EvalResult; 2],
    environment: &Environment,
) -> EvalResult {
    let symbol = if decisive { "||" } else { "&&" };
    let failure = EvalError::foremost(operands);
    let values = operands
        .map(|operand| converted(symbol, &value_or_stand_in(operand), &Type::Bool, &Type::Bool));
    let [a, b] = match values {
        [Ok(a), Ok(b)] => [a, b],
        [Err(error), _] | [_, Err(error)] => return after(failure, Err(error)),
    };
    let marks = a.marks() | b.marks();
    let undecided = unknown(Type::Bool, environment);
    if environment.has(Feature::ShortCircuit) {
        // Here engines take null for false.
        let flags = [&a, &b]
            .map(|operand| (!operand.is_unknown()).then(|| operand.as_bool() == Some(true)));
        let outcome = |side: usize, value: Value| {
            after(operands[side].clone().err(), Ok(value.marked(marks)))
        };
        if let Some(side) = flags.iter().position(|flag| *flag == Some(decisive)) {
            return outcome(side, decisive.into());
        }
        // An operand that is not computable may be the decisive one.
        let mut errors = operands.iter().filter_map(|operand| operand.as_ref().err());
        if let Some(error) = errors.find(|error| !error.is_invalid()) {
            return Err(error.clone().standing_in(undecided.marked(marks)));
        }
        if let Some(side) = flags.iter().position(Option::is_none) {
            return outcome(side, undecided);
        }
    }
    let [a, b] = [a, b].map(|operand| required(symbol, &operand, &Type::Bool, &Type::Bool));
    let outcome = a.and_then(|a| {
        Ok(match a.as_bool().zip(b?.as_bool()) {
            Some((a, b)) if failure.is_none() => {
                Value::from(if decisive { a || b } else { a && b }).marked(marks)
            }
            _ => undecided,
        })
    });
    after(failure, outcome)
}
