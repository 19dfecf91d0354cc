//! What an apply really did, by the providers' calls, as against what was planned.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use tfprobe_model::{Action, Address};

use crate::observation::{Call, Observation, ObservedChange, Operation, Phase};

/// How much of a planned change a failed apply has left undone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    NotDone,
    /// Half of a replacement was done.
    Only(Operation),
    /// The results hold no call of the apply.
    Unrecorded,
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotDone => f.write_str("planned, not done"),
            Self::Only(operation) => write!(f, "planned; only the {operation} was done"),
            Self::Unrecorded => f.write_str("planned; the apply failed"),
        }
    }
}

/// A time for which an address had no object, because its last one had been deleted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gap {
    pub address: Address,
    /// When the delete began, as in [`Call::start`].
    pub start: u64,
    /// When the next create ended, if the step got that far.
    pub end: Option<u64>,
    /// The calls that had to finish before the address could get an object again, in their order.
    pub waited_for: Vec<String>,
}

/// The writes that an action asks of the provider, in their order.
pub fn writes_of(action: Action) -> &'static [Operation] {
    match action {
        Action::NoOp | Action::Forget | Action::Read => &[],
        Action::Create | Action::CreateForget => &[Operation::Create],
        Action::Update => &[Operation::Update],
        Action::Delete => &[Operation::Delete],
        Action::DeleteCreate => &[Operation::Delete, Operation::Create],
        Action::CreateDelete => &[Operation::Create, Operation::Delete],
    }
}

impl Call {
    /// Whether the provider did the work, whatever the engine heard.
    pub fn is_done(&self) -> bool {
        !self.failed || self.took_effect
    }

    /// Such as `create a.b (failed)`.
    pub fn describe(&self) -> String {
        let failed = if self.failed { " (failed)" } else { "" };
        format!("{} {}{failed}", self.operation, self.address)
    }
}

impl Observation {
    pub fn apply_failed(&self) -> bool {
        self.failed.as_deref() == Some("apply")
    }

    /// The creates, updates and deletes that were asked for, in the order in which they began.
    pub fn writes(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.operation.writes())
    }

    /// The address of each object that was really deleted. An address can lose more than one.
    pub fn deletions(&self) -> impl Iterator<Item = &Address> {
        self.done(Operation::Delete)
    }

    /// The address of each object that was really created.
    pub fn creations(&self) -> impl Iterator<Item = &Address> {
        self.done(Operation::Create)
    }

    fn done(&self, operation: Operation) -> impl Iterator<Item = &Address> {
        let calls =
            self.calls.iter().filter(move |call| call.operation == operation && call.is_done());
        calls.map(|call| &call.address)
    }

    /// Returns the addresses whose planned changes a failed apply did not carry out whole.
    pub fn shortfalls(&self) -> BTreeMap<&Address, Shortfall> {
        if !self.apply_failed() {
            return BTreeMap::new();
        }
        let mut open = BTreeMap::<_, (Vec<Operation>, Option<Operation>)>::new();
        for change in self.changes.iter().flatten() {
            open.entry(&change.address).or_default().0.extend(writes_of(change.action));
        }
        for call in self.writes().filter(|call| call.is_done()) {
            if let Some((planned, done)) = open.get_mut(&call.address)
                && let Some(at) = planned.iter().position(|wanted| *wanted == call.operation)
            {
                *done = Some(planned.remove(at));
            }
        }
        let is_recorded = self.calls.iter().any(|call| call.phase == Phase::Apply);
        let shortfall = |done| match done {
            Some(operation) => Shortfall::Only(operation),
            None if is_recorded => Shortfall::NotDone,
            None => Shortfall::Unrecorded,
        };
        let undone = open.into_iter().filter(|(_, (planned, _))| !planned.is_empty());
        undone.map(|(address, (_, done))| (address, shortfall(done))).collect()
    }

    /// Returns how many objects each address in the plan had when the plan was made.
    pub fn objects_at_the_start(&self) -> BTreeMap<&Address, usize> {
        let mut counts = BTreeMap::new();
        for change in self.changes.iter().flatten().filter(|change| change.address.is_managed()) {
            *counts.entry(&change.address).or_default() +=
                usize::from(change.action != Action::Create);
        }
        counts
    }

    /// Returns each time for which a delete left an address without an object. An object counts
    /// from the end of its create until the start of its delete.
    pub fn gaps(&self) -> Vec<Gap> {
        let moment = |call: &Call| match call.operation {
            Operation::Create => call.end,
            _ => call.start,
        };
        let mut done = Vec::from_iter(self.writes().filter(|call| call.is_done()));
        done.sort_by_key(|call| moment(call));

        let mut counts = self.objects_at_the_start();
        let mut gaps = Vec::<Gap>::new();
        let mut open = BTreeMap::new();
        for call in done {
            let count = counts.entry(&call.address).or_default();
            match call.operation {
                Operation::Create => {
                    *count += 1;
                    if let Some(position) = open.remove(&call.address) {
                        let gap: &mut Gap = &mut gaps[position];
                        gap.end = Some(call.end);
                    }
                }
                Operation::Delete if *count == 1 => {
                    *count = 0;
                    open.insert(&call.address, gaps.len());
                    let address = call.address.clone();
                    gaps.push(Gap {
                        address,
                        start: call.start,
                        end: None,
                        waited_for: Vec::new(),
                    });
                }
                Operation::Delete => *count = count.saturating_sub(1),
                _ => {}
            }
        }
        gaps
    }

    /// Fills in [`Gap::waited_for`]: the applied calls in the gap, of the address itself and of all
    /// that it depends on. A gap that the plan never meant to close waits for nothing.
    pub fn explain_gap(&self, gap: &mut Gap) {
        let changes = self.changes.as_deref().unwrap_or_default();
        let is_own = |change: &&ObservedChange| change.address == gap.address;
        if !changes.iter().filter(is_own).any(|change| change.action.is_replace()) {
            return;
        }
        let upstream = upstream_of(changes, &gap.address);
        let is_waited_for = |call: &&Call| {
            let is_upstream = || upstream.iter().any(|block| block.contains(&call.address));
            let is_own_create = call.address == gap.address && call.operation == Operation::Create;
            call.phase == Phase::Apply
                && call.end > gap.start
                && gap.end.is_none_or(|end| call.end <= end)
                && (is_own_create || is_upstream())
        };
        gap.waited_for = self.calls.iter().filter(is_waited_for).map(Call::describe).collect();
    }
}

