//! One process for all connections, of a provider that has no configuration and remembers nothing.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::future::BoxFuture;

use crate::{
    CallError, CallResult, Endpoint, HttpRequest, KnownSchemas, Launcher, Method, OnDemand,
    StreamResult, call_name, lock,
};

/// Clones share the process, which ends with the last of them.
#[derive(Clone)]
pub struct KeptRunning {
    launcher: Arc<dyn Launcher>,
    known: Arc<KnownSchemas>,
    process: Arc<Mutex<Option<Arc<OnDemand>>>>,
}

impl KeptRunning {
    pub fn new(launcher: Arc<dyn Launcher>, known: Arc<KnownSchemas>) -> Self {
        Self { launcher, known, process: Arc::default() }
    }

    fn process(&self) -> Arc<OnDemand> {
        let new = || Arc::new(OnDemand::new(self.launcher.clone(), self.known.clone()));
        lock(&self.process).get_or_insert_with(new).clone()
    }
}

impl Endpoint for KeptRunning {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        let process = self.process();
        // A provider that was told to stop may refuse all later work.
        if method == Method::Stop {
            lock(&self.process).take();
        }
        Box::pin(async move { process.call(method, request).await })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        Box::pin(async move {
            // The plugin system's own calls, such as the one to exit, are meant for one connection.
            call_name(&request).ok_or_else(CallError::unimplemented)?;
            self.process().pass_on(request).await
        })
    }
}
