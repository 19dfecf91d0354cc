//! Finds every plan below a folder.
//!
//! A plan that is passed over lets a change through a gate. So a file that is named like a plan
//! always counts, even if it is empty or damaged, and any other counts if it begins like one.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tfprobe_system::error::{Context, Error, Result};
use walkdir::WalkDir;

use super::plan_file::{PlanFile, read_plan_bytes};

/// Folders of providers, fetched modules and history, which never hold the user's plans.
const SKIPPED_FOLDERS: [&str; 3] = [".git", ".terraform", "node_modules"];
const HEAD_BYTES: u64 = 4096;

pub fn plans_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)
    };
    let mut plans = Vec::new();
    for entry in walk.filter_entry(is_searched) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_plan(entry.path())? => {
                plans.push(entry.into_path())
            }
            Ok(_) => {}
            // A link that leads back up, or to nothing, hides no plan unless it is named like one.
            Err(error)
                if error
                    .path()
                    .is_some_and(|path| path.is_symlink() && !is_named_like_a_plan(path)) => {}
            Err(error) => return Err(error).cannot("search", folder),
        }
    }
    if plans.is_empty() {
        return Err(Error::new(format!("there is no plan below {}", folder.display()))
            .help("save each with `plan -out=plan.tfplan`, or with Terragrunt's --out-dir"));
    }
    Ok(plans)
}

fn is_named_like_a_plan(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == "plan.json" || name.strip_suffix(".json").unwrap_or(&name).ends_with("tfplan")
}

fn is_plan(path: &Path) -> Result<bool> {
    if is_named_like_a_plan(path) {
        return Ok(true);
    }
    let mut head = Vec::new();
    File::open(path)
        .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head))
        .cannot("read", path)?;
    if head.starts_with(b"PK") {
        // The name of a zip's first member follows a header of this length.
        return Ok(head.get(30..).is_some_and(|name| name.starts_with(b"tfplan")));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    let has = |key: &str| text.contains(&format!("\"{key}\":"));
    if !text.trim_start().starts_with(['{', '[']) && path.extension().is_none_or(|it| it != "json")
    {
        return Ok(false);
    }
    let is_encrypted_plan = has("encrypted_data") && !has("lineage");
    if is_encrypted_plan
        || ["remote_plan_format", "planned_values", "resource_changes"].into_iter().any(has)
    {
        return Ok(true);
    }
    // A shown state begins as a plan with many variables does, so only the whole file tells.
    let is_whole_plan = || {
        let bytes = read_plan_bytes(File::open(path).cannot("read", path)?)?;
        Ok(PlanFile::read(&bytes).is_ok() || has("variables") && !has("values"))
    };
    if has("format_version") && has("terraform_version") { is_whole_plan() } else { Ok(false) }
}
