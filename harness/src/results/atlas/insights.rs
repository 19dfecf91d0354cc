//! What follows from the cells: rules, traps and differences between engines.

use std::collections::BTreeMap;

use super::cell::Cell;
use super::file::Atlas;
use super::observed::Observed;
use super::rules::{Rule, learn};
use crate::error::Result;
use crate::results::{EngineId, engine_ranges};

pub struct Insights {
    pub rules: Vec<Rule>,
    /// For each cell that is not safe on every engine, the nearest that is.
    pub nearest_safe: BTreeMap<Cell, Cell>,
    pub traps: Vec<Group>,
    /// Cells under `create_before_destroy` or `prevent_destroy`, which do not claim to stop a change.
    pub guarded_losses: Vec<Group>,
    pub differences: Vec<EngineDifference>,
}

/// Cells that fare alike for the same reason.
pub struct Group {
    pub about: String,
    pub outcome: String,
    /// The plainest first.
    pub cells: Vec<Cell>,
}

pub struct EngineDifference {
    pub group: Group,
    /// Each engine whose outcome is not that of its version before, or for the oldest Terraform
    /// that of the oldest OpenTofu.
    pub first: Vec<String>,
}

impl Atlas {
    /// The downstream's outcome; by engine, if they differ.
    pub fn label(&self, outcomes: &[Observed]) -> String {
        if outcomes
            .iter()
            .all(|it| (it.outcome, &it.error) == (outcomes[0].outcome, &outcomes[0].error))
        {
            return outcomes.first().map(ToString::to_string).unwrap_or_default();
        }
        let all: Vec<_> = self.engines.iter().collect();
        let mut groups = BTreeMap::<_, Vec<&EngineId>>::new();
        outcomes
            .iter()
            .zip(&all)
            .for_each(|(it, engine)| groups.entry(it.to_string()).or_default().push(engine));
        groups
            .iter()
            .map(|(outcome, engines)| format!("{outcome} on {}", engine_ranges(engines, &all)))
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn first_to_differ(&self, outcomes: &[Observed]) -> Vec<String> {
        let before = |index: usize| {
            if self.engines[index - 1].name == self.engines[index].name { index - 1 } else { 0 }
        };
        let differs =
            |index: &usize| outcomes[*index].to_string() != outcomes[before(*index)].to_string();
        (1..outcomes.len()).filter(differs).map(|index| self.engines[index].to_string()).collect()
    }
}

fn grouped<'a>(
    cells: impl Iterator<Item = &'a (Cell, String)>,
    about: impl Fn(Cell) -> String,
) -> Vec<Group> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    cells.for_each(|(cell, label)| {
        groups.entry((about(*cell), label.clone())).or_default().push(*cell)
    });
    let mut groups: Vec<_> = groups
        .into_iter()
        .map(|((about, outcome), cells)| Group { about, outcome, cells })
        .collect();
    groups.sort_by_key(|group| (group.cells[0].dependent, group.cells[0].situation));
    groups
}

impl Insights {
    pub fn of(atlas: &Atlas) -> Result<Self> {
        let labelled: Vec<_> =
            atlas.cells.iter().map(|(cell, outcomes)| (*cell, atlas.label(outcomes))).collect();
        let is_safe = |cell: &Cell| atlas.cells[cell].iter().all(Observed::is_safe);
        let is_ignoring =
            |cell: &Cell| cell.dependent.guard().lifecycle.starts_with("ignore_changes");
        let is_unguarded = |cell: &Cell| cell.dependent.guard().lifecycle.is_empty();
        let unsafe_cells = || labelled.iter().filter(|(cell, _)| !is_safe(cell));

        let traps = unsafe_cells().filter(|(cell, _)| {
            is_ignoring(cell) || is_unguarded(cell) && cell.dependent.link().only_orders
        });
        let traps = grouped(traps, |cell| {
            format!(
                "{}, {}",
                cell.link_words(),
                if is_ignoring(&cell) { "despite ignore_changes" } else { "and no reference" }
            )
        });
        let losses = unsafe_cells().filter(|(cell, _)| !is_ignoring(cell) && !is_unguarded(cell));
        let disputed = labelled
            .iter()
            .filter(|(cell, _)| !atlas.first_to_differ(&atlas.cells[cell]).is_empty());
        let difference = |group: Group| EngineDifference {
            first: atlas.first_to_differ(&atlas.cells[&group.cells[0]]),
            group,
        };
        Ok(Self {
            rules: learn(&labelled)?,
            nearest_safe: nearest_safe(atlas),
            traps,
            guarded_losses: grouped(losses, |cell| cell.dependent.guard().words.to_owned()),
            differences: grouped(disputed, |cell| cell.link_words().to_owned())
                .into_iter()
                .map(difference)
                .collect(),
        })
    }
}

/// Looks only among cells of the same situation, which the user does not choose. The guard is the
/// smallest step, then the link, then the argument, which the provider mostly dictates.
fn nearest_safe(atlas: &Atlas) -> BTreeMap<Cell, Cell> {
    const COSTS: [usize; 6] = [0, 0, 3, 5, 4, 2];
    let all: Vec<_> = atlas
        .cells
        .iter()
        .map(|(cell, outcomes)| (*cell, cell.coordinates(), outcomes.iter().all(Observed::is_safe)))
        .collect();
    let mut nearest = BTreeMap::new();
    for same in all.chunk_by(|a, b| a.0.situation == b.0.situation) {
        for (cell, from, _) in same.iter().filter(|(.., is_safe)| !is_safe) {
            let distance = |to: &[usize; 6]| {
                (2..COSTS.len())
                    .filter(|axis| from[*axis] != to[*axis])
                    .map(|axis| COSTS[axis])
                    .sum::<usize>()
            };
            let safe =
                same.iter().filter(|(.., is_safe)| *is_safe).min_by_key(|(_, to, _)| distance(to));
            nearest.extend(safe.map(|(safe, ..)| (*cell, *safe)));
        }
    }
    nearest
}
