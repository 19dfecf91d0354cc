//! Reads one plan for `tfprobe why`, with its source.

use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;
use tfprobe_results::Redactor;
use tfprobe_session::configuration::UNIT_FILE;
use tfprobe_session::engine::{PlanFile, PlanPlaces, SavedPlan, data_folder, read_plan_bytes};
use tfprobe_session::why;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, Result};

pub struct PlanInput {
    pub plan: Plan,
    /// The root module's folder.
    pub folder: PathBuf,
    pub modules: ModuleFiles,
    /// Whether it is a saved plan that was made with `-target` or `-exclude`, which its JSON may
    /// not show.
    pub is_targeted: bool,
}

pub fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path != "-" {
        return read_plan_bytes(File::open(path).context("cannot open it")?);
    }
    if std::io::stdin().is_terminal() {
        return Err(Error::new("it is a terminal").help("pipe `tofu show -json PLAN` into this"));
    }
    read_plan_bytes(std::io::stdin().lock())
}

/// Has the engine show a saved plan, in `folder` or else in the current one.
/// The providers may be installed in the current folder while `--config` names a bare checkout.
fn show(
    saved: &SavedPlan,
    bytes: &[u8],
    engine: Option<&EngineSpec>,
    folder: &Path,
) -> Result<Plan> {
    let here = Path::new(".");
    tfprobe_session::show_saved_plan(saved, bytes, engine, folder).or_else(|error| {
        match folder == here {
            true => Err(error),
            false => {
                tfprobe_session::show_saved_plan(saved, bytes, engine, here).map_err(|_| error)
            }
        }
    })
}

impl PlanInput {
    /// The folder of the Terragrunt unit that was planned, if one was. `config` is what the user has named.
    pub fn unit(&self, config: Option<&Path>) -> Option<PathBuf> {
        let folder = self.folder.canonicalize().ok()?;
        let above_cache = folder
            .ancestors()
            .find(|above| above.ends_with(".terragrunt-cache"))
            .and_then(Path::parent);
        let mut candidates = above_cache.into_iter().chain(config).chain([folder.as_path()]);
        candidates.find(|unit| unit.join(UNIT_FILE).is_file()).map(Path::to_owned)
    }

    /// Hides the secrets of this plan and its source.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(&why::secrets_of(&self.plan, &self.folder, &self.modules, None), Vec::new())
    }

    pub fn read(path: &Path, places: &PlanPlaces, engine: Option<&EngineSpec>) -> Result<Self> {
        let path = places.plan_file(path).unwrap_or_else(|| path.to_owned());
        let bytes = read(&path)?;
        match PlanFile::read(&bytes)? {
            PlanFile::Json(plan) => {
                drop(bytes);
                let folder = places.folder_of_json(&path, &plan);
                let modules =
                    ModuleFiles::with_data_folder(&folder, &data_folder()).map_err(Error::new)?;
                Ok(Self { plan: *plan, folder, modules, is_targeted: false })
            }
            PlanFile::Saved(saved) => {
                let folder = places.folder_of_saved(&path, &saved);
                let plan = show(&saved, &bytes, engine, &folder)?;
                let SavedPlan { modules, is_targeted, .. } = *saved;
                Ok(Self { plan, folder, modules, is_targeted })
            }
        }
    }
}
