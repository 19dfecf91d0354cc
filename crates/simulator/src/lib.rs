//! A real provider with no service behind it. Its own program validates, upgrades state and plans,
//! so its own logic decides what is replaced. Apply and read are faked here, with invented values,
//! and a plan that rests on one of those is reported as a [`Doubt`].
//!
//! This crate starts no process by itself: the host supplies a [`Sandbox`].
//!
//! Its interface is not stable: it serves the `tfprobe` crate, which depends on one exact version
//! of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod actions;
mod api;
mod apply;
mod assumptions;
mod catalogue;
mod cloud;
pub mod clues;
mod connection;
mod doubts;
mod draft;
mod examiner;
pub mod guess;
mod history;
mod ids;
mod inventions;
mod local;
mod lookup;
mod mocks;
mod outputs;
mod plan;
mod process;
mod profile;
mod proposal;
mod record;
mod schemas;
mod session;
mod settle;
mod shape;
mod shaped;
mod simulator;
mod stand_in;
mod template;
#[cfg(test)]
mod tests;
mod upstream;
mod validate;
mod values;
mod worlds;

pub use api::{ApiRequest, ApiResponse, MockApi};
pub use cloud::{Cloud, Phase, SavedCloud};
pub use doubts::{Concern, Doubt, Doubts};
pub use examiner::{Examined, Examiner, PlannedChange, ProviderError, StoredObject};
pub use inventions::Invention;
pub use local::{LocalProvider, Redirect};
pub use mocks::Mock;
pub use outputs::{OutputsProvider, REMOTE_STATE, TFE_OUTPUTS};
pub use plan::Outcome;
pub use process::{ProcessSpec, Sandbox, WAITS_FOR_API};
pub use profile::{INVENTED_ACCOUNT, RUNS_PROGRAMS};
pub use shape::{Argument, Shape};
pub use shaped::invent_variable;
pub use simulator::{Settings, Simulator};
pub use upstream::{LivingObject, OutputChange, Outputs, Publication, Upstream};
pub use worlds::{KeptObject, Sensitivity};
