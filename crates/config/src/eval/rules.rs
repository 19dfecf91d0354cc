//! The points at which a language that is built on the evaluator may depart from the engines.

use tfprobe_model::Value;

use super::{Environment, EvalResult, iterate};
use crate::syntax::{Expression, Operator};

/// Hooks into [`evaluate`](super::evaluate). Each method's default is what the engines do.
pub trait Rules: std::fmt::Debug + Send + Sync {
    /// Returns the value of an operation that evaluates only some of its operands, by `evaluate`.
    /// With `None`, all operands are evaluated and passed to [`Rules::apply`].
    fn short_circuit(
        &self,
        _operator: &Operator,
        _operands: &[Expression],
        _evaluate: &dyn Fn(&Expression) -> EvalResult,
        _environment: &Environment,
    ) -> Option<EvalResult> {
        None
    }

    /// Applies an operator or a function. `as_engines_do` applies it to any operands by the
    /// engines' rules.
    fn apply(
        &self,
        _operator: &Operator,
        operands: &[EvalResult],
        as_engines_do: &dyn Fn(&[EvalResult]) -> EvalResult,
        _environment: &Environment,
    ) -> EvalResult {
        as_engines_do(operands)
    }

    /// Returns the keys and values that a `for` visits, in order. See [`iterate`].
    fn iterate(&self, collection: &Value) -> EvalResult<Option<Vec<(Value, Value)>>> {
        iterate(collection)
    }

    /// Whether a `for` tries its condition with an unknown key and value before it visits any item.
    fn tries_condition_first(&self) -> bool {
        true
    }

    /// The evaluator calls this for each object that braces or a `for` make, with the keys in the
    /// order in which they were evaluated. A key may occur more than once.
    fn object_made(&self, _object: &Value, _keys: &mut dyn Iterator<Item = String>) {}
}

/// The rules of the configuration language.
#[derive(Debug)]
pub(super) struct EngineRules;

impl Rules for EngineRules {}
