//! A Terraform provider whose behaviour is scripted by its arguments, and which keeps a journal of
//! the calls that it gets.
//!
//! The provider's schema is stable. This Rust interface is not: it serves the `tfprobe` crate, which
//! depends on one exact version of it.

mod attributes;
mod backend;
pub mod cluster;
mod declared;
mod drift;
mod failure;
mod journal;
mod provider;
mod resources;
pub mod simulated;
mod stub;
mod tokens;

pub use declared::{
    Conversion, Declarations, DeclaredType, Field, FitError, Formula, PlanModifier, Shape, fit,
    object_type,
};
pub use drift::{DRIFTABLE, Drift, DriftError};
pub use journal::{Call, Journal, Operation};
pub use provider::schema;
pub use stub::{SavedObjects, Stub};
