//! Files, folders and links by their places in a working copy, and how they are written there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tfprobe_config::load::is_module_file;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;
use tfprobe_system::process::remove_tree;

/// The most symbolic links in one path, which is Linux's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Folder,
    /// A copy of this real file.
    File(PathBuf),
    /// A link to another place, so that no link leads out of the working copy.
    Link(PathBuf),
}

/// No entry lies below a link.
#[derive(Clone, Debug, Default)]
pub(super) struct Tree(pub BTreeMap<PathBuf, Entry>);

impl Tree {
    /// Where `place` leads once every link on the way is followed. `None` for a loop.
    pub fn resolve(&self, place: &Path) -> Option<PathBuf> {
        let mut place = place.to_owned();
        for _ in 0..MAX_LINKS {
            let followed = place.ancestors().find_map(|start| match self.0.get(start)? {
                Entry::Link(target) => Some(target.join(place.strip_prefix(start).ok()?)),
                _ => None,
            });
            match followed {
                Some(next) => place = next.components().collect(),
                None => return Some(place),
            }
        }
        None
    }

    /// Adds an entry, and the folders between `top` and it.
    pub fn add_with_folders(&mut self, place: PathBuf, entry: Entry, top: &Path) {
        for folder in place.ancestors().skip(1).take_while(|folder| *folder != top) {
            if self.0.insert(folder.to_owned(), Entry::Folder).is_some() {
                break;
            }
        }
        self.0.insert(place, entry);
    }

    /// The places of the files and links that one tree lacks, or has otherwise than the other.
    pub fn differences_from(&self, other: &Self) -> BTreeSet<PathBuf> {
        let edited = self.0.iter().filter(|(place, entry)| {
            !other.0.get(*place).is_some_and(|theirs| entry.is_same_as(theirs))
        });
        let added = other
            .0
            .iter()
            .filter(|(place, _)| self.0.get(*place).is_none_or(|own| *own == Entry::Folder));
        edited
            .chain(added)
            .filter(|(_, entry)| **entry != Entry::Folder)
            .map(|(place, _)| place.clone())
            .collect()
    }

    /// The real file that reading `place` would read.
    pub fn file(&self, place: &Path) -> Option<&Path> {
        match self.0.get(&self.resolve(place)?)? {
            Entry::File(real) => Some(real),
            _ => None,
        }
    }

    /// Where `place` leads, if that is a folder.
    pub fn folder(&self, place: &Path) -> Option<PathBuf> {
        self.resolve(place).filter(|target| self.0.get(target) == Some(&Entry::Folder))
    }

    /// `place` and everything below it.
    pub fn below<'a>(&'a self, place: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Entry)> {
        self.0.range(place.to_owned()..).take_while(move |(inner, _)| inner.starts_with(place))
    }

    /// The real files directly in a folder, or behind links there, by name.
    pub fn files_in(&self, folder: &Path) -> BTreeMap<String, PathBuf> {
        let children = self.below(folder).filter(|(place, _)| place.parent() == Some(folder));
        let named = |(place, _): (&PathBuf, _)| {
            Some((place.file_name()?.to_string_lossy().into_owned(), self.file(place)?.to_owned()))
        };
        children.filter_map(named).collect()
    }

    /// Whether a module's source lies directly in this folder.
    pub fn has_module_in(&self, folder: &Path) -> bool {
        self.files_in(folder).keys().any(|name| is_module_file(name))
    }
}

impl Entry {
    /// Whether writing one in place of the other would change nothing.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(one), Self::File(other)) if one != other => {
                are_equal(one, other).unwrap_or(false)
            }
            _ => self == other,
        }
    }

    pub fn write(&self, copy: &Path, place: &Path) -> Result<()> {
        let target = copy.join(place);
        match self {
            Self::Folder => files::create_dir(&target),
            Self::File(real) => {
                make_way(&target)?;
                fs::copy(real, &target).cannot("copy", real)?;
                let mode = fs::metadata(&target).cannot("copy", real)?.permissions().mode();
                fs::set_permissions(&target, fs::Permissions::from_mode(mode | 0o600))
                    .cannot("copy", real)
            }
            Self::Link(other) => {
                make_way(&target)?;
                let folder = place.parent().unwrap_or(place);
                symlink(relative_path(folder, other), &target).cannot("create the link", &target)
            }
        }
    }
}

/// Leaves nothing at `target`, so that a write cannot go through a link, and creates its folder.
pub(super) fn make_way(target: &Path) -> Result<()> {
    match target.symlink_metadata() {
        Ok(found) if found.is_dir() => remove_tree(target),
        Ok(_) => fs::remove_file(target).cannot("replace", target)?,
        Err(_) => target.parent().map_or(Ok(()), files::create_dir)?,
    }
    Ok(())
}

/// How many folders one has to climb from `folder` before `place` is below, and what is left of it.
pub(super) fn climb<'a>(folder: &Path, place: &'a Path) -> (usize, &'a Path) {
    let mut ancestors = folder.ancestors().enumerate();
    let found = ancestors.find_map(|(ups, above)| Some((ups, place.strip_prefix(above).ok()?)));
    found.unwrap_or((0, place))
}

/// The path that leads from `folder` to `place`.
pub fn relative_path(folder: &Path, place: &Path) -> PathBuf {
    match climb(folder, place) {
        (0, below) if below.as_os_str().is_empty() => ".".into(),
        (ups, below) => std::iter::repeat_n("..".as_ref(), ups).chain(below).collect(),
    }
}

fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    let outline =
        |path| fs::metadata(path).map(|file| (file.len(), file.permissions().mode() & 0o100));
    if outline(one)? != outline(other)? {
        return Ok(false);
    }
    let (mut one, mut other) =
        (BufReader::new(File::open(one)?), BufReader::new(File::open(other)?));
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_followed_within_the_tree_and_a_loop_leads_nowhere() {
        let link = |to: &str| Entry::Link(to.into());
        let entries = [
            ("r/a", Entry::Folder),
            ("r/a/f", Entry::File("/real".into())),
            ("r/a/g", link("r/b/f")),
            ("r/b", link("r/a")),
            ("r/loop", link("r/loop/x")),
        ];
        let tree = Tree(entries.map(|(place, entry)| (place.into(), entry)).into());
        assert_eq!(tree.file(Path::new("r/b/g")), Some(Path::new("/real")));
        assert_eq!(tree.folder(Path::new("r/b")), Some("r/a".into()));
        assert_eq!(tree.resolve(Path::new("r/loop")), None);
        assert_eq!(Vec::from_iter(tree.files_in(Path::new("r/a")).into_keys()), ["f", "g"]);
        assert_eq!(relative_path(Path::new("r/a"), Path::new("r/b/f")), Path::new("../b/f"));
    }

    #[test]
    fn files_of_one_size_are_the_same_only_if_every_byte_is() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, last: &str| {
            fs::write(folder.path().join(name), "x".repeat(20_000) + last).unwrap();
            Entry::File(folder.path().join(name))
        };
        assert!(file("a", "1").is_same_as(&file("b", "1")));
        assert!(!file("a", "1").is_same_as(&file("b", "2")));
    }
}
