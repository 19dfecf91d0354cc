//! What must finish while a replaced object is absent.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;

use super::order::{ApplyOrder, Step};
use crate::chain::Absence;
use crate::objects::{ObjectId, Objects};

/// An absence names at most this many steps, and counts the rest.
const MAX_STEPS: usize = 8;

/// One bit for each object that is followed in a pass over the graph.
type Mask = u128;

/// Finds the steps that each object's create waits for, and its delete does not.
pub fn absences(order: &ApplyOrder, objects: &Objects) -> HashMap<ObjectId, Absence> {
    let graph = &order.graph;
    let is_absent =
        |id: &&ObjectId| order.writes.contains_key(id) && !order.deleted_last.contains(id);
    let replaced = Vec::from_iter(order.deletes.keys().filter(is_absent).copied());
    let latest_first = Vec::from_iter(kosaraju_scc(graph).into_iter().flatten().rev());
    let mut found = HashMap::new();
    for batch in replaced.chunks(Mask::BITS as usize) {
        let mut before_create = vec![Mask::MIN; graph.node_count()];
        let mut before_delete = before_create.clone();
        for (bit, id) in batch.iter().enumerate() {
            before_create[order.writes[id].index()] |= 1 << bit;
            before_delete[order.deletes[id].index()] |= 1 << bit;
        }
        let mut absences = vec![Absence::default(); batch.len()];
        for step in &latest_first {
            let (create, delete) = (before_create[step.index()], before_delete[step.index()]);
            if create == 0 {
                continue;
            }
            for earlier in graph.neighbors(*step) {
                before_create[earlier.index()] |= create;
                before_delete[earlier.index()] |= delete;
            }
            let mut between = if graph[*step] == Step::Junction { 0 } else { create & !delete };
            while between != 0 {
                let bit = between.trailing_zeros() as usize;
                between &= between - 1;
                let absence = &mut absences[bit];
                if absence.until.len() == MAX_STEPS {
                    absence.more += 1;
                } else if graph[*step] != Step::Write(batch[bit]) {
                    absence.until.extend(graph[*step].described(objects));
                }
            }
        }
        found.extend(
            batch.iter().copied().zip(absences).filter(|(_, absence)| !absence.until.is_empty()),
        );
    }
    found
}
