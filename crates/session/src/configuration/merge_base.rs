//! The commit from which a pull request's change starts.

use std::path::{Path, PathBuf};

use tfprobe_system::error::{Error, Result};

use super::git::{ask, commit_of, top_of};

/// The variables in which CI systems name a pull request's target: GitHub, GitLab, Azure, Bitbucket,
/// Buildkite, Jenkins and Atlantis.
pub const TARGET_VARIABLES: [&str; 8] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",
    "BASE_BRANCH_NAME",
];
const DEFAULT_BRANCHES: [&str; 7] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"];
const FETCH_MORE: &str =
    "fetch the history, as with `fetch-depth: 0`, or name a commit with --base";

pub struct MergeBase {
    /// The top of the working tree.
    pub top: PathBuf,
    /// The branch or commit that the change is to be merged into.
    pub target: String,
    pub commit: String,
}

impl MergeBase {
    /// `given` is the target that the user has named. `folder` is anywhere in the repository.
    pub fn find(folder: &Path, given: Option<&str>) -> Result<Self> {
        let top = top_of(folder)?;
        let in_ci = TARGET_VARIABLES
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|target| !target.is_empty()));
        let candidates = match (given, &in_ci) {
            (Some(given), _) => vec![given.to_owned()],
            (None, Some(target)) => {
                let branch = target.trim_start_matches("refs/heads/");
                vec![format!("origin/{branch}"), branch.to_owned()]
            }
            (None, None) => DEFAULT_BRANCHES.map(str::to_owned).to_vec(),
        };
        let Some((target, tip)) =
            candidates.iter().find_map(|name| Some((name.clone(), commit_of(&top, name)?)))
        else {
            let message = match given.or(in_ci.as_deref()) {
                Some(target) => format!("the repository has no commit `{target}`"),
                None => "the repository has no default branch to compare with".to_owned(),
            };
            return Err(Error::new(message).help(FETCH_MORE));
        };
        let commit = match ask(&top, &["merge-base", &tip, "HEAD"]) {
            Ok(commit) => commit,
            Err(_) if given.is_some() => tip,
            Err(_) => {
                return Err(Error::new(format!("HEAD and {target} have no commit in common here"))
                    .help(FETCH_MORE));
            }
        };
        Ok(Self { top, target, commit })
    }
}
