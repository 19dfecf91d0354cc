//! Configurations as they are at a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files::{self, join_lexically};
use tfprobe_system::process::{Command, Deadline, Scratch};
use tfprobe_system::sync::lock;

use super::git::{SUBMODULE_MODE, TIMEOUT, ask, commit_of, git_environment, top_of, with_mode};
use super::sources::is_source_file;

/// With more differing files than this, the whole commit is unpacked.
const MAX_NAMED_FILES: usize = 1_000;
const LINK_MODE: &str = "120000 ";
const FILE_MODES: [&str; 2] = ["100644 ", "100755 "];

/// Each commit is unpacked once, so that all cases see the same one even if a branch moves.
#[derive(Default)]
pub struct Checkouts(Mutex<BTreeMap<(PathBuf, String), Checkout>>);

impl Checkouts {
    /// Where `relative`, seen from the folder `base` of a repository, lies in a copy of `git_ref`.
    pub fn folder(&self, base: &Path, relative: &str, git_ref: &str) -> Result<PathBuf> {
        let mut checkouts = lock(&self.0);
        let base = base.canonicalize().cannot("open", base)?;
        let wanted = base.join(relative);
        let wanted = wanted
            .canonicalize()
            .ok()
            .or_else(|| join_lexically(&base, Path::new(relative)))
            .unwrap_or(wanted);
        // The folder may exist only in the past.
        let existing = wanted.ancestors().find(|folder| folder.is_dir()).unwrap_or(&base);
        let key = (existing.to_owned(), git_ref.to_owned());
        if !checkouts.contains_key(&key) {
            checkouts.insert(key.clone(), Checkout::of(existing, git_ref)?);
        }
        let checkout = &checkouts[&key];
        let inside =
            wanted.strip_prefix(&checkout.top).cannot("find in its repository", &wanted)?;
        let folder = checkout.tree().join(inside);
        if !folder.is_dir() {
            bail!("{git_ref} has no folder {}", inside.display());
        }
        Ok(folder)
    }

    /// A warning for each submodule that is missing from the checkout which holds `folder`.
    pub fn warnings(&self, folder: &Path) -> Vec<String> {
        let checkouts = lock(&self.0);
        let holding = checkouts.iter().filter(|(_, checkout)| folder.starts_with(checkout.tree()));
        let mut warnings = Vec::new();
        for ((_, git_ref), checkout) in holding {
            warnings.extend(checkout.missing_submodules.iter().map(|path| {
                format!(
                    "{git_ref} lacks the submodule {}: its commit has not been fetched",
                    path.display()
                )
            }));
        }
        warnings
    }
}

/// A commit as a plain checkout has it, with its submodules. Its links lead to its own files where
/// they would lead into the repository, and otherwise to what they would reach from there.
pub(super) struct Checkout {
    /// The user's working tree.
    pub top: PathBuf,
    /// The submodules whose recorded commit is not at hand, by their path from the top.
    pub missing_submodules: Vec<PathBuf>,
    /// The files that were not unpacked, because the working tree has them as they were.
    pub unchanged: BTreeSet<PathBuf>,
    /// The tracked files that the working tree may have otherwise, or that only it has.
    differing: BTreeSet<String>,
    scratch: Scratch,
}

impl Checkout {
    pub fn of(folder: &Path, git_ref: &str) -> Result<Self> {
        Self::new(folder, git_ref, false)
    }

    /// Unpacks only the links, the submodules, and the files that the working tree may have otherwise.
    pub fn of_what_differs(folder: &Path, git_ref: &str) -> Result<Self> {
        Self::new(folder, git_ref, true)
    }

    fn new(folder: &Path, git_ref: &str, skips_unchanged: bool) -> Result<Self> {
        let top = top_of(folder)?;
        let commit = commit_of(&top, git_ref).ok_or_else(|| {
            Error::new(format!("the repository has no commit `{git_ref}`"))
                .help("a shallow clone may lack it; fetch the history")
        })?;
        let store = PathBuf::from(ask(&top, &["rev-parse", "--absolute-git-dir"])?);
        let differing = if skips_unchanged { differing_files(&top, &commit)? } else { None };
        let (missing_submodules, unchanged, mut links) = Default::default();
        let mut checkout = Self {
            top,
            missing_submodules,
            unchanged,
            differing: differing.clone().unwrap_or_default(),
            scratch: Scratch::new()?,
        };
        checkout.unpack(&store, &commit, Path::new(""), differing.as_ref(), &mut links)?;
        links.iter().try_for_each(|link| checkout.repoint(link))?;
        Ok(checkout)
    }

