//! Works backwards from an object's action to its root causes, adding to the graph as it goes.

mod action;
mod argument;
mod deferral;
mod keys;
mod origins;
mod remedies;
mod spared;
mod tracer;

pub use keys::Blocked;
pub use tracer::Tracer;
