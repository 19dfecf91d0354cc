//! What tfprobe needs of the machine: errors, files, processes, the sandbox and the toolchain.
//!
//! Its interface is not stable: it serves the `tfprobe` crate, which depends on one exact version
//! of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

pub mod engine_spec;
pub mod error;
pub mod files;
pub mod log;
pub mod process;
pub mod progress;
pub mod sandbox;
pub mod sync;
pub mod toolchain;
