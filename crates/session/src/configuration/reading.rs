//! A configuration as one engine reads it. OpenTofu reads `x.tofu` in place of `x.tf`, so the
//! engines may find different variables, outputs, providers and modules in the same folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::load::TwinRule;
use tfprobe_config::syntax::Block;
use tfprobe_system::files::join_lexically;

use super::literals::string;
use super::requirements::Requirements;
use super::sources::ModuleSources;
use super::tree::Tree;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The root module's variables. `None` when one of its files did not parse.
    pub variables: Option<BTreeSet<String>>,
    /// The root module's outputs. The state leaves out those that are null.
    pub outputs: Vec<String>,
    pub requirements: Requirements,
}

impl Reading {
    /// `modules` has the sources of every local module, by its place in the working copy.
    pub(super) fn of(
        modules: &BTreeMap<PathBuf, ModuleSources>,
        tree: &Tree,
        root: &Path,
        rule: TwinRule,
    ) -> Self {
        let mut reading = Self::default();
        let (mut pending, mut seen) = (vec![root.to_owned()], BTreeSet::new());
        while let Some(place) = pending.pop() {
            let Some(sources) = modules.get(&place).filter(|_| seen.insert(place.clone())) else {
                continue;
            };
            let module = sources.module(rule);
            reading.requirements.add_module(&module.blocks.iter().collect::<Vec<_>>());
            let children = module.blocks_of("module").filter_map(local_source);
            pending.extend(
                children.filter_map(|it| tree.resolve(&join_lexically(&place, Path::new(it))?)),
            );
            if place == root {
                let names = |kind| module.blocks_of(kind).map(|it| it.label(0).to_owned());
                let is_parsed = sources.read_under(rule).all(|file| file.parsed.is_ok());
                reading.variables = is_parsed.then(|| names("variable").collect());
                reading.outputs = names("output").collect();
            }
        }
        reading
    }

    /// Whether the root module is known to have no such variable.
    pub fn lacks_variable(&self, name: &str) -> bool {
        self.variables.as_ref().is_some_and(|declared| !declared.contains(name))
    }
}

/// The source of a `module` block, if it is a path from the calling module.
pub(super) fn local_source(call: &Block) -> Option<&str> {
    string(&call.body, "source").filter(|it| tfprobe_model::is_local_source(it))
}
