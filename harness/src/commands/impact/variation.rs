//! One way to change a variable, and the values to try for it in turn.

use std::cmp::Ordering;
use std::collections::VecDeque;

use tfprobe_model::{AttributePath, PathStep, Value};
use tfprobe_simulator::guess::{suggested_by, typed};

use super::stored::How;

/// One change, with the values to fall back on if the first is rejected.
#[derive(Clone, Debug)]
pub struct Variation {
    pub how: How,
    /// The part of the variable that changes.
    pub part: AttributePath,
    pub old: Value,
    /// What the part becomes, but for the value at `open`.
    template: Value,
    /// The path in `template` to the value that is being looked for.
    open: Vec<PathStep>,
    /// The values to put at `open`, with the next to try in front.
    pub candidates: VecDeque<Value>,
    aim: Aim,
}

/// Which values may take the place of a rejected one.
#[derive(Clone, Debug)]
pub enum Aim {
    /// Only the candidates that the variation began with.
    Exact,
    /// Any value of the type, since the whole part is a sample that was made up.
    Sample,
    /// Any value other than this one. A number has to lie on the given side of it.
    Unlike(Value, Option<Ordering>),
}

/// The value with another part at this path. Its collections lose their types, as in a file of variables.
pub fn with_part(value: &Value, path: &[PathStep], part: Value) -> Value {
    let Some((first, rest)) = path.split_first() else { return part };
    let changed = with_part(value.child(first).unwrap_or(Value::MISSING), rest, part);
    match first {
        PathStep::Key(key) => {
            let entries = value.entries().cloned().unwrap_or_default();
            Value::object(entries.into_iter().chain([(key.clone(), changed)]))
        }
        PathStep::Index(index) => {
            let mut items = value.items().unwrap_or_default().to_vec();
            items.splice(*index..items.len().min(index + 1), [changed]);
            Value::tuple(items)
        }
    }
}

pub fn joined(path: &[PathStep], step: PathStep) -> Vec<PathStep> {
    [path, &[step]].concat()
}

impl Variation {
    /// A variation that sets a part to exactly this value.
    pub fn to(how: How, part: &[PathStep], old: &Value, new: Value) -> Self {
        Self {
            how,
            part: AttributePath(part.to_vec()),
            old: old.clone(),
            template: Value::NULL,
            open: Vec::new(),
            candidates: [new].into(),
            aim: Aim::Exact,
        }
    }

    /// Makes this a search for the value at `open` in `template`, among those of `values` that suit the aim.
    pub fn seeking(
        self,
        template: Value,
        open: Vec<PathStep>,
        aim: Aim,
        values: impl Iterator<Item = Value>,
    ) -> Self {
        let mut variation = Self { template, open, aim, ..self };
        variation.candidates = values.filter(|value| variation.admits(value)).collect();
        variation
    }

    /// A variation that sets the whole variable to a value from `--set`.
    pub fn given(old: &Value, new: Value) -> Self {
        Self::to(How::Given, &[], old, new)
    }

    pub fn is_given(&self) -> bool {
        self.how == How::Given
    }

    fn admits(&self, value: &Value) -> bool {
        let Aim::Unlike(old, side) = &self.aim else { return !value.is_null() };
        let order = value.as_number().zip(old.as_number()).map(|(new, old)| new.cmp_exactly(old));
        !value.has_same_content(old) && (side.is_none() || order == *side)
    }

    /// The part's next new value. `None` when none is left.
    pub fn current(&self) -> Option<Value> {
        Some(with_part(&self.template, &self.open, self.candidates.front()?.clone()))
    }

    /// Drops the first values for as long as they are of no use.
    pub fn skip_while(&mut self, is_useless: impl Fn(Value) -> bool) {
        while self.current().is_some_and(&is_useless) {
            self.candidates.pop_front();
        }
    }

    /// Moves the search to the value that the error names and quotes. A sample object has several values
    /// that were made up, and the error may be about any of them.
    fn turn_to_what_is_named(&mut self, error: &str) {
        let (Aim::Sample, Some(current)) = (&self.aim, self.current()) else { return };
        let mut pending = vec![(Vec::new(), "", &current)];
        while let Some((path, name, value)) = pending.pop() {
            let is_named = !name.is_empty() && error.contains(name);
            if is_named
                && path != self.open
                && value.as_str().is_some_and(|text| error.contains(text))
            {
                (self.template, self.open, self.candidates) =
                    (current.clone(), path, [value.clone()].into());
                return;
            }
            let entries = value.entries().into_iter().flatten();
            pending.extend(entries.map(|(key, entry)| {
                (joined(&path, PathStep::Key(key.clone())), key.as_str(), entry)
            }));
            pending.extend(
                value
                    .items()
                    .and_then(<[_]>::first)
                    .map(|item| (joined(&path, PathStep::Index(0)), name, item)),
            );
        }
    }

    /// Drops the current value, and puts first those that the error suggests.
    pub fn reject(&mut self, error: &str) {
        self.turn_to_what_is_named(error);
        let Some(rejected) = self.candidates.pop_front() else { return };
        if matches!(self.aim, Aim::Exact) {
            return;
        }
        let text = rejected.as_str().map_or_else(|| rejected.to_string(), str::to_owned);
        let suggested = typed(suggested_by(error, &text), &rejected.ty());
        let is_new = |value: &Value| {
            self.admits(value) && !self.candidates.iter().take(1).any(|next| next == value)
        };
        let suggested = Vec::from_iter(suggested.into_iter().filter(is_new));
        self.candidates.retain(|it| !suggested.contains(it) && *it != rejected);
        suggested.into_iter().rev().for_each(|it| self.candidates.push_front(it));
    }
}
