//! The `converges` check: whether a further plan after the step is empty.

use std::collections::BTreeMap;

use tfprobe_model::plan::Change;
use tfprobe_model::{Action, ActionReason, Value};
use tfprobe_results::{Comparison, ObservedChange};

use super::actions::subject;
use super::compare::{Question, StepEvidence, listing};
use super::details::{changed_attributes, differing_parts, shown};
use super::diagnostics::describe;
use super::seen::FurtherPlan;

/// What the plan would do to an object or an output, and the values that differ.
struct Pending {
    headline: String,
    lines: Vec<String>,
}

impl Pending {
    fn with_headline(self) -> Vec<String> {
        [self.headline].into_iter().chain(self.lines.iter().map(|it| format!("  {it}"))).collect()
    }
}

fn pending_object(change: &ObservedChange, before: &Value) -> Option<Pending> {
    // Every plan reads the data source of a `check` block again during the apply.
    let is_routine = change.reason == Some(ActionReason::ReadBecauseCheckNested);
    let verb = match (change.action, &change.moved_from) {
        (Action::NoOp, _) if change.imported => "import".to_owned(),
        (Action::NoOp, Some(from)) => format!("move {from} to"),
        (Action::NoOp, None) => return None,
        (Action::Read, _) if is_routine => return None,
        (action, _) => action.to_string(),
    };
    let headline = format!("{verb} {}", subject(change));
    Some(Pending { headline, lines: changed_attributes(change, before) })
}

fn pending_output(name: &str, Change { action, before, after, .. }: &Change) -> Option<Pending> {
    // A state does not keep an output that is null.
    if *action == Action::NoOp || before.is_null() && after.is_null() {
        return None;
    }
    let named = |value: &Value| Value::object([(name, value.clone())]);
    let lines = match after.has_unknown() {
        true => vec![format!("{name}: {} → (known after apply)", shown(before))],
        false => differing_parts(&named(before), &named(after)),
    };
    Some(Pending { headline: format!("{action} output.{name}"), lines })
}

fn pending_in(
    objects: &[(ObservedChange, Value)],
    outputs: &BTreeMap<String, Change>,
) -> Vec<Pending> {
    let objects = objects.iter().filter_map(|(change, before)| pending_object(change, before));
    let outputs = outputs.iter().filter_map(|(name, change)| pending_output(name, change));
    objects.chain(outputs).collect()
}

/// What keeps the plan from being empty, as lines for people.
pub fn pending_changes(plan: &FurtherPlan) -> Vec<String> {
    match plan {
        FurtherPlan::Failed(errors) => {
            errors.iter().map(|it| format!("{}\n{}", it.error_heading(), it.detail)).collect()
        }
        FurtherPlan::Made { objects, outputs } => {
            pending_in(objects, outputs).into_iter().flat_map(Pending::with_headline).collect()
        }
    }
}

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
