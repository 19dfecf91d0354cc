//! A value differs, and nothing upstream accounts for that. It was edited, or a variable, a file or
//! a data source in it changed, whose earlier values the plan does not record.

use tfprobe_model::PathStep;

use super::leaves::Leaf;
use super::remedies;
use super::tracer::{CauseTracer, Subject, path_text, shown};
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::provenance::{Leg, Origin, Route, Trace, Traced, part_that_differs};
use crate::source::place_of;
use crate::stack::with_stack;

const MAX_ORIGINS: usize = 5;

/// The first name on a route, with its place.
fn start_of(route: &Route, below: &[PathStep]) -> Option<String> {
    match &**route.0.as_ref()? {
        Leg::Then(first, _) => with_stack(|| start_of(first, below)),
        Leg::Into(route, step) => start_of(route, &[std::slice::from_ref(step), below].concat()),
        // Without the path, which may hold the keys of a sensitive map.
        Leg::Named { address, definition, place } => {
            let place = definition.as_ref().and_then(|it| place_of(it, below)).or(place.clone());
            Some(format!(
                "{address}{}",
                shown(place.as_ref()).map(|it| format!(" ({it})")).unwrap_or_default()
            ))
        }
    }
}

impl CauseTracer<'_> {
    pub(super) fn edited(&mut self, it: &Subject, leaf: &Leaf, mut hop: Hop) -> Vec<NodeId> {
        if self.siblings.has_shifted(self.values.objects, it.object, &leaf.path) {
            hop.notes.push(remedies::shifted());
            return self.rooted_in(it, &leaf.value, hop, Cause::ShiftedKey);
        }
        let whole = leaf.value.settled();
        let part = leaf.sides.last_applied.as_str().and_then(|old| part_that_differs(&whole, old));
        self.rooted_in(it, &part.unwrap_or(whole), hop, Cause::ChangedArgument)
    }

    /// Makes `hop` a root cause, or continues to the data sources that `value` comes from.
    pub(super) fn rooted_in(
        &mut self,
        it: &Subject,
        value: &Traced,
        mut hop: Hop,
        cause: Cause,
    ) -> Vec<NodeId> {
        if (self.is_edited)(&Hop { cause: Some(cause), ..hop.clone() }) {
            return vec![self.root(hop, cause)];
        }
        let strands = value.all_inputs().strands();
        let (mut reads, mut has_other_inputs) = (Vec::new(), false);
        for (source, strand) in &strands {
            match &**source {
                Origin::Unseen(why) => {
                    let why = format!("the cause may lie further up: {why}");
                    return self.untraced(it, hop, &why);
                }
                Origin::Attribute(..) => reads.push(strand.clone()),
                _ => {
                    has_other_inputs = true;
                    hop.origins.extend(start_of(&strand.route(), &[]));
                }
            }
        }
        if strands.is_empty() {
            hop.origins.extend(start_of(value.route(), &[]));
        }
        hop.origins.sort();
        hop.origins.dedup();
        hop.origins.truncate(MAX_ORIGINS);
        if it.no_source().is_some() && (value.has_opaque() || it.block.is_none()) {
            hop.uncertain = true;
            hop.notes.push("without the source, the cause may lie further up".into());
        }
        if reads.is_empty() {
            return vec![self.root(hop, cause)];
        }

        // A data source whose arguments change is the likely one.
        let objects = self.values.objects;
        let is_fed = |strand: &&Trace| {
            strand.strands().iter().any(|(source, _)| match &**source {
                Origin::Attribute(id, _) => {
                    let read = self.subject(*id);
                    let mut settings = read.block.iter().flat_map(|block| block.settings());
                    !objects[*id].knows_last_applied
                        && settings.any(|(_, expression)| {
                            self.values.evaluate(expression, &read.scope).is_changed()
                        })
                }
                _ => false,
            })
        };
        let fed: Vec<_> = reads.iter().filter(is_fed).cloned().collect();
        let mut hops = Vec::new();
        if fed.is_empty() && has_other_inputs || strands.len() > 1 {
            hop.uncertain = true;
            hop.notes.push("the plan does not say which of the values in this changed".into());
        }
        if fed.is_empty() && has_other_inputs {
            hops.push(self.root(hop.clone(), cause));
        }
        let read = self.follow(&Trace::any(if fed.is_empty() { reads } else { fed }));
        hops.push(self.graph.hop(Hop { origins: Vec::new(), ..hop }, read));
        hops
    }

    /// A data source's result differs, though nothing that the plan changes goes into it.
    pub(super) fn read_differently(&mut self, it: &Subject, path: &[PathStep]) -> Vec<NodeId> {
        let sides = it.object.sides.at(path);
        let mut hop = Hop { attribute: path_text(path), effect: Some(Effect::Changed), ..it.hop() };
        if it.object.knows_last_applied {
            hop.values = self.shown_values(it, path, [sides.last_applied, sides.planned]);
            return vec![self.root(hop, Cause::ChangedRead)];
        }
        hop.uncertain = true;
        hop.notes.push(
            "plan JSON does not hold what a data source gave before; a saved plan does".into(),
        );
        let settings = it.block.iter().flat_map(|block| block.settings());
        let arguments = Traced::tuple(
            settings.map(|(_, expression)| self.values.evaluate(expression, &it.scope)),
        );
        self.rooted_in(it, &arguments, hop, Cause::ChangedRead)
    }
}
