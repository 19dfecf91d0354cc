//! The value of an expression, as an engine computes it.
//!
//! [`evaluate`] is a thin walk over the public pieces here, so that another walk, such as one that
//! keeps track of where values came from, shares all of the language's rules with it.

mod access;
mod apply;
mod call;
mod conditional;
mod constraint;
mod construct;
mod environment;
mod error;
mod operators;
mod rules;
mod splat;
mod template;
#[cfg(test)]
mod tests;
mod walk;

pub use apply::apply;
pub(crate) use constraint::evaluate_constant;
pub use constraint::{AttributeConstraint, TypeConstraint};
pub use construct::{ForResult, build_object, build_tuple, iterate};
pub use environment::{Environment, FileObserver, Limits};
pub use error::{EvalError, EvalErrorKind, EvalResult};
pub use rules::Rules;
pub use splat::{splat_items, splat_result};
pub(crate) use template::stable_prefix;
pub use walk::{EmptyScope, Scope, evaluate, references, root_name};
