//! Sets what the source gives an argument beside the plan's difference in it, leaf by leaf.

use serde_json::Value as Json;
use tfprobe_provider_stub::cluster::{FieldPath, Segment};

use super::remedies;
use super::tracer::{Subject, Tracer, path_text, shown};
use crate::results::{Cause, Effect, Hop};
use crate::why::eval::{Remark, Shape, Value, fits, fits_in_order};
use crate::why::graph::NodeId;
use crate::why::objects::Sides;
use crate::why::source::{Expr, Reference};

/// A longer value would not help to recognise the change.
const MAX_SHOWN: usize = 120;

/// A part of an argument that differs.
pub(super) struct Leaf<'a> {
    pub path: Vec<Segment>,
    pub value: Value,
    pub sides: Sides<'a>,
    /// Upstream changes account for the whole list around it, whose items may have moved.
    is_accounted_for: bool,
}

impl Hop {
    pub(super) fn with_values(self, old: &Json, new: &Json, sides: &Sides) -> Self {
        let is_short = |it: &Json| {
            !it.is_object() && !it.is_array() && it.as_str().is_none_or(|it| it.len() <= MAX_SHOWN)
        };
        let shows = is_short(old) && is_short(new) && !sides.has_secret();
        Self { values: shows.then(|| [old.clone(), new.clone()]), ..self }
    }
}

impl<'a> Subject<'a> {
    /// The argument that `path` is in, and the rest of the path. An output has only its value.
    pub fn argument<'p>(&self, path: &'p [Segment]) -> Option<(&'a Expr, &'p [Segment])> {
        match path.split_first() {
            _ if self.object.is_output() => Some((self.block?.get("value")?, path)),
            Some((Segment::Key(name), rest)) => {
                Some((self.block?.settings().find(|it| it.0 == name)?.1, rest))
            }
            _ => None,
        }
    }

    pub fn configures(&self, path: &[Segment]) -> bool {
        self.argument(path).is_some()
    }

    /// The entry of `ignore_changes` that covers `path` or a part of it.
    pub fn ignoring(&self, path: &[Segment]) -> Option<String> {
        let entries = self.block?.listed("lifecycle.ignore_changes").iter();
        let covers = |entry: &Reference| {
            entry.word(0) == "all"
                || entry.steps.iter().zip(path).all(|(ours, theirs)| ours == theirs)
        };
        path_text(&entries.filter_map(Expr::as_reference).find(covers)?.steps)
    }
}

/// A single nested block is a list in one syntax and an object in the other.
fn aligned(value: Value, planned: &Json) -> Value {
    match value.collection().map(|all| (all.len(), all.keys.len())) {
        Some((1, 0)) if planned.is_object() => value.child(&Segment::Index(0)),
        Some((_, 1..)) if planned.is_array() => Value::list([value]),
        _ => value,
    }
}

/// Goes down to where the plan differs: along `wanted` first, and then everywhere.
fn find_leaves<'a>(mut at: Leaf<'a>, wanted: &[Segment], found: &mut Vec<Leaf<'a>>) {
    let sides = at.sides;
    if !sides.differs() {
        return;
    }
    if !sides.has_unknown() {
        // The engine knew more than we do, from the refinements of an unknown value.
        at.value = at.value.settled();
    }
    at.value = aligned(at.value, sides.after);
    let is_list = sides.after.is_array();
    let is_open = !sides.is_secret
        && (sides.after.is_object() && sides.before.is_object()
            || is_list && sides.before.is_array()
            || sides.before.is_null() && sides.steps().first().is_some())
        && (at.value.collection().is_some() || at.value.is_opaque())
        && (!is_list || fits_in_order(&at.value, sides.after));
    if !is_open {
        return found.push(at);
    }
    at.is_accounted_for |= is_list && at.value.is_changed() && fits(&at.value.earlier(), sides.old);
    let (before, steps) = (found.len(), sides.steps());
    let only = wanted.first().filter(|step| steps.contains(step));
    for step in steps.iter().filter(|step| only.is_none_or(|only| only == *step)) {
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
    /// Whether the provider and not the source gives it its planned value.
    fn is_computed(&self) -> bool {
        matches!(self.value.shape, Shape::Null | Shape::Failed)
            && !self.value.is_changed()
            && (!self.sides.after.is_null() || self.sides.is_unknown())
    }
}

