//! The providers of one case that an engine reaches through tfprobe.

use std::collections::BTreeMap;
use std::future::ready;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value as Json;
use tfprobe_model::ProviderSource;
use tfprobe_plugin::{
    Call, Client, CreatedObject, Endpoint, Handshake, Injection, Journal, KeptRunning,
    KnownSchemas, Malfunction, OnDemand, Protocol, RunningProvider, Server,
};
use tfprobe_simulator::{Cloud, LocalProvider, Redirect};
use tfprobe_system::error::{Context, Error, ErrorKind, Result};
use tfprobe_system::process::Deadline;
use tfprobe_system::sync::lock;
use tokio::runtime::Handle;

use super::launch::ProgramLauncher;

/// Longer than a relay waits before it kills a process that does not end by itself.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(6);

/// One provider on a socket of its own, until it is dropped.
pub struct ServedProvider {
    runtime: Handle,
    server: Server,
    journal: Arc<Journal>,
    /// Ends the provider's processes when it is dropped.
    launcher: Option<Arc<ProgramLauncher>>,
    schemas: Arc<KnownSchemas>,
}

impl ServedProvider {
    /// `connect` gives the endpoint for each connection of an engine.
    pub fn start<Connected, E: Endpoint>(
        runtime: &Handle,
        socket: &Path,
        protocol: Protocol,
        connect: impl Fn() -> Connected + Send + 'static,
    ) -> Result<Self>
    where
        Connected: Future<Output = Result<E, Malfunction>> + Send + 'static,
    {
        let journal = Journal::new(protocol);
        let of_server = journal.clone();
        let connect = move || {
            let (connected, journal) = (connect(), of_server.clone());
            async move { Ok(journal.watch(connected.await?)) }
        };
        let server =
            Server::start(runtime, socket, protocol, connect).cannot("listen at", socket)?;
        Ok(Self {
            runtime: runtime.clone(),
            server,
            journal,
            launcher: None,
            schemas: Arc::default(),
        })
    }

    /// Gives each connection that needs one a process of its own. `simulation` is given in a
    /// simulated case, in which this provider runs for real.
    pub fn relayed(
        runtime: &Handle,
        socket: &Path,
        launcher: Arc<ProgramLauncher>,
        simulation: Option<(Arc<Cloud>, Redirect)>,
        deadline: &Deadline,
    ) -> Result<Self> {
        Self::launched_by(launcher, deadline, |protocol, launcher, schemas| {
            let real = move || OnDemand::new(launcher.clone(), schemas.clone());
            match simulation {
                None => Self::start(runtime, socket, protocol, move || ready(Ok(real()))),
                Some((cloud, redirect)) => Self::start(runtime, socket, protocol, move || {
                    let (cloud, redirect) = (cloud.clone(), redirect.clone());
                    ready(Ok(LocalProvider { real: real(), cloud, redirect }))
                }),
            }
        })
    }

    /// Gives all connections one process, which saves most of the cost of a small provider.
    pub fn kept_running(
        runtime: &Handle,
        socket: &Path,
        launcher: Arc<ProgramLauncher>,
        deadline: &Deadline,
    ) -> Result<Self> {
        Self::launched_by(launcher, deadline, |protocol, launcher, schemas| {
            let kept = KeptRunning::new(launcher, schemas);
            Self::start(runtime, socket, protocol, move || ready(Ok(kept.clone())))
        })
    }

    fn launched_by(
        launcher: Arc<ProgramLauncher>,
        deadline: &Deadline,
        serve: impl FnOnce(Protocol, Arc<ProgramLauncher>, Arc<KnownSchemas>) -> Result<Self>,
    ) -> Result<Self> {
        let protocol = launcher.find_protocol(deadline);
        deadline.check()?;
        let protocol = protocol.map_err(|cause| Error::new(Malfunction::NotStarted(cause)))?;
        let schemas = Arc::new(KnownSchemas::default());
        let mut served = serve(protocol, launcher.clone(), schemas.clone())?;
        served.launcher = Some(launcher);
        served.schemas = schemas;
        Ok(served)
    }

