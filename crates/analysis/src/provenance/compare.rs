//! Compares what the source gives with what a plan holds.

use tfprobe_model::Value;

use super::traced::{Shape, Traced};
use crate::stack::with_stack;

/// Whether a provider could have stored `value` as `stored`. It may add attributes of its own, keep
/// a list as a set, convert a scalar, and write a string another way. What we cannot compute fits
/// anything.
pub fn fits(value: &Traced, stored: &Value) -> bool {
    if fits_in_order(value, stored) {
        return true;
    }
    let (Some(all), Some(stored)) = (value.collection(), stored.items()) else { return false };
    let mut left: Vec<_> = stored.iter().collect();
    let mut take =
        |item: &Traced| left.iter().position(|it| fits(item, it)).map(|at| left.remove(at));
    all.len() == stored.len() && all.items.iter().all(|item| take(item).is_some())
}

/// The same, with each item of a list at its own index.
pub fn fits_in_order(value: &Traced, stored: &Value) -> bool {
    match (&value.shape, stored.items()) {
        _ if stored.is_unknown() => true,
        (Shape::Opaque(_, Some(parts)), _) => {
            stored.as_str().is_none_or(|text| has_parts(text, parts))
        }
        (Shape::Opaque(..) | Shape::Unknown(_) | Shape::Failed(_), _) => true,
        (Shape::Scalar(scalar, _), _) => scalar.is_null() || is_same_scalar(scalar, stored),
        // A single nested block is a list in one syntax and an object in the other.
        (Shape::Many(all), Some(items)) if all.has_keys() => {
            matches!(items, [only] if fits(value, only))
        }
        (Shape::Many(all), None) if !all.has_keys() && stored.entries().is_some() => {
            matches!(&all.items[..], [only] if fits(only, stored))
        }
        (Shape::Many(all), Some(items)) => {
            all.len() == items.len() && all.items.iter().zip(items).all(|(a, b)| fits(a, b))
        }
        (Shape::Many(all), None) => {
            let mut entries = all.keys.iter().zip(&all.items);
            entries.all(|(key, it)| fits(it, stored.get(key).unwrap_or(Value::MISSING)))
                && (all.has_keys() || all.len() == 0)
        }
    }
}

/// Whether `text` could have come from a template, in which `None` stands for anything.
fn has_parts(text: &str, parts: &[Option<String>]) -> bool {
    let runs = parts.split(Option::is_none);
    let runs: Vec<String> =
        runs.map(|run| run.iter().flatten().map(String::as_str).collect()).collect();
    let [first, middle @ .., last] = &runs[..] else { return true };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.iter().fold(inner, |rest, run| Some(rest?.split_once(run)?.1)).is_some()
}

fn is_same_scalar(given: &Value, stored: &Value) -> bool {
    if let Some(stored) = stored.as_number() {
        // A provider keeps a fraction as a machine float.
        let given = given.convert(&tfprobe_model::Type::Number).unwrap_or_default();
        return given
            .as_number()
            .is_some_and(|it| it == stored || !it.is_integer() && it.to_f64() == stored.to_f64());
    }
    let [a, b] = [given, stored].map(|it| Traced::from(it).to_text().unwrap_or_default());
    let document = |text: &str| Value::parse_json(text).ok().filter(|it| it.entries().is_some());
    a == b || a.lines().eq(b.lines()) || document(&a).is_some_and(|a| Some(a) == document(&b))
}

/// The one part of a template that alone accounts for its text having been `old`, if there is one.
pub fn part_that_differs(value: &Traced, old: &str) -> Option<Traced> {
    let parts = value.parts();
    let texts: Vec<_> = parts.iter().map(|it| it.earlier().to_text()).collect::<Option<_>>()?;
    let left_by = |at: usize| {
        let rest = texts[..at].iter().try_fold(old, |rest, it| rest.strip_prefix(it))?;
        texts[at + 1..].iter().try_rfold(rest, |rest, it| rest.strip_suffix(it))
    };
    let mut candidates = (0..parts.len()).filter_map(|at| Some((&parts[at], left_by(at)?)));
    let (part, old) = candidates.next().filter(|_| candidates.next().is_none())?;
    Some(with_stack(|| part_that_differs(part, old)).unwrap_or_else(|| part.clone()))
}
