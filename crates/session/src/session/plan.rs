//! Plans, and explains the plan.

use std::path::Path;
use std::sync::Arc;

use tfprobe_analysis::Asked;
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Explained, Phase, Secrets};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::Session;
use super::recording::Planned;
use crate::configuration::NAMESPACE_OVERRIDE;
use crate::engine::PlanOptions;
use crate::observed_plan::ObservedPlan;
use crate::setup::Setup;
use crate::why::{Base, explain_against};

/// Who could see a plan. Reports may show what the user's own plan would print.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    User,
    /// The plan only sets up a state to start from.
    Internal,
}

impl Session<'_> {
    /// Plans the loaded setup, and saves the plan for [`Self::apply`]. Returns `None` if the engine fails.
    pub fn plan(&mut self, options: &PlanOptions, audience: Audience) -> Result<Option<Arc<Plan>>> {
        self.read_state()?;
        self.recorder.calls.learn_state(&self.state, &self.provider_table);
        self.ownership.note_identities(&self.state);
        self.take_doubts();

        // The exit status decides: a failed plan can leave a file that shows nothing but no-ops.
        let armed = self.arm_faults(Phase::Plan);
        let output = self.workspace.plan(options);
        self.disarm_faults(armed, Phase::Plan, output.as_ref().ok())?;
        if !self.record(Phase::Plan, output?) {
            return Ok(None);
        }
        let doubts = self.take_doubts();
        let shown = self.workspace.show_plan()?;
        let plan = shown.succeeded.then(|| shown.shown_plan());
        self.record(Phase::Plan, shown);
        let Some(mut plan) = plan.transpose()? else { return Ok(None) };

        plan.remember_reads(&self.state);
        self.secrets.met.add_plan(&plan);
        match audience {
            Audience::User => self.secrets.met.public.add_plan(&plan),
            Audience::Internal => self.secrets.met.public.add_keys(&plan),
        }
        self.keep_secrets_whole();
        let observed = ObservedPlan::of(&plan)?;
        self.recorder.calls.learn_plan(&observed, &self.provider_table);
        let plan = Arc::new(plan);
        let planned = self.recorder.planned.insert(Planned {
            plan: plan.clone(),
            observed,
            doubts,
            is_targeted: !options.target.is_empty(),
            was_applied: false,
        });
        check_options_match(options, &planned.observed)?;
        Ok(Some(plan))
    }

    /// Traces the changes of a plan of the loaded setup to their causes, which include the edits
    /// since the setup that was last applied.
    pub fn explain(&self, plan: &Plan, asked: Asked) -> Result<Vec<Explained>> {
        let edit = self.applied.as_ref().zip(self.loaded.as_ref());
        explain(plan, &self.workspace.root(), edit, asked, &self.secrets.met)
    }

    /// Plans with one more file in the root module, or returns `None` if the engine refuses. Nothing
    /// is recorded. This overwrites the saved plan, so no apply may follow.
    pub fn plan_with_file(&self, name: &str, text: &str) -> Result<Option<Plan>> {
        let file = self.workspace.root().join(name);
        files::write(&file, text)?;
        let output = self.workspace.plan(&PlanOptions::default());
        let _ = std::fs::remove_file(file);
        self.forget_calls();
        if !output?.succeeded {
            return Ok(None);
        }
        self.workspace.read_plan().map(Some)
    }
}

/// `edit` is the setup that the state comes from, and the one that was planned in the folder `root`.
pub(super) fn explain(
    plan: &Plan,
    root: &Path,
    edit: Option<(&Setup, &Setup)>,
    asked: Asked,
    secrets: &Secrets,
) -> Result<Vec<Explained>> {
    // The user cannot open a line in a file of ours.
    let modules =
        ModuleFiles::in_folder(root).map_err(Error::new)?.without_file(NAMESPACE_OVERRIDE);
    let base = edit.map(|(old, new)| Base::of_setup(old, new, root)).transpose()?;
    Ok(explain_against(plan, root, &modules, base.as_ref(), asked, secrets)?.changes)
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
