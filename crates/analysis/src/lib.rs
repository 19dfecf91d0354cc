//! Traces what a plan replaces or deletes back to its root causes, and finds likely moves.
//!
//! `source` names the blocks of the configuration, `provenance` follows the plan's changes through
//! its expressions, `causes` builds the graph of what causes what, and `graph` finds the shortest
//! chains through it. Given an earlier source, `edits` names the lines that the chains start at,
//! and `account` says of each edit whether the plan decides what it does. `hazards` finds what
//! the apply will do beyond the plan.
//!
//! This crate starts no process. Its interface is not stable: it serves the `tfprobe` crate, which
//! depends on one exact version of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod account;
mod causes;
mod chain;
mod difference;
mod edits;
mod explain;
mod graph;
mod hash;
mod hazards;
mod moves;
mod objects;
mod provenance;
pub mod secrets;
mod sides;
mod source;
mod stack;
#[cfg(test)]
mod tests;
mod text;

pub use account::{
    Account, MadeUpOutputs, OpenEdit, OpenQuestion, OtherValues, PlannedSide, Reachability, Reader,
    SourceBlock, SwitchedOff, account, files_read, made_up_outputs, reachability,
};
pub use chain::{
    Absence, ApplyStep, Cause, Chain, Coverage, Difference, Edit, EditAction, Edited, Effect,
    Explained, Explanation, Hazard, HazardKind, Hop, Layer, Note, Part, PartChange, Spelling, Work,
};
pub use edits::{Base, GivenVariables, VariableFileUse, VariableTexts};
pub use explain::{Asked, ExplainError, explain_against};
pub use graph::Redact;
pub use hazards::REPLACED_LATER_REMEDY;
pub use moves::{Doubt, Move, Renames, Shift, find_renames, likely_moves, summarise_moves};
pub use provenance::{FileRead, FreeInputs, MadeUp, MadeUpValues};
pub use source::Sources;
