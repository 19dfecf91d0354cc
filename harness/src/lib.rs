//! tfprobe finds out by experiment what Terraform and OpenTofu replace downstream of a change.
//!
//! Most of it is used through the `tfprobe` program. This library has one function, [`test_main`],
//! which runs a crate's own scenarios under `cargo test`.

mod atlas;
mod checkup;
mod cli;
mod cluster;
mod configuration;
mod engine;
mod engine_spec;
mod error;
mod evidence;
mod files;
mod forces;
mod gate;
mod guard;
mod guess;
mod hcl;
mod impact;
mod judge;
mod log;
mod process;
mod progress;
mod providers;
mod report;
mod results;
mod run;
mod sandbox;
mod scenario;
mod secrets;
mod serving;
mod simulation;
mod starter;
mod sync;
mod test_main;
mod toolchain;
mod upgrade;
mod why;

#[doc(hidden)]
pub use cli::main;
pub use test_main::test_main;
