//! The expressions of a declaration that the stub has evaluated while the engine runs.

use std::sync::Arc;

use tfprobe_config::eval::{EvalError, EvalErrorKind, EvalResult, references, root_name};
use tfprobe_config::syntax::Expression;
use tfprobe_model::{Type, Value};
use tfprobe_provider_stub::{Formula, fit};
use tfprobe_system::error::{Error, Result};

use crate::scenario::language::Names;

#[derive(Clone)]
pub(super) struct Written {
    names: Names,
    expression: Expression,
    result: Type,
}

impl Written {
    pub fn new(names: &Names, expression: &Expression, result: &Type) -> Self {
        Self { names: names.clone(), expression: expression.clone(), result: result.clone() }
    }

    /// Refuses whatever is wrong for any values of these types.
    pub fn check(&self, given: &[(&str, Type)]) -> Result<()> {
        let known = Vec::from_iter(given.iter().map(|it| it.0).chain(["matrix", "namespace"]));
        for reference in references(&self.expression) {
            let name = root_name(reference).unwrap_or_default();
            if !known.contains(&name) {
                let error = Error::new(format!("`{name}` is not defined"));
                let help = format!("this expression can use {}", known.join(", "));
                return Err(error.help(help).at_span(&reference.span));
            }
        }
        self.names.check_calls(&self.expression)?;
        let unknowns = given.iter().map(|(name, ty)| (*name, Value::unknown(ty.clone())));
        self.evaluate(&Vec::from_iter(unknowns)).map(drop).map_err(|error| {
            Error::new(&error.message).at_span(error.span.as_ref().unwrap_or(&self.expression.span))
        })
    }

    /// The result is unknown only if something that it was given is.
    fn evaluate(&self, given: &[(&str, Value)]) -> EvalResult {
        let further = given.iter().map(|(name, value)| ((*name).to_owned(), value.clone()));
        let may_be_unknown = given.iter().any(|(_, value)| value.has_unknown());
        let value = match self.names.evaluate_with(&self.expression, &further.collect()) {
            Err(error) if may_be_unknown && matches!(error.kind, EvalErrorKind::NotComputable) => {
                Value::UNKNOWN
            }
            other => other?,
        };
        let unfit = |problem| format!("the result must be {}: {problem}", self.result);
        fit(&value.unmarked_deeply(), &self.result).map_err(|it| EvalError::invalid(unfit(it)))
    }

    pub fn formula(self) -> Formula {
        Formula(Arc::new(move |given| {
            self.evaluate(given).map_err(|error| {
                let span = error.span.as_ref().unwrap_or(&self.expression.span);
                format!("{}:{}: {}", span.source.name(), span.line(), error.message)
            })
        }))
    }
}