/// The blocks and modules that the address depends on, directly or not.
fn upstream_of<'a>(changes: &'a [ObservedChange], address: &'a Address) -> BTreeSet<&'a Address> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![address];
    while let Some(next) = waiting.pop() {
        let inside = changes.iter().filter(|change| next.contains(&change.address));
        let dependencies = inside.flat_map(|change| &change.dependencies);
        waiting.extend(dependencies.filter(|dependency| found.insert(*dependency)));
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `t.db` depends on `t.net` through `t.subnet`. Each call takes ten microseconds, in turn. A
    /// call that ends in `!` failed, and one in `?` failed but took effect.
    fn applied(db: &str, calls: &[&str]) -> Observation {
        let calls = calls.iter().zip(0..).map(|(text, position)| {
            let (operation, address) = text.trim_end_matches(['!', '?']).split_once(' ').unwrap();
            json!({ "operation": operation, "address": address, "phase": "apply", "witness": "journal",
                    "start": position * 10, "end": position * 10 + 9,
                    "failed": text.ends_with(['!', '?']), "took_effect": text.ends_with('?') })
        });
        let calls = Vec::from_iter(calls);
        let failed = calls.iter().any(|call| call["failed"] == true).then_some("apply");
        let changes = json!([
            { "address": "t.db", "action": db, "dependencies": ["t.subnet"] },
            { "address": "t.net", "action": "delete-create" },
            { "address": "t.other", "action": "update" },
            { "address": "t.subnet", "action": "no-op", "dependencies": ["t.net"] },
        ]);
        serde_json::from_value(json!({ "failed": failed, "changes": changes, "calls": calls }))
            .unwrap()
    }

    fn gap_of_db(observation: &Observation) -> Option<(u64, Option<u64>, String)> {
        let mut gap = observation.gaps().into_iter().find(|gap| gap.address.name() == "db")?;
        observation.explain_gap(&mut gap);
        Some((gap.start, gap.end, gap.waited_for.join(", ")))
    }

    #[test]
    fn a_gap_waits_for_what_is_upstream_and_for_nothing_else() {
        let calls =
            ["delete t.db", "delete t.net", "update t.other", "create t.net", "create t.db"];
        let waited_for = "delete t.net, create t.net, create t.db".to_owned();
        assert_eq!(gap_of_db(&applied("delete-create", &calls)), Some((0, Some(49), waited_for)));
    }

    #[test]
    fn a_gap_stays_open_unless_a_create_took_effect() {
        let gap = |create| gap_of_db(&applied("delete-create", &["delete t.db", create])).unwrap();
        assert_eq!(gap("create t.db!"), (0, None, "create t.db (failed)".to_owned()));
        assert_eq!(gap("create t.db?").1, Some(19));
    }

    #[test]
    fn there_is_no_gap_while_another_object_is_there_or_the_delete_did_nothing() {
        assert_eq!(gap_of_db(&applied("create-delete", &["create t.db", "delete t.db"])), None);
        assert_eq!(gap_of_db(&applied("delete-create", &["delete t.db!"])), None);
        assert!(gap_of_db(&applied("delete-create", &["delete t.db?"])).is_some());
    }

    #[test]
    fn a_failed_apply_is_told_from_its_plan() {
        let observation =
            applied("delete-create", &["delete t.db", "update t.other?", "delete t.net!"]);
        let found =
            observation.shortfalls().into_iter().map(|(address, left)| (address.name(), left));
        assert_eq!(
            Vec::from_iter(found),
            [("db", Shortfall::Only(Operation::Delete)), ("net", Shortfall::NotDone)]
        );
        assert!(observation.deletions().map(Address::name).eq(["db"]));

        let without_calls = Observation { calls: Vec::new(), ..observation };
        assert!(without_calls.shortfalls().values().all(|left| *left == Shortfall::Unrecorded));
    }
}
