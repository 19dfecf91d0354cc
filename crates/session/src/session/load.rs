//! Puts a configuration, its variables, its modules and its providers in place.

use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_results::{EngineId, Phase};
use tfprobe_system::error::Result;

use super::Session;
use crate::configuration::Configuration;
use crate::engine::CommandOutput;
use crate::providers::Serving;
use crate::setup::Setup;

/// A variable that a setup gives, and that no file which its engine reads declares.
pub struct UnreadVariable {
    /// The position of the setup that first gives the value.
    pub position: usize,
    pub name: String,
    pub engine: EngineId,
}

impl Session<'_> {
    /// Makes this the setup that later commands work with. Returns whether the engine could install
    /// its modules and providers.
    pub fn load(&mut self, setup: &Setup) -> Result<bool> {
        let setup = &self.with_invented_variables(setup);
        self.is_initialised &= !self.remove_override_files();
        if let Some(applied) = &self.applied {
            applied.keep_fetched_modules(&self.workspace, setup)?;
        }
        self.loaded = Some(setup.clone());
        self.providers.begin_load(setup, &self.lab.options.ran_with);
        if let Some(spec) = &setup.engine {
            self.workspace.engine = self.workspace.deadline.paused(|| self.lab.engine(spec))?;
            self.is_initialised = false;
        }
        self.stub.declare(&setup.declarations);
        self.workspace.set_variables(&setup.variables)?;
        let last = self.use_configuration(&setup.configuration);
        let has_providers = last.is_ok() && self.is_initialised && !self.providers.is_empty();
        let learnt = if has_providers { self.note_sensitive_arguments() } else { Ok(()) };
        // An error can quote a secret too, so they are noted before it is returned.
        self.note_working_copy(setup);
        learnt?;
        if self.adaptation.is_none() && self.is_initialised {
            self.learn_shapes(None)?;
        }
        Ok(last?.is_none_or(|output| self.record(Phase::State, output)))
    }

    /// Looks again at the state and the providers, after another program may have changed them.
    pub fn reload(&mut self) -> Result<()> {
        // A state that was removed or damaged is an error, which the engine would hide.
        self.workspace.state()?;
        self.providers.served.forget_schemas();
        if let Some(setup) = self.loaded.clone() {
            self.use_configuration(&setup.configuration)?
                .map(CommandOutput::or_error)
                .transpose()?;
        }
        Ok(())
    }

    /// Has the engine fetch a setup's modules, and returns their folders. No provider runs.
    pub fn fetch_modules(&mut self, setup: &Setup) -> Result<Vec<PathBuf>> {
        self.workspace.set_variables(&setup.variables)?;
        self.workspace.write_configuration(&setup.configuration)?;
        self.workspace.get()?.or_error()?;
        self.workspace.module_folders()
    }

    /// Finds a value that would reach no engine if these setups were loaded in order. A configuration
    /// is read before its engine is known, so it declares the variables of `.tf` and `.tofu` files alike.
    pub fn unread_variable(&mut self, setups: &[&Setup]) -> Result<Option<UnreadVariable>> {
        if !setups.iter().any(|setup| setup.configuration.has_tofu_files()) {
            return Ok(None);
        }
        let mut engine = self.workspace.engine.id.clone();
        let mut engines = Vec::new();
        for setup in setups {
            if let Some(spec) = &setup.engine {
                engine = self.workspace.deadline.paused(|| self.lab.engine(spec))?.id;
            }
            engines.push(engine.clone());
        }
        let is_read = |at: usize, name: &str| {
            !setups[at].configuration.read_by(&engines[at].release()).lacks_variable(name)
        };
        for (position, setup) in setups.iter().enumerate() {
            for (name, value) in &setup.variables {
                // A value holds from one setup to the next, and one of those has to read it.
                let holds = |at: &usize| setups[*at].variables.get(name) == Some(value);
                let is_new = position == 0 || !holds(&(position - 1));
                if is_new && !(position..setups.len()).take_while(holds).any(|at| is_read(at, name))
                {
                    let engine = engines[position].clone();
                    return Ok(Some(UnreadVariable { position, name: name.clone(), engine }));
                }
            }
        }
        Ok(None)
    }

    /// Whether the session, once it has this configuration too, has a provider other than the stub.
    pub(super) fn needs_a_real_provider(&self, configuration: &Configuration) -> bool {
        let mut table = self.provider_table.clone();
        table.require(configuration.requirements.providers.clone());
        table.real().next().is_some()
    }

    /// Writes the configuration, and installs its modules and providers. Returns the engine's last
    /// command, if it had to be launched at all.
    pub(super) fn use_configuration(
        &mut self,
        configuration: &Arc<Configuration>,
    ) -> Result<Option<CommandOutput>> {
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
    fn gather_requirements(
        &mut self,
        configuration: &Configuration,
    ) -> Result<Option<CommandOutput>> {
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
        self.adapt_working_copy(&mut requirements)?;
        self.ownership.has_provisioners |= requirements.has_provisioners;
        self.require_providers(requirements);
        self.providers.served.forget_schemas();
        Ok(got)
    }
}
