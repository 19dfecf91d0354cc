//! Explains a plan, without the secrets that it holds.

use std::path::Path;

use tfprobe_analysis::{Asked, ExplainError, Explanation, Sources};
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;

use crate::error::{Error, Result};
use crate::results::{Redactor, Secrets, note_values};

/// `folder` is the root module's, from which expressions read files.
pub fn explain(
    plan: &Plan,
    folder: &Path,
    modules: &ModuleFiles,
    asked: Asked,
) -> Result<Explanation> {
    let mut secrets = Secrets::new();
    note_values(&mut secrets, &plan.secrets());
    let redactor = Redactor::new(&secrets, Vec::new());
    tfprobe_analysis::explain(plan, &Sources { folder, modules }, asked, &redactor).map_err(
        |error| {
            let ExplainError::NotInPlan { address, known, .. } = &error;
            Error::new(&error).suggest(&address.to_string(), known.iter().map(ToString::to_string))
        },
    )
}
