//! The earlier source that a plan's source is compared with: a commit, or an earlier setup.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_analysis::{GivenVariables, Sources, VariableFileUse, VariableTexts};
use tfprobe_config::VariableFile;
use tfprobe_config::load::{ModuleFiles, module_file_paths, read_source_text};
use tfprobe_model::Value;
use tfprobe_results::Secrets;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::Scratch;

use super::note_module_secrets;
use crate::configuration::{Commit, Configuration, NAMESPACE_OVERRIDE};
use crate::engine::data_folder;
use crate::secrets::note_data_file;
use crate::setup::Setup;
use crate::simulation::OVERRIDE_FILE;

pub struct Base {
    /// The root module's folder as it was.
    root: PathBuf,
    modules: ModuleFiles,
    variable_files: Vec<VariableTexts>,
    given: GivenVariables,
    /// Kept so that its folder lasts as long as the base.
    _commit: Option<Commit>,
    _copy: Option<Scratch>,
}

/// Each file on both sides, with those that engines load by themselves in their order.
fn variable_texts(paths: &BTreeSet<PathBuf>, [old, new]: [&Path; 2]) -> Vec<VariableTexts> {
    let texts = |path: &PathBuf| {
        let name = path.display().to_string();
        let [old, new] = [old, new].map(|root| read_source_text(&root.join(path)).ok());
        let is_automatic = !name.contains('/') && VariableFile::is_automatic(&name);
        let used =
            if is_automatic { VariableFileUse::Automatic } else { VariableFileUse::Possible };
        VariableTexts { name, old, new, used }
    };
    let mut all = Vec::from_iter(paths.iter().map(texts));
    all.sort_by_cached_key(|file| VariableFile::loading_order(&file.name));
    all
}

/// Returns the modules of the base at `root`. Its fetched ones are those that are installed in
/// `folder` today.
fn modules_of(root: &Path, folder: &Path) -> Result<ModuleFiles> {
    let installed = std::path::absolute(folder.join(data_folder())).cannot("open", folder)?;
    ModuleFiles::with_data_folder(root, &installed).map_err(Error::new)
}

impl Base {
    /// `folder` is the root module's, in a git working tree.
    pub fn at_commit(folder: &Path, git_ref: &str) -> Result<Self> {
        let commit = Commit::open(folder, git_ref)?;
        Ok(Self {
            root: commit.root.clone(),
            modules: modules_of(&commit.root, folder)?,
            variable_files: variable_texts(&commit.variable_files, [&commit.root, folder]),
            given: GivenVariables::default(),
            _commit: Some(commit),
            _copy: None,
        })
    }

    /// The base of a plan of a Terragrunt unit, with the inputs of both sides. `folder` is Terragrunt's
    /// copy of the source.
    pub fn of_unit(
        configuration: &Configuration,
        [old, new]: [BTreeMap<String, Value>; 2],
        folder: &Path,
    ) -> Result<Self> {
        let copy = Scratch::new()?;
        configuration.write_to(copy.path(), None)?;
        let root = copy.path().join(configuration.root());
        let automatic = module_file_paths(&root, VariableFile::is_automatic).unwrap_or_default();
        Ok(Self {
            modules: modules_of(&root, folder)?,
            variable_files: variable_texts(
                &automatic.into_keys().map(PathBuf::from).collect(),
                [&root, folder],
            ),
            root,
            given: GivenVariables { old, new },
            _commit: None,
            _copy: Some(copy),
        })
    }

    /// The base of a plan of `new`. Each setup comes with the folder that holds its root module.
    pub fn of_setup((old, root): (&Setup, &Path), (new, folder): (&Setup, &Path)) -> Result<Self> {
        let root = root.to_owned();
        let automatic =
            [&root, folder].map(|side| module_file_paths(side, VariableFile::is_automatic));
        let paths =
            automatic.into_iter().flatten().flat_map(BTreeMap::into_keys).map(PathBuf::from);
        let mut variable_files = variable_texts(&paths.collect(), [&root, folder]);
        for ((_, old), (_, new)) in
            old.configuration.given_files().zip(new.configuration.given_files())
        {
            variable_files.extend(new.place.clone().map(|name| VariableTexts {
                name,
                old: Some(old.contents.source.text().to_owned()),
                new: Some(new.contents.source.text().to_owned()),
                used: VariableFileUse::Given,
            }));
        }
        let modules = ModuleFiles::in_folder(&root).map_err(Error::new)?;
        Ok(Self {
            root,
            modules: modules.without_file(NAMESPACE_OVERRIDE).without_file(OVERRIDE_FILE),
            variable_files,
            given: GivenVariables { old: old.variables.clone(), new: new.variables.clone() },
            _commit: None,
            _copy: None,
        })
    }

    pub(super) fn borrowed(&self) -> tfprobe_analysis::Base<'_> {
        let sources = Sources { folder: &self.root, modules: &self.modules };
        tfprobe_analysis::Base { sources, variable_files: &self.variable_files, given: &self.given }
    }

    /// A secret that was edited away is in no plan, and is still a secret. `folder` is the root
    /// module's as it is now.
    pub(super) fn note_secrets(&self, secrets: &mut Secrets, folder: &Path) {
        let found = note_module_secrets(secrets, &self.root, &self.modules);
        for texts in &self.variable_files {
            for root in [&self.root, folder] {
                note_data_file(secrets, &root.join(&texts.name));
            }
            if let Some(Ok(file)) =
                texts.old.as_ref().map(|text| VariableFile::parse(&texts.name, text))
            {
                file.values().for_each(|(name, value)| found.note_variable(secrets, name, value));
            }
        }
    }
}
