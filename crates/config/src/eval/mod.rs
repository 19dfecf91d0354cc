//! The value of an expression, as an engine computes it.

mod environment;
mod error;

pub use environment::{Environment, Limits};
pub use error::{EvalError, EvalErrorKind, EvalResult};
