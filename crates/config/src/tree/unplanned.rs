//! Decodes the modules of a configuration that has not been planned yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tfprobe_model::EngineVersion;

use super::definitions::Definitions;
use super::name::ModulePath;
use crate::load::{Module, ModuleFiles};

struct Loader<'a> {
    files: &'a ModuleFiles,
    texts: &'a BTreeMap<String, String>,
    engine: &'a EngineVersion,
}

impl Definitions {
    /// Decodes the root module in `files` and all below it, less those that cannot be read. A module
    /// that has files in `texts`, which go by their paths from the root module, is read from there.
    pub fn of_files(
        files: &ModuleFiles,
        texts: &BTreeMap<String, String>,
        engine: &EngineVersion,
    ) -> Self {
        Loader { files, texts, engine }
            .module(&ModulePath::default(), &[PathBuf::new()])
            .unwrap_or_default()
    }

    /// Returns this module and all below it.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let below = self.children.values().flat_map(|child| child.with_descendants());
        [self].into_iter().chain(below).collect()
    }
}

impl Loader<'_> {
    /// `folders` are those of the module's callers, and last its own.
    fn module(&self, path: &ModulePath, folders: &[PathBuf]) -> Option<Definitions> {
        let folder = folders.last()?;
        let own = self.texts.iter().filter(|(file, _)| Path::new(file).parent() == Some(folder));
        let own =
            BTreeMap::from_iter(own.filter_map(|(file, text)| {
                Some((file.rsplit('/').next()?.to_owned(), text.clone()))
            }));
        let merged = match own.is_empty() {
            true => self.files.load(&path.key(), folder, self.engine),
            false => Module::from_texts(folder, &own, self.engine),
        };
        let mut module = Definitions::of_module(&merged.ok()?, folder);
        let child = |(name, call): (&str, &super::Definition)| {
            let path = path.child(name);
            let called = self.files.folder_of(
                &path.key(),
                Some(folder),
                call.source().unwrap_or_default(),
            )?;
            let child = (!folders.contains(&called))
                .then(|| self.module(&path, &[folders, &[called]].concat()))??;
            Some((name.to_owned(), Rc::new(child)))
        };
        module.children = module.calls().filter_map(child).collect();
        Some(module)
    }
}
