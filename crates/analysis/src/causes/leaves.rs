//! Finds the smallest parts of an argument that the plan changes, each with what the source gives it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use tfprobe_config::syntax::Expression;
use tfprobe_model::{PathStep, Value};

use super::subject::Subject;
use super::suspects::Suspects;
use crate::provenance::{
    CandidateKind, Inherited, MERGED, Traced, UsedProvider, ValueTracer, fits, fits_in_order,
};
use crate::sides::Sides;
use crate::text::path_text;

/// A part of an argument that differs.
pub(super) struct Leaf<'a> {
    pub path: Vec<PathStep>,
    pub value: Traced,
    pub sides: Sides<'a>,
    /// Whether upstream changes account for the whole list around this part. The list's items may
    /// have moved.
    pub is_accounted_for: bool,
    /// Whether the only unknown parts are those that the provider adds to what the source gives.
    pub has_computed_parts: bool,
    /// The setting of the provider block that the value comes from, if it comes from one.
    pub inherited: Option<Rc<Inherited>>,
}

/// Gives a single nested block the shape that the plan has for it. A single nested block is a list
/// in one syntax and an object in the other.
fn aligned(value: Traced, planned: &Value) -> Traced {
    match value.collection().map(|all| (all.len(), all.keys.len())) {
        Some((1, 0)) if planned.entries().is_some() => value.child(&PathStep::Index(0)),
        Some((_, 1..)) if planned.items().is_some() => Traced::tuple([value]),
        _ => value,
    }
}

/// Whether members come, go or move, so that comparing by position would pair unrelated ones.
fn has_other_members(at: &Leaf) -> bool {
    let (Some(old), Some(new)) = (at.sides.refreshed.items(), at.sides.planned.items()) else {
        return false;
    };
    let is_set = at.value.collection().is_some_and(|all| all.is_set());
    let differing = || old.iter().zip(new).filter(|(old, new)| !old.has_same_content(new));
    let has_moved = || {
        let gone: HashSet<_> = differing().map(|pair| pair.0.to_string()).collect();
        differing().any(|pair| gone.contains(&pair.1.to_string()))
    };
    let is_plain = !at.value.is_changed() && !at.value.has_opaque() && !at.sides.has_drifted();
    is_set && !at.sides.has_unknown() || is_plain && (old.len() != new.len() || has_moved())
}

/// Whether a leaf of `tags` or `tags_all` only repeats a difference in the other one.
fn is_echo(leaf: &Leaf, all: Sides) -> bool {
    let Some(PathStep::Key(name)) = leaf.path.first() else { return false };
    let Some(pair) = MERGED.iter().find(|merged| merged.own == name || merged.attribute == name)
    else {
        return false;
    };
    let [own, merged] =
        [pair.own, pair.attribute].map(|attribute| all.child(&PathStep::Key(attribute.into())));
    let here = if name == pair.own { own } else { merged };
    let keys = leaf.path.get(1).map_or_else(|| here.steps(), |key| [key.clone()].into());
    let is_own = |key: &PathStep| {
        let own = own.child(key);
        !own.planned.is_null() || !own.last_applied.is_null()
    };
    let is_repeated = |key: &PathStep| {
        if name == pair.own {
            let was = merged.child(key).last_applied;
            !is_own(key) && was.has_same_content(own.child(key).refreshed)
        } else {
            is_own(key) || merged.child(key).is_as_last_applied()
        }
    };
    let mut differing = keys.iter().filter(|key| here.child(key).differs()).peekable();
    let is_explained = name == pair.own || own.differs();
    !here.is_unknown() && is_explained && differing.peek().is_some() && differing.all(is_repeated)
}

/// Goes down to where the plan differs: along `wanted` first, and then everywhere.
fn find_leaves<'a>(
    mut at: Leaf<'a>,
    wanted: &[PathStep],
    is_resource: &dyn Fn(&Traced) -> bool,
    found: &mut Vec<Leaf<'a>>,
) {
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
    let is_reshaped = other_attribute(sides.last_applied, sides.planned).is_some();
    if !is_open || is_list && has_other_members(&at) || is_reshaped && is_resource(&at.value) {
        return found.push(at);
    }
    at.is_accounted_for |=
        is_list && at.value.is_changed() && fits(&at.value.earlier(), sides.last_applied);
    let before = found.len();
    let only = wanted.first().filter(|step| sides.has(step));
    for step in &only.map_or_else(|| sides.steps(), |only| [only.clone()].into()) {
        let path = [&at.path[..], std::slice::from_ref(step)].concat();
        let value = at.value.placed_child(step);
        let sides = sides.child(step);
        let below = Leaf { path, value, sides, inherited: at.inherited.clone(), ..at };
        find_leaves(below, only.map_or(&[], |_| &wanted[1..]), is_resource, found);
    }
    // No part differs where the difference is between null and a map that has only nulls.
    if found.len() == before && only.is_none() {
        return found.push(at);
    }
    if at.is_accounted_for
        && !found[before..].iter().any(|leaf| leaf.value.is_changed())
        && at.value.is_changed()
    {
        found.push(at);
    }
}

