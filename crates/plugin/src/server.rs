//! Offers endpoints to engines, as gRPC on a unix socket.

use std::convert::Infallible;
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use futures::FutureExt;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value as Json;
use tokio::net::{UnixListener, UnixStream};
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::{JoinHandle, JoinSet};
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::{Request, Response};

use crate::client::SHUTDOWN;
use crate::endpoint::{BytesCodec, MAX_MESSAGE_BYTES};
use crate::{CallError, Endpoint, Handshake, HttpRequest, ListenAddress, Malfunction, Protocol};

/// Serves one provider until it is dropped.
pub struct Server {
    socket: PathBuf,
    shared: Arc<ServerState>,
    task: JoinHandle<()>,
}

struct ServerState {
    protocol: Protocol,
    first_malfunction: OnceLock<Arc<Malfunction>>,
    /// The first malfunction since one was last taken.
    new_malfunction: Mutex<Option<Arc<Malfunction>>>,
    open_connections: watch::Sender<usize>,
    shutdown: Notify,
}

impl Server {
    /// Starts serving on a socket. An engine makes a connection wherever it would otherwise launch
    /// the provider, so each alias has its own. `connect` gives the endpoint for a new one.
    pub fn start<Connected>(
        runtime: &Handle,
        socket: &Path,
        protocol: Protocol,
        connect: impl Fn() -> Connected + Send + 'static,
    ) -> io::Result<Self>
    where
        Connected: Future<Output = Result<Arc<dyn Endpoint>, Malfunction>> + Send + 'static,
    {
        let _entered = runtime.enter();
        let listener = UnixListener::bind(socket)?;
        let open_connections = watch::Sender::new(0);
        let (first_malfunction, new_malfunction, shutdown) = Default::default();
        let shared = Arc::new(ServerState {
            protocol,
            first_malfunction,
            new_malfunction,
            open_connections,
            shutdown,
        });
        let of_task = shared.clone();
        let task = runtime.spawn(async move {
            let mut connections = JoinSet::new();
            let error = loop {
                let stream = match listener.accept().await {
                    Ok((stream, _)) => stream,
                    Err(error) => break error,
                };
                of_task.open_connections.send_modify(|open| *open += 1);
                connections.spawn(of_task.clone().serve(stream, connect()));
                while connections.try_join_next().is_some() {}
            };
            of_task.remember(Malfunction::Stopped(error));
        });
        Ok(Self { socket: socket.to_owned(), shared, task })
    }

    /// Starts serving, and gives every connection the same endpoint.
    pub fn start_shared(
        runtime: &Handle,
        socket: &Path,
        protocol: Protocol,
        endpoint: Arc<dyn Endpoint>,
    ) -> io::Result<Self> {
        Self::start(runtime, socket, protocol, move || std::future::ready(Ok(endpoint.clone())))
    }

    pub fn handshake(&self) -> Handshake {
        Handshake {
            protocol: self.shared.protocol,
            address: ListenAddress::Unix(self.socket.clone()),
        }
    }

    /// Returns the entry of `TF_REATTACH_PROVIDERS` that tells an engine how to attach to this
    /// provider.
    pub fn reattach_entry(&self) -> Json {
        self.handshake().reattach_entry()
    }

    pub fn first_malfunction(&self) -> Option<&Malfunction> {
        self.shared.first_malfunction.get().map(|malfunction| &**malfunction)
    }

    /// Returns the first malfunction since this was last called.
    pub fn take_malfunction(&self) -> Option<Arc<Malfunction>> {
        self.shared.new_malfunction.lock().ok()?.take()
    }

    /// Waits until an engine tells the provider to exit. The engine kills a provider that takes two
    /// seconds to do so.
    pub async fn asked_to_exit(&self) {
        self.shared.shutdown.notified().await;
    }

    /// Waits until every connection has ended, and its endpoint is closed.
    pub async fn idle(&self) {
        let _ = self.shared.open_connections.subscribe().wait_for(|open| *open == 0).await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
        let _ = std::fs::remove_file(&self.socket);
    }
}

impl ServerState {
    async fn serve(
        self: Arc<Self>,
        stream: UnixStream,
        connected: impl Future<Output = Result<Arc<dyn Endpoint>, Malfunction>> + Send + 'static,
    ) {
        // Without an endpoint every call is refused. An engine would retry a closed connection.
        let shared = self.clone();
        // An engine also gives up on a connection that stays silent, so only calls wait for it.
        let endpoint = connected
            .map(move |outcome| outcome.map_err(|malfunction| shared.status(malfunction.into())));
        let endpoint = endpoint.boxed().shared();
        let (shared, of_calls) = (self.clone(), endpoint.clone());
        let service = hyper::service::service_fn(move |request: Request<hyper::body::Incoming>| {
            let (shared, endpoint) = (shared.clone(), of_calls.clone());
            async move {
                Ok::<_, Infallible>(match endpoint.await {
                    Ok(endpoint) => shared.answer(endpoint, request.map(Body::new)).await,
                    Err(status) => status.into_http(),
                })
            }
        });
        // An engine ends its connections by exiting, which counts as an error here.
        let _ = http2::Builder::new(TokioExecutor::new())
            .max_concurrent_streams(None)
            .serve_connection(TokioIo::new(stream), service)
            .await;
        if let Ok(endpoint) = endpoint.await {
            endpoint.close().await;
        }
        self.open_connections.send_modify(|open| *open -= 1);
    }

    async fn answer(
        self: Arc<Self>,
        endpoint: Arc<dyn Endpoint>,
        request: HttpRequest,
    ) -> Response<Body> {
        let Some(method) = self.protocol.method(request.uri().path()) else {
            if request.uri().path() == SHUTDOWN {
                self.shutdown.notify_one();
            }
            // The plugin system's own streams are open until the provider ends, whatever ends it.
            let is_plumbing = request.uri().path().starts_with("/plugin.");
            return match endpoint.pass_on(request).await {
                Ok(response) => response,
                Err(CallError::Malfunction(malfunction)) if is_plumbing => {
                    Status::unavailable(malfunction.to_string()).into_http()
                }
                Err(error) => self.status(error).into_http(),
            };
        };
        let service = tower::service_fn(move |request: tonic::Request<Bytes>| {
            let (shared, endpoint) = (self.clone(), endpoint.clone());
            async move {
                let called = async { endpoint.call(method, request.into_inner()).await };
                // Left alone, a panic reaches the user only as "Request cancelled".
                let answer =
                    AssertUnwindSafe(called).catch_unwind().await.unwrap_or_else(|panic| {
                        let text = panic.downcast_ref::<String>().map(String::as_str);
                        let text = text.or(panic.downcast_ref::<&str>().copied());
                        Err(Malfunction::Panicked(text.unwrap_or("no message").to_owned()).into())
                    });
                answer.map(tonic::Response::new).map_err(|error| shared.status(error))
            }
        });
        tonic::server::Grpc::new(BytesCodec)
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .unary(service, request)
            .await
    }

    /// Returns what the engine is told about an error. A malfunction is also remembered.
    fn status(&self, error: CallError) -> Status {
        match error {
            CallError::Status(status) => status,
            CallError::Malfunction(malfunction) => {
                let status = Status::internal(format!("the provider {malfunction}"));
                self.remember(malfunction);
                status
            }
        }
    }

    fn remember(&self, malfunction: Malfunction) {
        let malfunction = Arc::new(malfunction);
        self.first_malfunction.get_or_init(|| malfunction.clone());
        if let Ok(mut new) = self.new_malfunction.lock() {
            new.get_or_insert(malfunction);
        }
    }
}
