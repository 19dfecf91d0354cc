//! tfprobe finds out by experiment what Terraform and OpenTofu replace downstream of a change.
//!
//! Most of it is used through the `tfprobe` program. This library has one function, [`test_main`],
//! which runs a crate's own scenarios under `cargo test`.

mod cases;
mod cli;
mod commands;
mod report;
mod scenario;
mod test_main;

#[doc(hidden)]
pub use cli::main;
pub use test_main::test_main;
