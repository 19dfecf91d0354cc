//! What the edits come to for the instances that the plan does not have.

use std::rc::Rc;

use tfprobe_config::tree::{BlockAddress, BlockName, Definition, ENABLED, ResourceMode};
use tfprobe_model::{Action, Address, Key};

use super::edits::{is_rewritten, place_of};
use super::repetition::{Repetition, only_grows};
use super::walk::{Walk, argument_of};
use super::{OpenQuestion, SourceBlock, SwitchedOff};
use crate::objects::Object;
use crate::provenance::{MadeUp, ModuleInstance};

/// No known provider replaces an object for this argument. That matters only for a block
/// without an instance, about which the provider cannot be asked.
const NEVER_FORCES: &str = "tags";

/// Whether a block or a module has an instance on the old side.
#[derive(Clone)]
enum Presence {
    /// The block has an instance. If that rests on a made-up value, it may really have none.
    Present(Option<MadeUp>),
    SwitchedOff,
    /// The block has no instance, but could have one if this made-up value were different.
    Absent(MadeUp),
}

/// A resource or a module call on one side.
struct Block<'b> {
    module: &'b Rc<ModuleInstance>,
    name: BlockName,
    definition: &'b Definition,
    repetition: Option<Repetition>,
}

/// A block of the old side, and what has become of it.
struct Pair<'b> {
    address: Address,
    old: Block<'b>,
    new: Option<Block<'b>>,
    presence: Presence,
    /// A made-up value that decides which instances the old side has.
    rests_on: Option<MadeUp>,
}

impl Block<'_> {
    fn address(&self) -> BlockAddress {
        self.module.path.block(self.name.clone())
    }

    fn place(&self) -> String {
        place_of(self.definition.span.as_ref())
    }

    fn repeating_argument(&self) -> &'static str {
        self.definition.repetition().map_or(ENABLED, |(argument, _)| argument)
    }
}

fn name_after_moves(module: &ModuleInstance, name: &BlockName) -> BlockName {
    let is_local = |address: &Address| BlockAddress::of(address).module.0.is_empty();
    module.module.moves.iter().fold(name.clone(), |name, moved| {
        let applies =
            is_local(&moved.from) && is_local(&moved.to) && BlockName::of(&moved.from) == name;
        if applies { BlockName::of(&moved.to) } else { name }
    })
}

