//! What keeps a plan from being empty, in words.

use std::collections::BTreeMap;

use tfprobe_model::plan::Change;
use tfprobe_model::{Action, ActionReason, Value};

use crate::ObservedChange;
use crate::details::{changed_attributes, differing_parts, shown};

/// What the plan would do to an object or an output, and the values that differ.
pub struct Pending {
    pub headline: String,
    pub lines: Vec<String>,
}

impl Pending {
    pub fn with_headline(self) -> Vec<String> {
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
    let headline = format!("{verb} {}", change.subject());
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

/// Returns all that keeps a plan from being empty. Each object comes with its value before the plan.
pub fn pending_in(
    objects: &[(ObservedChange, Value)],
    outputs: &BTreeMap<String, Change>,
) -> Vec<Pending> {
    let objects = objects.iter().filter_map(|(change, before)| pending_object(change, before));
    let outputs = outputs.iter().filter_map(|(name, change)| pending_output(name, change));
    objects.chain(outputs).collect()
}
