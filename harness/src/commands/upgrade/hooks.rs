//! What an upgrade adds to an ordinary case.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tfprobe_analysis::Asked;
use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Judgement, Observation, StepCommand};
use tfprobe_session::configuration::Example;
use tfprobe_system::error::Result;
use tfprobe_system::sync::lock;

use super::interface::breaks;
use super::moves;
use super::release::{Examples, PLAN_UNCHANGED};
use super::script::Upgrade;
use super::verdict::{Loss, compare_losses, judgement, losses};
use crate::commands::guard::Guard;
use crate::commands::why::gate::Allowed;
use crate::scenario::Step;
use crate::scenario::judge::Seen;
use crate::scenario::run::{CaseHooks, RunningCase};

pub struct UpgradeHooks {
    allowed: Vec<Allowed>,
    guard: Guard,
    /// Empty unless it is a release check.
    examples: Arc<Examples>,
    /// What any case would destroy or change. Results cannot tell, because their keys are redacted.
    lost: Mutex<BTreeSet<Address>>,
}

impl UpgradeHooks {
    pub(super) fn new(upgrade: &Upgrade, examples: Arc<Examples>) -> Self {
        Self {
            allowed: upgrade.allowed.clone(),
            guard: upgrade.guard,
            examples,
            lost: Mutex::default(),
        }
    }

    fn example_of(&self, step: &Step) -> Option<&Example> {
        self.examples.values().flatten().find(|it| it.root() == step.configuration.root())
    }

    /// Whether the step's configuration lacks this only because it was left out of an example.
    fn is_left_out(&self, step: &Step, address: &Address) -> bool {
        let example = self.example_of(step).filter(|_| step.name != PLAN_UNCHANGED);
        example.is_some_and(|it| it.misfits.iter().any(|misfit| misfit.contains(address)))
    }

    fn losses(&self, step: &Step, plan: &Plan) -> Result<Vec<Loss>> {
        Ok(losses(plan)?.into_iter().filter(|it| !self.is_left_out(step, &it.address)).collect())
    }

    /// The entries of the allow-list that no case so far has needed.
    pub fn unused_allowances(&self) -> Vec<&Allowed> {
        let lost = lock(&self.lost);
        self.allowed.iter().filter(|entry| !lost.iter().any(|it| entry.covers(it))).collect()
    }
}

impl CaseHooks for UpgradeHooks {
    fn before_case(&self, case: &mut RunningCase, step: &Step) -> Result<()> {
        self.guard.check_modules(case, step)
    }

    fn is_users_plan(&self, step: &Step) -> bool {
        step.command == StepCommand::Plan
    }

    fn after_plan(
        &self,
        case: &mut RunningCase,
        step: &Step,
        plan: &Plan,
        observation: &mut Observation,
    ) -> Result<()> {
        if step.command == StepCommand::Plan {
            let lost = self.losses(step, plan)?.into_iter().map(|loss| loss.address);
            lock(&self.lost).extend(lost);
            observation.why = case.explain_plan(step, plan, Asked::DestroyedAndOutputs)?;
            observation.why.retain(|it| !self.is_left_out(step, &it.address));
            observation.rescue = moves::suggest(plan, |moves| moves::plan_with(case, moves))?;
        } else {
            self.guard.check_before_apply(plan, case)?;
        }
        Ok(())
    }

    /// An example that the new module refuses is a finding. Once that is known, so is the failure of
    /// what is left of it.
    fn is_finding(&self, case: &RunningCase, step: &Step, observation: &Observation) -> bool {
        let Some(example) = self.example_of(step).filter(|_| step.may_fail) else { return false };
        step.name != PLAN_UNCHANGED
            || !breaks(example, step, observation).is_empty() && !case.blames_an_invention()
    }

    fn after_step(&self, case: &mut RunningCase, observation: &Observation) -> Result<()> {
        case.check_has_objects(observation)
    }

    fn judge(&self, step: &Step, seen: Option<&Seen>) -> Option<Judgement> {
        let example = self.example_of(step).zip(seen);
        let mut checks =
            example.map_or(Vec::new(), |(it, seen)| breaks(it, step, &seen.observation));
        if step.command != StepCommand::Plan {
            return (!checks.is_empty()).then(|| judgement(checks));
        }
        // If the plan cannot be read, another hook has put the case in error.
        if let Some(seen) = seen
            && let Some(lost) = seen.plan.as_ref().and_then(|plan| self.losses(step, plan).ok())
        {
            let unsure =
                seen.observation.unsure.iter().filter(|it| !self.is_left_out(step, &it.address));
            checks.extend(compare_losses(&lost, &Vec::from_iter(unsure.cloned()), &self.allowed));
        }
        Some(judgement(checks))
    }
}
