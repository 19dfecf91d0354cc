//! The files of one configuration, ready to be written into a working copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::VariableFile;
use tfprobe_config::load::{Module, TwinRule, is_module_file};
use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::{Constraint, EngineName, EngineVersion, Value};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::collect::Collector;
use super::inputs::UserVariableFile;
use super::left_out::LOCK_FILE;
use super::lock_file::LockFile;
use super::reach::Reach;
use super::reading::Reading;
use super::requirements::Requirements;
use super::sources::{ModuleSources, Templates};
use super::tree::{Entry, Tree, make_way, relative_path};
use crate::providers::Serving;

/// Where a scenario's root module lies in a working copy. It is the same for every step, so that the state
/// and generated files stay put, and deep, so that `../` stays inside.
pub const ROOT: &str = "_/_/_/_/_/_/_/config";

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// A module's source file, rendered and isolated.
    Source {
        text: String,
        checksum: String,
        /// Whether the file parses. Reports leave out one that does not, since nothing tells what in
        /// it is sensitive.
        is_parsed: bool,
        /// Whether the tree has the file already, byte for byte.
        is_in_tree: bool,
        /// The `terraform` blocks as they were written, if state settings were taken out of them.
        state_settings: Option<String>,
        real: Option<PathBuf>,
    },
    /// A file of the harness's own.
    Generated(String),
    Copy(PathBuf),
    /// A state file, which counts in checksums but is not copied.
    Withheld(PathBuf),
}

/// A root module with its local modules and their files. The public fields hold what any engine
/// could find in it, and [`Self::read_by`] gives what one engine does.
#[derive(Clone, Debug)]
pub struct Configuration {
    /// The root module's place in the working copy.
    pub(super) root: PathBuf,
    /// The folder that a scenario's root module was read from.
    pub(super) real_root: Option<PathBuf>,
    pub(super) files: BTreeMap<PathBuf, Content>,
    /// All else that the working copy holds. `files` win over it.
    pub(super) tree: Arc<Tree>,
    /// The place of each local module.
    pub(super) modules: BTreeSet<PathBuf>,
    /// The places of the source files and variable files that are links.
    pub(super) loaded_links: Vec<PathBuf>,
    pub(super) reach: Reach,
    /// The variable files that the engine loads without a flag, less any that does not parse.
    pub(super) automatic_files: Vec<UserVariableFile>,
    /// The files that the engine is given with `-var-file`, before a step's variables.
    pub(super) given_files: Vec<Arc<UserVariableFile>>,
    pub(super) lock_file: LockFile,
    /// What the working copy lacks, or has otherwise than the user's own folders.
    pub warnings: BTreeSet<String>,
    /// The root module's files, cut down to what configures providers.
    pub(super) provider_sources: BTreeMap<String, String>,
    /// The root module's variables.
    pub variables: BTreeSet<String>,
    /// The `type` of each root variable that has one.
    pub(super) variable_types: BTreeMap<String, Expression>,
    /// False when a file of the root module did not parse, so that `variables` may lack some.
    pub is_understood: bool,
    pub requirements: Requirements,
    pub(super) readings: BTreeMap<TwinRule, Reading>,
}

impl Default for Configuration {
    fn default() -> Self {
        Self {
            root: ROOT.into(),
            real_root: None,
            files: BTreeMap::new(),
            tree: Arc::default(),
            modules: BTreeSet::new(),
            loaded_links: Vec::new(),
            reach: Reach::default(),
            automatic_files: Vec::new(),
            given_files: Vec::new(),
            lock_file: LockFile::default(),
            warnings: BTreeSet::new(),
            provider_sources: BTreeMap::new(),
            variables: BTreeSet::new(),
            variable_types: BTreeMap::new(),
            is_understood: false,
            requirements: Requirements::default(),
            readings: TwinRule::ALL.map(|rule| (rule, Reading::default())).into(),
        }
    }
}

impl Configuration {
    /// `inline` takes the place of the folder's `main.tf`.
    pub fn read(
        folder: &Path,
        inline: Option<&str>,
        templates: &dyn Templates,
        namespace: Option<&str>,
    ) -> Result<Self> {
        Collector::from_folder(folder, inline, Some(templates), namespace)
    }

    /// A folder just as an engine would read it: no template is rendered.
    pub fn as_written(folder: &Path, namespace: Option<&str>) -> Result<Self> {
        Collector::from_folder(folder, None, None, namespace)
    }

    /// The root module, as this engine reads it.
    pub fn root_module(&self, engine: &EngineVersion) -> Result<Module> {
        let mut texts = self.sources();
        texts.retain(|path, _| !path.contains('/'));
        Module::from_texts(Path::new(""), &texts, engine).map_err(Error::new)
    }

    /// Returns the root variables that have no default.
    pub fn required_variables(&self) -> BTreeSet<String> {
        let module = self.root_module(&EngineVersion::newest(EngineName::Tofu));
        let variables = module.iter().flat_map(|module| module.blocks_of("variable"));
        let required = variables.filter(|block| block.body.attribute("default").is_none());
        required.map(|block| block.label(0).to_owned()).collect()
    }

