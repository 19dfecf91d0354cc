//! The further plan that a `converges` check looks at.

use tfprobe_model::plan::Plan;
use tfprobe_results::{Severity, StepCommand};
use tfprobe_session::engine::{PlanMode, PlanOptions};
use tfprobe_session::observed_plan::ObservedPlan;
use tfprobe_system::error::Result;

use super::probe::Probe;
use crate::scenario::Step;
use crate::scenario::judge::FurtherPlan;

fn observe(plan: &Plan) -> Result<FurtherPlan> {
    let objects = ObservedPlan::of(plan)?.objects.into_iter().map(|it| (it.change, it.before));
    Ok(FurtherPlan::Made { objects: objects.collect(), outputs: plan.output_changes.clone() })
}

impl Probe<'_> {
    /// Plans as a user would next: with a refresh, and without the step's `target` and `replace`.
    /// After a destroy it plans another. A plan writes no state. `own` is the step's own plan.
    pub(super) fn plan_further(&mut self, step: &Step, own: Option<&Plan>) -> Result<FurtherPlan> {
        let is_plain = step.refresh && step.replace.is_empty() && step.target.is_empty();
        if let Some(own) = own
            && step.command == StepCommand::Plan
            && is_plain
        {
            return observe(own);
        }
        let mode = match step.command {
            StepCommand::Destroy => PlanMode::Destroy,
            _ => PlanMode::Normal,
        };
        let objects = self.stub.save_objects();
        let drift = self.simulation.as_ref().map(|it| (&it.cloud, it.cloud.save()));
        let planned = self.workspace.plan(&PlanOptions { mode, ..PlanOptions::default() });
        // The provider calls of this plan are no part of the step.
        self.forget_calls();
        self.stub.restore_objects(&objects);
        drift.iter().for_each(|(cloud, saved)| cloud.restore(saved));
        let mut planned = planned?;
        self.advise_on_inventions(&mut planned);
        if !planned.succeeded {
            planned.diagnostics.retain(|it| it.severity == Severity::Error);
            return Ok(FurtherPlan::Failed(planned.diagnostics));
        }
        let plan = self.workspace.read_plan()?;
        self.secrets.met.add_plan(&plan);
        observe(&plan)
    }
}
