//! A simulated session: which of its providers are simulated, and how they are served.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::load::is_module_file;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, ProviderBuild, ProviderSource, Value};
use tfprobe_results::Simulated;
use tfprobe_simulator::{
    Cloud, Doubts, REMOTE_STATE, RUNS_PROGRAMS, Redirect, Settings, Simulator, TFE_OUTPUTS,
};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;
use tfprobe_system::sandbox::Sandbox;
use tfprobe_system::toolchain::ProviderPackage;

use super::{Session, Summary};
use crate::configuration::{Configuration, Requirements, files_outside};
use crate::providers::{Serving, is_called};
use crate::serving::ServedProvider;
use crate::simulation::{ProviderSandbox, Surroundings, leave_out_provisioners, without_logs};
use crate::{Lab, Needs, Simulate};

pub(super) const WRITES_FILES: &str = "local";

pub(super) struct Simulation {
    choice: Simulate,
    /// Whether even the providers that reach no service are simulated, because the state's objects are real.
    pub covers_local_providers: bool,
    /// Whether the result of an `external` program may have to be invented.
    pub covers_programs: bool,
    /// Whether the provider `local` is simulated, because one of its files lies outside the session.
    pub covers_files: bool,
    pub sandbox: Arc<Sandbox>,
    pub cloud: Arc<Cloud>,
    /// The providers' doubts about the session's own plans. Each planner has its own.
    pub doubts: Arc<Doubts>,
    pub providers: BTreeMap<ProviderSource, SimulatedProvider>,
    /// The resource and data source types of every configuration so far, and so of the state too.
    /// Only their schemas are served.
    pub types: BTreeSet<String>,

    mocked_types: BTreeSet<String>,
    warnings: BTreeSet<String>,
    /// Whether an error of the last command that failed had to do with an invented value.
    pub has_blamed_an_invention: bool,
}

pub(crate) struct SimulatedProvider {
    pub simulator: Arc<Simulator>,
    processes: Processes,
}

impl SimulatedProvider {
    /// Offers it to engines at one more socket. `doubts` gets those about their plans.
    pub fn serve(&self, lab: &Lab, socket: &Path, doubts: &Arc<Doubts>) -> Result<ServedProvider> {
        let (simulator, doubts) = (self.simulator.clone(), doubts.clone());
        let connect = move || ready(Ok(simulator.connect(&doubts)));
        ServedProvider::start(lab.runtime.handle(), socket, self.simulator.protocol(), connect)
    }
}

impl Lab {
    pub(crate) fn simulate(
        &self,
        source: &ProviderSource,
        (package, build): (&ProviderPackage, &ProviderBuild),
        surroundings: Surroundings,
        cloud: Arc<Cloud>,
        deadline: &Deadline,
    ) -> Result<SimulatedProvider> {
        let (runtime, program) = (self.runtime.handle(), self.providers.program(package)?);
        let processes = Processes(ProviderSandbox::new(
            self.sandbox()?,
            runtime.clone(),
            program,
            surroundings,
        ));
        let started = Simulator::new(Settings {
            source: source.full_names().swap_remove(0),
            version: build.version.as_ref().map(ToString::to_string),
            sandbox: processes.0.clone(),
            schema_cache: build
                .sha256
                .as_ref()
                .map(|it| self.cache.root().join("schemas").join(it)),
            cloud,
        });
        let simulator = deadline.block_on(runtime, started)?.map_err(Error::new)?;
        Ok(SimulatedProvider { simulator, processes })
    }
}

/// Ends a provider's processes when it is dropped, without waiting for its connections to go.
struct Processes(Arc<ProviderSandbox>);

impl Drop for Processes {
    fn drop(&mut self) {
        self.0.end_all();
    }
}

impl Simulation {
    fn new(lab: &Lab, choice: Simulate, needs: &Needs) -> Result<Self> {
        let mocks = needs.mocks.as_ref().unwrap_or(&lab.mocks);
        if !lab.options.attachments.0.is_empty() {
            bail!("a simulation cannot use --attach: that provider would run outside its sandbox");
        }
        Ok(Self {
            choice,
            covers_local_providers: false,
            covers_files: false,
            covers_programs: !lab.sandbox()?.is_sealed(),
            sandbox: lab.sandbox()?,
            cloud: Cloud::below(needs.upstream.clone(), mocks.all.clone()),
            mocked_types: mocks.all.iter().map(|mock| mock.type_name.clone()).collect(),
            doubts: Arc::default(),
            providers: BTreeMap::new(),
            types: BTreeSet::new(),

            warnings: mocks.warnings.clone(),
            has_blamed_an_invention: false,
        })
    }

