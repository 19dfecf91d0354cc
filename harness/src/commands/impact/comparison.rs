//! `impact --check`: which changes destroy more than they did in an earlier `impact.json`.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Address;

use super::stored::{Change, How, Impact};

/// A change that is worse than it was.
pub struct Widening<'a> {
    pub change: &'a Change,
    /// What it surely destroys, and did not before.
    pub destroys: Vec<&'a Address>,
    /// What it may destroy, and surely did not before.
    pub may_destroy: Vec<&'a Address>,
}

#[derive(Default)]
pub struct ImpactDiff<'a> {
    pub widened: Vec<Widening<'a>>,
    /// What is now replaced by every plan, and was not.
    pub always_destroyed: Vec<&'a Address>,
    /// Changes that are not measured, and that were measured before or are new; one for each subject.
    pub unmeasured: Vec<&'a Change>,
}

impl Change {
    /// Whether both vary the same part in the same way.
    fn is_like(&self, other: &Self) -> bool {
        (&self.part, self.how) == (&other.part, other.how)
    }
}

impl Impact {
    /// A change is compared with those of `earlier` that gave the same part the same value, or else
    /// that varied it in the same way, or else with all of its subject.
    pub fn compared_with(&self, earlier: &Self) -> ImpactDiff<'_> {
        let before = earlier.by_subject().into_iter().map(|all| (&all[0].subject, all));
        let before = BTreeMap::from_iter(before);
        let mut comparison = ImpactDiff::default();
        for changes in self.by_subject() {
            // An instance has no earlier change of its own if its block was then replaced as a whole.
            let block = || {
                before
                    .get(&changes[0].subject.parse::<Address>().ok()?.without_keys().to_string())
                    .filter(|all| all[0].how == How::AllReplaced)
            };
            let asked =
                before.get(&changes[0].subject).or_else(block).map_or(&[][..], Vec::as_slice);
            let measured = Vec::from_iter(asked.iter().filter(|old| old.is_measured()));
            // If the module is unchanged, a new kind of change comes from a newer tfprobe, and is no widening.
            let is_comparable = |change: &&Change| {
                self.digest.is_empty()
                    || self.digest != earlier.digest
                    || asked.is_empty()
                    || change.how == How::Given
                    || asked.iter().any(|old| old.is_like(change))
            };
            let is_all_lost = !measured.is_empty() && !changes.iter().any(|it| it.is_measured());
            let is_lost = |change: &&Change| {
                let was_known_to_fail = asked.iter().any(|old| old.is_like(change))
                    && !measured.iter().any(|old| old.is_like(change));
                is_all_lost
                    || !was_known_to_fail
                        && !changes.iter().any(|new| new.is_like(change) && new.is_measured())
            };
            comparison
                .unmeasured
                .extend(changes.iter().copied().filter(is_comparable).find(is_lost));
            for change in changes.iter().copied().filter(is_comparable) {
                let likeness = |old: &Change| {
                    (old.is_like(change), old.is_like(change) && old.values == change.values)
                };
                let closest = measured.iter().map(|old| likeness(old)).max();
                let peers = measured.iter().filter(|old| Some(likeness(old)) == closest);
                let mut known = BTreeSet::from_iter(peers.flat_map(|old| {
                    // What was protected or unsure, and no longer is, counts as new.
                    let is_known = |address: &&Address| {
                        (!old.protected.contains(address) || change.protected.contains(address))
                            && (!old.is_unsure_of(address) || change.is_unsure_of(address))
                    };
                    Vec::from_iter(old.endangered().into_iter().filter(is_known))
                }));
                known.extend(&earlier.always_destroyed);
                // A block that is now replaced as a whole may then have been replaced instance by instance.
                let is_an_instance = |old: &&Change| {
                    change.how == How::AllReplaced
                        && old
                            .subject
                            .parse()
                            .is_ok_and(|address| change.how.replaces(&change.subject, &address))
                };
                known.extend(
                    earlier.changes.iter().filter(is_an_instance).flat_map(Change::endangered),
                );
                let new =
                    change.endangered().into_iter().filter(|address| !known.contains(address));
                let (may_destroy, destroys): (Vec<_>, Vec<_>) =
                    new.partition(|address| change.is_unsure_of(address));
                if !destroys.is_empty() || !may_destroy.is_empty() {
                    comparison.widened.push(Widening { change, destroys, may_destroy });
                }
            }
        }
        let always =
            self.always_destroyed.iter().filter(|it| !earlier.always_destroyed.contains(it));
        ImpactDiff { always_destroyed: always.collect(), ..comparison }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn impact(rows: &[(&str, &str, &str, &[&str])]) -> Impact {
        let row = |it: &(_, _, _, _)| json!({"subject": it.0, "how": it.1, "outcome": it.2, "destroys": it.3});
        serde_json::from_value(
            json!({"format": 1, "changes": Vec::from_iter(rows.iter().map(row))}),
        )
        .unwrap()
    }

    #[test]
    fn a_change_is_held_to_its_like_and_a_lost_measurement_is_no_pass() {
        let earlier = impact(&[
            ("var.size", "lowered", "planned", &["t.disk"]),
            ("var.size", "raised", "planned", &[]),
            ("var.name", "", "planned", &["t.disk", "t.vm"]),
            ("var.zone", "changed", "planned", &[]),
        ]);
        let now = impact(&[
            ("var.size", "raised", "planned", &["t.disk"]),
            ("var.size", "lowered", "planned", &["t.disk"]),
            ("var.name", "changed", "planned", &["t.vm"]),
            ("var.zone", "changed", "rejected", &[]),
            ("var.new", "changed", "planned", &["t.vm"]),
            ("t.new", "replaced", "planned", &["t.new"]),
        ]);
        let found = now.compared_with(&earlier);
        let widened =
            found.widened.iter().map(|it| format!("{} {}", it.change.subject, it.change.how));
        assert_eq!(Vec::from_iter(widened), ["var.size raised", "var.new changed"]);
        assert_eq!(found.unmeasured[0].subject, "var.zone");
        assert!(now.compared_with(&now).widened.is_empty());
    }

    #[test]
    fn a_doubt_that_becomes_certain_is_wider_and_one_lost_variation_is_no_pass() {
        let rows = |lowered| {
            impact(&[("var.n", "raised", "planned", &["t.a"]), ("var.n", "lowered", lowered, &[])])
        };
        let (mut earlier, now) = (rows("planned"), rows("rejected"));
        earlier.changes[0].unsure =
            serde_json::from_value(json!([{"address": "t.a", "reason": "?"}])).unwrap();
        let found = now.compared_with(&earlier);
        assert_eq!(found.widened[0].destroys, [&"t.a".parse().unwrap()]);
        assert_eq!(found.unmeasured[0].how, How::Lowered);
        assert!(earlier.compared_with(&now).widened.is_empty());
    }
}
