//! Divides cells into packs. The cells of a pack share one apply, and one worker observes them.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::EngineName;
use tfprobe_session::engine::Engine;
use tfprobe_session::{Lab, Needs, Session};
use tfprobe_system::error::Result;

use super::cells::propagation::{Dependent, PackingGroup, Situation};
use super::cells::{Cell, Observed};
use super::dependent_pack::DependentPack;
use super::edit_pack::EditPack;

const SMALLEST_WORTH_A_WORKER: usize = 60;

pub(super) enum Pack<'a> {
    Dependents(DependentPack<'a>),
    Edit(EditPack<'a>),
}

impl Pack<'_> {
    pub fn engine(&self) -> &Engine {
        match self {
            Self::Dependents(pack) => pack.engine,
            Self::Edit(pack) => pack.engine,
        }
    }

    pub fn cells(&self) -> usize {
        match self {
            Self::Dependents(pack) => pack.wanted.values().map(BTreeSet::len).sum(),
            Self::Edit(pack) => pack.cells.len(),
        }
    }

    pub fn run(
        &self,
        lab: &Lab,
        record: impl FnMut(Vec<(Cell, Observed)>) -> Result<()>,
    ) -> Result<()> {
        let work = |session: &mut Session| match self {
            Self::Dependents(pack) => pack.run(session, record),
            Self::Edit(pack) => pack.run(session, record),
        };
        lab.with_session("atlas", self.engine(), &Needs::default(), lab.known_secrets(), work)
            .into_result()
    }
}

/// A launch costs as much as about twenty cells, which argues for large packs. Terraform rewrites
/// its whole state after each resource that it creates, which argues for small ones.
fn largest_pack(engine: &Engine) -> usize {
    if engine.id.name == EngineName::Tofu { 400 } else { 250 }
}

/// The packs are small enough to keep `workers` busy.
pub(super) fn packs(
    engine: &Engine,
    cells: impl Iterator<Item = Cell>,
    workers: usize,
) -> Vec<Pack<'_>> {
    let mut groups = BTreeMap::<PackingGroup, BTreeMap<Dependent, Vec<Situation>>>::new();
    let mut edits = BTreeMap::<_, Vec<_>>::new();
    for cell in cells {
        match cell {
            Cell::Propagation(cell) => {
                let group = groups.entry(cell.dependent.packing_group()).or_default();
                group.entry(cell.dependent).or_default().push(cell.situation);
            }
            Cell::Refactoring(cell) => edits.entry(cell.edit).or_default().push(cell),
        }
    }
    let mut packs =
        Vec::from_iter(edits.into_values().map(|cells| Pack::Edit(EditPack { engine, cells })));
    let dependents: usize = groups.values().map(BTreeMap::len).sum();
    let largest = dependents.div_ceil(workers).clamp(SMALLEST_WORTH_A_WORKER, largest_pack(engine));
    for group in groups.into_values().map(Vec::from_iter) {
        for members in group.chunks(group.len().div_ceil(group.len().div_ceil(largest))) {
            let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
            for (position, (_, situations)) in members.iter().enumerate() {
                for situation in situations {
                    wanted.entry(*situation).or_default().insert(position);
                }
            }
            let dependents = members.iter().map(|(dependent, _)| *dependent).collect();
            packs.push(Pack::Dependents(DependentPack { engine, dependents, wanted }));
        }
    }
    packs
}
