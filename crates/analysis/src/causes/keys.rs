//! Why an instance comes or goes.

use std::collections::HashMap;
use std::rc::Rc;

use tfprobe_model::Key;

use super::remedies;
use super::tracer::{CauseTracer, Subject, shown};
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::provenance::{ModuleInstance, Origin, Scope, Trace, Traced};
use crate::source::Definition;

/// Whether a `count` or `for_each` has this key, if we can tell.
fn has_key(repetition: &Traced, key: Option<&Key>) -> Option<bool> {
    match (key, repetition.to_index(), repetition.collection()) {
        (Some(Key::Index(index)), Some(count), _) => Some((*index as usize) < count),
        (Some(Key::Name(name)), _, Some(all)) => Some(all.keys.binary_search(name).is_ok()),
        (_, None, None) => None,
        _ => Some(false),
    }
}

/// A repeated block and one of its keys.
struct Keyed<'a> {
    address: String,
    block: &'a Definition,
    instance: &'a Rc<ModuleInstance>,
    key: Option<&'a Key>,
}

impl CauseTracer<'_> {
    pub(super) fn creation(&mut self, it: &Subject) -> Vec<NodeId> {
        if it.object.existed() {
            let hop = Hop { notes: vec!["it was deleted outside the engine".into()], ..it.hop() };
            return vec![self.root(hop, Cause::Drift)];
        }
        let objects = self.values.objects;
        for (caller, instance) in it.scope.instance.calls() {
            let call = format!("{}{}", caller.instance.prefix, caller.call);
            let is_new = objects.module_instance(&call, &caller.key).is_some_and(|it| !it.existed);
            if let Some(block) = caller.block().filter(|_| is_new && caller.key.is_some()) {
                let keyed = Keyed {
                    address: call,
                    block,
                    instance: &caller.instance,
                    key: caller.key.as_ref(),
                };
                return self.module_key(it, instance, &keyed, Cause::NewKey);
            }
        }
        match it.keyed().filter(|keyed| keyed.key.is_some()) {
            Some(keyed) => self.key(it, &keyed, it.hop(), Cause::NewKey),
            None => vec![self.root(it.hop(), Cause::NewBlock)],
        }
    }

    pub(super) fn deletion(&mut self, it: &Subject) -> Vec<NodeId> {
        if it.object.is_deposed {
            let note = "an earlier create_before_destroy replacement left this object behind";
            return vec![self.root(Hop { notes: vec![note.into()], ..it.hop() }, Cause::Deposed)];
        }
        for (caller, instance) in it.scope.instance.calls() {
            let Some(block) = caller.block() else { break };
            let all = self.values.repetition(block, &Scope::of(&caller.instance));
            let call = format!("{}{}", caller.instance.prefix, caller.call);
            let planned = self.values.objects.module_instance(&call, &caller.key);
            let is_gone = match all
                .map_or(Some(caller.key.is_none()), |all| has_key(&all, caller.key.as_ref()))
            {
                Some(has_it) => !has_it,
                None => it.object.reason.is_some() && planned.is_some_and(|it| !it.stays),
            };
            if is_gone {
                let keyed = Keyed {
                    address: call,
                    block,
                    instance: &caller.instance,
                    key: caller.key.as_ref(),
                };
                return self.module_key(it, instance, &keyed, Cause::RemovedKey);
            }
        }
        let Some(keyed) = it.keyed() else {
            let mut hop = Hop { notes: vec![remedies::removed()], ..it.hop() };
            if let Some(from) = it.object.moved_from {
                hop.place = shown(it.named_by("moved").and_then(|moved| moved.place.as_ref()));
                hop.notes = vec![
                    format!("a `moved` block sends {from} to this address, which no block has")
                        .into(),
                ];
            } else if let Some(removed) = it.named_by("removed") {
                hop.place = shown(removed.place.as_ref());
                hop.notes = vec![remedies::removed_block(it.object.action)];
            }
            hop.notes.retain(|_| !it.object.is_output());
            return vec![self.root(hop, Cause::RemovedBlock)];
        };
        let all = self.values.repetition(keyed.block, &Scope::of(keyed.instance));
        let is_wanted = all.map_or(Some(keyed.key.is_none()), |all| has_key(&all, keyed.key));
        if it.object.reason.is_none() && is_wanted != Some(false) {
            return vec![self.root(it.hop(), Cause::DestroyPlan)];
        }
        self.key(it, &keyed, it.hop(), Cause::RemovedKey)
    }

    fn module_key(
        &mut self,
        it: &Subject,
        module: &ModuleInstance,
        keyed: &Keyed,
        cause: Cause,
    ) -> Vec<NodeId> {
        let address = module.prefix.trim_end_matches('.').to_owned();
        let hop = Hop { address, place: shown(keyed.block.place.as_ref()), ..Hop::default() };
        let causes = self.key(it, keyed, hop, cause);
        vec![self.graph.hop(it.hop(), causes)]
    }

    /// Why a block gains or loses a key.
    fn key(&mut self, it: &Subject, keyed: &Keyed, mut hop: Hop, cause: Cause) -> Vec<NodeId> {
        let all = self.values.repetition(keyed.block, &Scope::of(keyed.instance));
        let (Some((name, expression)), Some(all)) = (keyed.block.repetition(), all) else {
            hop.notes.push(remedies::other_repetition());
            return vec![self.root(hop, cause)];
        };
        (hop.attribute, hop.place) =
            (Some(name.to_owned()), shown(expression.span.place().as_ref()).or(hop.place));
        let is_index = matches!(keyed.key, Some(Key::Index(_)));
        if keyed.key.is_none() || is_index != (name == "count") {
            hop.notes.push(remedies::other_repetition());
            return vec![self.root(hop, cause)];
        }
        // Had nothing upstream changed, would the key have stayed as it was?
        let is_upstream = has_key(&all.earlier(), keyed.key) != Some(cause == Cause::NewKey);
        let changes = self.changes_to_key(keyed, &all);
        match self.follow(&changes).filter(|_| is_upstream) {
            Some(cause) => {
                vec![self.graph.hop(Hop { effect: Some(Effect::Changed), ..hop }, [cause])]
            }
            None => self.rooted_in(it, &all.surface(), hop, cause),
        }
    }

    /// Of the changes that decide the keys, those about this one, if they can be told apart.
    fn changes_to_key(&mut self, keyed: &Keyed, all: &Traced) -> Trace {
        let objects = self.values.objects;
        let by_key =
            self.siblings.changes_by_key.entry(keyed.address.clone()).or_insert_with(|| {
                let mut by_key = HashMap::<_, Vec<_>>::new();
                for (source, strand) in all.own_changes().strands() {
                    let (Origin::Instance(id) | Origin::Attribute(id, _)) = &*source else {
                        continue;
                    };
                    let mut keys: Vec<_> = objects[*id]
                        .address
                        .keys()
                        .filter(|it| matches!(it, Key::Name(_)))
                        .cloned()
                        .collect();
                    if let Origin::Attribute(_, path) = &*source {
                        let sides = objects[*id].sides.at(&path.0);
                        keys.extend(
                            [sides.last_applied, sides.planned]
                                .iter()
                                .filter_map(|it| Some(Key::Name(it.as_str()?.to_owned()))),
                        );
                    }
                    keys.into_iter()
                        .for_each(|key| by_key.entry(key).or_default().push(strand.clone()));
                }
                by_key
            });
        keyed
            .key
            .and_then(|key| by_key.get(key))
            .map_or_else(|| all.own_changes(), |it| Trace::any(it.clone()))
    }
}

impl Subject<'_> {
    fn keyed(&self) -> Option<Keyed<'_>> {
        let address = self.object.address.clone().with_key(None).to_string();
        Some(Keyed {
            address,
            block: self.block?,
            instance: &self.scope.instance,
            key: self.object.address.key(),
        })
    }

    /// The `removed` or `moved` block that names it or a module around it.
    fn named_by(&self, kind: &str) -> Option<&Definition> {
        let whole = self.object.address.without_keys().to_string();
        let callers = self.scope.instance.calls().into_iter().map(|(caller, _)| &*caller.instance);
        let mut modules = callers.chain([&*self.scope.instance]).zip(0..);
        modules.find_map(|(instance, depth)| {
            let inside = whole.splitn(2 * depth + 1, '.').last()?;
            let ends = inside.match_indices('.').map(|(at, _)| at).chain([inside.len()]);
            ends.into_iter()
                .find_map(|end| instance.module.blocks.get(&format!("{kind}.{}", &inside[..end])))
        })
    }
}
