//! The files of a configuration as they are written, and which module each call leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use tfprobe_model::is_local_source;

use super::name::ModulePath;
use crate::load::{Module, ModuleFile, ModuleFiles, TwinRule, normalized};
use crate::syntax::{Attribute, Block, SyntaxError};

/// Links that lead back to a module would otherwise make folders without end.
const MAX_FOLDERS: usize = 20_000;

/// The blocks in `terraform {}` that say where the state is kept, and how it is encrypted.
pub const STATE_SETTINGS: [&str; 4] = ["backend", "cloud", "state_store", "encryption"];

/// The arguments of a module call that go to the engine and not to the module's variables.
const CALL_SETTINGS: [&str; 6] =
    ["source", "version", "count", "for_each", "providers", "depends_on"];

/// Whether a block sets a flag such as `sensitive` to anything but a plain `false`.
pub fn has_flag(block: &Block, flag: &str) -> bool {
    block.body.attribute(flag).is_some_and(|flag| {
        flag.value.as_literal().and_then(|value| value.as_bool()) != Some(false)
    })
}

/// Returns the data sources inside a `check` block, and then the block itself, of whatever kind.
pub fn with_scoped_data(block: &Block) -> Vec<&Block> {
    if block.kind == "check" {
        block.body.blocks_of("data").chain([block]).collect()
    } else {
        vec![block]
    }
}

/// A `module` block as it is written.
#[derive(Clone, Copy)]
pub struct CallBlock<'a>(pub &'a Block);

impl<'a> CallBlock<'a> {
    pub fn of(block: &'a Block) -> Option<Self> {
        (block.kind == "module").then_some(Self(block))
    }

    pub fn name(self) -> &'a str {
        self.0.label(0)
    }

    /// Returns the `source`, if that is a plain string.
    pub fn source(self) -> Option<&'a str> {
        self.0.body.attribute("source")?.value.as_literal()?.as_str()
    }

    /// Returns the `source`, if that is a path from the calling module.
    pub fn local_source(self) -> Option<&'a str> {
        self.source().filter(|source| is_local_source(source))
    }

    /// Returns the arguments that go to the called module's variables.
    pub fn inputs(self) -> impl Iterator<Item = &'a Attribute> {
        self.0.body.attributes().filter(|argument| !CALL_SETTINGS.contains(&argument.name.as_str()))
    }
}

/// Every file in a module's folder that some engine could read, by name. That includes a file that
/// a `.tofu` twin hides, and a block that an override changes.
#[derive(Clone, Default)]
pub struct WrittenModule(pub BTreeMap<String, Result<ModuleFile, SyntaxError>>);

impl WrittenModule {
    fn add(&mut self, folder: &Path, name: &str, text: &str) {
        self.0.insert(name.to_owned(), ModuleFile::parse(folder, name, text));
    }

    /// Returns the files that parse.
    pub fn files(&self) -> impl Iterator<Item = &ModuleFile> {
        self.0.values().flatten()
    }

    pub fn errors(&self) -> impl Iterator<Item = &SyntaxError> {
        self.0.values().filter_map(|file| file.as_ref().err())
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.files().flat_map(|file| file.body.blocks())
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks().filter(move |block| block.kind == kind)
    }

    pub fn calls(&self) -> impl Iterator<Item = CallBlock<'_>> {
        self.blocks().filter_map(CallBlock::of)
    }

    /// Returns the files that an engine with this rule reads.
    pub fn read_under(
        &self,
        rule: TwinRule,
    ) -> impl Iterator<Item = &Result<ModuleFile, SyntaxError>> {
        let is_read = move |name: &str| rule.reads(name, |twin| self.0.contains_key(twin));
        self.0.iter().filter(move |(name, _)| is_read(name)).map(|(_, file)| file)
    }

    /// Returns the module that an engine with this rule sees. If the files do not merge, the engine
    /// will say why, and until then all their blocks count.
    pub fn merged(&self, rule: TwinRule) -> Module {
        let files = || self.read_under(rule).flatten();
        Module::from_files(files().cloned().collect()).unwrap_or_else(|_| Module {
            files: files().map(|file| file.source.clone()).collect(),
            blocks: files().flat_map(|file| file.body.blocks()).cloned().collect(),
        })
    }
}

/// The modules of a configuration, by their folders.
#[derive(Clone, Default)]
pub struct ModuleTree {
    modules: BTreeMap<PathBuf, WrittenModule>,
    /// The folder that a call was found to lead to, by the caller's folder and the call's name.
    located: BTreeMap<(PathBuf, String), PathBuf>,
}

