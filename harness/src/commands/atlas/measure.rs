//! Observes a selection of cells on some engines, in packs and in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use tfprobe_results::Shard;
use tfprobe_session::engine::Engine;
use tfprobe_session::{Lab, in_parallel};
use tfprobe_system::error::{Error, ErrorKind, Result, bail};
use tfprobe_system::files;
use tfprobe_system::progress::{self, plural};
use tfprobe_system::sync::lock;

use super::cells::{Atlas, Cell, CellSet};
use super::pack::{Pack, packs};
use super::resume::PartialAtlas;

/// Writes `atlas.json` into `folder`, going on from what an interrupted run left there.
pub fn measure(
    lab: &Lab,
    engines: &[Engine],
    (set, mut cells): (CellSet, Vec<Cell>),
    shard: Option<Shard>,
    parallel: usize,
    folder: &Path,
) -> Result<Atlas> {
    let names = cells
        .iter()
        .map(ToString::to_string)
        .chain(engines.iter().map(|engine| engine.id.to_string()));
    let selection = files::digest(names.collect::<Vec<_>>().join("\n"));
    if let Some(Shard { index, count }) = shard {
        // Shards are split by setup, so that no two shards pay for creating the same one.
        let setups: BTreeSet<_> = cells.iter().map(|cell| cell.setup()).collect();
        let ours: BTreeSet<_> = setups.into_iter().skip(index - 1).step_by(count).collect();
        cells.retain(|cell| ours.contains(&cell.setup()));
    }
    if cells.is_empty() {
        bail!("this shard has no cell");
    }

    let partial = PartialAtlas::open(set, folder)?;
    let mut packs: Vec<_> = engines
        .iter()
        .flat_map(|engine| {
            let left = cells.iter().copied().filter(|cell| !partial.has(&engine.id, cell));
            packs(engine, left, parallel.div_ceil(engines.len()))
        })
        .collect();
    packs.sort_by_key(|pack| std::cmp::Reverse(pack.cells()));
    let (total, left) = (cells.len() * engines.len(), packs.iter().map(Pack::cells).sum::<usize>());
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
    let (partial, tenths_noted) = (Mutex::new(partial), AtomicU64::new(0));
    let ran = in_parallel(&packs, parallel, |pack| {
        pack.run(lab, |found| {
            bar.inc(found.len() as u64);
            lock(&partial).add(&pack.engine().id, found)
        })?;
        let tenth = 10 * bar.position() / left as u64;
        if !progress::has_bars() && tenths_noted.fetch_max(tenth, Ordering::Relaxed) < tenth {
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
        set,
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
    files::commit_together(folder, [atlas.stage(&folder.join("atlas.json"))?])?;
    partial.close();
    Ok(atlas)
}
