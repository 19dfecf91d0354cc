//! Plans once more after an apply, to see whether anything is left to do.

use std::collections::BTreeMap;

use tfprobe_model::Value;
use tfprobe_model::plan::{Change, Plan};
use tfprobe_results::{Diagnostic, ObservedChange, Pending, Severity, pending_in};
use tfprobe_system::error::{Error, Result};

use super::Session;
use crate::engine::{PlanMode, PlanOptions};
use crate::observed_plan::ObservedPlan;

#[derive(Debug)]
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
        let remote = self.save_remote_objects();
        let output = self.workspace.plan(&PlanOptions { mode, ..PlanOptions::default() });
        self.forget_calls();
        self.restore_remote_objects(&remote);
        let mut output = output?;
        self.advise_on_inventions(&mut output);
        if !output.succeeded {
            output.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
            return Ok(FurtherPlan::Failed(output.diagnostics));
        }
        let plan = self.workspace.read_plan()?;
        self.secrets.met.add_plan(&plan);
        FurtherPlan::of(&plan)
    }

    /// Checks that a simulated state suits the configuration that has just made it. If it does not,
    /// a later plan would show the simulation's faults as changes.
    pub fn check_simulation_converges(&mut self) -> Result<()> {
        if !self.has_simulated_providers() {
            return Ok(());
        }
        let (fault, lines) = match self.plan_further(PlanMode::Normal)? {
            FurtherPlan::Failed(errors) => {
                let describe =
                    |error: &Diagnostic| format!("{}\n{}", error.error_heading(), error.detail);
                ("fails to plan", Vec::from_iter(errors.iter().map(describe)))
            }
            FurtherPlan::Made { objects, outputs } => {
                let pending = pending_in(&objects, &outputs).into_iter();
                ("does not plan empty", pending.flat_map(Pending::with_headline).collect())
            }
        };
        if lines.is_empty() {
            return Ok(());
        }
        let error = Error::new(format!(
            "there is no verdict, because the unchanged configuration {fault} after the simulated \
             apply:\n{}",
            lines.join("\n")
        ));
        Err(error.help("if an invented value is to blame, give the real one with --mock"))
    }
}
