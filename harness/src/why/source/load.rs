//! Finds the source of each module that a plan has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value as Json;

use super::module::Module;
use super::{json, native, outline};
use crate::configuration::NAMESPACE_OVERRIDE;
use crate::error::{Context, Result, bail};
use crate::files;
use crate::hcl::Source;
use crate::why::document::PlanDocument;
use tfprobe_config::load::{ModuleFiles, is_module_file};

pub struct Sources<'a> {
    /// The root module's folder. Files that expressions read are taken from here in any case.
    pub folder: &'a Path,
    /// The modules in a saved plan, by key; they are used instead of those in the folder.
    pub saved: Option<&'a ModuleFiles>,
}

struct Loader<'a> {
    sources: &'a Sources<'a>,
    installed: BTreeMap<String, PathBuf>,
    reads_tofu_files: bool,
    /// A module without children is read once, however many calls it has.
    leaves: BTreeMap<PathBuf, Rc<Module>>,
}

/// The root module. One whose source is missing, or is not what was planned, is the plan's outline.
pub fn load(sources: &Sources, plan: &PlanDocument) -> Rc<Module> {
    let mut loader = Loader {
        sources,
        installed: ModuleFiles::in_folder(sources.folder)
            .map(|it| it.installed().clone())
            .unwrap_or_default(),
        reads_tofu_files: plan.reads_tofu_files(),
        leaves: BTreeMap::new(),
    };
    loader.module("", Some(PathBuf::new()), &plan.configuration["root_module"])
}

impl Loader<'_> {
    fn module(&mut self, key: &str, folder: Option<PathBuf>, outline: &Json) -> Rc<Module> {
        let folder = match self.sources.saved {
            Some(saved) => saved.installed().get(key).cloned(),
            None => folder,
        };
        if let Some(known) = folder.as_ref().and_then(|it| self.leaves.get(it)) {
            return known.clone();
        }
        let mut module = self.read(key, folder.as_deref(), outline).unwrap_or_else(|why| Module {
            no_source: Some(why.to_string()),
            ..outline::module(outline)
        });
        let shown = folder.as_ref().map(|it| it.display().to_string());
        module.folder = shown.filter(|it| !it.is_empty()).unwrap_or_else(|| ".".to_owned());

        // The plan's calls and not the source's, which could go round in a circle.
        for (name, call) in outline["module_calls"].as_object().into_iter().flatten() {
            let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
            let local = call["source"].as_str().filter(|it| it.starts_with('.'));
            let inner = match local {
                Some(source) => folder.as_ref().map(|it| tidy(&it.join(source))),
                None => self.installed.get(&key).map(|it| tidy(it)),
            };
            module.children.insert(name.clone(), self.module(&key, inner, &call["module"]));
        }
        let module = Rc::new(module);
        if let Some(folder) = folder.filter(|_| module.children.is_empty()) {
            self.leaves.insert(folder, module.clone());
        }
        module
    }

    fn read(&self, key: &str, folder: Option<&Path>, outline: &Json) -> Result<Module> {
        let Some(folder) = folder else {
            bail!("the module is not installed; run `init` or `get` in the configuration folder")
        };
        let mut texts = match self.sources.saved {
            Some(saved) => saved.texts(key, folder).context("cannot read the plan")?,
            None => read_folder(&self.sources.folder.join(folder))?,
        };
        let names: BTreeSet<_> = texts.keys().cloned().collect();
        texts.retain(|name, _| match tofu_twin(name) {
            Some(twin) => !(self.reads_tofu_files && names.contains(&twin)),
            None => self.reads_tofu_files,
        });
        let shown = if key.is_empty() { self.sources.folder } else { folder }.display();
        if texts.is_empty() {
            bail!("{shown} holds no configuration");
        }
        let mut texts: Vec<_> = texts.into_iter().collect();
        texts.sort_by_key(|(name, _)| is_override(name));
        let mut module = Module::default();
        for (name, text) in texts {
            let source = Source { name: folder.join(&name).display().to_string(), text };
            let add = if name.ends_with(".json") { json::add_file } else { native::add_file };
            add(&mut module, &source).context(format_args!("cannot parse {}", source.name))?;
        }
        match outline::block_names(outline).find(|name| !module.blocks.contains_key(name)) {
            Some(name) => bail!("{shown} is not what was planned: it has no {name}"),
            None => Ok(module),
        }
    }
}

fn read_folder(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    for entry in std::fs::read_dir(folder).cannot("list", folder)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        // The user cannot open a line in a file of ours.
        if is_module_file(&name) && name != NAMESPACE_OVERRIDE && entry.path().is_file() {
            texts.insert(name, files::read_text(&entry.path())?);
        }
    }
    Ok(texts)
}

/// The `.tofu` file that OpenTofu reads instead of this `.tf` file. `None` for a `.tofu` file.
fn tofu_twin(name: &str) -> Option<String> {
    let twin = |(tf, tofu)| Some(format!("{}{tofu}", name.strip_suffix(tf)?));
    [(".tf", ".tofu"), (".tf.json", ".tofu.json")].into_iter().find_map(twin)
}

fn is_override(name: &str) -> bool {
    let stem = name.trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

/// Without `.`, and with `..` only at the start.
fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |so_far, component| {
        let step = Path::new(&component);
        let joined = files::join_lexically(&so_far, step).filter(|_| !so_far.ends_with(".."));
        joined.unwrap_or_else(|| if step == "." { so_far } else { so_far.join(step) })
    })
}
