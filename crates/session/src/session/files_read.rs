//! The files that a session's plans have read with a function such as `file` or `fileset`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use tfprobe_analysis::{FileRead, PlannedSide};
use tfprobe_model::plan::Plan;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::is_scratch;
use tfprobe_system::sync::lock;
use walkdir::WalkDir;

use super::Session;
use super::accounts::SourceFolder;
use crate::configuration::{is_state, relative_path};
use crate::setup::Setup;

#[derive(Clone, Default)]
pub(super) struct FilesRead {
    /// Paths into the working copy start at the root module.
    all: BTreeSet<FileRead>,
    /// The checksum of each path or pattern that leaves a scenario's folder, from the current folder.
    pub surroundings: BTreeMap<String, String>,
}

/// Returns a checksum of the names and contents of the files that a path or a pattern reads.
pub fn checksum_of_read(folder: &Path, pattern: &str) -> String {
    let read = FileRead::parse(pattern);
    let start = folder.join(read.start().unwrap_or(Path::new("")));
    let walk = WalkDir::new(&start).follow_links(true).sort_by_file_name().into_iter();
    let found = walk.filter_entry(|entry| read.may_reach(&start, entry.path())).flatten();
    let sums = found.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let name = entry.path().strip_prefix(&start).unwrap_or(entry.path()).display();
        format!("{name} {}\n", files::sha256_of_file(entry.path()).unwrap_or_default())
    });
    files::digest(String::from_iter(sums))
}

impl Session<'_> {
    /// Returns what all plans so far have read.
    pub fn files_read(&self) -> BTreeSet<FileRead> {
        lock(&self.files_read).all.clone()
    }

    /// Notes what a plan has read. It is an error if the user has such a file and the working copy
    /// lacks it, since the engine takes a missing folder for an empty one.
    pub(super) fn note_files_read(&self, setup: &Setup, plan: &Plan) -> Result<()> {
        if !setup.configuration.may_call_file_functions() {
            return Ok(());
        }
        let source = SourceFolder::at(self.workspace.root())?;
        let side = PlannedSide { plan, sources: &source.sources() };
        let from_root = |path: &Path| match path.starts_with(&self.folder) {
            true => relative_path(&source.root, path),
            false => path.to_owned(),
        };
        let mut noted = lock(&self.files_read);
        for read in tfprobe_analysis::files_read(side, &self.workspace.name.to_string()) {
            let read = read.with_start(from_root);
            let outside =
                read.start().filter(|path| path.components().next() == Some(Component::ParentDir));
            if let Some((path, real_root)) = outside.zip(setup.configuration.real_root()) {
                // That a state is withheld is meant, and has its own warning.
                let real = real_root.join(path);
                if real.exists() && !is_state(&real) && !source.root.join(path).exists() {
                    let message = format!(
                        "the configuration reads {}, which the working copy lacks",
                        path.display()
                    );
                    return Err(Error::new(message)
                        .help("name the path in a local value too, so that it is copied"));
                }
                // The checkout of a commit never changes.
                if let (false, Ok(here)) =
                    (real_root.iter().any(is_scratch), std::env::current_dir())
                {
                    let pattern = read
                        .clone()
                        .with_start(|path| relative_path(&here, real_root).join(path))
                        .to_string();
                    noted
                        .surroundings
                        .entry(pattern)
                        .or_insert_with_key(|pattern| checksum_of_read(&here, pattern));
                }
            }
            noted.all.insert(read);
        }
        Ok(())
    }
}
