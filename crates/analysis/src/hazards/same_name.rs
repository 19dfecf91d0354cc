//! New objects that take a name which an old object still has.

use std::collections::HashMap;

use tfprobe_model::Action;

use super::identity::{SharedName, naming_parts, shared_name, texts, unversioned};
use super::order::ApplyOrder;
use super::{Details, Finder, is_only_in_the_state};
use crate::chain::HazardKind;
use crate::objects::{Object, ObjectId};
use crate::text::path_text;

const OUTCOME: &str = "the create fails, or deleting the old object takes the new one with it";

impl Finder<'_> {
    pub(super) fn name_shared_by(&self, old: &Object, new: &Object) -> Option<SharedName> {
        let block = self.definition(new);
        let is_written = |argument: &str| block.is_some_and(|block| block.get(argument).is_some());
        shared_name(old.address.type_name(), old.sides.refreshed, new.sides.planned, is_written)
    }

    pub(super) fn find_same_names(&mut self, order: &ApplyOrder) {
        let real =
            Vec::from_iter(self.resources().filter(|(_, object)| !is_only_in_the_state(object)));
        let mut created = HashMap::<_, Vec<ObjectId>>::new();
        for (id, new) in
            real.iter().filter(|(_, new)| new.action == Action::Create || new.action.is_replace())
        {
            for (path, text) in texts(new.sides.planned) {
                created
                    .entry((unversioned(new.address.type_name()), path, text))
                    .or_default()
                    .push(*id);
            }
        }
        for (id, old) in
            real.into_iter().filter(|(_, old)| old.action.destroys() && !old.is_deposed)
        {
            if old.action.is_replace()
                && let Some(name) = self.name_shared_by(old, old)
            {
                if old.action == Action::CreateDelete {
                    self.add_overlap(id, old, &name);
                }
                continue;
            }
            let type_name = unversioned(old.address.type_name());
            let parts = naming_parts(type_name, old.sides.refreshed).into_iter();
            let alike = parts.filter_map(|(path, text)| created.get(&(type_name, path, text)));
            let candidates = alike.min_by_key(|ids| ids.len()).into_iter().flatten();
            let rival = candidates.filter(|other| **other != id).find_map(|other| {
                let name = self.name_shared_by(old, &self.objects[*other])?;
                (!order.waits(order.writes[other], order.deletes[&id])).then_some((*other, name))
            });
            if let Some((other, name)) = rival {
                let is_ordered = order.waits(order.deletes[&id], order.writes[&other]);
                self.add_rivalry(id, other, &name, is_ordered);
            }
        }
    }

    fn add_overlap(&mut self, id: ObjectId, object: &Object, name: &SharedName) {
        let argument = path_text(&name.path).unwrap_or_default();
        let condition = if name.is_unique { "So" } else { "If that has to be unique," };
        let details = Details {
            uncertain: !name.is_unique,
            text: format!(
                "The new object is made first, with the same {argument} as the old one, because it {}. {condition} {OUTCOME}.",
                self.origin_of_order(object)
            ),
            remedy: format!(
                "give the new object another {argument}, or drop that create_before_destroy"
            ),
            hops: vec![self.hop_at(object, &name.path)],
        };
        self.add(id, HazardKind::SameName, object, details);
    }

    /// `is_ordered` says whether the create surely comes first.
    fn add_rivalry(
        &mut self,
        old_id: ObjectId,
        new_id: ObjectId,
        name: &SharedName,
        is_ordered: bool,
    ) {
        let (old, new) = (&self.objects[old_id], &self.objects[new_id]);
        let argument = path_text(&name.path).unwrap_or_default();
        let timing = match is_ordered {
            true => "which is deleted only afterwards",
            false => "and nothing has it wait until that is deleted",
        };
        let uncertain = !is_ordered || !name.is_unique;
        let details = Details {
            uncertain,
            text: format!(
                "It is created with the same {argument} as {}, {timing}. {} {OUTCOME}.",
                old.address,
                if uncertain { "It may be that" } else { "So" }
            ),
            remedy: "if it is the same object, move it to its new address; if not, apply the deletion first".to_owned(),
            hops: vec![self.hop(old), self.hop_at(new, &name.path)],
        };
        self.add(old_id, HazardKind::SameName, new, details);
    }
}
