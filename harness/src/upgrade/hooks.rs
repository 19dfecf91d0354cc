//! What an upgrade adds to an ordinary case.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use tfprobe_analysis::Asked;
use tfprobe_model::Address;
use tfprobe_model::plan::Plan;

use super::allowed::Allowed;
use super::script::Upgrade;
use super::verdict::{judge_losses, losses};
use super::{guard, moves};
use crate::error::{Error, Result};
use crate::judge::Seen;
use crate::results::{Judgement, Observation, StepCommand};
use crate::run::{CaseHooks, RunningCase};
use crate::scenario::Step;

pub struct UpgradeHooks {
    allowed: Vec<Allowed>,
    allows_real: bool,
    /// What any case would destroy or change. Results cannot tell, because their keys are redacted.
    lost: Mutex<BTreeSet<Address>>,
}

impl UpgradeHooks {
    pub fn new(upgrade: &Upgrade) -> Self {
        let (allowed, allows_real) = (upgrade.allowed.clone(), upgrade.allows_real);
        Self { allowed, allows_real, lost: Mutex::default() }
    }

    /// The entries of the allow-list that no case so far has needed.
    pub fn unused_allowances(&self) -> Vec<&Allowed> {
        let lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        self.allowed.iter().filter(|entry| !lost.iter().any(|it| entry.covers(it))).collect()
    }
}

impl CaseHooks for UpgradeHooks {
    fn before_case(&self, case: &mut RunningCase, step: &Step) -> Result<()> {
        if self.allows_real { Ok(()) } else { guard::check_modules(case, step) }
    }

    fn after_plan(
        &self,
        case: &mut RunningCase,
        step: &Step,
        plan: &Plan,
        observation: &mut Observation,
    ) -> Result<()> {
        if step.command == StepCommand::Plan {
            let lost = losses(plan)?.into_iter().map(|loss| loss.address);
            self.lost.lock().unwrap_or_else(PoisonError::into_inner).extend(lost);
            observation.why = case.explain_plan(step, plan, Asked::DestroyedAndOutputs)?;
            observation.rescue = moves::suggest(plan, |moves| moves::plan_with(case, moves))?;
        } else if !self.allows_real {
            guard::check_plan(plan, &case.root(), case.folder())?;
        }
        Ok(())
    }

    /// Neither a failure nor an empty state may pass for a verdict on the upgrade.
    fn after_step(&self, case: &mut RunningCase, observation: &Observation) -> Result<()> {
        match observation.failure() {
            Some(failure) => Err(Error::new(failure)),
            None if !case.state().instances.iter().any(|it| it.address.is_managed()) => {
                Err(Error::new("it created nothing, so there is nothing to keep")
                    .help("give it variables with --var-file"))
            }
            None => Ok(()),
        }
    }

    fn judge(&self, step: &Step, seen: Option<&Seen>) -> Option<Judgement> {
        // If there is no plan or it cannot be read, another hook has put the case in error.
        let lost = seen.and_then(|seen| losses(seen.plan.as_ref()?).ok());
        (step.command == StepCommand::Plan).then(|| judge_losses(lost.as_deref(), &self.allowed))
    }
}
