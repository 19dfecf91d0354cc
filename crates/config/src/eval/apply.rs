//! One entry for every operator and function.

use tfprobe_model::Value;

use super::error::{after, value_or_stand_in};
use super::{
    EmptyScope, Environment, EvalError, EvalErrorKind, EvalResult, Scope, access, call,
    conditional, operators, template,
};
use crate::syntax::{BinaryOperator, Operator};

/// Applies an operator or a function to its operands. An operand that failed is passed as its
/// error, since conditionals, `&&`, `||`, `try` and `can` may have a value all the same.
///
/// Two things depend on the syntax of an argument, and so are left to the caller. `convert` is not
/// computable here: use [`TypeConstraint`](super::TypeConstraint). And for an engine without
/// `Feature::TryEvaluatesUnknowns`, pass `try` and `can` an unknown in place of an argument of
/// which one of the [`references`](super::references) is partly unknown.
pub fn apply(
    operator: &Operator,
    operands: &[EvalResult],
    environment: &Environment,
) -> EvalResult {
    apply_in(&EmptyScope, operator, operands, environment)
}

pub(super) fn apply_in(
    scope: &dyn Scope,
    operator: &Operator,
    operands: &[EvalResult],
    environment: &Environment,
) -> EvalResult {
    let failure = EvalError::foremost(operands);
    if let Some(error) = failure.as_ref().filter(|error| error.kind == EvalErrorKind::Limit) {
        return Err(error.clone());
    }
    let values = Vec::from_iter(operands.iter().map(value_or_stand_in));
    let outcome = match (operator, &values[..]) {
        (Operator::Call { name, expands }, _) => {
            return call::call(scope, name, *expands, operands, environment);
        }
        (Operator::Conditional, [_, _, _]) => {
            return conditional::choose(&operands[0], [&operands[1], &operands[2]], environment);
        }
        (Operator::Binary(operator @ (BinaryOperator::And | BinaryOperator::Or)), [_, _]) => {
            let decisive = *operator == BinaryOperator::Or;
            return operators::logic(decisive, [&operands[0], &operands[1]], environment);
        }
        (Operator::Binary(operator), [a, b]) => operators::binary(*operator, a, b, environment),
        (Operator::Not, [operand]) => operators::not(operand, environment),
        (Operator::Negate, [operand]) => operators::negate(operand, environment),
        (Operator::Attribute, [source, name]) => access::attribute(source, name, environment),
        (Operator::Index, [source, key]) => access::index(source, key, environment),
        (Operator::Template, parts) => template::join(parts, environment),
        (Operator::TemplateFor, [items]) => template::join_items(items, environment),
        (Operator::Unspecified, _) => {
            let marks = values.iter().map(Value::deep_marks).collect();
            let error = EvalError::not_computable("the source of this expression is not at hand");
            return Err(error.standing_in(Value::UNKNOWN.marked(marks)));
        }
        _ => Err(EvalError::invalid(format!("{operator:?} has the wrong number of operands"))),
    };
    let computes = matches!(operator, Operator::Binary(_) | Operator::Not | Operator::Negate);
    match outcome {
        Ok(value) if computes && failure.is_some() => {
            after(failure, Ok(Value::unknown(value.ty()).marked(value.marks())))
        }
        _ => after(failure, outcome),
    }
}
