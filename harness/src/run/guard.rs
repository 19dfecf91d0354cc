//! What an upgrade checks as it runs, beyond what its source showed beforehand.

use std::path::Path;

use super::probe::Probe;
use crate::configuration::refuse_harm;
use crate::engine::{Plan, Planned};
use crate::error::{Error, Result};
use crate::files::join_lexically;
use crate::results::Observation;
use crate::scenario::Step;

impl Probe<'_> {
    /// What a module from elsewhere holds is not known until the engine has fetched it.
    pub(super) fn vet_fetched_modules(&mut self, step: &Step) -> Result<()> {
        if !step.configuration.needs.has_remote_modules {
            return Ok(());
        }
        self.workspace.set_variables(&step.variables)?;
        self.workspace.lay(&step.configuration)?;
        self.workspace.get()?.or_error()?;
        step.configuration.needs_with(&self.workspace.module_folders())?.check_harmless()
    }

    /// Neither a failure nor an empty state must pass for a verdict on the upgrade.
    pub(super) fn check_upgrade_ran(&self, seen: &Observation) -> Result<()> {
        match seen.failure() {
            Some(failure) => Err(Error::new(failure)),
            None if self.state.instances.is_empty() && self.state.outputs.is_empty() => {
                Err(Error::new("it created nothing, so there is nothing to keep")
                    .help("give it variables with --var-file"))
            }
            None => Ok(()),
        }
    }

    /// hashicorp/local overwrites a file that is there, and deletes it when it is destroyed.
    pub(super) fn vet_files(&self, plan: &Plan) -> Result<()> {
        let is_inside = |name: &str| {
            let path = self.workspace.root().join(name);
            let below = path.strip_prefix(&self.folder).ok();
            below.and_then(|it| join_lexically(Path::new(""), it)).is_some()
        };
        let strays = |it: &&Planned| {
            it.change.address.is_managed()
                && matches!(it.change.address.type_name(), "local_file" | "local_sensitive_file")
                && !it.after["filename"].as_str().is_some_and(is_inside)
        };
        let reason = |it: &Planned| {
            format!("a file that is not known to be in the working copy, {}", it.change.address)
        };
        refuse_harm(plan.objects.iter().filter(strays).map(reason))
    }
}
