//! What `impact` found: the types of `impact.json`, and the comparison of two such files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_analysis::Hazard;
use tfprobe_model::{Address, ProviderBuild, words};
use tfprobe_results::{Chain, EngineId, Explained, Simulated, StoredFormat, Unsure, is_default};
use tfprobe_system::error::Result;

pub const FORMAT: StoredFormat = StoredFormat { file_name: "impact.json", version: 1 };

words! {
    /// The way in which a subject was changed.
    #[derive(Default)]
    How {
        /// There was no value to try.
        #[default]
        Untried = "",
        Given = "given",
        Set = "set",
        Changed = "changed",
        Flipped = "flipped",
        Raised = "raised",
        Lowered = "lowered",
        Grown = "grown",
        Shrunk = "shrunk",
        Reordered = "reordered",
        KeyRenamed = "a key renamed",
        /// All the items of a collection changed at once that were not changed one by one.
        RestChanged = "changed in its other items",
        /// The subject is an object, which the plan was told to replace.
        Replaced = "replaced",
/// The subject is a block, all of whose instances the plan was told to replace.
AllReplaced = "replaced in all its instances",
    }
}

impl How {
    /// Whether a change of this subject asks for that object to be replaced.
    pub fn replaces(self, subject: &str, address: &Address) -> bool {
        match self {
            Self::Replaced => address.to_string() == subject,
            Self::AllReplaced => address.without_keys().to_string() == subject,
            _ => false,
        }
    }
}

words! {
    /// Whether a change was measured, or why not.
    ChangeOutcome {
        Planned = "planned",
        /// The module or a provider refused each value that was tried.
        Rejected = "rejected",
        /// The change would destroy an object that has `prevent_destroy`, so there is no plan.
        Prevented = "prevented",
        /// No other value could be thought of.
        NoValue = "no-value",
        /// A program crashed or ran out of time.
        Failed = "failed",
    }
}

#[derive(Serialize, Deserialize)]
pub struct Impact {
    pub format: u64,
    #[serde(default)]
    pub tfprobe: String,
    /// The module's folder and the files of variables, as they were given.
    #[serde(default)]
    pub folder: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub var_files: Vec<String>,
    /// The variables whose values came from `--var` or `TF_VAR_`. The values are not stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub given_variables: Vec<String>,
    /// The required variables that nothing gave a value, each with the one that was invented.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invented_variables: BTreeMap<String, Json>,
    /// The keys in the files of variables that the module does not declare.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undeclared_variables: Vec<String>,
    /// The workspace, unless it was the default one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<String>,
    /// The digest of the module's files and of the files of variables.
    #[serde(default)]
    pub digest: String,
    /// A checksum for each path or pattern that the module read outside its own folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files_read: BTreeMap<String, String>,
    /// The subjects of `--only`. No other was asked about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Vec<String>,
    #[serde(default)]
    pub engine: Option<EngineId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub providers: BTreeMap<String, ProviderBuild>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub simulated: Option<Simulated>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    /// Each managed object, with the blocks that it depends on.
    #[serde(default)]
    pub objects: BTreeMap<Address, Vec<Address>>,
    /// What is replaced even if nothing changes. No change counts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always_destroyed: Vec<Address>,
    /// The worst first.
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    /// The subject, a slash and a number.
    #[serde(default)]
    pub id: String,
    /// `var.NAME`, or the address of the object that is replaced.
    pub subject: String,
    /// The part of the variable that changes, such as `[0].size`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: String,
    /// Such as `raised` or `reordered`.
    #[serde(default)]
    pub how: How,
    /// The old and the new value of that part, unless they may be secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Option<[Json; 2]>,
    /// The variable's whole new value as JSON text, unless it may be secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    pub outcome: ChangeOutcome,
    /// The first error, if it was not planned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// What is replaced or deleted.
    pub destroys: Vec<Address>,
    /// What it would destroy, if `prevent_destroy` did not stop the plan. There may be more behind these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protected: Vec<Address>,
    /// The destroyed objects that go only because a value is unknown or a read is deferred, with the remedy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub avoidable: BTreeMap<Address, String>,
    /// The objects that a real service might destroy or keep otherwise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsure: Vec<Unsure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub updates: Vec<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub creates: Vec<Address>,
    /// The blocks that it reaches, and that have no instance with the present inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub switched_off: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<Explained>,
}

impl Change {
    pub fn new(subject: String, how: How, outcome: ChangeOutcome) -> Self {
        let (id, part, values, value, reason, destroys) = Default::default();
        let (protected, avoidable, unsure, updates, creates, why) = Default::default();
        Self {
            id,
            subject,
            part,
            how,
            values,
            value,
            outcome,
            reason,
            destroys,
            protected,
            avoidable,
            unsure,
            updates,
            creates,
            switched_off: Vec::new(),
            why,
        }
    }

    /// The subject, with the part that changes.
    pub fn title(&self) -> String {
        if self.how == How::AllReplaced {
            return format!("{} (all instances)", self.subject);
        }
        let dot = if self.part.is_empty() || self.part.starts_with('[') { "" } else { "." };
        format!("{}{dot}{}", self.subject, self.part)
    }

    pub fn is_of_an_input(&self) -> bool {
        self.subject.starts_with("var.")
    }