    pub fn covers(&self, source: &ProviderSource) -> bool {
        match &self.choice {
            _ if source.name == RUNS_PROGRAMS && self.covers_programs => true,
            _ if source.name == WRITES_FILES && self.covers_files => true,
            Simulate::All => self.covers_local_providers || !source.reach().is_local(),
            Simulate::Named(names) => names.iter().any(|name| is_called(source, name)),
        }
    }

    pub fn has_providers(&self) -> bool {
        !self.providers.is_empty()
    }

    pub fn end_processes(&self) {
        self.providers.values().for_each(|it| it.processes.0.end_all());
    }

    /// Enters the simulated providers and the notes in the summary.
    pub fn summarise(&self, lab: &Lab, summary: &mut Summary) {
        let providers = self.providers.keys().map(ToString::to_string).collect();
        summary.simulated = Some(Simulated {
            providers,
            flags: lab.options.simulation.flags(),
            from_state: self.covers_local_providers,
        });
        let is_known = |name: &str| {
            [REMOTE_STATE, TFE_OUTPUTS].contains(&name)
                || self.providers.values().any(|it| it.simulator.has_type(name))
        };
        let mocked = self.mocked_types.iter().map(String::as_str);
        let unknown =
            BTreeSet::from_iter(mocked.filter(|it| self.has_providers() && !is_known(it)));
        summary.warnings.extend((!unknown.is_empty()).then(|| {
            let names = Vec::from_iter(unknown).join(", ");
            format!("no simulated provider has these types, so their mocks were not used: {names}")
        }));
        summary.warnings.extend(self.warnings.iter().cloned().chain(self.cloud.take_notes()));
    }
}

