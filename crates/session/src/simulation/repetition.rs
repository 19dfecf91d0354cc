//! The blocks whose number of instances, or whose keys, come from an invented value.

use std::collections::BTreeMap;
use std::path::Path;

use tfprobe_config::load::ModuleFiles;
use tfprobe_config::tree::{BlockAddress, BlockName, Definitions, DependencyGraph, ResourceMode};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Key, PathStep};

use super::unsure::Inventions;

/// Returns the resources and module calls whose `count` or `for_each` reads an invented attribute of
/// a data source, directly or through local values, variables and outputs. Each comes with the name
/// of that attribute. `root` is the folder of the planned root module.
pub fn repeated_by_inventions(
    plan: &Plan,
    root: &Path,
    inventions: &dyn Inventions,
) -> BTreeMap<Address, String> {
    let mut found = BTreeMap::new();
    if plan.configuration.resources().keys().all(Address::is_managed) {
        return found;
    }
    // If the list of installed modules is damaged, the plan's outline stands in for those modules.
    let files = ModuleFiles::in_folder(root).unwrap_or_else(|_| ModuleFiles::local_only(root));
    let modules = Definitions::of_plan(plan, &files, root);
    let graph = DependencyGraph::of(&modules);
    for (address, block) in graph.blocks() {
        if let BlockName::Resource { .. } | BlockName::Module(_) = address.name
            && let Some((_, expression)) = block.repetition()
        {
            let read = graph.resources_behind(&address.module, expression);
            let invented = |(resource, steps): &(BlockAddress, Vec<PathStep>)| {
                let is_repeated = graph.definition(resource)?.repetition().is_some();
                invented_attribute(resource, is_repeated, steps, inventions)
            };
            if let Some(attribute) = read.iter().find_map(invented) {
                found.insert(address.to_address(), attribute);
            }
        }
    }
    found
}

/// Returns a name such as `data.a.b[0].c`, if `steps` lead to an invented result of a data source.
fn invented_attribute(
    resource: &BlockAddress,
    is_repeated: bool,
    steps: &[PathStep],
    inventions: &dyn Inventions,
) -> Option<String> {
    let BlockName::Resource { mode: ResourceMode::Data, type_name, .. } = &resource.name else {
        return None;
    };
    let (key, attribute) = match steps {
        [key, PathStep::Key(attribute), ..] if is_repeated => {
            (Key::from(key).to_string(), attribute)
        }
        [PathStep::Key(attribute), ..] if !is_repeated => (String::new(), attribute),
        _ => return None,
    };
    let is_invented = inventions.include_result(type_name, attribute);
    is_invented.then(|| format!("{}{key}.{attribute}", resource.name))
}
