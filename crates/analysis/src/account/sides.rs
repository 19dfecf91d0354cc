//! Walks over the old and the new configuration together, and asks what each edit comes to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use tfprobe_config::syntax::{Expression, Operator};
use tfprobe_config::tree::{
    BlockAddress, BlockName, Definition, ENABLED, IGNORE_CHANGES, ResourceMode, Traversal,
};
use tfprobe_model::{Action, Address, AttributePath, Key, PathStep, Value, names_a_secret};

use super::differences::{Difference, DifferenceKind, differences};
use super::edits::{Edits, place_of};
use super::readers::readers_of;
use super::{Account, OpenEdit, OpenQuestion, SourceBlock, SwitchedOff};
use crate::hash::{hash_of, hash_of_expression};
use crate::objects::ObjectId;
use crate::provenance::{MadeUp, Meaning, ModuleInstance, Scope, Symbols, Traced, ValueTracer};

/// No provider that is known replaces an object for this argument. That matters only for a block
/// without an instance, about which the provider cannot be asked.
const NEVER_FORCES: &str = "tags";

/// The settings of a provider that have no say in which account or place it reaches.
const HARMLESS_SETTINGS: [&str; 8] = [
    "alias",
    "default_labels",
    "default_tags",
    "features",
    "ignore_tags",
    "max_retries",
    "retry_mode",
    "version",
];

pub(super) struct Sides<'a> {
    symbols: &'a Symbols<'a>,
    old: ValueTracer<'a>,
    new: ValueTracer<'a>,
}

struct Walk<'a> {
    sides: &'a Sides<'a>,
    edits: Edits<'a>,
    account: Account,
    /// The arguments of each block that differ in some instance.
    differing: HashMap<BlockAddress, HashSet<String>>,
    /// The blocks of the objects that the plan leaves alone, although an argument may really change.
    maybe_updated: Vec<BlockAddress>,
}

/// Whether a module of the old side has an instance.
#[derive(Clone)]
enum Presence {
    Present,
    SwitchedOff,
    /// It has none here, but could have one with another value for this.
    Absent(MadeUp),
}

impl<'a> Sides<'a> {
    pub fn new(symbols: &'a Symbols<'a>, old: ValueTracer<'a>, new: ValueTracer<'a>) -> Self {
        Self { symbols, old, new }
    }

    pub fn account(&'a self) -> Account {
        let edits = Edits::between(
            (&self.old.root.module, self.old.root_variables()),
            (&self.new.root.module, self.new.root_variables()),
        );
        let (account, differing, maybe_updated) = Default::default();
        let mut walk = Walk { sides: self, edits, account, differing, maybe_updated };
        (0..self.new.objects.all.len()).for_each(|id| walk.object(id));
        walk.module(&self.old.root, Some(&self.new.root), &Presence::Present, None);

        let Walk { edits, mut account, maybe_updated, .. } = walk;
        let mut listed = HashSet::new();
        account.switched_off.retain(|off| {
            !account.in_use.contains(&off.source) && listed.insert(off.block.clone())
        });
        account.readers = readers_of(&edits.graph, &maybe_updated);
        (account.tried, account.inert) = edits.counts();
        account
    }
}

/// Evaluates all that the engine does, so that every file that it reads is noted.
pub(super) fn evaluate_all(values: &ValueTracer, instance: &Rc<ModuleInstance>) {
    let scope = Scope::of(instance);
    for (name, block) in &instance.module.blocks {
        values.repetition(block, &scope);
        match name {
            BlockName::Module(call) => {
                for key in values.keys_of(name, block, instance) {
                    evaluate_all(values, &instance.child(call, key.as_ref()));
                }
            }
            BlockName::Resource { .. } => drop(values.whole_resource(name, block, instance)),
            BlockName::Output(_) => {
                drop(block.get("value").map(|value| values.evaluate(value, &scope)))
            }
            _ => {}
        }
    }
}

