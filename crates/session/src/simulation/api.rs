//! Speaks HTTP for the mock API, on the connections that come out of a sandbox.

use std::sync::Arc;

use http::{Request, Response, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tfprobe_simulator::{ApiRequest, MockApi};
use tfprobe_system::sandbox::Connection;
use tokio::net::UnixStream;

/// A request with a longer body is still counted, and is answered as if it had no body.
const MAX_BODY_BYTES: usize = 16 << 20;

/// Answers the requests on a connection until the provider closes it.
pub async fn serve(connection: Connection, api: Arc<MockApi>) -> std::io::Result<()> {
    connection.set_nonblocking(true)?;
    let stream = TokioIo::new(UnixStream::from_std(connection)?);
    let service = service_fn(|request| answer(request, &api));
    http1::Builder::new().serve_connection(stream, service).await.map_err(std::io::Error::other)
}

async fn answer(request: Request<Incoming>, api: &MockApi) -> http::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await;
    let headers = head.headers.iter();
    let answer = api.answer(&ApiRequest {
        method: head.method.to_string(),
        headers: headers
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
            })
            .collect(),
        body: body.map(|whole| whole.to_bytes().to_vec()).unwrap_or_default(),
    });
    let response = Response::builder().status(answer.status);
    response.header(header::CONTENT_TYPE, answer.content_type).body(answer.body.into())
}
