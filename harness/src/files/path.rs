//! Paths, without looking at the disk.

use std::path::{Component, Path, PathBuf};

/// Joins by name alone, as engines do with module sources. `None` when it climbs out of `base`.
pub fn join_lexically(base: &Path, relative: &Path) -> Option<PathBuf> {
    let mut joined = base.to_owned();
    for component in relative.components() {
        match component {
            Component::Normal(name) => joined.push(name),
            Component::ParentDir if joined.pop() => {}
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(joined)
}
