//! Plans whose steps wait for each other.

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::NodeIndex;

use super::order::{ApplyOrder, Step};
use super::{Details, Finder};
use crate::chain::{ApplyStep, HazardKind, Note, Work};
use crate::objects::ObjectId;

/// Returns one shortest loop through each knot of the graph, with the object whose
/// `create_before_destroy` closes it. The loop starts at that object's delete.
fn loops(order: &ApplyOrder) -> Vec<(ObjectId, Vec<NodeIndex>)> {
    let graph = &order.graph;
    let shortest_loop = |mut knot: Vec<NodeIndex>| {
        knot.sort();
        // A late delete closes a loop only by waiting for an early one, by way of some write.
        let is_early = |step: NodeIndex| {
            knot.binary_search(&step).is_ok()
                && matches!(graph[step], Step::Delete(id) if !order.deleted_last.contains(&id))
        };
        let early = knot.iter().copied().find(|step| is_early(*step))?;
        let path = |from, is_goal: &dyn Fn(NodeIndex) -> bool| {
            let cost = |edge: petgraph::graph::EdgeReference<()>| {
                u32::from(graph[petgraph::visit::EdgeRef::target(&edge)] != Step::Junction)
            };
            astar(graph, from, is_goal, cost, |_| 0).map(|(_, steps)| steps)
        };
        let late_one = |step: NodeIndex| match graph[step] {
            Step::Delete(id) if knot.binary_search(&step).is_ok() && !is_early(step) => Some(id),
            _ => None,
        };
        let late = *path(early, &|step| late_one(step).is_some())?.last()?;
        let there = path(late, &is_early)?;
        let back = path(*there.last()?, &|step| step == late)?;
        Some((late_one(late)?, [&there[..there.len() - 1], &back[..back.len() - 1]].concat()))
    };
    kosaraju_scc(graph)
        .into_iter()
        .filter(|knot| knot.len() > 1)
        .filter_map(shortest_loop)
        .collect()
}

fn phrase(ApplyStep { address, action }: ApplyStep) -> String {
    let doing = match action {
        Work::Create => "creating",
        Work::Update => "updating",
        Work::Read => "reading",
        Work::Delete => "deleting",
    };
    format!("{doing} {address}")
}

impl Finder<'_> {
    /// Returns whether the plan has a cycle.
    pub(super) fn find_cycles(&mut self, order: &ApplyOrder) -> bool {
        let found = loops(order);
        for (id, steps) in &found {
            let objects = self.objects;
            let object = &objects[*id];
            let steps = Vec::from_iter(steps.iter().map(|step| order.graph[*step]));
            let mut phrases = steps.iter().filter_map(|step| step.described(objects)).map(phrase);
            let first = phrases.next().unwrap_or_default();
            let rest = Vec::from_iter(phrases.chain([first.clone()])).join(", which waits for ");
            let hop = |step: &Step| match step {
                Step::Write(id) | Step::Delete(id) => Some(self.hop(&objects[*id])),
                Step::Junction => None,
            };
            let mut hops = Vec::from_iter(steps.iter().filter_map(hop));
            hops.dedup();
            let address = &object.address;
            let origin = self.origin_of_order(object);
            let details = Details {
                uncertain: false,
                text: format!(
                    "The plan can never be applied: {first} waits for {rest}. The loop closes because {address} {origin}."
                ),
                remedy: format!(
                    "apply in two steps: first only the change to {address}, and then the rest"
                ),
                hops,
            };
            self.add(*id, HazardKind::Cycle, object, details);
        }
        if found.is_empty() && !order.of_unknown_order.is_empty() {
            self.note_possible_cycles();
        }
        !found.is_empty()
    }

    fn note_possible_cycles(&mut self) {
        let order = ApplyOrder::of(self.objects, self.dependencies, true);
        for (id, _) in loops(&order) {
            let text = "if it was applied with create_before_destroy, the plan has a cycle. Plan JSON \
                        does not record that, and the saved plan does";
            self.found.notes.insert(id, Note::from(text));
        }
    }
}
