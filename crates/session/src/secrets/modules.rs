//! The parsed files of a configuration, and which module each call leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use tfprobe_config::load::{ModuleFile, ModuleFiles};
use tfprobe_config::syntax::Block;

/// Links that lead back to a module would otherwise make folders without end.
const MAX_FOLDERS: usize = 20_000;

/// Modules go by their folder, as a path from the root module. Every file that parses counts, even
/// one that a twin hides or an override changes, because reports show them all.
#[derive(Clone, Default)]
pub struct ModuleTree {
    pub(super) files: BTreeMap<PathBuf, Vec<ModuleFile>>,
    /// The folder that the engine installed, by the caller's folder and the call's name.
    installed: BTreeMap<(PathBuf, String), PathBuf>,
}

impl ModuleTree {
    /// `sources` has each file's text by its path from the root module.
    pub fn of(sources: &BTreeMap<String, String>) -> Self {
        let mut tree = Self::default();
        for (path, text) in sources {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            let files = tree.files.entry(folder.into()).or_default();
            files.extend(ModuleFile::parse(Path::new(folder), name, text));
        }
        tree
    }

    /// The modules in a folder or a saved plan. What cannot be read is left out.
    pub fn read(modules: &ModuleFiles) -> Self {
        let mut tree = Self::default();
        let mut pending = vec![(String::new(), PathBuf::new())];
        while let Some((key, folder)) = pending.pop() {
            if tree.files.contains_key(&folder) || tree.files.len() >= MAX_FOLDERS {
                continue;
            }
            let texts = modules.texts(&key, &folder).unwrap_or_default();
            let parse = |(name, text): (&String, &String)| ModuleFile::parse(&folder, name, text);
            let files = Vec::from_iter(texts.iter().flat_map(parse));
            for call in files.iter().flat_map(|file| file.body.blocks_of("module")) {
                let name = call.label(0);
                let key = if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
                let source = source_of(call).unwrap_or_default();
                let Some(called) = modules.folder_of(&key, Some(&folder), source) else { continue };
                tree.installed.insert((folder.clone(), name.to_owned()), called.clone());
                pending.push((key, called));
            }
            tree.files.insert(folder, files);
        }
        tree
    }

    /// Adds the modules that only `other` has, such as those that an engine has fetched.
    pub fn complete_from(&mut self, other: &Self) {
        for (folder, files) in &other.files {
            self.files.entry(folder.clone()).or_insert_with(|| files.clone());
        }
        for (call, folder) in &other.installed {
            self.installed.entry(call.clone()).or_insert_with(|| folder.clone());
        }
    }

    /// Each top-level block, with the folder of its module.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (&Path, &Block)> {
        self.files.iter().flat_map(|(folder, files)| {
            files.iter().flat_map(|file| file.body.blocks()).map(|block| (folder.as_path(), block))
        })
    }

    /// The folders that each call may lead to, by the caller's folder and the call's name.
    pub(super) fn callees(&self) -> BTreeMap<(&Path, &str), BTreeSet<&Path>> {
        let mut callees = BTreeMap::<_, BTreeSet<_>>::new();
        for (folder, call) in self.blocks().filter(|(_, block)| block.kind == "module") {
            let local = source_of(call).filter(|it| tfprobe_model::is_local_source(it));
            let called = match local {
                Some(source) => Some(joined(folder, source)),
                None => self.installed.get(&(folder.to_owned(), call.label(0).to_owned())).cloned(),
            };
            let known = called.and_then(|it| Some(self.files.get_key_value(&it)?.0.as_path()));
            callees.entry((folder, call.label(0))).or_default().extend(known);
        }
        callees
    }

    /// The root module's variables that set this flag, such as `ephemeral`.
    pub fn root_variables_with(&self, flag: &str) -> Vec<&str> {
        let root = self.blocks().filter(|(folder, _)| folder.as_os_str().is_empty());
        let flagged = root.filter(|(_, block)| block.kind == "variable" && has_flag(block, flag));
        flagged.map(|(_, block)| block.label(0)).collect()
    }
}

/// Anything but a plain `false` counts.
pub(super) fn has_flag(block: &Block, flag: &str) -> bool {
    let value = block.body.attribute(flag).map(|it| it.value.as_literal());
    value.is_some_and(|value| value.and_then(|it| it.as_bool()) != Some(false))
}

fn source_of(call: &Block) -> Option<&str> {
    call.body.attribute("source")?.value.as_literal()?.as_str()
}

fn joined(folder: &Path, source: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for component in Path::new(source).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            other => path.push(other),
        }
    }
    path
}
