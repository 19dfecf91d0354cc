//! What a repository deploys: each root with each set of inputs, and the changed files that reach it.
//! Every path is from the top of the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_config::load::normalized;
use tfprobe_model::Value;
use tfprobe_results::{Combination, value_label};
use tfprobe_session::configuration::{
    DEFAULT_WORKSPACE, Side, StateAddress, Survey, relative_path,
};
use tfprobe_session::engine::WorkspaceName;

use super::settings::RootSettings;
use crate::commands::upgrade::coverage::WITH;

#[derive(Clone, PartialEq)]
pub enum Kind {
    Root,
    Unit,
    /// An edited module that nothing calls, in a repository of modules. It is tried by itself.
    Module,
    /// An edited module that none of the repository's roots calls, and that so reaches none.
    Unused,
    /// An edited module, which is tried through these of its examples.
    Examples(Vec<String>),
    /// An edited `terragrunt.stack.hcl`.
    Stack,
}

#[derive(Clone, PartialEq)]
pub enum History {
    Kept,
    New,
    Removed,
    /// It is new, and takes over the state that the root in this folder had.
    TakesStateOf(PathBuf),
}

#[derive(Clone)]
pub struct Deployment {
    pub path: PathBuf,
    pub kind: Kind,
    pub history: History,
    pub settings: RootSettings,
    /// Whether `tfprobe.hcl` has a block for it.
    pub is_configured: bool,
    /// What tells it from the other deployments of its folder.
    pub variant: Option<String>,
    /// The values that its variables are known to get.
    pub values: BTreeMap<String, Value>,
    pub edits: BTreeSet<PathBuf>,
    pub notes: Vec<String>,
    /// The entries of `allow` that the base does not have for it.
    pub new_allowances: Vec<String>,
}

pub fn shown(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { ".".to_owned() } else { folder.display().to_string() }
}

impl Deployment {
    pub fn name(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{} ({variant})", shown(&self.path)),
            None => shown(&self.path),
        }
    }

    pub fn workspace(&self) -> String {
        self.settings.workspace.as_ref().map_or(DEFAULT_WORKSPACE.to_owned(), ToString::to_string)
    }

    pub fn in_workspace(&self, workspace: WorkspaceName) -> Self {
        let variant = Vec::from_iter(
            self.variant.clone().into_iter().chain([format!("workspace {workspace}")]),
        )
        .join(", ");
        let settings = RootSettings { workspace: Some(workspace), ..self.settings.clone() };
        Self { variant: Some(variant), settings, ..self.clone() }
    }

    /// One case of a module's release check.
    pub fn of_example(&self, case: &Combination) -> Self {
        let path =
            normalized(&self.path.join(case.get("example").map(value_label).unwrap_or_default()));
        Self {
            path,
            variant: case.get(WITH).map(|inputs| format!("with {}", value_label(inputs))),
            ..self.clone()
        }
    }

    /// The state that it keeps on one side, or `None` if it names no backend.
    pub fn state(&self, survey: &Survey, side: Side, workspace: &str) -> Option<StateAddress> {
        survey.state_of(side, &self.path, &self.values, workspace)
    }

    pub fn new(survey: &Survey, path: &Path, kind: Kind, settings: RootSettings) -> Self {
        let history = match (survey.has(Side::Commit, path), survey.has(Side::WorkingTree, path)) {
            _ if matches!(kind, Kind::Examples(_) | Kind::Stack) => History::Kept,
            (false, _) => History::New,
            (_, false) => History::Removed,
            _ => History::Kept,
        };
        let given =
            Vec::from_iter(settings.var_files.iter().map(|file| normalized(&path.join(file))));
        let mut values = BTreeMap::from_iter(std::env::vars_os().filter_map(|(name, text)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), text.to_str()?.into()))
        }));
        let mut automatic = survey.variable_files_of(path);
        automatic.retain(|(file, _)| is_automatic(file, path));
        automatic.sort_by_cached_key(|(file, _)| {
            VariableFile::loading_order(&relative_path(path, file).to_string_lossy())
        });
        values.extend(automatic.into_iter().flat_map(|(_, values)| values));
        values.extend(given.iter().filter_map(|file| survey.values_in(file, path)).flatten());
        values.extend(settings.variables.clone());
        let mut edits = match kind {
            Kind::Unit => survey.edits_reaching_unit(path),
            _ => survey.edits_reaching(path, &values),
        };
        edits.extend(
            given.iter().filter(|file| survey.changed.contains(*file)).map(PathBuf::as_path),
        );
        let edits = edits.into_iter().map(Path::to_owned).collect();
        let (variant, notes, new_allowances) = Default::default();
        Self {
            path: path.to_owned(),
            kind,
            history,
            settings,
            is_configured: false,
            variant,
            values,
            edits,
            notes,
            new_allowances,
        }
    }
}

/// Whether the engine loads this variable file for the root without being told to.
pub fn is_automatic(file: &Path, root: &Path) -> bool {
    file.parent() == Some(root)
        && file.file_name().is_some_and(|name| VariableFile::is_automatic(&name.to_string_lossy()))
}
