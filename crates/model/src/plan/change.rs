//! The change to one object or output.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::{Action, ActionReason, Address, AttributePath, Marks, PathStep, ProviderSource, Value};

#[derive(Clone, Debug, Deserialize)]
pub struct ResourceChange {
    pub address: Address,
    /// Where the object was before a `moved` block applied.
    pub previous_address: Option<Address>,
    /// The key of an old object that a `create_before_destroy` replacement left behind.
    pub deposed: Option<String>,
    #[serde(rename = "action_reason")]
    pub reason: Option<ActionReason>,
    #[serde(default, rename = "provider_name")]
    #[serde(deserialize_with = "ProviderSource::deserialize_name")]
    pub provider: Option<ProviderSource>,
    pub change: Change,
}

/// The values of an object before and after a plan. Unknown and sensitive parts, which the JSON
/// lists apart, are in the values themselves.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "PrintedChange")]
pub struct Change {
    pub action: Action,
    /// The value after refreshing. It is null for an object that is to be created.
    pub before: Value,
    /// The planned value. It is null for an object that is to be deleted.
    pub after: Value,
    /// The attributes that force a replacement.
    pub replace_paths: Vec<AttributePath>,
    pub is_import: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrintedChange {
    actions: Vec<String>,
    before: Value,
    after: Value,
    after_unknown: Json,
    before_sensitive: Json,
    after_sensitive: Json,
    replace_paths: Vec<Vec<Json>>,
    importing: Option<serde::de::IgnoredAny>,
}

impl TryFrom<PrintedChange> for Change {
    type Error = String;

    fn try_from(printed: PrintedChange) -> Result<Self, String> {
        let actions = &printed.actions;
        let unheard_of =
            || format!("the plan has the action {actions:?}, which this tfprobe does not know");
        Ok(Self {
            action: Action::from_steps(actions).ok_or_else(unheard_of)?,
            before: with_masks(&printed.before, &Json::Null, &printed.before_sensitive),
            after: with_masks(&printed.after, &printed.after_unknown, &printed.after_sensitive),
            replace_paths: printed.replace_paths.iter().map(|steps| path_of(steps)).collect(),
            is_import: printed.importing.is_some(),
        })
    }
}

/// Reads a path that forces a replacement. A step into a set is the whole member, which no path can
/// name, so the path ends at the set.
fn path_of(steps: &[Json]) -> AttributePath {
    let step = |step: &Json| match step {
        Json::String(key) => Some(PathStep::Key(key.clone())),
        _ => Some(PathStep::Index(step.as_u64()?.try_into().ok()?)),
    };
    AttributePath(steps.iter().map_while(step).collect())
}

fn marks_anything(mask: &Json) -> bool {
    match mask {
        Json::Array(items) => items.iter().any(marks_anything),
        Json::Object(entries) => entries.values().any(marks_anything),
        _ => *mask == true,
    }
}

/// Puts the unknown and sensitive parts into a value. A mask has the shape of its value, with
/// `true` at each part that it applies to. The value itself leaves out an unknown attribute, and
/// has null for an unknown item.
pub(crate) fn with_masks(value: &Value, unknown: &Json, sensitive: &Json) -> Value {
    let marks = if *sensitive == true { Marks::SENSITIVE } else { Marks::NONE };
    let has_unknown = marks_anything(unknown);
    let part = |part: Option<&Value>, unknown: &Json, sensitive: &Json| {
        with_masks(part.unwrap_or(Value::MISSING), unknown, sensitive)
    };
    let merged = if *unknown == true {
        // Nothing can mark a part of an unknown, so the whole is marked.
        let marks = if marks_anything(sensitive) { Marks::SENSITIVE } else { Marks::NONE };
        Value::UNKNOWN.marked(marks)
    } else if !has_unknown && (*sensitive == true || !marks_anything(sensitive)) {
        value.clone()
    } else if value.items().is_some() || value.is_null() && unknown.is_array() {
        let items = value.items().unwrap_or_default();
        let length = items.len().max(unknown.as_array().map_or(0, Vec::len));
        Value::tuple((0..length).map(|at| part(items.get(at), &unknown[at], &sensitive[at])))
    } else if value.entries().is_some() || value.is_null() && unknown.is_object() {
        let omitted = unknown.as_object().into_iter().flatten();
        let omitted =
            omitted.filter(|(key, mask)| value.get(key).is_none() && marks_anything(mask));
        let keys = value
            .entries()
            .into_iter()
            .flat_map(|entries| entries.keys())
            .chain(omitted.map(|entry| entry.0));
        Value::object(keys.map(|key| (key, part(value.get(key), &unknown[key], &sensitive[key]))))
    } else {
        value.clone()
    };
    merged.marked(marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_become_unknowns_and_marks() {
        let change: Change = serde_json::from_str(
            r#"{"actions": ["delete", "create"],
                "before": {"id": "1", "key": "old"}, "before_sensitive": {"key": true},
                "after": {"key": "new", "ports": [80, null], "tags": {}},
                "after_unknown": {"id": true, "ports": [false, true], "tags": {"a": true}},
                "after_sensitive": {"key": true, "tags": true},
                "replace_paths": [["ports", 1], ["rule", {"port": 1}, "port"]]}"#,
        )
        .unwrap();
        assert_eq!(
            change.after.to_string(),
            r#"{"id":unknown,"key":"new","ports":[80,unknown],"tags":{"a":unknown}}"#
        );
        let shown = |parts: Vec<Value>| Vec::from_iter(parts.iter().map(Value::to_string));
        assert_eq!(shown(change.before.sensitive_parts()), [r#""old""#]);
        assert_eq!(shown(change.after.sensitive_parts()), [r#""new""#, r#"{"a":unknown}"#]);
        let paths = Vec::from_iter(change.replace_paths.iter().map(ToString::to_string));
        assert_eq!(paths, ["ports[1]", "rule"]);
    }

    #[test]
    fn an_unheard_of_action_is_an_error() {
        let error = serde_json::from_str::<Change>(r#"{"actions": ["explode"]}"#).unwrap_err();
        assert!(error.to_string().contains("explode"), "{error}");
    }
}
