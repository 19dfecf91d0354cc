//! Starts a simulated provider's program with no network and nothing of the user's.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tfprobe_plugin::{Handshake, Launcher, ProviderProcess};
use tfprobe_simulator::ProcessSpec;
use tfprobe_system::error::{Context, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::{Command, Environment};
use tfprobe_system::sandbox::{API_ADDRESS, Gateway, Sandbox};
use tfprobe_system::sync::lock;
use tokio::runtime::Handle;

use super::api;
use crate::serving::{ProgramLauncher, ProviderLog};

/// The folders, the log and the settings that a provider's processes get.
pub struct Surroundings {
    /// The root module's folder, from which a provider reads files by relative paths.
    pub working_folder: PathBuf,
    /// An empty folder for each process's home and helper programs.
    pub own_folder: PathBuf,
    /// Where a process puts its socket.
    pub temporary_folder: PathBuf,
    /// The folders in which it may write, which hold the three above.
    pub writable_folders: Vec<PathBuf>,
    pub log: Option<ProviderLog>,
    /// Environment variables that change only how fast it runs.
    pub tuning: Vec<(String, String)>,
}

/// Returns the variables that turn a provider's log off. It is otherwise written at the most detailed
/// level, which can cost more than the provider's plans.
pub fn without_logs(provider: &str) -> Vec<(String, String)> {
    let own = format!("PROVIDER_{}", provider.to_uppercase().replace('-', "_"));
    let loggers = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", &own];
    loggers.map(|logger| (format!("TF_LOG_{logger}"), "off".to_owned())).into()
}

/// The launcher of one process, and the gateway that takes that process's connections.
type Launch = (Arc<ProgramLauncher>, Gateway);

/// One provider's program, and the processes that have been started from it.
pub struct ProviderSandbox {
    sandbox: Arc<Sandbox>,
    runtime: Handle,
    program: PathBuf,
    surroundings: Surroundings,
    launches: AtomicUsize,
    /// The processes that have been started, or `None` once no more may be.
    started: Mutex<Option<Vec<Launch>>>,
}

impl ProviderSandbox {
    pub fn new(
        sandbox: Arc<Sandbox>,
        runtime: Handle,
        program: PathBuf,
        surroundings: Surroundings,
    ) -> Arc<Self> {
        let (launches, started) = (AtomicUsize::new(0), Mutex::new(Some(Vec::new())));
        Arc::new(Self { sandbox, runtime, program, surroundings, launches, started })
    }

    /// Kills each process that still runs, and starts no other.
    pub fn end_all(&self) {
        let started = lock(&self.started).take();
        started.iter().flatten().for_each(|(launcher, _)| launcher.end_all());
    }

    /// Builds the provider's environment from nothing, so it has neither the user's variables nor
    /// those that they pass to the engine.
    fn environment(&self, spec: &ProcessSpec) -> Result<Environment> {
        let number = self.launches.fetch_add(1, Ordering::Relaxed);
        let folder = self.surroundings.own_folder.join(number.to_string());
        let (home, programs) = (folder.join("home"), folder.join("bin"));
        files::create_dir(&home).and(files::create_dir(&programs))?;
        for (name, text) in &spec.programs {
            write_program(&programs.join(name), text)?;
        }
        let temporary = self.surroundings.temporary_folder.clone();
        let folders = [("HOME", home), ("PATH", programs), ("TMPDIR", temporary)];
        let folders = folders.map(|(name, path)| (name.into(), path.into()));
        let tuning = self.surroundings.tuning.iter().chain(&spec.env);
        Ok(tuning.map(|(name, value)| (name.into(), value.into())).chain(folders).collect())
    }

    fn launcher(&self, spec: &ProcessSpec) -> Result<Arc<ProgramLauncher>> {
        let (runtime, mock) = (self.runtime.clone(), spec.api.clone());
        let (before_exec, gateway) =
            self.sandbox.with_gateway(&self.surroundings.writable_folders, move |connection| {
                drop(runtime.spawn(api::serve(connection, mock.clone())))
            })?;
        spec.api.count_blocked(gateway.blocked_counter());
        let command = Command::new(&self.program).dir(&self.surroundings.working_folder);
        let command = command.environment(self.environment(spec)?).before_exec(Some(before_exec));
        let launcher = ProgramLauncher::new(command, self.surroundings.log.clone());
        match lock(&self.started).as_mut() {
            Some(started) => started.push((launcher.clone(), gateway)),
            None => bail!("the case has ended"),
        }
        Ok(launcher)
    }
}

pub fn write_program(path: &Path, text: &str) -> Result<()> {
    files::write(path, text)?;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o700)).cannot("write", path)
}

impl tfprobe_simulator::Sandbox for ProviderSandbox {
    fn api_url(&self) -> String {
        format!("http://{API_ADDRESS}")
    }

    fn is_sealed(&self) -> bool {
        self.sandbox.is_sealed()
    }

    fn launch(&self, spec: &ProcessSpec) -> Result<(Box<dyn ProviderProcess>, Handshake), String> {
        self.launcher(spec).map_err(|error| error.to_string())?.launch()
    }
}
