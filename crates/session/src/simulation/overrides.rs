//! The override files by which a working copy differs from the user's code. They leave every line of that
//! code where it is, and explanations do not see them.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::syntax::{Expression, ExpressionKind};
use tfprobe_config::tree::{BlockName, Definitions, ResourceMode};
use tfprobe_simulator::REMOTE_STATE;

/// The name differs from that of the namespace's override file, since a module may need both.
pub const OVERRIDE_FILE: &str = "tfprobe_trial_override.tf";
/// The name of the provider that stands in for other roots' states.
pub const OUTPUTS_PROVIDER: &str = "tfprobe";

#[derive(Clone, Default, PartialEq)]
pub struct Overrides {
    pub simulates_remote_state: bool,
    pub lifts_prevent_destroy: bool,
    /// The root outputs that hold a secret with this release of a provider, and do not say so.
    pub sensitive_outputs: BTreeSet<String>,
    /// The local values that search an invented collection for an item which it lacks, each with
    /// its module's folder. Their filters let every item through.
    pub unfiltered_locals: BTreeSet<(String, String)>,
}

/// Returns the text of an expression in which every `for` keeps all its items, or `None` if none has a filter.
pub fn unfiltered(expression: &Expression) -> Option<String> {
    let (mut pending, mut ends) = (vec![expression], Vec::new());
    while let Some(part) = pending.pop() {
        pending.extend(part.children());
        if let ExpressionKind::For(each) = &part.kind {
            let range = each.condition.iter().map(|condition| &condition.span.range);
            ends.extend(range.flat_map(|range| [(range.start, "true || ("), (range.end, ")")]));
        }
    }
    ends.sort();
    let mut text = expression.span.text().to_owned();
    for (at, added) in ends.iter().rev() {
        let at =
            at.checked_sub(expression.span.range.start).filter(|at| text.is_char_boundary(*at))?;
        text.insert_str(at, added);
    }
    (!ends.is_empty()).then_some(text)
}

impl Overrides {
    /// Returns the file's text for each folder that needs one, by its path from the root module.
    pub fn files(&self, root: &Definitions) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for module in root.with_descendants() {
            let text = String::from_iter(module.blocks.iter().filter_map(|(name, block)| match name {
                BlockName::Resource { mode: ResourceMode::Data, type_name, name } if type_name == REMOTE_STATE => {
                    self.simulates_remote_state.then(|| format!("data {type_name:?} {name:?} {{\n  provider = {OUTPUTS_PROVIDER}\n}}\n"))
                }
                BlockName::Resource { type_name, name, .. } if block.get("lifecycle.prevent_destroy").is_some() => self
                    .lifts_prevent_destroy
                    .then(|| format!("resource {type_name:?} {name:?} {{\n  lifecycle {{\n    prevent_destroy = false\n  }}\n}}\n")),
                BlockName::Output(name) if std::ptr::eq(module, root) && self.sensitive_outputs.contains(name) => {
                    Some(format!("output {name:?} {{\n  sensitive = true\n}}\n"))
                }
                BlockName::Local(name) if self.unfiltered_locals.contains(&(module.folder.clone(), name.clone())) => {
                    // The span of a local value has its name too, unless the file is JSON.
                    let text = unfiltered(block.get("value")?).filter(|text| text.starts_with(name))?;
                    Some(format!("locals {{\n{text}\n}}\n"))
                }
                _ => None,
            }));
            files.extend((!text.is_empty()).then(|| (module.folder.clone(), text)));
        }
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_does_not_take_the_place_of_the_namespaces() {
        assert!(OVERRIDE_FILE.ends_with("_override.tf"));
        assert_ne!(OVERRIDE_FILE, crate::configuration::NAMESPACE_OVERRIDE);
    }
}
