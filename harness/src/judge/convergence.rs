//! The `converges` check: whether a further plan after the step is empty.

use tfprobe_model::plan::Change;
use tfprobe_model::{Action, ActionReason, Value};

use super::compare::{Question, StepEvidence, listing};
use super::details::{changed_attributes, differing_parts, shown};
use super::diagnostics::describe;
use super::seen::FurtherPlan;
use crate::results::{Comparison, ObservedChange};

/// What the plan would do to an object or an output, and the values that differ.
struct Pending {
    headline: String,
    lines: Vec<String>,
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
    let deposed = if change.deposed { " (deposed)" } else { "" };
    let headline = format!("{verb} {}{deposed}", change.address);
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

/// What keeps the plan from being empty, as lines for people.
pub fn pending_changes(plan: &FurtherPlan) -> Vec<String> {
    let (objects, outputs) = match plan {
        FurtherPlan::Failed(errors) => {
            return errors
                .iter()
                .map(|it| {
                    let at =
                        it.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
                    format!("Error: {}{at}\n{}", it.summary, it.detail)
                })
                .collect();
        }
        FurtherPlan::Made { objects, outputs } => (objects, outputs),
    };
    let objects = objects.iter().filter_map(|(change, before)| pending_object(change, before));
    let outputs = outputs.iter().filter_map(|(name, change)| pending_output(name, change));
    let lines = |it: Pending| {
        [it.headline].into_iter().chain(it.lines.into_iter().map(|it| format!("  {it}")))
    };
    objects.chain(outputs).flat_map(lines).collect()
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
    let objects = objects.iter().filter_map(|(change, before)| pending_object(change, before));
    let outputs = outputs.iter().filter_map(|(name, change)| pending_output(name, change));
    let pending = Vec::from_iter(objects.chain(outputs));
    if pending.is_empty() {
        return question.answer("an empty plan", wanted);
    }
    let has_several = pending.len() > 1;
    let observed = format!("a plan to {}", listing(pending.iter().map(|it| &it.headline)));
    let lines = |Pending { headline, lines }| match has_several {
        true => [headline].into_iter().chain(lines.iter().map(|it| format!("  {it}"))).collect(),
        false => lines,
    };
    let answer = question.answer(observed, !wanted);
    let answer = answer.explained_by(|| pending.into_iter().flat_map(lines));
    match evidence.values.invented.paths.is_empty() {
        true => answer,
        false => {
            answer.kept_unsure("the plan starts from a simulated state, which may be to blame")
        }
    }
}
