//! The configurations of a whole repository: which are roots, and which changed files reach each.
//! Every path is from the top of the repository. Each folder is parsed once, however many roots call it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_config::load::{Module, TwinRule, is_module_file, read_source_text};
use tfprobe_config::tree::CallBlock;
use tfprobe_model::Value;
use tfprobe_system::files::join_lexically;

use super::examples::EXAMPLES;
use super::left_out::LOCK_FILE;
use super::mentions::{Mentions, names};
use super::repository::{Repository, Side};
use super::sources::ModuleSources;
use super::state_address::StateAddress;
use super::state_links::{backend_block, state_of};
use super::tree::Entry;
use super::unit::Unit;
use super::unit_outline::{UNIT_FILE, UnitOutline};
use super::unplanned::configures_a_backend;

/// What lies in such a folder is no deployment, unless it has a backend.
const NOT_DEPLOYED: [&str; 6] =
    [EXAMPLES, "example", "tests", "fixtures", "testdata", "test-fixtures"];
const MODULE_FOLDERS: [&str; 2] = ["modules", "_modules"];

pub(super) struct ModuleOutline {
    pub module: Module,
    /// The local modules that it calls, on any engine.
    calls: BTreeSet<PathBuf>,
    mentions: Mentions,
    /// Whether it runs a program, which may read whatever lies beside it.
    runs_programs: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FolderKind {
    Root,
    Module,
    /// An example of the module in this folder.
    ExampleOf(PathBuf),
    /// A test's fixture.
    Fixture,
}

pub struct Survey {
    pub(super) repository: Repository,
    /// The working tree's modules, and those that only the commit has.
    pub(super) modules: BTreeMap<PathBuf, ModuleOutline>,
    /// The commit's version of each module whose source is edited.
    earlier: BTreeMap<PathBuf, ModuleOutline>,
    pub units: BTreeMap<PathBuf, UnitOutline>,
    /// The files that differ, under each path that leads to them.
    pub changed: BTreeSet<PathBuf>,
    /// The files of the working tree that are no source, and may configure a root.
    settings_files: BTreeSet<PathBuf>,
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Survey {
    /// `repository` is opened at its top.
    pub fn of(repository: Repository) -> Self {
        let mut changed = BTreeSet::from_iter(
            repository.changed.iter().map(|place| repository.shown(place).to_owned()),
        );
        let mut aliases = Vec::new();
        for (link, _) in
            repository.new.0.iter().filter(|(_, entry)| matches!(entry, Entry::Link(_)))
        {
            let Some(target) = repository.new.resolve(link) else { continue };
            let below =
                changed.iter().filter_map(|path| path.strip_prefix(repository.shown(&target)).ok());
            aliases
                .extend(below.map(|rest| {
                    PathBuf::from_iter(repository.shown(link).join(rest).components())
                }));
        }
        changed.extend(aliases);

        let present = repository.new.0.iter().filter(|(_, entry)| **entry != Entry::Folder);
        let paths = Vec::from_iter(
            present
                .map(|(place, _)| repository.shown(place))
                .chain(changed.iter().map(PathBuf::as_path)),
        );
        let folders_with = |is_wanted: fn(&str) -> bool| {
            BTreeSet::from_iter(
                paths
                    .iter()
                    .filter(|path| is_wanted(name_of(path)))
                    .map(|path| folder_of(path).to_owned()),
            )
        };
        let (module_folders, unit_folders) =
            (folders_with(is_module_file), folders_with(|name| name == UNIT_FILE));
        let is_for_settings = |path: &&&Path| {
            VariableFile::is_usual_name(name_of(path)) || name_of(path).ends_with(".hcl")
        };
        let settings_files = paths.iter().filter(is_for_settings).map(PathBuf::from).collect();
        let mut survey = Self {
            repository,
            modules: BTreeMap::new(),
            earlier: BTreeMap::new(),
            units: BTreeMap::new(),
            changed,
            settings_files,
        };
        for folder in module_folders {
            let outline = survey
                .outline(Side::WorkingTree, &folder)
                .or_else(|| survey.outline(Side::Commit, &folder));
            survey.modules.extend(outline.map(|outline| (folder, outline)));
        }
        let edited = BTreeSet::from_iter(
            survey
                .changed
                .iter()
                .filter(|file| is_module_file(name_of(file)))
                .map(|file| folder_of(file)),
        );
        survey.earlier = edited
            .into_iter()
            .filter_map(|folder| Some((folder.to_owned(), survey.outline(Side::Commit, folder)?)))
            .collect();
        survey.units = survey.outline_units(unit_folders);
        survey
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub(super) fn place(&self, path: &Path) -> PathBuf {
        self.repository.top.join(path).components().collect()
    }

    /// Reads as leniently as the engines and Terragrunt do, or a byte in a comment would hide what the file names.
    pub fn text(&self, side: Side, path: &Path) -> Option<String> {
        let text = read_source_text(self.repository.tree(side).file(&self.place(path))?).ok()?;
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }

    pub(super) fn hcl_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.settings_files
            .iter()
            .filter(|path| name_of(path).ends_with(".hcl") && name_of(path) != LOCK_FILE)
    }

    /// Whether this side has a module or a unit in the folder.
    pub fn has(&self, side: Side, folder: &Path) -> bool {
        let (tree, place) = (self.repository.tree(side), self.place(folder));
        match self.units.contains_key(folder) {
            true => tree.file(&place.join(UNIT_FILE)).is_some(),
            false => tree.has_module_in(&place),
        }
    }

    fn outline(&self, side: Side, folder: &Path) -> Option<ModuleOutline> {
        let files = self.repository.tree(side).files_in(&self.place(folder));
        let written = ModuleSources::unisolated(files);
        let mut mentions = Mentions::default();
        written.blocks().for_each(|block| mentions.add_block(block));
        let calls = written
            .calls()
            .filter_map(CallBlock::local_source)
            .filter_map(|source| self.leads_to(folder, source));
        (!written.0.is_empty()).then(|| ModuleOutline {
            calls: calls.collect(),
            module: written.merged(TwinRule::PrefersTofuFiles),
            runs_programs: written.blocks_of("data").any(|block| block.label(0) == "external"),
            mentions,
        })
    }

    fn leads_to(&self, folder: &Path, source: &str) -> Option<PathBuf> {
        let place = self
            .repository
            .new
            .resolve(&join_lexically(&self.place(folder), Path::new(source))?)?;
        Some(place.strip_prefix(&self.repository.top).ok()?.to_owned())
    }

    pub(super) fn module(&self, side: Side, folder: &Path) -> Option<&Module> {
        let earlier = self.earlier.get(folder).filter(|_| side == Side::Commit);
        earlier.or(self.modules.get(folder)).map(|outline| &outline.module)
    }

    /// The module that a call in this folder leads to.
    pub(super) fn called(&self, folder: &Path, source: &str) -> Option<PathBuf> {
        self.leads_to(folder, source).filter(|called| self.modules.contains_key(called))
    }

    /// A module and the local modules below it, at any depth.
    pub fn with_callees(&self, folder: &Path) -> BTreeSet<&Path> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![folder]);
        while let Some(folder) = pending.pop() {
            if let Some((folder, outline)) = self.modules.get_key_value(folder)
                && found.insert(folder.as_path())
            {
                pending.extend(outline.calls.iter().map(PathBuf::as_path));
            }
        }
        found
    }

