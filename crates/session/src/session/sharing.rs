//! Lets sessions that start alike do their common work once.
//!
//! The first session to reach such work does it. The others wait, and then take over its state.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tfprobe_model::plan::Plan;
use tfprobe_results::Secrets;
use tfprobe_system::error::{Result, bail};
use tfprobe_system::sync::lock;

use super::files_read::FilesRead;
use super::{Checkpoint, Session};
use crate::setup::Setup;

/// A source with none of these words gives the same in any folder and at any time.
const PLACE_AND_TIME: [&str; 5] = ["cwd", "abspath", "pathexpand", "timestamp", "time_"];

/// Work that several sessions do in just the same way, after the same earlier work.
pub struct CommonWork {
    /// Differs for any other work.
    pub digest: String,
    /// How many sessions of one engine have it.
    pub sessions: usize,
}

/// What the work left in the session that did it.
struct Handover {
    checkpoint: Checkpoint,
    /// The plan that wrote the state, if one did.
    applied_plan: Option<Arc<Plan>>,
    secrets: Secrets,
    files_read: FilesRead,
    took: Duration,
    outcome: Box<dyn Any + Send + Sync>,
}

/// Holds `None` once the work has ended in a way that cannot be handed over.
type Slot = Arc<OnceLock<Option<Handover>>>;

/// The common work of a run. Each entry goes when its last session has asked for it.
#[derive(Default)]
pub(crate) struct Handovers(Mutex<BTreeMap<(String, String), (Slot, usize)>>);

impl Handovers {
    fn slot(&self, work: &CommonWork, engine: String) -> Slot {
        let (key, mut all) = ((work.digest.clone(), engine), lock(&self.0));
        let (slot, waiting) = all.remove(&key).unwrap_or((Slot::default(), work.sessions));
        if waiting > 1 {
            all.insert(key, (slot.clone(), waiting - 1));
        }
        slot
    }
}

impl Session<'_> {
    /// Does `work`, which loads `setup`, unless another session has done it. Returns what `work`
    /// returned in either. `None` means that nothing can be shared from here on, and `work` may not
    /// have run.
    pub fn share<T: Clone + Send + Sync + 'static>(
        &mut self,
        common: &CommonWork,
        setup: &Setup,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<Option<T>> {
        if !self.may_share(setup) {
            return Ok(None);
        }
        let slot = self.lab.handovers.slot(common, self.workspace.engine.spec.to_string());
        let (mut deadline, mut is_own) = (self.workspace.deadline, false);
        let handover = deadline.paused(|| {
            slot.get_or_init(|| {
                is_own = true;
                self.hand_over(work)
            })
        });
        if !is_own {
            self.workspace.deadline = deadline;
        }
        let Some(handover) = handover else { return Ok(None) };
        if !is_own {
            self.take_over(setup, handover)?;
        }
        Ok(handover.outcome.downcast_ref().cloned())
    }

    /// Logs and a debugger are there to show each session's own calls.
    fn may_share(&self, setup: &Setup) -> bool {
        let configuration = &setup.configuration;
        let depends_on_place_or_time =
            |text: &String| PLACE_AND_TIME.iter().any(|word| text.contains(word));
        self.logs.is_none()
            && self.lab.options.attachments.0.is_empty()
            && self.simulation.is_none()
            && !self.has_real_objects()
            && !configuration.requirements.has_remote_modules
            && !configuration.sources().values().any(depends_on_place_or_time)
    }

    fn hand_over<T: Send + Sync + 'static>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<Handover> {
        let started = Instant::now();
        let earlier = self.applied.clone();
        let outcome = work(self).filter(|_| !self.has_real_objects())?;
        let applied_plan = match (&earlier, &self.applied) {
            (_, None) => None,
            (Some(earlier), Some(applied)) if Arc::ptr_eq(earlier, applied) => None,
            (_, Some(applied)) => Some(applied.plan.clone()?),
        };
        Some(Handover {
            checkpoint: self.checkpoint().ok()?,
            applied_plan,
            secrets: self.secrets.met.clone(),
            files_read: lock(&self.files_read).clone(),
            took: started.elapsed(),
            outcome: Box::new(outcome),
        })
    }

    fn take_over(&mut self, setup: &Setup, handover: &Handover) -> Result<()> {
        self.secrets.met.add(handover.secrets.clone());
        if !self.load(setup)? {
            bail!("the engine could not install what it had installed for another case");
        }
        self.restore(&handover.checkpoint)?;
        if handover.applied_plan.is_some() {
            self.accept_loaded(handover.applied_plan.clone());
        }
        lock(&self.files_read).clone_from(&handover.files_read);
        // A case that would run out of time alone does so here too.
        self.workspace.deadline.count(handover.took);
        Ok(())
    }
}
