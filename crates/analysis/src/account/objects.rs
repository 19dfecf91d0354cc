//! What the edits come to for each object and output of the plan.

use tfprobe_config::tree::{BlockAddress, BlockName, Definition};
use tfprobe_model::{Action, AttributePath, PathStep};

use super::differences::{Difference, DifferenceKind};
use super::edits::is_rewritten;
use super::walk::{Walk, argument_of};
use super::{OpenQuestion, SourceBlock};
use crate::objects::{Object, ObjectId};
use crate::provenance::MadeUp;

/// Whether one path lies inside the other. The plan's index into a set is not the source's, so only names count.
fn overlap(ours: &AttributePath, theirs: &AttributePath) -> bool {
    let is_a_name = |step: &&PathStep| matches!(step, PathStep::Key(_));
    ours.0
        .iter()
        .filter(is_a_name)
        .zip(theirs.0.iter().filter(is_a_name))
        .all(|(ours, theirs)| ours == theirs)
}

/// Sets a difference in the source against the plan. Returns `None` if there is none after all.
fn as_planned(object: &Object, Difference { path, kind }: Difference) -> Option<Difference> {
    let plan_differs = object.sides.at(&path.0[usize::from(object.is_output())..]).differs();
    let kind = match (kind, plan_differs) {
        // Made-up values can be alike where the real ones are not.
        (DifferenceKind::Sure(Some(made_up)), false) => DifferenceKind::Open(made_up),
        (DifferenceKind::AsPlanned, true) => DifferenceKind::Sure(None),
        (DifferenceKind::AsPlanned, false) => return None,
        (kind, _) => kind,
    };
    Some(Difference { path, kind })
}

fn open_among(found: &[Difference]) -> impl Iterator<Item = (AttributePath, MadeUp)> {
    found.iter().filter_map(|difference| match &difference.kind {
        DifferenceKind::Open(made_up) => Some((difference.path.clone(), made_up.clone())),
        _ => None,
    })
}

impl Walk<'_> {
    pub(super) fn object(&mut self, id: ObjectId) {
        let tracers = [self.old, self.new];
        let object = &self.new.objects[id];
        if object.is_deposed || !object.address.is_managed() && !object.is_output() {
            return;
        }
        let addresses = [&self.old.objects[id].address, &object.address];
        for block in addresses.map(BlockAddress::of) {
            let with_calls = std::iter::successors(Some(block), |inner| inner.module.call());
            with_calls.for_each(|address| self.edits.mark_block(&address));
        }
        if !object.existed() {
            return;
        }
        let modules = [0, 1].map(|side| tracers[side].instance_of(addresses[side]));
        self.account.in_use.insert(SourceBlock::of(&modules[0], BlockName::of(addresses[0])));
        let blocks = [0, 1].map(|side| modules[side].module.block_of(addresses[side]));
        let ([Some(was), Some(is)], true) = (blocks, object.stays()) else { return };

        let owner = BlockAddress::of(&object.address);
        let scopes = [self.old.scope_of(was, addresses[0]), self.new.scope_of(is, addresses[1])];
        let mut found = self
            .compare([was, is], |side, written| tracers[side].argument(id, written, &scopes[side]));
        found.retain(|difference| !object.is_output() || argument_of(&difference.path) == "value");
        self.mark_differing(&owner, is, &found);
        let found = Vec::from_iter(
            found.into_iter().filter_map(|difference| as_planned(object, difference)),
        );
        for (path, question) in self.questions(object, &found) {
            self.maybe_updated.extend((object.action == Action::NoOp).then(|| owner.clone()));
            let place = self.edits.place_behind(&owner, is, argument_of(&path));
            self.note(&object.address, place, question);
        }
        if is_rewritten([was, is], "provider") {
            let place = self.edits.place_behind(&owner, is, "provider");
            self.note(&object.address, place, OpenQuestion::Provider("provider".to_owned()));
        }
    }

    /// Marks the edits behind each argument that differs as tried.
    fn mark_differing(&mut self, owner: &BlockAddress, block: &Definition, found: &[Difference]) {
        for name in found.iter().map(|difference| argument_of(&difference.path)) {
            if self.differing.entry(owner.clone()).or_default().insert(name.to_owned())
                && let Some(written) = block.get(name)
            {
                self.edits.mark_behind(&owner.module, written);
            }
        }
    }

    /// Returns what the differences leave open, each with the argument that it is about.
    fn questions(
        &mut self,
        object: &Object,
        found: &[Difference],
    ) -> Vec<(AttributePath, OpenQuestion)> {
        let surely_changes = open_among(found).count() < found.len();
        self.account.surely_changed.extend(surely_changes.then(|| object.address.clone()));
        if object.is_output() {
            let first = open_among(found).next().filter(|_| !surely_changes);
            Vec::from_iter(first.map(|(path, made_up)| (path, OpenQuestion::Output(made_up))))
        } else if object.action.is_replace() {
            Vec::from_iter(self.replacement(object, found))
        } else {
            open_among(found)
                .map(|(path, made_up)| (path.clone(), OpenQuestion::Argument(path, made_up)))
                .collect()
        }
    }

    /// Returns the question about a replacement, unless a difference that is sure forces it.
    fn replacement(
        &self,
        object: &Object,
        found: &[Difference],
    ) -> Option<(AttributePath, OpenQuestion)> {
        let mut only = true;
        for forcing in &object.replace_paths {
            // The provider's own doubt covers a value that the cloud had chosen.
            let was_chosen =
                self.symbols.is_made_up(&object.address, object.sides.refreshed, &forcing.0);
            if was_chosen && !object.sides.at(&forcing.0).has_unknown() {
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
        let (path, made_up) = open_among(found).min_by_key(|(path, _)| !is_forcing(path))?;
        let is_meant = is_forcing(&path) || only && !object.replace_paths.is_empty();
        is_meant.then(|| (path.clone(), OpenQuestion::Replacement { path, made_up, only }))
    }
}
