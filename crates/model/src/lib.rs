//! Terraform's own concepts, each with one type and one reader.
//!
//! This crate starts no process and reads no file. Its interface is not stable: it serves the
//! `tfprobe` crate, which depends on one exact version of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod action;
mod address;
mod constraint;
mod engine;
mod fault;
mod glob;
mod module_source;
mod path;
pub mod plan;
mod provider;
mod provider_build;
mod reach;
pub mod schema;
mod secret_names;
pub mod state;
mod value;
mod words;

pub use action::{Action, ActionReason, ActionSummary};
pub use address::{Address, Key, Pattern};
pub use constraint::Constraint;
pub use engine::{EngineName, EngineVersion, Feature};
pub use fault::FaultKind;
pub use glob::glob_matches;
pub use module_source::is_local_source;
pub use path::{AttributePath, PathStep};
pub use provider::{ProviderSource, PublicRegistry};
pub use provider_build::ProviderBuild;
pub use reach::Reach;
pub use secret_names::names_a_secret;
pub use value::{
    ConversionError, ConversionProblem, JsonError, Mapping, Marks, Number, NumberError,
    Refinements, Sequence, Type, Unknown, Value, ValueKind,
};
pub use words::Word;
