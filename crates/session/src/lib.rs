//! A working copy, an engine and its providers. This crate knows no step, check or verdict.
//!
//! Its interface is not stable: it serves the `tfprobe` crate, which depends on one exact version
//! of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod attribution;
pub mod calls;
pub mod cluster;
pub mod configuration;
pub mod engine;
pub mod logs;
pub mod observed_plan;
mod parallel;
pub mod providers;
mod references;
pub mod secrets;
pub mod serving;
pub mod simulation;
pub mod why;
pub mod witness;

pub use logs::LogOptions;
pub use parallel::in_parallel;
