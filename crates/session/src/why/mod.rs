//! Explains a plan, without the secrets that it holds.

mod across_plans;
mod base;
mod discreet;

use std::path::Path;

use tfprobe_analysis::secrets::{SensitiveArguments, SourceSecrets};
use tfprobe_analysis::{Asked, ExplainError, Explanation, Sources};
use tfprobe_config::VariableFile;
use tfprobe_config::load::{ModuleFiles, module_file_paths};
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::plan::Plan;

pub use self::across_plans::PlannedRoot;
pub use self::base::Base;
use tfprobe_results::{Redactor, Secrets};
use tfprobe_system::error::{Error, ErrorKind, Result};

use self::discreet::Discreet;
use crate::secrets::{note_data_file, note_source};

/// `folder` is the root module's, from which expressions read files.
/// With a base, it names the edits since then. `secrets` have to cover the plan and both sources.
pub fn explain_against(
    plan: &Plan,
    folder: &Path,
    modules: &ModuleFiles,
    base: Option<&Base>,
    asked: Asked,
    secrets: &Secrets,
) -> Result<Explanation> {
    let redactor = Discreet::new(Redactor::new(secrets, Vec::new()), &secrets.public);
    let base = base.map(Base::borrowed);
    let sources = Sources { folder, modules };
    let explained =
        tfprobe_analysis::explain_against(plan, &sources, base.as_ref(), asked, &redactor);
    explained.map_err(|mut error| {
        let ExplainError::NotInPlan { address, known, .. } = &mut error;
        let redactor = Redactor::new(secrets, Vec::new());
        known.iter_mut().chain([address]).for_each(|address| redactor.address(address));
        let ExplainError::NotInPlan { address, known, .. } = &error;
        Error::new(&error)
            .with_kind(ErrorKind::NotInPlan)
            .suggest(&address.to_string(), known.iter().map(ToString::to_string))
    })
}

/// What a plan that the user brings, its source and its base make secret, private and public.
pub fn secrets_of(
    plan: &Plan,
    folder: &Path,
    modules: &ModuleFiles,
    base: Option<&Base>,
) -> Secrets {
    let mut secrets = Secrets::default();
    let found = note_module_secrets(&mut secrets, folder, modules);
    // A plan does not say where a value came from, so each is private until a tracked file has it.
    for (name, value) in &plan.variables {
        found.note_variable(&mut secrets, name, value);
        secrets.add_private_variable(name, value);
    }
    for (_, path) in module_file_paths(folder, VariableFile::is_usual_name).unwrap_or_default() {
        note_data_file(&mut secrets, &path);
    }
    base.iter().for_each(|base| base.note_secrets(&mut secrets, folder));
    secrets.add_plan(plan);
    secrets.public.add_plan(plan);
    secrets
}

/// Notes what the modules of the root module in this folder hold.
fn note_module_secrets(
    secrets: &mut Secrets,
    folder: &Path,
    modules: &ModuleFiles,
) -> SourceSecrets {
    let tree = ModuleTree::read(modules);
    let found = SourceSecrets::find(&tree, &SensitiveArguments::default());
    found.note_literals(secrets);
    found.note_files(secrets, folder);
    note_source(secrets, &tree, &found, &|path| Some(folder.join(path)));
    found
}
