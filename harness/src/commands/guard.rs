//! Keeps a command that works on the user's own code from creating or changing real things.

use std::path::Path;

use tfprobe_model::plan::Plan;
use tfprobe_session::configuration::{
    Configuration, Requirements, files_outside, refuse_side_effects, side_effects_in_plan,
};
use tfprobe_session::{Session, Setup, Simulate};
use tfprobe_system::error::{Result, bail};
use tfprobe_system::progress;

/// Decides whether a command applies the user's code, simulates it, or refuses it.
#[derive(Clone, Copy)]
pub struct Guard {
    /// Whether the user gave `--allow-real`.
    pub allows_real: bool,
    /// Whether it is known before any session opens that all are simulated.
    pub is_simulated: bool,
}

impl Guard {
    /// Turns to a simulation if a provider of these configurations could reach a service.
    pub fn simulate_if_needed(&mut self, configurations: &[Configuration]) {
        for configuration in configurations {
            self.is_simulated |= self.needs_simulation(&configuration.requirements);
        }
    }

    /// Returns whether these requirements newly call for a simulation, and tells the user if so.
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

    /// What a session needs in order to be simulated.
    pub fn simulate(self) -> Option<Simulate> {
        self.is_simulated.then_some(Simulate::All)
    }

    /// Turns to a simulation for a Terragrunt unit, which is never really applied.
    pub fn simulate_unit(&mut self) -> Result<()> {
        if self.allows_real {
            bail!("a Terragrunt unit is always simulated, so --allow-real does not go with it");
        }
        self.is_simulated = true;
        Ok(())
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

    /// Checks the modules that the engine really loads, remote ones too. If one of them could reach
    /// a service, the session becomes a simulated one. With `may_fail`, a module that cannot be
    /// fetched is left for the plan to report.
    pub fn check_modules(
        mut self,
        session: &mut Session,
        setup: &Setup,
        may_fail: bool,
    ) -> Result<()> {
        self.is_simulated = session.is_simulated();
        let local = &setup.configuration.requirements;
        let has_unread_modules =
            if self.is_simulated { local.has_remote_modules } else { local.has_modules };
        if self.allows_real || !has_unread_modules {
            return Ok(());
        }
        let requirements = match session.fetch_modules(setup) {
            Ok(folders) => setup.configuration.requirements_with(&folders)?,
            Err(_) if may_fail => return Ok(()),
            Err(error) => return Err(error),
        };
        if self.needs_simulation(&requirements) {
            session.start_simulation(Simulate::All)?;
            self.is_simulated = true;
        }
        self.check_source(&requirements)
    }
}

/// Refuses a plan whose apply would reach outside the session. `root` is the root module's folder,
/// and `folder` is all that belongs to the session.
pub fn check_plan(plan: &Plan, root: &Path, folder: &Path) -> Result<()> {
    refuse_side_effects(side_effects_in_plan(plan))?;
    let reason = |address| format!("a file that is not known to be in the working copy, {address}");
    refuse_side_effects(files_outside(plan, root, folder).into_iter().map(reason))
}
