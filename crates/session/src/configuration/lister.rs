//! Lists the files of a commit and of a working tree, for the two sides of a repository.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use walkdir::WalkDir;

use super::checkout::LinkTarget;
use super::examples::EXAMPLES;
use super::git::Status;
use super::left_out::{belongs_to_a_tool, holds_reports, holds_state, is_cache};
use super::repository::Omission;
use super::surroundings::{Budget, walk_through_links};
use super::tree::{Entry, Tree};

/// The most that one ignored folder may hold and still be copied.
const IGNORED: Budget = Budget { files: 2_000, bytes: 64 << 20 };

/// Lists the files of both sides, and notes what it cannot give them.
pub(super) struct Lister<'a> {
    pub top: &'a Path,
    pub omissions: BTreeSet<(Omission, PathBuf)>,
}

impl Lister<'_> {
    /// Adds `start`, a path from the real folder `top`, and all below it that is not skipped.
    pub fn add(
        &mut self,
        tree: &mut Tree,
        top: &Path,
        start: &Path,
        mut skips: impl FnMut(&Path) -> bool,
    ) {
        let from_top = |path: &Path| path.strip_prefix(top).unwrap_or(path).to_owned();
        let walk = WalkDir::new(top.join(start)).follow_root_links(false).into_iter();
        let walk = walk.filter_entry(|entry| {
            entry.path() == top
                || !belongs_to_a_tool(entry.file_name()) && !skips(&from_top(entry.path()))
        });
        for found in walk {
            let path = found
                .as_ref()
                .map_or_else(|error| error.path().unwrap_or(top), |entry| entry.path());
            let place: PathBuf = self.top.join(from_top(path)).components().collect();
            let entry = match found.as_ref().map(|entry| entry.file_type()) {
                Ok(kind) if kind.is_dir() => Ok(Entry::Folder),
                Ok(kind) if kind.is_symlink() => {
                    let text = path.read_link().unwrap_or_default();
                    match LinkTarget::of(top, &from_top(path), &text) {
                        LinkTarget::Inside(inside) => Ok(Entry::Link(self.top.join(inside))),
                        LinkTarget::Outside(outside) => Err(add_outside(tree, &outside, &place)),
                    }
                }
                Ok(kind) if !kind.is_file() => continue,
                Ok(_) => {
                    match std::fs::File::open(path).map(|file| holds_state(BufReader::new(file))) {
                        Ok(true) => Err(Omission::State),
                        Ok(false) => Ok(Entry::File(path.to_owned())),
                        Err(_) => Err(Omission::Unreadable),
                    }
                }
                Err(_) => Err(Omission::Unreadable),
            };
            match entry {
                Ok(entry) => drop(tree.0.insert(place, entry)),
                Err(omission) => drop(self.omissions.insert((omission, place))),
            }
        }
    }

    /// What git ignores stays where it is when a commit is checked out, so the old side gets it too.
    /// The same goes for an untracked variable file that the engine loads unasked. Any other
    /// untracked file is a part of the change.
    pub fn add_working_tree(
        &mut self,
        new: &mut Tree,
        old: &mut Tree,
        top: &Path,
        status: &Status,
        root: &Path,
    ) {
        let place_of = |path: &Path| PathBuf::from_iter(self.top.join(path).components());
        let is_of_an_example = |path: &Path| place_of(path).starts_with(root.join(EXAMPLES));
        let is_variables = |path: &&PathBuf| {
            path.file_name().is_some_and(|name| VariableFile::is_automatic(&name.to_string_lossy()))
        };
        // Git also lists a folder as ignored when it merely holds nothing else, with its files.
        let ignored = BTreeSet::from_iter(status.ignored.iter().map(PathBuf::as_path));
        let outermost =
            ignored.iter().filter(|path| !path.ancestors().skip(1).any(|up| ignored.contains(up)));
        let variables = status.untracked.iter().filter(is_variables).map(PathBuf::as_path);
        let shared = BTreeSet::from_iter(outermost.copied().chain(variables));

        let mut caches = Vec::new();
        let mut is_output = |path: &Path| {
            let real = top.join(path);
            if old.0.contains_key(&place_of(path)) || !real.is_dir() {
                return false;
            }
            caches.extend(is_cache(&real).then(|| (Omission::TooLarge, place_of(path))));
            is_cache(&real) || holds_reports(&real)
        };
        self.add(new, top, Path::new(""), |path| shared.contains(path) || is_output(path));
        let mut places = Vec::new();
        for path in shared {
            if path.iter().any(belongs_to_a_tool) || is_output(path) {
                continue;
            }
            if !IGNORED.covers(&top.join(path)) {
                self.omissions.insert((Omission::TooLarge, place_of(path)));
                continue;
            }
            self.add(new, top, path, &mut is_output);
            places.push(place_of(path));
            // An example's values are no part of a release.
            if !ignored.contains(path) && !is_of_an_example(path) {
                self.omissions.insert((Omission::Untracked, place_of(path)));
            }
        }
        self.omissions.extend(caches);
        for start in places {
            for (place, entry) in new.below(&start) {
                // A file or a link that the commit has on the way to this place is kept.
                let is_free =
                    |above: &Path| old.0.get(above).is_none_or(|own| *own == Entry::Folder);
                if *entry == Entry::Folder
                    || old.0.contains_key(place)
                    || !place.ancestors().all(is_free)
                {
                    continue;
                }
                old.add_with_folders(place.clone(), entry.clone(), self.top);
            }
        }
    }
}

/// Puts a copy of what a link leads to in its place, so that no write can go through it.
fn add_outside(tree: &mut Tree, outside: &Path, place: &Path) -> Omission {
    let mut budget = Budget::COPY;
    let Some(found) = walk_through_links(outside, place, &mut budget) else {
        return Omission::TooLarge;
    };
    tree.0.extend(found.tree.0);
    Omission::LinkOutside
}
