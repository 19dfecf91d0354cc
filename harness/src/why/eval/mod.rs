//! Evaluates a configuration against a plan's values. Each value knows which upstream changes it
//! carries and what it would be without them, so a change that makes no difference is dropped.

mod collections;
mod compare;
mod convert;
mod expression;
mod functions;
mod loops;
mod moments;
mod operation;
mod provenance;
mod references;
mod resources;
mod scalars;
mod scope;
mod trace;
mod value;

pub use compare::{fits, fits_in_order, part_that_differs};
pub use expression::Evaluator;
pub use scope::{Instance, Scope};
pub use trace::{Leg, Node, Remark, Route, Trace};
pub use value::{Shape, Value};
