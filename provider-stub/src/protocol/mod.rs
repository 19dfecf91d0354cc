//! Version 6 of the plugin protocol.

mod codec;
mod decoding;
mod grpc;
mod handlers;
mod json;
mod messages;
mod msgpack;

pub(crate) use grpc::serve;
pub(crate) use json::from_json;
