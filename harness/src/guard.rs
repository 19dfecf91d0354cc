//! What a command refuses to apply when it works on the user's own code.

use std::path::{Component, Path};

use tfprobe_model::Value;
use tfprobe_model::plan::{Plan, ResourceChange};

use crate::configuration::{Requirements, refuse_side_effects, side_effects_in_plan};
use crate::error::Result;
use crate::run::RunningCase;
use crate::scenario::Step;

/// How much has to be refused.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    Real,
    /// No provider reaches its service, and no provisioner runs.
    Simulated,
    Lifted,
}

impl Guard {
    pub fn new(allows_real: bool, is_simulated: bool) -> Self {
        match (allows_real, is_simulated) {
            (true, _) => Self::Lifted,
            (false, true) => Self::Simulated,
            (false, false) => Self::Real,
        }
    }

    pub fn check_source(self, requirements: &Requirements) -> Result<()> {
        match self {
            Self::Real => requirements.check_no_side_effects(),
            Self::Simulated => requirements.check_no_side_effects_when_simulated(),
            Self::Lifted => Ok(()),
        }
    }

    /// Only the engine knows for sure which modules it loads, and what a remote one holds.
    pub fn check_modules(self, case: &mut RunningCase, step: &Step) -> Result<()> {
        let requirements = &step.configuration.requirements;
        let has_unread_modules = match self {
            Self::Real => requirements.has_modules,
            Self::Simulated => requirements.has_remote_modules,
            Self::Lifted => false,
        };
        if !has_unread_modules {
            return Ok(());
        }
        match case.fetch_modules(step) {
            Ok(folders) => self.check_source(&step.configuration.requirements_with(&folders)?),
            // An example may call a module that is gone, which its step is there to find out.
            Err(_) if step.may_fail => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub fn check_before_apply(self, plan: &Plan, case: &RunningCase) -> Result<()> {
        match self {
            Self::Real => check_plan(plan, &case.root(), case.folder()),
            Self::Simulated => check_local_files(plan, &case.root(), case.folder()),
            Self::Lifted => Ok(()),
        }
    }
}

/// `root` is the root module's folder, and `folder` is all that belongs to the case.
pub fn check_plan(plan: &Plan, root: &Path, folder: &Path) -> Result<()> {
    refuse_side_effects(side_effects_in_plan(plan))?;
    check_local_files(plan, root, folder)
}

/// hashicorp/local overwrites a file that is there, and deletes it when it is destroyed, so its
/// files have to be inside `folder`. Their names are relative to `root`.
fn check_local_files(plan: &Plan, root: &Path, folder: &Path) -> Result<()> {
    let is_inside = |name: &str| {
        // A fetched module may hold links, and `..` after a link starts from where that leads.
        let mut path = root.to_owned();
        for part in Path::new(name).components() {
            if part == Component::ParentDir {
                path.pop();
            } else {
                path.push(part);
            }
            if path.is_symlink() {
                let Ok(real) = path.canonicalize() else { return false };
                path = real;
            }
        }
        path.starts_with(folder)
    };
    let may_be_outside = |it: &&ResourceChange| {
        it.address.is_managed()
            && matches!(it.address.type_name(), "local_file" | "local_sensitive_file")
            && !it.change.after.get("filename").and_then(Value::as_str).is_some_and(is_inside)
    };
    let reason = |it: &ResourceChange| {
        format!("a file that is not known to be in the working copy, {}", it.address)
    };
    refuse_side_effects(plan.resource_changes.iter().filter(may_be_outside).map(reason))
}
