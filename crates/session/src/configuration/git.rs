//! Runs git, and reads what it knows of a working tree.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::{Command, Deadline, Environment};

pub(super) const TIMEOUT: Duration = Duration::from_secs(600);
pub(super) const SUBMODULE_MODE: &str = "160000 ";

/// The top of the working tree that holds a folder.
pub fn top_of(folder: &Path) -> Result<PathBuf> {
    which::which("git").map_err(|_| {
        Error::new("taking a configuration from a commit needs git").help("install git")
    })?;
    let top = ask(folder, &["rev-parse", "--show-toplevel"]);
    let top = PathBuf::from(top.cannot("find the git repository of", folder)?);
    top.canonicalize().cannot("open", &top)
}

/// Returns the commit that a branch, a tag or any other revision names, if the repository has it.
pub(super) fn commit_of(top: &Path, revision: &str) -> Option<String> {
    let wanted = format!("{revision}^{{commit}}");
    ask(top, &["rev-parse", "--verify", "--end-of-options", &wanted]).ok()
}

/// The object and the path of each entry of `ls-files --stage -z` that has this mode.
pub(super) fn with_mode<'a>(
    listing: &'a str,
    mode: &'a str,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    listing.split('\0').filter_map(move |line| {
        let (object, path) = line.strip_prefix(mode)?.split_once('\t')?;
        Some((object.split(' ').next()?, path))
    })
}

/// What git knows of a working tree. Each path is from its top.
#[derive(Default)]
pub(super) struct Status {
    /// The files and whole folders that git ignores.
    pub ignored: Vec<PathBuf>,
    pub untracked: Vec<PathBuf>,
    /// The submodules that are not checked out.
    pub missing_submodules: Vec<PathBuf>,
    /// Whether a sparse checkout has left out some tracked files.
    pub is_sparse: bool,
}

impl Status {
    pub fn of(top: &Path) -> Result<Self> {
        let (mut status, mut pending) = (Self::default(), vec![PathBuf::new()]);
        while let Some(inner) = pending.pop() {
            let list =
                |words: &[&str]| ask(&top.join(&inner), &[&["ls-files", "-z"], words].concat());
            let paths = |listing: String| {
                Vec::from_iter(listing.split_terminator('\0').map(|path| inner.join(path)))
            };
            let others = ["--others", "--exclude-standard"];
            status.untracked.extend(paths(list(&others)?));
            status
                .ignored
                .extend(paths(list(&[&others[..], &["--ignored", "--directory"]].concat())?));
            let is_absent = |path| top.join(&inner).join(path).symlink_metadata().is_err();
            let tagged = list(&["-t"])?;
            status.is_sparse |=
                tagged.split('\0').filter_map(|line| line.strip_prefix("S ")).any(is_absent);
            for (_, path) in with_mode(&list(&["--stage"])?, SUBMODULE_MODE) {
                match inner.join(path) {
                    path if top.join(&path).join(".git").exists() => pending.push(path),
                    path => status.missing_submodules.push(path),
                }
            }
        }
        Ok(status)
    }
}

/// The tracked files of a working tree whose names match, by their path from its top.
pub(super) fn tracked(top: &Path, patterns: &[&str]) -> Result<Vec<PathBuf>> {
    let listing = ask(top, &[&["ls-files", "-z", "--"], patterns].concat())?;
    Ok(listing.split_terminator('\0').map(PathBuf::from).collect())
}

/// What git prints in a folder, less its last line end.
pub(super) fn ask(folder: &Path, words: &[&str]) -> Result<String> {
    let git = Command::new("git").dir(folder).environment(git_environment()).args(words);
    Ok(git.read(&Deadline::after(TIMEOUT))?.trim_end_matches('\n').to_owned())
}

/// Returns the environment without the variables that a git hook exports, which name another
/// repository's folders.
pub(super) fn git_environment() -> Environment {
    let mut environment: Environment = std::env::vars_os().collect();
    environment.retain(|name, _| {
        !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|it| name == it)
    });
    environment
}
