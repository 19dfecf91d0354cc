//! Sets what the source gives an argument beside the plan's difference in it, leaf by leaf.

use tfprobe_config::syntax::Expression;
use tfprobe_model::{PathStep, Value};

use super::tracer::{CauseTracer, Subject, path_text};
use crate::provenance::{Traced, fits, fits_in_order};
use crate::sides::Sides;
use crate::source::Reference;

/// A part of an argument that differs.
pub(super) struct Leaf<'a> {
    pub path: Vec<PathStep>,
    pub value: Traced,
    pub sides: Sides<'a>,
    /// Upstream changes account for the whole list around it, whose items may have moved.
    pub is_accounted_for: bool,
}

impl<'a> Subject<'a> {
    /// The argument that `path` is in, and the rest of the path. An output has only its value.
    pub fn argument<'p>(&self, path: &'p [PathStep]) -> Option<(&'a Expression, &'p [PathStep])> {
        match path.split_first() {
            _ if self.object.is_output() => Some((self.block?.get("value")?, path)),
            Some((PathStep::Key(name), rest)) => {
                Some((self.block?.settings().find(|it| it.0 == name)?.1, rest))
            }
            _ => None,
        }
    }

    pub fn configures(&self, path: &[PathStep]) -> bool {
        self.argument(path).is_some()
    }

    /// The entry of `ignore_changes` that covers `path` or a part of it.
    pub fn ignoring(&self, path: &[PathStep]) -> Option<String> {
        let entries = self.block?.listed("lifecycle.ignore_changes").iter();
        let covers = |entry: &Reference| {
            entry.word(0) == "all"
                || entry.steps.iter().zip(path).all(|(ours, theirs)| ours == theirs)
        };
        path_text(&entries.filter_map(Reference::of).find(covers)?.steps)
    }
}

/// A single nested block is a list in one syntax and an object in the other.
fn aligned(value: Traced, planned: &Value) -> Traced {
    match value.collection().map(|all| (all.len(), all.keys.len())) {
        Some((1, 0)) if planned.entries().is_some() => value.child(&PathStep::Index(0)),
        Some((_, 1..)) if planned.items().is_some() => Traced::tuple([value]),
        _ => value,
    }
}

/// Goes down to where the plan differs: along `wanted` first, and then everywhere.
fn find_leaves<'a>(mut at: Leaf<'a>, wanted: &[PathStep], found: &mut Vec<Leaf<'a>>) {
    let sides = at.sides;
    if !sides.differs() {
        return;
    }
    if !sides.has_unknown() {
        // The engine knew more than we do, from the refinements of an unknown value.
        at.value = at.value.settled();
    }
    at.value = aligned(at.value, sides.planned);
    let is_list = sides.planned.items().is_some();
    let is_open = !sides.is_sensitive
        && (sides.planned.entries().is_some() && sides.refreshed.entries().is_some()
            || is_list && sides.refreshed.items().is_some()
            || sides.refreshed.is_null() && sides.planned.children().next().is_some())
        && (at.value.collection().is_some() || at.value.is_opaque())
        && (!is_list || fits_in_order(&at.value, sides.planned));
    if !is_open {
        return found.push(at);
    }
    at.is_accounted_for |=
        is_list && at.value.is_changed() && fits(&at.value.earlier(), sides.last_applied);
    let before = found.len();
    let only = wanted.first().filter(|step| sides.has(step));
    for step in &only.map_or_else(|| sides.steps(), |only| [only.clone()].into()) {
        let path = [&at.path[..], std::slice::from_ref(step)].concat();
        let below = Leaf { path, value: at.value.child(step), sides: sides.child(step), ..at };
        find_leaves(below, only.map_or(&[], |_| &wanted[1..]), found);
    }
    if at.is_accounted_for
        && !found[before..].iter().any(|leaf| leaf.value.is_changed())
        && at.value.is_changed()
    {
        found.push(at);
    }
}

impl Leaf<'_> {
    /// Whether it differs only because a replacement is planned anew, without `ignore_changes`. That
    /// does not hold for a wholly unknown map, nor for an item of a wholly unknown list.
    pub fn is_ignored(&self, it: &Subject) -> bool {
        let holds = |entry: String| {
            let is_inside = Some(&entry) != path_text(&self.path).as_ref()
                && entry.starts_with(&path_text(&self.path).unwrap_or_default());
            entry == "all"
                || !(is_inside
                    || self.sides.is_unknown() && self.sides.refreshed.entries().is_some())
        };
        it.object.action.is_replace() && it.ignoring(&self.path).is_some_and(holds)
    }

    /// Whether the provider and not the source gives it its planned value.
    pub fn is_computed(&self) -> bool {
        (self.value.is_null() || self.value.is_failed())
            && !self.value.is_changed()
            && !self.sides.planned.is_null()
    }
}

impl CauseTracer<'_> {
    pub(super) fn leaves<'s>(&self, it: &Subject<'s>, wanted: &[PathStep]) -> Vec<Leaf<'s>> {
        let all = it.object.sides;
        let starts: Vec<_> = match wanted.first() {
            _ if it.object.is_output() => vec![Vec::new()],
            Some(name) => vec![vec![name.clone()]],
            None => all.steps().into_iter().map(|name| vec![name]).collect(),
        };
        let mut found = Vec::new();
        for path in starts.into_iter().filter(|path| all.at(path).differs()) {
            let value =
                it.argument(&path).map_or(Traced::scalar(Value::NULL), |(expression, _)| {
                    self.values.argument(it.id, expression, &it.scope)
                });
            let (sides, rest) = (all.at(&path), wanted.get(path.len()..).unwrap_or_default());
            find_leaves(Leaf { path, value, sides, is_accounted_for: false }, rest, &mut found);
        }
        found
    }
}
