//! Which edits may be shown with their text.

use std::collections::HashSet;

use tfprobe_model::PathStep;

use super::finder::{EditFinder, EditsInTrace};
use crate::provenance::{Trace, Traced};
use crate::sides::Sides;
use crate::source::EditId;

/// Returns the changes in the parts of a value that the plan marks as sensitive.
fn in_sensitive_parts(value: &Traced, sides: Sides) -> Trace {
    let has_keys = value.collection().is_some_and(|all| all.has_keys());
    if !sides.has_sensitive() {
        return Trace::default();
    }
    if sides.is_sensitive || !has_keys || sides.planned.entries().is_none() {
        return value.all_changes();
    }
    let part = |step: &PathStep| in_sensitive_parts(&value.child(step), sides.child(step));
    Trace::any(sides.steps().iter().map(part))
}

impl EditFinder<'_> {
    /// Whether the edit is in something secret, or changes something secret anywhere in the plan.
    pub(super) fn is_secret(&self, id: EditId) -> bool {
        let reaching = self.secret.get_or_init(|| {
            let mut traces = Vec::new();
            for (id, object) in self.values.objects.all.iter().enumerate() {
                let address = &object.address;
                let instance = self.values.instance_of(&object.address);
                let Some(block) = instance.module.block_of(address) else {
                    continue;
                };
                for (name, expression) in block.settings() {
                    let sides = if object.is_output() {
                        object.sides
                    } else {
                        object.sides.child(&PathStep::Key(name.clone()))
                    };
                    if sides.has_sensitive() || name.ends_with("_wo") {
                        let value = self.values.argument(
                            id,
                            expression,
                            &self.values.scope_of(block, address),
                        );
                        let is_sensitive = sides.is_sensitive || name.ends_with("_wo");
                        traces.push(in_sensitive_parts(&value, Sides { is_sensitive, ..sides }));
                    }
                }
            }
            HashSet::from_iter(EditsInTrace::all_in(&Trace::any(traces)).edits)
        });
        reaching.contains(&id) || self.base.log.borrow().is_secret(id)
    }
}
