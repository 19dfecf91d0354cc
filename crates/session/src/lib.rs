//! A working copy, an engine and its providers. This crate knows no step, check or verdict.
//!
//! A [`Lab`] holds what a whole run shares, and opens each [`Session`].
//!
//! Its interface is not stable: it serves the `tfprobe` crate, which depends on one exact version
//! of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

pub mod cluster;
pub mod configuration;
pub mod engine;
pub mod providers;
pub mod secrets;
pub mod serving;
pub mod simulation;
pub mod why;

mod attribution;
mod calls;
mod lab;
mod logs;
mod observed_plan;
mod package;
mod parallel;
mod saved_plan;
mod session;
mod setup;
mod standalone_provider;
mod terragrunt;
mod witness;

pub use lab::{DEFAULT_TIMEOUT, Lab, Options, SimulationOptions, cores, default_jobs};
pub use logs::LogOptions;
pub use parallel::in_parallel;
pub use saved_plan::show_saved_plan;
pub use session::{
    Audience, Builds, Checkpoint, CommonWork, Ended, Fault, FurtherPlan, KnownSecrets,
    PlannedVariant, Planner, Recording, Rehearsal, Reimported, Session, Summary, TrialPlan,
    UnreadVariable, Variant, checksum_of_read,
};
pub use setup::{ClusterNeed, Needs, ProviderChoice, Setup, Simulate};
pub use standalone_provider::StandaloneProvider;
pub use terragrunt::{DependencyOutputs, PLACEHOLDER};
