//! A running provider, as its host sees it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value as Json;

use tfprobe_model::state::StoredInstance;
use tfprobe_plugin::{Call, Drift, DriftError, Injection, Journal, Protocol, Served, Server, lock};
use tokio::runtime::Handle;

use crate::backend::{Backend, SavedObjects};
use crate::cluster::Scope;
use crate::declared::Declarations;
use crate::provider::StubProvider;

/// One provider, served on its own socket until dropped. Two stubs share nothing.
pub struct Stub {
    backend: Arc<Backend>,
    journal: Arc<Journal>,
    server: Server,
}

impl Stub {
    /// Starts serving the stub. Without a `scope`, `stub_object` and `stub_wait` answer with an
    /// error.
    pub fn serve(runtime: &Handle, socket: &Path, scope: Option<Scope>) -> io::Result<Self> {
        let backend = Arc::new(Backend::new(scope));
        let journal = Journal::new(Protocol::V6);
        let connect = {
            let (backend, journal) = (backend.clone(), journal.clone());
            move || {
                std::future::ready(Ok(journal.watch(Served(StubProvider::new(backend.clone())))))
            }
        };
        let server = Server::start(runtime, socket, Protocol::V6, connect)?;
        Ok(Self { backend, journal, server })
    }

    /// Gives the stub these types and provider arguments, from the engine's next command on.
    pub fn declare(&self, declarations: &Arc<Declarations>) {
        lock(&self.backend.api).declare(declarations);
    }

    /// Returns the entry that tells an engine how to attach to this provider.
    pub fn reattach_entry(&self) -> Json {
        self.server.reattach_entry()
    }

    /// Empties the journal, returning the calls finished since it was last emptied.
    pub fn take_calls(&self) -> Vec<Call> {
        self.journal.take_calls()
    }

    /// Empties the journal.
    pub fn forget_calls(&self) {
        self.journal.clear();
    }

    /// Returns what went wrong inside the provider, or between it and its cluster. After a malfunction,
    /// what the engine reports is no evidence of how the engine behaves.
    pub fn malfunction(&self) -> Option<String> {
        let own = self
            .server
            .first_malfunction()
            .map(|malfunction| format!("the stub provider {malfunction}"));
        own.or_else(|| self.backend.mistake.get().cloned())
            .or_else(|| self.backend.scope().ok()?.outage())
    }

    /// Changes the object of a built-in type that has this `id` behind the engine's back.
    pub fn drift(&self, id: &str, drift: &Drift) -> Result<(), DriftError> {
        self.backend.drift(id, drift)
    }

    /// Changes an instance of any type behind the engine's back.
    pub fn drift_instance(
        &self,
        instance: &StoredInstance,
        drift: &Drift,
    ) -> Result<(), DriftError> {
        let mut api = lock(&self.backend.api);
        match api.declarations.types.get(instance.address.type_name()).cloned() {
            Some(declared) => api.drift(&declared, &instance.attributes, drift),
            None => self.drift(instance.id().unwrap_or_default(), drift),
        }
    }

    /// Returns all that the stub remembers now. Cluster objects are not in it.
    pub fn save_objects(&self) -> SavedObjects {
        self.backend.save()
    }

    /// Makes the stub remember exactly what it did then.
    pub fn restore_objects(&self, saved: &SavedObjects) {
        self.backend.restore(saved);
    }

    /// Subjects the stub's calls to these faults, or to none.
    pub fn inject(&self, injection: Option<Arc<Injection>>) {
        self.journal.inject(injection);
    }

    /// Whether some call has found its cluster object not ready, and is waiting for it.
    pub fn is_waiting(&self) -> bool {
        self.backend.waiting.load(Ordering::SeqCst) > 0
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.backend.stop();
    }
}
