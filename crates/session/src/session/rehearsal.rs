//! Applies the saved plan only to see what happens, and plans once more.

use std::collections::BTreeSet;

use tfprobe_analysis::Asked;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address};
use tfprobe_results::{Diagnostic, Explained};
use tfprobe_simulator::Outputs;
use tfprobe_system::error::{Error, Result};

use super::Session;
use super::recording::Recorder;
use crate::engine::PlanMode;

/// What an apply did beyond its plan.
#[derive(Default)]
pub struct Rehearsal {
    /// The errors of the apply, or else of the plan after it.
    pub errors: Vec<Diagnostic>,
    /// Whether the apply itself succeeded.
    pub was_applied: bool,
    /// The objects that the next plan destroys although the first did not, each traced to the edits.
    pub destroyed_later: Vec<Explained>,
    /// The objects that the state has after a successful apply, and that the next plan does not find.
    pub vanished: Vec<Address>,
    /// The outputs after a successful apply, if other roots may read them.
    pub outputs: Option<Outputs>,
}

fn destroyed(plan: &Plan) -> BTreeSet<&Address> {
    let entries = plan.resource_changes.iter();
    let managed =
        entries.filter(|entry| entry.address.is_managed() && entry.change.action.destroys());
    managed.map(|entry| &entry.address).collect()
}

impl Session<'_> {
    /// Nothing of the rehearsal enters the observation, which keeps the plan as it was made.
    pub fn rehearse(&mut self) -> Result<Rehearsal> {
        let planned = self.recorder.planned()?.clone();
        let first = planned.plan.clone();
        let observed = std::mem::replace(&mut self.recorder, Recorder::start());
        self.recorder.calls.learn_state(&self.state, &self.provider_table);
        self.recorder.calls.learn_plan(&planned.observed, &self.provider_table);
        self.recorder.planned = Some(planned);
        let rehearsal = self.apply_and_plan_again(&first);
        self.recorder = observed;
        rehearsal
    }

    fn apply_and_plan_again(&mut self, first: &Plan) -> Result<Rehearsal> {
        let earlier = self.applied.clone();
        let was_applied = self.apply()?;
        self.settle()?;
        let errors = self.recorder.observation.errors().cloned().collect();
        let mut rehearsal = Rehearsal { errors, was_applied, ..Rehearsal::default() };
        let mut next = match self.plan_unrecorded(PlanMode::Normal)? {
            Ok(next) => next,
            Err(errors) if was_applied => return Ok(Rehearsal { errors, ..rehearsal }),
            Err(_) => return Ok(rehearsal),
        };
        next.remember_state(&self.state);

        if was_applied && self.needs.upstream.is_some() {
            rehearsal.outputs = Some(self.outputs(&next)?);
        }
        let stored = self.state.current();
        let created =
            next.resource_changes.iter().filter(|entry| entry.change.action == Action::Create);
        let lacking =
            created.map(|entry| &entry.address).filter(|address| stored.contains_key(address));
        rehearsal.vanished.extend(lacking.filter(|_| was_applied).cloned());

        // What a failed apply has left half made is no further loss.
        let is_half_made =
            |address: &Address| stored.get(address).is_some_and(|instance| instance.tainted);
        let later = &destroyed(&next) - &destroyed(first);
        let later =
            Vec::from_iter(later.into_iter().filter(|address| !is_half_made(address)).cloned());
        if later.is_empty() {
            return Ok(rehearsal);
        }
        let loaded = self.loaded.as_ref().ok_or_else(|| Error::new("nothing has been loaded"))?;
        let explain = |plan| {
            self.explain_setup(
                plan,
                earlier.as_deref().zip(Some(loaded)),
                Asked::Among(&later),
                &self.secrets.met,
            )
        };
        let beforehand = explain(first)?;
        for mut explained in explain(&next)? {
            // The first plan still shows the way from the edit, which the apply has covered up.
            let known = beforehand.iter().find(|known| known.address == explained.address);
            if let Some(known) = known.filter(|known| known.action == Action::Update.into()) {
                explained = Explained { forced_by: explained.forced_by, ..known.clone() };
            }
            rehearsal.destroyed_later.push(explained);
        }
        Ok(rehearsal)
    }

    /// Whether a simulated provider has the object at this address in the saved plan.
    pub fn is_simulated_object(&self, address: &Address) -> bool {
        let mut entries =
            self.recorder.planned.iter().flat_map(|planned| &planned.plan.resource_changes);
        entries.any(|entry| {
            entry.address == *address && self.cloud_of(entry.provider.as_ref()).is_some()
        })
    }
}
