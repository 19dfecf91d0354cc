//! Works backwards from an object's action to its root causes, adding to the graph as it goes.

mod action;
mod argument;
mod deferral;
mod forced;
mod keys;
mod leaves;
mod origins;
mod providers;
mod remedies;
mod renames;
mod secrecy;
mod shared;
mod siblings;
mod tracer;
mod unchanged;
mod unplanned;

pub use tracer::CauseTracer;
pub use unplanned::Blocked;
