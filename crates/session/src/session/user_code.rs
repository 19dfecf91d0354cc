//! Gets a user's own code to plan as it is: gives it a state, values for the variables that it lacks,
//! and invented values in the shapes that it needs. `lessons` learns the rest from the engine's errors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_config::eval::Environment;
use tfprobe_config::load::ModuleFiles;
use tfprobe_config::tree::Definitions;
use tfprobe_model::{Address, Constraint, ProviderSource, Value};
use tfprobe_plugin::{Protocol, Served};
use tfprobe_results::Diagnostic;
use tfprobe_simulator::{
    OutputsProvider, Phase, REMOTE_STATE, Shape, TFE_OUTPUTS, invent_variable,
};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::Session;
use crate::configuration::{Configuration, DroppedMajor, Gap, Requirements};
use crate::engine::{GivenState, last_begun};
use crate::serving::{ServedProvider, ServedProviders};
use crate::setup::Setup;
use crate::simulation::{
    Indexes, OUTPUTS_PROVIDER, OVERRIDE_FILE, Overrides, Shapes, leave_out_imports,
};

/// A shorter string of a state could as well be one of the reports' own words.
const SHORTEST_PRIVATE: usize = 8;

/// A reference that an error is about, and what the engine says of its value.
type ValueInError = (String, String);

/// How a session has adapted to the user's code so far.
#[derive(Default)]
pub(super) struct Adaptation {
    pub given_state: Option<Arc<GivenState>>,
    pub overrides: Overrides,
    pub indexes: Indexes,
    /// The blocks that have to be applied before the rest can be planned, in order.
    pub stages: Vec<Vec<Address>>,
    /// How many of the stages have been applied.
    pub stages_done: usize,
    /// The versions that suit the old side, for each provider whose newest one does not.
    pub older_versions: BTreeMap<ProviderSource, Constraint>,
    /// `Some` if the new side may turn to those too. It has each major version that the new side failed with.
    pub unfit_for_new_side: Option<Vec<String>>,
    pub invented_variables: BTreeMap<String, Value>,
    /// The errors of the last command that failed, and what it said of the values in them.
    pub failure: Option<(Vec<Diagnostic>, Vec<ValueInError>)>,
    pub is_on_new_side: bool,
    /// The providers that the session's own stands in for.
    stood_in_for: BTreeSet<ProviderSource>,
    override_files: Vec<PathBuf>,
}

/// Returns a value that the variable of this name in this configuration accepts, given a first try.
pub type Acceptable<'a> = &'a dyn Fn(&Configuration, &str, Value) -> Value;

