//! What git knows of a module's releases: its tags, and the names under which it is published.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use semver::Version;
use tfprobe_system::error::{Context, Error, Result, bail};

use super::git::ask;

/// The version in a tag such as `v1.2.0`, after how many parts of the module's path the tag names.
///
/// In a repository of several modules a tag may start with the end of that path, as `vpc-v1.2.0` and
/// `aws/vpc/1.2.0` do for `modules/aws/vpc`. `folder` is the path, from the repository's own name on.
fn version_in(tag: &str, folder: &[String]) -> Option<(usize, Version)> {
    let parse = |text: &str| {
        let text = text.strip_prefix('v').unwrap_or(text);
        let version = Version::parse(text).or_else(|_| Version::parse(&format!("{text}.0")));
        version.ok().filter(|version| version.pre.is_empty())
    };
    let named = || {
        let (prefix, version) = tag.rsplit_once(['/', '-', '@', '_'])?;
        let is_named = |count: &usize| {
            let end = &folder[folder.len() - count..];
            end.join("/") == prefix || end.join("-") == prefix
        };
        Some(((1..=folder.len()).find(is_named)?, parse(version)?))
    };
    parse(tag).map(|version| (0, version)).or_else(named)
}

/// The highest release among the ancestors of the working tree. One that is just what the working
/// tree holds is passed over, so that a job which runs on a new tag checks that release.
pub fn last_release(folder: &Path) -> Result<String> {
    let real = folder.canonicalize().cannot("open", folder)?;

    let git = |words: &[&str]| ask(&real, words).cannot("read the git history of", folder);
    let tags = git(&["tag", "--merged", "HEAD"])?;
    let top = PathBuf::from(git(&["rev-parse", "--show-toplevel"])?);
    let inside = git(&["rev-parse", "--show-prefix"])?;
    let path = top.file_name().into_iter().chain(Path::new(&inside));
    let path = Vec::from_iter(path.map(|part| part.to_string_lossy().into_owned()));
    // `vpc/v1.0.0` is no release of `aws/vpc` if the top of the repository has a `vpc` too.
    let is_anothers = |count: usize| {
        (1..path.len() - 1).contains(&count)
            && top.join(path[path.len() - count..].join("/")).is_dir()
    };
    let mut releases =
        BTreeSet::from_iter(tags.lines().filter_map(|tag| Some((version_in(tag, &path)?, tag))));
    releases.retain(|((count, _), _)| !is_anothers(*count));
    let most_exact = releases.last().map(|((count, _), _)| *count);
    releases.retain(|((count, _), _)| Some(*count) == most_exact);
    let at_head = git(&["tag", "--points-at", "HEAD"])?;
    let changes = ["status", "--porcelain", "--", "*.tf", "*.tofu", "*.tf.json", "*.tofu.json"];
    let is_unchanged = git(&[&["--no-optional-locks"][..], &changes].concat())?.is_empty()
        && git(&["--no-optional-locks", "status", "--porcelain", "-uno", "."])?.is_empty();
    let is_this_one = |tag: &str| is_unchanged && at_head.lines().any(|own| own == tag);
    let mut newest_first = releases.iter().rev().map(|(_, tag)| *tag);
    match (newest_first.clone().find(|tag| !is_this_one(tag)), newest_first.next()) {
        (Some(tag), _) => Ok(tag.to_owned()),
        (None, Some(only)) => {
            bail!("the working tree is the release {only}, and there is no earlier one to compare")
        }
        (None, None) => Err(Error::new(
            "no release to compare with: no ancestor of HEAD has a tag such as v1.2.0",
        )
        .help("name a commit with --from; a shallow clone needs `git fetch --unshallow --tags`")),
    }
}

/// What the repository is called: by its folder, and by each of its remotes.
pub(super) fn repository_names(top: &Path) -> BTreeSet<String> {
    let remotes = ask(top, &["config", "--get-regexp", "^remote[.].*[.]url$"]).unwrap_or_default();
    let folder = top.to_string_lossy();
    remotes.lines().chain([&*folder]).map(last_name).collect()
}

fn last_name(url: &str) -> String {
    let name = url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(url);
    name.trim_end_matches(".git").to_lowercase()
}

/// A module's source that is no local path.
#[derive(Debug, PartialEq)]
pub(super) struct RemoteSource {
    /// The name of its repository. A registry's `NAME/PROVIDER` is `terraform-PROVIDER-NAME`.
    pub repository: String,
    /// The module's folder in that repository.
    pub folder: String,
}

impl RemoteSource {
    pub fn parse(source: &str) -> Option<Self> {
        let source = source.split('?').next()?;
        let (has_scheme, rest) =
            source.split_once("://").map_or((false, source), |(_, rest)| (true, rest));
        let (package, folder) = rest.split_once("//").unwrap_or((rest, ""));
        let is_repository = has_scheme
            || package.contains('@')
            || ["github.com/", "bitbucket.org/"].iter().any(|it| package.starts_with(it));
        let repository = match package.split('/').collect::<Vec<_>>()[..] {
            ["." | ".." | "", ..] => return None,
            _ if is_repository => last_name(package),
            [_, name, provider] | [_, _, name, provider] => {
                format!("terraform-{provider}-{name}").to_lowercase()
            }
            _ => return None,
        };
        Some(Self { repository, folder: folder.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_a_final_version_of_this_module() {
        let path = ["infra", "modules", "vpc"].map(str::to_owned);
        let read = |tag| version_in(tag, &path).map(|(parts, it)| (parts, it.to_string()));
        assert_eq!(read("v1.10.0"), Some((0, "1.10.0".into())));
        assert_eq!(read("2.1"), Some((0, "2.1.0".into())));
        assert_eq!(read("modules/vpc/v3.0.0"), Some((2, "3.0.0".into())));
        assert_eq!(read("modules-vpc-v3.0.0"), Some((2, "3.0.0".into())));
        assert_eq!(read("vpc-v3.0.0"), Some((1, "3.0.0".into())));
        for other in ["gcp/vpc/v3.0.0", "v2.0.0-rc1", "db-v3.0.0", "latest", "v2", "2024-01-01"] {
            assert_eq!(read(other), None, "{other}");
        }
    }

    #[test]
    fn a_remote_source_names_a_repository_and_a_folder() {
        let read =
            |text| RemoteSource::parse(text).map(|it| format!("{} {}", it.repository, it.folder));
        for source in [
            "acme/iam/aws//modules/a",
            "app.terraform.io/acme/iam/aws//modules/a",
            "github.com/acme/terraform-aws-iam//modules/a?ref=v1",
            "git::https://example.com/acme/terraform-aws-iam.git//modules/a?ref=v1",
            "git@example.com:acme/terraform-aws-iam.git//modules/a",
        ] {
            assert_eq!(read(source).as_deref(), Some("terraform-aws-iam modules/a"), "{source}");
        }
        assert_eq!(read("../../modules/a"), None);
    }
}
