//! The engine's subcommands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::wording::is_a_cycle;
use serde_json::json;
use tfprobe_config::VariableFile;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Constraint, Feature, ProviderSource};
use tfprobe_results::{Diagnostic, Observation, Severity};
use tfprobe_system::error::{Context, ErrorKind, Result};
use tfprobe_system::process::{Command, Deadline, Output};
use tfprobe_system::{files, progress};

use super::crash::{logged_trace, printed_trace};
use super::environment::{for_downloads, with_provider_log};
use super::output::{CommandOutput, validation_errors};
use super::request::{PlanMode, PlanOptions, StateCommand};
use super::workspace::Workspace;

fn flag(name: &str, path: &Path) -> OsString {
    let mut flag = OsString::from(format!("-{name}="));
    flag.push(path);
    flag
}

/// A key can be a secret that was made nonsensitive, so the log shows the address without its keys.
fn with_address(command: Command, prefix: &str, address: &Address) -> Command {
    let mut shown = address.clone();
    shown.map_keys(|key| "...".clone_into(key));
    command.private_arg(format!("{prefix}{address}"), format!("{prefix}{shown}"))
}

impl Workspace {
    fn subcommand(&self, name: &str) -> Command {
        self.command(&self.engine.path).args(name.split(' ')).arg("-no-color")
    }

    fn run(&self, name: &str, command: Command) -> Result<Output> {
        let output = command.run(&self.deadline)?;
        self.after_command.as_ref().map_or(Ok(()), |check| check(name)).map(|()| output)
    }

    fn run_text(
        &self,
        name: &'static str,
        build: impl FnOnce(Command) -> Command,
    ) -> Result<CommandOutput> {
        CommandOutput::read(name, self.run(name, build(self.subcommand(name)))?, false)
    }

    fn run_stream(
        &self,
        name: &'static str,
        build: impl FnOnce(Command) -> Command,
    ) -> Result<CommandOutput> {
        let log = self.folder.join("providers.log");
        let _ = std::fs::remove_file(&log);
        let environment = with_provider_log(&self.environment, &log);
        let log = environment.get(std::ffi::OsStr::new("TF_LOG_PATH")).map_or(log, PathBuf::from);
        let command =
            self.subcommand(name).environment(environment).controlled_by(self.control.clone());
        let command =
            command.args((self.is_serial || self.is_always_serial).then_some("-parallelism=1"));
        let output = self.run(name, build(command.arg("-json")))?;
        let lacks_trace = printed_trace(&output.stderr).is_none();
        CommandOutput::read(name, output, true).map_err(|error| {
            let is_needed = lacks_trace && error.kind == ErrorKind::ProviderCrashed;
            match is_needed.then(|| logged_trace(&std::fs::read_to_string(log).ok()?)).flatten() {
                Some(trace) => error.followed_by(format_args!("\n{trace}")),
                None => error,
            }
        })
    }

    fn var_files(&self) -> Vec<OsString> {
        self.variable_paths().iter().map(|path| flag("var-file", path)).collect()
    }

    fn plan_path(&self) -> PathBuf {
        self.folder.join("step.tfplan")
    }

    /// The saved plan, as the engine wrote it.
    pub(crate) fn plan_file(&self) -> Result<Vec<u8>> {
        std::fs::read(self.plan_path()).cannot("read", &self.plan_path())
    }

    pub(crate) fn restore_plan_file(&self, bytes: &[u8]) -> Result<()> {
        files::write(&self.plan_path(), bytes)
    }

    /// An engine that evaluates variables in module sources takes them in every command that loads
    /// modules.
    fn early_variables(&self) -> Vec<OsString> {
        let engine = self.engine.id.release();
        if engine.has(Feature::EarlyVariables) || engine.has(Feature::ConstVariables) {
            self.var_files()
        } else {
            Vec::new()
        }
    }

    /// Whether the engine loads `terraform.tfvars` and its like again to apply a saved plan.
    /// OpenTofu does from 1.11, and then fails over a value there that the plan's `-var-file` had
    /// overridden.
    fn rereads_variable_files(&self) -> bool {
        let engine = self.engine.id.release();

        engine.has(Feature::EarlyVariables)
            && engine.has(Feature::Ephemeral)
            && !VariableFile::automatic_in(&self.root()).is_empty()
    }

    /// Installs modules only, which is much cheaper than `init`.
    pub fn get(&self) -> Result<CommandOutput> {
        let command = |get: Command| {
            let get = get.args(self.early_variables()).before_exec(None);
            get.environment(for_downloads(&self.environment))
        };
        Ok(CommandOutput { command: Observation::INSTALL, ..self.run_text("get", command)? })
    }

    /// Never initialises a backend, and takes providers from the mirror alone.
    pub fn init(&self, mirror: &Path) -> Result<CommandOutput> {
        self.run_text(Observation::INSTALL, |init| {
            init.arg("-backend=false").arg(flag("plugin-dir", mirror)).args(self.early_variables())
        })
    }

    /// Has the engine fetch one provider from its registry. Returns the mirror that then holds it.
    pub fn fetch_provider(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        folder: &Path,
        deadline: &Deadline,
    ) -> Result<PathBuf> {
        let _shown = progress::spinner(&format!("fetching {source} with {}", self.engine.id));
        let version = if versions.is_any() { ">= 0".to_owned() } else { versions.to_string() };
        let required =
            json!({ &source.name: { "source": source.to_string(), "version": version } });
        files::write(
            &folder.join("main.tf.json"),
            json!({ "terraform": { "required_providers": required } }).to_string(),
        )?;
        let init = self.subcommand("init").dir(folder).before_exec(None);
        let mut environment = for_downloads(&self.environment);
        // The folder is no part of the case, so it has only the default workspace.
        environment.remove(std::ffi::OsStr::new("TF_WORKSPACE"));
        let init = init.environment(environment);
        CommandOutput::read("init", init.run(deadline)?, false)?.or_error()?;
        Ok(folder.join(".terraform/providers"))
    }