    /// Whether both vary the same part in the same way.
    fn is_like(&self, other: &Self) -> bool {
        (&self.part, self.how) == (&other.part, other.how)
    }

    pub fn is_measured(&self) -> bool {
        matches!(self.outcome, ChangeOutcome::Planned | ChangeOutcome::Prevented)
    }

    /// What it destroys or would destroy, less the object whose replacement was asked for.
    pub fn victims(&self) -> impl Iterator<Item = &Address> {
        self.destroys
            .iter()
            .chain(&self.protected)
            .filter(|address| !self.how.replaces(&self.subject, address))
    }

    /// Returns its explanations with each chain cut at the last object on it that has a chain of its own.
    /// Whole chains would make the file grow with the cube of a cascade's length.
    pub fn linked_explanations(&self) -> Vec<Explained> {
        let explained =
            BTreeSet::from_iter(self.why.iter().map(|explained| explained.address.to_string()));
        let shortened = |chain: &Chain| {
            let known = chain.backwards().skip(1).position(|hop| explained.contains(&hop.address));
            let tail = Vec::from_iter(
                chain.backwards().take(known.map_or(usize::MAX, |position| position + 2)),
            );
            tail.into_iter().rev().cloned().collect()
        };
        self.why
            .iter()
            .map(|own| Explained {
                chains: own.chains.iter().map(shortened).collect(),
                ..own.clone()
            })
            .collect()
    }

    pub fn is_unsure_of(&self, address: &Address) -> bool {
        self.unsure.iter().any(|it| it.address == *address)
    }

    pub fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.why.iter().flat_map(|explained| &explained.hazards)
    }

    /// The victims, and the objects that may turn out to be.
    pub fn endangered(&self) -> BTreeSet<&Address> {
        self.victims().chain(self.unsure.iter().map(|it| &it.address)).collect()
    }
}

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

impl Impact {
    pub fn read(path: &Path) -> Result<Self> {
        FORMAT.read(path)
    }

    /// The changes of each subject, with the subjects in the order of their worst.
    pub fn by_subject(&self) -> Vec<Vec<&Change>> {
        let (mut places, mut groups) = (BTreeMap::new(), Vec::<Vec<_>>::new());
        for change in &self.changes {
            let place = *places.entry(&change.subject).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(change);
        }
        groups
    }

    /// A change is compared with those of `earlier` that gave the same part the same value, or else
    /// that varied it in the same way, or else with all of its subject.
    pub fn compared_with(&self, earlier: &Self) -> ImpactDiff<'_> {
        let before = earlier.by_subject().into_iter().map(|all| (&all[0].subject, all));
        let (before, mut comparison) = (BTreeMap::from_iter(before), ImpactDiff::default());
        for changes in self.by_subject() {
            // And it may have had so many that all were replaced at once.
            let block = || {
                before
                    .get(&changes[0].subject.parse::<Address>().ok()?.without_keys().to_string())
                    .filter(|all| all[0].how == How::AllReplaced)
            };
            let asked =
                before.get(&changes[0].subject).or_else(block).map_or(&[][..], Vec::as_slice);
            let measured = Vec::from_iter(asked.iter().filter(|it| it.is_measured()));
            // A question that is new to the same module is one that tfprobe has learnt to ask.
            let is_comparable = |change: &&Change| {
                self.digest.is_empty()
                    || self.digest != earlier.digest
                    || asked.is_empty()
                    || change.how == How::Given
                    || asked.iter().any(|it| it.is_like(change))
            };
            let is_all_lost = !measured.is_empty() && !changes.iter().any(|it| it.is_measured());
            let is_lost = |change: &&Change| {
                let was_known_to_fail = asked.iter().any(|it| it.is_like(change))
                    && !measured.iter().any(|it| it.is_like(change));
                is_all_lost
                    || !was_known_to_fail
                        && !changes.iter().any(|it| it.is_like(change) && it.is_measured())
            };
            comparison
                .unmeasured
                .extend(changes.iter().copied().filter(is_comparable).find(is_lost));
            for change in changes.iter().copied().filter(is_comparable) {
                let likeness = |it: &Change| {
                    (it.is_like(change), it.is_like(change) && it.values == change.values)
                };
                let closest = measured.iter().map(|it| likeness(it)).max();
                let peers = measured.iter().filter(|it| Some(likeness(it)) == closest);
                let mut known = BTreeSet::from_iter(peers.flat_map(|it| {
                    // What was protected or unsure, and no longer is, counts as new.
                    let is_known = |address: &&Address| {
                        (!it.protected.contains(address) || change.protected.contains(address))
                            && (!it.is_unsure_of(address) || change.is_unsure_of(address))
                    };
                    Vec::from_iter(it.endangered().into_iter().filter(is_known))
                }));
                known.extend(&earlier.always_destroyed);
                // The block may have had so few instances that each was replaced by itself.
                let is_an_instance = |it: &&Change| {
                    change.how == How::AllReplaced
                        && it
                            .subject
                            .parse()
                            .is_ok_and(|address| change.how.replaces(&change.subject, &address))
                };
                known.extend(
                    earlier.changes.iter().filter(is_an_instance).flat_map(Change::endangered),
                );
                let new = change.endangered().into_iter().filter(|it| !known.contains(it));
                let (may_destroy, destroys): (Vec<_>, Vec<_>) =
                    new.partition(|it| change.is_unsure_of(it));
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
