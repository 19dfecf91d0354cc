//! Chooses the faults of a step, and tries each.

use std::collections::BTreeSet;

use tfprobe_model::{Address, FaultKind, Pattern};
use tfprobe_results::{FaultTrial, Outcome, Role, StepCommand};
use tfprobe_session::engine::PlanMode;
use tfprobe_session::{Checkpoint, Fault, FurtherPlan, Session};
use tfprobe_system::error::{Context, Result};

use super::compare::{Undisturbed, findings};
use crate::scenario::judge::{StepObservation, compare};
use crate::scenario::run::{CaseRun, Start};
use crate::scenario::{Assertion, Check, During, Outside, Step};

/// The faults of one step that went well undisturbed.
pub struct StepTrials {
    /// The step's position in its case.
    pub position: usize,
    undisturbed: Undisturbed,
    /// The faults that have yet to be tried.
    pub waiting: Vec<Fault>,
    pub tried: Vec<Trial>,
    /// The addresses whose calls do not pass through tfprobe, and so cannot be made to fail.
    pub out_of_reach: BTreeSet<Address>,
}

/// A fault that has been tried, with what a scenario needs to try it again.
pub struct Trial {
    pub stored: FaultTrial,
    /// What `always_present` names and finds in the undisturbed step.
    pub always_present: Vec<Pattern>,
    /// What the retry has to destroy if the two together are to do what the undisturbed step did.
    pub left_to_destroy: BTreeSet<Address>,
    /// What the step with the fault may destroy and did.
    pub destroyed_first: BTreeSet<Address>,
    /// The step's `replace`, less what has been replaced before the retry.
    pub left_to_replace: Vec<Address>,
    pub converges: bool,
}

impl StepTrials {
    /// Returns `None` for a step that has failed, that has a fault of its own or that writes nothing.
    pub fn of(
        session: &mut Session,
        position: usize,
        step: &Step,
        seen: &StepObservation,
    ) -> Result<Option<Self>> {
        let observation = &seen.observation;
        let Some(plan) = &seen.plan else { return Ok(None) };
        if observation.failed.is_some()
            || !step.faults.is_empty()
            || observation.writes().next().is_none()
        {
            return Ok(None);
        }
        let unreachable = plan
            .resource_changes
            .iter()
            .filter(|entry| !session.can_inject_into(entry.provider.as_ref()));
        let unreachable = BTreeSet::from_iter(unreachable.map(|entry| &entry.address));
        let writes =
            BTreeSet::from_iter(observation.writes().map(|call| (&call.address, call.operation)));
        let (skipped, writes): (Vec<_>, Vec<_>) =
            writes.into_iter().partition(|(address, _)| unreachable.contains(address));

        let mut always_present = Vec::new();
        for check in step.checks_on(&seen.engine) {
            let Check::AlwaysPresent(patterns) = check else { continue };
            let holds = |pattern: &&Pattern| {
                let alone = Check::AlwaysPresent(vec![(*pattern).clone()]);
                compare(step, seen, &alone)
                    .iter()
                    .all(|comparison| comparison.outcome == Outcome::Held)
            };
            for pattern in patterns.iter().filter(holds) {
                if !always_present
                    .iter()
                    .any(|known: &Pattern| known.to_string() == pattern.to_string())
                {
                    always_present.push(pattern.clone());
                }
            }
        }
        let undisturbed = match &seen.values.further_plan {
            Some(further) => Undisturbed::new(observation, further, always_present),
            None => Undisturbed::new(observation, &plan_further(session, step)?, always_present),
        };
        let fault = |(address, on): (&Address, _)| Fault {
            address: address.clone(),
            on,
            with: FaultKind::Error,
        };
        Ok(Some(Self {
            position,
            undisturbed,
            waiting: writes.into_iter().map(fault).collect(),
            tried: Vec::new(),
            out_of_reach: skipped.into_iter().map(|(address, _)| address.clone()).collect(),
        }))
    }

    /// Tries every fault from the checkpoint of the step's plan, and then goes back to the end of
    /// the undisturbed step.
    pub fn try_from(&mut self, run: &mut CaseRun, step: &Step, planned: &Checkpoint) -> Result<()> {
        let end = run.session.checkpoint()?;
        let mut deadline = run.session.workspace.deadline;
        let tried = deadline.paused(|| {
            for fault in std::mem::take(&mut self.waiting) {
                run.session.workspace.deadline = run.session.workspace.deadline.renewed();
                let trial = self.try_one(run, step, fault, Start::Planned(planned))?;
                self.tried.push(trial);
            }
            Ok(())
        });
        run.session.workspace.deadline = deadline;
        tried.and(run.session.restore(&end))
    }

    /// Runs the step with this fault, and then once more without it.
    pub fn try_one(
        &self,
        run: &mut CaseRun,
        step: &Step,
        fault: Fault,
        start: Start,
    ) -> Result<Trial> {
        let context = format!("--each-fault, with the {} of {} failing", fault.on, fault.address);
        let always_present = self.undisturbed.always_present.clone();
        let presence =
            (!always_present.is_empty()).then(|| Check::AlwaysPresent(always_present.clone()));
        // These keep the step's consent to destroying an object that it has imported.
        let consent =
            step.assertions.iter().filter(|assertion| assertion.block.role == Role::Expect);
        let consent =
            Vec::from_iter(consent.map(|assertion| assertion.keeping(Check::foresees_actions)));
        let with_checks =
            |checks: Vec<Check>| [&consent[..], &[Assertion::expecting(checks)]].concat();

        let disturbed = Step {
            faults: vec![fault.clone()],
            exec_after: None,
            assertions: with_checks(Vec::from_iter(presence.clone())),
            ..step.clone()
        };
        let first = run.observe_quietly(&disturbed, start).context(&context)?;

        let created = BTreeSet::from_iter(first.observation.creations());
        let left_to_replace = Vec::from_iter(
            step.replace.iter().filter(|address| !created.contains(address)).cloned(),
        );
        let is_repeated =
            |outside: &&Outside| matches!(outside, Outside::Kube(_, Some(During::Wait)));
        let retry = Step {
            outside: step.outside.iter().filter(is_repeated).cloned().collect(),
            replace: left_to_replace.clone(),
            assertions: with_checks(presence.into_iter().chain([Check::Converges(true)]).collect()),
            ..step.clone()
        };
        let second = run.observe_quietly(&retry, Start::Prepared).context(&context)?;

        let destroyed_first = BTreeSet::from_iter(first.observation.deletions().cloned());
        let findings = findings(&self.undisturbed, [(&disturbed, &first), (&retry, &second)]);
        Ok(Trial {
            stored: FaultTrial {
                operation: fault.on,
                address: fault.address,
                findings,
                scenario: None,
            },
            always_present,
            left_to_destroy: self.undisturbed.left_to_destroy(&first.observation),
            destroyed_first,
            left_to_replace,
            converges: self.undisturbed.converges(),
        })
    }
}

fn plan_further(session: &mut Session, step: &Step) -> Result<FurtherPlan> {
    let is_destroy = step.command == StepCommand::Destroy;
    session.plan_further(if is_destroy { PlanMode::Destroy } else { PlanMode::Normal })
}
