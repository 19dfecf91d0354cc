//! Routes gRPC calls on a unix socket to their handlers.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::{Request, Response};
use tonic_prost::ProstCodec;
use tower::service_fn;

use super::handlers;
use crate::backend::Backend;

/// As much as an engine accepts in an answer; tonic's default of 4 MB would refuse a large manifest.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

pub(crate) async fn serve(listener: UnixListener, backend: Arc<Backend>) {
    let shared = backend.clone();
    let service =
        service_fn(move |request| route(shared.clone(), request).map(Ok::<_, Infallible>));
    let served = tonic::transport::Server::builder()
        .serve_with_incoming(service, UnixListenerStream::new(listener));
    if let Err(error) = served.await {
        backend.journal.record_fault(format!("the stub provider stopped serving: {error}"));
    }
}

async fn route(backend: Arc<Backend>, request: Request<Body>) -> Response<Body> {
    let method = request.uri().path().strip_prefix("/tfplugin6.Provider/").unwrap_or("").to_owned();
    match method.as_str() {
        "GetProviderSchema" => unary(backend, request, handlers::schema).await,
        "ValidateResourceConfig" => unary(backend, request, handlers::validate).await,
        "UpgradeResourceState" => unary(backend, request, handlers::upgrade).await,
        "ReadResource" => unary(backend, request, handlers::read).await,
        "PlanResourceChange" => unary(backend, request, handlers::plan).await,
        "ApplyResourceChange" => unary(backend, request, handlers::apply).await,
        "ImportResourceState" => unary(backend, request, handlers::import).await,
        "ReadDataSource" => unary(backend, request, handlers::read_data).await,
        "StopProvider" => unary(backend, request, handlers::stop).await,
        "ValidateProviderConfig" | "ValidateDataResourceConfig" | "ConfigureProvider" => {
            unary(backend, request, |_, ()| async { Ok(()) }).await
        }
        _ => Status::unimplemented("the stub provider has no such call").into_http(),
    }
}

async fn unary<In, Out, Reply>(
    backend: Arc<Backend>,
    request: Request<Body>,
    handler: fn(Arc<Backend>, In) -> Reply,
) -> Response<Body>
where
    In: prost::Message + Default + 'static,
    Out: prost::Message + 'static,
    Reply: Future<Output = Result<Out, Status>> + Send,
{
    let service = service_fn(move |request: tonic::Request<In>| {
        let backend = backend.clone();
        async move {
            let reply = AssertUnwindSafe(handler(backend.clone(), request.into_inner()));
            let problem = match reply.catch_unwind().await {
                Ok(Ok(reply)) => return Ok(tonic::Response::new(reply)),
                Ok(Err(refusal)) => format!("refused a call: {}", refusal.message()),
                // Left alone, a panic reaches the user only as "Request cancelled".
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let text = text.or(panic.downcast_ref::<&str>().copied());
                    format!("panicked: {}", text.unwrap_or("no message"))
                }
            };
            // Neither is the engine's behaviour, though the engine reports both as its own failure.
            let fault = format!("the stub provider {problem}");
            backend.journal.record_fault(fault.clone());
            Err(Status::internal(fault))
        }
    });
    tonic::server::Grpc::new(ProstCodec::<Out, In>::default())
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .unary(service, request)
        .await
}
