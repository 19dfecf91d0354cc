//! The built-in functions that behave otherwise in a scenario than in a configuration.

use std::cell::Cell;

use tfprobe_config::eval::{EvalError, EvalResult};
use tfprobe_model::Value;

use super::quoting::{self, Destination};

/// How many numbers `range(count)` gives in one expression or template. All its calls count
/// together, because loops within loops could otherwise run for ever.
const MAX_RANGE: usize = 100_000;

/// The one function that no engine has. It says whether a value has no unknown part.
pub(super) const IS_KNOWN: &str = "is_known";

/// The functions for one expression or template.
pub(super) struct Functions {
    destination: Destination,
    range_left: Cell<usize>,
}

impl Functions {
    pub fn new(destination: Destination) -> Self {
        Self { destination, range_left: Cell::new(MAX_RANGE) }
    }

    /// Calls the scenario's own version of a function. `None` leaves the call to the built-in one.
    pub fn call(&self, name: &str, arguments: &[Value]) -> Option<EvalResult> {
        let result = match (name, arguments) {
            (IS_KNOWN, [value]) => Ok((!value.has_unknown()).into()),
            (IS_KNOWN, _) => Err(EvalError::invalid("`is_known` takes one argument")),
            ("contains", _) if arguments.iter().any(Value::has_unknown) => Ok(Value::UNKNOWN),
            _ if arguments.iter().any(Value::has_unknown) => return None,
            ("concat", []) => Ok(Value::tuple([])),
            ("contains", [list, wanted]) => {
                Ok(list.items()?.iter().any(|item| item.has_same_content(wanted)).into())
            }
            ("jsonencode", [value]) => Ok(self.destination.json(value).into()),
            ("range", [count]) => self.range(count.as_number()?.to_usize()?),
            (quoting::QUOTED, [value, written]) => quoting::refuse_syntax(value, written.as_str()?),
            _ => return None,
        };
        let marks = arguments.iter().map(Value::deep_marks).collect();
        Some(result.map(|value| value.marked(marks)))
    }

    fn range(&self, count: usize) -> EvalResult {
        let Some(left) = self.range_left.get().checked_sub(count) else {
            let message = format!("range: this goes past the limit of {MAX_RANGE} numbers in all");
            return Err(EvalError::limit(message));
        };
        self.range_left.set(left);
        Ok(Value::tuple((0..count).map(Value::from)))
    }
}
