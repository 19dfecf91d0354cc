//! What git knows of one file, which decides whether reports may show what it holds.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tfprobe_system::sync::lock;

use super::git::ask;
use super::left_out::belongs_to_a_tool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Git tracks the file, or a tool has copied it from published code, as with a fetched module.
    Tracked,
    /// Git neither tracks nor ignores the file, or it is in no repository.
    Untracked,
    /// Git ignores the file, or cannot read its repository.
    Ignored,
}

/// The files of one folder that git does not ignore, by name.
type Listing = BTreeMap<String, Tracking>;

impl Tracking {
    /// Git is asked once for each folder.
    pub fn of(path: &Path) -> Self {
        static LISTINGS: Mutex<BTreeMap<PathBuf, Listing>> = Mutex::new(BTreeMap::new());
        let Ok(real) = path.canonicalize() else { return Self::Untracked };
        let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else {
            return Self::Untracked;
        };
        if folder.iter().any(belongs_to_a_tool) && !is_copied_variable_file(folder, name) {
            return Self::Tracked;
        }
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Self::Untracked;
        }
        let mut listings = lock(&LISTINGS);
        let listing = listings.entry(folder.to_owned()).or_insert_with(|| list(folder));
        listing.get(&*name.to_string_lossy()).copied().unwrap_or(Self::Ignored)
    }
}

/// Terragrunt copies a unit's variable files into its cache, whether git tracks them or not.
fn is_copied_variable_file(folder: &Path, name: &OsStr) -> bool {
    folder.iter().any(|part| part == ".terragrunt-cache")
        && tfprobe_config::VariableFile::is_usual_name(&name.to_string_lossy())
}

fn list(folder: &Path) -> Listing {
    let words = ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", ":(glob)*"];
    let printed = ask(folder, &words).unwrap_or_default();
    let entry = |line: &str| {
        let (tag, name) = line.split_once(' ')?;
        Some((name.to_owned(), if tag == "?" { Tracking::Untracked } else { Tracking::Tracked }))
    };
    printed.split('\0').filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_tracked_untracked_or_ignored() {
        let top = tempfile::tempdir().unwrap();
        let names = ["a/tracked.tf", "a/.new.tf", "a/my_override.tf", "build/made.tf"];
        for name in names {
            tfprobe_system::files::write(&top.path().join(name), "").unwrap();
        }
        tfprobe_system::files::write(&top.path().join(".gitignore"), "*_override.tf\nbuild/\n")
            .unwrap();
        ask(top.path(), &["init", "-q"]).unwrap();
        ask(top.path(), &["add", names[0]]).unwrap();
        assert_eq!(
            names.map(|name| Tracking::of(&top.path().join(name))),
            [Tracking::Tracked, Tracking::Untracked, Tracking::Ignored, Tracking::Ignored]
        );
    }
}
