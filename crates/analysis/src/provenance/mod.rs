//! Follows a plan's changes through the expressions of its configuration.
//!
//! Every value comes from the evaluator in `tfprobe-config`. This module adds which upstream
//! changes each part of a value carries, and what it would be without them, so that a change which
//! makes no difference is dropped.

mod blame;
mod candidates;
mod compare;
mod construct;
mod convert;
mod counterfactual;
mod edited;
mod expression;
mod file_read;
mod files;
mod flow;
mod loops;
mod members;
mod narrow;
mod operation;
mod operators;
mod providers;
mod references;
mod resources;
mod scope;
mod symbolic_object;
mod symbols;
#[cfg(test)]
mod tests;
mod trace;
mod traced;
mod tracer;

pub use candidates::without_keys;
pub use compare::{fits, fits_in_order, fits_loosely};
pub use file_read::FileRead;
pub use flow::is_one_to_one;
pub use providers::{Inherited, MERGED, UsedProvider};
pub use scope::{ModuleInstance, Scope};
pub use symbols::{FreeInputs, MadeUp, MadeUpValues, Meaning, Symbolic, Symbols};
pub use trace::{Candidate, CandidateKind, Leg, Origin, Remark, Route, Trace};
pub use traced::{Shape, Traced};
pub use tracer::{BaseEvaluator, Comparison, EditsMade, ValueTracer};
