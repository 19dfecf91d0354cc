//! Finds the folder in which a plan was made.
//!
//! Terragrunt plans a unit in a copy of its source, `UNIT/.terragrunt-cache/HASH/HASH/SUBFOLDER`. A
//! relative `-out` ends up in that copy, and `--out-dir` repeats the path of each unit.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha1::{Digest, Sha1};
use tfprobe_analysis::Sources;
use tfprobe_config::load::{ModuleFiles, is_module_file, module_file_paths};
use tfprobe_model::plan::Plan;

use super::environment::data_folder;
use super::saved_plan::SavedPlan;

const UNIT_FILES: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];
const CACHE: &str = ".terragrunt-cache";
/// The variables that move the cache, by their present and their former name.
const CACHE_VARIABLES: [&str; 2] = ["TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD"];
/// The file in which Terragrunt lists what it has copied from a unit. It marks the folder in which
/// the engine runs.
const WORKING_COPY_MARK: &str = ".terragrunt-module-manifest";

/// Where to look for plans' files and folders.
pub struct PlanPlaces<'a> {
    /// The folder that the user named.
    pub config: Option<&'a Path>,
    /// Each plan is then more likely to belong to the folder that it lies in than to the current one.
    pub has_several_plans: bool,
}

/// The copies in which Terragrunt has run the engine for this folder, the latest first.
fn working_copies(unit: &Path) -> Vec<PathBuf> {
    if !UNIT_FILES.iter().any(|name| unit.join(name).is_file()) {
        return Vec::new();
    }
    // A cache that several units share has a folder for each, named for the hash of its path.
    let paths = [std::path::absolute(unit), unit.canonicalize()].into_iter().flatten();
    let hash = |path: PathBuf| {
        let path = PathBuf::from_iter(path.components());
        BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(path.as_os_str().as_encoded_bytes()))
    };
    let hashes = Vec::from_iter(paths.map(hash));
    let shared = CACHE_VARIABLES.iter().filter_map(std::env::var_os);
    let shared =
        shared.flat_map(|cache| hashes.iter().map(move |hash| Path::new(&cache).join(hash)));
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || entry.file_type().is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let folders = shared.chain([unit.join(CACHE)]).flat_map(|cache| {
        walkdir::WalkDir::new(cache).sort_by_file_name().into_iter().filter_entry(is_searched)
    });
    let marked = folders.flatten().filter_map(|entry| {
        let changed = entry.path().join(WORKING_COPY_MARK).metadata().ok()?.modified().ok();
        Some((Reverse(changed), entry.into_path()))
    });
    let mut marked = Vec::from_iter(marked);
    marked.sort();
    marked.into_iter().map(|(_, folder)| folder).collect()
}

fn folder_holding(file: &Path) -> &Path {
    file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl PlanPlaces<'_> {
    fn start(&self) -> &Path {
        self.config.unwrap_or(Path::new("."))
    }

    /// The file itself, or the one that Terragrunt has written under that name into its copy.
    pub fn plan_file(&self, path: &Path) -> Option<PathBuf> {
        if path == "-" || path.exists() && !path.is_dir() {
            return Some(path.to_owned());
        }
        let name = path.file_name()?;
        let is_bare = path.components().count() == 1;
        let unit = if is_bare { self.start() } else { folder_holding(path) };
        working_copies(unit).into_iter().map(|copy| copy.join(name)).find(|file| file.is_file())
    }

    /// The folders in which the plan may have been made, the most likely first.
    fn candidates(&self, plan: &Path) -> Vec<PathBuf> {
        let (start, beside) = (self.start(), folder_holding(plan));
        let names = Vec::from_iter(beside.iter().filter(|name| *name != "/"));
        let mirrored = (0..names.len()).map(|from| start.join(PathBuf::from_iter(&names[from..])));
        let mirrored = mirrored.filter(|unit| UNIT_FILES.iter().any(|it| unit.join(it).is_file()));
        let mut folders = Vec::from_iter(mirrored);
        let is_in_a_copy = beside.join(WORKING_COPY_MARK).is_file();
        let is_below_start = || {
            let both = beside.canonicalize().ok().zip(start.canonicalize().ok());
            both.is_some_and(|(beside, start)| beside.starts_with(start))
        };
        if self.config.is_none() || is_in_a_copy && is_below_start() {
            folders.insert(0, beside.to_owned());
        }
        let is_start_first = !is_in_a_copy && (!self.has_several_plans || self.config.is_some());
        folders.insert(if is_start_first { 0 } else { folders.len() }, start.to_owned());
        let with_copies = |folder: PathBuf| working_copies(&folder).into_iter().chain([folder]);
        let mut seen = HashSet::new();
        let is_new = |folder: &PathBuf| seen.insert(folder.canonicalize().ok());
        let has_configuration = |folder: &PathBuf| {
            module_file_paths(folder, is_module_file).is_ok_and(|files| !files.is_empty())
        };
        folders.into_iter().flat_map(with_copies).filter(has_configuration).filter(is_new).collect()
    }

    /// The first folder that has each block of the plan's root module.
    pub fn folder_of_json(&self, path: &Path, plan: &Plan) -> PathBuf {
        let folders = self.candidates(path);
        let fits = |folder: &&PathBuf| {
            let fits = |modules| Sources { folder, modules: &modules }.has_root_module_of(plan);
            // A large module takes long to parse, so the only candidate is not read here.
            folders.len() == 1
                || ModuleFiles::with_data_folder(folder, &data_folder()).is_ok_and(fits)
        };
        folders.iter().find(fits).or(folders.first()).map_or(self.start(), |it| it).to_owned()
    }

    /// The folder with the source that the plan holds, or else one in which `init` has run.
    pub fn folder_of_saved(&self, path: &Path, saved: &SavedPlan) -> PathBuf {
        let root_texts =
            |modules: &ModuleFiles| modules.texts("", Path::new("")).unwrap_or_default();
        let planned = root_texts(&saved.modules);
        let faults = |folder: &PathBuf| {
            let texts =
                ModuleFiles::in_folder(folder).map(|it| root_texts(&it)).unwrap_or_default();
            let differs = planned.iter().any(|(name, text)| texts.get(name) != Some(text));
            (differs, !folder.join(data_folder()).is_dir())
        };
        self.candidates(path).into_iter().min_by_key(faults).unwrap_or_else(|| self.start().into())
    }
}
