//! The edits that make an instance come or go.

use std::rc::Rc;

use tfprobe_config::tree::{BlockName, Directive};
use tfprobe_model::{Address, Key};

use super::finder::{EditDoubt, EditFinder, EditsInTrace, Finding};
use crate::provenance::{BaseEvaluator, EditsMade, ModuleInstance, Scope, Traced, ValueTracer};
use crate::source::EditId;

/// Returns what decides which instances a block has. `None` if there is no such block.
fn decider(
    values: &ValueTracer,
    instance: &Rc<ModuleInstance>,
    name: &BlockName,
) -> Option<Traced> {
    let block = instance.module.blocks.get(name)?;
    let scope = Scope::of(instance);
    Some(match block.enabled() {
        Some(enabled) => values.evaluate(enabled, &scope).settled(),
        None => values.repetition(block, &scope).map_or(Traced::scalar(true), |all| all.settled()),
    })
}

/// Whether a block with this [`decider`] has the instance `key`, if that can be computed.
fn has_instance(decider: &Traced, key: Option<&Key>) -> Option<bool> {
    if decider.is_opaque() || decider.is_failed() {
        return None;
    }
    Some(match key {
        Some(Key::Index(index)) => {
            decider.to_index().is_some_and(|count| (*index as usize) < count)
        }
        Some(Key::Name(name)) => {
            decider.collection().is_some_and(|map| map.keys.binary_search(name).is_ok())
        }
        _ => decider.to_bool() == Some(true) && decider.to_index().is_none(),
    })
}

impl EditFinder<'_> {
    /// Looks for the outermost module or block around `address` that comes or goes with it.
    pub(super) fn in_presence(&self, address: &Address, goes: bool, is_root: bool) -> Finding {
        let whole = self.values.instance_of(address);
        let calls = whole.calls();
        let calls = calls
            .iter()
            .map(|(caller, _)| (&caller.instance, caller.call.clone(), caller.key.as_ref()));
        let own = (!address.is_module()).then(|| (&whole, BlockName::of(address), address.key()));
        let mut found = Finding::default();
        for (instance, name, key) in calls.chain(own) {
            let module =
                self.values.objects.module_instance(&instance.address_of(&name), &key.cloned());
            if module.is_some_and(|module| if goes { module.stays } else { module.existed }) {
                continue;
            }
            if let Some(level) = self.at_block(instance, &name, key, goes, is_root) {
                found = Finding { was_compared: true, ..level };
                if found.edits.is_empty() || found.doubt == Some(EditDoubt::NotApplied) {
                    found.unseen.extend(self.base.versions_around(instance));
                }
                return found;
            }
        }
        found.unseen.extend(self.base.versions_around(&whole));
        found
    }

    /// Finds the edits that make a block's instance come or go, or returns `None` if this block
    /// does not decide that.
    pub(super) fn at_block(
        &self,
        instance: &Rc<ModuleInstance>,
        name: &BlockName,
        key: Option<&Key>,
        goes: bool,
        is_root: bool,
    ) -> Option<Finding> {
        let pair = self.base.pair_of(instance);
        let named = |id: Option<&EditId>| Finding::of(id.copied());
        let of_block = pair.and_then(|pair| pair.blocks.get(name));
        let Some(now) = decider(&self.values, instance, name) else {
            // A `moved` block can send an object to an address that no block has.
            let moved =
                BlockName::Directive(Directive::Moved, name.words().map(str::to_owned).collect());
            return Some(named(of_block.or(pair.and_then(|pair| pair.blocks.get(&moved)))));
        };
        if of_block.is_some() {
            let doubt = goes.then_some(EditDoubt::NotApplied);
            return Some(if is_root {
                Finding { doubt, ..named(of_block) }
            } else {
                Finding::default()
            });
        }
        let old_name = pair.map_or(name, |pair| pair.renames.old_name(name));
        let old = decider(&self.base.values, &self.base.instance(instance), old_name);
        let had = old.and_then(|old| has_instance(&old, key));
        let has = has_instance(&now, key);
        if (if goes { has } else { had }) == Some(true) {
            return None;
        }
        if let Some(id) = pair.and_then(|pair| pair.repetitions.get(name)) {
            return Some(named(Some(id)));
        }

        let block = instance.address_of(name);
        let all = || Rc::new(EditsInTrace::all_in(&now.own_changes()));
        let suspects = self.key_suspects.borrow_mut().entry(block).or_insert_with(all).clone();
        let differs = |values: &ValueTracer, made| {
            let Some(tried) = decider(values, instance, name) else { return true };
            match (made, has) {
                (EditsMade::Only(_), Some(_)) => has_instance(&tried.earlier(), key) != had,
                (_, Some(_)) => has_instance(&tried, key) != has,
                (_, None) => !tried.is_same(&now) && matches!(made, EditsMade::AllBut(_)),
            }
        };
        let mut found = if had.is_some() && had == has {
            Finding { doubt: Some(EditDoubt::NotApplied), ..Finding::default() }
        } else {
            self.narrowed(&suspects, !is_root || suspects.has_object, key.into_iter(), &differs)
        };
        if had.is_none() || has.is_none() {
            // Without an edit here, a block inside this module may be the one that decides.
            found.edits.first()?;
            found.doubt = Some(EditDoubt::Unchecked);
        }
        if found.edits.is_empty() {
            let inputs = self.suspects(&now.all_inputs());
            (found.unseen, found.has_unseen_read) = (inputs.edits.clone(), inputs.has_object);
        }
        Some(found)
    }
}
