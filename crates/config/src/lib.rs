//! The configuration language: one parser, one module loader and one evaluator.
//!
//! This crate starts no process. Its interface is not stable: it serves the `tfprobe` crate, which
//! depends on one exact version of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

pub mod eval;
pub mod functions;
pub mod load;
pub mod syntax;
pub mod tree;
mod variable_file;

pub use variable_file::{Assignment, VariableFile, VariableFileError};
