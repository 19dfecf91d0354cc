//! Compares what the source gives with what a plan holds.

use std::collections::VecDeque;

use tfprobe_model::Value;

use super::traced::{Shape, TemplateParts, Traced};
use crate::difference::json_document;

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
        |item: &Traced| left.iter().position(|other| fits(item, other)).map(|at| left.remove(at));
    all.len() == stored.len() && all.items.iter().all(|item| take(item).is_some())
}

/// Whether the value [`fits`] with each item of a list at its own index.
pub fn fits_in_order(value: &Traced, stored: &Value) -> bool {
    match (&value.shape, stored.items()) {
        _ if stored.is_unknown() => true,
        (Shape::Opaque(_, TemplateParts { all: Some(parts), .. }), _) => {
            let texts = Vec::from_iter(parts.iter().map(Traced::to_text));
            stored.as_str().is_none_or(|text| has_parts(text, &texts))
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
            entries.all(|(key, item)| fits(item, stored.get(key).unwrap_or(Value::MISSING)))
                && (all.has_keys() || all.len() == 0)
        }
    }
}

/// Whether `text` could have come from a template, in which `None` stands for anything.
pub(super) fn has_parts(text: &str, parts: &[Option<String>]) -> bool {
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
        return given.as_number().is_some_and(|number| {
            number == stored || !number.is_integer() && number.to_f64() == stored.to_f64()
        });
    }
    let [a, b] = [given, stored].map(|side| Traced::from(side).to_text().unwrap_or_default());
    a == b
        || a.lines().eq(b.lines())
        || json_document(&a).zip(json_document(&b)).is_some_and(|(a, b)| is_same_document(&a, &b))
}

/// Whether a provider could have normalised the JSON document `given` to `stored`. It may sort a
/// list, write a list of one as its item, quote a number, and add or drop flags and empty values.
fn is_same_document(given: &Value, stored: &Value) -> bool {
    let is_default = |value: &Value| {
        value.is_blank()
            || value.as_bool().is_some()
            || value.as_number().is_some_and(|number| number.to_f64() == 0.)
    };
    match (given.entries(), stored.entries(), given.items(), stored.items()) {
        _ if given.is_blank() && stored.is_blank() => true,
        (Some(ours), Some(theirs), ..) => {
            let is_kept = |(key, part): (&String, &Value)| {
                theirs.get(key).map_or(is_default(part), |other| is_same_document(part, other))
            };
            ours.iter().all(is_kept)
                && theirs.iter().all(|(key, part)| ours.contains_key(key) || is_default(part))
        }
        (.., Some(ours), Some(theirs)) => {
            let mut left: VecDeque<_> = theirs.iter().collect();
            let mut take = |item| {
                left.iter()
                    .position(|other| is_same_document(item, other))
                    .map(|at| left.remove(at))
            };
            ours.len() == theirs.len() && ours.iter().all(|item| take(item).is_some())
        }
        (.., Some([only]), None) => is_same_document(only, stored),
        (.., None, Some([only])) => is_same_document(given, only),
        (None, None, None, None) => Traced::from(given).to_text() == Traced::from(stored).to_text(),
        _ => false,
    }
}

/// Whether the value [`fits`] if the provider may also change case, spaces and punctuation.
/// `West Europe` is stored as `westeurope`, and a host's name without its last dot.
pub fn fits_loosely(value: &Traced, stored: &Value) -> bool {
    let letters = |text: &str| {
        String::from_iter(
            text.to_lowercase().chars().filter(|character| character.is_alphanumeric()),
        )
    };
    let has_loosely =
        |item: &Traced| stored.items().into_iter().flatten().any(|other| fits_loosely(item, other));
    fits(value, stored)
        || match (value.to_text(), stored.as_str(), value.collection()) {
            (Some(ours), Some(theirs), _) => letters(&ours) == letters(theirs),
            (.., Some(all)) if all.has_keys() => (all.keys.iter().zip(&all.items))
                .all(|(key, item)| fits_loosely(item, stored.get(key).unwrap_or(Value::MISSING))),
            // A set drops what is repeated.
            (.., Some(all)) => {
                stored.items().is_some_and(|members| members.len() <= all.len() && all.len() > 0)
                    && all.items.iter().all(has_loosely)
            }
            _ => false,
        }
}
