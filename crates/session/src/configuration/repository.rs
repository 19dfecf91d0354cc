//! A whole repository, as it was at a commit and as it is now, at one place in a working copy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files::join_lexically;

use super::checkout::{Checkout, LinkTarget};
use super::git::Status;
use super::left_out::belongs_to_a_tool;
use super::lister::Lister;
use super::snapshot::{Configuration, ROOT};
use super::tracking::Tracking;
use super::tree::{Entry, Tree};

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Commit,
    WorkingTree,
}

/// Why something is not on each side as it was or is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Omission {
    /// A variable file that the engine loads unasked, and that git neither tracks nor ignores.
    Untracked,
    TooLarge,
    Unreadable,
    State,
    LinkOutside,
    OldSubmodule,
    NewSubmodule,
    Sparse,
    /// A large folder that nothing in the configuration names.
    Unrelated,
}

#[derive(Clone)]
pub struct Repository {
    pub(super) checkout: Arc<Checkout>,
    /// The place of the repository's top, and that of the root module. Both sides have the same, so
    /// that `path.cwd` and `abspath` do not differ.
    pub(super) top: PathBuf,
    pub(super) root: PathBuf,
    pub(super) old: Arc<Tree>,
    pub(super) new: Arc<Tree>,
    /// The places of the files and links that differ between the sides.
    pub(super) changed: Arc<BTreeSet<PathBuf>>,
    pub(super) omissions: BTreeSet<(Omission, PathBuf)>,
}

impl Repository {
    /// The repository that holds the root module `folder`.
    pub fn open(folder: &Path, git_ref: &str) -> Result<Self> {
        let real = folder.canonicalize().cannot("open", folder)?;
        let checkout = Arc::new(Checkout::of_what_differs(&real, git_ref)?);
        let status = Status::of(&checkout.top)?;
        let top =
            Path::new(ROOT).with_file_name(checkout.top.file_name().unwrap_or("top".as_ref()));
        let inside = real.strip_prefix(&checkout.top).cannot("find in its repository", &real)?;
        let root: PathBuf = top.join(inside).components().collect();
        let mut lister = Lister { top: &top, omissions: BTreeSet::new() };
        let (mut old, mut new) = (Tree::default(), Tree::default());
        lister.add(&mut old, &checkout.tree(), Path::new(""), |_| false);
        for path in checkout.unchanged.iter().filter(|path| !path.iter().any(belongs_to_a_tool)) {
            old.add_with_folders(top.join(path), Entry::File(checkout.top.join(path)), &top);
        }
        lister.add_working_tree(&mut new, &mut old, &checkout.top, &status, &root);
        let mut omissions = lister.omissions;
        for (_, place) in omissions
            .iter()
            .filter(|(omission, _)| matches!(omission, Omission::State | Omission::Unreadable))
        {
            if place.strip_prefix(&top).is_ok_and(|path| checkout.unchanged.contains(path)) {
                old.0.remove(place);
            }
        }
        let at = |omission, paths: &[PathBuf]| {
            Vec::from_iter(paths.iter().map(|path| (omission, top.join(path))))
        };
        omissions.extend(at(Omission::OldSubmodule, &checkout.missing_submodules));
        omissions.extend(at(Omission::NewSubmodule, &status.missing_submodules));
        if status.is_sparse {
            let is_missing = |place: &Path| !new.0.contains_key(place);
            let outermost = old
                .0
                .keys()
                .filter(|place| is_missing(place) && !place.parent().is_some_and(is_missing));
            omissions.extend(outermost.map(|place| (Omission::Sparse, place.clone())));
        }
        let changed = Arc::new(old.differences_from(&new));
        let repository = Self {
            checkout,
            top,
            root,
            changed,
            old: Arc::new(old),
            new: Arc::new(new),
            omissions,
        };

        // A link that has changed would otherwise compare the new folder with its own past.
        let named = repository.place_of(folder).unwrap_or_else(|| repository.root.clone());
        match repository.old.folder(&named) {
            Some(then) if then == repository.root => Ok(repository),
            Some(then) => Err(Error::new(format!(
                "{} is the folder {} now, but was {} at {git_ref}",
                folder.display(),
                repository.shown(&repository.root).display(),
                repository.shown(&then).display()
            ))
            .help("the root module has to be the same folder on both sides")),
            None => bail!("{git_ref} has no folder {}", repository.shown(&named).display()),
        }
    }

    /// The place of a path that the user gave, if that is in the repository.
    pub(super) fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let absolute = std::path::absolute(path).ok()?;
        match LinkTarget::of(&self.checkout.top, Path::new(""), &absolute) {
            LinkTarget::Inside(inside) => join_lexically(&self.top, &inside),
            LinkTarget::Outside(_) => None,
        }
    }

    /// Returns a place as a path from the repository's top.
    pub fn shown<'a>(&self, place: &'a Path) -> &'a Path {
        place.strip_prefix(&self.top).unwrap_or(place)
    }

    /// `namespace` is the case's, if it has a cluster.
    pub fn configuration(&self, side: Side, namespace: Option<&str>) -> Result<Configuration> {
        Configuration::in_tree(self.tree(side), &self.root, namespace)
    }

    pub(super) fn tree(&self, side: Side) -> &Arc<Tree> {
        if side == Side::Commit { &self.old } else { &self.new }
    }

    /// The root module's folder, from the top of the repository.
    pub fn root_folder(&self) -> PathBuf {
        self.shown(&self.root).to_owned()
    }

    /// The top of the user's working tree.
    pub fn real_top(&self) -> &Path {
        &self.checkout.top
    }

    /// What a file of the user's held at the commit. `None` if git has no record of that.
    pub fn file_at_commit(&self, path: &Path) -> Option<&Path> {
        let real = self.old.file(&self.place_of(path)?)?;
        let is_unchanged = real
            .strip_prefix(self.real_top())
            .is_ok_and(|path| self.checkout.unchanged.contains(path));
        (is_unchanged || real.starts_with(self.checkout.tree())).then_some(real)
    }

    /// Writes one side whole into `copy`, and returns where its top is there.
    pub(crate) fn write(&self, side: Side, copy: &Path) -> Result<PathBuf> {
        self.tree(side).0.iter().try_for_each(|(place, entry)| entry.write(copy, place))?;
        Ok(copy.join(&self.top))
    }

    /// Whether a file is no part of any change, since git ignores it or it is outside the repository.
    pub fn is_the_users_own(&self, path: &Path) -> bool {
        self.place_of(path).is_none() || Tracking::of(path) == Tracking::Ignored
    }

    /// Whether either side has a module's source directly in this folder.
    pub(super) fn has_configuration(&self, folder: &Path) -> bool {
        self.old.has_module_in(folder) || self.new.has_module_in(folder)
    }
}