    /// Returns each folder of source that is no Terragrunt unit.
    pub fn folders(&self) -> Vec<(&Path, FolderKind)> {
        let called = BTreeSet::from_iter(self.modules.values().flat_map(|outline| &outline.calls));
        let sourced = BTreeSet::from_iter(self.units.values().flat_map(|unit| &unit.modules));
        let kind = |folder: &PathBuf, outline: &ModuleOutline| {
            let backend = backend_block(&outline.module);
            let lies_in = |names: &[&str]| {
                folder.ancestors().filter(|above| names.contains(&name_of(above))).last()
            };
            // Terragrunt's modules have an empty backend block, which it fills.
            if backend.is_some_and(|block| !block.body.items.is_empty()) {
                FolderKind::Root
            } else if sourced.contains(folder) {
                FolderKind::Module
            } else if backend.is_some() {
                FolderKind::Root
            } else if let Some(above) = lies_in(&NOT_DEPLOYED) {
                if name_of(above) == EXAMPLES {
                    FolderKind::ExampleOf(folder_of(above).to_owned())
                } else {
                    FolderKind::Fixture
                }
            } else if called.contains(folder)
                || lies_in(&MODULE_FOLDERS).is_some()
                || self.has_examples(folder)
            {
                FolderKind::Module
            } else {
                FolderKind::Root
            }
        };
        let plain = self.modules.iter().filter(|(folder, _)| !self.units.contains_key(*folder));
        plain.map(|(folder, outline)| (folder.as_path(), kind(folder, outline))).collect()
    }

