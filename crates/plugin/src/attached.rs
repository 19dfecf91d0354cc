//! A provider that somebody else has started, usually under a debugger.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::RwLock;

use crate::client::SHUTDOWN;
use crate::{
    CallError, CallResult, Client, Endpoint, Fault, Handshake, HttpRequest, Method, StreamResult,
};

/// One process, which has to serve every connection and is never asked to end.
pub struct RunningProvider {
    handshake: Handshake,
    /// The request that last configured it.
    configured: RwLock<Bytes>,
}

impl RunningProvider {
    pub fn new(handshake: Handshake) -> Arc<Self> {
        Arc::new(Self { handshake, configured: RwLock::default() })
    }

    pub async fn connect(self: Arc<Self>) -> Result<Attached, Fault> {
        let client = Client::connect(&self.handshake).await?;
        Ok(Attached { client, provider: self, configuration: OnceLock::new() })
    }
}

/// One connection to it. A process holds one configuration, so aliases take turns, and each has
/// the process configured again when its turn comes.
pub struct Attached {
    client: Client,
    provider: Arc<RunningProvider>,
    configuration: OnceLock<Bytes>,
}

impl Endpoint for Attached {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            let configured = &self.provider.configured;
            if method == Method::Configure {
                let mut current = configured.write().await;
                *current = self.configuration.get_or_init(|| request.clone()).clone();
                return self.client.call(method, request).await;
            }
            // A request to stop must not wait for the calls that it is meant to end.
            let Some(own) = self.configuration.get().filter(|_| method != Method::Stop) else {
                return self.client.call(method, request).await;
            };
            let mut turn = configured.read().await;
            if *turn != own {
                drop(turn);
                let mut current = configured.write().await;
                if *current != own {
                    *current = own.clone();
                    self.client.call(Method::Configure, own.clone()).await?;
                }
                turn = current.downgrade();
            }
            let answer = self.client.call(method, request).await;
            drop(turn);
            answer
        })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        if request.uri().path() == SHUTDOWN {
            return async { Err(CallError::unimplemented()) }.boxed();
        }
        self.client.pass_on(request)
    }
}
