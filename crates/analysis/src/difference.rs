//! Finds the difference inside a JSON string, a set, or base64 or other long text.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use similar::{DiffTag, TextDiff};
use tfprobe_model::{PathStep, Value};

use crate::chain::{Difference, Layer, Part, PartChange, Spelling};
use crate::text::path_text;

/// A longer value would not help to recognise the change. It is left out and never cut, since a
/// piece of a secret would not be recognised as one.
pub const MAX_SHOWN: usize = 120;
const MAX_PARTS: usize = 5;
/// Shorter words, such as `test`, are valid base64 by chance.
const SHORTEST_BASE64: usize = 12;
/// Two texts that take longer than this to compare are compared coarsely.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the object or array that a string holds as JSON.
pub fn json_document(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| Value::parse_json(text).ok()).flatten()
}

fn from_base64(text: &str) -> Option<String> {
    let decoded = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
    let is_text =
        decoded.chars().all(|character| !character.is_control() || character.is_whitespace());
    (text.len() >= SHORTEST_BASE64 && is_text).then_some(decoded)
}

/// Whether a value is null, empty, or a map of such values.
fn is_hollow(value: &Value) -> bool {
    value.is_blank() || value.entries().is_some_and(|all| all.values().all(is_hollow))
}

/// Whether two values differ at most in how they write what is empty, or in how they lay out JSON.
pub fn says_the_same(a: &Value, b: &Value) -> bool {
    let part = |value: &'_ Value, key| value.get(key).unwrap_or(Value::MISSING).clone();
    match (a.entries().zip(b.entries()), a.items().zip(b.items()), a.as_str().zip(b.as_str())) {
        _ if a.has_same_content(b) || is_hollow(a) && is_hollow(b) => true,
        (Some((ours, theirs)), ..) => {
            ours.keys().chain(theirs.keys()).all(|key| says_the_same(&part(a, key), &part(b, key)))
        }
        (_, Some((a, b)), _) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| says_the_same(a, b))
        }
        (.., Some((a, b))) => {
            json_document(a).zip(json_document(b)).is_some_and(|(a, b)| a.has_same_content(&b))
        }
        _ => false,
    }
}

/// Returns the difference inside two values, or `None` where showing the values themselves is
/// clearer.
pub fn between(old: &Value, new: &Value) -> Option<Difference> {
    let mut found = Difference::default();
    match (old.as_str().zip(new.as_str()), old.items().zip(new.items())) {
        _ if new.is_unknown() || old.has_same_content(new) => return None,
        _ if is_hollow(old) && is_hollow(new) => found.only = Some(Spelling::Emptiness),
        (Some((old, new)), _) => in_text(old, new, &mut found),
        (_, Some(_)) => {
            found.within.push(Layer::Set);
            in_value(old, new, &mut Vec::new(), &mut found.parts);
            if found.parts.is_empty() && !new.has_unknown() && !says_the_same(old, new) {
                found.only = Some(Spelling::Order);
            }
        }
        _ if old.depth() + new.depth() > 0 => in_value(old, new, &mut Vec::new(), &mut found.parts),
        _ => return None,
    }
    // A flag that only one side has is often a default which the provider filled in.
    let is_flag = |part: &Part| {
        part.change != PartChange::Changed && part.old.iter().chain(&part.new).any(Json::is_boolean)
    };
    found.parts.sort_by_key(is_flag);
    found.more = found.parts.len().saturating_sub(MAX_PARTS);
    found.parts.truncate(MAX_PARTS);
    (found.only.is_some() || !found.parts.is_empty()).then_some(found)
}