    pub fn has_examples(&self, folder: &Path) -> bool {
        let examples = folder.join(EXAMPLES);
        let is_configured = self.modules[folder].module.blocks_of("provider").next().is_some();
        !is_configured
            && self
                .modules
                .range(examples.clone()..)
                .next()
                .is_some_and(|(first, _)| first.starts_with(&examples))
    }

    /// Whether a file lies in this folder or below it, and in no other configuration's.
    pub fn belongs_to(&self, file: &Path, folder: &Path) -> bool {
        let is_taken =
            |above: &Path| self.modules.contains_key(above) || self.units.contains_key(above);
        file.starts_with(folder)
            && !file.ancestors().take_while(|above| *above != folder).any(is_taken)
    }

    /// Returns the changed files that can reach the root module in this folder. `values` are those
    /// of its variables, in which paths may stand too.
    pub fn edits_reaching(&self, root: &Path, values: &BTreeMap<String, Value>) -> BTreeSet<&Path> {
        let modules = self.with_callees(root);
        let mut given = Mentions::default();
        values.values().for_each(|value| given.add_value(value));
        let reaches = |file: &&PathBuf| {
            let (folder, name) = (folder_of(file), name_of(file));
            if is_module_file(name) {
                return modules.contains(folder);
            }
            let is_for_the_root = folder == root
                && (VariableFile::is_automatic(name) || name == LOCK_FILE)
                || configures_a_backend(name)
                    && (root.starts_with(folder) || self.belongs_to(file, root));
            let is_named_in = |module: &&Path| {
                let outline = &self.modules[*module];
                let mut patterns = outline
                    .mentions
                    .patterns
                    .iter()
                    .chain(given.patterns.iter().filter(|_| *module != root));
                patterns.any(|pattern| names(pattern, module, file) || names(pattern, root, file))
                    || outline.runs_programs && self.belongs_to(file, module)
                    || outline.mentions.functions.contains("dirname")
                        && outline.mentions.patterns.contains("./")
                        && file.starts_with(folder_of(module))
            };
            is_for_the_root
                || given.patterns.iter().any(|pattern| names(pattern, root, file))
                || modules.iter().any(is_named_in)
        };
        self.changed.iter().filter(reaches).map(PathBuf::as_path).collect()
    }

    /// Whether a unit comes to the same on both sides, so that no plan could differ.
    pub fn is_unit_unchanged(&self, [old, new]: [&Unit; 2]) -> bool {
        let sums = |unit: &Unit| {
            unit.configuration().and_then(|configuration| configuration.checksums()).ok()
        };
        let mut values = new.inputs.environment.clone();
        values.extend(new.inputs.from_files.clone());
        let mut edits = self.edits_reaching(self.repository.shown(&new.root), &values);
        edits.retain(|file| !name_of(file).ends_with(".hcl"));
        (&old.inputs, &old.state) == (&new.inputs, &new.state)
            && edits.is_empty()
            && sums(old).is_some_and(|old| Some(old) == sums(new))
    }

    /// Returns the variable files that belong to a root module, and what each sets of its variables.
    pub fn variable_files_of(&self, root: &Path) -> Vec<(&Path, BTreeMap<String, Value>)> {
        let below =
            self.settings_files.range(root.to_owned()..).take_while(|file| file.starts_with(root));
        let own = below.filter(|file| {
            VariableFile::is_usual_name(name_of(file)) && self.belongs_to(file, root)
        });
        own.filter_map(|file| Some((file.as_path(), self.values_in(file, root)?))).collect()
    }

    /// Returns what a variable file of the working tree sets of a root module's variables.
    pub fn values_in(&self, file: &Path, root: &Path) -> Option<BTreeMap<String, Value>> {
        let text = self.text(Side::WorkingTree, file)?;
        let declared = self.variables_of(root);
        let parsed = VariableFile::parse(name_of(file), &text).ok();
        let values = parsed
            .iter()
            .flat_map(VariableFile::values)
            .filter(|(name, _)| declared.contains_key(name.as_str()));
        Some(values.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// Returns the variables of a module, and whether each is required.
    pub fn variables_of(&self, folder: &Path) -> BTreeMap<&str, bool> {
        let variables = self
            .modules
            .get(folder)
            .into_iter()
            .flat_map(|outline| outline.module.blocks_of("variable"));
        variables.map(|block| (block.label(0), block.body.attribute("default").is_none())).collect()
    }

    /// Returns the state that a root module keeps on one side, or `None` if it names no backend.
    pub fn state_of(
        &self,
        side: Side,
        root: &Path,
        given: &BTreeMap<String, Value>,
        workspace: &str,
    ) -> Option<StateAddress> {
        state_of(self.module(side, root)?, root, given, workspace)
    }
}
