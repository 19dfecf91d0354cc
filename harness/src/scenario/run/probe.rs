//! A case in progress: its working copy, its stub and its namespace.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_model::state::StateFile;
use tfprobe_provider_stub::Stub;
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_session::cluster::Namespace;
use tfprobe_session::configuration::Configuration;
use tfprobe_session::engine::{Ran, Workspace};
use tfprobe_session::logs::CaseLogs;
use tfprobe_session::providers::{ProviderTable, Serving};
use tfprobe_system::error::Result;
use tfprobe_system::process::Deadline;

use super::hooks::{CaseHooks, RunningCase};
use super::ownership::Ownership;
use super::providers::CaseProviders;
use super::runner::Runner;
use super::secrets::CaseSecrets;
use super::selection::Job;
use super::simulation::CaseSimulation;
use crate::scenario::judge::Seen;
use crate::scenario::{Check, ClusterNeed, Step};

pub(super) struct Probe<'a> {
    pub runner: &'a Runner,
    pub hooks: &'a dyn CaseHooks,
    pub workspace: Workspace,
    pub stub: Stub,
    pub namespace: Option<Namespace<'a>>,
    /// The state after the last command that could change it.
    pub state: StateFile,
    pub ownership: Ownership,
    /// The last step whose configuration the engine accepted, which teardown goes back to.
    pub accepted: Option<Step>,
    /// The outputs that the last successful apply declared.
    pub declared_outputs: Vec<String>,
    /// The cluster objects that some check names, and whether each has existed yet.
    pub watched: BTreeMap<ObjectRef, bool>,
    pub secrets: CaseSecrets,
    pub providers: CaseProviders,
    pub simulation: Option<CaseSimulation>,
    pub logs: Option<CaseLogs>,
    pub folder: PathBuf,
    pub sockets: PathBuf,
    pub provider_table: ProviderTable,
    /// What teardown has to say beside the verdict.
    pub warnings: Vec<String>,
    is_initialised: bool,
}

impl<'a> Probe<'a> {
    pub fn open(runner: &'a Runner, job: &Job<'a>) -> Result<Self> {
        let need = job.scenario.cluster;
        let cluster = (need != ClusterNeed::None).then(|| runner.cluster()).transpose()?;
        let deadline = Deadline::after(runner.options.timeout);
        let (folder, sockets) = runner.new_folders()?;
        let namespace = cluster
            .map(|it| Namespace::create(it, need == ClusterNeed::Exclusive, &deadline))
            .transpose()?;
        let kubeconfig = namespace.as_ref().map(Namespace::kubeconfig);
        let access = kubeconfig.as_deref().zip(namespace.as_ref().map(|it| it.name.as_str()));
        let mut workspace = Workspace::create(
            job.engine.clone(),
            deadline,
            &folder,
            &sockets,
            access,
            &runner.passed,
        )?;
        workspace.select(runner.options.workspace.clone());

        let asked = runner.options.logs.as_ref();
        let logs = asked.map(|it| CaseLogs::create(folder.with_extension("logs"), it.level));
        let logs = logs.transpose()?;
        if let Some(logs) = &logs {
            workspace.log_to(&logs.of_engine(), &logs.level.to_string());
        }
        let scope = namespace.as_ref().map(|it| it.scope.clone());
        let stub = runner.serve_stub(&sockets, scope)?;
        let mut probe = Self {
            runner,
            hooks: job.hooks,
            workspace,
            stub,
            namespace,
            state: StateFile::default(),
            ownership: Ownership::default(),
            accepted: None,
            declared_outputs: Vec::new(),
            watched: BTreeMap::new(),
            secrets: CaseSecrets::default(),
            providers: CaseProviders::default(),
            simulation: None,
            logs,
            folder,
            sockets,
            provider_table: ProviderTable::default(),
            warnings: Vec::new(),
            is_initialised: false,
        };
        if let Some(choice) = runner.options.simulation.choice_for(job.scenario) {
            probe.start_simulation(choice)?;
        }
        Ok(probe)
    }

    /// Text that differs from run to run, and what stands for it in results.
    pub fn places(&self) -> Vec<(String, &'static str)> {
        let folders = [
            (self.workspace.root(), "<config>"),
            (self.folder.clone(), "<tmp>"),
            (self.sockets.clone(), "<tmp>"),
        ];
        let mut places = folders.map(|(path, name)| (path.display().to_string(), name)).to_vec();
        if let Some(namespace) = &self.namespace {
            places.extend([
                (namespace.name.clone(), "<namespace>"),
                (namespace.cluster.server().to_owned(), "<cluster>"),
            ]);
        }
        places
    }

    /// Evaluates the steps again if they can now be given their namespace.
    pub fn evaluate(&self, job: &Job, steps: &mut Vec<Step>) -> Result<()> {
        if self.namespace.is_some() || steps.is_empty() {
            *steps = job
                .scenario
                .steps(job.matrix, self.namespace.as_ref().map(|it| it.name.as_str()))?;
        }
        Ok(())
    }