    pub fn plan(&self, options: &PlanOptions) -> Result<CommandOutput> {
        // A failed plan may or may not write its file, and must never leave an earlier one to be read.
        let _ = std::fs::remove_file(self.plan_path());
        let mode = match options.mode {
            PlanMode::Normal => None,
            PlanMode::RefreshOnly => Some("-refresh-only"),
            PlanMode::Destroy => Some("-destroy"),
        };
        let mut output = self.run_stream("plan", |plan| {
            let plan = plan
                .args(self.var_files())
                .arg(flag("out", &self.plan_path()))
                .args(mode)
                .args(self.is_beside.then_some("-lock=false"))
                .args((options.skip_refresh || self.never_refreshes).then_some("-refresh=false"));
            let replaced = options.replace.iter().map(|address| ("-replace=", address));
            let targets = options.target.iter().map(|address| ("-target=", address));
            replaced.chain(targets).fold(plan, |plan, (flag, it)| with_address(plan, flag, it))
        })?;
        let mut errors =
            output.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        // A cycle in the configuration itself leaves no plan, or one that is marked as failed.
        if options.accepts_cycle && !output.succeeded && errors.all(is_a_cycle) {
            output.succeeded = self
                .read_plan()
                .is_ok_and(|plan| !plan.errored && !plan.resource_changes.is_empty());
        }
        Ok(output)
    }

    pub fn show_plan(&self) -> Result<CommandOutput> {
        self.run_text("show", |show| {
            show.arg("-json").args(self.early_variables()).arg(self.plan_path())
        })
    }

    /// The last plan, for a caller to whom a failure of `show` is an error and no observation.
    pub fn read_plan(&self) -> Result<Plan> {
        self.show_plan()?.or_error()?.shown_plan()
    }

    pub fn show_state(&self) -> Result<CommandOutput> {
        self.run_text("show", |show| show.arg("-json").args(self.early_variables()))
    }

    pub fn show_schemas(&self) -> Result<CommandOutput> {
        self.run_text("providers schema", |it| it.arg("-json").args(self.early_variables()))
    }

    /// The errors that the configuration has whatever the state and the variables are.
    pub fn validate(&self) -> Result<Vec<Diagnostic>> {
        let validate = self.subcommand("validate").arg("-json").args(self.early_variables());
        validation_errors(&self.run("validate", validate)?)
    }

    pub fn apply(&self) -> Result<CommandOutput> {
        let needs_ephemeral =
            self.has_ephemeral_variables && self.engine.id.release().has(Feature::Ephemeral);
        let variables = if needs_ephemeral || self.rereads_variable_files() {
            self.var_files()
        } else {
            Vec::new()
        };
        self.run_stream("apply", |apply| apply.args(variables).arg(self.plan_path()))
    }

    /// Plans and applies in one launch, for callers that do not need the plan.
    pub fn apply_directly(&self) -> Result<CommandOutput> {
        self.run_stream("apply", |apply| apply.arg("-auto-approve").args(self.var_files()))
    }

    pub fn destroy(&self, refresh: bool) -> Result<CommandOutput> {
        self.run_stream("destroy", |it| {
            it.arg("-auto-approve").args(self.var_files()).arg(format!("-refresh={refresh}"))
        })
    }

    fn state_copy_path(&self) -> PathBuf {
        self.folder.join("copy.tfstate")
    }

    /// Imports the object afresh into a copy of the state, and leaves the state itself alone.
    pub fn import_into_a_copy(&self, address: &Address, id: &str) -> Result<CommandOutput> {
        let (state, copy) = (self.state_path(), self.state_copy_path());
        std::fs::copy(&state, &copy).cannot("copy", &state)?;
        self.change_state_in(Some(&copy), &StateCommand::Remove(address.clone()))?.or_error()?;
        self.change_state_in(Some(&copy), &StateCommand::Import(address.clone(), id.to_owned()))
    }

    pub fn show_state_copy(&self) -> Result<CommandOutput> {
        self.run_text("show", |show| {
            show.arg("-json").args(self.early_variables()).arg(self.state_copy_path())
        })
    }

    pub fn change_state(&self, command: &StateCommand) -> Result<CommandOutput> {
        self.change_state_in(None, command)
    }

    fn change_state_in(
        &self,
        file: Option<&Path>,
        command: &StateCommand,
    ) -> Result<CommandOutput> {
        let (name, addresses, id) = match command {
            StateCommand::Taint(address) => ("taint", vec![address], None),
            StateCommand::Untaint(address) => ("untaint", vec![address], None),
            StateCommand::Remove(address) => ("state rm", vec![address], None),
            StateCommand::Move(from, to) => ("state mv", vec![from, to], None),
            StateCommand::Import(address, id) => ("import", vec![address], Some(id)),
        };
        let variables = match command {
            StateCommand::Import(..) => self.var_files(),
            // Terraform's `untaint` loads no module, and refuses the flag.
            StateCommand::Untaint(_) if !self.engine.id.release().has(Feature::EarlyVariables) => {
                Vec::new()
            }
            _ => self.early_variables(),
        };
        self.run_text(name, |command| {
            let add = |command, address| with_address(command, "", address);
            let command = command.args(variables).args(file.map(|it| flag("state", it)));
            addresses.into_iter().fold(command, add).private_args(id)
        })
    }
}
