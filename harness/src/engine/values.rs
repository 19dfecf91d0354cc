//! Values in the engine's JSON, and the masks beside them that mark parts as unknown or sensitive.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfprobe_model::{AttributePath, PathStep};

use crate::results::AttributeChange;

const SENSITIVE: &str = "(sensitive)";

fn children(json: &Json) -> Vec<PathStep> {
    match json {
        Json::Object(fields) => fields.keys().cloned().map(PathStep::Key).collect(),
        Json::Array(items) => (0..items.len()).map(PathStep::Index).collect(),
        _ => Vec::new(),
    }
}

fn child<'a>(json: &'a Json, segment: &PathStep) -> &'a Json {
    segment.of(json).unwrap_or(&Json::Null)
}

/// Visits several documents side by side, going further down wherever `visit` returns true.
fn walk<const N: usize>(
    path: &mut AttributePath,
    nodes: [&Json; N],
    visit: &mut impl FnMut(&AttributePath, [&Json; N]) -> bool,
) {
    if !visit(path, nodes) {
        return;
    }
    for segment in nodes.iter().flat_map(|node| children(node)).collect::<BTreeSet<_>>() {
        let below = nodes.map(|node| child(node, &segment));
        path.0.push(segment);
        walk(path, below, visit);
        path.0.pop();
    }
}

pub(super) fn marked_paths(mask: &Json) -> Vec<String> {
    let mut paths = Vec::new();
    walk(&mut AttributePath::default(), [mask], &mut |path, [mask]| {
        paths.extend((*mask == true).then(|| path.to_string()));
        true
    });
    paths
}

/// Nulls in `after`, less top-level attributes that were not set before either.
pub(super) fn null_paths(before: &Json, after: &Json, unknown: &Json) -> Vec<String> {
    let mut paths = Vec::new();
    walk(
        &mut AttributePath::default(),
        [before, after, unknown],
        &mut |path, [before, now, unknown]| {
            let is_written =
                || path.0.iter().try_fold(after, |json, segment| segment.of(json)).is_some();
            if now.is_null()
                && *unknown != true
                && (path.0.len() > 1 || !before.is_null())
                && is_written()
            {
                paths.push(path.to_string());
            }
            !now.is_null()
        },
    );
    paths
}

/// Known values that differ, with sensitive ones hidden.
pub(super) fn differences(
    before: &Json,
    after: &Json,
    unknown: &Json,
    sensitive: [&Json; 2],
) -> Vec<AttributeChange> {
    let mut found = Vec::new();
    let nodes = [before, after, unknown, sensitive[0], sensitive[1]];
    walk(&mut AttributePath::default(), nodes, &mut |path,
                                                     [
        before,
        after,
        unknown,
        was_secret,
        is_secret,
    ]| {
        if before == after || *unknown == true {
            return false;
        }
        let same_shape =
            before.is_object() && after.is_object() || before.is_array() && after.is_array();
        if same_shape && *was_secret != true && *is_secret != true {
            return true;
        }
        let shown = |value: &Json| hide(&hide(value, was_secret), is_secret);
        found.push(AttributeChange {
            path: path.to_string(),
            before: shown(before),
            after: shown(after),
        });
        false
    });
    found
}

pub(super) fn hide(value: &Json, mask: &Json) -> Json {
    match (value, mask) {
        (_, Json::Bool(true)) if !value.is_null() => SENSITIVE.into(),
        (Json::Object(fields), Json::Object(_)) => {
            fields.iter().map(|(k, v)| (k.clone(), hide(v, &mask[k]))).collect()
        }
        (Json::Array(items), Json::Array(_)) => {
            items.iter().enumerate().map(|(i, v)| hide(v, &mask[i])).collect()
        }
        _ => value.clone(),
    }
}

/// The parts of `value` that the mask marks.
pub(super) fn marked_values(value: &Json, mask: &Json) -> Vec<Json> {
    let mut found = Vec::new();
    walk(&mut AttributePath::default(), [value, mask], &mut |_, [value, mask]| {
        found.extend((*mask == true).then(|| value.clone()));
        mask.is_object() || mask.is_array()
    });
    found
}

/// A path as the plan writes it: a list of names and indexes.
pub(super) fn path_of(steps: &[Json]) -> String {
    let segment = |step: &Json| match step.as_u64() {
        Some(index) => PathStep::Index(index as usize),
        None => PathStep::Key(crate::results::value_label(step)),
    };
    AttributePath(steps.iter().map(segment).collect()).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unknown_null_and_changed_values_are_told_apart() {
        let before =
            json!({"a": "x", "b": "y", "c": null, "tags": {"k": "1", "u": "2"}, "secret": true});
        let after = json!({"b": null, "c": null, "tags": {"k": null}, "secret": false});
        let unknown = json!({"a": true, "tags": {"u": true}});
        assert_eq!(marked_paths(&unknown), ["a", "tags.u"]);
        assert_eq!(null_paths(&before, &after, &unknown), ["b", "tags.k"]);
        let found = differences(&before, &after, &unknown, [&json!({"secret": true}), &json!({})]);
        let found: Vec<_> =
            found.iter().map(|it| format!("{} {} {}", it.path, it.before, it.after)).collect();
        assert_eq!(
            found,
            [r#"b "y" null"#, r#"secret "(sensitive)" "(sensitive)""#, r#"tags.k "1" null"#]
        );
    }
}
