//! A configuration as one engine reads it. OpenTofu reads `x.tofu` in place of `x.tf`, so the
//! engines may find different variables, outputs, providers and modules in the same folder.

use std::collections::BTreeSet;
use std::path::Path;

use tfprobe_config::load::TwinRule;
use tfprobe_config::tree::ModuleTree;
use tfprobe_system::files::join_lexically;

use super::requirements::Requirements;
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
    /// Reads the configuration as an engine with this rule does. `modules` has every local module,
    /// by its place in the working copy.
    pub(super) fn of(modules: &ModuleTree, tree: &Tree, root: &Path, rule: TwinRule) -> Self {
        let mut reading = Self::default();
        let locate =
            |caller: &Path, source: &str| tree.resolve(&join_lexically(caller, Path::new(source))?);
        for (place, module) in modules.merged(root, rule, locate) {
            reading.requirements.add_module(&Vec::from_iter(&module.blocks));
            if place == root {
                let names = |kind| module.blocks_of(kind).map(|block| block.label(0).to_owned());
                let is_parsed = modules
                    .module(root)
                    .is_some_and(|written| written.read_under(rule).all(Result::is_ok));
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
