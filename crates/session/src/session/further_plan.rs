//! Plans once more after an apply, to see whether anything is left to do.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::{Change, Plan};
use tfprobe_model::{Address, Value};
use tfprobe_results::{Diagnostic, ObservedChange, Pending, Severity, pending_in};
use tfprobe_system::error::{Error, Result};

use super::Session;
use crate::engine::{PlanMode, PlanOptions};
use crate::observed_plan::ObservedPlan;

#[derive(Clone, Debug)]
pub enum FurtherPlan {
    /// Each object comes with its value as the plan found it.
    Made { objects: Vec<(ObservedChange, Value)>, outputs: BTreeMap<String, Change> },
    /// The engine's errors.
    Failed(Vec<Diagnostic>),
}

impl FurtherPlan {
    pub fn of(plan: &Plan) -> Result<Self> {
        let objects = ObservedPlan::of(plan)?.objects.into_iter();
        Ok(Self::Made {
            objects: objects.map(|object| (object.change, object.before)).collect(),
            outputs: plan.output_changes.clone(),
        })
    }
}

impl Session<'_> {
    /// Plans as a user would next, with a refresh. It changes no object, and nothing is recorded.
    pub fn plan_further(&mut self, mode: PlanMode) -> Result<FurtherPlan> {
        match self.plan_unrecorded(mode)? {
            Ok(plan) => FurtherPlan::of(&plan),
            Err(errors) => Ok(FurtherPlan::Failed(errors)),
        }
    }

    pub(super) fn plan_unrecorded(
        &mut self,
        mode: PlanMode,
    ) -> Result<Result<Plan, Vec<Diagnostic>>> {
        let remote = self.save_remote_objects();
        let output = self.workspace.plan(&PlanOptions { mode, ..PlanOptions::default() });
        self.forget_calls();
        self.restore_remote_objects(&remote);
        let mut output = output?;
        self.advise_on_inventions(&mut output);
        if !output.succeeded {
            output.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
            return Ok(Err(output.diagnostics));
        }
        let plan = self.workspace.read_plan()?;
        self.secrets.met.add_plan(&plan);
        Ok(Ok(plan))
    }

    /// Refreshes without storing anything, and returns the addresses whose current object is gone.
    /// Returns the engine's errors if it cannot tell.
    pub fn find_vanished(&mut self) -> Result<Result<Vec<Address>, Vec<Diagnostic>>> {
        let plan = match self.plan_unrecorded(PlanMode::RefreshOnly)? {
            Ok(plan) => plan,
            Err(errors) => return Ok(Err(errors)),
        };
        let alive =
            BTreeSet::from_iter(plan.prior_state.resources().map(|resource| &resource.address));
        let moved = plan.resource_drift.iter().filter_map(|entry| entry.previous_address.as_ref());
        let moved = BTreeSet::from_iter(moved);
        let stored = self.state.current().into_keys();
        Ok(Ok(stored
            .filter(|address| !alive.contains(address) && !moved.contains(address))
            .cloned()
            .collect()))
    }

    /// Checks that a simulated state suits the configuration that has just made it. If it does not,
    /// a later plan would show the simulation's faults as changes.
    pub fn check_simulation_converges(&mut self) -> Result<()> {
        let Some(plan) = self.plan_unedited()? else { return Ok(()) };
        let FurtherPlan::Made { objects, outputs } = FurtherPlan::of(&plan)? else { return Ok(()) };
        let lines = Vec::from_iter(
            pending_in(&objects, &outputs).into_iter().flat_map(Pending::with_headline),
        );
        if lines.is_empty() {
            return Ok(());
        }
        let error = Error::new(format!(
            "there is no verdict, because the unchanged configuration does not plan empty after the simulated apply:\n{}",
            lines.join("\n")
        ));
        Err(error.help("if an invented value is to blame, give the real one with --mock"))
    }

    /// Plans the setup that has just been applied, which shows what changes without any edit. Returns
    /// `None` if nothing is simulated.
    pub fn plan_unedited(&mut self) -> Result<Option<Plan>> {
        let is_users_simulation = self.adaptation.is_some() && self.is_simulated();
        if !is_users_simulation && !self.has_simulated_providers() {
            return Ok(None);
        }
        self.plan_unrecorded(PlanMode::Normal)?.map(Some).map_err(|errors| {
            let describe = |error: &Diagnostic| format!("\n{}\n{}", error.error_heading(), error.detail);
            let lines = String::from_iter(errors.iter().map(describe));
            Error::new(format!("there is no verdict, because the unchanged configuration fails to plan after the simulated apply:{lines}"))
                .help("if an invented value is to blame, give the real one with --mock")
        })
    }
}