    pub fn tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Completes the tree with links to the unchanged files. One link stands for a whole folder in which
    /// nothing differs and no module lies, so that `..` from a module stays in the tree.
    pub fn link_unchanged(&self) -> Result<()> {
        let anchors = self
            .unchanged
            .iter()
            .map(PathBuf::as_path)
            .filter(|file| is_source_file(file))
            .chain(self.differing.iter().map(Path::new));
        let own_folders = BTreeSet::from_iter(anchors.flat_map(|file| file.ancestors().skip(1)));
        let (tree, mut linked) = (self.tree(), None::<&Path>);
        for file in &self.unchanged {
            if linked.is_some_and(|folder| file.starts_with(folder)) {
                continue;
            }
            let can_be_linked =
                |path: &&Path| !own_folders.contains(path) && !tree.join(path).exists();
            let outermost =
                *linked.insert(file.ancestors().take_while(can_be_linked).last().unwrap_or(file));
            let link = tree.join(outermost);
            link.parent().map_or(Ok(()), files::create_dir)?;
            symlink(self.top.join(outermost), &link).cannot("link", &link)?;
        }
        Ok(())
    }

    /// Unpacks a commit from the git folder `store` at `path`, and adds its links to `links`.
    fn unpack(
        &mut self,
        store: &Path,
        commit: &str,
        path: &Path,
        only: Option<&BTreeSet<String>>,
        links: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let (tree, index) = (self.tree().join(path), self.scratch.path().join("index"));
        files::create_dir(&tree)?;
        // With an index and a work tree of our own, the repository stays untouched, and line ends
        // follow the commit's `.gitattributes` and not today's.
        let mut environment = git_environment();
        for (name, value) in [("DIR", store), ("WORK_TREE", &tree), ("INDEX_FILE", &index)] {
            environment.insert(format!("GIT_{name}").into(), value.into());
        }
        let settings =
            ["sparseCheckout=false", "splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null"];
        let settings =
            settings.map(|setting| ["-c".to_owned(), format!("core.{setting}")]).concat();
        let git = |words: &[&str]| {
            let command = Command::new("git").dir(&tree).environment(environment.clone());
            command.args(&settings).args(words).read(&Deadline::after(TIMEOUT))
        };
        let _ = std::fs::remove_file(&index);
        git(&["read-tree", "--no-recurse-submodules", commit])?;
        let listing = git(&["ls-files", "--stage", "-z"])?;
        if let Some(only) = only {
            let files =
                FILE_MODES.iter().flat_map(|mode| with_mode(&listing, mode)).map(|(_, file)| file);
            let (mut wanted, same): (Vec<_>, Vec<_>) = files.partition(|file| only.contains(*file));
            self.unchanged.extend(same.into_iter().map(PathBuf::from));
            wanted.extend(
                [LINK_MODE, SUBMODULE_MODE]
                    .iter()
                    .flat_map(|mode| with_mode(&listing, mode))
                    .map(|(_, other)| other),
            );
            for some in wanted.chunks(MAX_NAMED_FILES) {
                git(&[&["checkout-index", "--"], some].concat())?;
            }
        } else {
            git(&["checkout-index", "--all"])?;
        }
        links.extend(with_mode(&listing, LINK_MODE).map(|(_, link)| path.join(link)));
        for (commit, inner) in with_mode(&listing, SUBMODULE_MODE) {
            // A submodule that has since been moved or removed is still kept under its name.
            let names = ["config", "-z", "-f", ".gitmodules", "--get-regexp", "[.]path$"];
            let names = git(&names).unwrap_or_default();
            let name = names.split('\0').find_map(|line| {
                line.strip_prefix("submodule.")?.strip_suffix(inner)?.strip_suffix(".path\n")
            });
            let place = path.join(inner);
            let stores = [
                self.top.join(&place).join(".git"),
                store.join("modules").join(name.unwrap_or(inner)),
            ];
            match stores.iter().find_map(|store| store_with(store, commit, &tree)) {
                Some(store) => self.unpack(&store, commit, &place, None, links)?,
                None => self.missing_submodules.push(place),
            }
        }
        Ok(())
    }

