//! A connection to a provider that runs in another process.

use std::error::Error;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tonic::Status;
use tonic::body::Body;
use tonic::client::{Grpc, GrpcService};
use tonic::codegen::http::Uri;
use tower::service_fn;

use crate::endpoint::{BytesCodec, MAX_MESSAGE_BYTES};
use crate::{
    CallError, CallResult, Endpoint, Handshake, HttpRequest, ListenAddress, Malfunction, Method,
    Protocol, StreamResult,
};

pub(crate) const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";

#[derive(Clone)]
pub struct Client {
    protocol: Protocol,
    sender: SendRequest<Body>,
}

fn disconnected(error: impl ToString) -> Malfunction {
    Malfunction::Disconnected(error.to_string())
}

/// Tells a provider's error from a broken connection. tonic reports a broken connection as a status
/// too. Unlike a provider's own, it has a source.
fn call_error(status: Status) -> CallError {
    match status.source() {
        Some(cause) => disconnected(cause).into(),
        None => CallError::Status(status),
    }
}

async fn speak_http2(
    stream: std::io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + 'static>,
) -> Result<SendRequest<Body>, Malfunction> {
    let stream = TokioIo::new(stream.map_err(disconnected)?);
    let (sender, connection) =
        http2::handshake(TokioExecutor::new(), stream).await.map_err(disconnected)?;
    tokio::spawn(connection);
    Ok(sender)
}

impl Client {
    pub async fn connect(handshake: &Handshake) -> Result<Self, Malfunction> {
        let sender = match &handshake.address {
            ListenAddress::Unix(path) => speak_http2(UnixStream::connect(path).await).await?,
            ListenAddress::Tcp(address) => speak_http2(TcpStream::connect(address).await).await?,
        };
        Ok(Self { protocol: handshake.protocol, sender })
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    fn grpc(
        &self,
    ) -> Grpc<
        impl GrpcService<Body, ResponseBody = hyper::body::Incoming, Error = hyper::Error, Future: Send>
        + Send
        + use<>,
    > {
        let mut sender = self.sender.clone();
        let service = service_fn(move |request| sender.send_request(request));
        Grpc::with_origin(service, Uri::from_static("http://localhost"))
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    async fn unary(&self, path: &str, request: Bytes) -> CallResult {
        let path = path.parse().expect("a method's path is valid");
        let response = self.grpc().unary(tonic::Request::new(request), path, BytesCodec).await;
        response.map(tonic::Response::into_inner).map_err(call_error)
    }

    /// Asks the provider's process to end, as an engine does when it is done with one.
    pub async fn shut_down(&self) {
        // The provider may well close the connection before it has answered.
        let _ = self.unary(SHUTDOWN, Bytes::new()).await;
    }

    /// Reads and drops what the provider prints, until it ends. A provider in Go blocks on a print
    /// that nobody reads, so this has to run unless an engine's own request for it is passed on.
    pub async fn discard_output(self) {
        let path = "/plugin.GRPCStdio/StreamStdio".parse().expect("the path is valid");
        let request = tonic::Request::new(Bytes::new());
        if let Ok(mut output) = self.grpc().server_streaming(request, path, BytesCodec).await {
            while let Ok(Some(_)) = output.get_mut().message().await {}
        }
    }
}

impl Endpoint for Client {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        async move { self.unary(&self.protocol.path(method), request).await }.boxed()
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        let response = self.sender.clone().send_request(request);
        async { Ok(response.await.map_err(disconnected)?.map(Body::new)) }.boxed()
    }
}
