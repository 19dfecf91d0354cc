//! `atlas.json`: writing it, and merging several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tfprobe_results::{EngineId, Shard, StoredFormat, check_shards, is_default};
use tfprobe_system::error::{Context, Result, bail};
use tfprobe_system::files;

use super::cell::{Cell, CellSet};
use super::observed::Observed;

const FORMAT: StoredFormat = StoredFormat { file_name: "atlas.json", version: 1 };

#[derive(Default)]
pub struct Atlas {
    pub set: CellSet,
    pub engines: Vec<EngineId>,
    /// Each cell's outcomes, in the order of `engines`.
    pub cells: BTreeMap<Cell, Vec<Observed>>,
    /// Identifies the cells and engines that were selected.
    pub selection: String,
    pub shard: Option<Shard>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u64,
    tfprobe: String,
    #[serde(default, skip_serializing_if = "is_default")]
    set: CellSet,
    selection: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    engines: Vec<EngineId>,
    cells: Vec<StoredCell>,
}

#[derive(Serialize, Deserialize)]
struct StoredCell {
    id: String,
    #[serde(flatten)]
    dimensions: BTreeMap<String, String>,
    /// The outcome on each engine, by `name@version`.
    outcomes: BTreeMap<String, Observed>,
}

fn key(engine: &EngineId) -> String {
    format!("{}@{}", engine.name, engine.version)
}

impl Atlas {
    /// Writes the file with one cell on each line.
    pub fn stage(&self, path: &Path) -> Result<files::Staged> {
        let (selection, engines) = (self.selection.clone(), self.engines.clone());
        let head = Stored {
            format: FORMAT.version,
            tfprobe: env!("CARGO_PKG_VERSION").to_owned(),
            set: self.set,
            selection,
            shard: self.shard,
            engines,
            cells: Vec::new(),
        };
        let line = |(cell, outcomes): (&Cell, &Vec<Observed>)| StoredCell {
            id: cell.to_string(),
            dimensions: self
                .set
                .dimensions()
                .iter()
                .map(|dimension| (*dimension).to_owned())
                .zip(cell.names())
                .collect(),
            outcomes: self.engines.iter().map(key).zip(outcomes.iter().cloned()).collect(),
        };
        files::Staged::new(path, |out| {
            files::write_json_lines(out, &head, self.cells.iter().map(line))
        })
    }

    /// Joins shards, and runs of the same cells on different engines.
    pub fn merge(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| Ok((path.display().to_string(), FORMAT.read::<Stored>(path)?));
        let parts: Vec<_> = paths.iter().map(read).collect::<Result<_>>()?;
        let set = parts.first().map(|(_, part)| part.set).unwrap_or_default();
        if let Some((file, other)) = parts.iter().find(|(_, part)| part.set != set) {
            bail!("{file} is of the set {}, and {} of the set {set}", other.set, parts[0].0);
        }
        check_shards(
            parts.iter().map(|(file, part)| (file.as_str(), part.selection.as_str(), part.shard)),
        )?;
        let mut engines: Vec<_> = parts.iter().flat_map(|(_, part)| part.engines.clone()).collect();
        engines.sort();
        engines.dedup_by_key(|engine| key(engine));

        let known = set.cells_by_id();
        let mut found = BTreeMap::<Cell, BTreeMap<String, Observed>>::new();
        for (file, part) in parts {
            for StoredCell { id, outcomes, .. } in part.cells {
                let cell = known
                    .get(&id)
                    .ok_or("a newer tfprobe wrote it")
                    .context(format_args!("{file} has the unknown cell {id}"))?;
                for (engine, observed) in outcomes {
                    if found.entry(*cell).or_default().insert(engine.clone(), observed).is_some() {
                        bail!("{file} has {id} on {engine}, and so has an earlier file");
                    }
                }
            }
        }
        let mut cells = BTreeMap::new();
        for (cell, mut outcomes) in found {
            let mut on = |engine| {
                outcomes
                    .remove(&key(engine))
                    .ok_or_else(|| engine.to_string())
                    .context(format_args!("no file has {cell} on this engine"))
            };
            cells.insert(cell, engines.iter().map(&mut on).collect::<Result<_>>()?);
        }
        Ok(Self { set, engines, cells, ..Self::default() })
    }
}
