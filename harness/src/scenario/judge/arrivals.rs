//! Checks on how objects came to their addresses: `imported` and `moved`.

use std::collections::BTreeSet;

use tfprobe_model::{Address, Pattern};
use tfprobe_results::Comparison;

use super::actions::nothing_planned;
use super::compare::{Question, StepEvidence, listing};
use super::paths::no_such_name;
use super::patterns::PatternSet;

/// Exactly the instances that the patterns match are imported.
pub(super) fn imported(evidence: &StepEvidence, patterns: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("imported", "", listing(patterns));
    if let Some(vacuous) = nothing_planned(evidence, &question) {
        return vec![vacuous];
    }
    let planned = evidence.changes().iter().filter(|it| it.imported).map(|it| &it.address);
    let imported = BTreeSet::from_iter(planned.chain(&evidence.values.imported));
    let unplanned = patterns.iter().filter(|it| {
        evidence.changes_of(it).is_empty() && !imported.iter().any(|address| it.matches(address))
    });
    let mut found =
        Vec::from_iter(unplanned.map(|it| evidence.not_planned(&question.about(it), it)));
    let set = PatternSet::of(patterns);
    let mut named = patterns.iter().flat_map(|it| evidence.changes_of(it));
    let holds =
        imported.iter().all(|it| set.matches(it)) && named.all(|it| imported.contains(&it.address));
    found.push(question.answer(listing(imported), holds));
    found
}

/// Exactly these moves are made. A move of a block or a module stands for those of its instances.
pub(super) fn moved(evidence: &StepEvidence, wanted: &[(Address, Address)]) -> Vec<Comparison> {
    let words = |moves: &[(Address, Address)]| {
        listing(moves.iter().map(|(from, to)| format!("{from} → {to}")))
    };
    let question = Question::new("moved", "", words(wanted));
    let (values, made) = (evidence.values, &evidence.values.moves);
    if let Some(vacuous) = nothing_planned(evidence, &question).filter(|_| made.is_empty()) {
        return vec![vacuous];
    }
    let planned = || evidence.changes().iter().map(|it| &it.address);
    let mut found = Vec::new();
    for (from, to) in wanted {
        let sources =
            Vec::from_iter(values.instances_before.iter().chain(made.iter().map(|it| &it.0)));
        let targets = Vec::from_iter(planned().chain(made.iter().map(|it| &it.1)));
        for (given, known) in [(from, sources), (to, targets)] {
            if !known.iter().any(|it| given.contains(it)) {
                let mistake =
                    no_such_name(&given.to_string(), known.iter().map(ToString::to_string));
                found.push(question.about(given).unmatched(mistake));
            }
        }
    }
    let covers = |(from, to): &(Address, Address), (old, new): &(Address, Address)| {
        (from, to) == (old, new) || old.moved(from, to).as_ref() == Some(new)
    };
    let holds = made.iter().all(|it| wanted.iter().any(|given| covers(given, it)))
        && wanted.iter().all(|given| made.iter().any(|it| covers(given, it)));
    found.push(question.answer(words(made), holds));
    found
}