    fn repoint(&self, link: &Path) -> Result<()> {
        let path = self.tree().join(link);
        // Under `core.symlinks=false` a link is checked out as a file.
        let Ok(text) = path.read_link() else { return Ok(()) };
        let target = match LinkTarget::of(&self.top, link, &text) {
            LinkTarget::Inside(inside) => self.tree().join(inside),
            LinkTarget::Outside(outside) => outside,
        };
        std::fs::remove_file(&path).and_then(|()| symlink(target, &path)).cannot("link", &path)
    }
}

/// Returns the files that the working tree may have otherwise than a checkout of the commit, or `None`
/// if any may.
fn differing_files(top: &Path, commit: &str) -> Result<Option<BTreeSet<String>>> {
    let listed = ask(
        top,
        &["diff-index", "--name-only", "-z", "--no-renames", "--ignore-submodules", commit],
    )?;
    // Git does not look at a file that it was told to skip, or to assume unchanged.
    let tagged = ask(top, &["ls-files", "-v", "-z"])?;
    let unwatched = tagged
        .split_terminator('\0')
        .filter(|line| !line.starts_with("H "))
        .filter_map(|line| line.get(2..));
    let all =
        BTreeSet::from_iter(listed.split_terminator('\0').chain(unwatched).map(str::to_owned));
    let is_whole =
        all.len() > MAX_NAMED_FILES || all.iter().any(|file| file.ends_with(".gitattributes"));
    // A name that is no UTF-8 has not come through as it is.
    Ok((!is_whole
        && !tagged.contains(char::REPLACEMENT_CHARACTER)
        && !listed.contains(char::REPLACEMENT_CHARACTER))
    .then_some(all))
}

/// Where a link in a repository points.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum LinkTarget {
    /// A path from the top of the repository, without `..`.
    Inside(PathBuf),
    Outside(PathBuf),
}

impl LinkTarget {
    /// `link` is a path from `top`, and `text` is what the link holds. Links on the way are followed
    /// only until the path is in the repository, since those in it differ from commit to commit.
    pub fn of(top: &Path, link: &Path, text: &Path) -> Self {
        let mut path = top.join(link.parent().unwrap_or(link));
        for component in text.components() {
            if component == Component::ParentDir {
                path.pop();
            } else {
                path.push(component);
            }
            if !path.starts_with(top) {
                path = path.canonicalize().unwrap_or(path);
            }
        }
        match path.strip_prefix(top) {
            Ok(inside) => Self::Inside(inside.components().collect()),
            Err(_) => Self::Outside(path),
        }
    }
}

/// The git folder that `store` is or names, if it has the commit. Git wants some work tree for it.
fn store_with(store: &Path, commit: &str, work_tree: &Path) -> Option<PathBuf> {
    let git = Command::new("git").environment(git_environment()).arg("--git-dir").arg(store);
    let git = git.arg("--work-tree").arg(work_tree);
    let git = git.args(["rev-parse", "--absolute-git-dir", "--verify"]);
    let answer = git.arg(format!("{commit}^{{commit}}")).read(&Deadline::after(TIMEOUT)).ok()?;
    Some(answer.trim_end().rsplit_once('\n')?.0.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_inside_the_repository_however_it_gets_there() {
        let folder = tempfile::tempdir().unwrap();
        let outer = folder.path().canonicalize().unwrap();
        let top = outer.join("top");
        std::fs::create_dir(&top).unwrap();
        symlink(&top, outer.join("alias")).unwrap();
        let target = |text: PathBuf| LinkTarget::of(&top, Path::new("a/link"), &text);
        let absolute = [top.join("b/c"), outer.join("alias/b/c")];
        for text in ["../b/./c", "../../top/b/c"].map(PathBuf::from).into_iter().chain(absolute) {
            assert_eq!(target(text), LinkTarget::Inside("b/c".into()));
        }
        assert_eq!(target("../../b".into()), LinkTarget::Outside(outer.join("b")));
    }
}