impl Walk<'_> {
    pub(super) fn root_module(&mut self) {
        self.module(&self.old.root, Some(&self.new.root), &Presence::Present(None));
    }

    fn module(
        &mut self,
        old: &Rc<ModuleInstance>,
        new: Option<&Rc<ModuleInstance>>,
        presence: &Presence,
    ) {
        for (name, definition) in &old.module.blocks {
            if !matches!(name, BlockName::Module(_))
                && name.resource_mode() != Some(ResourceMode::Managed)
            {
                continue;
            }
            let Ok(address) = old.address_of(name).parse() else { continue };
            let repetition = Repetition::of(self.old, definition, old);
            let successor = new.and_then(|module| {
                let name = name_after_moves(module, name);
                let definition = module.module.blocks.get(&name)?;
                Some(Block {
                    module,
                    name,
                    definition,
                    repetition: Repetition::of(self.new, definition, module),
                })
            });
            self.block(
                address,
                Block { module: old, name: name.clone(), definition, repetition },
                successor,
                presence,
            );
        }
        if let (Some(new), Presence::Present(_)) = (new, presence) {
            self.providers(old, new);
            self.defaults(old, new);
        }
    }

    /// `outer` is the presence of the block's module.
    fn block(&mut self, address: Address, old: Block, new: Option<Block>, outer: &Presence) {
        let ids = self.old.objects.of_block(&address.to_string());
        let keys = match (&old.name, outer) {
            (BlockName::Module(_), Presence::Present(_)) => {
                self.old.keys_of(&old.name, old.definition, old.module)
            }
            _ => Vec::new(),
        };
        let rests_on =
            old.repetition.as_ref().and_then(|repetition| repetition.rests_on(self.symbols));
        let is_a_choice =
            old.repetition.as_ref().is_some_and(|repetition| repetition.is_a_choice(self.symbols));
        let presence = match (outer, &rests_on) {
            (Presence::Present(doubt), _) if !ids.is_empty() || !keys.is_empty() => {
                // An object that only some workspaces have is still lost there, so that is no doubt.
                let own =
                    rests_on.clone().filter(|made_up| is_a_choice && *made_up != MadeUp::Workspace);
                Presence::Present(doubt.clone().or(own))
            }
            _ if old.repetition.as_ref().is_some_and(Repetition::is_surely_off) => {
                Presence::SwitchedOff
            }
            (Presence::Absent(made_up), _) | (Presence::Present(_), Some(made_up)) => {
                Presence::Absent(made_up.clone())
            }
            _ => Presence::SwitchedOff,
        };
        let pair = Pair { address, old, new, presence, rests_on };
        let may_lose_keys = self.compare_keys(&pair);
        match pair.old.name {
            BlockName::Module(_) => self.call(&pair, keys, may_lose_keys),
            _ if ids.is_empty() => self.without_instance(&pair, may_lose_keys),
            _ => self.with_instances(
                &pair,
                &Vec::from_iter(ids.iter().map(|id| &self.new.objects[*id])),
            ),
        }
    }

    /// Returns whether the new side may lack a key of the old one, and notes if that is open.
    fn compare_keys(&mut self, pair: &Pair) -> bool {
        let Some(new) = &pair.new else { return false };
        let both = [&pair.old, new].map(|block| block.repetition.as_ref());
        let is_present = matches!(pair.presence, Presence::Present(_));
        let [before, after] =
            both.map(|side| side.map(|repetition| repetition.keys(self.symbols, is_present)));
        let argument = new.repeating_argument();
        if before != after
            && let Some(written) = new.definition.get(argument)
        {
            self.edits.mark_behind(&new.module.path, written);
        }
        // Two expressions that give no key here may give different ones to another caller.
        if matches!(pair.presence, Presence::SwitchedOff) {
            return before != after
                || is_rewritten([pair.old.definition, new.definition], argument);
        }
        if before == after || only_grows(self.symbols, both, new.name.resource_mode().is_some()) {
            return false;
        }
        let loses_all = both[1].is_some_and(Repetition::is_surely_off);
        let open = pair.rests_on.clone().or_else(|| both[1]?.rests_on(self.symbols));
        if is_present
            && !loses_all
            && let Some(made_up) = open
        {
            let place = self.edits.place_behind(&new.address(), new.definition, argument);
            self.note(&pair.address, place, OpenQuestion::Instances(made_up));
        }
        true
    }

    fn call(&mut self, pair: &Pair, mut keys: Vec<Option<Key>>, may_lose_keys: bool) {
        if let (Presence::Absent(made_up), true) = (&pair.presence, may_lose_keys) {
            self.note(&pair.address, pair.old.place(), OpenQuestion::Absent(made_up.clone()));
        }
        if keys.is_empty() {
            let some_key = |(argument, _)| {
                if argument == "count" { Key::Index(0) } else { Key::Name(String::new()) }
            };
            keys.push(pair.old.definition.repetition().map(some_key));
        }
        for key in keys {
            let child = |block: &Block| block.module.child(block.name.label(), key.as_ref());
            self.module(&child(&pair.old), pair.new.as_ref().map(child).as_ref(), &pair.presence);
        }
    }

    fn with_instances(&mut self, pair: &Pair, objects: &[&Object]) {
        if let Presence::Present(Some(made_up)) = &pair.presence {
            for object in objects.iter().filter(|object| object.action.destroys()) {
                self.note(
                    &object.address,
                    pair.old.place(),
                    OpenQuestion::Present(made_up.clone()),
                );
            }
        }
        // The real service may give the block more instances, for which an edit does something else.
        let kept =
            objects.first().filter(|first| matches!(first.action, Action::NoOp | Action::Update));
        let (Some(new), Some(made_up), Some(kept)) = (&pair.new, &pair.rests_on, kept) else {
            return;
        };
        let owner = new.address();
        for path in self.compare_any_instance(
            [pair.old.definition, new.definition],
            [pair.old.module, new.module],
        ) {
            if self.differing.get(&owner).is_none_or(|seen| !seen.contains(argument_of(&path))) {
                let place = self.edits.place_behind(&owner, new.definition, argument_of(&path));
                self.note(&kept.address, place, OpenQuestion::Argument(path, made_up.clone()));
            }
        }
    }

    fn without_instance(&mut self, pair: &Pair, may_lose_keys: bool) {
        let place = match &pair.new {
            None => pair.old.place(),
            Some(new) => {
                let paths = self.compare_any_instance(
                    [pair.old.definition, new.definition],
                    [pair.old.module, new.module],
                );
                let edited = paths.iter().map(argument_of).find(|name| *name != NEVER_FORCES);
                let Some(argument) = edited.or(may_lose_keys.then(|| new.repeating_argument()))
                else {
                    return;
                };
                self.edits.place_behind(&new.address(), new.definition, argument)
            }
        };
        match &pair.presence {
            Presence::Absent(made_up) => self.note(
                &pair.address.without_keys(),
                place,
                OpenQuestion::Absent(made_up.clone()),
            ),
            _ => self.account.switched_off.push(SwitchedOff::of(
                pair.old.module,
                &pair.old.name,
                place,
            )),
        }
    }

    /// Notes each edited default of a module that the root module calls, and whether it is in use.
    fn defaults(&mut self, old: &Rc<ModuleInstance>, new: &Rc<ModuleInstance>) {
        if old.path.0.len() != 1 {
            return;
        }
        let Some(call) = old.caller.as_ref().and_then(|caller| caller.block()) else { return };
        for (label, was) in old.module.variables() {
            let Some(is) = new
                .module
                .variable(label)
                .filter(|is| was.get("default").is_some() && is_rewritten([was, is], "default"))
            else {
                continue;
            };
            let name = BlockName::Variable(label.to_owned());
            match (call.get(label), is.get("default")) {
                (Some(_), Some(default)) => self.account.switched_off.push(SwitchedOff::of(
                    old,
                    &name,
                    place_of(Some(&default.span)),
                )),
                _ => drop(self.account.in_use.insert(SourceBlock::of(old, name))),
            }
        }
    }
}
