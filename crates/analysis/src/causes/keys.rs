//! Why an instance comes or goes.

use std::collections::HashMap;
use std::mem::discriminant;
use std::rc::Rc;

use tfprobe_config::syntax::{ExpressionKind, Operator};
use tfprobe_config::tree::{Definition, Definitions, ENABLED, references};
use tfprobe_model::Key;

use super::remedies;
use super::renames::{blocked_move, removed};
use super::siblings::Choice;
use super::subject::Subject;
use super::suspects::Suspects;
use super::tracer::CauseTracer;
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::provenance::{
    Candidate, CandidateKind, ModuleInstance, Origin, Scope, Trace, Traced, without_keys,
};
use crate::text::place_text;

/// Whether a `count` or `for_each` has this key, if we can tell.
pub(super) fn has_key(repetition: &Traced, key: Option<&Key>) -> Option<bool> {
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
    pub(super) fn creation(&mut self, subject: &Subject) -> Vec<NodeId> {
        if subject.object.existed() {
            return self.not_found(subject);
        }
        if let Some(rename) = self.renames().of(&subject.object.address) {
            let hop = Hop { root_cause: Some(rename.sentence()), ..subject.hop() };
            return vec![self.root(hop, Cause::NewBlock)];
        }
        let objects = self.values.objects;
        for (caller, instance) in subject.scope.instance.calls() {
            let call = caller.address();
            let is_new =
                objects.module_instance(&call, &caller.key).is_some_and(|module| !module.existed);
            let (true, Some(block)) = (is_new, caller.block()) else { continue };
            let key = caller.key.as_ref();
            let keyed = Keyed { address: call, block, instance: &caller.instance, key };
            if key.is_some() || block.enabled().is_some() || self.had_other_keys(&keyed) {
                return self.module_key(subject, instance, &keyed, Cause::NewKey);
            }
            if has_fixed_resource(&instance.module) {
                let root_cause = Some(format!("{} is new", without_keys(&keyed.address)));
                return vec![self.root(Hop { root_cause, ..subject.hop() }, Cause::NewBlock)];
            }
        }
        let is_keyed = |keyed: &Keyed| {
            keyed.key.is_some() || keyed.block.enabled().is_some() || self.had_other_keys(keyed)
        };
        match subject.keyed().filter(is_keyed) {
            Some(keyed) => self.key(subject, &keyed, subject.hop(), Cause::NewKey),
            None => {
                let root_cause = Some(format!("{} is new", subject.object.address.without_keys()));
                vec![self.root(Hop { root_cause, ..subject.hop() }, Cause::NewBlock)]
            }
        }
    }

    /// Whether the block has instances with another kind of key than this one.
    fn had_other_keys(&self, keyed: &Keyed) -> bool {
        let objects = self.values.objects;
        let kind = |key: Option<&Key>| key.map(discriminant);
        // Keys are sorted by their kind first, so any other kind is at one of the ends.
        let ids = objects.of_block(&keyed.address);
        let own = ids.first().into_iter().chain(ids.last()).map(|id| objects[*id].address.key());
        let mut modules =
            objects.module_instances(&keyed.address).map(|instance| instance.0.as_ref());
        let modules = [modules.next(), modules.next_back()].into_iter().flatten();
        own.chain(modules).any(|key| kind(key) != kind(keyed.key))
    }

    pub(super) fn deletion(&mut self, subject: &Subject) -> Vec<NodeId> {
        if subject.object.is_deposed {
            let note = "an earlier create_before_destroy replacement left this object behind";
            return vec![
                self.root(Hop { notes: vec![note.into()], ..subject.hop() }, Cause::Deposed),
            ];
        }
        let is_unmoved = subject.object.reason.is_some() && subject.object.moved_from.is_none();
        if is_unmoved && let Some(hop) = blocked_move(subject) {
            return vec![self.root(hop, Cause::BlockedMove)];
        }
        for (caller, instance) in subject.scope.instance.calls() {
            let Some(block) = caller.block() else { break };
            let all = self.values.repetition(block, &Scope::of(&caller.instance));
            let call = caller.address();
            let planned = self.values.objects.module_instance(&call, &caller.key);
            let enabled = self.values.enabled(block, &Scope::of(&caller.instance));
            let is_single = || {
                enabled
                    .map_or(Some(true), |enabled| enabled.to_bool())
                    .map(|is_on| is_on && caller.key.is_none())
            };
            let is_gone = match all.map_or_else(is_single, |all| has_key(&all, caller.key.as_ref()))
            {
                Some(has_it) => !has_it,
                None => {
                    subject.object.reason.is_some() && planned.is_some_and(|module| !module.stays)
                }
            };
            if is_gone {
                let keyed = Keyed {
                    address: call,
                    block,
                    instance: &caller.instance,
                    key: caller.key.as_ref(),
                };
                return self.module_key(subject, instance, &keyed, Cause::RemovedKey);
            }
        }
        let Some(keyed) = subject.keyed() else {
            let hop = removed(subject, self.renames());
            return vec![self.root(hop, Cause::RemovedBlock)];
        };
        let all = self.values.repetition(keyed.block, &Scope::of(keyed.instance));
        let is_wanted = all.map_or(Some(keyed.key.is_none()), |all| has_key(&all, keyed.key));
        if subject.object.reason.is_none() && is_wanted != Some(false) {
            return vec![self.root(subject.hop(), Cause::DestroyPlan)];
        }
        self.key(subject, &keyed, subject.hop(), Cause::RemovedKey)
    }

    fn module_key(
        &mut self,
        subject: &Subject,
        module: &ModuleInstance,
        keyed: &Keyed,
        cause: Cause,
    ) -> Vec<NodeId> {
        let address = module.prefix.trim_end_matches('.').to_owned();
        let hop = Hop { address, place: place_text(keyed.block.place.as_ref()), ..Hop::default() };
        let causes = self.key(subject, keyed, hop, cause);
        vec![self.graph.hop(subject.hop(), causes)]
    }

    /// Adds hops for why a block gains or loses a key.
    fn key(&mut self, subject: &Subject, keyed: &Keyed, mut hop: Hop, cause: Cause) -> Vec<NodeId> {
        let all = self.values.repetition(keyed.block, &Scope::of(keyed.instance));
        if let Some(enabled) = keyed.block.enabled()
            && keyed.key.is_none()
        {
            hop.attribute = Some(ENABLED.to_owned());
            hop.place = place_text(enabled.span.place().as_ref()).or(hop.place);
            return self.switched(subject, keyed, hop, cause == Cause::NewKey);
        }
        let repetition = keyed.block.repetition();
        if let Some((name, expression)) = repetition {
            hop.attribute = Some(name.to_owned());
            hop.place = place_text(expression.span.place().as_ref()).or(hop.place);
        }
        let wanted =
            keyed.key.map(|key| if matches!(key, Key::Index(_)) { "count" } else { "for_each" });
        let now = repetition.map(|(name, _)| name);
        let is_rekeyed = wanted != now || cause == Cause::NewKey && self.had_other_keys(keyed);
        let (Some(all), false) = (all, is_rekeyed) else {
            let has = now.unwrap_or("neither count nor for_each");
            let block = without_keys(&keyed.address);
            hop.root_cause = Some(format!("{block} now has {has}, so its addresses change"));
            hop.notes.extend((cause == Cause::RemovedKey).then(|| remedies::other_repetition(has)));
            return vec![self.root(hop, cause)];
        };
        // Had nothing upstream changed, would the key have stayed as it was?
        let is_upstream = has_key(&all.earlier(), keyed.key) != Some(cause == Cause::NewKey);
        let changes = self.changes_to_key(keyed, &all);
        match self.follow(&changes) {
            Some(upstream) if is_upstream => {
                vec![self.graph.hop(Hop { effect: Some(Effect::Changed), ..hop }, [upstream])]
            }
            _ => {
                let inputs = self.inputs_to_key(keyed, &all, cause == Cause::NewKey);
                let suspects = Suspects {
                    has_opaque: all.is_opaque(),
                    ..Suspects::among(self.values, inputs)
                };
                self.rooted_in(subject, suspects, hop, cause)
            }
        }
    }

    /// Adds hops for why `lifecycle.enabled` has become true or false.
    fn switched(&mut self, subject: &Subject, keyed: &Keyed, hop: Hop, is_on: bool) -> Vec<NodeId> {
        let enabled = self.values.enabled(keyed.block, &Scope::of(keyed.instance));
        let enabled = enabled.unwrap_or_else(Traced::failed);
        let hop = Hop { effect: Some(Effect::Changed), ..hop };
        let is_upstream = enabled.earlier().to_bool() != Some(is_on);
        if let Some(cause) = self.follow(&enabled.all_changes())
            && is_upstream
        {
            return vec![self.graph.hop(hop, [cause])];
        }
        let values = if is_on { None } else { Some([true.into(), false.into()]) };
        let cause = if is_on { Cause::Enabled } else { Cause::Disabled };
        self.rooted_in(
            subject,
            Suspects::in_value(self.values, &enabled),
            Hop { values, ..hop },
            cause,
        )
    }

    /// Returns the inputs that can have brought the key, or taken it away. In
    /// `on ? length(list) : 0`, that is only `on` while it is false, and only `list` for a key that
    /// is lost while it is true.
    fn inputs_to_key(&mut self, keyed: &Keyed, all: &Traced, is_there: bool) -> Trace {
        let values = self.values;
        let choice = self.siblings.choices.entry(keyed.address.clone()).or_insert_with(|| {
            let written = &keyed.block.repetition()?.1.kind;
            let ExpressionKind::Operation(Operator::Conditional, operands) = written else {
                return None;
            };
            let evaluate = |operand| values.evaluate(operand, &Scope::of(keyed.instance));
            let [condition, yes, no] = &operands[..] else { return None };
            let condition = evaluate(condition);
            let (taken, other) = if condition.to_bool()? { (yes, no) } else { (no, yes) };
            let taken = (!references(taken).is_empty()).then(|| evaluate(taken).key_inputs());
            Some(Choice { condition: condition.all_inputs(), taken, other: evaluate(other) })
        });
        let Some(Choice { condition, taken, other }) = choice else { return all.key_inputs() };
        let is_list = other.collection().is_some_and(|list| !list.has_keys() && list.len() > 0);
        match taken {
            Some(taken) if !is_list && has_key(other, keyed.key) == Some(is_there) => taken.clone(),
            None if !is_there && has_key(other, keyed.key) == Some(false) && !is_list => {
                all.key_inputs()
            }
            None => condition.clone(),
            Some(_) => all.key_inputs(),
        }
    }

    /// Makes the inputs of the block's keys the suspects, if one of those is a suspect already.
    /// Items that move then share a root cause with the keys that come or go.
    pub(super) fn narrow_to_keys(&mut self, subject: &Subject, suspects: &mut Suspects) {
        let calls = subject.scope.instance.calls().into_iter().rev();
        let calls = calls.filter_map(|(caller, _)| Some((caller.block()?, &caller.instance)));
        let mut around =
            subject.block.map(|block| (block, &subject.scope.instance)).into_iter().chain(calls);
        let all =
            around.find_map(|(block, module)| self.values.repetition(block, &Scope::of(module)));
        let Some(keys) = all.map(|all| Suspects::among(self.values, all.key_inputs())) else {
            return;
        };
        let is_shared = |key: &Rc<Candidate>| {
            !key.name.is_empty()
                && key.kind != CandidateKind::Fetched
                && suspects.found.iter().any(|input| input.name == key.name)
        };
        if keys.found.iter().any(is_shared) {
            *suspects = keys;
        }
    }

    /// Returns the changes that concern this key, if they can be told from those that concern the
    /// block's other keys.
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
                        .filter(|key| matches!(key, Key::Name(_)))
                        .cloned()
                        .collect();
                    if let Origin::Attribute(_, path) = &*source {
                        let sides = objects[*id].sides.at(&path.0);
                        keys.extend(
                            [sides.last_applied, sides.planned]
                                .iter()
                                .filter_map(|side| Some(Key::Name(side.as_str()?.to_owned()))),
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
            .map_or_else(|| all.own_changes(), |strands| Trace::any(strands.clone()))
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
}

/// Whether the module has a resource that no input can switch off, so that if none of its objects
/// existed, the call did not either.
fn has_fixed_resource(module: &Definitions) -> bool {
    let is_fixed = |block: &Definition| {
        let switch = block.repetition().map(|repetition| repetition.1).or(block.enabled());
        switch.is_none_or(|switch| references(switch).is_empty())
    };
    module.managed_resources().any(is_fixed)
}
