//! What a simulated step owes to invented values: its unsure objects, its errors, and a plan that
//! is not empty although nothing changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Value};
use tfprobe_results::{Explained, Observation, Severity, StepCommand, Unsure};
use tfprobe_session::engine::{Ran, StateCommand};
use tfprobe_session::observed_plan::ObservedPlan;
use tfprobe_session::simulation::{SimulatedPlan, repeated_by_inventions};
use tfprobe_simulator::{Cloud, Doubt, Invention};
use tfprobe_system::error::{Error, Result, bail};

use super::probe::Probe;
use crate::scenario::judge::{FurtherPlan, Invented, Seen, pending_changes};
use crate::scenario::{Check, Step};

/// More blocks than this would bury the error that they explain.
const MAX_ADVICE: usize = 3;

/// The invented attribute that a reference such as `data.aws_ami.this[0].id` leads to.
fn invention_behind(cloud: &Cloud, reference: &str) -> Option<Invention> {
    let names = Vec::from_iter(reference.split('.').map(|it| it.split('[').next().unwrap_or(it)));
    match names[..] {
        ["data", type_name, _, attribute, ..] => cloud.invention_at(true, type_name, attribute),
        [type_name, _, attribute, ..] => cloud.invention_at(false, type_name, attribute),
        _ => None,
    }
}

/// `repeated` has the blocks whose instances came from an invented value in earlier plans, and gets
/// those of this one.
pub(super) fn unsure_in(
    (plan, observed): (&Plan, &ObservedPlan),
    why: &[Explained],
    doubts: &[Doubt],
    inventions: &Cloud,
    repeated: &mut BTreeMap<Address, String>,
) -> Vec<Unsure> {
    let changes = observed.objects.iter().map(|it| &it.change);
    let dependencies = changes.map(|it| (&it.address, &it.dependencies[..])).collect();
    repeated.extend(repeated_by_inventions(&plan.configuration, inventions));
    SimulatedPlan { plan, why, dependencies, repeated, inventions }.unsure(doubts)
}

impl Probe<'_> {
    /// The doubts about the plans since this was last called.
    pub(super) fn take_doubts(&self) -> Vec<Doubt> {
        self.simulation.as_ref().map(|it| it.doubts.take()).unwrap_or_default()
    }

    pub(super) fn find_unsure(
        &mut self,
        plans: (&Plan, &ObservedPlan),
        doubts: &[Doubt],
        observation: &mut Observation,
    ) {
        let Some(simulation) = self.simulation.as_mut().filter(|it| it.has_providers()) else {
            return;
        };
        let (cloud, repeated) = (&simulation.cloud, &mut simulation.repeated);
        observation.unsure = unsure_in(plans, &observation.why, doubts, cloud, repeated);
    }

    /// Tells the judge which of the step's values were invented.
    pub(super) fn find_inventions(&self, step: &Step, seen: &mut Seen) {
        let Some(simulation) = self.simulation.as_ref().filter(|_| step.checks().count() > 0)
        else {
            return;
        };
        let (cloud, values) = (&simulation.cloud, &mut seen.values);
        let (mut invented, mut texts) = (Invented::default(), BTreeSet::new());
        let mut note_texts = |value: &Value| {
            let found = cloud.inventions_in(&value.unmarked_deeply().to_string());
            texts.extend(found.iter().filter_map(|it| it.value.as_str().map(str::to_owned)));
        };
        let stored = self.state.instances.iter().chain(&self.state.reads);
        let stored = stored.map(|it| (&it.address, &it.attributes));
        for (address, object) in stored.chain(&values.before).chain(&values.planned) {
            let paths = cloud.invented_paths(!address.is_managed(), address.type_name(), object);
            if !paths.is_empty() {
                invented.paths.entry(address.clone()).or_default().extend(paths);
            }
            note_texts(object);
        }
        values.outputs.values().for_each(note_texts);
        values.invented = Invented { texts: Vec::from_iter(texts), ..invented };
    }

    /// Adds to a failed command's errors the mock block for each invented value that they involve.
    pub(super) fn advise_on_inventions(&self, ran: &mut Ran) {
        let Some(simulation) = self.simulation.as_ref().filter(|_| !ran.succeeded) else { return };
        let cloud = &simulation.cloud;
        let mut errors =
            Vec::from_iter(ran.diagnostics.iter_mut().filter(|it| it.severity == Severity::Error));
        let said =
            String::from_iter(errors.iter().map(|it| format!("{}\n{}\n", it.summary, it.detail)));
        let mut blamed = cloud.inventions_in(&said);
        for (reference, statement) in &ran.values_in_errors {
            blamed.extend(invention_behind(cloud, reference));
            blamed.extend(cloud.inventions_in(statement));
        }
        simulation.has_blamed_an_invention.store(!blamed.is_empty(), Ordering::SeqCst);
        // A provider's own errors come with the advice already.
        let mut named = BTreeSet::new();
        blamed.retain(|it| named.insert(it.to_string()) && !said.contains(&it.advice()));
        if let Some(last) = errors.last_mut() {
            last.detail
                .extend(blamed.iter().take(MAX_ADVICE).map(|it| format!("\n\n{}", it.advice())));
        }
    }

    /// A failure that may be the simulation's own says nothing about the configuration.
    pub(super) fn check_failure_is_real(&self, step: &Step, seen: &Seen) -> Result<()> {
        let (Some(simulation), Some(failure)) = (&self.simulation, seen.observation.failure())
        else {
            return Ok(());
        };
        let imports = step.configuration.requirements.has_imports
            || step.state_commands.iter().any(|it| matches!(it, StateCommand::Import(..)));
        if simulation.has_blamed_an_invention.load(Ordering::SeqCst) {
            bail!("{failure}, and an invented value may be to blame");
        }
        if imports && simulation.has_providers() && !step.expects_an_error(&seen.engine) {
            bail!("{failure}");
        }
        Ok(())
    }

    /// If a simulated state does not even suit the configuration that made it, a later plan would
    /// show the simulation's faults as changes. A step that checks this itself is left to do so.
    pub(super) fn check_plans_empty(&mut self, step: &Step, seen: &Seen) -> Result<()> {
        let is_whole_apply = step.command == StepCommand::Apply
            && step.target.is_empty()
            && seen.observation.failed.is_none();
        let is_checked = step.checks_on(&seen.engine).any(|it| matches!(it, Check::Converges(_)));
        if !is_whole_apply
            || is_checked
            || !self.simulation.as_ref().is_some_and(|it| it.has_providers())
        {
            return Ok(());
        }
        let further = self.plan_further(step, None)?;
        let pending = pending_changes(&further);
        if pending.is_empty() {
            return Ok(());
        }
        let fault = if matches!(further, FurtherPlan::Failed(_)) {
            "fails to plan"
        } else {
            "does not plan empty"
        };
        let error = Error::new(format!(
            "there is no verdict, because the unchanged configuration {fault} after the simulated \
             apply:\n{}",
            pending.join("\n")
        ));
        Err(error.help("if an invented value is to blame, give the real one with --mock"))
    }
}
