//! A provider's own program behind one connection, which gets every call unchanged.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::task::spawn_blocking;
use tonic::Status;

use crate::{
    CallError, CallResult, Client, Endpoint, Handshake, HttpRequest, Malfunction, Method,
    StreamResult,
};

/// How long the engines give a provider to end by itself.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// Starts processes of one provider. Its methods, and those of its processes, may block.
pub trait Launcher: Send + Sync + 'static {
    /// Starts a process, and returns once the process has said where it listens. The error says why
    /// it did not.
    fn launch(&self) -> Result<(Box<dyn ProviderProcess>, Handshake), String>;
}

/// A running provider, which is ended when this is dropped.
pub trait ProviderProcess: Send + 'static {
    /// Says how the process ended and what it printed last, once its connection has broken.
    fn crash_report(&mut self) -> String;

    /// Waits up to `grace` for a process that has been asked to end.
    fn wait(&mut self, grace: Duration);
}

type SharedProcess = Arc<Mutex<Option<Box<dyn ProviderProcess>>>>;

async fn crash_report(process: SharedProcess) -> Option<String> {
    spawn_blocking(move || Some(process.lock().ok()?.as_mut()?.crash_report())).await.ok()?
}

/// One process of a provider, and a connection to it.
pub struct Relay {
    client: Client,
    process: SharedProcess,
    is_closed: AtomicBool,
}

impl Relay {
    pub async fn launch(launcher: Arc<dyn Launcher>) -> Result<Self, Malfunction> {
        let launched = spawn_blocking(move || launcher.launch()).await;
        let launched = launched.map_err(|error| Malfunction::Panicked(error.to_string()))?;
        let (process, handshake) = launched.map_err(Malfunction::NotStarted)?;
        let process = Arc::new(Mutex::new(Some(process)));
        match Client::connect(&handshake).await {
            Ok(client) => Ok(Self { client, process, is_closed: AtomicBool::new(false) }),
            Err(malfunction) => {
                Err(crash_report(process).await.map_or(malfunction, Malfunction::NotStarted))
            }
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Turns a broken connection into a crash report, which is what it means for a process of our
    /// own.
    async fn explain(&self, path: &str, error: CallError) -> CallError {
        if !matches!(error, CallError::Malfunction(Malfunction::Disconnected(_))) {
            return error;
        }
        // An engine that was killed has left this call behind, and we ended the process ourselves.
        if self.is_closed.load(Ordering::SeqCst) {
            return CallError::Status(Status::cancelled("the engine has closed the connection"));
        }
        let Some(report) = crash_report(self.process.clone()).await else { return error };
        let method = path.rsplit('/').next().unwrap_or_default().to_owned();
        Malfunction::Crashed { method, report }.into()
    }
}

impl Endpoint for Relay {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            match self.client.call(method, request).await {
                Err(error) => Err(self.explain(&self.client.protocol().path(method), error).await),
                answered => answered,
            }
        })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        Box::pin(async move {
            let path = request.uri().path().to_owned();
            match self.client.pass_on(request).await {
                Err(error) => Err(self.explain(&path, error).await),
                answered => answered,
            }
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        async move {
            self.is_closed.store(true, Ordering::SeqCst);
            let _ = tokio::time::timeout(SHUTDOWN_GRACE, self.client.shut_down()).await;
            let process = self.process.clone();
            let ended =
                move || process.lock().ok()?.take().map(|mut running| running.wait(SHUTDOWN_GRACE));
            let _ = spawn_blocking(ended).await;
        }
        .boxed()
    }
}