    /// What the `required_version` of its modules allow together.
    pub fn required_engine(&self) -> Constraint {
        let (modules, mut required) = (ModuleTree::of(&self.sources()), Constraint::default());
        let settings = modules.blocks().filter(|(_, block)| block.kind == "terraform");
        let texts = settings.filter_map(|(_, block)| {
            block.body.attribute("required_version")?.value.as_literal()?.as_str()
        });
        texts.flat_map(str::parse).for_each(|constraint| required.narrow(&constraint));
        required
    }

    /// The module at `root` in a tree that is copied whole.
    pub(super) fn in_tree(tree: &Arc<Tree>, root: &Path, namespace: Option<&str>) -> Result<Self> {
        Collector::from_tree(tree, root, namespace)
    }

    /// The root module's place in the working copy.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Sets the files for `-var-file`. `values` are the further values that the variables get. Both
    /// may hold paths, which bring more files into the working copy.
    pub(super) fn give_files<'a>(
        &mut self,
        files: Vec<Arc<UserVariableFile>>,
        values: impl Iterator<Item = &'a Value>,
    ) {
        let mut all = Vec::from_iter(values.cloned());
        all.extend(
            files.iter().flat_map(|file| file.contents.values()).map(|(_, value)| value.clone()),
        );
        if let Some(wider) = self.reaching(&all) {
            *self = wider;
        }
        all.iter().for_each(|value| self.reach.add_value(value, &self.root));
        self.given_files = files;
    }

    /// Puts a variable file before those that have been given, so that they win over it.
    pub fn give_first(&mut self, file: Option<Arc<UserVariableFile>>) {
        if let Some(file) = file {
            let files = [vec![file], std::mem::take(&mut self.given_files)].concat();
            self.give_files(files, std::iter::empty());
        }
    }

    /// Each file that the engine is given with `-var-file`, with its place in the working copy.
    pub fn given_files(&self) -> impl Iterator<Item = (String, &UserVariableFile)> {
        self.given_files.iter().zip(1..).map(|(file, number)| {
            let suffix = if file.contents.is_json { ".json" } else { "" };
            (format!("var-file-{number}.tfvars{suffix}"), &**file)
        })
    }

    /// The automatic variable files and the given ones.
    pub fn variable_files(&self) -> impl Iterator<Item = &UserVariableFile> {
        self.automatic_files.iter().chain(self.given_files.iter().map(|file| &**file))
    }

    /// The user's file behind this path from the root module.
    pub fn real_file(&self, path: &Path) -> Option<PathBuf> {
        let place = files::join_lexically(&self.root, path)?;
        match self.files.get(&place) {
            Some(Content::Source { real, .. }) => real.clone(),
            Some(Content::Copy(real)) => Some(real.clone()),
            _ => self.tree.file(&place).map(Path::to_owned),
        }
    }

    /// False only if nothing in it can read a file, beyond the source and the variables.
    pub(super) fn may_read_files(&self) -> bool {
        let Requirements { providers, has_remote_modules, has_provisioners, .. } =
            &self.requirements;
        self.reach.calls_file_functions
            || *has_remote_modules
            || *has_provisioners
            || !self.requirements.reaches_out.is_empty()
            || !self.requirements.services.is_empty()
            || providers.keys().any(|source| Serving::of(source) != Serving::Stub)
    }

    /// The user's folder that this was read from, unless it comes from a repository's tree.
    pub(crate) fn real_root(&self) -> Option<&Path> {
        self.real_root.as_deref()
    }

    pub(crate) fn may_call_file_functions(&self) -> bool {
        self.reach.calls_file_functions || self.requirements.has_remote_modules
    }

    /// Whether it calls the module at this place, or is that module.
    pub(super) fn has_module(&self, place: &Path) -> bool {
        self.modules.contains(place)
    }

    /// The `terraform` blocks of each file of the root module that had state settings, as written.
    pub(super) fn root_state_settings(&self) -> impl Iterator<Item = (String, &str)> {
        self.files.iter().filter_map(|(place, content)| {
            let Content::Source { state_settings: Some(text), .. } = content else { return None };
            (place.parent() == Some(&self.root))
                .then(|| (self.path_from_root(place), text.as_str()))
        })
    }

    /// Whether an engine would load source or variables from this place, or from below it.
    pub(super) fn loads_from(&self, place: &Path) -> bool {
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        let folder = place.parent().unwrap_or(place);
        let is_behind_a_link = |link: &PathBuf| {
            self.tree.resolve(link).is_some_and(|target| target.starts_with(place))
        };
        self.modules.iter().any(|module| module.starts_with(place))
            || self.modules.contains(folder) && is_module_file(&name)
            || folder == self.root && (VariableFile::is_automatic(&name) || name == LOCK_FILE)
            || self.loaded_links.iter().any(is_behind_a_link)
    }

    pub(super) fn note_withheld(&mut self, place: &Path) {
        let path = self.path_from_root(place);
        self.warnings.insert(format!("{path} was not copied: it holds a state, or cannot be read"));
    }

    pub(super) fn path_from_root(&self, place: &Path) -> String {
        relative_path(&self.root, place).display().to_string()
    }

    pub fn read_by(&self, engine: &EngineVersion) -> &Reading {
        &self.readings[&TwinRule::of(engine)]
    }

    /// Whether the engines may read it differently.
    pub fn has_tofu_files(&self) -> bool {
        let mut names = self.files.keys().filter_map(|place| place.to_str());
        names.any(|name| name.ends_with(".tofu") || name.ends_with(".tofu.json"))
    }

    /// What any engine could require, with the modules that were fetched into these folders.
    pub fn requirements_with(&self, folders: &[PathBuf]) -> Result<Requirements> {
        let mut requirements = self.requirements.clone();
        for folder in folders {
            requirements.add_for_any_engine(&ModuleSources::in_folder(folder)?.written);
        }
        Ok(requirements)
    }

    /// What this engine requires, with the modules that it fetched into these folders, and at the
    /// versions of the lock file.
    pub fn requirements_of(
        &self,
        engine: &EngineVersion,
        folders: &[PathBuf],
    ) -> Result<Requirements> {
        let mut requirements = self.read_by(engine).requirements.clone();
        for folder in folders {
            let module = ModuleSources::in_folder(folder)?.written.merged(TwinRule::of(engine));
            requirements.add_module(&module.blocks.iter().collect::<Vec<_>>());
        }
        self.lock_file.bind(&mut requirements, Some(engine.name));
        Ok(requirements)
    }

    fn all_requirements(&mut self) -> impl Iterator<Item = &mut Requirements> {
        let of_each_engine = self.readings.values_mut().map(|reading| &mut reading.requirements);
        of_each_engine.chain([&mut self.requirements])
    }

    /// The same providers and no resources, so that nothing in it can block a destroy.
    pub fn providers_only(&self) -> Self {
        let mut bare = self.clone();
        bare.files.retain(|_, content| matches!(content, Content::Copy(_)));
        for (name, text) in &self.provider_sources {
            bare.files.insert(self.root.join(name), Content::Generated(text.clone()));
        }
        for requirements in bare.all_requirements() {
            let providers = std::mem::take(&mut requirements.providers);
            let hosts = std::mem::take(&mut requirements.hosts);
            *requirements = Requirements { providers, hosts, ..Requirements::default() };
        }
        bare
    }

    /// The entries of the tree that no file takes the place of. An engine gets no lock file, whose
    /// checksums are of one registry's builds.
    fn entries(&self) -> BTreeMap<&PathBuf, &Entry> {
        let lock = self.root.join(LOCK_FILE);
        let stands = |place: &PathBuf| match self.files.get(place) {
            None => *place != lock,
            Some(content) => matches!(content, Content::Source { is_in_tree: true, .. }),
        };
        self.tree.0.iter().filter(|(place, _)| stands(place)).collect()
    }

    /// Writes the files into `copy`, in place of those of `previous`. What the case itself wrote
    /// stays, and what the two trees have in common is not written again.
    pub fn write_to(&self, copy: &Path, previous: Option<&Self>) -> Result<()> {
        let (before, mut entries) =
            (previous.map(Self::entries).unwrap_or_default(), self.entries());
        let written = previous.iter().flat_map(|previous| previous.files.keys());
        for place in written.filter(|place| !before.contains_key(place)) {
            let _ = fs::remove_file(copy.join(place));
        }
        for (place, entry) in before.into_iter().rev() {
            if entries.get(place).is_some_and(|next| next.is_same_as(entry)) {
                entries.remove(place);
            } else {
                let _ =
                    fs::remove_file(copy.join(place)).or_else(|_| fs::remove_dir(copy.join(place)));
            }
        }
        entries.into_iter().try_for_each(|(place, entry)| entry.write(copy, place))?;
        for (place, content) in &self.files {
            match content {
                Content::Source { is_in_tree: true, .. } | Content::Withheld(_) => {}
                Content::Source { text, .. } | Content::Generated(text) => {
                    make_way(&copy.join(place))?;
                    files::write(&copy.join(place), text)?
                }
                Content::Copy(real) => Entry::File(real.clone()).write(copy, place)?,
            }
        }
        for (place, file) in self.given_files() {
            files::write(&copy.join(place), file.contents.source.text())?;
        }
        Ok(())
    }

    /// The source files, by their path from the root module.
    pub fn sources(&self) -> BTreeMap<String, String> {
        let source = |(place, content): (&PathBuf, &Content)| match content {
            Content::Source { text, is_parsed: true, .. } => {
                Some((self.path_from_root(place), text.replace("\r\n", "\n")))
            }
            _ => None,
        };
        self.files.iter().filter_map(source).collect()
    }

    /// The state settings that were taken out of the source files, each as if it were one more file
    /// of its module. They may refer to credentials that the remaining source defines.
    pub fn state_settings(&self) -> impl Iterator<Item = (String, String)> {
        self.files.iter().filter_map(|(place, content)| {
            let Content::Source { state_settings: Some(text), .. } = content else { return None };
            let name = format!("state settings of {}", place.file_name()?.display());
            Some((self.path_from_root(&place.with_file_name(name)), text.clone()))
        })
    }
}
