//! Checks on what the engine does to whole instances.

use tfprobe_model::{ActionReason, Pattern};

use super::compare::{Question, StepEvidence, listing};
use crate::results::{Comparison, ObservedChange, Outcome};
use crate::scenario::ActionCheck;

/// The changes that a pattern stands for. A deposed object is not its address's instance, unless
/// nothing else is left there.
fn matching<'a>(
    evidence: &'a StepEvidence,
    pattern: &'a Pattern,
) -> impl Iterator<Item = &'a ObservedChange> {
    let changes = evidence.changes();
    let is_shadowed = |change: &ObservedChange| {
        change.deposed && changes.iter().any(|it| !it.deposed && it.address == change.address)
    };
    changes.iter().filter(move |change| pattern.matches(&change.address) && !is_shadowed(change))
}

fn for_each_match(
    evidence: &StepEvidence,
    question: &Question,
    pattern: &Pattern,
    observe: impl Fn(&ObservedChange) -> Option<(String, bool)>,
) -> Vec<Comparison> {
    if matching(evidence, pattern).next().is_none() {
        return vec![evidence.not_planned(question, pattern)];
    }
    let answer = |change: &ObservedChange| {
        observe(change)
            .map(|(observed, holds)| question.about(&change.address).answer(observed, holds))
    };
    question.gather(matching(evidence, pattern).filter_map(answer).collect())
}

pub(super) fn actions(
    evidence: &StepEvidence,
    named: &[(Pattern, ActionCheck)],
    others: Option<ActionCheck>,
) -> Vec<Comparison> {
    let mut found = Vec::new();
    for (pattern, wanted) in named {
        found.extend(for_each_match(
            evidence,
            &Question::new("actions", pattern, wanted),
            pattern,
            |change| {
                let is_beaten = !pattern.is_exactly(&change.address)
                    && named.iter().any(|(it, _)| it.is_exactly(&change.address));
                (!is_beaten).then(|| (change.action.to_string(), wanted.accepts(change.action)))
            },
        ));
    }
    let Some(wanted) = others else { return found };
    let question = Question::new("others", "", wanted);
    let is_named = |change: &ObservedChange| {
        named
            .iter()
            .any(|(pattern, _)| matching(evidence, pattern).any(|it| std::ptr::eq(it, change)))
    };
    let rest = evidence
        .changes()
        .iter()
        .filter(|change| change.address.is_managed() && !wanted.accepts(change.action));
    let wrong: Vec<_> = rest
        .filter(|change| !is_named(change))
        .map(|it| question.about(subject(it)).answer(it.action, false))
        .collect();
    match nothing_planned(evidence, &question) {
        Some(vacuous) => found.push(vacuous),
        None if wrong.is_empty() => found.push(question.answer(wanted, true)),
        None => found.extend(question.gather(wrong)),
    }
    found
}

fn subject(change: &ObservedChange) -> String {
    format!("{}{}", change.address, if change.deposed { " (deposed)" } else { "" })
}

/// A statement about every resource is empty when there are none.
fn nothing_planned(evidence: &StepEvidence, question: &Question) -> Option<Comparison> {
    let is_empty = !evidence.changes().iter().any(|change| change.address.is_managed());
    let empty = || Comparison {
        outcome: Outcome::Unmatched,
        ..question.answer("the plan has no resource", false)
    };
    evidence.without_a_plan(question).or_else(|| is_empty.then(empty))
}

pub(super) fn destroys_only(evidence: &StepEvidence, allowed: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("destroys_only", "", listing(allowed));
    if let Some(vacuous) = nothing_planned(evidence, &question) {
        return vec![vacuous];
    }
    let destroyed: Vec<_> =
        evidence.changes().iter().filter(|change| change.action.destroys()).collect();
    let holds = destroyed
        .iter()
        .all(|change| allowed.iter().any(|pattern| pattern.matches(&change.address)));
    let mut found = unknown_patterns(evidence, &question, allowed);
    found.push(question.answer(listing(destroyed.into_iter().map(subject)), holds));
    found
}

fn unknown_patterns(
    evidence: &StepEvidence,
    question: &Question,
    patterns: &[Pattern],
) -> Vec<Comparison> {
    let unknown = patterns.iter().filter(|pattern| !evidence.knows(pattern));
    unknown.map(|pattern| evidence.missing(&question.about(pattern), pattern, "")).collect()
}

pub(super) fn reasons(
    evidence: &StepEvidence,
    reasons: &[(Pattern, Option<ActionReason>)],
) -> Vec<Comparison> {
    fn word(reason: &Option<ActionReason>) -> &str {
        reason.as_ref().map_or("none", ActionReason::as_str)
    }
    let compare = |(pattern, wanted): &(Pattern, Option<ActionReason>)| {
        let question = Question::new("reasons", pattern, word(wanted));
        for_each_match(evidence, &question, pattern, |change| {
            Some((word(&change.reason).to_owned(), change.reason == *wanted))
        })
    };
    reasons.iter().flat_map(compare).collect()
}

pub(super) fn replace_paths(
    evidence: &StepEvidence,
    paths: &[(Pattern, Vec<String>)],
) -> Vec<Comparison> {
    let compare = |(pattern, wanted): &(Pattern, Vec<String>)| {
        for_each_match(
            evidence,
            &Question::new("replace_paths", pattern, listing(wanted)),
            pattern,
            |change| {
                let observed = &change.replace_paths;
                let same = wanted.iter().all(|path| observed.contains(path))
                    && observed.iter().all(|path| wanted.contains(path));
                Some((listing(observed), same))
            },
        )
    };
    paths.iter().flat_map(compare).collect()
}

/// Exactly the instances that the patterns match are tainted.
pub(super) fn tainted(evidence: &StepEvidence, patterns: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("tainted", "", listing(patterns));
    let tainted = &evidence.observation.tainted;
    let wanted = evidence
        .values
        .instances
        .iter()
        .filter(|address| patterns.iter().any(|it| it.matches(address)));
    let each_is_found =
        patterns.iter().all(|pattern| tainted.iter().any(|address| pattern.matches(address)));
    let mut found = unknown_patterns(evidence, &question, patterns);
    found.push(question.answer(listing(tainted), each_is_found && wanted.eq(tainted)));
    found
}
