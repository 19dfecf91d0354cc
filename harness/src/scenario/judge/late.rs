//! Checks that take a key or a wanted value from their own step.

use tfprobe_results::{Comparison, HIDDEN, Outcome};

use super::compare::{Question, StepEvidence};
use super::condition::{mistake_in, unless_it_rests_on_a_simulation};
use crate::scenario::LateCheck;

pub(super) fn compare(evidence: &StepEvidence, late: &LateCheck) -> Vec<Comparison> {
    let question = Question::new(late.check, late.key.to_string().trim_matches('"'), &late.value);
    let both = [&late.key, &late.value];
    if let Some(mistake) = both.into_iter().find_map(|part| mistake_in(evidence, part)) {
        return vec![question.unmatched(mistake)];
    }
    let names = evidence.values.late_names();
    let wanted = late.value.evaluate(&late.value.expression, &names);
    let is_secret = wanted.is_ok_and(|value| !value.deep_marks().is_empty());
    let check = match late.resolve(&names) {
        Ok(check) => check,
        Err(_) if is_secret => return vec![question.unmatched("no result")],
        Err(error) => return vec![question.unmatched(format!("no result: {error}"))],
    };
    let finish = |mut comparison: Comparison| {
        // What is computed from a secret, such as its base64, is a secret that no redactor knows.
        if is_secret {
            comparison.expected = late.value.to_string();
            comparison.details.clear();
            if comparison.outcome != Outcome::Unmatched {
                HIDDEN.clone_into(&mut comparison.observed);
            }
        }
        both.into_iter().fold(comparison, |comparison, part| {
            unless_it_rests_on_a_simulation(evidence, part, comparison)
        })
    };
    evidence.compare(&check).into_iter().map(finish).collect()
}