/// Returns a block's `count`, `for_each` or `enabled`, with the name of that argument.
pub(super) fn switch(
    values: &ValueTracer,
    block: &Definition,
    instance: &Rc<ModuleInstance>,
) -> Option<(&'static str, Traced)> {
    let scope = Scope::of(instance);
    match block.repetition() {
        Some((name, _)) => Some((name, values.repetition(block, &scope)?.if_unchanged())),
        None => Some((ENABLED, values.enabled(block, &scope)?.if_unchanged())),
    }
}

pub(super) fn is_surely_off(switch: &Traced) -> bool {
    switch.to_index() == Some(0)
        || switch.to_bool() == Some(false)
        || switch.collection().is_some_and(|all| all.len() == 0)
}

/// Returns each number of instances that a `count` could give, if those are few and known.
fn possible_counts(symbols: &Symbols, count: Option<&Traced>) -> Option<Vec<usize>> {
    let Some(count) = count else { return Some(vec![1]) };
    match symbols.meaning(count) {
        Some(Meaning::Operation(Operator::Conditional, operands)) => {
            let each = operands[1..].iter().map(|result| possible_counts(symbols, Some(result)));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => Some(vec![count.to_index()?]),
    }
}

fn ignores(block: &Definition, path: &AttributePath) -> bool {
    let entries = block.listed(IGNORE_CHANGES).iter().filter_map(Traversal::of);
    entries.filter(|entry| entry.steps.len() <= path.0.len()).any(|entry| entry.covers(&path.0))
}

fn argument_of(path: &AttributePath) -> &str {
    match path.0.first() {
        Some(PathStep::Key(name)) => name,
        _ => "",
    }
}

impl Walk<'_> {
    fn note(&mut self, address: &Address, place: String, question: OpenQuestion) {
        self.account.open.push(OpenEdit { address: address.clone(), place, question });
    }

    /// Compares each argument of two blocks. `evaluate` gets the side, old first, and the argument.
    fn compare(
        &self,
        blocks: [&Definition; 2],
        evaluate: impl Fn(usize, &Rc<Expression>) -> Traced,
    ) -> Vec<Difference> {
        let names = BTreeSet::from_iter(
            blocks.iter().flat_map(|block| block.settings()).map(|(name, _)| name),
        );
        let mut found = Vec::new();
        for name in names {
            let [old, new] = [0, 1].map(|side| {
                blocks[side]
                    .get(name)
                    .map_or_else(|| Traced::scalar(Value::NULL), |written| evaluate(side, written))
            });
            let path = AttributePath(vec![PathStep::Key(name.clone())]);
            let is_no_longer_ignored = ignores(blocks[0], &path) && !ignores(blocks[1], &path);
            match self.sides.symbols.made_up_in(&new) {
                // The real value may have moved on since the object was made.
                Some(made_up) if is_no_longer_ignored => {
                    found.push(Difference { path, kind: DifferenceKind::Open(made_up) })
                }
                _ => found.extend(differences(self.sides.symbols, &old, &new, &path.0)),
            }
        }
        found.retain(|difference| !ignores(blocks[1], &difference.path));
        found
    }

    /// Accounts for one object or output of the plan.
    fn object(&mut self, id: ObjectId) {
        let Sides { old, new, .. } = self.sides;
        let object = &new.objects[id];
        if object.is_deposed || !object.address.is_managed() && !object.is_output() {
            return;
        }
        let addresses = [&old.objects[id].address, &object.address];
        let owner = BlockAddress::of(&object.address);

        self.mark_block_and_calls(&owner);
        self.mark_block_and_calls(&BlockAddress::of(addresses[0]));
        let instances = [old.instance_of(addresses[0]), new.instance_of(addresses[1])];
        self.account.in_use.extend(
            object.existed().then(|| SourceBlock::of(&instances[0], BlockName::of(addresses[0]))),
        );
        let blocks = [0, 1].map(|side| instances[side].module.block_of(addresses[side]));
        let [Some(was), Some(is)] = blocks else { return };
        if !object.existed() || !object.stays() {
            return;
        }

        let tracers = [old, new];
        let scopes = [old.scope_of(was, addresses[0]), new.scope_of(is, addresses[1])];
        let mut found = self
            .compare([was, is], |side, written| tracers[side].argument(id, written, &scopes[side]));
        found.retain(|difference| !object.is_output() || argument_of(&difference.path) == "value");
        let planned = |difference: &Difference| {
            object.sides.at(&difference.path.0[usize::from(object.is_output())..])
        };
        for difference in &mut found {
            let name = argument_of(&difference.path);
            if self.differing.entry(owner.clone()).or_default().insert(name.to_owned()) {
                is.get(name)
                    .into_iter()
                    .for_each(|written| self.edits.mark_behind(&owner.module, written));
            }
            // Made-up values can be alike where the real ones are not.
            match (&difference.kind, planned(difference).differs()) {
                (DifferenceKind::Sure(Some(made_up)), false) => {
                    difference.kind = DifferenceKind::Open(made_up.clone())
                }
                (DifferenceKind::AsPlanned, true) => difference.kind = DifferenceKind::Sure(None),
                _ => {}
            }
        }
        found.retain(|difference| difference.kind != DifferenceKind::AsPlanned);
        self.judge(id, (&owner, is), &found);
        let [before, after] = [was, is]
            .map(|block| block.get("provider").map(|written| hash_of_expression(written, true)));
        if before != after {
            let place = self.edits.place_behind(&owner, is, "provider");
            self.note(&object.address, place, OpenQuestion::Provider("provider".to_owned()));
        }
    }

    fn mark_block_and_calls(&mut self, block: &BlockAddress) {
        for address in std::iter::successors(Some(block.clone()), |inner| inner.module.call()) {
            self.edits.mark_block(&address);
        }
    }

    fn judge(
        &mut self,
        id: ObjectId,
        (owner, block): (&BlockAddress, &Definition),
        found: &[Difference],
    ) {
        let object = &self.sides.new.objects[id];
        let is_open = |difference: &&Difference| matches!(difference.kind, DifferenceKind::Open(_));
        let is_decided = found.iter().any(|difference| !is_open(&difference));
        self.account.surely_changed.extend(is_decided.then(|| object.address.clone()));
        let open = found.iter().filter_map(|difference| match &difference.kind {
            DifferenceKind::Open(made_up) => Some((difference.path.clone(), made_up.clone())),
            _ => None,
        });
        let open = Vec::from_iter(open);
        let questions = if object.is_output() {
            Vec::from_iter(
                open.into_iter()
                    .take(usize::from(!is_decided))
                    .map(|(path, made_up)| (path, OpenQuestion::Output(made_up))),
            )
        } else if object.action.is_replace() {
            Vec::from_iter(self.replacement(id, found, open))
        } else {
            open.into_iter()
                .map(|(path, made_up)| (path.clone(), OpenQuestion::Argument(path, made_up)))
                .collect()
        };
        if !questions.is_empty()
            && object.action == Action::NoOp
            && !self.maybe_updated.contains(owner)
        {
            self.maybe_updated.push(owner.clone());
        }
        for (path, question) in questions {
            let place = self.edits.place_behind(owner, block, argument_of(&path));
            self.note(&object.address, place, question);
        }
    }

    /// Returns the question about a replacement, unless a difference that is sure forces it.
    fn replacement(
        &self,
        id: ObjectId,
        found: &[Difference],
        open: Vec<(AttributePath, MadeUp)>,
    ) -> Option<(AttributePath, OpenQuestion)> {
        let object = &self.sides.new.objects[id];
        // The plan's index into a set is not the source's.
        let names = |path: &AttributePath| {
            Vec::from_iter(path.0.iter().filter(|step| matches!(step, PathStep::Key(_))).cloned())
        };
        let overlap = |ours: &AttributePath, theirs: &AttributePath| {
            names(ours).iter().zip(&names(theirs)).all(|(a, b)| a == b)
        };
        let mut only = true;
        for forcing in &object.replace_paths {
            // The provider's own doubt covers a value that the cloud had chosen.
            if self.sides.symbols.is_made_up(&object.address, object.sides.refreshed, &forcing.0)
                && !object.sides.at(&forcing.0).has_unknown()
            {
                continue;
            }
            let mut causes = Vec::from_iter(
                found.iter().filter(|difference| overlap(&difference.path, forcing)),
            );
            // A provider can derive the forcing attribute from other arguments.
            if causes.is_empty() {
                causes.extend(found);
            }
            if causes.iter().any(|cause| matches!(cause.kind, DifferenceKind::Sure(_))) {
                return None;
            }
            only &= !causes.iter().any(|cause| cause.kind == DifferenceKind::Unknown);
        }
        let is_forcing = |path: &AttributePath| {
            object.replace_paths.iter().any(|forcing| overlap(path, forcing))
        };
        let (path, made_up) = open.into_iter().min_by_key(|(path, _)| !is_forcing(path))?;
        let is_meant = is_forcing(&path) || only && !object.replace_paths.is_empty();
        is_meant.then(|| (path.clone(), OpenQuestion::Replacement { path, made_up, only }))
    }

    /// Accounts for the blocks of one module of the old side. `doubtful` is a made-up value on which
    /// it rests that the module has an instance at all.
    fn module(
        &mut self,
        old: &Rc<ModuleInstance>,
        new: Option<&Rc<ModuleInstance>>,
        presence: &Presence,
        doubtful: Option<&MadeUp>,
    ) {
        for (name, was) in &old.module.blocks {
            let successor = new.and_then(|new| {
                let name = name_after_moves(new, name);
                Some((new, new.module.blocks.get(&name)?, name))
            });
            if matches!(name, BlockName::Module(_))
                || name.resource_mode() == Some(ResourceMode::Managed)
            {
                self.block((old, was, name), successor, presence, doubtful);
            }
        }
        if let (Some(new), Presence::Present) = (new, presence) {
            self.providers(old, new);
            self.defaults(old, new);
        }
    }

    fn block(
        &mut self,
        (old, was, name): (&Rc<ModuleInstance>, &Definition, &BlockName),
        successor: Option<(&Rc<ModuleInstance>, &Definition, BlockName)>,
        outer: &Presence,
        doubtful: Option<&MadeUp>,
    ) {
        let sides = self.sides;
        let Ok(address) = old.address_of(name).parse::<Address>() else { return };
        let before = switch(&sides.old, was, old).map(|(_, value)| value);
        let made_up =
            |switch: &Traced| sides.symbols.made_up_in(switch).filter(|_| switch.is_opaque());
        let rests_on = before.as_ref().and_then(made_up);
        let ids = sides.old.objects.of_block(&address.to_string());
        let keys = match name {
            BlockName::Module(_) if matches!(outer, Presence::Present) => {
                sides.old.keys_of(name, was, old)
            }
            _ => Vec::new(),
        };
        let is_off = before.as_ref().is_some_and(is_surely_off);
        let presence = match (outer, &rests_on) {
            _ if !ids.is_empty() || !keys.is_empty() => Presence::Present,
            (Presence::Absent(made_up), _) | (Presence::Present, Some(made_up)) if !is_off => {
                Presence::Absent(made_up.clone())
            }
            _ => Presence::SwitchedOff,
        };

        let (mut switch_differs, mut only_grows) = (false, false);
        if let Some((new, is, new_name)) = &successor {
            let owner = new.path.block(new_name.clone());
            let after = switch(&sides.new, is, new);
            // The items of a block without instances cannot be compared, so there the whole loop counts.
            let keys_of = |switch: &Traced| match (
                switch.collection(),
                sides.symbols.meaning(switch),
                &presence,
            ) {
                (Some(all), ..) => hash_of(&all.keys),
                (_, Some(Meaning::Loop { keys, .. }), Presence::Present) => keys,
                _ => switch.fingerprint(),
            };
            switch_differs =
                before.as_ref().map(keys_of) != after.as_ref().map(|(_, value)| keys_of(value));
            let argument = after.as_ref().map_or("count", |(argument, _)| argument);
            if switch_differs {
                is.get(argument)
                    .into_iter()
                    .for_each(|written| self.edits.mark_behind(&owner.module, written));
            }
            let counts = [before.as_ref(), after.as_ref().map(|(_, value)| value)]
                .map(|switch| possible_counts(sides.symbols, switch));
            // The engine moves a resource between no key and the index 0 by itself, but not a module.
            let keeps_keys = before.is_some() == after.is_some() || name.resource_mode().is_some();
            only_grows = keeps_keys
                && matches!(&counts, [Some(old), Some(new)] if old.iter().max() <= new.iter().min());
            switch_differs &= !only_grows;
            let loses_all = after.as_ref().is_some_and(|(_, value)| is_surely_off(value));
            let open = rests_on.clone().or_else(|| made_up(&after.as_ref()?.1));
            if let (true, false, Presence::Present, Some(made_up)) =
                (switch_differs, loses_all, &presence, open)
            {
                let place = self.edits.place_behind(&owner, is, argument);
                self.note(&address, place, OpenQuestion::Instances(made_up));
            }
        }

        // A count of `flag ? 1 : 0` may really be 0. A list that a service returns is taken to have an item.
        let is_a_choice = before
            .as_ref()
            .and_then(|switch| sides.symbols.meaning(switch))
            .is_some_and(|meaning| {
                was.enabled().is_some()
                    || matches!(meaning, Meaning::Operation(Operator::Conditional, _))
            });
        let doubtful = doubtful
            .or(rests_on.as_ref().filter(|made_up| is_a_choice && **made_up != MadeUp::Workspace));
        if let BlockName::Module(call) = name {
            let some_key = was.repetition().map(|(kind, _)| {
                if kind == "count" { Key::Index(0) } else { Key::Name(String::new()) }
            });
            if let (Presence::Absent(made_up), true) = (&presence, switch_differs) {
                self.note(
                    &address,
                    place_of(was.span.as_ref()),
                    OpenQuestion::Absent(made_up.clone()),
                );
            }
            for key in if keys.is_empty() { vec![some_key] } else { keys } {
                let called =
                    successor.as_ref().map(|(new, _, name)| new.child(name.label(), key.as_ref()));
                self.module(&old.child(call, key.as_ref()), called.as_ref(), &presence, doubtful);
            }
            return;
        }

        if let Some(made_up) = doubtful {
            for object in ids
                .iter()
                .map(|id| &sides.new.objects[*id])
                .filter(|object| object.action.destroys())
            {
                self.note(
                    &object.address,
                    place_of(was.span.as_ref()),
                    OpenQuestion::Present(made_up.clone()),
                );
            }
        }
        if matches!(presence, Presence::Present) && rests_on.is_none() {
            return;
        }
        let Some((new, is, new_name)) = successor else {
            return self.without_instance(
                &address,
                (old, name),
                place_of(was.span.as_ref()),
                &presence,
            );
        };
        let owner = new.path.block(new_name);
        let scopes = [old, new].map(any_instance);
        let tracers = [&sides.old, &sides.new];
        let mut found = self.compare([was, is], |side, written| {
            tracers[side].evaluate_planned(written, &scopes[side])
        });
        found.retain(|difference| difference.kind != DifferenceKind::Unknown);
        match (ids.first(), rests_on) {
            // The real service may give the block instances that the trial lacks.
            (Some(first), Some(made_up)) => {
                let object = &sides.new.objects[*first];
                found.retain(|difference| {
                    !self
                        .differing
                        .get(&owner)
                        .is_some_and(|seen| seen.contains(argument_of(&difference.path)))
                });
                for Difference { path, .. } in found
                    .into_iter()
                    .filter(|_| matches!(object.action, Action::NoOp | Action::Update))
                {
                    let place = self.edits.place_behind(&owner, is, argument_of(&path));
                    self.note(
                        &object.address,
                        place,
                        OpenQuestion::Argument(path, made_up.clone()),
                    );
                }
            }
            _ => {
                let mut edited = found.iter().map(|difference| argument_of(&difference.path));
                let repetition = is.repetition().map_or(ENABLED, |(kind, _)| kind);
                let is_rewritten =
                    was.get(repetition).map(|written| hash_of_expression(written, false))
                        != is.get(repetition).map(|written| hash_of_expression(written, false));
                let switched =
                    (switch_differs || is_rewritten && !only_grows).then_some(repetition);
                if let Some(argument) = edited.find(|name| *name != NEVER_FORCES).or(switched) {
                    let place = self.edits.place_behind(&owner, is, argument);
                    self.without_instance(&address, (old, name), place, &presence);
                }
            }
        }
    }

    fn without_instance(
        &mut self,
        address: &Address,
        (module, name): (&ModuleInstance, &BlockName),
        place: String,
        presence: &Presence,
    ) {
        match presence {
            Presence::Present => {}
            Presence::SwitchedOff => {
                self.account.switched_off.push(SwitchedOff::of(module, name, place))
            }
            Presence::Absent(made_up) => {
                self.note(&address.without_keys(), place, OpenQuestion::Absent(made_up.clone()))
            }
        }
    }

    /// Notes each edited default of a module that the root module calls, and whether it is in use.
    fn defaults(&mut self, old: &Rc<ModuleInstance>, new: &Rc<ModuleInstance>) {
        let Some(call) =
            old.caller.as_ref().filter(|_| old.path.0.len() == 1).and_then(|call| call.block())
        else {
            return;
        };
        for (label, was) in old.module.variables() {
            let is = new.module.variable(label).and_then(|is| is.get("default"));
            let Some((before, after)) = was.get("default").zip(is) else { continue };
            if hash_of_expression(before, true) == hash_of_expression(after, true) {
                continue;
            }
            let name = BlockName::Variable(label.to_owned());
            match call.get(label) {
                Some(_) => self.account.switched_off.push(SwitchedOff::of(
                    old,
                    &name,
                    place_of(Some(&after.span)),
                )),
                None => drop(self.account.in_use.insert(SourceBlock::of(old, name))),
            }
        }
    }

    fn providers(&mut self, old: &Rc<ModuleInstance>, new: &Rc<ModuleInstance>) {
        let names = old.module.blocks.keys().chain(new.module.blocks.keys());
        let empty = Definition::default();
        for name in
            BTreeSet::from_iter(names.filter(|name| matches!(name, BlockName::Provider { .. })))
        {
            let blocks = [old, new].map(|instance| instance.module.blocks.get(name));
            // An alias that comes or goes has no object on one side.
            if matches!(name, BlockName::Provider { alias: Some(_), .. })
                && blocks.iter().any(Option::is_none)
            {
                continue;
            }
            let blocks = blocks.map(|block| block.unwrap_or(&empty));
            let (tracers, scopes) =
                ([&self.sides.old, &self.sides.new], [old, new].map(any_instance));
            let found = self.compare(blocks, |side, written| {
                tracers[side].evaluate_planned(written, &scopes[side])
            });
            let owner = new.path.block(name.clone());
            self.edits.mark_block(&owner);
            let mut settings = found
                .iter()
                .filter(|found| found.kind != DifferenceKind::Unknown)
                .map(|found| argument_of(&found.path));
            if let Some(setting) = settings.find(|setting| may_choose_the_account(setting)) {
                let place = self.edits.place_behind(&owner, blocks[1], setting);
                let address = Address::from_names(["provider", name.label()]);
                self.note(&address, place, OpenQuestion::Provider(setting.to_owned()));
            }
        }
    }
}

/// A secret only proves who is asking, and is renewed as a matter of course.
fn may_choose_the_account(setting: &str) -> bool {
    !HARMLESS_SETTINGS.contains(&setting)
        && !setting.starts_with("skip_")
        && !names_a_secret(setting)
}

/// The scope of an instance of which nothing is known.
fn any_instance(instance: &Rc<ModuleInstance>) -> Scope {
    ["count", "each"]
        .into_iter()
        .fold(Scope::of(instance), |scope, name| scope.with(name, Traced::opaque(name)))
}

fn name_after_moves(instance: &ModuleInstance, name: &BlockName) -> BlockName {
    let moves = instance.module.moves.iter();
    moves.fold(name.clone(), |name, moved| {
        let is_local = |address: &Address| BlockAddress::of(address).module.0.is_empty();
        let applies =
            is_local(&moved.from) && is_local(&moved.to) && BlockName::of(&moved.from) == name;
        if applies { BlockName::of(&moved.to) } else { name }
    })
}
