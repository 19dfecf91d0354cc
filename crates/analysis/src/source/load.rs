//! Finds the source of each module that a plan has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value as Json;
use tfprobe_config::load::{LoadError, ModuleFiles, is_module_file, module_file_paths};
use tfprobe_model::EngineVersion;
use tfprobe_model::plan::Plan;

use super::definitions::Definitions;
use super::outline;

pub struct Sources<'a> {
    /// The root module's folder. Files that expressions read are taken from here in any case.
    pub folder: &'a Path,
    /// The modules, from that folder or from a saved plan.
    pub modules: &'a ModuleFiles,
}

impl Sources<'_> {
    /// Whether the root module loads, and has each block that the plan's has.
    pub fn has_root_module_of(&self, plan: &Plan) -> bool {
        let loader = Loader { sources: self, engine: plan.engine(), leaves: BTreeMap::new() };
        loader.read("", Some(Path::new("")), &plan.configuration["root_module"]).is_ok()
    }

    pub(crate) fn has_configuration_in_folder(&self) -> bool {
        module_file_paths(self.folder, is_module_file).is_ok_and(|files| !files.is_empty())
    }
}

/// Why a module is known only from the plan's outline.
#[derive(Debug, thiserror::Error)]
enum NoSource {
    #[error("the module is not installed; run `init` or `get` in the configuration folder")]
    NotInstalled,
    #[error(transparent)]
    Unloadable(#[from] LoadError),
    #[error("{} is not what was planned: it has no {missing}", folder.display())]
    NotWhatWasPlanned { folder: PathBuf, missing: String },
}

struct Loader<'a> {
    sources: &'a Sources<'a>,
    engine: EngineVersion,
    /// A module without children is read once, however many calls it has.
    leaves: BTreeMap<PathBuf, Rc<Definitions>>,
}

/// The root module. One whose source is missing, or is not what was planned, is the plan's outline.
pub fn load(sources: &Sources, plan: &Plan) -> Rc<Definitions> {
    let mut loader = Loader { sources, engine: plan.engine(), leaves: BTreeMap::new() };
    loader.module("", Some(PathBuf::new()), &plan.configuration["root_module"])
}

impl Loader<'_> {
    fn module(&mut self, key: &str, folder: Option<PathBuf>, outline: &Json) -> Rc<Definitions> {
        if let Some(known) = folder.as_ref().and_then(|it| self.leaves.get(it)) {
            return known.clone();
        }
        let mut module = self.read(key, folder.as_deref(), outline).unwrap_or_else(|why| {
            Definitions { no_source: Some(why.to_string()), ..outline::definitions(outline) }
        });
        let shown = folder.as_ref().map(|it| it.display().to_string());
        module.folder = shown.filter(|it| !it.is_empty()).unwrap_or_else(|| ".".to_owned());

        // The plan's calls and not the source's, which could go round in a circle.
        for (name, call) in outline["module_calls"].as_object().into_iter().flatten() {
            let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
            let source = call["source"].as_str().unwrap_or_default();
            let inner = self.sources.modules.folder_of(&key, folder.as_deref(), source);
            module.children.insert(name.clone(), self.module(&key, inner, &call["module"]));
        }
        let module = Rc::new(module);
        if let Some(folder) = folder.filter(|_| module.children.is_empty()) {
            self.leaves.insert(folder, module.clone());
        }
        module
    }

    fn read(
        &self,
        key: &str,
        folder: Option<&Path>,
        outline: &Json,
    ) -> Result<Definitions, NoSource> {
        let folder = folder.ok_or(NoSource::NotInstalled)?;
        let module =
            Definitions::of_module(&self.sources.modules.load(key, folder, &self.engine)?);
        let folder = if key.is_empty() { self.sources.folder } else { folder }.to_owned();
        match outline::block_names(outline).find(|name| !module.blocks.contains_key(name)) {
            Some(missing) => Err(NoSource::NotWhatWasPlanned { folder, missing }),
            None => Ok(module),
        }
    }
}
