//! Keeps a command that works on the user's own code from creating or changing real things.

use std::path::Path;

use tfprobe_model::plan::Plan;
use tfprobe_session::configuration::{
    Configuration, Requirements, files_outside, refuse_side_effects, side_effects_in_plan,
};
use tfprobe_system::error::Result;
use tfprobe_system::progress;

use crate::scenario::run::RunningCase;
use crate::scenario::{Simulate, Step};

/// Decides whether a command applies the user's code, simulates it, or refuses it.
#[derive(Clone, Copy)]
pub struct Guard {
    /// Whether the user gave `--allow-real`.
    pub allows_real: bool,
    /// Whether it is known before any case starts that the cases are simulated.
    pub is_simulated: bool,
}

impl Guard {
    /// Turns to a simulation if a provider of these configurations could reach a service.
    pub fn simulate_if_needed(&mut self, configurations: &[Configuration]) {
        for configuration in configurations {
            self.is_simulated |= self.needs_simulation(&configuration.requirements);
        }
    }

    /// Tells the user if the answer is yes.
    fn needs_simulation(self, requirements: &Requirements) -> bool {
        let needs_it = !self.allows_real && !self.is_simulated && !requirements.services.is_empty();
        if needs_it {
            let services = Vec::from_iter(requirements.services.iter().cloned()).join(" and ");
            progress::note(&format!(
                "note: simulating, because {services} could reach a service; --allow-real would really apply"
            ));
        }
        needs_it
    }

    /// What a scenario says in order to be simulated.
    pub fn simulate(self) -> Option<Simulate> {
        self.is_simulated.then_some(Simulate::All)
    }

    pub fn check_source(self, requirements: &Requirements) -> Result<()> {
        if self.allows_real {
            Ok(())
        } else if self.is_simulated {
            requirements.check_no_side_effects_when_simulated()
        } else {
            requirements.check_no_side_effects()
        }
    }

    /// Only the engine knows for sure which modules it loads, and what a remote one holds. If one
    /// of them could reach a service, the case becomes a simulated one.
    pub fn check_modules(mut self, case: &mut RunningCase, step: &Step) -> Result<()> {
        self.is_simulated = case.is_simulated();
        let local = &step.configuration.requirements;
        let has_unread_modules =
            if self.is_simulated { local.has_remote_modules } else { local.has_modules };
        if self.allows_real || !has_unread_modules {
            return Ok(());
        }
        let requirements = match case.fetch_modules(step) {
            Ok(folders) => step.configuration.requirements_with(&folders)?,
            // An example may call a module that is gone, which its step is there to find out.
            Err(_) if step.may_fail => return Ok(()),
            Err(error) => return Err(error),
        };
        if self.needs_simulation(&requirements) {
            case.simulate()?;
            self.is_simulated = true;
        }
        self.check_source(&requirements)
    }

    pub fn check_before_apply(self, plan: &Plan, case: &RunningCase) -> Result<()> {
        if self.allows_real || case.is_simulated() {
            return Ok(());
        }
        check_plan(plan, &case.root(), case.folder())
    }
}

/// `root` is the root module's folder, and `folder` is all that belongs to the case.
pub fn check_plan(plan: &Plan, root: &Path, folder: &Path) -> Result<()> {
    refuse_side_effects(side_effects_in_plan(plan))?;
    let reason = |address| format!("a file that is not known to be in the working copy, {address}");
    refuse_side_effects(files_outside(plan, root, folder).into_iter().map(reason))
}
