//! The earlier source, and how it is evaluated.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tfprobe_config::load::{LoadError, normalized, read_source_text};
use tfprobe_config::tree::{Definition, Definitions};
use tfprobe_model::{EngineVersion, Key};

use super::log::{Holder, Log};
use super::modules::ModulePair;
use super::wording::only_line_that_differs;
use crate::chain::{EditAction, Edited};
use crate::provenance::{BaseEvaluator, ModuleInstance, ValueTracer};
use crate::source::{EditId, Sources};

/// Reads the base. A fetched module is taken from the planned source, since a checkout has none.
pub struct BaseLoader<'a> {
    sources: &'a Sources<'a>,
    engine: EngineVersion,
    /// The planned source's fetched modules, by their `source` without a revision.
    fetched: HashMap<String, Rc<Definitions>>,
    /// The local modules by folder. An entry is `None` while its module is being read, which ends a
    /// circle of calls.
    local: HashMap<PathBuf, Option<Rc<Definitions>>>,
}

fn package_of(call: &Definition) -> String {
    call.source().and_then(|source| source.split('?').next()).unwrap_or_default().to_owned()
}

impl<'a> BaseLoader<'a> {
    pub fn load(
        sources: &'a Sources<'a>,
        engine: EngineVersion,
        planned: &Definitions,
    ) -> Result<Definitions, LoadError> {
        let mut loader = Self { sources, engine, fetched: HashMap::new(), local: HashMap::new() };
        let mut pending = vec![planned];
        while let Some(module) = pending.pop() {
            for (name, call) in module.calls() {
                match module.children.get(name) {
                    Some(child) if call.calls_a_local_module() => pending.push(child),
                    Some(child) => drop(loader.fetched.insert(package_of(call), child.clone())),
                    None => {}
                }
            }
        }
        loader.module(Path::new(""), Some(planned))
    }

    fn module(
        &mut self,
        folder: &Path,
        planned: Option<&Definitions>,
    ) -> Result<Definitions, LoadError> {
        let merged = self.sources.modules.load("", folder, &self.engine)?;
        let mut module = Definitions::of_module(&merged, folder);
        let mut children = Vec::new();
        for (name, call) in module.calls() {
            let planned = planned.and_then(|planned| planned.children.get(name));
            let source = call.source().unwrap_or_default();
            let child = match self.sources.modules.folder_of("", Some(folder), source) {
                Some(inner) if call.calls_a_local_module() => self.local_module(inner, planned)?,
                _ => planned.or(self.fetched.get(&package_of(call))).cloned(),
            };
            children.extend(child.map(|child| (name.to_owned(), child)));
        }
        module.children.extend(children);
        Ok(module)
    }

    fn local_module(
        &mut self,
        folder: PathBuf,
        planned: Option<&Rc<Definitions>>,
    ) -> Result<Option<Rc<Definitions>>, LoadError> {
        if let Some(known) = self.local.get(&folder) {
            return Ok(known.clone());
        }
        // A module outside the repository is in no commit.
        if !self.sources.folder.join(&folder).is_dir() {
            return Ok(planned.cloned());
        }
        self.local.insert(folder.clone(), None);
        let module = Some(Rc::new(self.module(&folder, planned.map(|module| &**module))?));
        self.local.insert(folder, module.clone());
        Ok(module)
    }
}

/// The base, as the tracers of the merged tree use it.
pub struct EvaluatedBase<'a> {
    pub values: ValueTracer<'a>,
    pub pairs: &'a ModulePair,
    pub log: RefCell<Log>,
    /// The root module's folder in the base, and now.
    pub folders: [&'a Path; 2],
    pub steps: Cell<usize>,
    pub files: RefCell<HashMap<String, EditId>>,
}

impl EvaluatedBase<'_> {
    /// Returns the pair of each module on the way to an instance, from the root down, while there
    /// is one.
    pub fn pairs_to(&self, instance: &ModuleInstance) -> Vec<&ModulePair> {
        let mut pairs = vec![self.pairs];
        for (caller, _) in instance.calls() {
            match pairs[pairs.len() - 1].children.get(caller.call.label()) {
                Some(child) => pairs.push(child),
                None => break,
            }
        }
        pairs
    }

    /// Returns the pair of the instance's own module.
    pub fn pair_of(&self, instance: &ModuleInstance) -> Option<&ModulePair> {
        self.pairs_to(instance).get(instance.calls().len()).copied()
    }

    /// Returns the edits that fetched another version of a module around the instance.
    pub fn versions_around(&self, instance: &ModuleInstance) -> Vec<EditId> {
        self.pairs_to(instance).iter().flat_map(|pair| pair.versions.clone()).collect()
    }
}

impl BaseEvaluator for EvaluatedBase<'_> {
    fn values(&self) -> &ValueTracer<'_> {
        &self.values
    }

    fn instance(&self, instance: &ModuleInstance) -> Rc<ModuleInstance> {
        let pairs = self.pairs_to(instance);
        let mut old = self.values.root.clone();
        for (depth, (caller, _)) in instance.calls().into_iter().enumerate() {
            let name =
                pairs.get(depth).map_or(&caller.call, |pair| pair.renames.old_name(&caller.call));
            let key =
                match (old.module.blocks.get(name).and_then(Definition::repetition), &caller.key) {
                    (None, _) => None,
                    (Some(("count", _)), None) => Some(Key::Index(0)),
                    (_, key) => key.clone(),
                };
            old = old.child(name.label(), key.as_ref());
        }
        old
    }

    fn file_edit(&self, path: &str, member: Option<&str>) -> EditId {
        let path = normalized(Path::new(path)).display().to_string();
        let mut files = self.files.borrow_mut();
        *files.entry(path.clone()).or_insert_with(|| {
            let [old, new] = self.folders.map(|folder| folder.join(&path));
            let action = match (old.exists(), new.exists()) {
                (false, _) => EditAction::Added,
                (_, false) => EditAction::Removed,
                _ => EditAction::Changed,
            };
            let texts = || read_source_text(&old).ok().zip(read_source_text(&new).ok());
            let line = texts().and_then(|(old, new)| only_line_that_differs(&old, &new));
            let place = line.map_or(path.clone(), |line| format!("{path}:{line}"));
            // No text is shown, because nothing declares which parts of a file are secret.
            let holder = Holder::new(Edited::DataFile, &path);
            let mut log = self.log.borrow_mut();
            let id = log.add(&holder, holder.edit(action, place, [None, None]));
            member.into_iter().for_each(|member| log.add_word(id, member));
            id
        })
    }

    fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }
}