fn in_text(old: &str, new: &str, found: &mut Difference) {
    if found.within.is_empty()
        && let Some((old, new)) = from_base64(old).zip(from_base64(new))
    {
        found.within.push(Layer::Base64);
        return in_text(&old, &new, found);
    }
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n") {
        found.only = Some(Spelling::LineEnds);
    } else if let Some((old, new)) = json_document(old).zip(json_document(new)) {
        found.within.push(Layer::Json);
        in_value(&old, &new, &mut Vec::new(), &mut found.parts);
        found.only = if !found.parts.is_empty() {
            None
        } else if old.has_same_content(&new) {
            Some(Spelling::Formatting)
        } else if says_the_same(&old, &new) {
            Some(Spelling::Emptiness)
        } else {
            Some(Spelling::Order)
        };
    } else if old.split_whitespace().eq(new.split_whitespace()) {
        found.only = Some(Spelling::WhiteSpace);
    } else if !found.within.is_empty() || old.contains('\n') || new.contains('\n') {
        found.within.push(Layer::Text);
        found.parts = in_lines(old, new);
    } else if old.len() > MAX_SHOWN && old.eq_ignore_ascii_case(new) {
        found.only = Some(Spelling::LetterCase);
    }
}

fn in_lines(old: &str, new: &str) -> Vec<Part> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new);
    let mut parts = Vec::new();
    for (tag, before, after) in diff.ops().iter().map(|operation| operation.as_tag_tuple()) {
        let length = if tag == DiffTag::Equal { 0 } else { before.len().max(after.len()) };
        for offset in 0..length {
            let [was, is] = [&before, &after].map(|range| range.clone().nth(offset));
            let line = is.or(was).map(|at| format!("line {}", at + 1));
            let [was, is] =
                [was.map(|at| old[at]), is.map(|at| new[at])].map(|line| line.map(Value::from));
            parts.push(part(line, was.as_ref(), is.as_ref()));
        }
    }
    parts
}

fn part(at: Option<String>, old: Option<&Value>, new: Option<&Value>) -> Part {
    let change = match (old, new) {
        (None, _) => PartChange::Added,
        (_, None) => PartChange::Removed,
        _ => PartChange::Changed,
    };
    let shown = |value: Option<&Value>| {
        let value = without_blanks(value?);
        (!value.has_unknown() && value.to_string().len() <= MAX_SHOWN).then(|| value.to_json())
    };
    Part { change, at, old: shown(old), new: shown(new) }
}

/// Returns a value without the attributes that are empty, or that the provider has yet to compute.
fn without_blanks(value: &Value) -> Value {
    match value.entries() {
        Some(all) => {
            let kept = all
                .iter()
                .filter(|(_, attribute)| !is_hollow(attribute) && !attribute.is_unknown());
            Value::object(kept.map(|(key, attribute)| (key, without_blanks(attribute))))
        }
        None => value.map_children(without_blanks),
    }
}

fn in_value(old: &Value, new: &Value, path: &mut Vec<PathStep>, parts: &mut Vec<Part>) {
    if new.is_unknown() || says_the_same(old, new) {
        return;
    }
    let is_both =
        |test: fn(&Value) -> bool| [old, new].iter().all(|side| test(side) || side.is_null());
    if is_both(|value| value.entries().is_some()) {
        let steps: BTreeSet<_> =
            old.children().chain(new.children()).map(|child| child.0).collect();
        for step in steps {
            let [old, new] = [old, new].map(|side| side.child(&step).unwrap_or(Value::MISSING));
            path.push(step);
            in_value(old, new, path, parts);
            path.pop();
        }
    } else if is_both(|value| value.items().is_some()) {
        let [gone, come] = [unmatched(old, new), unmatched(new, old)];
        let is_edited = gone.len() == come.len() && come.iter().all(|item| item.1.depth() > 0);
        if is_edited {
            for ((_, old), (step, new)) in gone.into_iter().zip(come) {
                path.push(step);
                in_value(old, new, path, parts);
                path.pop();
            }
            return;
        }
        let at = path_text(path).map(|path| format!("an item of {path}"));
        parts.extend(gone.iter().map(|item| part(at.clone(), Some(item.1), None)));
        parts.extend(come.iter().map(|item| part(at.clone(), None, Some(item.1))));
    } else {
        let [old, new] = [old, new].map(|side| Some(side).filter(|value| !value.is_null()));
        parts.push(part(path_text(path), old, new));
    }
}

