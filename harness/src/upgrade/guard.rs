//! What an upgrade refuses to apply, beyond what its source showed beforehand.

use std::path::Path;

use tfprobe_model::Value;
use tfprobe_model::plan::{Plan, ResourceChange};

use crate::configuration::refuse_side_effects;
use crate::error::Result;
use crate::files::join_lexically;
use crate::run::RunningCase;
use crate::scenario::Step;

/// What a remote module holds is not known until the engine has fetched it.
pub(super) fn check_fetched_modules(case: &mut RunningCase, step: &Step) -> Result<()> {
    if !step.configuration.requirements.has_remote_modules {
        return Ok(());
    }
    step.configuration.requirements_with(&case.fetch_modules(step)?)?.check_no_side_effects()
}

/// hashicorp/local overwrites a file that is there, and deletes it when it is destroyed, so its
/// files have to be inside `folder`. Their names are relative to `root`.
pub(super) fn check_local_files(plan: &Plan, root: &Path, folder: &Path) -> Result<()> {
    let is_inside = |name: &str| {
        let path = root.join(name);
        path.strip_prefix(folder).is_ok_and(|below| join_lexically(Path::new(""), below).is_some())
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
