//! How a command that is built on the runner looks at a case while it runs, and stops it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use tfprobe_analysis::Asked;
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;
use tfprobe_model::state::StateFile;
use tfprobe_results::{Explained, Judgement, Observation, Secrets};
use tfprobe_session::configuration::NAMESPACE_OVERRIDE;
use tfprobe_session::engine::PlanOptions;
use tfprobe_session::why::{Base, explain_against};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::probe::Probe;
use crate::scenario::judge::Seen;
use crate::scenario::{Simulate, Step};

/// An error from any hook ends the case with the verdict `error`. The defaults are what a scenario
/// file gets.
pub trait CaseHooks: Sync {
    /// Called for each step before the first one runs.
    fn before_case(&self, _case: &mut RunningCase, _step: &Step) -> Result<()> {
        Ok(())
    }

    /// Whether the user could see this step's plan, so that reports may show what it prints. A plan
    /// that only sets up a state to start from is tfprobe's own.
    fn is_users_plan(&self, _step: &Step) -> bool {
        true
    }

    /// Called once a step has a plan, and before that is applied.
    fn after_plan(
        &self,
        case: &mut RunningCase,
        step: &Step,
        plan: &Plan,
        observation: &mut Observation,
    ) -> Result<()> {
        if plan.resource_changes.iter().any(|it| it.change.action.destroys()) {
            observation.why = case.explain_plan(step, plan, Asked::Destroyed)?;
        }
        Ok(())
    }

    /// Called for a step in which a command failed. If that is what the step is there to find, the
    /// case goes on, and [`Self::after_step`] is not called.
    fn is_finding(&self, _case: &RunningCase, _step: &Step, _observation: &Observation) -> bool {
        false
    }

    /// Called when a step has ended, even if one of its commands failed.
    fn after_step(&self, _case: &mut RunningCase, _observation: &Observation) -> Result<()> {
        Ok(())
    }

    /// A judgement to add to those of the step's own blocks. `seen` is `None` if it was not reached.
    fn judge(&self, _step: &Step, _seen: Option<&Seen>) -> Option<Judgement> {
        None
    }
}

pub(super) struct DefaultHooks;

impl CaseHooks for DefaultHooks {}

/// `root` is the root module's folder, and `applied` the step that the state comes from. `secrets`
/// are those of the case, with this plan's.
pub(super) fn explain_step(
    root: &Path,
    applied: Option<&Step>,
    step: &Step,
    plan: &Plan,
    asked: Asked,
    secrets: &Secrets,
) -> Result<Vec<Explained>> {
    // The user cannot open a line in a file of ours.
    let modules =
        ModuleFiles::in_folder(root).map_err(Error::new)?.without_file(NAMESPACE_OVERRIDE);
    let base = applied.map(|Step { configuration, variables, .. }| {
        Base::of_step((configuration, variables), (&step.configuration, &step.variables), root)
    });
    Ok(explain_against(plan, root, &modules, base.transpose()?.as_ref(), asked, secrets)?.changes)
}

/// What a hook may do with a case.
pub struct RunningCase<'p, 'a>(pub(super) &'p mut Probe<'a>);

impl RunningCase<'_, '_> {
    /// The temporary folder that belongs to this case.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// The root module's folder in the working copy.
    pub fn root(&self) -> PathBuf {
        self.0.workspace.root()
    }

    pub fn state(&self) -> &StateFile {
        &self.0.state
    }

    pub fn is_simulated(&self) -> bool {
        self.0.simulation.is_some()
    }

    /// Makes the case a simulated one. No provider may have run yet.
    pub fn simulate(&mut self) -> Result<()> {
        self.0.start_simulation(Simulate::All)
    }

    /// Neither a failed step nor an empty state may pass for a finding that nothing is destroyed.
    pub fn check_has_objects(&self, observation: &Observation) -> Result<()> {
        match observation.failure() {
            Some(failure) => Err(Error::new(failure)),
            None if !self.state().instances.iter().any(|it| it.address.is_managed()) => {
                Err(Error::new("it created nothing, so there is nothing to keep")
                    .help("give it variables with --var-file"))
            }
            None => Ok(()),
        }
    }

    /// Whether the errors of the last command that failed involve a value that a simulation invented.
    pub fn blames_an_invention(&self) -> bool {
        let simulation = self.0.simulation.as_ref();
        simulation.is_some_and(|it| it.has_blamed_an_invention.load(Ordering::SeqCst))
    }

    /// Has the engine fetch the step's modules, and returns their folders. No provider runs.
    pub fn fetch_modules(&mut self, step: &Step) -> Result<Vec<PathBuf>> {
        let workspace = &mut self.0.workspace;
        workspace.set_variables(&step.variables)?;
        workspace.write_configuration(&step.configuration)?;
        workspace.get()?.or_error()?;
        workspace.module_folders()
    }

    /// It names the edits since the last step that applied something.
    pub fn explain_plan(&self, step: &Step, plan: &Plan, asked: Asked) -> Result<Vec<Explained>> {
        explain_step(&self.root(), self.0.accepted.as_ref(), step, plan, asked, &self.0.secrets.met)
    }

    /// Plans again with one more file in the root module, or gives `None` if the engine refuses.
    /// The new plan takes the place of the step's saved one, so the step must not go on to apply.
    pub fn plan_with_file(&self, name: &str, text: &str) -> Result<Option<Plan>> {
        let (workspace, file) = (&self.0.workspace, self.root().join(name));
        files::write(&file, text)?;
        let planned = workspace.plan(&PlanOptions::default());
        let _ = std::fs::remove_file(file);
        // The provider calls of this plan are no part of the step.
        self.0.forget_calls();
        if !planned?.succeeded {
            return Ok(None);
        }
        workspace.read_plan().map(Some)
    }
}
