//! What names an object, as far as its own attributes and its type's name show.

use tfprobe_model::{PathStep, Value};

/// The attributes by which a service finds an object. All but `id` also spell out where it is.
pub const LOCATORS: [&str; 3] = ["id", "arn", "self_link"];
/// Two objects that differ in one of these are in different places, whatever their names.
const PLACES: [&str; 6] = ["region", "project", "zone", "location", "namespace", "account_id"];
/// The endings of an argument that names an object, the longer ones first.
const NAME_ENDINGS: [&str; 6] = ["identifier", "name", "link", "arn", "url", "id"];
/// Free text, which identifies nothing and attaches to nothing.
const LABELS: [&str; 3] = ["tags", "labels", "description"];

pub type Text<'a> = (Vec<PathStep>, &'a str);

/// Returns each string in an object that is not empty, a document, a label or one of the object's locators.
pub fn texts(object: &Value) -> Vec<Text<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![(Vec::new(), object)];
    while let Some((path, value)) = pending.pop() {
        for (step, child) in value.children() {
            let is_left_out = matches!(&step, PathStep::Key(key)
                if LABELS.iter().any(|label| key.contains(label)) || path.is_empty() && LOCATORS.contains(&key.as_str()));
            if is_left_out || child.is_blank() {
                continue;
            }
            let path = [&path[..], &[step]].concat();
            match child.as_str() {
                Some(text) if text.starts_with('{') || text.contains('\n') => {}
                Some(text) => found.push((path, text)),
                None if child.is_collection() => pending.push((path, child)),
                None => {}
            }
        }
    }
    found
}

pub fn text<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

pub fn locators(object: &Value) -> impl Iterator<Item = &str> {
    LOCATORS.into_iter().filter_map(|name| text(object, name))
}

/// Returns the locators that say where the object is, and so can be no other object's.
pub fn whole_locators(object: &Value) -> impl Iterator<Item = &str> {
    locators(object)
        .filter(|locator| locator.starts_with("arn:") || locator.matches('/').count() >= 3)
}

pub fn keys(path: &[PathStep]) -> impl DoubleEndedIterator<Item = &str> {
    path.iter().filter_map(|step| match step {
        PathStep::Key(key) => Some(key.as_str()),
        PathStep::Index(_) => None,
    })
}

