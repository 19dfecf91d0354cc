//! What stands behind one connection of an engine.

use bytes::{Buf, BufMut, Bytes};
use futures::FutureExt;
use futures::future::BoxFuture;
use tonic::Status;
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::http::Response;

use crate::{HttpRequest, Method, Refusal};

/// The largest message, which is as much as providers accept in a request. tonic's default of 4 MB
/// would refuse a cloud's schema.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub type CallResult = Result<Bytes, CallError>;
pub type StreamResult = Result<Response<Body>, CallError>;

/// Answers calls without having to understand them: a request and a response are the bytes of a
/// protobuf message.
pub trait Endpoint: Send + Sync + 'static {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult>;

    /// Handles any call that is no [`Method`]. Such a call may be a stream in either direction.
    fn pass_on(&self, _request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        async { Err(CallError::unimplemented()) }.boxed()
    }

    /// Tells the endpoint that the engine has closed the connection.
    fn close(&self) -> BoxFuture<'_, ()> {
        async {}.boxed()
    }
}

/// Returns the name of a call to the provider, such as `InvokeAction`, or `None` for a call of the
/// plugin system's own.
pub fn call_name(request: &HttpRequest) -> Option<&str> {
    let (service, name) = request.uri().path().rsplit_once('/')?;
    service.starts_with("/tfplugin").then_some(name)
}

/// Answers a call that is no [`Method`] with one message. A stream of one message looks the same.
pub async fn answer_once(
    request: HttpRequest,
    answer: impl Fn(Bytes) -> Bytes + Send + 'static,
) -> Response<Body> {
    let service = tower::service_fn(move |request: tonic::Request<Bytes>| {
        std::future::ready(Ok::<_, Status>(tonic::Response::new(answer(request.into_inner()))))
    });
    tonic::server::Grpc::new(BytesCodec)
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .unary(service, request)
        .await
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The provider's own answer, which the engine gets as it is.
    #[error("answered with an error: {}", .0.message())]
    Status(Status),
    #[error(transparent)]
    Malfunction(#[from] Malfunction),
}

impl CallError {
    pub fn unimplemented() -> Self {
        Self::Status(Status::unimplemented("this provider has no such call"))
    }

    pub fn is_unimplemented(&self) -> bool {
        matches!(self, Self::Status(status) if status.code() == tonic::Code::Unimplemented)
    }
}

impl<T: Into<Refusal>> From<T> for CallError {
    fn from(refusal: T) -> Self {
        Malfunction::Refused(refusal.into()).into()
    }
}

/// A failure on our side of the socket. An engine reports each as a failure of its own, so after
/// one, what the engine says is no evidence of how it behaves. Each message is written to follow
/// the provider's name.
#[derive(Debug, thiserror::Error)]
pub enum Malfunction {
    #[error("refused a call: {0}")]
    Refused(Refusal),
    #[error("panicked: {0}")]
    Panicked(String),
    #[error("stopped serving: {0}")]
    Stopped(std::io::Error),
    #[error("could not be started: {0}")]
    NotStarted(String),
    /// The connection to a provider that runs elsewhere broke.
    #[error("went away: {0}")]
    Disconnected(String),
    /// The provider's process crashed. The fields are the method that it was answering, and what it
    /// left behind.
    #[error("crashed in {method}: {report}")]
    Crashed { method: String, report: String },
}

/// Lets tonic frame messages that it does not decode.
#[derive(Clone, Copy)]
pub(crate) struct BytesCodec;

impl Codec for BytesCodec {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
