//! The `converges` check: whether a further plan after the step is empty.

use tfprobe_results::{Comparison, Pending, pending_in};
use tfprobe_session::FurtherPlan;

use super::compare::{Question, StepEvidence, listing};
use super::diagnostics::describe;

pub(super) fn converges(evidence: &StepEvidence, wanted: bool) -> Comparison {
    let expected = if wanted { "an empty plan" } else { "a plan with changes" };
    let question = Question::new("converges", "", expected);
    let (objects, outputs) = match &evidence.values.further_plan {
        None => return question.answer("no plan", false),
        Some(FurtherPlan::Failed(errors)) => {
            let observed = listing(errors.iter().map(|it| &it.summary));
            return question
                .answer(format!("the further plan failed: {observed}"), false)
                .explained_by(|| errors.iter().map(describe));
        }
        Some(FurtherPlan::Made { objects, outputs }) => (objects, outputs),
    };
    let had_something =
        !evidence.changes().is_empty() || !evidence.values.outputs_before.is_empty();
    if objects.is_empty() && outputs.is_empty() && !had_something {
        return question.unmatched("the plan has no resource and no output");
    }
    let pending = pending_in(objects, outputs);
    if pending.is_empty() {
        return question.answer("an empty plan", wanted);
    }
    let has_several = pending.len() > 1;
    let observed = format!("a plan to {}", listing(pending.iter().map(|it| &it.headline)));
    let lines = |it: Pending| if has_several { it.with_headline() } else { it.lines };
    let answer = question.answer(observed, !wanted);
    let answer = answer.explained_by(|| pending.into_iter().flat_map(lines));
    match evidence.values.invented.paths.is_empty() {
        true => answer,
        false => {
            answer.kept_unsure("the plan starts from a simulated state, which may be to blame")
        }
    }
}
