//! Finds, among the plans of several roots, those that were made with an output which another changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tfprobe_config::load::{ModuleFiles, TwinRule};
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Value};
use tfprobe_simulator::{REMOTE_STATE, TFE_OUTPUTS};

use crate::configuration::{ANY, DEFAULT_WORKSPACE, OutputsRead, StateAddress, state_of};

/// A shorter text could be alike in an output and an input by chance.
const SHORTEST_TELLING: usize = 4;

/// What one plan tells of its root's outputs, and of those that it has read.
#[derive(Default)]
pub struct PlannedRoot {
    /// The value of each output in the state, and whether the plan changes it.
    outputs: BTreeMap<String, (Value, bool)>,
    /// Where its state may be. It is empty if the source names no backend.
    states: Vec<StateAddress>,
    reads: Vec<StateRead>,
    /// The variables, if it is a Terragrunt unit, whose dependencies' outputs come in by those.
    inputs: Option<BTreeMap<String, Value>>,
}

struct StateRead {
    reader: String,
    state: StateAddress,
    outputs: BTreeMap<String, Value>,
    used: OutputsRead,
}

fn holds(value: &Value, part: &Value) -> bool {
    let is_telling = part
        .as_str()
        .map_or(part.is_collection() && !part.is_blank(), |text| text.len() >= SHORTEST_TELLING);
    let has_text =
        value.as_str().zip(part.as_str()).is_some_and(|(text, part)| text.contains(part));
    is_telling
        && (has_text
            || value.has_same_content(part)
            || value.children().any(|(_, inner)| holds(inner, part)))
        || part.children().any(|(_, inner)| holds(value, inner))
}

impl PlannedRoot {
    pub fn of(plan: &Plan, folder: &Path, modules: &ModuleFiles, is_a_unit: bool) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| PathBuf::from(folder));
        let stored =
            plan.output_changes.iter().filter(|(_, change)| change.action != Action::Create);
        let outputs = stored.map(|(name, change)| {
            (name.clone(), (change.before.clone(), change.action != Action::NoOp))
        });
        let tree = ModuleTree::read(modules);
        let root =
            tree.module(Path::new("")).map(|written| written.merged(TwinRule::of(&plan.engine())));
        let state_in = |workspace| state_of(root.as_ref()?, &folder, &plan.variables, workspace);
        let readers = plan
            .prior_state
            .resources()
            .filter(|resource| [REMOTE_STATE, TFE_OUTPUTS].contains(&resource.address.type_name()));
        let reads = readers.map(|resource| {
            let source = ["data", resource.address.type_name(), resource.address.name()];
            let is_declared = tree
                .blocks()
                .any(|(_, block)| [block.kind.as_str(), block.label(0), block.label(1)] == source);
            let results = ["outputs", "values"]
                .into_iter()
                .find_map(|name| resource.values.get(name)?.entries());
            StateRead {
                reader: resource.address.without_keys().to_string(),
                state: StateAddress::read_by(source[1], &resource.values, &folder),
                outputs: results.cloned().unwrap_or_default(),
                used: if is_declared {
                    OutputsRead::of(&source, tree.blocks().map(|(_, block)| &block.body))
                } else {
                    OutputsRead::Any
                },
            }
        });
        Self {
            outputs: outputs.collect(),
            states: [DEFAULT_WORKSPACE, ANY].into_iter().filter_map(state_in).collect(),
            reads: reads.collect(),
            inputs: is_a_unit.then(|| plan.variables.clone()),
        }
    }

    /// Returns each reader or variable of this root that has got an output which `upstream` changes,
    /// with that output's name.
    pub fn stale_reads(&self, upstream: &Self) -> Vec<(String, String)> {
        let changed = || {
            upstream
                .outputs
                .iter()
                .filter(|(_, (_, is_changed))| *is_changed)
                .map(|(name, (value, _))| (name, value))
        };
        let is_of_upstream = |read: &&StateRead| {
            let has_the_same = upstream.outputs.iter().all(|(name, (value, _))| {
                value.is_null()
                    || read.outputs.get(name).is_some_and(|own| own.has_same_content(value))
            });
            upstream.states.iter().any(|state| state.is_surely(&read.state))
                || has_the_same
                    && (upstream.states.is_empty()
                        || upstream.states.iter().any(|state| state.may_be(&read.state)))
        };
        let mut found = Vec::new();
        for read in self.reads.iter().filter(is_of_upstream) {
            found.extend(
                changed()
                    .filter(|(name, _)| read.used.includes(name))
                    .map(|(name, _)| (read.reader.clone(), name.clone())),
            );
        }
        for (variable, given) in self.inputs.iter().flatten().filter(|_| upstream.inputs.is_some())
        {
            found.extend(
                changed()
                    .filter(|(_, value)| holds(given, value))
                    .map(|(name, _)| (format!("var.{variable}"), name.clone())),
            );
        }
        found.dedup();
        found
    }
}
