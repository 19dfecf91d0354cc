//! Shows that packing changed nothing: runs a sample of cells alone, through the ordinary runner.

use std::collections::BTreeMap;

use tfprobe_results::{Combination, Verdict};
use tfprobe_session::engine::Engine;
use tfprobe_session::{Lab, in_parallel};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Scratch;
use tfprobe_system::progress::{self, plural};

use super::cells::propagation::source::{DOWNSTREAM, UPSTREAM};
use super::cells::{Atlas, Cell, Observed, PlannedEntry};
use crate::cases::Job;
use crate::scenario::discover;

/// Takes cells in turn from each combination of outcome and guard, so that rare ones are met too.
fn sample(atlas: &Atlas, engine: usize, size: usize, seed: u64) -> Vec<Cell> {
    let mut shuffled: Vec<_> = atlas.cells.iter().collect();
    shuffled.sort_by_cached_key(|(cell, _)| {
        files::sha256(format!("{seed} {} {cell}", atlas.engines[engine]))
    });
    let mut taken = BTreeMap::<_, usize>::new();
    let turn = |(cell, outcomes): (&Cell, &'_ Vec<Observed>)| {
        let guard = cell.names().pop();
        let count = taken.entry((outcomes[engine].clone(), guard)).or_default();
        *count += 1;
        (*count, *cell)
    };
    let mut turns: Vec<_> = shuffled.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(size).map(|(_, cell)| cell).collect()
}

/// Returns how many cases ran, and a line for each that disagrees with the atlas.
pub fn verify(
    lab: &Lab,
    engines: &[Engine],
    atlas: &Atlas,
    size: usize,
    seed: u64,
    parallel: usize,
) -> Result<(usize, Vec<String>)> {
    let on = |index| sample(atlas, index, size, seed).into_iter().map(move |cell| (index, cell));
    let jobs: Vec<_> = (0..engines.len()).flat_map(on).collect();
    let bar = progress::count(&format!("running {} alone", plural(jobs.len(), "cell")), jobs.len());
    let compared = in_parallel(&jobs, parallel, |(index, cell)| {
        let (packed, engine) = (&atlas.cells[cell][*index], &engines[*index]);
        let alone = run_alone(lab, engine, *cell)
            .map_err(|error| error.context(format_args!("{cell} on {}", engine.id)))?;
        bar.inc(1);
        Ok((alone != *packed).then(|| {
            format!(
                "{cell} on {}: packed {}, alone {}",
                engine.id,
                packed.in_full(),
                alone.in_full()
            )
        }))
    })?;
    Ok((jobs.len(), compared.into_iter().flatten().collect()))
}

fn run_alone(lab: &Lab, engine: &Engine, cell: Cell) -> Result<Observed> {
    let scratch = Scratch::new()?;
    let folder = scratch.path().join("cell");
    cell.write_scenario(&folder)?;
    let scenarios = discover(&[folder])?;
    let matrix = Combination::new();
    let job = Job { experiment: &scenarios[0], matrix: &matrix, engine };
    let case = job.run(lab).ok_or_else(Error::interrupted)?.case;
    let Some(seen) = case
        .steps
        .last()
        .and_then(|step| step.observation.as_ref())
        .filter(|_| case.verdict == Verdict::Pass)
    else {
        bail!("{}", case.reason.unwrap_or_default());
    };
    let errors = seen.errors().map(|error| error.summary.as_str());
    match (cell, &seen.changes) {
        (Cell::Propagation(_), None) => Ok(Observed::failed(errors)),
        (Cell::Refactoring(_), None) => Ok(Observed::refused(errors)),
        (Cell::Propagation(_), Some(changes)) => {
            let downstream = changes.iter().filter(|it| it.address.name() == DOWNSTREAM);
            let upstream = changes.iter().find(|it| it.address.to_string() == UPSTREAM);
            Observed::planned(
                &Vec::from_iter(downstream.map(|change| change.action)),
                upstream.map(|change| change.action),
            )
        }
        (Cell::Refactoring(_), Some(changes)) => {
            Observed::refactored(&Vec::from_iter(changes.iter().map(|change| PlannedEntry {
                action: change.action,
                is_moved: change.moved_from.is_some(),
                is_imported: change.imported,
            })))
        }
    }
}
