//! The private folders in which an engine works for one case.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::state::StateFile;
use tfprobe_model::{Address, ProviderSource, Value};
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::{
    BeforeExec, Command, Deadline, Environment, RemoteControl, SecretRanges,
};

use super::binary::Engine;
use super::environment::{self, PassedEnvironment, REATTACH, reattach_each, reattach_variable};
use super::saved_state::SavedState;
use super::state_reader::StateReader;
use super::workspace_name::WorkspaceName;
use crate::configuration::{Configuration, LOCK_FILE, ROOT};

/// Is given the name of a command that has ended. Its error takes the place of the engine's answer.
pub type AfterCommand = Arc<dyn Fn(&str) -> Result<()> + Send + Sync>;

pub struct Workspace {
    pub engine: Engine,
    pub deadline: Deadline,
    /// A saved plan does not hold such values, so the apply is given the variables again.
    pub has_ephemeral_variables: bool,
    pub secret_ranges: Option<SecretRanges>,
    pub after_command: Option<AfterCommand>,
    /// Keeps every program off the network, except the engine when it only downloads.
    pub confinement: Option<BeforeExec>,
    /// Reaches the engine while it plans or applies.
    pub(crate) control: RemoteControl,
    /// Whether the engine is to work on one object at a time.
    pub(crate) is_serial: bool,
    /// The same for every command, and not only for the next.
    pub(crate) is_always_serial: bool,
    pub(crate) never_refreshes: bool,
    /// Where its own files go, such as the saved plan.
    pub(super) folder: PathBuf,
    copy: PathBuf,
    /// Whether it shares the working copy with others, and so may only plan.
    pub(super) is_beside: bool,
    pub(super) environment: Environment,
    pub(crate) name: WorkspaceName,
    state_reader: StateReader,
    written: Option<Arc<Configuration>>,
}

impl Workspace {
    /// `temporary` is where providers put their sockets. `cluster` is a kubeconfig and a namespace.
    pub fn create(
        engine: Engine,
        deadline: Deadline,
        folder: &Path,
        temporary: &Path,
        cluster: Option<(&str, &str)>,
        passed: &PassedEnvironment,
    ) -> Result<Self> {
        let home = folder.join("home");
        // The kubeconfig goes in the usual place, because a provider block may name `~/.kube/config`.
        let kubeconfig = home.join(".kube/config");
        files::create_dir(&home)?;
        if let Some((text, _)) = cluster {
            files::write(&kubeconfig, text)?;
        }
        let cluster = cluster.map(|(_, namespace)| (kubeconfig.as_path(), namespace));
        let environment = environment::isolated(&home, temporary, cluster, passed);
        Ok(Self {
            engine,
            deadline,
            has_ephemeral_variables: false,
            secret_ranges: None,
            after_command: None,
            confinement: None,
            control: RemoteControl::default(),
            is_serial: false,
            is_always_serial: false,
            never_refreshes: false,
            folder: folder.to_owned(),
            copy: folder.join("copy"),
            is_beside: false,
            environment,
            name: WorkspaceName::default(),
            state_reader: StateReader::default(),
            written: None,
        })
    }

    /// One that plans in the same working copy and from the same state, at the same time as others.
    pub fn beside(&self, name: &str) -> Result<Self> {
        let folder = self.folder.join(name);
        files::create_dir(&folder)?;
        Ok(Self {
            engine: self.engine.clone(),
            secret_ranges: self.secret_ranges.clone(),
            after_command: None,
            confinement: self.confinement.clone(),
            // Such engines take turns, and their one stream says which object is at hand.
            control: if self.is_always_serial {
                self.control.clone()
            } else {
                RemoteControl::default()
            },
            folder,
            copy: self.copy.clone(),
            is_beside: true,
            environment: self.environment.clone(),
            name: self.name.clone(),
            state_reader: StateReader::default(),
            written: self.written.clone(),
            ..*self
        })
    }

    /// The root module's folder in the working copy.
    pub fn root(&self) -> PathBuf {
        self.copy.join(self.written.as_ref().map_or(Path::new(ROOT), |it| it.root()))
    }

    /// Has the engine work in the workspace of this name.
    pub fn select(&mut self, name: WorkspaceName) {
        if !name.is_default() {
            self.environment.insert("TF_WORKSPACE".into(), name.to_string().into());
        }
        self.name = name;
    }

    pub fn state_path(&self) -> PathBuf {
        self.name.state_folder(&self.root()).join("terraform.tfstate")
    }

    /// Whether an engine has ended without releasing the state, and so without saving all of it.
    pub fn state_is_locked(&self) -> bool {
        self.lock_note().exists()
    }

    /// The file in which an engine says that it holds the state's lock.
    pub(crate) fn lock_note(&self) -> PathBuf {
        self.state_path().with_file_name(".terraform.tfstate.lock.info")
    }

    pub fn state(&self) -> Result<StateFile> {
        self.state_reader.read(&self.state_path())
    }

    /// Returns `None` if no state has been written yet.
    pub fn save_state(&self) -> Result<Option<SavedState>> {
        self.state()?;
        let path = self.state_path();
        let is_written = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
        is_written.then(|| SavedState::read(&path)).transpose()
    }

