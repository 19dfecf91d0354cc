//! `a ? b : c`, whose result has a type that suits both `b` and `c`.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use tfprobe_model::{Feature, Marks, Refinements, Type, Value, ValueKind};

use super::error::{after, value_or_stand_in};
use super::{Environment, EvalError, EvalResult};

pub(super) fn choose(
    condition: &EvalResult,
    results: [&EvalResult; 2],
    environment: &Environment,
) -> EvalResult {
    let (flag, values) = (value_or_stand_in(condition), results.map(value_or_stand_in));
    let keeps_marks = environment.has(Feature::OperatorsKeepMarks)
        || flag.is_unknown() && environment.has(Feature::Refinements);
    let marks = match keeps_marks {
        true => flag.marks() | values[0].marks() | values[1].marks(),
        false => Marks::NONE,
    };
    let side = flag.convert(&Type::Bool).map(|flag| flag.as_bool().map(|flag| usize::from(!flag)));
    let chosen = side.clone().ok().flatten();
    let outcome = environment.choices.outcome(&values, chosen).map(|value| match chosen {
        None if !environment.has(Feature::Refinements) => Value::unknown(value.ty()),
        _ => value.marked(marks),
    });
    let outcome = match side {
        _ if flag.is_null() => refused(EvalError::invalid("a condition must not be null"), outcome),
        Err(error) if !flag.is_unknown() => {
            refused(EvalError::from(error).context("the condition"), outcome)
        }
        _ => outcome,
    };
    // A result that is not chosen still lends its type, so that has to be known. A string or null
    // stays as it is beside any type.
    let is_settled =
        chosen.is_some_and(|side| values[side].is_null() || values[side].as_str().is_some());
    let has_no_type = |result: &&EvalResult| {
        result
            .as_ref()
            .is_err_and(|error| !error.is_invalid() && error.stand_in().ty().has_dynamic())
    };
    let untyped = if is_settled { None } else { results.into_iter().find(has_no_type) };
    let counted = [Some(condition), chosen.map(|side| results[side])].into_iter().flatten();
    match (EvalError::foremost(counted), untyped) {
        (Some(error), _) if outcome.is_err() => Err(error.standing_in(Value::UNKNOWN)),
        (None, Some(Err(error))) if chosen.is_some() || outcome.is_err() => {
            Err(error.clone().standing_in(Value::UNKNOWN.marked(marks)))
        }
        (failure, _) => after(failure, outcome),
    }
}

fn refused(error: EvalError, outcome: EvalResult) -> EvalResult {
    Err(error.standing_in(Value::unknown(outcome?.ty())))
}

/// Returns the chosen result in the type that both results share. If neither is chosen yet, returns
/// what is known about both.
fn outcome(values: &[Value; 2], chosen: Option<usize>) -> EvalResult {
    let types = values.each_ref().map(Value::ty);
    let ty = match values {
        [bare, other] | [other, bare] if *bare == Value::NULL => other.ty(),
        _ if types.contains(&Type::Dynamic) => Type::Dynamic,
        _ => Type::unify(&types).ok_or_else(|| {
            let [a, b] = types.each_ref().map(Type::noun);
            EvalError::invalid(format!("the results, {a} and {b}, have no type in common"))
        })?,
    };
    let Some(side) = chosen else { return Ok(either(values, ty)) };
    values[side].convert(&ty).map_err(|error| {
        EvalError::from(error).context("the result").standing_in(Value::unknown(ty))
    })
}

fn either([a, b]: &[Value; 2], ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let (ours, theirs) = (a.refinements(), b.refinements());
    let is_not_null = ours.is_not_null && theirs.is_not_null;
    let mut both = Refinements { is_not_null, ..Refinements::default() };
    if a.ty() == b.ty() && !matches!(ty, Type::Tuple(_)) {
        both.at_least = ours.at_least.zip(theirs.at_least).map(|(a, b)| a.min(b));
        both.at_most = ours.at_most.zip(theirs.at_most).map(|(a, b)| a.max(b));
    }
    Value::refined(ty, both)
}

/// A cache of the latest outcomes of conditionals with large results. Thousands of instances may
/// each ask for `var.enabled ? local.everything : {}`, and unifying and converting that is a walk
/// over it.
#[derive(Debug, Default)]
pub(super) struct RecentChoices(Mutex<VecDeque<Choice>>);

#[derive(Debug)]
struct Choice {
    values: [Value; 2],
    chosen: Option<usize>,
    outcome: EvalResult,
}

const LARGE: usize = 256;
const REMEMBERED: usize = 64;

impl RecentChoices {
    fn outcome(&self, values: &[Value; 2], chosen: Option<usize>) -> EvalResult {
        if !values.iter().any(is_large) {
            return outcome(values, chosen);
        }
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |choice: &Choice| {
            choice.chosen == chosen
                && choice.values.iter().zip(values).all(|(a, b)| is_identical(a, b))
        };
        let found = recent.iter().position(is_same).and_then(|at| recent.remove(at));
        let choice = found.unwrap_or_else(|| Choice {
            values: values.clone(),
            chosen,
            outcome: outcome(values, chosen),
        });
        let result = choice.outcome.clone();
        recent.push_front(choice);
        recent.truncate(REMEMBERED);
        result
    }
}

fn is_large(value: &Value) -> bool {
    value.depth() > 0 && value.size() > LARGE
}

/// Whether two values are the same, as far as can be told without a walk over them. Values that
/// hold numbers can be equal and yet differ in their precision, so of those that are not shared
/// only nulls and empty collections count.
fn is_identical(a: &Value, b: &Value) -> bool {
    let is_shared = match (a.kind(), b.kind()) {
        (ValueKind::List(a), ValueKind::List(b))
        | (ValueKind::Set(a), ValueKind::Set(b))
        | (ValueKind::Tuple(a), ValueKind::Tuple(b)) => Arc::ptr_eq(a, b),
        (ValueKind::Map(a), ValueKind::Map(b)) | (ValueKind::Object(a), ValueKind::Object(b)) => {
            Arc::ptr_eq(a, b)
        }
        _ => false,
    };
    is_shared && a.marks() == b.marks() || a.size() == 1 && a.as_number().is_none() && a == b
}
