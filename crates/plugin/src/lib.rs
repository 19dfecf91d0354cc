//! The plugin protocol, over which an engine talks to a provider, in versions 5 and 6.
//!
//! An [`Endpoint`] answers calls as bytes, and a [`Server`] offers one to each connection of an
//! engine. [`Served`] is the endpoint of a [`Provider`], which is written in terms of the model's
//! values. [`Client`] is that of a provider that runs elsewhere, and [`Relay`] launches one.
//!
//! This crate knows no provider and no scenario. Its interface is not stable: it serves the
//! `tfprobe` crate, which depends on one exact version of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod attached;
mod client;
pub mod codec;
mod created;
mod drift;
mod endpoint;
mod exchange;
mod fault;
mod handshake;
mod journal;
mod kept;
pub mod messages;
mod on_demand;
mod protocol;
mod provider;
mod raw_message;
mod relay;
mod schema;
mod served;
mod server;
mod sync;
#[cfg(test)]
mod tests;
mod write_only;

pub use attached::{Attached, RunningProvider};
pub use bytes::Bytes;
pub use client::Client;
pub use created::CreatedObject;
pub use drift::{Drift, DriftError};
pub use endpoint::{
    CallError, CallResult, Endpoint, Malfunction, StreamResult, answer_once, call_name,
};
pub use exchange::Operation;
pub use fault::{EngineProcess, Fault, Fired, INJECTED_ERROR, IncomingCall, Injection};
pub use handshake::{Handshake, HandshakeError, LAUNCH_VARIABLES, ListenAddress};
pub use journal::{Call, Journal};
pub use kept::KeptRunning;
pub use on_demand::{KnownSchemas, OnDemand};
pub use protocol::{Method, Protocol};
pub use provider::{
    Answer, ChangeRequest, Diagnostic, MoveRequest, PlannedObject, Provider, Refusal, Reply,
    ResourceObject, Severity,
};
pub use raw_message::RawMessage;
pub use relay::{Launcher, ProviderProcess, Relay};
pub use schema::WireSchemas;
pub use served::Served;
pub use server::Server;
pub use sync::lock;

/// A call of any kind, as it travels.
pub type HttpRequest = tonic::codegen::http::Request<tonic::body::Body>;
