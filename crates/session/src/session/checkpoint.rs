//! Saves and restores all that a later plan depends on.

use tfprobe_model::Address;
use tfprobe_provider_stub::SavedObjects;
use tfprobe_simulator::SavedDrift;
use tfprobe_system::error::Result;

use super::Session;
use crate::engine::SavedState;

/// The state, the stub's objects and the simulated cloud at one moment. Real objects are not in it.
pub struct Checkpoint {
    state: SavedState,
    remote: RemoteObjects,
}

/// What the providers would read.
pub(super) struct RemoteObjects {
    stub: SavedObjects,
    cloud: Option<SavedDrift>,
}

impl Session<'_> {
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        Ok(Checkpoint { state: self.workspace.save_state()?, remote: self.save_remote_objects() })
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.restore_only(checkpoint, |_| true)
    }

    /// Restores the checkpoint, but leaves the resources that `keep` refuses out of the state.
    pub fn restore_only(
        &mut self,
        checkpoint: &Checkpoint,
        keep: impl Fn(&Address) -> bool,
    ) -> Result<()> {
        self.restore_remote_objects(&checkpoint.remote);
        self.workspace.restore_state(&checkpoint.state, keep)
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
