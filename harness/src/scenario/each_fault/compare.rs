//! Compares a step that failed and was retried with the same step undisturbed.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::{Address, Pattern};
use tfprobe_results::{FaultFinding, FaultFindingKind as Kind, Observation, Outcome, pending_in};
use tfprobe_session::FurtherPlan;

use crate::scenario::judge::{StepObservation, compare};
use crate::scenario::{Check, Step};

/// What a step does when nothing goes wrong.
pub(super) struct Undisturbed {
    /// How many objects each address loses.
    deleted: BTreeMap<Address, usize>,
    created: BTreeSet<Address>,
    /// What a further plan has left to do, or `None` if it fails.
    pending: Option<BTreeSet<String>>,
    pub always_present: Vec<Pattern>,
}

fn count<'a>(addresses: impl Iterator<Item = &'a Address>) -> BTreeMap<Address, usize> {
    let mut counts = BTreeMap::new();
    addresses.for_each(|address| *counts.entry(address.clone()).or_default() += 1);
    counts
}

fn pending(further: &FurtherPlan) -> Option<BTreeSet<String>> {
    let FurtherPlan::Made { objects, outputs } = further else { return None };
    Some(pending_in(objects, outputs).into_iter().map(|pending| pending.headline).collect())
}

/// The addresses that `more` has more often than `fewer`.
fn surplus<'a>(
    more: &'a BTreeMap<Address, usize>,
    fewer: &BTreeMap<Address, usize>,
) -> Vec<&'a Address> {
    let exceeds =
        |(address, count): &(&Address, &usize)| **count > fewer.get(*address).copied().unwrap_or(0);
    more.iter().filter(exceeds).map(|(address, _)| address).collect()
}

impl Undisturbed {
    pub fn new(
        observation: &Observation,
        further: &FurtherPlan,
        always_present: Vec<Pattern>,
    ) -> Self {
        Self {
            deleted: count(observation.deletions()),
            created: observation.creations().cloned().collect(),
            pending: pending(further),
            always_present,
        }
    }

    pub fn converges(&self) -> bool {
        self.pending.as_ref().is_some_and(BTreeSet::is_empty)
    }

    pub fn left_to_destroy(&self, disturbed: &Observation) -> BTreeSet<Address> {
        surplus(&self.deleted, &count(disturbed.deletions())).into_iter().cloned().collect()
    }
}

/// `runs` are the step with the fault, and its retry.
pub(super) fn findings(
    undisturbed: &Undisturbed,
    runs: [(&Step, &StepObservation); 2],
) -> Vec<FaultFinding> {
    let [(_, first), (_, retry)] = runs;
    let is_unsure = |address: &Address| {
        runs.iter().any(|(_, seen)| {
            seen.observation.unsure_of(address).is_some_and(|unsure| !unsure.stays)
        })
    };
    let mut found = Vec::new();
    let mut note = |kind, text: String, unsure| found.push(FaultFinding { kind, text, unsure });

    let deleted = count(first.observation.deletions().chain(retry.observation.deletions()));
    for address in surplus(&deleted, &undisturbed.deleted) {
        let text = match undisturbed.deleted.contains_key(address) {
            true => format!("{address} is destroyed once more than in the undisturbed step"),
            false => format!("{address} is destroyed, which the undisturbed step spares"),
        };
        note(Kind::ExtraDestroy, text, is_unsure(address));
    }
    if let Some(failure) = retry.observation.failure() {
        note(Kind::RetryFails, format!("the retry fails too: {failure}"), false);
    } else {
        for address in surplus(&undisturbed.deleted, &deleted) {
            if undisturbed.created.contains(address) {
                let text = format!(
                    "the retry succeeds and never replaces {address}, which the undisturbed step replaces"
                );
                note(Kind::MissedReplacement, text, is_unsure(address));
            }
        }
        let is_simulated = !retry.values.invented.paths.is_empty();
        match (&undisturbed.pending, retry.values.further_plan.as_ref().and_then(pending)) {
            (None, _) => {}
            (Some(_), None) => note(
                Kind::DoesNotConverge,
                "the plan after the retry fails".to_owned(),
                is_simulated,
            ),
            (Some(usual), Some(left)) => {
                for headline in left.difference(usual) {
                    note(
                        Kind::DoesNotConverge,
                        format!("after the retry, a plan would still {headline}"),
                        is_simulated,
                    );
                }
            }
        }
    }

    let presence = Check::AlwaysPresent(undisturbed.always_present.clone());
    let comparisons = runs.iter().flat_map(|(step, seen)| compare(step, seen, &presence));
    let mut reported = BTreeSet::new();
    for comparison in comparisons.filter(|comparison| comparison.outcome != Outcome::Held) {
        if reported.insert(comparison.subject.clone()) {
            let text =
                format!("{} is not always present: {}", comparison.subject, comparison.observed);
            note(Kind::NotAlwaysPresent, text, comparison.outcome == Outcome::Unsure);
        }
    }
    found
}