impl Tracer<'_> {
    fn leaves<'s>(&self, it: &Subject<'s>, wanted: &[Segment]) -> Vec<Leaf<'s>> {
        let all = it.object.sides;
        let starts: Vec<_> = match wanted.first() {
            _ if it.object.is_output() => vec![Vec::new()],
            Some(name) => vec![vec![name.clone()]],
            None => all.steps().into_iter().map(|name| vec![name]).collect(),
        };
        let mut found = Vec::new();
        for path in starts.into_iter().filter(|path| all.at(path).differs()) {
            let value = match it
                .argument(&path)
                .map(|(expr, _)| (expr, self.evaluator.evaluate(expr, &it.scope)))
            {
                // The engine did evaluate it, so the failure is ours.
                Some((expr, value)) if value.is_failed() => self.evaluator.vaguely(expr, &it.scope),
                Some((_, value)) => value,
                None => Shape::Null.into(),
            };
            let (sides, rest) = (all.at(&path), wanted.get(path.len()..).unwrap_or_default());
            find_leaves(Leaf { path, value, sides, is_accounted_for: false }, rest, &mut found);
        }
        found
    }

    /// Hops for the differences at `path` that the source sets.
    pub(super) fn configured(&mut self, it: &Subject, path: &[Segment]) -> Vec<NodeId> {
        let leaves = self.leaves(it, path);
        leaves
            .iter()
            .filter(|leaf| !leaf.is_computed())
            .flat_map(|leaf| self.leaf(it, leaf))
            .collect()
    }

    /// The same for several paths. If the source sets none of the differences, then an argument was
    /// taken out and its default applies, or the value drifted.
    pub(super) fn changed_arguments(&mut self, it: &Subject, paths: &[FieldPath]) -> Vec<NodeId> {
        let mut hops = Vec::new();
        for path in paths {
            let mut own = self.configured(it, &path.0);
            if own.is_empty() {
                let leaves = self.leaves(it, &path.0);
                let telling = leaves.iter().filter(|leaf| {
                    !leaf.sides.is_unknown() || it.no_source().is_some() && !path.0.is_empty()
                });
                own = telling.flat_map(|leaf| self.leaf(it, leaf)).collect();
            }
            hops.extend(own);
        }
        hops
    }

    fn leaf(&mut self, it: &Subject, leaf: &Leaf) -> Vec<NodeId> {
        let Leaf { path, value, sides, .. } = leaf;
        let (argument, is_unknown) = (it.argument(path), sides.has_unknown());
        let mut hop = Hop {
            attribute: path_text(path),
            effect: Some(if is_unknown { Effect::Unknown } else { Effect::Changed }),
            ..it.hop()
        };
        hop.place = shown(argument.and_then(|(expr, rest)| expr.place_of(rest))).or(hop.place);
        let mut hops = Vec::new();
        if sides.old != sides.before && !it.object.sides.before.is_null() {
            let drifted = Hop { effect: Some(Effect::Changed), ..hop.clone() };
            hops.push(self.root(drifted.with_values(sides.old, sides.before, sides), Cause::Drift));
        }
        if !is_unknown {
            if sides.old == sides.after {
                return hops;
            }
            hop = hop.with_values(sides.old, sides.after, sides);
        }
        if let Some(entry) = it.ignoring(path).filter(|_| {
            it.object.replace_paths.iter().any(|it| it.0.first() == path.first())
                || !it.object.action.is_replace()
        }) {
            hop.notes.push(remedies::not_ignored(&entry, sides.is_unknown()));
        }
        if !is_unknown && !fits(value, sides.after) {
            hop.uncertain = true;
            hop.notes.push(
                "the source gives another value here than the plan has; either it has \
                            changed since the plan was made, or the provider rewrites the value"
                    .into(),
            );
        }

        let mut changes = value.all_changes();
        if is_unknown && !value.has_unknown() && !value.has_opaque() {
            let why =
                || Remark::Doubt("tfprobe finds this value known, and the engine does not".into());
            let mentioned =
                argument.map(|(expr, _)| self.evaluator.mentioned(expr, &it.scope).unknowns());
            changes = mentioned.unwrap_or_default().remark(why);
        }
        let cause = self.follow(&changes);
        hops.extend(cause.map(|cause| self.graph.hop(hop.clone(), [cause])));
        let is_edited = match cause {
            _ if leaf.is_accounted_for => false,
            None if is_unknown => {
                hops.extend(self.untraced(
                    it,
                    hop,
                    "nothing that tfprobe can see makes this unknown",
                ));
                return hops;
            }
            None => true,
            Some(_) => it.object.knows_old && !fits(&value.earlier(), sides.old),
        };
        if is_edited {
            hop.effect = Some(Effect::Changed);
            hops.extend(self.edited(it, leaf, hop));
        }
        hops
    }

    /// Why a data source gives another result. Unless `is_sure` that it does, only upstream
    /// changes to its arguments count.
    pub(super) fn read_again(
        &mut self,
        it: &Subject,
        path: &[Segment],
        is_sure: bool,
    ) -> Vec<NodeId> {
        let mut hops = Vec::new();
        for (name, expr) in it.block.iter().flat_map(|block| block.settings()) {
            let step = [Segment::Key(name.clone())];
            if it.object.knows_old {
                if !it.object.sides.at(&step).has_unknown() {
                    hops.extend(self.configured(it, &step));
                }
            } else if let Some(cause) =
                self.follow(&self.evaluator.evaluate(expr, &it.scope).settled().all_changes())
            {
                hops.push(
                    self.graph
                        .hop(Hop { effect: Some(Effect::Changed), ..it.hop_at(name) }, [cause]),
                );
            }
        }
        if hops.is_empty() && is_sure {
            hops = self.read_differently(it, path);
        }
        hops
    }
}
