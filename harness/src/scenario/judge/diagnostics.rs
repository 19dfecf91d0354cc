//! Checks on errors and warnings.

use std::collections::BTreeSet;

use tfprobe_results::{Comparison, Diagnostic};

use super::compare::{Question, StepEvidence, listing};
use crate::scenario::Message;

/// `None` wants no error.
pub(super) fn error(evidence: &StepEvidence, wanted: Option<&Message>) -> Comparison {
    let observation = evidence.observation;
    let failure = observation.failure();
    let observed = failure.as_deref().unwrap_or("no error");
    match wanted {
        None => Question::new("error", "", "no error").answer(observed, failure.is_none()),
        Some(message) => {
            let holds = failure.is_some() && observation.errors().any(|it| message.is_in(it));
            Question::new("error", "", message).answer(observed, holds)
        }
    }
}

/// `None` wants no warning.
pub(super) fn warning(evidence: &StepEvidence, wanted: Option<&Message>) -> Comparison {
    let warnings = Vec::from_iter(evidence.observation.warnings());
    let observed = match BTreeSet::from_iter(warnings.iter().map(|it| &it.summary)) {
        none if none.is_empty() => "no warning".to_owned(),
        summaries => listing(summaries),
    };
    let comparison = match wanted {
        None => Question::new("warning", "", "no warning").answer(observed, warnings.is_empty()),
        Some(message) => {
            let question = Question::new("warning", "", message);
            let holds = warnings.iter().any(|it| message.is_in(it));
            match !holds && evidence.values.has_folded_warnings {
                true => {
                    question.unmatched(format!("{observed}, and more that the engine left out"))
                }
                false => question.answer(observed, holds),
            }
        }
    };
    comparison.explained_by(|| BTreeSet::from_iter(warnings.into_iter().map(describe)))
}

pub(super) fn describe(diagnostic: &Diagnostic) -> String {
    let about = diagnostic
        .address
        .as_ref()
        .map(ToString::to_string)
        .or(diagnostic.place.as_ref().map(ToString::to_string));
    let about = about.map(|it| format!(" ({it})")).unwrap_or_default();
    format!("{}{about}", diagnostic.one_line())
}
