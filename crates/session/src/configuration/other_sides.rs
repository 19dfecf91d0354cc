//! The comparisons in which a root module is not simply one folder at the commit and now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::load::normalized;
use tfprobe_system::files::join_lexically;

use super::repository::{Repository, Side};
use super::tree::{Entry, Tree, relative_path};
use super::unit::Unit;

/// Moves a tree so that what lay at `from` lies at `to`, and each path from there still leads to
/// the same file. The state lies in the root module's folder, so both sides need one place for that.
fn moved(tree: &Arc<Tree>, from: &Path, to: &Path) -> Arc<Tree> {
    if from == to {
        return tree.clone();
    }
    let shifted = |place: &Path| join_lexically(to, &relative_path(from, place));
    let entry = |(place, entry): (&PathBuf, &Entry)| {
        let new = shifted(place).filter(|new| place.starts_with(from) || !new.starts_with(to))?;
        Some((
            new,
            if let Entry::Link(target) = entry {
                Entry::Link(shifted(target)?)
            } else {
                entry.clone()
            },
        ))
    };
    Arc::new(Tree(tree.0.iter().filter_map(entry).collect()))
}

impl Repository {
    /// The same repository, for the root module in this folder. Each path here is from the top.
    pub fn at(&self, folder: &Path) -> Self {
        Self { root: normalized(&self.top.join(folder)), ..self.clone() }
    }

    /// Returns the comparison for a root module that the commit had in this other folder.
    pub fn moved_from(self, folder: &Path) -> Self {
        Self { old: moved(&self.old, &normalized(&self.top.join(folder)), &self.root), ..self }
    }

    /// Returns the comparison of one side with itself.
    pub fn only(self, side: Side) -> Self {
        let tree = self.tree(side).clone();
        Self { old: tree.clone(), new: tree, changed: Arc::default(), ..self }
    }

    /// Returns the comparison of a Terragrunt unit's two sides. No file counts as changed, since
    /// Terragrunt has already read those that configure the unit.
    pub fn of_unit(&self, [old, new]: [&Unit; 2]) -> Self {
        let (old, root) = (moved(&old.tree, &old.root, &new.root), new.root.clone());
        Self { old, new: new.tree.clone(), root, changed: Arc::default(), ..self.clone() }
    }

    /// Returns the path from the top of the repository to a file that is named from the root module.
    /// `None` for one that is fetched or generated.
    pub fn path_from_the_top(&self, file: &Path) -> Option<PathBuf> {
        let place = join_lexically(&self.root, file)?;
        match self.new.file(&place) {
            Some(real) => real.strip_prefix(self.real_top()).ok().map(Path::to_owned),
            None => self.old.file(&place).map(|_| self.shown(&place).to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_root_still_finds_its_modules_and_nothing_else_takes_its_place() {
        let file = |place: &str| (PathBuf::from(place), Entry::File(place.into()));
        let tree = Arc::new(Tree(
            ["_/top/a/main.tf", "_/top/b/other.tf", "_/top/modules/m.tf"].map(file).into(),
        ));
        let deeper = moved(&tree, Path::new("_/top/a"), Path::new("_/top/envs/b"));
        let read = |place: &str| deeper.file(Path::new(place)).and_then(Path::to_str);
        assert_eq!(read("_/top/envs/b/main.tf"), Some("_/top/a/main.tf"));
        assert_eq!(read("_/top/envs/modules/m.tf"), Some("_/top/modules/m.tf"));
        assert_eq!(read("_/top/envs/b/other.tf"), None);
    }
}
