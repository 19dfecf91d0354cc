//! Which edits may be shown with their text.

use std::collections::HashSet;

use tfprobe_model::PathStep;
pub use tfprobe_model::names_a_secret;

use super::finder::{EditFinder, EditsInTrace, scope_in};
use crate::provenance::{Trace, Traced};
use crate::sides::Sides;
use crate::source::{Definition, EditId};

pub fn is_declared_secret(block: &Definition) -> bool {
    let is_set = |flag| block.get(flag).is_some() && block.flag(flag) != Some(false);
    is_set("sensitive") || is_set("ephemeral")
}

/// The changes in the parts of a value that the plan marks as sensitive.
fn in_sensitive_parts(value: &Traced, sides: Sides) -> Trace {
    let has_keys = value.collection().is_some_and(|all| all.has_keys());
    match sides.has_sensitive() {
        false => Trace::default(),
        true if sides.is_sensitive || !has_keys || sides.planned.entries().is_none() => {
            value.all_changes()
        }
        true => {
            let part = |step: &PathStep| in_sensitive_parts(&value.child(step), sides.child(step));
            Trace::any(sides.steps().iter().map(part))
        }
    }
}

impl EditFinder<'_> {
    /// Whether the edit is in something secret, or changes something secret anywhere in the plan.
    pub(super) fn is_secret(&self, id: EditId) -> bool {
        let reaching = self.secret.get_or_init(|| {
            let mut traces = Vec::new();
            for (id, object) in self.values.objects.all.iter().enumerate() {
                let (address, instance) =
                    (&object.address, self.values.instance_of(&object.address));
                let Some(block) = instance.module.blocks.get(&address.block_name()) else {
                    continue;
                };
                for (name, expression) in block.settings() {
                    let sides = match object.is_output() {
                        true => object.sides,
                        false => object.sides.child(&PathStep::Key(name.clone())),
                    };
                    if sides.has_sensitive() || name.ends_with("_wo") {
                        let value = self.values.argument(
                            id,
                            expression,
                            &scope_in(&self.values, block, address),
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
