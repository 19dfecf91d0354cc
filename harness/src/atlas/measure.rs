//! Observes a selection of cells on some engines, in packs and in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use tfprobe_model::EngineName;

use super::pack::Pack;
use super::resume::PartialAtlas;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::files;
use crate::progress::{self, plural};
use crate::results::Shard;
use crate::results::atlas::{Atlas, Cell, Dependent, PackingGroup};
use crate::run::{Runner, in_parallel};

/// A launch costs as much as about twenty cells, which argues for large packs. Terraform rewrites
/// its whole state after each resource that it creates, which argues for small ones.
fn largest_pack(engine: &Engine) -> usize {
    if engine.id.name == EngineName::Tofu { 400 } else { 250 }
}

/// Writes `atlas.json` into `folder`, going on from what an interrupted run left there.
pub fn measure(
    runner: &Runner,
    engines: &[Engine],
    mut cells: Vec<Cell>,
    shard: Option<Shard>,
    parallel: usize,
    folder: &Path,
) -> Result<Atlas> {
    let names = cells
        .iter()
        .map(ToString::to_string)
        .chain(engines.iter().map(|engine| engine.id.to_string()));
    let selection = files::sha256(names.collect::<Vec<_>>().join("\n"))[..16].to_owned();
    if let Some(Shard { index, count }) = shard {
        // Shards are split by dependent, so that no two shards pay for creating the same one.
        let dependents: BTreeSet<_> = cells.iter().map(|cell| cell.dependent).collect();
        let ours: BTreeSet<_> = dependents.into_iter().skip(index - 1).step_by(count).collect();
        cells.retain(|cell| ours.contains(&cell.dependent));
    }
    if cells.is_empty() {
        bail!("this shard has no cell");
    }

    let partial = PartialAtlas::open(folder)?;
    let mut packs: Vec<_> = engines
        .iter()
        .flat_map(|it| packs(it, &cells, &partial, parallel.div_ceil(engines.len())))
        .collect();
    let size = |pack: &Pack| pack.wanted.values().map(BTreeSet::len).sum::<usize>();
    packs.sort_by_key(|pack| std::cmp::Reverse(size(pack)));
    let (total, left) = (cells.len() * engines.len(), packs.iter().map(size).sum::<usize>());
    if left < total {
        progress::note(&format!("resuming: {} of {total} are already observed", total - left));
    }

    let bar = progress::count(
        &format!(
            "observing {} on {}",
            plural(cells.len(), "cell"),
            plural(engines.len(), "engine")
        ),
        left,
    );
    let partial = Mutex::new(partial);
    let ran = in_parallel(&packs, parallel, |pack| {
        pack.run(runner, |found| {
            bar.inc(found.len() as u64);
            partial.lock().unwrap_or_else(PoisonError::into_inner).add(&pack.engine.id, found)
        })?;
        if !progress::has_bars() {
            progress::note(&format!(
                "[{}/{left}] about {}s left",
                bar.position(),
                bar.eta().as_secs()
            ));
        }
        Ok(())
    });
    ran.map_err(|error| match error.kind {
        ErrorKind::Interrupted => error.help("run the same command again to go on from here"),
        _ => error,
    })?;

    let mut partial = partial.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut atlas = Atlas {
        engines: engines.iter().map(|it| it.id.clone()).collect(),
        cells: BTreeMap::new(),
        selection,
        shard,
    };
    for cell in cells {
        let outcomes =
            engines.iter().map(|engine| partial.observed.get_mut(&engine.id.sha256)?.remove(&cell));
        atlas.cells.insert(
            cell,
            outcomes
                .collect::<Option<_>>()
                .ok_or_else(|| Error::new(format!("{cell} was not observed")))?,
        );
    }
    crate::files::commit_together(folder, [atlas.stage(&folder.join("atlas.json"))?])?;
    partial.close();
    Ok(atlas)
}

/// Packs for the cells that are not yet observed; small enough to keep `workers` busy.
fn packs<'a>(
    engine: &'a Engine,
    cells: &[Cell],
    partial: &PartialAtlas,
    workers: usize,
) -> Vec<Pack<'a>> {
    const SMALLEST_WORTH_A_WORKER: usize = 60;
    let mut groups = BTreeMap::<PackingGroup, BTreeMap<Dependent, Vec<_>>>::new();
    for cell in cells.iter().filter(|cell| !partial.has(&engine.id, cell)) {
        groups
            .entry(cell.dependent.packing_group())
            .or_default()
            .entry(cell.dependent)
            .or_default()
            .push(cell.situation);
    }
    let dependents: usize = groups.values().map(BTreeMap::len).sum();
    let largest = dependents.div_ceil(workers).clamp(SMALLEST_WORTH_A_WORKER, largest_pack(engine));
    let mut packs = Vec::new();
    for group in groups.into_values().map(Vec::from_iter) {
        for members in group.chunks(group.len().div_ceil(group.len().div_ceil(largest))) {
            let mut pack = Pack {
                engine,
                dependents: members.iter().map(|(it, _)| *it).collect(),
                wanted: BTreeMap::new(),
            };
            for (position, (_, situations)) in members.iter().enumerate() {
                situations.iter().for_each(|situation| {
                    _ = pack.wanted.entry(*situation).or_default().insert(position)
                });
            }
            packs.push(pack);
        }
    }
    packs
}
