//! Names the edits since a base that lead to each change.
//!
//! `modules`, `expressions` and `variables` merge the base and the planned source into one tree, in
//! which each edit is a mark. `provenance` follows those marks as it follows any change. `arguments`
//! and `presence` then ask which edits reach a hop, and check the base against the state, and
//! `annotate` writes the answers into the graph.

mod align;
mod annotate;
mod arguments;
mod base;
mod expressions;
mod finder;
mod inputs;
mod log;
mod modules;
mod presence;
mod providers;
mod renames;
mod secrecy;
mod variables;
mod wording;

pub use finder::{EditFinder, with_finder};
pub use inputs::{Base, GivenVariables, VariableFileUse, VariableTexts};
