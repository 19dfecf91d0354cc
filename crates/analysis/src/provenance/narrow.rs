//! Uses a value's old content to rule out the parts of it that are still the same.

use std::collections::BTreeSet;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use tfprobe_model::Value;

use super::candidates::Candidates;
use super::compare::{fits, has_parts};
use super::trace::Candidate;
use super::traced::Traced;

/// Everything that is nested deeper than this in a value stays a candidate.
const MAX_DEPTH: usize = 24;
/// The items of a longer list are matched by position only.
const MAX_MATCHED: usize = 200;

type Found = BTreeSet<Rc<Candidate>>;

impl Candidates {
    /// Returns the candidates that can account for `value` having been `old`.
    pub fn that_differ(&mut self, value: &Traced, old: &Value) -> Found {
        self.narrowed(value, old, 0)
    }

    fn all(&mut self, value: &Traced) -> Found {
        Found::clone(&self.of(&value.all_inputs()))
    }

    fn narrowed(&mut self, value: &Traced, old: &Value, depth: usize) -> Found {
        let found = match old.as_str() {
            _ if depth > MAX_DEPTH => None,
            Some(old) => self.in_text(value, old, depth + 1),
            None => self.in_collection(value, old, depth + 1),
        };
        found.unwrap_or_else(|| self.all(value))
    }

    fn in_text(&mut self, value: &Traced, old: &str, depth: usize) -> Option<Found> {
        let (parts, suspects) = match value.before_encoding() {
            Some(inner) => {
                (vec![inner.clone()], vec![(inner.clone(), Some(decoded(&inner, old)?))])
            }
            None => (value.parts(), parts_that_differ(&value.parts(), old)?),
        };
        // What chose this text over another, such as a condition, is in none of its parts.
        let mut found = self.all(value);
        for part in &parts {
            let own = self.of(&part.all_inputs());
            found.retain(|candidate| !own.contains(candidate));
        }
        for (part, old) in suspects {
            found.extend(match old {
                Some(old) => self.narrowed(&part, &old, depth),
                None => self.all(&part),
            });
        }
        Some(found)
    }

    fn in_collection(&mut self, value: &Traced, old: &Value, depth: usize) -> Option<Found> {
        let all = value.collection()?;
        let mut pairs = value.entries()?;
        if all.has_keys() != old.entries().is_some() || old.depth() == 0 && all.len() > 0 {
            return None;
        }
        let mut left: Vec<_> = old.children().collect();
        // A provider may sort a list, so an item that is there at any position is ruled out.
        if !all.has_keys() && left.len() <= MAX_MATCHED {
            pairs.retain(|(_, item)| {
                let was = item.earlier();
                let at = left.iter().position(|(_, other)| is_as_it_was(&was, other));
                at.map(|at| left.remove(at)).is_none()
            });
            if pairs.len() == left.len() {
                pairs.iter_mut().zip(&left).for_each(|(new, old)| new.0 = old.0.clone());
            } else {
                let mut found = Found::clone(&self.of(&value.key_inputs()));
                pairs.iter().for_each(|(_, item)| found.extend(self.all(item)));
                return Some(found);
            }
        }
        let mut found = Found::new();
        let mut has_other_keys = false;
        let steps: BTreeSet<_> = pairs.iter().map(|(step, _)| step.clone()).collect();
        let mut differs = false;
        for (step, item) in &pairs {
            let before = old.child(step);
            if !is_as_it_was(&item.earlier(), before.unwrap_or(Value::MISSING)) {
                (differs, has_other_keys) = (true, has_other_keys || before.is_none());
                found.extend(self.narrowed(item, before.unwrap_or(Value::MISSING), depth));
            }
        }
        // A provider adds flags and empty values of its own, which tell of no lost key.
        let is_telling = |part: &Value| !part.is_blank() && part.as_bool().is_none();
        has_other_keys |= left.iter().any(|(step, part)| !steps.contains(step) && is_telling(part));
        if has_other_keys || !differs {
            found.extend(self.of(&value.key_inputs()).iter().cloned());
        }
        (differs || has_other_keys || all.has_keys()).then_some(found)
    }
}

/// Whether a value is known to match `old`. Unlike [`fits`], this takes nothing on trust that is
/// null or cannot be computed.
fn is_as_it_was(value: &Traced, old: &Value) -> bool {
    let lost_a_key = |entries: &std::collections::BTreeMap<String, Value>| {
        let keys = value.collection().map_or(&[][..], |all| &all.keys);
        let is_lost = |(key, part): (&String, &Value)| {
            keys.binary_search(key).is_err() && part.as_str().is_some_and(|text| !text.is_empty())
        };
        entries.iter().any(is_lost)
    };
    !value.has_opaque()
        && (!value.is_null() || old.is_blank())
        && fits(value, old)
        && !old.entries().is_some_and(lost_a_key)
}

/// Returns what `old` was before `jsonencode` or `base64encode`.
fn decoded(inner: &Traced, old: &str) -> Option<Value> {
    if inner.collection().is_some() {
        return Value::parse_json(old).ok();
    }
    Some(String::from_utf8(BASE64_STANDARD.decode(old).ok()?).ok()?.into())
}

/// Returns the parts of a template that alone account for its text having been `old`, if that can
/// be told, each with what it was.
fn parts_that_differ(parts: &[Traced], old: &str) -> Option<Vec<(Traced, Option<Value>)>> {
    let texts: Vec<_> = parts.iter().map(|part| part.earlier().to_text()).collect();
    if texts.contains(&None) {
        let uncomputed = parts.iter().zip(&texts).filter(|(_, text)| text.is_none());
        let uncomputed = uncomputed.map(|(part, _)| (part.clone(), None));
        return has_parts(old, &texts).then(|| uncomputed.collect());
    }
    let texts: Vec<_> = texts.into_iter().flatten().collect();
    let left_by = |at: usize| {
        let rest = texts[..at].iter().try_fold(old, |rest, text| rest.strip_prefix(text))?;
        texts[at + 1..].iter().try_rfold(rest, |rest, text| rest.strip_suffix(text))
    };
    let mut fitting = (0..parts.len()).filter_map(|at| Some((at, left_by(at)?)));
    let (Some((at, was)), None) = (fitting.next(), fitting.next()) else { return None };
    // If its text is still there, something beside it may have been taken out instead.
    let is_still_there =
        !texts[at].is_empty() && (was.starts_with(&texts[at]) || was.ends_with(&texts[at]));
    (!is_still_there).then(|| vec![(parts[at].clone(), Some(was.into()))])
}
