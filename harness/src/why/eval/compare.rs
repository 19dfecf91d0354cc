//! Compares what the source gives with what a plan holds.

use std::rc::Rc;

use serde_json::Value as Json;

use super::value::{Form, Shape, Value};

/// Whether a provider could have stored `value` as `stored`. It may add attributes of its own, keep
/// a list as a set, and write a string another way. What we cannot compute fits anything.
pub fn fits(value: &Value, stored: &Json) -> bool {
    if fits_in_order(value, stored) {
        return true;
    }
    let (Some(all), Json::Array(stored)) = (value.collection(), stored) else { return false };
    let mut left: Vec<_> = stored.iter().collect();
    let mut take =
        |item: &Value| left.iter().position(|it| fits(item, it)).map(|at| left.remove(at));
    all.len() == stored.len() && all.items.iter().all(|item| take(item).is_some())
}

/// The same, with each item of a list at its own index.
pub fn fits_in_order(value: &Value, stored: &Json) -> bool {
    match (&value.shape, stored) {
        (Shape::Opaque(_, Some(parts)), Json::String(text)) => has_parts(text, parts),
        (Shape::Opaque(..) | Shape::Unknown(_) | Shape::Failed | Shape::Null, _) => true,
        // A single nested block is a list in one syntax and an object in the other.
        (Shape::Many(all), Json::Array(items)) if all.form == Form::Map => {
            matches!(&items[..], [only] if fits(value, only))
        }
        (Shape::Many(all), Json::Object(_)) if all.form != Form::Map => {
            matches!(&all.items[..], [only] if fits(only, stored))
        }
        (Shape::Many(all), Json::Array(items)) => {
            all.len() == items.len() && all.items.iter().zip(items).all(|(a, b)| fits(a, b))
        }
        (Shape::Many(all), _) => {
            all.keys.iter().zip(&all.items).all(|(k, it)| fits(it, &stored[k]))
                && (all.form == Form::Map || all.len() == 0)
        }
        (Shape::Number(number), _) if stored.is_number() => stored.as_f64() == Some(*number),
        _ => {
            let stored = Value::from(stored).as_text().unwrap_or_default();
            value.as_text().is_some_and(|text| is_same_text(&text, &stored))
        }
    }
}

/// Whether `text` could have come from a template, in which `None` stands for anything.
fn has_parts(text: &str, parts: &[Option<Rc<str>>]) -> bool {
    let runs = parts.split(Option::is_none);
    let runs: Vec<String> =
        runs.map(|run| run.iter().flatten().map(|it| &**it).collect()).collect();
    let [first, middle @ .., last] = &runs[..] else { return true };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.iter().fold(inner, |rest, run| Some(rest?.split_once(run)?.1)).is_some()
}

fn is_same_text(a: &str, b: &str) -> bool {
    let document = |text: &str| serde_json::from_str::<Json>(text).ok().filter(Json::is_object);
    a == b || a.lines().eq(b.lines()) || document(a).is_some_and(|a| Some(a) == document(b))
}

/// The one part of a template that alone accounts for its text having been `old`, if there is one.
pub fn part_that_differs(value: &Value, old: &str) -> Option<Value> {
    let parts = value.parts();
    let texts: Vec<_> = parts.iter().map(|it| it.earlier().as_text()).collect::<Option<_>>()?;
    let left_by = |at: usize| {
        let rest = texts[..at].iter().try_fold(old, |rest, it| rest.strip_prefix(&**it))?;
        texts[at + 1..].iter().try_rfold(rest, |rest, it| rest.strip_suffix(&**it))
    };
    let mut candidates = (0..parts.len()).filter_map(|at| Some((&parts[at], left_by(at)?)));
    let (part, old) = candidates.next().filter(|_| candidates.next().is_none())?;
    Some(part_that_differs(part, old).unwrap_or_else(|| part.clone()))
}