/// Whether a locator has this text as a part of its own, and not within a word.
pub fn spells(locator: &str, part: &str) -> bool {
    locator.match_indices(part).any(|(at, _)| {
        !locator[..at].ends_with(char::is_alphanumeric)
            && !locator[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Returns the type's name without a version at its end, as `kubernetes_secret_v1` has.
pub fn unversioned(type_name: &str) -> &str {
    match type_name.rsplit_once("_v") {
        Some((name, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => name,
        _ => type_name,
    }
}

/// Whether an argument's name has the form of one that refers to an object, as `subnet_ids` has.
pub fn is_a_reference(argument: &str) -> bool {
    stem(argument) != argument.trim_end_matches('s')
}

/// Returns an argument's name without a plural and an ending such as `_name`.
fn stem(argument: &str) -> &str {
    let singular = argument.trim_end_matches('s');
    let stem = NAME_ENDINGS.iter().find_map(|ending| singular.strip_suffix(ending));
    stem.map_or(singular, |stem| stem.trim_end_matches('_'))
}

/// Whether the argument is called after this type, as `function_name` is after `aws_lambda_function`.
pub fn is_called_after(argument: &str, type_name: &str) -> bool {
    let ends_in_words =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('_'));
    let (stem, type_name) =
        (stem(argument).trim_end_matches('s'), unversioned(type_name).trim_end_matches('s'));
    let kind = type_name.split_once('_').map_or(type_name, |(_, kind)| kind);
    !stem.is_empty() && (ends_in_words(type_name, stem) || ends_in_words(stem, kind))
}

/// Whether the value at this path is the object's own name.
pub fn is_own_name(type_name: &str, object: &Value, path: &[PathStep]) -> bool {
    match Vec::from_iter(keys(path))[..] {
        ["name" | "identifier"] | ["metadata", "name"] => true,
        // A provider offers to draw a name from a prefix only where it has to be unique.
        [argument]
            if argument.ends_with("_name")
                && object.get(&format!("{argument}_prefix")).is_some() =>
        {
            true
        }
        [argument] => {
            path.len() == 1 && !argument.ends_with("arn") && is_called_after(argument, type_name)
        }
        _ => false,
    }
}

pub fn own_names<'a>(type_name: &str, object: &'a Value) -> Vec<Text<'a>> {
    let mut all = texts(object);
    all.retain(|(path, _)| is_own_name(type_name, object, path));
    all.sort_by_key(|(path, _)| keys(path).next_back() != Some("name"));
    all
}

/// Whether each new object of this type is a further revision under the same name.
pub fn is_a_revision(type_name: &str, object: &Value) -> bool {
    type_name.ends_with("_version")
        || object.get("revision").is_some_and(|number| number.as_number().is_some())
}

pub fn are_in_different_places(a: &Value, b: &Value, among: &[&str]) -> bool {
    among.iter().any(|name| text(a, name).zip(text(b, name)).is_some_and(|(a, b)| a != b))
}

/// The name that a new object has in common with an old one.
pub struct SharedName {
    pub path: Vec<PathStep>,
    /// Whether the service's own locator is made of it, so that two such objects cannot exist.
    pub is_unique: bool,
}

/// Returns the arguments that name an old object: those that its locators spell, and its own name.
pub fn naming_parts<'a>(type_name: &str, old: &'a Value) -> Vec<Text<'a>> {
    let mut parts = texts(old);
    parts.retain(|(path, part)| {
        is_own_name(type_name, old, path) || locators(old).any(|locator| spells(locator, part))
    });
    parts
}

/// Returns the name by which a planned object would be the same as an old one to the service.
/// `is_written` says whether the new object's block sets an argument.
pub fn shared_name(
    type_name: &str,
    old: &Value,
    new: &Value,
    is_written: impl Fn(&str) -> bool,
) -> Option<SharedName> {
    if is_a_revision(type_name, old) || are_in_different_places(old, new, &PLACES) {
        return None;
    }
    let planned = |path: &[PathStep]| new.at(path).and_then(Value::as_str);
    let mut parts = naming_parts(type_name, old);
    // What the provider computes, such as the account's number, is no argument.
    parts.retain(|(path, _)| {
        planned(path).is_some() || keys(path).take(1).any(|key| key == "name" || is_written(key))
    });
    let is_kept = |(path, part): &Text| planned(path) == Some(part);
    let is_within_a_name = |part: &str| {
        parts.iter().any(|name| {
            is_kept(name) && is_own_name(type_name, old, &name.0) && name.1.contains(part)
        })
    };
    if parts.iter().any(|part| {
        !is_kept(part) && (is_own_name(type_name, old, &part.0) || !is_within_a_name(part.1))
    }) {
        return None;
    }
    parts.retain(is_kept);
    parts.sort_by_key(|(path, part)| {
        (!is_own_name(type_name, old, path), std::cmp::Reverse(part.len()))
    });
    let ends = |locator: &str| parts.iter().any(|(_, part)| locator.ends_with(part));
    let (path, _) = parts.first().filter(|(path, _)| {
        is_own_name(type_name, old, path) || text(old, "id").is_some_and(ends)
    })?;
    if whole_locators(old).next().is_none() {
        // Such an object may be named only within another, to which a changed argument refers.
        let refers_elsewhere = |(path, part): &Text| {
            let argument = keys(path).next().unwrap_or_default();
            is_a_reference(argument) && is_written(argument) && planned(path) != Some(part)
        };
        if texts(old).iter().any(refers_elsewhere) {
            return None;
        }
    }
    let is_unique = whole_locators(old).any(ends);
    Some(SharedName { path: path.clone(), is_unique })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns whether the name is surely unique, or `None` if the objects share no name.
    fn shared(type_name: &str, old: &str, new: &str) -> Option<bool> {
        let [old, new] = [old, new].map(|json| Value::parse_json(json).unwrap());
        shared_name(type_name, &old, &new, |name| new.get(name).is_some())
            .map(|name| name.is_unique)
    }

    #[test]
    fn a_name_is_surely_taken_only_if_the_whole_locator_ends_in_it() {
        let topic =
            r#"{"id": "arn:x:sns:r:1:jobs-eu", "name": "jobs-eu", "owner": "1", "tier": "eu"}"#;
        assert_eq!(shared("x_topic", topic, r#"{"name": "jobs-eu", "tier": "us"}"#), Some(true));
        assert_eq!(shared("x_topic", topic, r#"{"name": "jobs-us", "tier": "eu"}"#), None);
        assert_eq!(shared("x_topic", topic, r#"{"tier": "eu"}"#), None, "the name is drawn anew");
        assert_eq!(
            shared("x_group", r#"{"id": "g-1f", "name": "web"}"#, r#"{"name": "web"}"#),
            Some(false)
        );
    }

    #[test]
    fn a_document_is_no_name_and_what_a_prefix_can_make_is_one() {
        let policy = r#"{"id": "p-1", "policy": "{}"}"#;
        assert_eq!(shared("x_policy", policy, r#"{"policy": "{}"}"#), None);
        let pair = r#"{"id": "p-1", "key_name": "deploy", "key_name_prefix": ""}"#;
        assert_eq!(shared("x_key_pair", pair, r#"{"key_name": "deploy"}"#), Some(false));
    }

    #[test]
    fn a_name_is_free_under_another_parent_in_another_place_and_for_a_revision() {
        let subnet = r#"{"id": "/s/1/nets/a/subnets/web", "name": "web", "net": "a"}"#;
        assert_eq!(shared("x_subnet", subnet, r#"{"name": "web", "net": "a"}"#), Some(true));
        assert_eq!(shared("x_subnet", subnet, r#"{"name": "web", "net": "b"}"#), None);
        let grant = r#"{"id": "read", "statement": "read", "function_name": "a"}"#;
        assert_eq!(
            shared("x_grant", grant, r#"{"statement": "read", "function_name": "a"}"#),
            Some(false)
        );
        assert_eq!(
            shared("x_grant", grant, r#"{"statement": "read", "function_name": "b"}"#),
            None
        );
        assert_eq!(
            shared("x_disk", r#"{"name": "d", "zone": "a"}"#, r#"{"name": "d", "zone": "b"}"#),
            None
        );
        assert_eq!(
            shared("x_task", r#"{"id": "t", "name": "t", "revision": 3}"#, r#"{"name": "t"}"#),
            None
        );
    }

    #[test]
    fn an_argument_is_called_after_a_type_by_whole_words() {
        for (argument, type_name, expected) in [
            ("function_name", "aws_lambda_function", true),
            ("roles", "aws_iam_role", true),
            ("vpc_security_group_ids", "aws_security_group", true),
            ("filename", "local_file", true),
            ("namespace", "kubernetes_namespace_v1", true),
            ("event_bus_name", "aws_cloudwatch_event_bus", true),
            ("db_subnet_group_name", "aws_security_group", false),
            ("name", "aws_iam_role", false),
            ("bucket", "aws_s3_bucket_policy", false),
        ] {
            assert_eq!(is_called_after(argument, type_name), expected, "{argument}");
        }
    }
}
