//! Plans, and explains the plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfprobe_analysis::{Account, Asked};

use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Explained, Phase, Secrets};
use tfprobe_simulator::{Concern, Doubts};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::Session;
use super::accounts::SourceFolder;
use super::applied::Applied;
use super::recording::Planned;
use crate::engine::PlanOptions;
use crate::observed_plan::ObservedPlan;
use crate::setup::Setup;
use crate::simulation::addressed;
use crate::why::{Base, explain_against};

/// Who could see a plan. Reports may show what the user's own plan would print.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    User,
    /// The plan only sets up a state to start from.
    Internal,
}

/// A plan that was made on the side, and is not recorded.
pub struct TrialPlan {
    pub plan: Plan,
    /// The objects of which a simulated provider cannot tell whether they are replaced.
    pub in_doubt: BTreeSet<Address>,
}

impl Session<'_> {
    /// Where the simulated providers will put their doubts about the next plan.
    fn fresh_doubts(&self) -> Arc<Doubts> {
        let doubts = self.simulation.as_ref().map(|simulation| simulation.doubts.clone());
        let doubts = doubts.unwrap_or_default();
        doubts.clear();
        doubts
    }

    /// Plans the loaded setup, and saves the plan for [`Self::apply`]. Returns `None` if the engine fails.
    pub fn plan(&mut self, options: &PlanOptions, audience: Audience) -> Result<Option<Arc<Plan>>> {
        self.read_state()?;
        self.recorder.calls.learn_state(&self.state, &self.provider_table);
        self.ownership.note_identities(&self.state);
        let raised = self.fresh_doubts();

        // The exit status decides: a failed plan can leave a file that shows nothing but no-ops.
        let armed = self.arm_faults(Phase::Plan);
        let output = self.workspace.plan(options);
        self.disarm_faults(armed, Phase::Plan, output.as_ref().ok())?;
        if !self.record(Phase::Plan, output?) {
            return Ok(None);
        }

        let shown = self.workspace.show_plan()?;
        let plan = shown.succeeded.then(|| shown.shown_plan());
        self.record(Phase::Plan, shown);
        let Some(mut plan) = plan.transpose()? else { return Ok(None) };

        self.remember_state(&mut plan);
        self.secrets.met.add_plan(&plan);
        match audience {
            Audience::User => self.secrets.met.public.add_plan(&plan),
            Audience::Internal => self.secrets.met.public.add_keys(&plan),
        }
        self.keep_secrets_whole();
        let observed = ObservedPlan::of(&plan)?;
        self.recorder.calls.learn_plan(&observed, &self.provider_table);
        let mut account = None;
        if let Some(loaded) = &self.loaded {
            self.note_files_read(loaded, &plan)?;
            account = self.account(loaded, &plan, &self.invented_variables())?.map(Arc::new);
        }
        let (doubts, set_aside) = self.doubts_about(&mut plan, account.as_deref(), &raised);
        self.recorder.observation.set_aside = set_aside;
        let plan = Arc::new(plan);
        let planned = self.recorder.planned.insert(Planned {
            plan: plan.clone(),
            observed,
            doubts,
            account,
            is_targeted: !options.target.is_empty(),
            was_applied: false,
        });
        if audience == Audience::User {
            check_options_match(options, &planned.observed)?;
        }
        Ok(Some(plan))
    }

    pub(super) fn remember_state(&self, plan: &mut Plan) {
        plan.remember_state(&self.state);
        // The old side was only planned, so what it read is in that plan and not in the state.
        if let Some(old) = self.applied_plan().filter(|_| self.given_state().is_some()) {
            let reads =
                old.prior_state.resources().filter(|resource| !resource.address.is_managed());
            plan.earlier_reads
                .extend(reads.map(|read| (read.address.clone(), read.values.clone())));
        }
    }

    /// Traces the changes of a plan of the loaded setup to their causes, which include the edits
    /// since the setup that was last applied.
    pub fn explain(&self, plan: &Plan, asked: Asked) -> Result<Vec<Explained>> {
        self.explain_setup(
            plan,
            self.applied.as_deref().zip(self.loaded.as_ref()),
            asked,
            &self.secrets.met,
        )
    }

    /// `sides` are what was applied, and the setup that was planned.
    pub(super) fn explain_setup(
        &self,
        plan: &Plan,
        sides: Option<(&Applied, &Setup)>,
        asked: Asked,
        secrets: &Secrets,
    ) -> Result<Vec<Explained>> {
        let SourceFolder { root, modules } = SourceFolder::at(self.workspace.root())?;
        let base = sides.map(|(applied, planned)| {
            Base::of_setup(
                (&applied.setup, &applied.root(&self.workspace, planned)?),
                (planned, &root),
            )
        });
        Ok(explain_against(plan, &root, &modules, base.transpose()?.as_ref(), asked, secrets)?
            .changes)
    }

    /// The account of the edits in the saved plan, if one was made.
    pub fn edits(&self) -> Option<Arc<Account>> {
        self.recorder.planned.as_ref()?.account.clone()
    }

    /// Plans with one more file in the root module, or returns `None` if the engine refuses. Nothing
    /// is recorded, and the saved plan stays.
    pub fn plan_with_file(&self, name: &str, text: &str) -> Result<Option<TrialPlan>> {
        let raised = self.fresh_doubts();
        let file = self.workspace.root().join(name);
        let saved = self.workspace.plan_file()?;
        files::write(&file, text)?;
        let output = self.workspace.plan(&PlanOptions::default());
        let plan = output
            .and_then(|output| output.succeeded.then(|| self.workspace.read_plan()).transpose());
        let _ = std::fs::remove_file(file);
        self.forget_calls();
        self.workspace.restore_plan_file(&saved)?;
        Ok(plan?.map(|plan| {
            let mut doubts = addressed(&plan, &raised.take());
            doubts.retain(|doubt| {
                matches!(doubt.concern, Concern::Replacement | Concern::ChangedArguments)
            });
            TrialPlan { plan, in_doubt: doubts.into_iter().map(|doubt| doubt.address).collect() }
        }))
    }
}

/// Engines pass over a `-replace` or `-target` that names nothing, and the plan would then show
/// that nothing happens.
fn check_options_match(options: &PlanOptions, plan: &ObservedPlan) -> Result<()> {
    let planned = || plan.objects.iter().map(|object| &object.change.address);
    let unmatched = |option: &str, given: &Address| {
        let error = Error::new(format!("{option}: {given} matches nothing in the plan"));
        Err(error.suggest(&given.to_string(), planned().map(Address::to_string)))
    };
    for given in &options.replace {
        if !planned().any(|address| address == given) {
            return unmatched("replace", given);
        }
    }
    for given in &options.target {
        if !planned().any(|address| given.contains(address)) {
            return unmatched("target", given);
        }
    }
    Ok(())
}