impl ModuleTree {
    /// Follows module calls from the module in `root`, and visits each folder once. `read` gives
    /// the module in a folder. `locate` gives the folder that a call leads to, if there is one, from
    /// the called module's path and the caller's folder.
    pub fn follow<E>(
        root: &Path,
        mut read: impl FnMut(&ModulePath, &Path) -> Result<WrittenModule, E>,
        mut locate: impl FnMut(&ModulePath, &Path, CallBlock) -> Result<Option<PathBuf>, E>,
    ) -> Result<Self, E> {
        let mut tree = Self::default();
        let mut pending = vec![(ModulePath::default(), root.to_owned())];
        while let Some((path, folder)) = pending.pop() {
            if tree.modules.contains_key(&folder) {
                continue;
            }
            let module = read(&path, &folder)?;
            for call in module.calls() {
                let path = path.child(call.name());
                let Some(called) = locate(&path, &folder, call)? else { continue };
                tree.located.insert((folder.clone(), call.name().to_owned()), called.clone());
                pending.push((path, called));
            }
            tree.modules.insert(folder, module);
        }
        Ok(tree)
    }

    /// Reads the modules in a folder or a saved plan. What cannot be read is left out. Folders are
    /// paths from the root module.
    pub fn read(files: &ModuleFiles) -> Self {
        let mut count = 0;
        let read = |path: &ModulePath, folder: &Path| {
            let mut module = WrittenModule::default();
            count += 1;
            if count <= MAX_FOLDERS {
                for (name, text) in files.texts(&path.key(), folder).unwrap_or_default() {
                    module.add(folder, &name, &text);
                }
            }
            Ok::<_, Infallible>(module)
        };
        let Ok(tree) = Self::follow(Path::new(""), read, |path, caller, call| {
            Ok(files.folder_of(&path.key(), Some(caller), call.source().unwrap_or_default()))
        });
        tree
    }

    /// Parses the texts in `sources`, which go by their paths from the root module.
    pub fn of(sources: &BTreeMap<String, String>) -> Self {
        let mut tree = Self::default();
        for (path, text) in sources {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            tree.modules.entry(folder.into()).or_default().add(Path::new(folder), name, text);
        }
        tree
    }

    /// Adds a module whose caller has followed the call to it.
    pub fn insert(&mut self, folder: PathBuf, module: WrittenModule) {
        self.modules.insert(folder, module);
    }

    /// Adds the modules that only `other` has, such as those that an engine has fetched.
    pub fn complete_from(&mut self, other: &Self) {
        for (folder, module) in &other.modules {
            self.modules.entry(folder.clone()).or_insert_with(|| module.clone());
        }
        for (call, folder) in &other.located {
            self.located.entry(call.clone()).or_insert_with(|| folder.clone());
        }
    }

    pub fn module(&self, folder: &Path) -> Option<&WrittenModule> {
        self.modules.get(folder)
    }

    pub fn modules(&self) -> impl Iterator<Item = (&Path, &WrittenModule)> {
        self.modules.iter().map(|(folder, module)| (folder.as_path(), module))
    }

    /// Returns each top-level block, with the folder of its module.
    pub fn blocks(&self) -> impl Iterator<Item = (&Path, &Block)> {
        self.modules()
            .flat_map(|(folder, module)| module.blocks().map(move |block| (folder, block)))
    }

    /// Returns the folders that each call may lead to, by the caller's folder and the call's name.
    /// A twin or an override can give one call several sources.
    pub fn callees(&self) -> BTreeMap<(&Path, &str), BTreeSet<&Path>> {
        let mut callees = BTreeMap::<_, BTreeSet<_>>::new();
        for (folder, module) in self.modules() {
            for call in module.calls() {
                let called = match call.local_source() {
                    Some(source) => Some(normalized(&folder.join(source))),
                    None => self.located.get(&(folder.to_owned(), call.name().to_owned())).cloned(),
                };
                let known = called.and_then(|called| self.modules.get_key_value(&called));
                let known = known.map(|(called, _)| called.as_path());
                callees.entry((folder, call.name())).or_default().extend(known);
            }
        }
        callees
    }

    /// Returns the local modules that an engine with this rule reaches from `root`, each merged as
    /// that engine merges it. `locate` gives the folder behind a caller's folder and a local source.
    pub fn merged(
        &self,
        root: &Path,
        rule: TwinRule,
        locate: impl Fn(&Path, &str) -> Option<PathBuf>,
    ) -> Vec<(&Path, Module)> {
        let mut reached = Vec::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![root.to_owned()];
        while let Some(folder) = pending.pop() {
            if let Some((folder, written)) = self.modules.get_key_value(&folder)
                && seen.insert(folder)
            {
                let module = written.merged(rule);
                let calls = module.blocks.iter().filter_map(CallBlock::of);
                pending.extend(calls.filter_map(|call| locate(folder, call.local_source()?)));
                reached.push((folder.as_path(), module));
            }
        }
        reached
    }

    /// Returns the root module's variables that set a flag such as `ephemeral`.
    pub fn root_variables_with(&self, flag: &str) -> Vec<&str> {
        let root = self.module(Path::new("")).into_iter();
        let variables = root.flat_map(|root| root.blocks_of("variable"));
        variables.filter(|block| has_flag(block, flag)).map(|block| block.label(0)).collect()
    }
}