    /// Runs the steps. `seen` keeps those that ran, even after an error.
    pub fn run(&mut self, steps: &[Step], seen: &mut Vec<Seen>) -> Result<()> {
        for check in steps.iter().flat_map(Step::checks) {
            if let Check::Objects(objects) = check {
                self.watched.extend(objects.iter().map(|(object, _)| (object.clone(), false)));
            }
        }
        self.keep_secrets_whole();
        self.check_variables_are_read(steps)?;
        let hooks = self.hooks;
        for step in steps {
            hooks
                .before_case(&mut RunningCase(self), step)
                .map_err(|error| error.context(format_args!("step {:?}", step.name)))?;
        }
        for step in steps {
            let (mut observed, ended) = self.run_step(step);
            let is_finding = observed.observation.failed.is_some()
                && hooks.is_finding(&RunningCase(self), step, &observed.observation);
            let is_last = seen.len() + 1 == steps.len();
            let ended = ended.and_then(|()| match is_finding {
                true => Ok(()),
                false => self.review(step, &mut observed, is_last),
            });
            let goes_on = observed.observation.failed.is_none()
                || is_finding
                || !step.may_fail && step.expects_an_error(&observed.engine);
            seen.push(observed);
            ended.map_err(|error| error.context(format_args!("step {:?}", step.name)))?;
            if !goes_on {
                break;
            }
        }
        self.warn_of_unused_attachments();
        self.check_simulated_names()
    }

    /// Makes sure that a step which has ended can be judged, and gathers what the judge needs.
    fn review(&mut self, step: &Step, seen: &mut Seen, is_last: bool) -> Result<()> {
        let hooks = self.hooks;
        hooks.after_step(&mut RunningCase(self), &seen.observation)?;
        if seen.observation.failed.is_some() {
            self.check_simulated_names()?;
        }
        self.check_validity(step, seen)?;
        self.check_failure_is_real(step, seen)?;
        self.find_types(step, seen)?;
        self.find_inventions(step, seen);
        if is_last { Ok(()) } else { self.check_plans_empty(step, seen) }
    }

    /// Writes the step's configuration and variables, and switches the engine if the step says so.
    pub fn configure(&mut self, step: &Step) -> Result<Option<Ran>> {
        self.providers.begin_step(step, &self.runner.options.ran_with);
        self.logs.iter().try_for_each(|logs| logs.heading(&format!("step {:?}", step.name)))?;
        if let Some(spec) = &step.engine {
            self.workspace.engine = self.workspace.deadline.paused(|| self.runner.engine(spec))?;
            self.is_initialised = false;
        }
        self.stub.declare(&step.declarations);
        self.workspace.set_variables(&step.variables)?;
        let last = self.use_configuration(&step.configuration);
        let has_providers = last.is_ok() && self.is_initialised && !self.providers.is_empty();
        let learnt = if has_providers { self.note_sensitive_arguments() } else { Ok(()) };
        self.note_working_copy(step);
        learnt.and(last)
    }

    /// Whether the case, once it has this configuration too, has a provider other than the stub.
    pub fn needs_a_real_provider(&self, configuration: &Configuration) -> bool {
        let mut table = self.provider_table.clone();
        table.require(configuration.requirements.providers.clone());
        table.real().next().is_some()
    }

    /// Returns the engine's last command, if it had to be launched at all.
    pub fn use_configuration(&mut self, configuration: &Arc<Configuration>) -> Result<Option<Ran>> {
        let is_new = self.workspace.write_configuration(configuration)? || !self.is_initialised;
        self.is_initialised = false;
        let mut last = if is_new { self.gather_requirements(configuration)? } else { None };
        if last.as_ref().is_some_and(|got| !got.succeeded) {
            return Ok(last);
        }
        if self.provide()? || is_new {
            last = self.install_direct_providers()?.or(last);
        }
        self.is_initialised = last.as_ref().is_none_or(|ran| ran.succeeded);
        Ok(last)
    }

    /// Enters the configuration's providers in the table. Returns the engine's `get`, if it ran.
    fn gather_requirements(&mut self, configuration: &Configuration) -> Result<Option<Ran>> {
        let engine = self.workspace.engine.id.release();
        let mut requirements = configuration.requirements_of(&engine, &[])?;
        let mut sources = requirements.providers.keys();
        // `init` installs local modules too.
        let will_init = sources.any(|source| self.serving_of(source) == Serving::Direct);
        let mut got = None;
        if requirements.has_remote_modules || requirements.has_modules && !will_init {
            if !got.insert(self.workspace.get()?).succeeded {
                return Ok(got);
            }
            requirements =
                configuration.requirements_of(&engine, &self.workspace.module_folders()?)?;
        }
        self.prepare_simulation(configuration, &mut requirements)?;
        self.ownership.has_provisioners |= requirements.has_provisioners;
        self.require_providers(requirements);
        self.providers.served.forget_schemas();
        Ok(got)
    }
}