    /// Puts a saved state back, with only the resources that `keep` accepts.
    pub fn restore_state(
        &self,
        saved: Option<&SavedState>,
        keep: impl Fn(&Address) -> bool,
    ) -> Result<()> {
        let path = self.state_path();
        match saved {
            Some(saved) => {
                files::write(&path, saved.text(keep).context("cannot restore the state")?)
            }
            None if path.exists() => fs::remove_file(&path).cannot("remove", &path),
            None => Ok(()),
        }
    }

    /// Does what `taint` does, without the cost of a launch. Returns false, and changes nothing,
    /// if the state has no such object or is locked: the engine is then to say so.
    pub fn mark_tainted(&self, address: &Address) -> Result<bool> {
        let Some(mut saved) = self.save_state()? else { return Ok(false) };
        let is_marked =
            !self.state_is_locked() && saved.taint(address).context("cannot edit the state")?;
        if is_marked {
            self.restore_state(Some(&saved), |_| true)?;
        }
        Ok(is_marked)
    }

    /// Saves CPU time where each core has an engine of its own.
    pub fn favour_throughput(&mut self) {
        self.environment.insert("GOMAXPROCS".into(), "1".into());
    }

    /// Puts the configuration in place of the last one. Returns false if it was there already.
    pub fn write_configuration(&mut self, configuration: &Arc<Configuration>) -> Result<bool> {
        if self.written.as_ref().is_some_and(|written| Arc::ptr_eq(written, configuration)) {
            return Ok(false);
        }
        configuration
            .write_to(&self.copy, self.written.replace(configuration.clone()).as_deref())?;
        // `init` refuses a workspace that does not exist yet.
        files::create_dir(&self.name.state_folder(&self.root()))?;
        Ok(true)
    }

    pub fn attach_stub(&mut self, entry: &Json, sources: &[&ProviderSource]) {
        let (name, value) = reattach_variable(entry, sources);
        self.environment.insert(name.into(), value.into());
    }

    /// Has the engine attach to exactly these providers, each with its reattach entry.
    pub fn attach(&mut self, providers: &[(ProviderSource, Json)]) {
        let (name, value) = reattach_each(providers.iter().map(|(source, entry)| (source, entry)));
        self.environment.insert(name.into(), value.into());
    }

    /// Has every later command add its log to this file.
    pub fn log_to(&mut self, file: &Path, level: &str) {
        self.environment.insert("TF_LOG".into(), level.into());
        self.environment.insert("TF_LOG_PATH".into(), file.into());
    }

    /// A provider's program, in the folder and the environment that the engine would give it.
    pub fn provider(&self, program: &Path) -> Command {
        let mut environment = self.environment.clone();
        environment.remove(std::ffi::OsStr::new(REATTACH));
        self.command(program).environment(environment)
    }

    /// The files for `-var-file`: those of the configuration, and then the step's variables.
    pub(super) fn variable_paths(&self) -> Vec<PathBuf> {
        let given = self.written.iter().flat_map(|configuration| configuration.given_files());
        given.map(|(place, _)| self.copy.join(place)).chain([self.step_variables_path()]).collect()
    }

    fn step_variables_path(&self) -> PathBuf {
        self.folder.join("variables.tfvars.json")
    }

    /// Writes the variables as JSON, in which the engine evaluates no template.
    pub fn set_variables(&self, variables: &BTreeMap<String, Value>) -> Result<()> {
        files::write(&self.step_variables_path(), Value::object(variables.clone()).to_string())
    }

    /// An empty folder for the providers that the next `init` may use.
    pub fn fresh_mirror(&self) -> Result<PathBuf> {
        let mirror = self.folder.join("mirror");
        let _ = fs::remove_dir_all(&mirror);
        let _ = fs::remove_dir_all(self.root().join(".terraform/providers"));
        let _ = fs::remove_file(self.root().join(LOCK_FILE));
        files::create_dir(&mirror).map(|()| mirror)
    }

    /// The folder of each module, as `get` or `init` found or fetched it. It is an error if the
    /// engine would use one in place, since `path.module` would then be a folder of the user's.
    pub fn module_folders(&self) -> Result<Vec<PathBuf>> {
        let files = ModuleFiles::in_folder(&self.root()).context("the engine fetched modules")?;
        let mut folders = Vec::new();
        for (key, folder) in files.called_from_the_root() {
            // The list keeps the modules of an earlier configuration, whose files are gone.
            let Ok(real) = self.root().join(folder).canonicalize() else { continue };
            if !real.starts_with(&self.copy) {
                let place = real.display();
                let message = format!(
                    "module {key} cannot be isolated: the engine would use {place} in place"
                );
                return Err(
                    Error::new(message).help("make its source a path that starts with ./ or ../")
                );
            }
            folders.extend(real.is_dir().then_some(real));
        }
        Ok(folders)
    }

    /// Any program, in the working copy and with the engine's environment.
    pub fn command(&self, program: &Path) -> Command {
        let is_relative_path = program.components().count() > 1;
        let program = if is_relative_path { self.root().join(program) } else { program.to_owned() };
        Command::new(program)
            .dir(&self.root())
            .environment(self.environment.clone())
            .secret_ranges(self.secret_ranges.clone())
            .before_exec(self.confinement.clone())
    }
}