/// Returns the items of `list` that `other` does not have as often.
fn unmatched<'a>(list: &'a Value, other: &Value) -> Vec<(PathStep, &'a Value)> {
    // What the provider computes in one member, it computes in all.
    let members = list.children().chain(other.children()).flat_map(|item| item.1.children());
    let computed: BTreeSet<_> =
        members.filter(|attribute| attribute.1.is_unknown()).map(|attribute| attribute.0).collect();
    let content = |item: &Value| match item.entries() {
        Some(all) => {
            let kept =
                all.iter().filter(|entry| !computed.contains(&PathStep::Key(entry.0.clone())));
            without_blanks(&Value::object(kept.map(|(key, attribute)| (key, attribute.clone()))))
                .to_string()
        }
        None => item.to_string(),
    };
    let mut left = HashMap::<_, usize>::new();
    other.children().for_each(|(_, item)| *left.entry(content(item)).or_default() += 1);
    let mut take =
        |item| left.get_mut(&content(item)).filter(|count| **count > 0).map(|count| *count -= 1);
    list.children().filter(|(_, item)| take(item).is_none()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(old: Json, new: Json) -> Vec<String> {
        between(&(&old).into(), &(&new).into()).map(|it| it.lines()).unwrap_or_default()
    }

    fn encoded(text: &str) -> Json {
        BASE64_STANDARD.encode(text).into()
    }

    #[test]
    fn json_is_compared_by_content() {
        let old = r#"[{"env":["a","b"],"essential":true,"image":"app:1","mounts":[]}]"#;
        assert_eq!(
            lines(old.into(), r#"[{"image":"app:2","env":["b","a"]}]"#.into()),
            [
                r#"in the JSON, [0].image: "app:1" → "app:2""#,
                "in the JSON, [0].essential is removed: true"
            ]
        );
        let only = |new: &str| lines(r#"{"a":[1,2]}"#.into(), new.into());
        assert_eq!(only(r#"{ "a": [1, 2] }"#), ["in the JSON, only the formatting differs"]);
        assert_eq!(only(r#"{"a":[2,1]}"#), ["in the JSON, only the order differs"]);
        assert_eq!(only(r#"{"a":[1,2,3]}"#), ["in the JSON, an item of a is added: 3"]);
    }

    #[test]
    fn text_is_compared_by_line_inside_base64_too() {
        let script = "#!/bin/sh\necho one\n";
        assert_eq!(
            lines(encoded(script), encoded("#!/bin/sh\necho two\nexit\n")),
            [
                r#"in the base64 text, line 2: "echo one" → "echo two""#,
                r#"in the base64 text, line 3 is added: "exit""#
            ]
        );
        assert_eq!(
            lines(script.into(), script.replace('\n', "\r\n").into()),
            ["only the line ends differ (CRLF and LF)"]
        );
        assert_eq!(lines(script.into(), script.trim().into()), ["only white space differs"]);
        assert_eq!(
            lines(encoded(r#"{"size": 10}"#), encoded(r#"{"size": 20}"#)),
            ["in the base64 JSON, size: 10 → 20"]
        );
    }

    #[test]
    fn the_members_of_a_set_are_matched_by_content() {
        assert_eq!(
            lines(json!(["b", "c"]), json!(["a", "b"])),
            [r#"a member is removed: "c""#, r#"a member is added: "a""#]
        );
        let rule = |port: u16| json!({ "port": port, "note": "" });
        assert_eq!(
            lines(json!([rule(22), rule(80)]), json!([rule(80), rule(443)])),
            ["[1].port: 22 → 443"]
        );
    }

    #[test]
    fn short_values_and_long_lines_are_left_alone() {
        assert!(lines("test".into(), "prod".into()).is_empty());
        let long = |end: &str| format!("a\n{}{end}", "x".repeat(MAX_SHOWN)).into();
        assert_eq!(lines(long("1"), long("2")), ["line 2 changes"]);
        assert_eq!(lines(json!([]), json!([1, 2, 3, 4, 5, 6, 7]))[MAX_PARTS], "and 2 more");
    }
}
