//! Lines that say which values differ.

use tfprobe_model::{Action, Value};

use crate::{AttributeChange, HIDDEN, ObservedChange, differences, hidden, paths_overlap};

/// The value without its secrets.
pub fn shown(value: &Value) -> String {
    fn without_secrets(value: &Value) -> Value {
        match value.is_sensitive() && !value.is_null() && !value.is_unknown() {
            true => HIDDEN.into(),
            false => value.map_children(without_secrets),
        }
    }
    without_secrets(value).to_string()
}

fn line(AttributeChange { path, before, after }: &AttributeChange) -> String {
    format!("{path}: {before} → {after}")
}

/// Each part in which two known values differ.
pub fn differing_parts(before: &Value, after: &Value) -> Vec<String> {
    differences(before, after).iter().map(line).collect()
}

/// What a change does to each attribute. `before` is the object as the plan found it.
pub fn changed_attributes(change: &ObservedChange, before: &Value) -> Vec<String> {
    let reason = change.reason.as_ref().map(|reason| format!("the engine's reason: {reason}"));
    if change.action != Action::Update && !change.action.is_replace() {
        return Vec::from_iter(reason);
    }
    let forces =
        |path: &str| change.replace_paths.iter().any(|forcing| paths_overlap(path, forcing));
    let noted = |path: &str, line: String| match forces(path) {
        true => format!("{line} (forces replacement)"),
        false => line,
    };
    let known =
        change.differences.iter().map(|difference| noted(&difference.path, line(difference)));
    // A replacement makes every computed attribute unknown, which says nothing of its cause.
    let unknown = change.unknown.iter().filter(|path| !change.action.is_replace() || forces(path));
    let unknown = unknown.map(|path| {
        let steps = path.parse::<tfprobe_model::AttributePath>().unwrap_or_default().0;
        let is_secret =
            (0..steps.len()).any(|n| before.at(&steps[..n]).is_some_and(Value::is_sensitive));
        let old = before.at(&steps).unwrap_or(Value::MISSING);
        let old = if is_secret { HIDDEN.into() } else { hidden(old) };
        noted(path, format!("{path}: {old} → (known after apply)"))
    });
    let mut lines = Vec::from_iter(known.chain(unknown));
    if change.replace_paths.is_empty() {
        lines.extend(reason);
    }
    if lines.is_empty() && change.action == Action::Update {
        lines.push("no value differs, so what changes is which values are sensitive".to_owned());
    }
    lines
}
