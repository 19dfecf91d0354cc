//! Reads and edits the state, and checks it against the providers' own account of an apply.

use std::collections::BTreeMap;

use tfprobe_model::{Address, Value};
use tfprobe_results::{Diagnostic, Phase, Severity, hidden};
use tfprobe_system::error::{Context, Error, Result};

use super::Session;
use crate::engine::StateCommand;
use crate::witness;

/// An object that was imported afresh into a copy of the state.
#[derive(Clone, Debug)]
pub enum Reimported {
    As(Value),
    /// The engine's errors.
    Failed(Vec<Diagnostic>),
}

impl Session<'_> {
    /// Reads the state file again, for [`Self::state`].
    pub fn read_state(&mut self) -> Result<()> {
        self.state = self.workspace.state()?;
        Ok(())
    }

    /// Returns whether the engine succeeded.
    pub fn change_state(&mut self, command: &StateCommand) -> Result<bool> {
        self.ownership.before_state_command(command);
        if self.applied.is_none() {
            self.accept_loaded(None);
        }
        if let StateCommand::Taint(address) = command
            && self.is_as_last_applied()
            && self.workspace.mark_tainted(address)?
        {
            return Ok(true);
        }
        self.recorder.calls.expect(command);
        let output = self.workspace.change_state(command)?;
        Ok(self.record(Phase::State, output))
    }

    /// Whether this engine has applied the loaded source, and so would not refuse it in any command.
    fn is_as_last_applied(&self) -> bool {
        self.applied.as_ref().zip(self.loaded.as_ref()).is_some_and(|(applied, loaded)| {
            applied.plan.is_some() && applied.has_source_of(loaded) && loaded.engine.is_none()
        })
    }

    /// Records the state that the commands so far have left, whether or not they succeeded. It is an
    /// error if the providers' journals disagree with what the engine says that it applied.
    pub fn settle(&mut self) -> Result<()> {
        let before = std::mem::replace(&mut self.state, self.workspace.state()?);
        let recorder = &mut self.recorder;
        recorder.calls.learn_state(&self.state, &self.provider_table);
        let current = self.state.current();
        let tainted = current.values().filter(|instance| instance.tainted);
        recorder.observation.tainted = tainted.map(|instance| instance.address.clone()).collect();
        for (name, value) in &self.state.outputs {
            recorder.observation.outputs.insert(name.clone(), hidden(value));
            if value.is_sensitive() {
                self.secrets.met.add_value(value);
            }
        }

        let Some(planned) = &mut recorder.planned else { return Ok(()) };
        let earlier = before.current();
        for change in planned.observed.objects.iter_mut().map(|object| &mut object.change) {
            if let Some(instance) = current.get(&change.address).or(earlier.get(&change.address)) {
                change.dependencies.extend(instance.dependencies.iter().cloned());
            }
            change.dependencies.sort();
            change.dependencies.dedup();
        }
        if !planned.was_applied {
            return Ok(());
        }
        if recorder.observation.failed.is_none() {
            let (plan, table) = (&mut planned.observed, &self.provider_table);
            let is_alone = !self.ownership.has_provisioners;
            witness::compare(plan, &recorder.calls.journal, &self.state, table)?;
            witness::compare_unnamed(plan, &recorder.calls, &self.state, table, is_alone)?;
        }
        if planned.observed.may_produce_secrets() {
            self.recorder.instances = Some(self.instance_values()?);
        }
        self.keep_secrets_whole();
        Ok(())
    }

    /// Returns each instance of the state as the engine shows it, with its secrets marked.
    pub fn instance_values(&mut self) -> Result<BTreeMap<Address, Value>> {
        if let Some(known) = self.recorder.instances.take() {
            return Ok(known);
        }
        let instances = self.show_instances()?;
        if let Some(planned) = &self.recorder.planned {
            for secret in planned.observed.secrets_in(&instances) {
                self.secrets.met.add_value(&secret);
            }
        }
        self.keep_secrets_whole();
        Ok(instances)
    }

    fn show_instances(&mut self) -> Result<BTreeMap<Address, Value>> {
        let mut instances = BTreeMap::new();
        if self.state.instances.is_empty() && self.state.reads.is_empty() {
            return Ok(instances);
        }
        let shown = self.workspace.show_state()?;
        // An engine refuses to show an object that has another schema version than its provider.
        // The secrets in it were noted when it was written.
        if !shown.succeeded && !self.has_written_whole_state() {
            let stored = self.state.instances.iter().chain(&self.state.reads);
            for instance in stored.filter(|instance| !instance.deposed) {
                let values = instance.attributes_shaped_like(Value::MISSING);
                instances.insert(instance.address.clone(), values);
            }
            return Ok(instances);
        }
        for resource in
            shown.or_error().context("cannot read the state")?.shown_state()?.resources()
        {
            self.secrets.note_marked(&resource.values);
            if !resource.deposed {
                instances.insert(resource.address.clone(), resource.values.clone());
            }
        }
        Ok(instances)
    }

    /// Whether the providers now in use have just written every object of the state.
    fn has_written_whole_state(&self) -> bool {
        let planned = self.recorder.planned.as_ref();
        planned.is_some_and(|planned| planned.was_applied && !planned.is_targeted)
            && !self.has_failed()
    }

    /// Imports an object afresh into a copy of the state. Nothing is recorded.
    pub fn reimport(&mut self, address: &Address, id: &str) -> Result<Reimported> {
        let output = self.workspace.import_into_a_copy(address, id);
        self.forget_calls();
        let mut output = output?;
        if !output.succeeded {
            output.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
            return Ok(Reimported::Failed(output.diagnostics));
        }
        let shown = self.workspace.show_state_copy()?.or_error()?.shown_state()?;
        let imported = shown
            .resources()
            .find(|resource| resource.address == *address && !resource.deposed)
            .ok_or_else(|| Error::new("the import left nothing in the state"))?;
        self.secrets.note_marked(&imported.values);
        Ok(Reimported::As(imported.values.clone()))
    }
}
