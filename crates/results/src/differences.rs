//! The parts of planned values that results keep: what is unknown, what is null and what differs.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfprobe_model::{AttributePath, PathStep, Value};

use crate::observation::AttributeChange;
use crate::redact::HIDDEN;

fn part<'a>(value: &'a Value, step: &PathStep) -> &'a Value {
    value.child(step).unwrap_or(Value::MISSING)
}

/// Visits two values side by side, going further down wherever `visit` returns true.
fn walk(
    path: &mut AttributePath,
    values: [&Value; 2],
    visit: &mut impl FnMut(&AttributePath, [&Value; 2]) -> bool,
) {
    if !visit(path, values) {
        return;
    }
    let steps: BTreeSet<_> =
        values.iter().flat_map(|value| value.children()).map(|(step, _)| step).collect();
    for step in steps {
        let below = values.map(|value| part(value, &step));
        path.0.push(step);
        walk(path, below, visit);
        path.0.pop();
    }
}

pub fn unknown_paths(value: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    walk(&mut AttributePath::default(), [value, Value::MISSING], &mut |path, [value, _]| {
        paths.extend(value.is_unknown().then(|| path.to_string()));
        value.has_unknown()
    });
    paths
}

/// The nulls inside `after`, less top-level attributes that were not set before either.
pub fn null_paths(before: &Value, after: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    walk(&mut AttributePath::default(), [before, after], &mut |path, [old, new]| {
        let matters = path.0.len() > 1 || path.0.len() == 1 && !old.is_null();
        if new.is_null() && matters && after.at(&path.0).is_some() {
            paths.push(path.to_string());
        }
        !new.is_null()
    });
    paths
}

/// The known values that differ, with sensitive ones hidden. A create or a delete has none.
pub fn differences(before: &Value, after: &Value) -> Vec<AttributeChange> {
    let mut found = Vec::new();
    if before.is_null() || after.is_null() {
        return found;
    }
    walk(&mut AttributePath::default(), [before, after], &mut |path, [old, new]| {
        if new.is_unknown() || old.has_same_content(&known_part(new)) {
            return false;
        }
        let has_same_shape =
            old.entries().and(new.entries()).is_some() || old.items().and(new.items()).is_some();
        if has_same_shape && !old.is_sensitive() && !new.is_sensitive() {
            return true;
        }
        found.push(AttributeChange {
            path: path.to_string(),
            before: hidden_like(old, new),
            after: hidden_like(new, old),
        });
        false
    });
    found
}

/// The value as plan JSON prints it: an unknown attribute is left out, and an unknown item is null.
fn known_part(value: &Value) -> Value {
    match value.entries() {
        _ if !value.has_unknown() => value.clone(),
        _ if value.is_unknown() => Value::NULL,
        Some(entries) => {
            let known = entries.iter().filter(|(_, part)| !part.is_unknown());
            Value::object(known.map(|(key, part)| (key, known_part(part))))
        }
        None => value.map_children(known_part),
    }
}

/// The value as results store it, with its sensitive parts hidden.
pub fn hidden(value: &Value) -> Json {
    hidden_like(value, Value::MISSING)
}

/// Returns the value without what is sensitive in it or in `other`. A value that becomes a secret
/// was one before too.
fn hidden_like(value: &Value, other: &Value) -> Json {
    if (value.is_sensitive() || other.is_sensitive()) && !value.is_null() && !value.is_unknown() {
        return HIDDEN.into();
    }
    if let Some(entries) = value.entries() {
        let known = entries.iter().filter(|(_, part)| !part.is_unknown());
        let counterpart = |key| other.get(key).unwrap_or(Value::MISSING);
        return known
            .map(|(key, entry)| (key.clone(), hidden_like(entry, counterpart(key))))
            .collect();
    }
    match value.items() {
        Some(_) => {
            value.children().map(|(step, item)| hidden_like(item, part(other, &step))).collect()
        }
        None => value.to_json(),
    }
}

/// Whether two written paths are the same, or one leads into the other, as `tags` and `tags.Name` do.
pub fn paths_overlap(one: &str, other: &str) -> bool {
    let is_within = |inner: &str, outer: &str| {
        inner
            .strip_prefix(outer)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    is_within(one, other) || is_within(other, one)
}

/// The parts of `value` that stand where `marked` has sensitive ones.
pub fn parts_marked_in(value: &Value, marked: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    walk(&mut AttributePath::default(), [value, marked], &mut |_, [value, marked]| {
        found.extend(marked.is_sensitive().then(|| value.clone()));
        marked.has_sensitive() && !marked.is_sensitive()
    });
    found
}

#[cfg(test)]
mod tests {
    use tfprobe_model::plan::Change;

    use super::*;

    fn update(fields: &str) -> Change {
        serde_json::from_str(&format!(r#"{{"actions": ["update"], {fields}}}"#)).unwrap()
    }

    fn listed(Change { before, after, .. }: &Change) -> Vec<String> {
        let line = |it: &AttributeChange| format!("{} {} {}", it.path, it.before, it.after);
        differences(before, after).iter().map(line).collect()
    }

    #[test]
    fn paths_overlap_only_at_whole_steps() {
        assert!(paths_overlap("tags", "tags"));
        assert!(paths_overlap("tags", "tags.Name") && paths_overlap("rule[0].port", "rule"));
        assert!(!paths_overlap("engine", "engine_version") && !paths_overlap("ids", "id"));
    }

    #[test]
    fn unknown_null_and_changed_values_are_told_apart() {
        let change = update(
            r#""before": {"a": "x", "b": "y", "c": null, "tags": {"k": "1", "u": "2"}, "secret": true},
               "after": {"b": null, "c": null, "tags": {"k": null}, "secret": false},
               "after_unknown": {"a": true, "tags": {"u": true}},
               "before_sensitive": {"secret": true}"#,
        );
        assert_eq!(unknown_paths(&change.after), ["a", "tags.u"]);
        assert_eq!(null_paths(&change.before, &change.after), ["b", "tags.k"]);
        assert_eq!(
            listed(&change),
            [r#"b "y" null"#, r#"secret "(sensitive)" "(sensitive)""#, r#"tags.k "1" null"#]
        );
    }

    #[test]
    fn a_new_map_is_stored_without_its_unknown_and_sensitive_parts() {
        let change = update(
            r#""before": {"tags": null}, "after": {"tags": {"k": "v", "s": "hush"}},
               "after_unknown": {"tags": {"u": true}}, "after_sensitive": {"tags": {"s": true}}"#,
        );
        assert_eq!(listed(&change), [r#"tags null {"k":"v","s":"(sensitive)"}"#]);
    }

    #[test]
    fn numbers_that_round_alike_still_differ() {
        let change = update(
            r#""before": {"n": 100000000000000000001}, "after": {"n": 100000000000000000002}"#,
        );
        assert_eq!(listed(&change), [r#"n "100000000000000000001" "100000000000000000002""#]);
    }

    #[test]
    fn a_secret_that_was_unknown_is_found_in_the_applied_value() {
        let change = update(
            r#""after": {"name": "db"}, "after_unknown": {"key": true}, "after_sensitive": {"key": true}"#,
        );
        let applied = Value::parse_json(r#"{"name": "db", "key": "hush"}"#).unwrap();
        assert_eq!(parts_marked_in(&applied, &change.after), ["hush".into()]);
    }
}
