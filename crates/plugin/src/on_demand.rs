//! A relay that launches its process only when a call needs one.
//!
//! Half of an engine's connections ask for nothing but the schemas, and starting a provider costs
//! more than anything else that a small case does.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::future::BoxFuture;
use prost::Message;
use tokio::sync::{OnceCell, watch};

use crate::messages::{DiagnosticMessage, SchemaOutcome};
use crate::{CallError, CallResult, Endpoint, HttpRequest, Launcher, Method, Relay, StreamResult};

/// A cache of what one provider answered when it was asked for its schemas.
#[derive(Default)]
pub struct KnownSchemas(Mutex<Option<Answers>>);

#[derive(Clone)]
struct Answers {
    schemas: Bytes,
    /// Whether a process works without having been asked for its schemas.
    is_optional: bool,
    /// The identity schemas, once they were asked for. `Some(None)` means that the provider has no
    /// such call.
    identities: Option<Option<Bytes>>,
}

impl KnownSchemas {
    /// Empties the cache, so that the next request for the schemas goes to a process of the
    /// provider again.
    pub fn forget(&self) {
        self.update(|answers| *answers = None);
    }

    fn update(&self, change: impl FnOnce(&mut Option<Answers>)) {
        if let Ok(mut answers) = self.0.lock() {
            change(&mut answers);
        }
    }

    fn get(&self) -> Option<Answers> {
        self.0.lock().ok()?.clone()
    }

    fn answer(&self, method: Method) -> Option<CallResult> {
        match method {
            Method::GetSchema => Some(Ok(self.get()?.schemas)),
            Method::GetIdentitySchemas => {
                Some(self.get()?.identities?.ok_or_else(CallError::unimplemented))
            }
            _ => None,
        }
    }

    fn learn(&self, method: Method, answer: &CallResult) {
        match (method, answer) {
            (Method::GetSchema, Ok(schemas)) => {
                let Ok(outcome) = SchemaOutcome::decode(schemas.clone()) else { return };
                if !outcome.diagnostics.iter().any(DiagnosticMessage::is_error) {
                    let is_optional = outcome
                        .capabilities
                        .is_some_and(|capabilities| capabilities.get_provider_schema_optional);
                    let new = Answers { schemas: schemas.clone(), is_optional, identities: None };
                    self.update(|answers| *answers = Some(new));
                }
            }
            (Method::GetIdentitySchemas, answer)
                if answer.as_ref().err().is_none_or(CallError::is_unimplemented) =>
            {
                let identities = Some(answer.as_ref().ok().cloned());
                self.update(|all| {
                    all.iter_mut().for_each(|answers| answers.identities = identities.clone())
                });
            }
            _ => {}
        }
    }
}

/// The endpoint of one connection.
pub struct OnDemand {
    launcher: Arc<dyn Launcher>,
    known: Arc<KnownSchemas>,
    relay: OnceCell<Relay>,
    /// This turns true when there is a process, or when there never will be one.
    is_settled: watch::Sender<bool>,
}

impl OnDemand {
    pub fn new(launcher: Arc<dyn Launcher>, known: Arc<KnownSchemas>) -> Self {
        Self { launcher, known, relay: OnceCell::new(), is_settled: watch::Sender::new(false) }
    }

    async fn relay(&self) -> Result<&Relay, CallError> {
        let launch = async || {
            let relay = Relay::launch(self.launcher.clone()).await?;
            // Such a provider sets itself up in this call, which the engine believes it has made.
            if self.known.get().is_some_and(|answers| !answers.is_optional) {
                relay.call(Method::GetSchema, Bytes::new()).await?;
            }
            Ok::<_, CallError>(relay)
        };
        let relay = self.relay.get_or_try_init(launch).await?;
        self.is_settled.send_replace(true);
        Ok(relay)
    }
}

impl Endpoint for OnDemand {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            // A later engine may put something in these requests, and expect another answer.
            let is_plain = request.is_empty();
            if is_plain && let Some(known) = self.known.answer(method) {
                return known;
            }
            if method == Method::Stop && !self.relay.initialized() {
                return Ok(Bytes::new());
            }
            let answer = self.relay().await?.call(method, request).await;
            if is_plain {
                self.known.learn(method, &answer);
            }
            answer
        })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        Box::pin(async move {
            // An engine opens these streams on every connection, and waits for neither.
            let path = request.uri().path();
            if path.starts_with("/plugin.GRPCStdio/") || path.starts_with("/plugin.GRPCBroker/") {
                let _ = self.is_settled.subscribe().wait_for(|is_so| *is_so).await;
                return self
                    .relay
                    .get()
                    .ok_or_else(CallError::unimplemented)?
                    .pass_on(request)
                    .await;
            }
            self.relay().await?.pass_on(request).await
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.is_settled.send_replace(true);
            if let Some(relay) = self.relay.get() {
                relay.close().await;
            }
        })
    }
}
