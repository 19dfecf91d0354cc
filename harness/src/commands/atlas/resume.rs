//! The cells observed so far, kept on disk so that an interrupted atlas can go on.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tfprobe_results::EngineId;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;
use tfprobe_system::progress::{self, plural};

use super::cells::{Cell, CellSet, DEFINITION, Observed};

/// A line is the definition, the engine's checksum, and some cells.
type Line = (String, String, Vec<(String, Observed)>);

pub(super) struct PartialAtlas {
    /// The cells that have been observed, by the engine's checksum.
    pub observed: HashMap<String, BTreeMap<Cell, Observed>>,
    definition: String,
    path: PathBuf,
    file: File,
}

impl PartialAtlas {
    pub fn open(set: CellSet, folder: &Path) -> Result<Self> {
        let (path, definition) = (folder.join("atlas.partial"), files::sha256(DEFINITION.concat()));
        let mut observed = HashMap::<_, BTreeMap<_, _>>::new();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.cannot("read", &path)?,
        };
        let (cells, mut damaged) = (LazyCell::new(|| set.cells_by_id()), 0);
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice::<Line>(line) {
                Ok((written_under, engine, found)) if written_under == definition => {
                    let known = found
                        .into_iter()
                        .filter_map(|(id, observed)| Some((*cells.get(&id)?, observed)));
                    observed.entry(engine).or_default().extend(known);
                }
                Ok(_) => {}
                // A kill can cut a line short. That loses no result, only the time that it took.
                Err(_) => damaged += 1,
            }
        }
        if damaged > 0 {
            let (name, lines) = (path.display(), plural(damaged, "damaged line"));
            progress::note(&format!("warning: {name} has {lines}; those cells are observed again"));
        }
        let file =
            OpenOptions::new().create(true).append(true).open(&path).cannot("write", &path)?;
        Ok(Self { observed, definition, path, file })
    }

    pub fn has(&self, engine: &EngineId, cell: &Cell) -> bool {
        self.observed.get(&engine.sha256).is_some_and(|cells| cells.contains_key(cell))
    }

    pub fn add(&mut self, engine: &EngineId, found: Vec<(Cell, Observed)>) -> Result<()> {
        let named: Vec<_> =
            found.iter().map(|(cell, observed)| (cell.to_string(), observed)).collect();
        let line = format!("\n{}", serde_json::json!([self.definition, engine.sha256, named]));
        self.observed.entry(engine.sha256.clone()).or_default().extend(found);
        self.file.write_all(line.as_bytes()).cannot("write", &self.path)
    }

    /// Once the atlas is written, the next run starts afresh.
    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_model::EngineName;

    use super::*;

    #[test]
    fn a_damaged_line_loses_only_its_own_cells_and_an_unreadable_file_is_an_error() {
        let (folder, cells) = (tempfile::tempdir().unwrap(), CellSet::Propagation.cells());
        let version = semver::Version::new(1, 11, 5);
        let engine = EngineId { name: EngineName::Tofu, version, sha256: "sum".to_owned() };
        let mut partial = PartialAtlas::open(CellSet::Propagation, folder.path()).unwrap();
        for cell in &cells[..2] {
            partial.add(&engine, vec![(*cell, Observed::failed(["é"]))]).unwrap();
        }
        // The cut falls inside the last accented letter, so the file is not even UTF-8.
        let text = fs::read_to_string(&partial.path).unwrap();
        fs::write(&partial.path, &text.as_bytes()[..=text.rfind('é').unwrap()]).unwrap();
        let resumed = PartialAtlas::open(CellSet::Propagation, folder.path()).unwrap();
        assert!(resumed.has(&engine, &cells[0]) && !resumed.has(&engine, &cells[1]));

        resumed.close();
        fs::create_dir(&partial.path).unwrap();
        let error = PartialAtlas::open(CellSet::Propagation, folder.path()).err().unwrap();
        assert!(error.to_string().starts_with("cannot read"), "{error}");
    }
}
