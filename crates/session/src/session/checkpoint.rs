//! Saves and restores all that a later plan or apply depends on.

use std::sync::Arc;

use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_provider_stub::SavedObjects;
use tfprobe_simulator::SavedCloud;
use tfprobe_system::error::Result;

use super::Session;
use super::ownership::Ownership;
use super::recording::Planned;
use crate::engine::SavedState;

/// The state, the stub's objects and the simulated cloud at one moment, and the plan if one was
/// waiting to be applied. Real objects are not in it.
pub struct Checkpoint {
    /// `None` if no state had been written yet.
    state: Option<SavedState>,
    remote: RemoteObjects,
    ownership: Ownership,
    /// The plan, and the engine's own file of it.
    plan: Option<(Planned, Vec<u8>)>,
}

impl Checkpoint {
    /// The plan that was waiting to be applied.
    pub fn plan(&self) -> Option<Arc<Plan>> {
        self.plan.as_ref().map(|(planned, _)| planned.plan.clone())
    }
}

/// What the providers would read.
pub(super) struct RemoteObjects {
    stub: SavedObjects,
    cloud: Option<SavedCloud>,
}

impl Session<'_> {
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let plan = match &self.recorder.planned {
            Some(planned) if !planned.was_applied => {
                Some((planned.clone(), self.workspace.plan_file()?))
            }
            _ => None,
        };
        Ok(Checkpoint {
            state: self.workspace.save_state()?,
            remote: self.save_remote_objects(),
            ownership: self.ownership.clone(),
            plan,
        })
    }

    /// Whether an apply in this session could change something that no checkpoint holds.
    pub fn has_real_objects(&self) -> bool {
        self.namespace.is_some()
            || self.ownership.has_provisioners
            || self.provider_table.real().any(|(source, _)| !self.keeps_nothing(Some(source)))
    }

    /// Restores the checkpoint. Its plan, if it has one, can then be applied.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.restore_only(checkpoint, |_| true)?;
        if let Some((planned, file)) = &checkpoint.plan {
            self.workspace.restore_plan_file(file)?;
            self.recorder.calls.learn_state(&self.state, &self.provider_table);
            self.recorder.calls.learn_plan(&planned.observed, &self.provider_table);
            self.recorder.planned = Some(planned.clone());
        }
        Ok(())
    }

    /// Restores the checkpoint, but leaves the resources that `keep` refuses out of the state.
    pub fn restore_only(
        &mut self,
        checkpoint: &Checkpoint,
        keep: impl Fn(&Address) -> bool,
    ) -> Result<()> {
        self.restore_remote_objects(&checkpoint.remote);
        self.ownership.clone_from(&checkpoint.ownership);
        self.workspace.restore_state(checkpoint.state.as_ref(), keep)?;
        self.read_state()
    }

    pub(super) fn save_remote_objects(&self) -> RemoteObjects {
        let cloud = self.cloud().map(|cloud| cloud.save());
        RemoteObjects { stub: self.stub.save_objects(), cloud }
    }

    pub(super) fn restore_remote_objects(&self, saved: &RemoteObjects) {
        self.stub.restore_objects(&saved.stub);
        if let (Some(cloud), Some(saved)) = (self.cloud(), &saved.cloud) {
            cloud.restore(saved);
        }
    }
}
