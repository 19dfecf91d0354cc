//! What chains do not say: why a change upstream stops short of an object, and why a replacement
//! makes the new object first.

use std::collections::{BTreeSet, HashMap};

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{
    BlockAddress, CREATE_BEFORE_DESTROY, Definition, DependencyGraph, Node, REPLACE_TRIGGERED_BY,
    references,
};
use tfprobe_model::{Action, ActionSummary, PathStep};

use super::tracer::{CauseTracer, Subject};
use crate::chain::{Cause, Chain, Hop, Note};
use crate::objects::ObjectId;
use crate::text::{path_text, place_text};

impl CauseTracer<'_> {
    /// For an object that was asked about and is left alone.
    pub fn why_unchanged(&self, id: ObjectId) -> Vec<Note> {
        let it = self.subject(id);
        let mut notes = BTreeSet::new();
        for (name, expression) in it.block.iter().flat_map(|block| block.settings()) {
            let value = self.values.evaluate(expression, &it.scope);
            match it.ignoring(&[PathStep::Key(name.clone())]) {
                Some(entry) if value.is_changed() => {
                    notes.insert(format!(
                        "{name} would change, and ignore_changes on `{entry}` holds"
                    ));
                }
                _ => notes.extend(
                    self.changing(&it, expression)
                        .map(|it| format!("{it}, but what {name} takes from it stays the same")),
                ),
            }
        }
        let listed = |name| it.block.map_or(&[][..], |block| block.listed(name));
        let ordered = listed("depends_on").iter().flat_map(|entry| self.changing(&it, entry));
        notes.extend(ordered.map(|it| format!("{it}, but depends_on only orders the two")));
        for (ids, path) in
            listed(REPLACE_TRIGGERED_BY).iter().filter_map(|entry| self.trigger_of(&it, entry))
        {
            for upstream in ids
                .iter()
                .map(|id| &self.values.objects[*id])
                .filter(|it| it.action != Action::NoOp)
            {
                let named = path_text(&path).unwrap_or_default();
                let why = match path.first() {
                    _ if upstream.action == Action::Create
                        && !self.fires_triggers(upstream.action) =>
                    {
                        "creating it fires no trigger".to_owned()
                    }
                    Some(name) if !upstream.sides.has(name) => {
                        format!("it has no attribute `{named}`")
                    }
                    Some(_) if !upstream.sides.at(&path).differs() => {
                        format!("its `{named}` stays the same")
                    }
                    _ => "the engine missed it, as some do when given several -replace flags"
                        .to_owned(),
                };
                notes.insert(format!(
                    "replace_triggered_by names {}, which is to {}, but {why}",
                    upstream.address,
                    ActionSummary::from(upstream.action)
                ));
            }
        }
        notes.into_iter().map(Note::from).collect()
    }

    /// `ADDRESS is to ACTION`, for the first changing instance of each resource that `expression` names.
    fn changing(&self, it: &Subject, expression: &Expression) -> impl Iterator<Item = String> {
        let objects = self.values.objects;
        let blocks: Vec<_> = references(expression)
            .iter()
            .filter_map(|named| Some(it.scope.instance.address_of(&named.block()?.0)))
            .collect();
        blocks.into_iter().filter_map(move |block| {
            let upstream = objects
                .of_block(&block)
                .iter()
                .map(|id| &objects[*id])
                .find(|it| it.action != Action::NoOp)?;
            Some(format!(
                "the plan is to {} {}",
                ActionSummary::from(upstream.action),
                upstream.address
            ))
        })
    }

    /// For each of `ids` that is made first without asking for that, the dependent that asks.
    pub fn orders(&self, ids: &[ObjectId]) -> HashMap<ObjectId, Chain> {
        let objects = self.values.objects;
        let made_first: Vec<_> =
            ids.iter().filter(|id| objects[**id].action == Action::CreateDelete).collect();
        if made_first.is_empty() {
            return HashMap::new();
        }
        let (dependencies, argument) = (self.dependencies(), CREATE_BEFORE_DESTROY);
        let setters = made_first_by(dependencies);
        let order = |id: &ObjectId| {
            let setter = setters.get(&BlockAddress::of(&objects[*id].address))?;
            let first = Hop {
                address: setter.to_string(),
                attribute: Some(argument.to_owned()),
                place: place_text(dependencies.definition(setter)?.place_of(argument).as_ref()),
                cause: Some(Cause::CreateBeforeDestroy),
                ..Hop::default()
            };
            Some((*id, Chain::from_iter([first, self.subject(*id).hop()])))
        };
        made_first.into_iter().filter_map(order).collect()
    }
}

/// Returns, for each block that something with `create_before_destroy` depends on, one such
/// dependent. A block that sets that argument itself is left out.
fn made_first_by(graph: &DependencyGraph) -> HashMap<BlockAddress, BlockAddress> {
    let is_set = |block: &Definition| block.flag(CREATE_BEFORE_DESTROY) == Some(true);
    let setters = graph.blocks().filter(|(_, block)| is_set(block));
    let mut setters = Vec::from_iter(setters.map(|(address, _)| address));
    setters.sort_by_cached_key(ToString::to_string);
    let mut seen = std::collections::HashSet::new();
    let mut found = HashMap::new();
    for setter in setters {
        let direct = graph.direct_dependencies_of(&Node::Block(setter.clone())).to_vec();
        for block in graph.dependencies_of(direct, &mut seen).iter().filter_map(Node::block) {
            if !graph.definition(block).is_some_and(is_set) {
                found.insert(block.clone(), setter.clone());
            }
        }
    }
    found
}
