//! Checks on what the engine does to whole instances.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_analysis::HazardKind;
use tfprobe_model::{Action, ActionReason, Address, Pattern};
use tfprobe_results::{Comparison, ObservedChange};

use super::compare::{Question, StepEvidence, listing};
use super::patterns::{PatternSet, matching};
use crate::scenario::ActionCheck;

/// `observe` is given the question about one change, and answers `None` if an exact address beats
/// the pattern there.
fn for_each_match(
    evidence: &StepEvidence,
    question: &Question,
    pattern: &Pattern,
    observe: impl Fn(Question, &ObservedChange) -> Option<Comparison>,
) -> Vec<Comparison> {
    let changes = evidence.changes_of(pattern);
    if changes.is_empty() {
        return vec![evidence.not_planned(question, pattern)];
    }
    let answers = changes.into_iter().filter_map(|it| {
        let answer = observe(question.about(&it.address), it)?;
        let answer = answer.explained_by(|| evidence.changed_attributes(it));
        Some(evidence.unless_unsure([&it.address], answer))
    });
    match Vec::from_iter(answers) {
        none if none.is_empty() => {
            vec![question.unmatched("matches nothing that is not also named exactly")]
        }
        answers => question.gather(answers),
    }
}

pub(super) fn actions(
    evidence: &StepEvidence,
    named: &[(Pattern, ActionCheck)],
    others: Option<ActionCheck>,
) -> Vec<Comparison> {
    let patterns = PatternSet::of(named.iter().map(|(pattern, _)| pattern));
    let mut found = Vec::new();
    for (pattern, wanted) in named {
        let question = Question::new("actions", pattern, wanted);
        found.extend(for_each_match(evidence, &question, pattern, |question, change| {
            let is_beaten =
                !pattern.is_exactly(&change.address) && patterns.has_exactly(&change.address);
            (!is_beaten).then(|| question.answer(change.action, wanted.accepts(change.action)))
        }));
    }
    found.extend(others.into_iter().flat_map(|wanted| unnamed(evidence, &patterns, wanted)));
    found
}

/// The `others` check. Only `no-op` says something when every object is named: that the plan does
/// nothing else.
fn unnamed(evidence: &StepEvidence, named: &PatternSet, wanted: ActionCheck) -> Vec<Comparison> {
    let question = Question::new("others", "", wanted);
    if let Some(vacuous) = nothing_planned(evidence, &question) {
        return vec![vacuous];
    }
    let managed = evidence.changes().iter().filter(|change| change.address.is_managed());
    let current: BTreeSet<_> =
        managed.clone().filter(|it| !it.deposed).map(|it| &it.address).collect();
    let is_shadowed = |change: &ObservedChange| change.deposed && current.contains(&change.address);
    let rest = Vec::from_iter(managed.filter(|it| is_shadowed(it) || !named.matches(&it.address)));
    let wrong = rest.iter().filter(|change| !wanted.accepts(change.action));
    let wrong = Vec::from_iter(wrong.map(|it| {
        let answer = question.about(it.subject()).answer(it.action, false);
        evidence
            .unless_unsure([&it.address], answer.explained_by(|| evidence.changed_attributes(it)))
    }));
    if !wrong.is_empty() {
        question.gather(wrong)
    } else if rest.is_empty() && evidence.leaves_some_out() {
        vec![question.unmatched("matches nothing in this step's plan")]
    } else if rest.is_empty() && !wanted.accepts(Action::NoOp) {
        vec![question.unmatched("matches nothing: `actions` names every object")]
    } else {
        vec![
            evidence
                .unless_unsure(rest.iter().map(|it| &it.address), question.answer(wanted, true)),
        ]
    }
}

/// A statement about every resource is empty when there are none.
pub(super) fn nothing_planned(evidence: &StepEvidence, question: &Question) -> Option<Comparison> {
    let is_empty = !evidence.changes().iter().any(|change| change.address.is_managed());
    let empty = || question.unmatched("the plan has no resource");
    evidence.without_a_plan(question).or_else(|| is_empty.then(empty))
}

