//! Decodes the modules that a plan was made from, as the plan's engine read them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tfprobe_model::EngineVersion;
use tfprobe_model::plan::{OutlineModule, Plan};

use super::definitions::{Definitions, folder_text};
use super::name::{BlockName, ModulePath};
use super::outline;
use crate::load::{LoadError, ModuleFiles};

/// Why a module is known only from the plan's outline.
#[derive(Debug, thiserror::Error)]
enum NoSource {
    #[error("the module is not installed; run `init` or `get` in the configuration folder")]
    NotInstalled,
    #[error(transparent)]
    Unloadable(#[from] LoadError),
    #[error("{} is not what was planned: it has no {missing}", folder.display())]
    NotWhatWasPlanned { folder: PathBuf, missing: BlockName },
}

impl Definitions {
    /// Decodes the plan's root module and all modules below it. The plan's outline stands in for a
    /// module whose source is missing, or is not what was planned. Messages call the root module's
    /// folder `root_folder`.
    pub fn of_plan(plan: &Plan, files: &ModuleFiles, root_folder: &Path) -> Rc<Self> {
        let mut loader = Loader::new(plan, files, root_folder);
        loader.module(&ModulePath::default(), Some(PathBuf::new()), &plan.configuration.root)
    }
}

/// Whether the root module in `files` loads, and has each block of the plan's root module.
pub fn has_root_module_of(files: &ModuleFiles, plan: &Plan) -> bool {
    let root = Path::new("");
    let loader = Loader::new(plan, files, root);
    loader.read(&ModulePath::default(), Some(root), &plan.configuration.root).is_ok()
}

struct Loader<'a> {
    files: &'a ModuleFiles,
    root_folder: &'a Path,
    engine: EngineVersion,
    /// The modules that call no other. Each is read once, however many calls lead to it.
    leaves: BTreeMap<PathBuf, Rc<Definitions>>,
}

impl<'a> Loader<'a> {
    fn new(plan: &Plan, files: &'a ModuleFiles, root_folder: &'a Path) -> Self {
        Self { files, root_folder, engine: plan.engine(), leaves: BTreeMap::new() }
    }

    fn module(
        &mut self,
        path: &ModulePath,
        folder: Option<PathBuf>,
        outline: &OutlineModule,
    ) -> Rc<Definitions> {
        if let Some(known) = folder.as_ref().and_then(|folder| self.leaves.get(folder)) {
            return known.clone();
        }
        let read = self.read(path, folder.as_deref(), outline);
        let mut module = read.unwrap_or_else(|why| Definitions {
            no_source: Some(why.to_string()),
            folder: folder_text(folder.as_deref().unwrap_or(Path::new(""))),
            ..outline::definitions(outline)
        });
        // The plan's calls are followed, because the source's could go round in a circle.
        for (name, call) in &outline.calls {
            let path = path.child(name);
            let source = call.source.as_deref().unwrap_or_default();
            let called = self.files.folder_of(&path.key(), folder.as_deref(), source);
            module.children.insert(name.clone(), self.module(&path, called, &call.module));
        }
        let module = Rc::new(module);
        if let Some(folder) = folder
            && module.children.is_empty()
        {
            self.leaves.insert(folder, module.clone());
        }
        module
    }

    fn read(
        &self,
        path: &ModulePath,
        folder: Option<&Path>,
        outline: &OutlineModule,
    ) -> Result<Definitions, NoSource> {
        let folder = folder.ok_or(NoSource::NotInstalled)?;
        let merged = self.files.load(&path.key(), folder, &self.engine)?;
        let module = Definitions::of_module(&merged, folder);
        let folder = if path.0.is_empty() { self.root_folder } else { folder }.to_owned();
        match outline::bodies(outline).find(|(name, _)| !module.blocks.contains_key(name)) {
            Some((missing, _)) => Err(NoSource::NotWhatWasPlanned { folder, missing }),
            None => Ok(module),
        }
    }
}