impl Session<'_> {
    /// Puts every later command but the downloads into the sandbox. No provider may have run yet.
    pub fn start_simulation(&mut self, choice: Simulate) -> Result<()> {
        let simulation = Simulation::new(self.lab, choice, &self.needs)?;
        self.workspace.confinement = Some(simulation.sandbox.offline(&self.writable_folders())?);
        self.simulation = Some(simulation);
        self.announce_addresses();
        Ok(())
    }

    fn writable_folders(&self) -> Vec<PathBuf> {
        let logs = self.logs.as_ref().map(|_| self.folder.with_extension("logs"));
        [self.folder.clone(), self.sockets.clone()].into_iter().chain(logs).collect()
    }

    /// Refuses a plan that would write a file outside the session. Not every machine's sandbox could stop
    /// that, and where one can, this says more clearly what is wrong.
    pub(super) fn check_simulated_files(&self, plan: &Plan) -> Result<()> {
        let is_faked = |address: &Address| {
            let entry = plan.resource_changes.iter().find(|entry| entry.address == *address);
            entry.is_some_and(|entry| self.cloud_of(entry.provider.as_ref()).is_some())
        };
        let Some(simulation) = &self.simulation else { return Ok(()) };
        let outside = files_outside(plan, &self.workspace.root(), &self.folder);
        // A name that is still unknown may well be inside, and a sealed sandbox stops it if not.
        let may_wait =
            |address: &Address| simulation.sandbox.is_sealed() && has_unknown_name(plan, address);
        match outside.into_iter().find(|address| !is_faked(address) && !may_wait(address)) {
        Some(address) => Err(Error::new(format!(
            "it has a file that is not known to be in the working copy, {address}, so nothing was applied"
        )).help("a simulation writes only in its own folders; start the name with `${path.module}`")),
        None => Ok(()),
    }
    }

    /// What keeps a provider that runs for real from acting outside a simulated session.
    pub(super) fn local_provider_rules(&self) -> Option<(Arc<Cloud>, Redirect)> {
        let (root, folder) = (self.workspace.root(), self.folder.clone());
        let redirect = move |path: &str| {
            let real = files::resolved(&root, Path::new(path))?;
            (!real.starts_with(&folder))
                .then(|| folder.join("outside").join(real.strip_prefix("/").unwrap_or(&real)))
        };
        Some((self.simulation.as_ref()?.cloud.clone(), Arc::new(redirect)))
    }

    /// Readies the working copy, whose modules have all been fetched, for a simulation.
    pub(super) fn prepare_simulation(
        &mut self,
        configuration: &Configuration,
        requirements: &mut Requirements,
    ) -> Result<()> {
        let Some(simulation) = &mut self.simulation else { return Ok(()) };
        if !simulation.sandbox.is_sealed() && requirements.types.contains("local_command") {
            bail!("a local_command is not run, since this machine cannot keep it from your files");
        }
        let may_skip_programs = simulation.covers_programs || simulation.covers_local_providers;
        if may_skip_programs && requirements.types.contains(RUNS_PROGRAMS) {
            let mut sums = configuration.checksums()?;
            sums.retain(|(path, _)| !is_module_file(path.rsplit('/').next().unwrap_or(path)));
            simulation.cloud.set_program_digest(files::digest(serde_json::json!(sums).to_string()));
        }
        simulation.types.extend(requirements.types.iter().cloned());
        for provider in simulation.providers.values() {
            provider.simulator.keep_types(simulation.types.iter().cloned());
        }
        let is_cut_off = |it: &&ProviderSource| it.talks_to_a_cluster() && !simulation.covers(it);
        if let Some(source) = requirements.providers.keys().find(is_cut_off) {
            return Err(Error::new(format!("{source} cannot reach a cluster in a simulated case"))
                .help("simulate it too, or write `simulate = true`"));
        }
        if std::mem::take(&mut requirements.has_provisioners) {
            let folders = [self.workspace.module_folders()?, vec![self.workspace.root()]].concat();
            let notes = leave_out_provisioners(&folders)?.into_iter();
            let note = |holder| format!("the provisioners of {holder} were left out");
            simulation.warnings.extend(notes.map(note));
        }
        Ok(())
    }

    /// A misspelt name would leave the provider that was meant unsimulated.
    pub fn check_simulated_names(&self) -> Result<()> {
        let Some(Simulation { choice: Simulate::Named(names), .. }) = &self.simulation else {
            return Ok(());
        };
        let sources = Vec::from_iter(self.provider_table.real().map(|(source, _)| source));
        match names.iter().find(|name| !sources.iter().any(|it| is_called(it, name))) {
            None => Ok(()),
            Some(name) => Err(Error::new(format!("simulate: the case has no provider `{name}`"))
                .suggest(name, sources.iter().map(|it| &it.name))),
        }
    }

    pub(super) fn serve_simulated(
        &mut self,
        source: &ProviderSource,
        build: (&ProviderPackage, &ProviderBuild),
        socket: &Path,
    ) -> Result<ServedProvider> {
        let writable_folders = self.writable_folders();
        let Some(simulation) = &mut self.simulation else { bail!("the case is not simulated") };
        let surroundings = Surroundings {
            writable_folders,
            working_folder: self.workspace.root(),
            own_folder: self.folder.join("simulated").join(socket.file_name().unwrap_or_default()),
            temporary_folder: self.sockets.clone(),
            log: self.logs.as_ref().map(|logs| logs.of_provider(source)),
            tuning: if self.logs.is_some() { Vec::new() } else { without_logs(&source.name) },
        };
        let (cloud, deadline) = (simulation.cloud.clone(), &self.workspace.deadline);
        let provider = self.lab.simulate(source, build, surroundings, cloud, deadline)?;
        provider
            .simulator
            .check_mocks()
            .map_err(|problem| Error::new(problem).context("--mock"))?;
        provider.simulator.keep_types(simulation.types.iter().cloned());
        let served = provider.serve(self.lab, socket, &simulation.doubts)?;
        simulation.providers.insert(source.clone(), provider);
        Ok(served)
    }

    pub fn is_simulated(&self) -> bool {
        self.simulation.is_some()
    }

    /// Whether any provider has been simulated so far. In a simulation, local ones still run for real.
    pub fn has_simulated_providers(&self) -> bool {
        self.simulation.as_ref().is_some_and(Simulation::has_providers)
    }

    /// The simulated cloud, which knows what it has invented.
    pub fn cloud(&self) -> Option<&Cloud> {
        self.simulation.as_ref().map(|simulation| &*simulation.cloud)
    }

    /// The session's cloud, if this provider is simulated in it.
    pub(super) fn cloud_of(&self, provider: Option<&ProviderSource>) -> Option<&Cloud> {
        let is_simulated = self.provider_table.serving(provider) == Serving::Simulated;
        self.simulation.as_ref().filter(|_| is_simulated).map(|it| &*it.cloud)
    }
}

fn has_unknown_name(plan: &Plan, address: &Address) -> bool {
    let mut entries = plan.resource_changes.iter().filter(|entry| entry.address == *address);
    entries.any(|entry| {
        ["filename", "output_path"]
            .iter()
            .any(|name| entry.change.after.get(name).is_some_and(Value::is_unknown))
    })
}