impl Leaf<'_> {
    /// Whether the part differs only because a replacement is planned anew, without
    /// `ignore_changes`. That does not hold for a wholly unknown map, nor for an item of a wholly
    /// unknown list.
    pub fn is_ignored(&self, subject: &Subject) -> bool {
        let holds = |entry: String| {
            let is_inside = Some(&entry) != path_text(&self.path).as_ref()
                && entry.starts_with(&path_text(&self.path).unwrap_or_default());
            entry == "all"
                || !(is_inside
                    || self.sides.is_unknown() && self.sides.refreshed.entries().is_some())
        };
        subject.object.action.is_replace() && subject.ignoring(&self.path).is_some_and(holds)
    }

    /// Whether the planned value comes from the provider and not from the source.
    pub fn is_computed(&self) -> bool {
        let value = &self.value;
        let sides = self.sides;
        // A `dynamic` block over nothing is as good as no block.
        let is_empty =
            value.collection().is_some_and(|all| all.len() == 0) && self.inherited.is_none();
        let is_unset =
            value.is_null() || value.is_failed() || is_empty && !sides.planned.is_blank();
        let is_filled_in =
            self.has_computed_parts && fits(value, sides.last_applied) && !sides.reverts_drift();
        (is_unset || is_filled_in) && !value.is_changed() && !sides.planned.is_null()
    }
}

pub(super) fn leaves<'s>(subject: &Subject<'s>, wanted: &[PathStep]) -> Vec<Leaf<'s>> {
    let all = subject.object.sides;
    let starts: Vec<_> = match wanted.first() {
        _ if subject.object.is_output() => vec![Vec::new()],
        Some(name) => vec![vec![name.clone()]],
        None => all.steps().into_iter().map(|name| vec![name]).collect(),
    };
    let is_resource = |value: &Traced| {
        let deciding = Suspects::among(subject.values, value.key_inputs()).found;
        deciding.iter().any(|input| matches!(input.kind, CandidateKind::Schema(_)))
    };
    let provider = OnceCell::new();
    let mut leaves = Vec::new();
    for path in starts.into_iter().filter(|path| all.at(path).differs()) {
        let sides = all.at(&path);
        let rest = wanted.get(path.len()..).unwrap_or_default();
        let written = subject.argument(&path).map(|(expression, _)| expression);
        let own = written.map_or(Traced::scalar(Value::NULL), |expression| {
            subject.values.argument(subject.id, expression, &subject.scope)
        });
        let provider = own.is_null().then(|| provider.get_or_init(|| subject.provider()));
        let inherited =
            provider.and_then(|used| taken_from(subject.values, used.as_ref()?, &path, sides));
        let value = inherited.as_ref().map_or(own, |from| from.value.clone());
        let whole = Leaf {
            path,
            value,
            sides,
            is_accounted_for: false,
            has_computed_parts: false,
            inherited,
        };
        let first = leaves.len();
        find_leaves(whole, rest, &is_resource, &mut leaves);
        if let Some(written) = written {
            leaves[first..].iter_mut().for_each(|leaf| as_stored(subject, written, leaf));
        }
    }
    leaves.retain(|leaf| !is_echo(leaf, all));
    leaves
}

/// Returns what the provider's block gives for an attribute, if that is what the plan has.
fn taken_from(
    values: &ValueTracer,
    provider: &UsedProvider,
    path: &[PathStep],
    sides: Sides,
) -> Option<Rc<Inherited>> {
    let [PathStep::Key(name)] = path else { return None };
    let from = values.inherited(provider, name)?;
    let value = &from.value;
    let is_planned = if MERGED.iter().any(|merged| merged.attribute == name) {
        !sides.is_unknown() || value.has_unknown()
    } else if sides.has_unknown() || value.has_unknown() {
        sides.has_unknown() && value.has_unknown()
    } else {
        value.as_scalar().is_some_and(|scalar| !scalar.is_null()) && fits(value, sides.planned)
    };
    is_planned.then(|| Rc::new(from))
}

/// Adjusts a leaf for what the provider makes of its value. The provider may add to the value, or
/// keep only a digest.
fn as_stored(subject: &Subject, written: &Expression, leaf: &mut Leaf) {
    let value = &leaf.value;
    let sides = leaf.sides;
    if sides.has_unknown() {
        leaf.has_computed_parts = !sides.is_unknown()
            && value.collection().is_some()
            && !value.has_unknown()
            && !value.has_opaque()
            && !subject.values.mentioned(written, &subject.scope).has_unknown();
    } else if value.as_scalar().is_some()
        && !fits(value, sides.planned)
        && let Some(digest) = subject.values.digested(value, sides.planned, &written.span)
    {
        leaf.value = digest;
    }
}

/// Returns an attribute that only one of two objects has, if their other attributes are much the
/// same.
pub(super) fn other_attribute(old: &Value, new: &Value) -> Option<String> {
    let (old, new) = old.entries().zip(new.entries())?;
    let common = old.keys().filter(|key| new.contains_key(*key)).count();
    let mut others = new.keys().chain(old.keys());
    let is_alike = common >= 3 && old.len() + new.len() - 2 * common <= common / 2 + 1;
    others.find(|key| is_alike && old.contains_key(*key) != new.contains_key(*key)).cloned()
}
