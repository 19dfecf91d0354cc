//! Scenarios: `read` turns a file into the steps of a case, `run` carries those out and observes
//! them, and `judge` compares what was observed with the checks. `language` evaluates the expressions.

pub mod each_fault;
pub mod judge;
pub mod language;
mod read;
pub mod run;

pub use read::*;
