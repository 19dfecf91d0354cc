//! A provider that somebody else has started, usually under a debugger.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures::future::BoxFuture;
use http_body_util::BodyExt;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tonic::body::Body;

use crate::client::SHUTDOWN;
use crate::{
    CallError, CallResult, Client, Endpoint, Handshake, HttpRequest, Malfunction, Method,
    StreamResult, call_name,
};

/// One process, which has to serve every connection and is never asked to end.
pub struct RunningProvider {
    handshake: Handshake,
    /// The request that last configured the process.
    configured: Arc<RwLock<Bytes>>,
}

impl RunningProvider {
    pub fn new(handshake: Handshake) -> Arc<Self> {
        Arc::new(Self { handshake, configured: Arc::default() })
    }

    pub async fn connect(self: Arc<Self>) -> Result<Attached, Malfunction> {
        let client = Client::connect(&self.handshake).await?;
        Ok(Attached { client, provider: self, configuration: OnceLock::new() })
    }
}

/// One connection to a [`RunningProvider`]. A process holds one configuration, so aliases take
/// turns, and each has the process configured again when its turn comes.
pub struct Attached {
    client: Client,
    provider: Arc<RunningProvider>,
    configuration: OnceLock<Bytes>,
}

impl Attached {
    /// Waits until the process has this connection's configuration, which it keeps for as long as
    /// the result lives. A connection that is not configured needs no turn.
    async fn take_turn(&self) -> Result<Option<OwnedRwLockReadGuard<Bytes>>, CallError> {
        let Some(own) = self.configuration.get() else { return Ok(None) };
        let configured = &self.provider.configured;
        let turn = configured.clone().read_owned().await;
        if *turn == own {
            return Ok(Some(turn));
        }
        drop(turn);
        let mut current = configured.clone().write_owned().await;
        if *current != own {
            *current = own.clone();
            self.client.call(Method::Configure, own.clone()).await?;
        }
        Ok(Some(current.downgrade()))
    }
}

impl Endpoint for Attached {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            if method == Method::Configure {
                let mut current = self.provider.configured.write().await;
                *current = self.configuration.get_or_init(|| request.clone()).clone();
                return self.client.call(method, request).await;
            }
            // A request to stop must not wait for the calls that it is meant to end.
            let _turn = if method == Method::Stop { None } else { self.take_turn().await? };
            self.client.call(method, request).await
        })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        Box::pin(async move {
            if request.uri().path() == SHUTDOWN {
                return Err(CallError::unimplemented());
            }
            // The plugin system's own streams stay open for as long as the provider runs.
            let turn = if call_name(&request).is_some() { self.take_turn().await? } else { None };
            let response = self.client.pass_on(request).await?;
            // An action goes on while its answer streams, so the turn ends only with the body.
            let hold_turn = move |frame| {
                let _held = &turn;
                frame
            };
            Ok(response.map(|body| Body::new(body.map_frame(hold_turn))))
        })
    }
}
