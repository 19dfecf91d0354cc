//! Removes the real objects that a provider made and that no state has, because a fault kept the
//! engine from hearing of them or from saving them.

use tfprobe_model::state::{StateFile, StoredInstance};
use tfprobe_model::{ProviderSource, Value};
use tfprobe_plugin::{Call, CreatedObject};
use tfprobe_system::error::{Result, bail};

use super::Session;
use crate::attribution::could_be_same;

#[derive(Clone)]
pub(super) struct Orphan {
    provider: ProviderSource,
    type_name: String,
    state: Value,
    object: CreatedObject,
}

impl Orphan {
    fn could_be(&self, instance: &StoredInstance) -> bool {
        instance.address.type_name() == self.type_name
            && could_be_same(&self.state, &instance.attributes)
    }

    fn describe(&self) -> String {
        match self.state.get("id").and_then(Value::as_str) {
            Some(id) => format!("the {} with the id {id:?}", self.type_name),
            None => format!("a {}", self.type_name),
        }
    }
}

/// Drops each object that an instance stands for. An instance stands for one object at most.
fn without_tracked(mut orphans: Vec<Orphan>, mut instances: Vec<&StoredInstance>) -> Vec<Orphan> {
    orphans.retain(|orphan| {
        let tracked = instances.iter().position(|instance| orphan.could_be(instance));
        tracked.map(|position| instances.swap_remove(position)).is_none()
    });
    orphans
}

impl Session<'_> {
    /// Notes what the calls of an apply with a fault have made, unless its state has that.
    pub(super) fn note_orphans(&mut self, calls: &[(ProviderSource, Call)], state: &StateFile) {
        let is_real = |provider| self.simulation.is_none() && !self.keeps_nothing(Some(provider));
        let created = calls.iter().filter(|(provider, _)| is_real(provider)).filter_map(
            |(provider, call)| {
                Some(Orphan {
                    provider: provider.clone(),
                    type_name: call.type_name.clone(),
                    state: call.after.clone(),
                    object: call.created.clone()?,
                })
            },
        );
        let orphans = without_tracked(created.collect(), state.instances.iter().collect());
        for orphan in &orphans {
            self.ownership.note_created(&orphan.type_name, &orphan.state);
        }
        self.orphans.extend(orphans);
    }

    /// Deletes the orphans, newest first, and keeps those that it could not. One that a later step
    /// has brought into the state is left to the engine.
    pub(super) fn remove_orphans(&mut self) {
        if self.orphans.is_empty() {
            return;
        }
        let state = self.workspace.state().unwrap_or_default();
        let not_ours = self.ownership.not_ours(&state);
        let ours = state.instances.iter().filter(|instance| !not_ours.contains(&instance.address));
        let orphans = without_tracked(std::mem::take(&mut self.orphans), ours.collect());
        for orphan in orphans.into_iter().rev() {
            if !self.providers.served.delete(
                &orphan.provider,
                &orphan.object,
                &self.workspace.deadline,
            ) {
                self.orphans.insert(0, orphan);
            }
        }
    }

    pub(super) fn check_no_orphan_is_left(&self) -> Result<()> {
        if !self.orphans.is_empty() {
            let left = Vec::from_iter(self.orphans.iter().map(Orphan::describe)).join(", ");
            bail!("could not delete what a fault kept out of the state: {left}");
        }
        Ok(())
    }
}
