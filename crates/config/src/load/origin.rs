//! Where the source of modules comes from: a folder, or a saved plan.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use tfprobe_model::{EngineVersion, is_local_source};

use super::{LoadError, Module, PlanArchive, is_module_file};

const MAX_FILE_MIB: u64 = 16;
/// The folder in which an engine keeps modules and providers, unless `TF_DATA_DIR` names another.
pub const DEFAULT_DATA_FOLDER: &str = ".terraform";
const INSTALLED_MANIFEST: &str = "modules/modules.json";
const SAVED_MANIFEST: &str = "tfconfig/modules.json";

/// The source of a root module and of the modules that it calls. A module's key is the names of
/// the calls that lead to it, such as `app.db`, and the root's is empty. A module's folder is its
/// path from the root module, and the root's is empty too.
#[derive(Clone, Debug)]
pub struct ModuleFiles {
    origin: Origin,
    /// The folders that the engine recorded, by key.
    folders: BTreeMap<String, PathBuf>,
    left_out: Vec<String>,
}

#[derive(Clone, Debug)]
enum Origin {
    Folder(PathBuf),
    /// The texts of each module, by key and then by file name.
    SavedPlan(BTreeMap<String, BTreeMap<String, String>>),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledManifest {
    #[serde(deserialize_with = "Option::deserialize")]
    modules: Option<Vec<Record>>,
}

impl ModuleFiles {
    /// Finds the root module in `root`, with whatever modules `init` or `get` has installed for it.
    pub fn in_folder(root: &Path) -> Result<Self, LoadError> {
        Self::with_data_folder(root, Path::new(DEFAULT_DATA_FOLDER))
    }

    /// Finds the modules of an engine that keeps them in `data_folder`, which may be a path from
    /// `root`.
    pub fn with_data_folder(root: &Path, data_folder: &Path) -> Result<Self, LoadError> {
        let path = root.join(data_folder).join(INSTALLED_MANIFEST);
        let records = match read_source_text(&path) {
            Err(LoadError::Unreadable { cause, .. }) if is_absent(&cause) => None,
            text => {
                let manifest = serde_json::from_str::<InstalledManifest>(&text?);
                manifest.map_err(|cause| LoadError::DamagedManifest { path, cause })?.modules
            }
        };
        Ok(Self::new(Origin::Folder(root.to_owned()), records.unwrap_or_default()))
    }

    /// Finds the root module in `root` and the local modules that it calls, but no fetched module.
    pub fn local_only(root: &Path) -> Self {
        Self::new(Origin::Folder(root.to_owned()), Vec::new())
    }

    pub fn in_saved_plan(archive: &PlanArchive) -> Result<Self, LoadError> {
        let manifest = archive.member(SAVED_MANIFEST).unwrap_or_default();
        let records: Vec<Record> = serde_json::from_slice(manifest)
            .map_err(|cause| LoadError::DamagedManifest { path: SAVED_MANIFEST.into(), cause })?;
        let module = |Record { key, .. }: &Record| {
            let prefix = format!("tfconfig/m-{key}/");
            let texts = archive.below(&prefix).map(|(name, bytes)| (name.to_owned(), text(bytes)));
            (key.clone(), texts.collect())
        };
        Ok(Self::new(Origin::SavedPlan(records.iter().map(module).collect()), records))
    }

    fn new(origin: Origin, records: Vec<Record>) -> Self {
        let folders =
            records.into_iter().map(|record| (record.key, normalized(&record.dir))).collect();
        Self { origin, folders, left_out: Vec::new() }
    }

    /// Leaves the file of this name, and its `.tofu` twin, out of every module.
    pub fn without_file(mut self, name: &str) -> Self {
        self.left_out.push(name.to_owned());
        self.left_out.extend(name.strip_suffix(".tf").map(|stem| format!("{stem}.tofu")));
        self
    }

    /// Returns the key and folder of each module that the engine recorded for the configuration.
    /// The engine also records the modules of test files, under keys such as
    /// `test.tests.main.setup`, and those are left out.
    pub fn called_from_the_root(&self) -> impl Iterator<Item = (&String, &PathBuf)> {
        self.folders.iter().filter(|(key, _)| {
            key.match_indices('.').all(|(end, _)| self.folders.contains_key(&key[..end]))
        })
    }

    /// Returns the folder of the module `key`, which the module in the folder `caller` calls with
    /// `source`. `None` if it is not installed. A local module in a folder needs no installing.
    pub fn folder_of(&self, key: &str, caller: Option<&Path>, source: &str) -> Option<PathBuf> {
        match self.origin {
            Origin::Folder(_) if is_local_source(source) => Some(normalized(&caller?.join(source))),
            _ => self.folders.get(key).cloned(),
        }
    }

    /// Returns the texts of all the files that any engine could read for the module, by file name.
    pub fn texts(&self, key: &str, folder: &Path) -> Result<BTreeMap<String, String>, LoadError> {
        let mut texts = match &self.origin {
            Origin::SavedPlan(modules) => modules.get(key).cloned().unwrap_or_default(),
            Origin::Folder(root) => module_file_paths(&root.join(folder), is_module_file)?
                .into_iter()
                .map(|(name, path)| Ok((name, read_source_text(&path)?)))
                .collect::<Result<_, _>>()?,
        };
        texts.retain(|name, _| !self.left_out.contains(name));
        Ok(texts)
    }

    /// Loads the module `key` in `folder`, as `engine` reads it. Places are paths from the root
    /// module.
    pub fn load(
        &self,
        key: &str,
        folder: &Path,
        engine: &EngineVersion,
    ) -> Result<Module, LoadError> {
        let module = Module::from_texts(folder, &self.texts(key, folder)?, engine)?;
        if !module.files.is_empty() {
            return Ok(module);
        }
        let folder = match (&self.origin, folder.as_os_str().is_empty()) {
            (Origin::Folder(root), true) => root,
            (Origin::SavedPlan(_), true) => Path::new("."),
            (_, false) => folder,
        };
        Err(LoadError::NoConfiguration { folder: folder.to_owned() })
    }
}

/// Returns the files directly in `folder` whose names are wanted, by name. A link to nowhere is
/// among them, so that reading it fails as it does for an engine.
pub fn module_file_paths(
    folder: &Path,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, PathBuf>, LoadError> {
    let unreadable = |cause| LoadError::Unreadable { path: folder.to_owned(), cause };
    let mut paths = BTreeMap::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = entry.path();
        if is_wanted(&name) && path.metadata().ok().is_none_or(|metadata| metadata.is_file()) {
            paths.insert(name, path);
        }
    }
    Ok(paths)
}

/// Returns a source file's text, with its line ends as they are.
pub fn read_source_text(path: &Path) -> Result<String, LoadError> {
    let mut bytes = Vec::new();
    let length = fs::File::open(path)
        .and_then(|file| file.take((MAX_FILE_MIB << 20) + 1).read_to_end(&mut bytes))
        .map_err(|cause| LoadError::Unreadable { path: path.to_owned(), cause })?;
    if length as u64 > MAX_FILE_MIB << 20 {
        return Err(LoadError::FileTooLarge { path: path.to_owned(), limit_mib: MAX_FILE_MIB });
    }
    Ok(text(&bytes))
}

/// Decodes a file. The engines accept any bytes in a comment, so bytes that are not UTF-8 are no
/// error here.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Returns a path without `.`, and with `..` only at its start.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
