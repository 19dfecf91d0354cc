//! The plugin protocol, over which an engine talks to a provider.
//!
//! [`Provider`] is a provider in terms of the model's values and schemas, and [`Server`] offers one
//! to an engine. Each version of the protocol is a module that owns its messages, since the
//! versions number their fields differently; [`codec`] holds the encodings that they share.
//!
//! This crate knows no provider and no scenario. Its interface is not stable: it serves the
//! `tfprobe` crate, which depends on one exact version of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

pub mod codec;
mod provider;
mod server;
mod v6;

pub use provider::{
    Answer, ChangeRequest, Diagnostic, PlannedObject, Provider, Refusal, Reply, ResourceObject,
    Severity,
};
pub use server::{Fault, Server};
