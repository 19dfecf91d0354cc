//! Explains a plan, without the secrets that it holds.

mod base;

use std::path::Path;

use tfprobe_analysis::{Asked, ExplainError, Explanation, Sources};
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;

pub use self::base::Base;
use crate::error::{Error, ErrorKind, Result};
use crate::results::{Redactor, Secrets};
use crate::secrets::{ModuleTree, SensitiveArguments, SourceSecrets};

/// `folder` is the root module's, from which expressions read files.
/// With a base, it names the edits since then.
pub fn explain_against(
    plan: &Plan,
    folder: &Path,
    modules: &ModuleFiles,
    base: Option<&Base>,
    asked: Asked,
) -> Result<Explanation> {
    let mut secrets = secrets(plan, folder, modules);
    base.iter().for_each(|base| base.note_secrets(&mut secrets));
    let (redactor, base) = (Redactor::new(&secrets, Vec::new()), base.map(Base::borrowed));
    let sources = Sources { folder, modules };
    let explained =
        tfprobe_analysis::explain_against(plan, &sources, base.as_ref(), asked, &redactor);
    explained.map_err(|mut error| {
        let ExplainError::NotInPlan { address, known, .. } = &mut error;
        known.iter_mut().chain([address]).for_each(|address| redactor.address(address));
        let ExplainError::NotInPlan { address, known, .. } = &error;
        Error::new(&error)
            .with_kind(ErrorKind::NotInPlan)
            .suggest(&address.to_string(), known.iter().map(ToString::to_string))
    })
}

/// Hides the secrets of this plan and its source.
pub fn redactor(plan: &Plan, folder: &Path, modules: &ModuleFiles) -> Redactor {
    Redactor::new(&secrets(plan, folder, modules), Vec::new())
}

fn secrets(plan: &Plan, folder: &Path, modules: &ModuleFiles) -> Secrets {
    let mut secrets = Secrets::default();
    let found = SourceSecrets::find(&ModuleTree::read(modules), &SensitiveArguments::default());
    found.note_literals(&mut secrets);
    found.note_files(&mut secrets, folder);
    plan.variables.iter().for_each(|(name, value)| found.note_variable(&mut secrets, name, value));
    secrets.add_plan(plan);
    secrets
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::report::{Layout, explanation_text};

    /// Each fixture has a plan, its source, and in `why.txt` what `tfprobe why plan.json` prints.
    #[test]
    fn recorded_plans_are_explained_as_recorded() {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/analysis/fixtures");
        let folders = Vec::from_iter(fs::read_dir(fixtures).unwrap().map(|it| it.unwrap().path()));
        assert!(folders.len() >= 13);
        for folder in folders {
            let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
            let plan = Plan::parse(&read("plan.json")).unwrap();
            let modules = ModuleFiles::in_folder(&folder).unwrap();
            let explanation =
                explain_against(&plan, &folder, &modules, None, Asked::Destroyed).unwrap();
            let layout = Layout { width: Some(100), ..Layout::default() };
            assert_eq!(explanation_text(&explanation, layout), read("why.txt"), "{folder:?}");
        }
    }
}
