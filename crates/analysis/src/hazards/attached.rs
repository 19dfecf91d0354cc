//! Objects that the plan keeps, and that hold the name or the id of one that it destroys.

use std::collections::{HashMap, HashSet};

use tfprobe_config::tree::BlockAddress;
use tfprobe_model::{Action, PathStep, Value};

use super::identity::{
    are_in_different_places, is_a_reference, is_a_revision, is_called_after, is_own_name, keys,
    locators, own_names, spells, text, texts, whole_locators,
};
use super::order::ApplyOrder;
use super::{Details, Finder, is_only_in_the_state};
use crate::chain::HazardKind;
use crate::objects::{Object, ObjectId};
use crate::text::path_text;

/// A shorter id could as well be somebody's name.
const DISTINCTIVE_LENGTH: usize = 8;

/// A value of a kept object that is the name or a locator of a destroyed one.
struct Mention<'a> {
    user: &'a Object<'a>,
    path: &'a [PathStep],
    value: &'a str,
    gone_id: ObjectId,
    gone: &'a Object<'a>,
    /// Whether the value is a locator that no other object could have by chance.
    is_distinctive: bool,
}

impl Mention<'_> {
    fn argument(&self) -> &str {
        keys(self.path).next_back().unwrap_or_default()
    }

    fn is_called_after_it(&self) -> bool {
        is_called_after(self.argument(), self.gone.address.type_name())
    }

    /// An object's own name is often made from another's, which attaches nothing.
    fn is_within_own_id(&self) -> bool {
        let user = self.user.sides.refreshed;
        let names = own_names(self.user.address.type_name(), user);
        text(user, "id").is_some_and(|id| {
            let rest = names.iter().fold(id.to_owned(), |id, (_, name)| id.replacen(name, "", 1));
            spells(&rest, self.value)
        })
    }

    /// Returns the whole argument as it is planned. A member of a set has no place of its own.
    fn planned(&self) -> &Value {
        self.user.sides.child(&self.path[0]).planned
    }

    fn stays(&self) -> bool {
        self.planned().as_str() == Some(self.value)
            || texts(self.planned()).iter().any(|(_, own)| *own == self.value)
    }

    /// Whether the user looks like a part of the other object, and not like something that only knows its name.
    fn attaches(&self) -> bool {
        let service =
            |object: &Object| object.address.type_name().split('_').nth(1).map(str::to_owned);
        let is_dependent_kind = service(self.user) == service(self.gone)
            || whole_locators(self.user.sides.refreshed).next().is_none();
        let is_an_argument = keys(self.path).count() == 1;
        self.is_within_own_id()
            || is_an_argument
                && self.is_called_after_it()
                && (is_dependent_kind || self.is_distinctive)
    }
}

impl<'a> Finder<'a> {
    pub(super) fn find_attached(&mut self, order: &ApplyOrder) {
        let mut destroyed = HashMap::<&str, Vec<(ObjectId, bool)>>::new();
        for (id, gone) in
            self.resources().filter(|(_, gone)| gone.action.destroys() && !gone.is_deposed)
        {
            let (type_name, old) = (gone.address.type_name(), gone.sides.refreshed);
            if is_a_revision(type_name, old) {
                continue;
            }
            let names = Vec::from_iter(own_names(type_name, old).into_iter().map(|(_, name)| name));
            for value in HashSet::<&str>::from_iter(locators(old).chain(names.iter().copied())) {
                let is_distinctive = value.len() >= DISTINCTIVE_LENGTH && !names.contains(&value);
                destroyed.entry(value).or_default().push((id, is_distinctive));
            }
        }
        for (_, user) in self
            .resources()
            .filter(|(_, user)| matches!(user.action, Action::NoOp | Action::Update))
        {
            let mut named = HashSet::new();
            let mut all = texts(user.sides.refreshed);
            all.sort();
            for (gone_id, parent) in self.parents_by_id(user, &destroyed) {
                let names = own_names(parent.address.type_name(), parent.sides.refreshed);
                let by_name =
                    all.iter().find(|(_, value)| names.iter().any(|(_, name)| name == value));
                self.add_lost(gone_id, user, by_name.map_or(&[], |(path, _)| path), false);
                named.insert(gone_id);
            }
            for (path, whole) in all.iter().filter(|(path, _)| {
                !is_own_name(user.address.type_name(), user.sides.refreshed, path)
            }) {
                // An argument such as `resource_id = "table/orders"` ends in the name.
                let last = whole
                    .rsplit_once('/')
                    .map(|(_, last)| last)
                    .filter(|_| keys(path).any(|key| key.ends_with("_id")));
                for value in [*whole].into_iter().chain(last) {
                    for (gone_id, is_distinctive) in
                        destroyed.get(value).into_iter().flatten().copied()
                    {
                        let gone = &self.objects[gone_id];
                        let mention =
                            Mention { user, path, value: whole, gone_id, gone, is_distinctive };
                        if !named.contains(&gone_id)
                            && self.is_meant(&mention)
                            && self.judge(&mention, order)
                        {
                            named.insert(gone_id);
                        }
                    }
                }
            }
        }
    }

