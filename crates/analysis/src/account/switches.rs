//! Looks for inputs with which a module has an instance of a block that it now switches off.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use tfprobe_config::tree::{BlockAddress, BlockName, Definitions, DependencyGraph, ModulePath};
use tfprobe_model::{Key, Value};

use super::edits::behind;
use super::repetition::Repetition;
use super::{PlannedSide, SwitchedOff};
use crate::objects::Objects;
use crate::provenance::{FreeInputs, MadeUpValues, ModuleInstance, Symbolic, Symbols, ValueTracer};
use crate::stack::with_stack;

/// How many sets of inputs are evaluated for one block.
const MAX_EVALUATIONS: usize = 2_000;

/// Returns other values to try for a variable, from its module's folder, its name and its value.
pub type OtherValues<'a> = &'a dyn Fn(&str, &str, &Value) -> Vec<Value>;

/// Whether some caller of a module could have an instance of a block.
#[derive(Clone, Debug, PartialEq)]
pub enum Reachability {
    With(FreeInputs),
    NotFound,
    /// No input has a say in it.
    Never,
}

/// `call` is the root module's call whose inputs are free, or `None` if its own variables are.
pub(super) fn reachability(
    side: PlannedSide,
    objects: &Objects,
    root: &Rc<Definitions>,
    (off, call): (&SwitchedOff, Option<&str>),
    other_values: OtherValues,
) -> Reachability {
    let inputs_of = |values| FreeInputs { call: call.map(str::to_owned), values };
    if let BlockName::Variable(name) = &off.block.name {
        return Reachability::With(inputs_of([(name.clone(), None)].into()));
    }
    let free = ModulePath(Vec::from_iter(call.map(str::to_owned)));
    let symbols = Symbols::new(MadeUpValues::NONE);
    let evaluate = |inputs: &FreeInputs, ask: &mut dyn FnMut(&ValueTracer)| {
        let symbolic =
            Symbolic { symbols: &symbols, variables: &side.plan.variables, inputs: Some(inputs) };
        with_stack(|| {
            ask(&ValueTracer::new(objects, root.clone(), side.sources).with_symbols(symbolic))
        });
    };

    let variables = deciding_variables(root, &off.block, &free);
    let mut candidates = Vec::new();
    let mut is_called = false;
    evaluate(&inputs_of(BTreeMap::new()), &mut |values| {
        let Some(instance) = some_instance(values, &free) else { return };
        is_called = true;
        for name in &variables {
            let present = values.variable_value(name, &instance).unwrap_or_default();
            let others = other_values(&instance.module.folder, name, &present);
            candidates.extend(others.into_iter().map(|value| (name, value)));
        }
    });
    if is_called && variables.is_empty() {
        return Reachability::Never;
    }

    // The smallest sets come first. Each is a rising list of positions in `candidates`.
    let mut sets = Vec::from_iter((0..candidates.len()).map(|position| vec![position]));
    for next in 0..MAX_EVALUATIONS {
        let Some(set) = sets.get(next).cloned() else { break };
        let chosen = set.iter().map(|position| &candidates[*position]);
        let inputs =
            inputs_of(chosen.map(|(name, value)| ((*name).clone(), Some(value.clone()))).collect());
        let mut is_on = false;
        evaluate(&inputs, &mut |values| is_on = has_instance(values, &off.block));
        if is_on {
            return Reachability::With(inputs);
        }
        let later = (set[set.len() - 1]..candidates.len())
            .filter(|position| !inputs.values.contains_key(candidates[*position].0));
        let room = MAX_EVALUATIONS.saturating_sub(sets.len());
        sets.extend(later.take(room).map(|position| [&set[..], &[position]].concat()));
    }
    Reachability::NotFound
}

/// Returns the variables of the module `free` on which it depends whether the block has an instance.
fn deciding_variables(
    root: &Definitions,
    block: &BlockAddress,
    free: &ModulePath,
) -> BTreeSet<String> {
    let (graph, mut seen) = (DependencyGraph::of(root), HashSet::new());
    let mut variables = BTreeSet::new();
    for address in std::iter::successors(Some(block.clone()), |inner| inner.module.call()) {
        let Some(definition) = graph.definition(&address) else { continue };
        for written in definition
            .repetition()
            .map(|(_, written)| written)
            .into_iter()
            .chain(definition.enabled())
        {
            for upstream in behind(&graph, &address.module, written, &mut seen, |_| true) {
                if let BlockName::Variable(name) = upstream.name
                    && upstream.module == *free
                {
                    variables.insert(name);
                }
            }
        }
    }
    variables
}

fn some_instance(values: &ValueTracer, path: &ModulePath) -> Option<Rc<ModuleInstance>> {
    path.0.iter().try_fold(values.root.clone(), |instance, call| {
        let name = BlockName::Module(call.clone());
        let keys = values.keys_of(&name, instance.module.blocks.get(&name)?, &instance);
        let key: Option<Key> = keys.into_iter().next()?;
        Some(instance.child(call, key.as_ref()))
    })
}

fn has_instance(values: &ValueTracer, block: &BlockAddress) -> bool {
    let is_on =
        |repetition: Repetition| !repetition.is_surely_off() && !repetition.value.is_failed();
    some_instance(values, &block.module).is_some_and(|instance| {
        let definition = instance.module.blocks.get(&block.name);
        definition.is_some_and(|definition| {
            Repetition::of(values, definition, &instance).is_none_or(is_on)
        })
    })
}