    /// Passes every connection on to a process that is not ours to end.
    pub fn attached(runtime: &Handle, socket: &Path, handshake: &Handshake) -> Result<Self> {
        let provider = RunningProvider::new(handshake.clone());
        runtime.block_on(provider.clone().connect()).map_err(|_| {
            Error::new(format!("does not listen at {}", handshake.address))
                .help("start it with -debug again, and give --attach the new value that it prints")
        })?;
        Self::start(runtime, socket, handshake.protocol, move || provider.clone().connect())
    }

    fn wait_until_idle(&self) {
        let idle = async { tokio::time::timeout(CLOSE_TIMEOUT, self.server.idle()).await };
        let _ = self.runtime.block_on(idle);
    }
}

impl Drop for ServedProvider {
    fn drop(&mut self) {
        self.launcher.iter().for_each(|launcher| launcher.end_all());
    }
}

/// The providers that are being served. Clones share them.
#[derive(Clone, Default)]
pub struct ServedProviders(Arc<Mutex<BTreeMap<ProviderSource, ServedProvider>>>);

impl ServedProviders {
    /// Takes the place of whatever served that source before.
    pub fn insert(&self, source: &ProviderSource, provider: ServedProvider) {
        lock(&self.0).insert(source.clone(), provider);
    }

    /// Ends every process.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// What tells an engine how to attach to each.
    pub fn reattach_entries(&self) -> Vec<(ProviderSource, Json)> {
        let all = lock(&self.0);
        all.iter().map(|(source, it)| (source.clone(), it.server.reattach_entry())).collect()
    }

    /// Empties the journals, returning the calls that have ended since they were last emptied.
    pub fn take_calls(&self) -> Vec<(ProviderSource, Call)> {
        let mut calls = Vec::new();
        for (source, provider) in lock(&self.0).iter() {
            calls.extend(
                provider.journal.take_calls().into_iter().map(|call| (source.clone(), call)),
            );
        }
        calls
    }

    /// Subjects every provider's calls to these faults, or to none.
    pub fn inject(&self, injection: Option<&Arc<Injection>>) {
        lock(&self.0).values().for_each(|provider| provider.journal.inject(injection.cloned()));
    }

    /// Has the provider delete an object without an engine. Returns whether the object is gone.
    pub fn delete(
        &self,
        source: &ProviderSource,
        object: &CreatedObject,
        deadline: &Deadline,
    ) -> bool {
        let all = lock(&self.0);
        let Some(provider) = all.get(source) else { return false };
        let delete = async {
            let client = Client::connect(&provider.server.handshake()).await.ok()?;
            let output = tokio::spawn(client.clone().discard_output());
            let is_gone = object.delete(&client).await.ok();
            output.abort();
            is_gone
        };
        let is_gone = matches!(deadline.block_on(&provider.runtime, delete), Ok(Some(true)));
        provider.wait_until_idle();
        is_gone
    }

    pub fn forget_calls(&self) {
        lock(&self.0).values().for_each(|it| it.journal.clear());
    }

    /// A provider's schemas may depend on files of the working copy, which have now changed.
    pub fn forget_schemas(&self) {
        lock(&self.0).values().for_each(|it| it.schemas.forget());
    }

    /// Waits for the processes that served an engine's command to end, as that engine would have.
    /// It is an error if one failed, since the engine's answer then shows nothing.
    pub fn after_command(&self, command: &str) -> Result<()> {
        let mut first = None;
        for (source, provider) in lock(&self.0).iter() {
            provider.wait_until_idle();
            let Some(malfunction) = provider.server.take_malfunction() else { continue };
            let crashed = |how: String| {
                Error::new(format!("a provider crashed in `{command}`: {source}{how}"))
                    .with_kind(ErrorKind::ProviderCrashed)
            };
            first.get_or_insert(match &*malfunction {
                Malfunction::Crashed { method, report } => {
                    crashed(format!(", in {method}: {report}"))
                }
                Malfunction::Disconnected(_) => crashed(format!(" {malfunction}")),
                _ => Error::new(format!("the provider {source} {malfunction}")),
            });
        }
        first.map_or(Ok(()), Err)
    }
}
