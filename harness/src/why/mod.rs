//! Traces what a plan replaces or deletes back to its root causes. It runs no engine.
//!
//! `source` reads the configuration, `eval` evaluates it against the plan's values, `causes` builds
//! the graph of what causes what, and `graph` finds the shortest chains through it.

mod causes;
mod dependencies;
mod document;
mod eval;
mod explain;
mod graph;
mod moves;
mod objects;
mod source;

pub use explain::{Asked, explain};
pub use moves::{likely_moves, summarise_moves};
pub use source::Sources;
