//! Further plans from a case's state, several at a time. They apply nothing and are no steps of the case.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tfprobe_analysis::Asked;
use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_model::state::StateFile;
use tfprobe_results::{Observation, Redactor, Secrets};
use tfprobe_session::engine::{PlanOptions, Workspace};
use tfprobe_session::observed_plan::ObservedPlan;
use tfprobe_session::serving::ServedProviders;
use tfprobe_simulator::{Cloud, Doubts};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::Deadline;

use super::doubts::unsure_in;
use super::hooks::{RunningCase, explain_step};
use crate::scenario::Step;

/// Runs one engine at a time, with sockets of its own for the providers.
pub struct SidePlanner {
    workspace: Workspace,
    served: ServedProviders,
    timeout: Duration,
    applied: Option<Step>,
    state: StateFile,
    secrets: Secrets,
    places: Vec<(String, &'static str)>,
    doubts: Arc<Doubts>,
    /// In a simulation: its cloud, and the blocks whose instances come from an invented value.
    simulation: Option<(Arc<Cloud>, BTreeMap<Address, String>)>,
}

pub struct SidePlan {
    /// With the secrets taken out.
    pub observation: Observation,
    /// `None` if planning failed.
    pub plan: Option<Plan>,
    /// Hides what neither this plan nor the case so far has made public.
    pub redactor: Redactor,
}

impl RunningCase<'_, '_> {
    /// The secrets that the case has met so far.
    pub fn secrets(&self) -> &Secrets {
        &self.0.secrets.met
    }

    /// Lends `count` planners to `work`, whose time does not count against the case's limit. Each of
    /// their plans has that limit by itself.
    pub fn with_side_planners<T>(
        &mut self,
        count: usize,
        work: impl FnOnce(Vec<SidePlanner>) -> Result<T>,
    ) -> Result<T> {
        let probe = &*self.0;
        let planner = |number| {
            let (name, doubts) = (format!("side{number}"), Arc::default());
            let (mut workspace, served) =
                (probe.workspace.beside(&name)?, probe.serve_again(&name, &doubts)?);
            probe.attach(&served)(&mut workspace);
            workspace.favour_throughput();
            Ok(SidePlanner {
                workspace,
                served,
                timeout: probe.runner.options.timeout,
                applied: probe.accepted.clone(),
                state: probe.state.clone(),
                secrets: probe.secrets.met.clone(),
                places: probe.places(),
                doubts,
                simulation: probe
                    .simulation
                    .as_ref()
                    .map(|it| (it.cloud.clone(), it.repeated.clone())),
            })
        };
        let planners = (0..count).map(planner).collect::<Result<_>>()?;
        let done = self.0.workspace.deadline.paused(|| work(planners));
        self.0.forget_calls();
        done
    }
}

impl SidePlanner {
    /// Of the step, only its variables and its `replace` count.
    pub fn plan(&mut self, step: &Step, secrets: &Secrets) -> Result<SidePlan> {
        let (mut observation, mut met) = (Observation::default(), self.secrets.clone());
        met.add(secrets.clone());
        self.workspace.deadline = Deadline::after(self.timeout);
        let planned = self.observe(step, &mut observation, &mut met);
        self.served.forget_calls();

        let redactor = Redactor::new(&met, self.places.clone());
        redactor.observation(&mut observation);
        let plan = planned.map_err(|error| {
            let mut text = error.to_string();
            redactor.text(&mut text);
            Error::new(text).with_kind(error.kind)
        })?;
        Ok(SidePlan { observation, plan, redactor })
    }

    fn observe(
        &self,
        step: &Step,
        observation: &mut Observation,
        secrets: &mut Secrets,
    ) -> Result<Option<Plan>> {
        let workspace = &self.workspace;
        workspace.set_variables(&step.variables)?;
        self.doubts.take();
        let ran =
            workspace.plan(&PlanOptions { replace: step.replace.clone(), ..Default::default() })?;
        observation.diagnostics = ran.diagnostics;
        if !ran.succeeded {
            observation.failed = Some(ran.command.to_owned());
            return Ok(None);
        }
        let mut plan = workspace.read_plan()?;
        plan.remember_reads(&self.state);
        secrets.add_plan(&plan);
        secrets.public.add_plan(&plan);
        let observed = ObservedPlan::of(&plan)?;
        if plan.resource_changes.iter().any(|it| it.change.action.destroys()) {
            let (root, applied) = (workspace.root(), self.applied.as_ref());
            observation.why = explain_step(&root, applied, step, &plan, Asked::Destroyed, secrets)?;
        }
        if let Some((cloud, repeated)) = &self.simulation {
            let (plans, doubts) = ((&plan, &observed), self.doubts.take());
            observation.unsure =
                unsure_in(plans, &observation.why, &doubts, cloud, &mut repeated.clone());
        }
        observation.changes = Some(observed.objects.into_iter().map(|it| it.change).collect());
        Ok(Some(plan))
    }
}
