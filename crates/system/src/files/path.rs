//! Joining paths, by their names alone or as the kernel would.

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

/// Where `path` leads from the real folder `base`, even if its end does not exist yet. A `..` after
/// a link starts from where the link leads. `None` if a link on the way leads nowhere.
pub fn resolved(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut resolved = base.to_owned();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().ok()?;
        }
    }
    Some(resolved)
}
