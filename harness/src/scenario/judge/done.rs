//! Checks on what the providers really did, whatever was planned.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::{Address, FaultKind, Pattern};
use tfprobe_plugin::Drift;
use tfprobe_results::{Comparison, Gap, Outcome};

use super::compare::{Question, StepEvidence, listing};
use super::diagnostics::describe;
use super::patterns::{PatternSet, matching};
use crate::scenario::Outside;

/// Exactly the addresses that the patterns match had an object deleted.
pub(super) fn destroyed(evidence: &StepEvidence, patterns: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("destroyed", "", listing(patterns));
    let known = known_addresses(evidence);
    if known.is_empty() {
        return vec![question.unmatched("the step has no resource")];
    }
    let unknown = patterns.iter().filter(|pattern| matching(&known, pattern).is_empty());
    let mut found = Vec::from_iter(
        unknown.map(|pattern| evidence.no_such_address(&question.about(pattern), pattern)),
    );

    let named = PatternSet::of(patterns);
    let wanted = BTreeSet::from_iter(known.keys().filter(|address| named.matches(address)));
    let deleted = BTreeSet::from_iter(evidence.observation.deletions());
    let shortfalls = evidence.observation.shortfalls();
    let differing = || wanted.symmetric_difference(&deleted).copied();
    let answer = question.answer(listing(&deleted), wanted == deleted).explained_by(|| {
        differing().map(|address| match (deleted.contains(address), shortfalls.get(address)) {
            (true, _) => format!("{address} was deleted"),
            (false, Some(shortfall)) => format!("{address} was not deleted ({shortfall})"),
            (false, None) => format!("{address} was not deleted"),
        })
    });
    let is_open =
        |address: &&Address| evidence.unsure.get(address).is_some_and(|unsure| !unsure.stays);
    let is_surely_broken = differing().any(|address| !is_open(&address));
    found.push(if is_surely_broken {
        answer
    } else {
        evidence.unless_unsure(known.keys().filter(is_open), answer)
    });
    found
}

/// Each address that the patterns match had a live object at every moment of the step.
pub(super) fn always_present(evidence: &StepEvidence, patterns: &[Pattern]) -> Vec<Comparison> {
    let known = known_addresses(evidence);
    let presence = Presence::new(evidence);
    let mut found = Vec::new();
    for pattern in patterns {
        let question = Question::new("always_present", pattern, PRESENT);
        let matches = matching(&known, pattern);
        if matches.is_empty() {
            found.push(evidence.no_such_address(&question, pattern));
        }
        let answers =
            matches.into_iter().map(|(written, now)| presence.of(&question.about(written), now));
        found.extend(question.gather(answers.collect()));
    }
    found
}

const PRESENT: &str = "always present";

/// Every managed address of the step, with the one that its object has after the step's moves.
fn known_addresses(evidence: &StepEvidence) -> BTreeMap<Address, Address> {
    let values = evidence.values;
    let planned = evidence.changes().iter().map(|change| &change.address);
    let all = values.instances_before.iter().chain(&values.instances).chain(planned);
    let with_its_new_one = |address: &Address| {
        let follow =
            |now: Address, (from, to): &(Address, Address)| now.moved(from, to).unwrap_or(now);
        let is_planned = evidence.is_planned(address);
        let now = if is_planned {
            address.clone()
        } else {
            values.moves.iter().fold(address.clone(), follow)
        };
        (address.clone(), now)
    };
    all.filter(|address| address.is_managed()).map(with_its_new_one).collect()
}

struct Presence<'a> {
    evidence: &'a StepEvidence<'a>,
    at_the_start: BTreeMap<&'a Address, usize>,
    gaps: BTreeMap<Address, Gap>,
    /// The objects that the refresh found gone, or that the step itself removed beforehand.
    gone_before: BTreeSet<&'a Address>,
}

impl<'a> Presence<'a> {
    fn new(evidence: &'a StepEvidence<'a>) -> Self {
        let observation = evidence.observation;
        let found_gone = observation.drift.iter().filter(|drift| drift.action.destroys());
        let removed = evidence.step.outside.iter().filter_map(|outside| match outside {
            Outside::Drift(address, Drift::Delete) => Some(address),
            _ => None,
        });
        Self {
            evidence,
            at_the_start: observation.objects_at_the_start(),
            gaps: observation
                .gaps()
                .into_iter()
                .rev()
                .map(|gap| (gap.address.clone(), gap))
                .collect(),
            gone_before: found_gone.map(|drift| &drift.address).chain(removed).collect(),
        }
    }

    fn of(&self, question: &Question, address: &Address) -> Comparison {
        let evidence = self.evidence;
        let is_open = evidence.unsure.get(address).is_some_and(|unsure| !unsure.stays);
        if self.at_the_start.get(address) == Some(&0) || self.gone_before.contains(address) {
            return question.answer("no object at the start", false);
        }
        let answer = match self.gaps.get(address) {
            Some(gap) => self.of_gap(question, gap.clone()),
            None => self.after_the_step(question, address),
        };
        if is_open { evidence.unless_unsure([address], answer) } else { answer }
    }

    fn of_gap(&self, question: &Question, mut gap: Gap) -> Comparison {
        self.evidence.observation.explain_gap(&mut gap);
        let observed =
            if gap.end.is_some() { "deleted, and then created again" } else { "deleted" };
        let waited_for = (!gap.waited_for.is_empty())
            .then(|| format!("it had to wait for: {}", listing(&gap.waited_for)));
        question.answer(observed, false).explained_by(|| waited_for)
    }

    /// Deleting one object can take another with it, which only a refresh shows.
    fn after_the_step(&self, question: &Question, address: &Address) -> Comparison {
        let present = question.answer(PRESENT, true);
        let observation = self.evidence.observation;
        // A killed engine may have left the old object in the state, and not its successor.
        let was_killed = observation.calls.iter().any(|call| call.fault == Some(FaultKind::Kill));
        if was_killed && observation.creations().any(|created| created == address) {
            return present;
        }
        match &self.evidence.values.vanished {
            Some(Ok(vanished)) if vanished.contains(address) => {
                question.answer("gone after the step", false).explained_by(|| {
                    [format!("a refresh no longer finds it after the delete of {}", self.deleted())]
                })
            }
            Some(Err(errors)) => {
                let reason = format!(
                    "the delete of {} may have taken it too, and a refresh fails",
                    self.deleted()
                );
                let unsure = Comparison {
                    outcome: Outcome::Unsure,
                    observed: "not deleted itself".to_owned(),
                    ..present
                };
                unsure.explained_by(|| [reason].into_iter().chain(errors.iter().map(describe)))
            }
            _ => present,
        }
    }

    fn deleted(&self) -> String {
        listing(BTreeSet::from_iter(self.evidence.observation.deletions()))
    }
}
