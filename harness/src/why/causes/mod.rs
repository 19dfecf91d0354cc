//! Works backwards from an object's action to its root causes, adding to the graph as it goes.

mod action;
mod argument;
mod deferral;
mod gaps;
mod keys;
mod leaves;
mod origins;
mod remedies;
mod secrecy;
mod siblings;
mod spared;
mod tracer;

pub use gaps::Blocked;
pub use tracer::Tracer;
