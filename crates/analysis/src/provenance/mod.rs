//! Follows a plan's changes through the expressions of its configuration.
//!
//! Every value comes from the evaluator in `tfprobe-config`. This module adds which upstream
//! changes each part of a value carries, and what it would be without them, so that a change which
//! makes no difference is dropped.

mod blame;
mod compare;
mod convert;
mod counterfactual;
mod edited;
mod expression;
mod files;
mod flow;
mod loops;
mod operation;
mod operators;
mod references;
mod resources;
mod scope;
#[cfg(test)]
mod tests;
mod trace;
mod traced;

pub use compare::{fits, fits_in_order, part_that_differs};
pub use edited::{Comparison, Earlier, Made};
pub use expression::ValueTracer;
pub use scope::{ModuleInstance, Scope};
pub use trace::{Leg, Origin, Remark, Route, Trace};
pub use traced::{Shape, Traced};
