//! A Terraform provider whose behaviour is scripted by its arguments, and which keeps a journal of
//! the calls that it gets.
//!
//! The provider's schema is stable. This Rust interface is not: it serves the `tfprobe` crate, which
//! depends on one exact version of it.

mod attributes;
mod backend;
pub mod cluster;
mod declared;
mod failure;
#[cfg(test)]
mod journal_tests;
mod provider;
mod resources;
mod stub;
mod tokens;

pub use backend::SavedObjects;
pub use declared::{
    Conversion, Declarations, DeclaredType, Field, FitError, Formula, PlanModifier, PrivateKey,
    Shape, fit, object_type,
};
pub use provider::schema;
pub use resources::resource::DRIFTABLE;
pub use stub::Stub;