impl Session<'_> {
    /// Says that what is loaded from now on is the user's own code, whose old side is taken to have
    /// worked. No provider may have run yet. With a state, the session has to be a simulated one.
    pub fn adapt_to_user_code(&mut self, given_state: Option<Arc<GivenState>>) {
        let overrides =
            Overrides { simulates_remote_state: self.is_simulated(), ..Overrides::default() };
        if let Some((given, simulation)) = given_state.as_ref().zip(self.simulation.as_mut()) {
            simulation.covers_local_providers = true;
            simulation.cloud.start_from(&given.state);
            simulation.types.extend(
                given
                    .state
                    .instances
                    .iter()
                    .chain(&given.state.reads)
                    .map(|stored| stored.address.type_name().to_owned()),
            );
            // Nothing could be read that the state does not have.
            self.workspace.never_refreshes = true;
            let stored = given
                .state
                .instances
                .iter()
                .chain(&given.state.reads)
                .map(|stored| &stored.attributes);
            let mut pending = Vec::from_iter(stored.chain(given.state.outputs.values()));
            while let Some(value) = pending.pop() {
                pending.extend(value.children().map(|(_, part)| part));
                if value.as_str().is_some_and(|text| text.len() >= SHORTEST_PRIVATE) {
                    self.secrets.met.add_private(value);
                }
            }
        }
        self.adaptation = Some(Adaptation { given_state, overrides, ..Adaptation::default() });
        self.enter_side(false);
    }

    /// Has the old side take a provider of the major version that the new side drops. Returns whether
    /// such a build can be had.
    pub fn start_with(&mut self, dropped: &DroppedMajor) -> bool {
        let is_at_hand = self.find_build(&dropped.source, &dropped.versions, None).is_ok();
        let Some(adaptation) = self.adaptation.as_mut().filter(|_| is_at_hand) else {
            return false;
        };
        adaptation.older_versions.insert(dropped.source.clone(), dropped.versions.clone());
        true
    }

    /// Lets both sides take older providers if the new side does not plan with the newest ones. That
    /// suits a module, whose callers choose the versions.
    pub fn allow_older_providers_for_new_side(&mut self) {
        self.adaptation
            .iter_mut()
            .for_each(|adaptation| adaptation.unfit_for_new_side = Some(Vec::new()));
    }

    pub fn providers_unfit_for_new_side(&self) -> Vec<Gap> {
        let unfit = self
            .adaptation
            .iter()
            .flat_map(|adaptation| adaptation.unfit_for_new_side.iter().flatten());
        let reason =
            "the new module allows it, and does not plan with it, so both sides got an older one";
        unfit.map(|provider| Gap::new(provider, reason)).collect()
    }

    /// Says whose fault a provider's error is from now on.
    pub fn enter_side(&mut self, is_new: bool) {
        let Some(adaptation) = &mut self.adaptation else { return };
        adaptation.is_on_new_side = is_new;
        self.cloud()
            .into_iter()
            .for_each(|cloud| cloud.enter(if is_new { Phase::NewSide } else { Phase::OldSide }));
    }

    pub fn given_state(&self) -> Option<&GivenState> {
        self.adaptation.as_ref()?.given_state.as_deref()
    }

    /// The root variables whose values were invented.
    pub fn invented_variables(&self) -> BTreeMap<String, Value> {
        self.adaptation
            .iter()
            .flat_map(|adaptation| adaptation.invented_variables.clone())
            .collect()
    }

    /// Decodes the working copy's modules, with those of `instead` in place of the local ones.
    pub(super) fn definitions(&self, instead: Option<&Configuration>) -> Result<Definitions> {
        let files = ModuleFiles::in_folder(&self.workspace.root())
            .map_err(Error::new)?
            .without_file(OVERRIDE_FILE);
        let texts = instead.map(Configuration::sources).unwrap_or_default();
        Ok(Definitions::of_files(&files, &texts, &self.workspace.engine.id.release()))
    }

    /// Tells the cloud how a setup, or else the working copy, uses its objects. Returns the shape of
    /// each required variable to which the setup gives no value.
    pub(super) fn learn_shapes(&self, setup: Option<&Setup>) -> Result<Vec<(String, Shape)>> {
        let mut lacking =
            setup.map(|setup| setup.configuration.required_variables()).unwrap_or_default();
        lacking.retain(|name| setup.is_some_and(|setup| !setup.gives(name)));
        if lacking.is_empty() && self.cloud().is_none() {
            return Ok(Vec::new());
        }
        let type_of = |is_data_source, type_name: &str| {
            let mut providers =
                self.simulation.iter().flat_map(|simulation| simulation.providers.values());
            providers.find_map(|provider| provider.simulator.type_of(is_data_source, type_name))
        };
        let root = self.definitions(setup.map(|setup| &*setup.configuration))?;
        let indexes = self
            .adaptation
            .as_ref()
            .map(|adaptation| adaptation.indexes.clone())
            .unwrap_or_default();
        let environment = Environment::new(self.workspace.engine.id.release());
        let shapes = Shapes::of(&root, &type_of, &indexes, &environment);
        if let Some(cloud) = self.cloud() {
            shapes.of_objects().into_iter().for_each(|(is_data_source, name, shape)| {
                cloud.add_shape(is_data_source, name, shape)
            });
        }
        Ok(lacking.into_iter().map(|name| (name.clone(), shapes.of_root_variable(&name))).collect())
    }

    /// Readies the loaded setup, which is the old side, for its first plan. Whatever is invented for it
    /// suits the `later` setups too, so that it need not change between the sides.
    pub fn prepare_old_side(&mut self, later: &[&Setup], acceptable: Acceptable) -> Result<()> {
        let (Some(adaptation), Some(old)) = (&self.adaptation, &self.loaded) else { return Ok(()) };
        if let Some(given) = &adaptation.given_state {
            self.workspace.restore_state(Some(&given.saved), |_| true)?;
        }
        let mut variables = BTreeMap::<String, (Shape, &Configuration)>::new();
        for setup in [old].into_iter().chain(later.iter().copied()) {
            for (name, used) in self.learn_shapes(Some(setup))? {
                let (shape, _) =
                    variables.entry(name).or_insert((Shape::Any, &setup.configuration));
                *shape = std::mem::take(shape).and(used);
            }
        }
        let invent = |(name, (shape, configuration)): (String, (Shape, &Configuration))| {
            let value = acceptable(configuration, &name, invent_variable(&name, &shape));
            (name, value)
        };
        let (invented, old) = (variables.into_iter().map(invent).collect(), old.clone());
        if let Some(adaptation) = &mut self.adaptation {
            adaptation.invented_variables = invented;
        }
        let old = self.with_invented_variables(&old);
        self.workspace.set_variables(&old.variables)?;
        self.loaded = Some(old);
        Ok(())
    }

    pub(super) fn with_invented_variables(&self, setup: &Setup) -> Setup {
        let mut invented = self.invented_variables();
        if !invented.is_empty() {
            let required = setup.configuration.required_variables();
            invented.retain(|name, _| required.contains(name) && !setup.gives(name));
        }
        invented.extend(setup.variables.clone());
        Setup { variables: invented, ..setup.clone() }
    }

    /// Has the saved plan stand for the old side's last apply, without applying it.
    pub fn take_plan_for_applied(&mut self) -> Result<()> {
        self.accept_loaded(Some(self.recorder.planned()?.plan.clone()));
        Ok(())
    }

    /// An override of a block that the next configuration lacks would be an error. Returns whether there were any.
    pub(super) fn remove_override_files(&mut self) -> bool {
        let paths =
            self.adaptation.iter_mut().flat_map(|adaptation| adaptation.override_files.drain(..));
        paths.filter(|path| std::fs::remove_file(path).is_ok()).count() > 0
    }

    pub(super) fn write_override_files(&mut self) -> Result<()> {
        let Some(Adaptation { overrides, .. }) = &self.adaptation else { return Ok(()) };
        let needs_none = Overrides {
            simulates_remote_state: overrides.simulates_remote_state,
            ..Overrides::default()
        } == *overrides
            && self
                .simulation
                .as_ref()
                .is_none_or(|simulation| !simulation.types.contains(REMOTE_STATE));
        if needs_none {
            return Ok(());
        }
        let mut written = Vec::new();
        for (folder, text) in overrides.files(&self.definitions(None)?) {
            let path = self.workspace.root().join(folder).join(OVERRIDE_FILE);
            files::write(&path, text)?;
            written.push(path);
        }
        self.adaptation
            .iter_mut()
            .for_each(|adaptation| adaptation.override_files.append(&mut written));
        Ok(())
    }

    /// Adapts a working copy whose modules have all been fetched, and what it asks of the session.
    pub(super) fn adapt_working_copy(&mut self, requirements: &mut Requirements) -> Result<()> {
        self.write_override_files()?;
        let (Some(adaptation), Some(simulation)) = (&mut self.adaptation, &self.simulation) else {
            return Ok(());
        };
        if std::mem::take(&mut requirements.has_imports) {
            leave_out_imports(&self.workspace.root())?;
        }
        let stored = adaptation
            .given_state
            .iter()
            .flat_map(|given| given.state.instances.iter().chain(&given.state.reads));
        for source in stored
            .filter_map(|stored| stored.provider.as_ref())
            .filter(|source| !source.is_built_in())
        {
            requirements.providers.entry(source.clone()).or_default();
        }
        let tfe = ProviderSource::implied_by("tfe");
        let mut of_tfe = simulation.types.iter().filter(|name| name.starts_with("tfe_"));
        let mut needed = Vec::from_iter(
            simulation
                .types
                .contains(REMOTE_STATE)
                .then(|| ProviderSource::implied_by(OUTPUTS_PROVIDER)),
        );
        if of_tfe.all(|name| name == TFE_OUTPUTS) && requirements.providers.remove(&tfe).is_some() {
            needed.push(tfe);
        }
        let known = adaptation.stood_in_for.len();
        adaptation.stood_in_for.extend(needed);
        if adaptation.stood_in_for.len() > known {
            self.serve_outputs(&self.providers.served, &format!("outputs{known}"))?;
        }
        Ok(())
    }

    /// Serves other roots' outputs, on sockets whose names start with `name`.
    pub(super) fn serve_outputs(&self, served: &ServedProviders, name: &str) -> Result<()> {
        let Some((adaptation, simulation)) = self.adaptation.as_ref().zip(self.simulation.as_ref())
        else {
            return Ok(());
        };
        for source in &adaptation.stood_in_for {
            let (socket, cloud) =
                (self.sockets.join(format!("{name}-{}", source.name)), simulation.cloud.clone());
            let connect =
                move || std::future::ready(Ok(Served(OutputsProvider::new(cloud.clone()))));
            served.insert(
                source,
                ServedProvider::start(self.lab.runtime.handle(), &socket, Protocol::V6, connect)?,
            );
        }
        Ok(())
    }

    /// Lets a mock be for one address, which only the engine's stream tells.
    pub(super) fn announce_addresses(&mut self) {
        let Some(cloud) = self.cloud().filter(|cloud| cloud.has_overrides()) else { return };
        let engine = self.workspace.control.clone();
        cloud.ask_for_addresses(move || {
            last_begun(&engine.stdout_tail()).map(|(_, address)| address)
        });
        self.workspace.is_always_serial = true;
    }
}
