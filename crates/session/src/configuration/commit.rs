//! A root module as it was at a commit, to be read and never run.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_config::load::{is_module_file, module_file_paths};
use tfprobe_system::error::{Context, Result, bail};

use super::checkout::Checkout;
use super::git::{Status, tracked};
use super::left_out::belongs_to_a_tool;
use super::sources::is_source_file;
use super::tree::relative_path;

pub struct Commit {
    /// The root module's folder in the checkout.
    pub root: PathBuf,
    /// The tracked files that could give the root module its variables, by their path from it.
    pub variable_files: BTreeSet<PathBuf>,
    _checkout: Checkout,
}

impl Commit {
    /// Checks out the root module in `folder` at a commit. Git has no earlier version of a file that
    /// it does not track, so the checkout links to today's. The exception is a source file that is
    /// neither tracked nor ignored, which counts as new.
    pub fn open(folder: &Path, git_ref: &str) -> Result<Self> {
        let real = folder.canonicalize().cannot("open", folder)?;
        let checkout = Checkout::of_what_differs(&real, git_ref)?;
        checkout.link_unchanged()?;
        let (top, tree) = (&checkout.top, checkout.tree());
        let inside = real.strip_prefix(top).cannot("find in its repository", &real)?;
        let root = tree.join(inside);
        if !root.is_dir() {
            bail!("{git_ref} has no folder {}", inside.display());
        }
        let names =
            module_file_paths(&root, VariableFile::is_automatic).unwrap_or_default().into_keys();
        let mut variable_files = BTreeSet::from_iter(names.map(PathBuf::from));
        for path in tracked(top, &["*.tfvars", "*.tfvars.json"])? {
            // A variable file beside another module's source belongs to that module.
            let holder = top.join(path.parent().unwrap_or(&path));
            let has_source =
                module_file_paths(&holder, is_module_file).is_ok_and(|files| !files.is_empty());
            if holder.components().eq(real.components()) || !has_source {
                variable_files.insert(relative_path(inside, &path));
            }
        }

        let status = Status::of(top)?;
        let untracked = status
            .untracked
            .iter()
            .filter(|path| !is_source_file(path) && !path.iter().any(belongs_to_a_tool));
        for path in status.ignored.iter().chain(untracked).chain([&inside.join(".terraform")]) {
            let link: PathBuf = tree.join(path).components().collect();
            // Nothing is written through a link, which may lead to the user's own folders.
            let mut above = link.ancestors().take_while(|folder| *folder != tree);
            if !above.any(Path::is_symlink) && !link.exists() {
                let _ = std::fs::create_dir_all(link.parent().unwrap_or(&tree));
                let _ = symlink(top.join(path), &link);
            }
        }
        Ok(Self { root, variable_files, _checkout: checkout })
    }
}
