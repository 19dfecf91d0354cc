//! What the sessions of one run share: programs, the cluster and temporary folders.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use tfprobe_analysis::secrets::SensitiveArguments;
use tfprobe_provider_stub::Stub;
use tfprobe_provider_stub::cluster::Scope;
use tfprobe_results::RanWith;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Scratch;
use tfprobe_system::sandbox::Sandbox;
use tfprobe_system::sync::lock;
use tfprobe_system::toolchain::{Cache, Providers};
use tokio::runtime::Runtime;

use crate::cluster::{Cluster, ClusterOptions};
use crate::engine::{Engine, PassedEnvironment, WorkspaceName, download_secrets};
use crate::logs::LogOptions;
use crate::package::{Package, PackageName};
use crate::serving::Attachments;
use crate::session::{Builds, Handovers, KnownSecrets};
use crate::setup::{Needs, Simulate};
use crate::simulation::Mocks;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// Twice the cores, because a session spends much of its time waiting for controllers.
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
    /// Whether calls to real providers go through the relay, which journals them.
    pub relay: bool,
    pub attachments: Attachments,
    pub ran_with: Vec<RanWith>,
    pub logs: Option<LogOptions>,
    pub simulation: SimulationOptions,
    pub pass_env: Vec<String>,
    pub workspace: WorkspaceName,
    pub timeout: Duration,
    pub keep: bool,
    /// The flags that these options came from and that a rerun needs too.
    pub rerun_flags: Vec<String>,
    /// Those of them that leave no trace in a case, each as one word such as `--workspace=blue`.
    pub settings: Vec<String>,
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
            rerun_flags: Vec::new(),
            settings: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct SimulationOptions {
    /// Whether every session is simulated, and not only those that need it.
    pub is_asked_for: bool,
    pub mock_files: Vec<PathBuf>,
}

impl SimulationOptions {
    pub fn flags(&self) -> Vec<String> {
        let mocks =
            self.mock_files.iter().flat_map(|it| ["--mock".into(), it.display().to_string()]);
        self.is_asked_for.then(|| "--simulate".to_owned()).into_iter().chain(mocks).collect()
    }

    /// Returns which providers of a session are simulated, or `None` if all really apply.
    pub fn choice_for(&self, needs: &Needs) -> Option<Simulate> {
        if self.is_asked_for { Some(Simulate::All) } else { needs.simulate.clone() }
    }
}

/// A set of providers, and in a simulation the types that their schemas are pruned to.
type ServedSchemas = (Builds, Option<BTreeSet<String>>);

pub struct Lab {
    pub options: Options,
    pub(crate) providers: Providers,
    pub(crate) passed: PassedEnvironment,
    /// Sessions that share the cluster share this lock, and an exclusive one holds it alone.
    pub(crate) cluster_lock: RwLock<()>,
    /// An attached provider is one process, which each session configures anew, so they take turns.
    pub(crate) attachment_lock: Mutex<()>,
    pub(crate) scratch: Scratch,
    pub(crate) sockets: Scratch,
    /// The arguments that each set of providers marks as sensitive.
    pub(crate) sensitive_arguments: Mutex<BTreeMap<ServedSchemas, SensitiveArguments>>,
    pub(crate) handovers: Handovers,
    pub(crate) mocks: Arc<Mocks>,
    pub(crate) terragrunt: OnceLock<Result<PathBuf>>,
    /// The fetched sources of Terragrunt units, by their address and version.
    pub(crate) packages: Mutex<BTreeMap<PackageName, Result<Package>>>,
    pub(crate) cache: Cache,
    sandbox: OnceLock<Result<Arc<Sandbox>>>,
    engines: Mutex<BTreeMap<EngineSpec, Result<Engine>>>,
    folders_made: AtomicUsize,
    /// Declared before the runtime so that it is dropped first: stopping the cluster uses the
    /// runtime.
    cluster: OnceLock<Result<Cluster>>,
    pub runtime: Runtime,
}

impl Lab {
    /// Installs and starts nothing; that waits until a session needs it.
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
            mocks: Arc::new(Mocks::read(&options.simulation.mock_files)?),
            handovers: Handovers::default(),
            terragrunt: OnceLock::new(),
            packages: Mutex::default(),
            cache,
            sandbox: OnceLock::new(),
            engines: Mutex::default(),
            folders_made: AtomicUsize::new(0),
            cluster: OnceLock::new(),
            runtime: Runtime::new().context("cannot start the runtime")?,
            options,
        })
    }

    /// Checks that this machine can run the simulations among these sessions. A failure is then one
    /// message, and not one for each session.
    pub fn check_can_simulate<'a>(&self, all: impl IntoIterator<Item = &'a Needs>) -> Result<()> {
        let simulation = &self.options.simulation;
        if all.into_iter().any(|needs| simulation.choice_for(needs).is_some()) {
            self.sandbox()?;
        } else if !simulation.mock_files.is_empty() {
            let error = Error::new("--mock is for a simulation, and nothing is simulated");
            return Err(error.help("add --simulate"));
        }
        Ok(())
    }

    /// The secrets that any session of this run could print: those of the environment.
    pub fn known_secrets(&self) -> KnownSecrets {
        let mut secrets = KnownSecrets::default();
        secrets.met.extend(self.passed.secrets().map(str::to_owned).chain(download_secrets()));
        secrets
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

    pub(crate) fn sandbox(&self) -> Result<Arc<Sandbox>> {
        self.sandbox.get_or_init(|| Sandbox::detect().map(Arc::new)).clone()
    }

    /// A folder to work in and one for sockets, which nothing else in this run has.
    pub(crate) fn new_folders(&self) -> Result<(PathBuf, PathBuf)> {
        let name = (self.folders_made.fetch_add(1, Ordering::Relaxed) + 1).to_string();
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
