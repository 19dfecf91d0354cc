//! The ways in which a scenario's expressions are evaluated otherwise than a configuration's.
//! docs/scenarios.md lists them.

use tfprobe_config::eval::{Environment, EvalError, EvalResult, Rules, apply, iterate};
use tfprobe_config::syntax::{BinaryOperator, Expression, Operator};
use tfprobe_model::{Type, Value};

use super::key_order::{KeyOrders, sorted};
use super::writing::as_text;

#[derive(Debug, Default)]
pub(super) struct ScenarioRules {
    pub key_orders: KeyOrders,
}

impl Rules for ScenarioRules {
    /// A conditional evaluates only the result that it chooses, and does not convert it.
    fn short_circuit(
        &self,
        operator: &Operator,
        operands: &[Expression],
        evaluate: &dyn Fn(&Expression) -> EvalResult,
        environment: &Environment,
    ) -> Option<EvalResult> {
        let (Operator::Conditional, [condition, if_true, if_false]) = (operator, operands) else {
            return None;
        };
        Some(evaluate(condition).and_then(|condition| {
            let marks = condition.marks();
            let chosen = if is_true(condition, environment)? { if_true } else { if_false };
            Ok(evaluate(chosen)?.marked(marks))
        }))
    }

    fn apply(
        &self,
        operator: &Operator,
        operands: &[EvalResult],
        as_engines_do: &dyn Fn(&[EvalResult]) -> EvalResult,
        environment: &Environment,
    ) -> EvalResult {
        use BinaryOperator::{Divide, Equal, Modulo, NotEqual};
        // Only a planned value, in a `condition` check, can bring an unknown.
        let has_unknown = operands.iter().flatten().any(Value::has_unknown);
        let result = match (operator, operands) {
            (Operator::Binary(Equal | NotEqual), [Ok(_), Ok(_)]) if has_unknown => {
                Value::unknown(Type::Bool)
            }
            (Operator::Binary(comparison @ (Equal | NotEqual)), [Ok(left), Ok(right)]) => {
                environment.spend(left.size().min(right.size()) / 64)?;
                Value::from(left.has_same_content(right) == (*comparison == Equal))
                    .marked(left.deep_marks() | right.deep_marks())
            }
            (Operator::Binary(Divide | Modulo), [Ok(_), Ok(divisor)]) if is_zero(divisor) => {
                return Err(EvalError::invalid("this divides by zero"));
            }
            (Operator::Template, parts) if !has_unknown => {
                let write = |part: &EvalResult| Ok(as_text(part.clone()?, &self.key_orders));
                as_engines_do(&Vec::from_iter(parts.iter().map(write)))?
            }
            (Operator::Call { name, .. }, _) => {
                let result = as_engines_do(operands)?;
                environment.spend(result.size() / 64)?;
                if result.has_unknown() && !has_unknown || has_infinity(&result) {
                    let message =
                        format!("`{name}` has no fixed, finite result, as a scenario needs");
                    return Err(EvalError::not_computable(message));
                }
                sorted(&result)
            }
            _ => as_engines_do(operands)?,
        };
        Ok(without_negative_zero(result))
    }

    /// A `for` visits the keys of a map in the order in which they were written.
    fn iterate(&self, collection: &Value) -> EvalResult<Option<Vec<(Value, Value)>>> {
        if collection.entries().is_none() {
            return iterate(collection);
        }
        let entries = self.key_orders.entries(collection).into_iter();
        Ok(Some(entries.map(|(key, value)| (key.as_str().into(), value.clone())).collect()))
    }

    /// Like a conditional, a `for` evaluates nothing that it does not need.
    fn tries_condition_first(&self) -> bool {
        false
    }

    fn object_made(&self, object: &Value, keys: &mut dyn Iterator<Item = String>) {
        self.key_orders.note(object, keys);
    }
}

/// Reads a conditional's condition, with the engines' conversions and errors.
fn is_true(condition: Value, environment: &Environment) -> EvalResult<bool> {
    if condition.is_unknown() {
        return Err(EvalError::not_computable("this choice is not known until the apply"));
    }
    let operands = [Ok(condition), Ok(true.into()), Ok(false.into())];
    Ok(apply(&Operator::Conditional, &operands, environment)?.as_bool() == Some(true))
}

fn is_zero(divisor: &Value) -> bool {
    let Ok(converted) = divisor.convert(&Type::Number) else { return false };
    converted.as_number().is_some_and(|number| number.is_zero())
}

fn without_negative_zero(value: Value) -> Value {
    match value.as_number() {
        Some(number) if number.is_zero() => Value::from(number.abs()).marked(value.marks()),
        _ => value,
    }
}

fn has_infinity(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.is_infinite())
        || value.children().any(|(_, part)| has_infinity(part))
}