pub(super) fn destroys_only(evidence: &StepEvidence, allowed: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("destroys_only", "", listing(allowed));
    if let Some(vacuous) = nothing_planned(evidence, &question) {
        return vec![vacuous];
    }
    let destroyed: Vec<_> =
        evidence.changes().iter().filter(|change| change.action.destroys()).collect();
    let patterns = PatternSet::of(allowed);
    let holds = destroyed.iter().all(|change| patterns.matches(&change.address));
    let mut found = unknown_patterns(evidence, &question, allowed);
    let details = destroyed.iter().filter(|it| !patterns.matches(&it.address)).flat_map(|it| {
        evidence.changed_attributes(it).into_iter().map(|line| format!("{}: {line}", it.subject()))
    });
    let observed = listing(destroyed.iter().copied().map(ObservedChange::subject));
    let answer = question.answer(observed, holds).explained_by(|| details);
    let is_forbidden = |it: &&ObservedChange| !patterns.matches(&it.address);
    let forbidden = || evidence.changes().iter().filter(is_forbidden);
    let is_surely_broken =
        forbidden().any(|it| it.action.destroys() && !evidence.unsure.contains_key(&it.address));
    let open = forbidden().filter(|_| !is_surely_broken).map(|it| &it.address);
    let open = open.filter(|it| evidence.unsure.get(it).is_some_and(|it| !it.stays));
    found.push(evidence.unless_unsure(open, answer));
    found
}

pub(super) fn hazards(evidence: &StepEvidence, wanted: &[(Address, HazardKind)]) -> Comparison {
    let text = |address: &Address, kind: &HazardKind| format!("{kind} {address}");
    let wanted = BTreeSet::from_iter(wanted.iter().map(|(address, kind)| text(address, kind)));
    let question = Question::new("hazards", "", listing(&wanted));
    if let Some(vacuous) = nothing_planned(evidence, &question) {
        return vacuous;
    }
    let causes = evidence.observation.why.iter().filter(|explained| !explained.hazards.is_empty());
    let named = causes.clone().flat_map(|explained| &explained.hazards);
    let observed =
        BTreeSet::from_iter(named.clone().map(|hazard| text(&hazard.address, &hazard.kind)));
    let answer = question.answer(listing(&observed), observed == wanted);
    let answer = answer.explained_by(|| named.map(|hazard| hazard.text.clone()));
    evidence.unless_unsure(causes.map(|explained| &explained.address), answer)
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
        for_each_match(evidence, &question, pattern, |question, change| {
            Some(question.answer(word(&change.reason), change.reason == *wanted))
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
            |question, change| {
                let observed = &change.replace_paths;
                let mut unmet = wanted.iter().filter(|path| !observed.contains(path));
                let mistake =
                    |path: &String| evidence.mistake_in(&change.address, &path.parse().ok()?);
                if let Some(mistake) = unmet.find_map(mistake) {
                    return Some(question.unmatched(mistake));
                }
                let same = wanted.iter().all(|path| observed.contains(path))
                    && observed.iter().all(|path| wanted.contains(path));
                Some(question.answer(listing(observed), same))
            },
        )
    };
    paths.iter().flat_map(compare).collect()
}

/// Exactly the instances that the patterns match are tainted.
pub(super) fn tainted(evidence: &StepEvidence, patterns: &[Pattern]) -> Vec<Comparison> {
    let question = Question::new("tainted", "", listing(patterns));
    let tainted = &evidence.observation.tainted;
    let set = PatternSet::of(patterns);
    let wanted = evidence.values.instances.iter().filter(|address| set.matches(address));
    let by_address: BTreeMap<_, _> = tainted.iter().map(|address| (address.clone(), ())).collect();
    let each_is_found = patterns.iter().all(|pattern| !matching(&by_address, pattern).is_empty());
    let mut found = unknown_patterns(evidence, &question, patterns);
    found.push(question.answer(listing(tainted), each_is_found && wanted.eq(tainted)));
    found
}
