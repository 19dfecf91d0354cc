//! What reads an object, and so would change with it if it were updated after all.

use std::collections::HashSet;

use tfprobe_config::tree::{
    BlockAddress, BlockName, DependencyGraph, REPLACE_TRIGGERED_BY, ResourceMode,
};
use tfprobe_model::PathStep;

/// One argument that reads an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Reader {
    /// A managed resource, or an output of the root module.
    pub block: BlockAddress,
    /// `None` for `replace_triggered_by`.
    pub argument: Option<String>,
    /// The object that is read.
    pub source: BlockAddress,
    /// `None` if the whole object is read.
    pub attribute: Option<String>,
}

pub(super) fn readers_of(graph: &DependencyGraph, sources: &HashSet<BlockAddress>) -> Vec<Reader> {
    if sources.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (address, block) in graph.blocks() {
        let is_root_output =
            matches!(address.name, BlockName::Output(_)) && address.module.0.is_empty();
        if !is_root_output && address.name.resource_mode() != Some(ResourceMode::Managed) {
            continue;
        }
        let settings = block.settings().map(|(name, written)| (Some(name), &**written));
        let triggers = block.listed(REPLACE_TRIGGERED_BY).iter().map(|written| (None, written));
        for (argument, written) in settings.chain(triggers) {
            for (source, steps) in graph.resources_behind(&address.module, written) {
                if !sources.contains(&source) {
                    continue;
                }
                let has_key =
                    graph.definition(&source).is_some_and(|read| read.repetition().is_some());
                let attribute = match steps.get(usize::from(has_key)) {
                    Some(PathStep::Key(name)) => Some(name.clone()),
                    _ => None,
                };
                found.push(Reader {
                    block: address.clone(),
                    argument: argument.cloned(),
                    source,
                    attribute,
                });
            }
        }
    }
    found
}
