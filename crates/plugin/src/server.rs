//! Offers a provider to engines, as gRPC on a unix socket.

use std::convert::Infallible;
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use serde_json::{Value as Json, json};
use tokio::net::UnixListener;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::{Request, Response};
use tonic_prost::ProstCodec;
use tower::service_fn;

use crate::provider::{Provider, Refusal};
use crate::v6;

/// As much as an engine accepts in an answer; tonic's default of 4 MB would refuse a large manifest.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// A failure on our side of the socket. An engine reports each as a failure of its own, so after
/// one, what the engine says is no evidence of how it behaves. The text lacks its subject.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("refused a call: {0}")]
    Refused(Refusal),
    #[error("panicked: {0}")]
    Panicked(String),
    #[error("stopped serving: {0}")]
    Stopped(tonic::transport::Error),
}

/// Serves one provider until it is dropped.
pub struct Server {
    socket: PathBuf,
    first_fault: Arc<OnceLock<Fault>>,
    task: JoinHandle<()>,
}

impl Server {
    pub fn start(
        runtime: &Handle,
        socket: &Path,
        provider: Arc<impl Provider>,
    ) -> io::Result<Self> {
        let _entered = runtime.enter();
        let connections = UnixListenerStream::new(UnixListener::bind(socket)?);
        let first_fault = Arc::new(OnceLock::new());
        let (of_calls, of_server) = (first_fault.clone(), first_fault.clone());
        let service = service_fn(move |request| {
            let call = IncomingCall { request, first_fault: of_calls.clone() };
            v6::route(provider.clone(), call).map(Ok::<_, Infallible>)
        });
        let served = tonic::transport::Server::builder().serve_with_incoming(service, connections);
        let task = runtime.spawn(async move {
            if let Err(error) = served.await {
                of_server.get_or_init(|| Fault::Stopped(error));
            }
        });
        Ok(Self { socket: socket.to_owned(), first_fault, task })
    }

    /// The entry of `TF_REATTACH_PROVIDERS` that tells an engine how to attach to this provider.
    pub fn reattach_entry(&self) -> Json {
        json!({
            "Protocol": "grpc",
            "ProtocolVersion": v6::VERSION,
            "Pid": std::process::id(),
            // Without this the engine takes the process for its own, and crashes.
            "Test": true,
            "Addr": { "Network": "unix", "String": self.socket.to_string_lossy() },
        })
    }

    pub fn first_fault(&self) -> Option<&Fault> {
        self.first_fault.get()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
        let _ = std::fs::remove_file(&self.socket);
    }
}

/// A call whose message has not been read yet.
pub(crate) struct IncomingCall {
    request: Request<Body>,
    first_fault: Arc<OnceLock<Fault>>,
}

impl IncomingCall {
    /// Such as `/tfplugin6.Provider/ReadResource`.
    pub fn path(&self) -> &str {
        self.request.uri().path()
    }

    pub async fn answer<P, In, Out, Handled>(
        self,
        provider: Arc<P>,
        handler: fn(Arc<P>, In) -> Handled,
    ) -> Response<Body>
    where
        P: Provider,
        In: prost::Message + Default + 'static,
        Out: prost::Message + 'static,
        Handled: Future<Output = Result<Out, Refusal>> + Send,
    {
        let Self { request, first_fault } = self;
        let service = service_fn(move |request: tonic::Request<In>| {
            let (provider, first_fault) = (provider.clone(), first_fault.clone());
            async move {
                let handled = AssertUnwindSafe(handler(provider, request.into_inner()));
                let fault = match handled.catch_unwind().await {
                    Ok(Ok(reply)) => return Ok(tonic::Response::new(reply)),
                    Ok(Err(refusal)) => Fault::Refused(refusal),
                    // Left alone, a panic reaches the user only as "Request cancelled".
                    Err(panic) => {
                        let text = panic.downcast_ref::<String>().map(String::as_str);
                        let text = text.or(panic.downcast_ref::<&str>().copied());
                        Fault::Panicked(text.unwrap_or("no message").to_owned())
                    }
                };
                let status = Status::internal(format!("the provider {fault}"));
                first_fault.get_or_init(|| fault);
                Err(status)
            }
        });
        tonic::server::Grpc::new(ProstCodec::<Out, In>::default())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .unary(service, request)
            .await
    }
}
