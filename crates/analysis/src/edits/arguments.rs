//! The edits that change an argument of an object, checked against the state.

use tfprobe_config::tree::{IGNORE_CHANGES, Traversal};
use tfprobe_model::{Address, PathStep, Value};

use super::finder::{EditDoubt, EditFinder, Finding};
use crate::objects::{Object, ObjectId};
use crate::provenance::{EditsMade, Shape, Traced, ValueTracer, fits};
use crate::sides::Sides;
use crate::source::{EditId, Mark};

/// Returns the part at `path`, as far down as the value has parts, with the plan's sides at that
/// depth.
fn part_at<'s>(mut value: Traced, mut sides: Sides<'s>, path: &[PathStep]) -> (Traced, Sides<'s>) {
    for step in path {
        // A single nested block is a list in one syntax and an object in the other.
        let form = value.settled().collection().map(|all| (all.len(), all.has_keys()));
        value = match (form, step) {
            (Some((_, true)), PathStep::Index(0)) if sides.planned.entries().is_none() => value,
            (Some((1, false)), PathStep::Key(_)) => value.child(&PathStep::Index(0)).child(step),
            (None, _) if !value.is_null() && !value.is_failed() && !value.is_opaque() => break,
            _ => value.child(step),
        };
        sides = sides.child(step);
    }
    (value, sides)
}

/// Whether the state could have come from this value. `None` if that cannot be told.
fn was_applied(old: &Traced, stored: &Value) -> Option<bool> {
    match &old.shape {
        Shape::Opaque(_, parts) if parts.is_empty() => None,
        Shape::Unknown(_) => None,
        _ => Some(fits(old, stored)),
    }
}

/// What an object's block gives one of its arguments, or else what its provider does.
pub(super) struct Argument<'a> {
    pub id: ObjectId,
    pub object: &'a Object<'a>,
    /// The path into the argument. An empty path stands for all the arguments of a data source.
    pub path: &'a [PathStep],
}

impl EditFinder<'_> {
    fn value_of<'s>(
        &self,
        values: &ValueTracer,
        address: &Address,
        argument: &Argument<'s>,
    ) -> Option<(Traced, Sides<'s>)> {
        let instance = values.instance_of(address);
        let block = instance.module.block_of(address)?;
        let scope = values.scope_of(block, address);
        let sides = argument.object.sides;
        let written = |name: &str| Some(values.argument(argument.id, block.get(name)?, &scope));
        Some(match argument.path {
            path if argument.object.is_output() => part_at(written("value")?, sides, path),
            [step @ PathStep::Key(name), rest @ ..] => {
                let value = self.providers.with_defaults(values, address, name, &written);
                part_at(value.unwrap_or(Traced::scalar(Value::NULL)), sides.child(step), rest)
            }
            _ => {
                let all =
                    block.settings().filter_map(|(name, _)| Some((name.clone(), written(name)?)));
                (Traced::object(all), sides)
            }
        })
    }

    /// Finds the edits that change an argument. Unless `is_root`, an upstream change is known to
    /// reach the argument as well.
    pub(super) fn in_argument(&self, argument: &Argument, is_root: bool) -> Finding {
        let address = &argument.object.address;
        let Some((now, sides)) = self.value_of(&self.values, address, argument) else {
            return Finding::default();
        };
        let planned = now.settled();
        let earlier = now.earlier();
        let differs = |values: &ValueTracer, made| {
            self.value_of(values, address, argument).is_none_or(|(value, _)| match made {
                EditsMade::Only(_) => !value.earlier().is_same(&earlier),
                _ => !value.settled().is_same(&planned),
            })
        };
        let suspects = self.suspects(&now.all_changes());
        let mut found = self.narrowed(&suspects, !is_root, address.keys(), &differs);
        if !is_root && found.edits.is_empty() {
            return found;
        }

        let versions = self.base.versions_around(&self.values.instance_of(address));
        let old_address = argument.object.moved_from.unwrap_or(address);
        let old = if versions.is_empty() {
            self.value_of(&self.base.values, old_address, argument).map(|(value, _)| value)
        } else {
            Some(earlier.clone())
        };
        let is_applied = if argument.object.knows_last_applied {
            old.as_ref().and_then(|old| was_applied(old, sides.last_applied))
        } else {
            None
        };
        found.doubt = match is_applied {
            Some(false) => Some(EditDoubt::NotApplied),
            None => Some(EditDoubt::Unchecked),
            Some(true) if suspects.is_doubted && now.has_opaque() => Some(EditDoubt::Unchecked),
            Some(true) => found.doubt,
        };
        (found.is_sensitive, found.was_compared) = (sides.has_sensitive(), true);
        if found.edits.is_empty() || is_applied == Some(false) {
            let inputs = self.suspects(&now.all_inputs());
            found.unseen = inputs.edits.iter().copied().chain(versions).collect();
            found.has_unseen_read = inputs.has_object;
        }
        found
    }

    /// Returns the marks in one of the arguments that go to the engine.
    pub(super) fn marks_in<T>(
        &self,
        address: &Address,
        argument: &str,
        take: impl Fn(EditId, Mark<&tfprobe_config::syntax::Expression>) -> Option<T>,
    ) -> Vec<T> {
        let instance = self.values.instance_of(address);
        let block = instance.module.block_of(address);
        let marks =
            block.and_then(|block| block.get(argument)).map(|written| Mark::all_in(written));
        marks.into_iter().flatten().filter_map(|(id, mark)| take(id, mark)).collect()
    }

    /// Returns the entries of `ignore_changes` that covered the path, and are gone.
    pub(super) fn no_longer_ignoring(&self, address: &Address, path: &[PathStep]) -> Vec<EditId> {
        self.marks_in(address, IGNORE_CHANGES, |id, mark| {
            let (Mark::Removed(old) | Mark::Changed { old, .. }) = mark else { return None };
            Traversal::of(old)?.covers(path).then_some(id)
        })
    }
}
