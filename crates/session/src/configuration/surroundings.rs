//! The folders around a scenario's configuration, which it gets when it computes a path into them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::load::is_module_file;
use tfprobe_model::Value;
use walkdir::{DirEntry, WalkDir};

use super::left_out::{belongs_to_a_tool, holds_reports, is_cache, is_state};
use super::snapshot::{Configuration, ROOT};
use super::tree::{Entry, Tree};
use tfprobe_config::VariableFile;

/// How much may still be copied.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub files: usize,
    pub bytes: u64,
}

impl Budget {
    pub const COPY: Self = Self { files: 20_000, bytes: 512 << 20 };

    /// Takes one entry out of the budget, or gives `None` if it does not fit.
    pub fn spend(&mut self, entry: &DirEntry) -> Option<()> {
        self.files = self.files.checked_sub(1)?;
        self.bytes = self.bytes.checked_sub(entry.metadata().map_or(0, |it| it.len()))?;
        Some(())
    }

    /// Whether a file or a folder fits, less what belongs to tools.
    pub fn covers(mut self, path: &Path) -> bool {
        let walk = WalkDir::new(path).follow_root_links(false).into_iter();
        let walk = walk.filter_entry(|entry| !belongs_to_a_tool(entry.file_name()));
        walk.flatten().all(|entry| self.spend(&entry).is_some())
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} files or {} MiB", self.files, self.bytes >> 20)
    }
}

/// Everything below `real` with links followed, less the folders of tools, caches and reports.
pub(super) fn entries(real: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    WalkDir::new(real).follow_links(true).into_iter().filter_entry(|entry| {
        let is_output = || {
            entry.file_type().is_dir() && (is_cache(entry.path()) || holds_reports(entry.path()))
        };
        entry.depth() == 0 || !belongs_to_a_tool(entry.file_name()) && !is_output()
    })
}

/// The place of an entry of `real`, when `real` is put at `place`.
pub(super) fn placed(entry: &DirEntry, real: &Path, place: &Path) -> PathBuf {
    place.iter().chain(entry.path().strip_prefix(real).unwrap_or(entry.path())).collect()
}

#[derive(Default)]
pub(super) struct Listing {
    pub tree: Tree,
    /// The places of the state files and unreadable files that the tree lacks.
    pub withheld: Vec<PathBuf>,
}

/// A file or a folder at `place`, with copies in place of links. `None` if it is past the budget.
pub(super) fn walk_through_links(
    real: &Path,
    place: &Path,
    budget: &mut Budget,
) -> Option<Listing> {
    let all = entries(real).flatten().map(|entry| budget.spend(&entry).map(|()| entry));
    let mut found = Listing::default();
    for entry in all.collect::<Option<Vec<_>>>()? {
        let (place, kind) = (placed(&entry, real, place), entry.file_type());
        if kind.is_dir() {
            found.tree.0.insert(place, Entry::Folder);
        } else if kind.is_file() && File::open(entry.path()).is_ok() && !is_state(entry.path()) {
            found.tree.0.insert(place, Entry::File(entry.into_path()));
        } else if kind.is_file() {
            found.withheld.push(place);
        }
    }
    Some(found)
}

impl Configuration {
    /// Returns a copy with more of the surrounding files, if these variables may name some that it
    /// lacks.
    pub fn reaching<'a>(&self, variables: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let mut reach = self.reach.clone();
        variables.into_iter().for_each(|value| reach.add_value(value, &self.root));
        let is_farther = reach.levels() > self.reach.levels() || !self.reach.is_computed;
        (self.may_read_files() && reach.is_computed && is_farther).then(|| {
            let mut wider = Self { reach, ..self.clone() };
            wider.add_surroundings();
            wider
        })
    }

    /// Adds each folder above the root module that a computed path may reach, whole. One that is
    /// past the limit is named instead, since the path may not need it.
    pub(super) fn add_surroundings(&mut self) {
        let Some(real) = self.real_root.clone() else { return };
        if !self.reach.is_computed || !self.may_read_files() {
            return;
        }
        let (root, mut budget) = (Path::new(ROOT), Budget::COPY);
        let mut places = root.ancestors().skip(1);
        for (above, folder) in real.ancestors().skip(1).take(self.reach.levels()).enumerate() {
            let walk = |place| walk_through_links(folder, place, &mut budget);
            let Some(Listing { mut tree, withheld }) = places.next().and_then(walk) else {
                self.warnings.insert(format!(
                    "a path may lead to {}, which was not copied: the limit is {}, and {} folders \
                     above the root module",
                    "../".repeat(above + 1),
                    Budget::COPY,
                    root.components().count()
                ));
                break;
            };
            // A neighbour can have the name that the root module has in the working copy.
            if above == 0 && tree.0.contains_key(root) && real.file_name() != root.file_name() {
                self.warnings.insert(format!(
                    "{} shares one folder with the root module in the working copy",
                    Path::new("..").join(root.file_name().unwrap_or_default()).display()
                ));
            }
            tree.0.retain(|place, entry| {
                let name = place.file_name().unwrap_or_default().to_string_lossy();
                let is_loaded = is_module_file(&name) || VariableFile::is_automatic(&name);
                !(place == root && *entry != Entry::Folder
                    || place.parent() == Some(root) && is_loaded)
            });
            Arc::make_mut(&mut self.tree).0.extend(tree.0);
            withheld.iter().for_each(|place| self.note_withheld(place));
        }
    }
}
