//! Configurations as they are at a commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::error::{Context, Error, Result, bail};
use crate::files::{self, join_lexically};
use crate::process::{Command, Deadline, Environment, Scratch};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Each commit is unpacked once, so that all cases see the same one even if a branch moves.
#[derive(Default)]
pub struct Checkouts(Mutex<BTreeMap<(PathBuf, String), (PathBuf, Scratch)>>);

impl Checkouts {
    /// Where `relative`, seen from the folder `base` of a repository, lies in a copy of `git_ref`.
    pub fn folder(&self, base: &Path, relative: &str, git_ref: &str) -> Result<PathBuf> {
        let mut checkouts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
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
            checkouts.insert(key.clone(), check_out(existing, git_ref)?);
        }
        let (top, scratch) = &checkouts[&key];
        let inside = wanted.strip_prefix(top).cannot("find in its repository", &wanted)?;
        let folder = scratch.path().join("tree").join(inside);
        if !folder.is_dir() {
            bail!("{git_ref} has no folder {}", inside.display());
        }
        Ok(folder)
    }
}

/// Copies the variable files that engines load unasked, and that git does not track, from `folder`
/// into its checkout. They belong to no commit, so they must hold on both sides of a comparison.
pub fn share_untracked_variables(folder: &Path, checkout: &Path) -> Result<()> {
    let patterns =
        ["terraform.tfvars", "terraform.tfvars.json", "*.auto.tfvars", "*.auto.tfvars.json"];
    let listing = Command::new("git")
        .dir(folder)
        .environment(git_environment())
        .args(["ls-files", "-z", "--others", "--"]);
    let listing =
        listing.args(patterns.map(|it| format!(":(glob){it}"))).read(&Deadline::after(TIMEOUT))?;
    for name in listing.split_terminator('\0').filter(|name| !checkout.join(name).exists()) {
        std::fs::copy(folder.join(name), checkout.join(name)).cannot("copy", &folder.join(name))?;
    }
    Ok(())
}

/// Without the variables that a hook exports, which name another repository's folders.
fn git_environment() -> Environment {
    let mut environment: Environment = std::env::vars_os().collect();
    environment.retain(|name, _| {
        !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|it| name == it)
    });
    environment
}

fn check_out(folder: &Path, git_ref: &str) -> Result<(PathBuf, Scratch)> {
    let program = which::which("git").map_err(|_| {
        Error::new("taking a configuration from a commit needs git").help("install git")
    })?;
    let (deadline, scratch) = (Deadline::after(TIMEOUT), Scratch::new()?);
    let tree = scratch.path().join("tree");
    files::create_dir(&tree)?;
    // An index of our own leaves the repository untouched.
    let mut environment = git_environment();
    environment.insert("GIT_INDEX_FILE".into(), scratch.path().join("index").into());
    let git = |dir: &Path| Command::new(&program).dir(dir).environment(environment.clone());

    let top = git(folder).args(["rev-parse", "--show-toplevel"]).read(&deadline);
    let top =
        PathBuf::from(top.cannot("find the git repository of", folder)?.trim_end_matches('\n'));
    let commit = git(&top)
        .args(["rev-parse", "--verify", "--end-of-options"])
        .arg(format!("{git_ref}^{{commit}}"))
        .read(&deadline);
    let commit = commit.map_err(|_| {
        Error::new(format!("the repository has no commit `{git_ref}`"))
            .help("a shallow clone may lack it; fetch the history")
    })?;
    let unpack = [
        "-c",
        "core.sparseCheckout=false",
        "-c",
        "core.splitIndex=false",
        "-c",
        "core.hooksPath=/dev/null",
    ];
    git(&top).args(unpack).args(["read-tree", commit.trim()]).read(&deadline)?;
    git(&top)
        .args(unpack)
        .args(["checkout-index", "--all"])
        .arg(format!("--prefix={}/", tree.display()))
        .read(&deadline)?;
    Ok((top.canonicalize().cannot("open", &top)?, scratch))
}
