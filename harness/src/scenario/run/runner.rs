//! What the cases of one run share: programs, the cluster and temporary folders.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use tfprobe_provider_stub::Stub;
use tfprobe_provider_stub::cluster::Scope;
use tfprobe_results::RanWith;
use tfprobe_session::cluster::{Cluster, ClusterOptions};
use tfprobe_session::engine::{Engine, PassedEnvironment, WorkspaceName};
use tfprobe_session::logs::LogOptions;
use tfprobe_session::secrets::SensitiveArguments;
use tfprobe_session::serving::Attachments;
use tfprobe_session::simulation::Mocks;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Scratch;
use tfprobe_system::sandbox::Sandbox;
use tfprobe_system::sync::lock;
use tfprobe_system::toolchain::{Cache, Providers};
use tokio::runtime::Runtime;

use super::providers::Builds;
use super::simulation::SimulationOptions;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// It is twice the cores, because a case spends much of its time waiting for controllers.
pub fn default_jobs() -> usize {
    2 * cores()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

#[derive(Clone)]
pub struct Options {
    pub cluster: ClusterOptions,
    pub plugin_dirs: Vec<PathBuf>,
    /// If not, the engine launches each real provider itself, and no journal is kept of it.
    pub relay: bool,
    pub attachments: Attachments,
    pub ran_with: Vec<RanWith>,
    pub logs: Option<LogOptions>,
    pub simulation: SimulationOptions,
    pub pass_env: Vec<String>,
    pub workspace: WorkspaceName,
    pub timeout: Duration,
    pub keep: bool,
    pub repeat: usize,
    /// The flags that these options came from and that a rerun needs too.
    pub rerun_flags: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cluster: ClusterOptions::default(),
            plugin_dirs: Vec::new(),
            relay: true,
            attachments: Attachments::default(),
            ran_with: Vec::new(),
            logs: None,
            simulation: SimulationOptions::default(),
            pass_env: Vec::new(),
            workspace: WorkspaceName::default(),
            timeout: DEFAULT_TIMEOUT,
            keep: false,
            repeat: 1,
            rerun_flags: Vec::new(),
        }
    }
}

/// A set of providers, and in a simulation the types that their schemas are pruned to.
type ServedSchemas = (Builds, Option<BTreeSet<String>>);

pub struct Runner {
    pub(super) options: Options,
    pub(super) providers: Providers,
    pub(super) passed: PassedEnvironment,
    /// Ordinary cluster cases share this lock, and an exclusive case holds it alone.
    pub(super) cluster_lock: RwLock<()>,
    /// An attached provider is one process, which each case configures anew, so they take turns.
    pub(super) attachment_lock: Mutex<()>,
    pub(super) scratch: Scratch,
    pub(super) sockets: Scratch,
    /// The arguments that each set of providers marks as sensitive.
    pub(super) sensitive_arguments: Mutex<BTreeMap<ServedSchemas, SensitiveArguments>>,
    pub(super) mocks: Mocks,
    pub(super) cache: Cache,
    sandbox: OnceLock<Result<Arc<Sandbox>>>,
    engines: Mutex<BTreeMap<EngineSpec, Result<Engine>>>,
    cases_begun: AtomicUsize,
    /// This is declared before the runtime so that it is dropped first: stopping it uses the runtime.
    cluster: OnceLock<Result<Cluster>>,
    pub runtime: Runtime,
}

impl Runner {
    /// Installs and starts nothing; that waits until a case needs it.
    pub fn new(mut options: Options) -> Result<Self> {
        if !options.attachments.0.is_empty() {
            if !options.relay {
                bail!("a running provider can be attached only through the relay");
            }
            // A provider that is paused at a breakpoint cannot be told from one that hangs.
            options.timeout = Duration::MAX;
        }
        let cache = Cache::open()?;
        Ok(Self {
            providers: Providers::new(cache.clone(), &options.plugin_dirs)?,
            passed: PassedEnvironment::capture(&options.pass_env)?,
            cluster_lock: RwLock::default(),
            attachment_lock: Mutex::default(),
            scratch: Scratch::new()?,
            sockets: Scratch::for_sockets()?,
            sensitive_arguments: Mutex::default(),
            mocks: Mocks::read(&options.simulation.mock_files)?,
            cache,
            sandbox: OnceLock::new(),
            engines: Mutex::default(),
            cases_begun: AtomicUsize::new(0),
            cluster: OnceLock::new(),
            runtime: Runtime::new().context("cannot start the runtime")?,
            options,
        })
    }

    pub fn engine(&self, spec: &EngineSpec) -> Result<Engine> {
        let mut engines = lock(&self.engines);
        engines.entry(spec.clone()).or_insert_with(|| Engine::get(spec, &self.cache)).clone()
    }

    pub fn cluster(&self) -> Result<&Cluster> {
        let started = self.cluster.get_or_init(|| {
            Cluster::start(&self.options.cluster, &self.cache, self.runtime.handle())
        });
        started.as_ref().map_err(Clone::clone)
    }

    pub(super) fn sandbox(&self) -> Result<Arc<Sandbox>> {
        self.sandbox.get_or_init(|| Sandbox::detect().map(Arc::new)).clone()
    }

    /// A folder to work in and one for sockets, which nothing else in this run has.
    pub(super) fn new_folders(&self) -> Result<(PathBuf, PathBuf)> {
        let name = (self.cases_begun.fetch_add(1, Ordering::Relaxed) + 1).to_string();
        let sockets = self.sockets.path().join(&name);
        files::create_dir(&sockets).map(|()| (self.scratch.path().join(&name), sockets))
    }

    /// Serves a stub provider at a socket in the folder `sockets`. `scope` is its cluster namespace.
    pub fn serve_stub(&self, sockets: &Path, scope: Option<Scope>) -> Result<Stub> {
        Stub::serve(self.runtime.handle(), &sockets.join("stub"), scope)
            .context("cannot serve the stub provider")
    }

    /// The engines that the specs name, sorted and without repeats.
    pub fn engines(&self, specs: &[EngineSpec]) -> Result<Vec<Engine>> {
        let mut engines = Vec::<Engine>::new();
        for spec in specs {
            let engine = self.engine(spec)?;
            match engines.iter().find(|known| known.id.to_string() == engine.id.to_string()) {
                Some(known) if known.id == engine.id => {}
                Some(known) => bail!(
                    "{} and {spec} are different builds of {}, and their cases would have the same ids",
                    known.spec,
                    engine.id
                ),
                None => engines.push(engine),
            }
        }
        engines.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(engines)
    }
}