    /// Returns the destroyed objects whose id is the start of this one's, as a folder is of a path.
    fn parents_by_id(
        &self,
        child: &Object,
        destroyed: &HashMap<&str, Vec<(ObjectId, bool)>>,
    ) -> Vec<(ObjectId, &'a Object<'a>)> {
        let id = text(child.sides.refreshed, "id").unwrap_or_default();
        let starts = id.match_indices('/').skip(3).map(|(at, _)| &id[..at]);
        let found = starts.filter_map(|start| destroyed.get(start)).flatten();
        found.map(|(id, _)| (*id, &self.objects[*id])).collect()
    }

    /// Whether the value stands for the destroyed object, and is not the same text by chance.
    fn is_meant(&self, mention: &Mention) -> bool {
        let Mention { user, gone, .. } = mention;
        if mention.is_distinctive {
            return true;
        }
        let (own, block) = (BlockAddress::of(&user.address), BlockAddress::of(&gone.address));
        let written =
            keys(mention.path).next().and_then(|argument| self.definition(user)?.get(argument));
        let read =
            written.map(|written| self.dependencies.graph().resources_behind(&own.module, written));
        let read = Vec::from_iter(read.into_iter().flatten().map(|(resource, _)| resource));
        let reads_a_twin = || {
            let instances = read.iter().flat_map(|resource| self.objects.of_definition(resource));
            instances.map(|id| &self.objects[*id]).any(|twin| {
                twin.action == Action::NoOp
                    && twin.address.is_managed()
                    && twin.address.type_name() == gone.address.type_name()
            })
        };
        !are_in_different_places(user.sides.refreshed, gone.sides.refreshed, &["region", "project"])
            && (read.contains(&block) || mention.is_called_after_it() && !reads_a_twin())
    }

    /// Adds the hazard that a mention amounts to, and returns whether there is one.
    fn judge(&mut self, mention: &Mention, order: &ApplyOrder) -> bool {
        let Mention { user, gone, gone_id, path, .. } = *mention;
        let comes_back = mention.planned().has_unknown()
            && gone.action.is_replace()
            && self.name_shared_by(gone, gone).is_some_and(|name| name.is_unique);
        if mention.stays() || comes_back {
            let is_lost =
                mention.attaches() && !is_only_in_the_state(gone) && !is_only_in_the_state(user);
            // Under the same name a create-first replacement is a hazard of its own.
            if is_lost && !(comes_back && gone.action == Action::CreateDelete) {
                self.add_lost(gone_id, user, path, true);
                return true;
            }
            return false;
        }
        let uses_it = gone.action == Action::Delete && mention.is_distinctive
            || !is_only_in_the_state(gone)
                && (mention.is_called_after_it() || is_a_reference(mention.argument()));
        let is_early = !order.deleted_last.contains(&gone_id);
        if uses_it && is_early {
            self.add_used(mention);
        }
        uses_it && is_early
    }

    fn add_lost(
        &mut self,
        parent_id: ObjectId,
        child: &Object,
        path: &[PathStep],
        uncertain: bool,
    ) {
        let parent = &self.objects[parent_id];
        let address = &parent.address;
        let fate = if parent.action == Action::Delete { "deleted" } else { "replaced" };
        let by = path_text(path).unwrap_or_else(|| "id".to_owned());
        let outcome = match uncertain {
            true => "The service may remove it with the old object, or refuse to delete that",
            false => "The service removes it with the old object, or refuses to delete that",
        };
        let remedy = match parent.action {
            Action::Delete => format!(
                "keep {address}, with a `moved` block if it has only a new address, or remove both"
            ),
            _ => format!("have it replaced too, with replace_triggered_by on the id of {address}"),
        };
        let details = Details {
            uncertain,
            text: format!(
                "The plan keeps it, but its {by} attaches it to {address}, which is {fate}. {outcome}."
            ),
            remedy,
            hops: vec![self.hop(parent), self.hop_at(child, path)],
        };
        self.add(parent_id, HazardKind::LostWithParent, child, details);
    }

    fn add_used(&mut self, mention: &Mention) {
        let Mention { user, gone, gone_id, path, .. } = *mention;
        let address = &gone.address;
        let argument = keys(path).next().unwrap_or_default();
        let remedy = match gone.action {
            Action::Delete => {
                format!("apply in two steps: first this update, and then the removal of {address}")
            }
            _ => format!(
                "give {address} create_before_destroy, so that the update comes before the deletion"
            ),
        };
        let details = Details {
            uncertain: true,
            text: format!(
                "{address} is deleted before the update that takes it out of this object's {argument}. \
                 The service may refuse that, or leave this object broken meanwhile."
            ),
            remedy,
            hops: vec![self.hop(gone), self.hop_at(user, &path[..1])],
        };
        self.add(gone_id, HazardKind::DeletedWhileUsed, user, details);
    }
}
