//! The `order` check.

use tfprobe_model::Pattern;
use tfprobe_results::{Call, Comparison, Operation};

use super::compare::{Question, StepEvidence};

type OrderEntry = (Option<Operation>, Pattern);

fn words((operation, pattern): &OrderEntry) -> String {
    operation.map_or_else(|| pattern.to_string(), |operation| format!("{operation} {pattern}"))
}

/// Every call that an entry matches must end before any call of the next entry begins.
pub(super) fn order(evidence: &StepEvidence, entries: &[OrderEntry]) -> Vec<Comparison> {
    let span = |(operation, pattern): &OrderEntry| {
        let is_meant = |call: &&Call| {
            pattern.matches(&call.address)
                && operation.map_or(call.operation.writes(), |it| it == call.operation)
        };
        let calls = || evidence.observation.calls.iter().filter(is_meant);
        calls().map(|call| call.start).min().zip(calls().map(|call| call.end).max())
    };
    let compare = |(first, second): (&OrderEntry, &OrderEntry)| {
        let question = Question::new(
            "order",
            format!("{}, then {}", words(first), words(second)),
            "in this order",
        );
        let is_planned = |entry: &OrderEntry| !evidence.changes_of(&entry.1).is_empty();
        let missing = |entry: &OrderEntry| match is_planned(entry) {
            true => question.answer(format!("no call: {}", words(entry)), false),
            false => evidence.not_planned(&question, &entry.1),
        };
        let answer = match (span(first), span(second)) {
            (None, None) if is_planned(first) && !is_planned(second) => missing(second),
            (None, _) => missing(first),
            (_, None) => missing(second),
            (Some((_, end)), Some((start, _))) if end <= start => {
                question.answer("in this order", true)
            }
            (Some((start, _)), Some((_, end))) if end <= start => {
                question.answer("the other way round", false)
            }
            _ => question.answer("overlapping", false),
        };
        let changes = [first, second].into_iter().flat_map(|entry| evidence.changes_of(&entry.1));
        evidence.unless_unsure(changes.map(|it| &it.address), answer)
    };
    entries.iter().zip(&entries[1..]).map(compare).collect()
}
