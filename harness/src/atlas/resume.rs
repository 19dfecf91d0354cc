//! The cells observed so far, kept on disk so that an interrupted atlas can go on.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::files;
use crate::results::EngineId;
use crate::results::atlas::{Cell, DEFINITION, Observed};

/// A line is the definition, the engine's checksum, and some cells.
type Line = (String, String, Vec<(String, Observed)>);

pub(super) struct PartialAtlas {
    /// By the engine's checksum.
    pub observed: HashMap<String, BTreeMap<Cell, Observed>>,
    definition: String,
    path: PathBuf,
    file: File,
}

impl PartialAtlas {
    pub fn open(folder: &Path) -> Result<Self> {
        let (path, definition) = (folder.join("atlas.partial"), files::sha256(DEFINITION.concat()));
        let mut observed = HashMap::<_, BTreeMap<_, _>>::new();
        if let Ok(text) = fs::read_to_string(&path) {
            let cells = Cell::by_id();
            // A line that a kill cut short does not parse, and its cells are observed again.
            let lines = text.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok());
            for (_, engine, found) in lines.filter(|line| line.0 == definition) {
                observed
                    .entry(engine)
                    .or_default()
                    .extend(found.into_iter().filter_map(|(id, it)| Some((*cells.get(&id)?, it))));
            }
        }
        let file =
            OpenOptions::new().create(true).append(true).open(&path).cannot("write", &path)?;
        Ok(Self { observed, definition, path, file })
    }

    pub fn has(&self, engine: &EngineId, cell: &Cell) -> bool {
        self.observed.get(&engine.sha256).is_some_and(|cells| cells.contains_key(cell))
    }

    pub fn add(&mut self, engine: &EngineId, found: Vec<(Cell, Observed)>) -> Result<()> {
        let named: Vec<_> = found.iter().map(|(cell, it)| (cell.to_string(), it)).collect();
        let line = format!("\n{}", serde_json::json!([self.definition, engine.sha256, named]));
        self.observed.entry(engine.sha256.clone()).or_default().extend(found);
        self.file.write_all(line.as_bytes()).cannot("write", &self.path)
    }

    /// Once the atlas is written, the next run starts afresh.
    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}
