//! The files of one configuration, ready to be laid into a working copy.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::collect::Collector;
use super::module_file::{ModuleFile, is_module_file};
use super::requirements::Requirements;
use crate::error::{Context, Result};
use crate::files;
use crate::hcl::Names;

/// Where the root module lies in a working copy. It is the same for every step, so that the state
/// and generated files stay put, and deep, so that `../` stays inside.
pub const ROOT: &str = "_/_/_/_/_/_/_/config";

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// A module's source file, rendered and isolated.
    Source(String),
    /// One that does not parse. Nothing tells what in it is sensitive, so reports leave it out.
    Unparsed(String),
    /// A file of the harness's own.
    Generated(String),
    Copy(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Configuration {
    pub(super) files: BTreeMap<PathBuf, Content>,
    /// The root module's files, cut down to what configures providers.
    pub(super) provider_sources: BTreeMap<String, String>,
    /// The root module's variables, and whether each is sensitive.
    pub variables: BTreeMap<String, bool>,
    /// The root module's outputs. The state leaves out those that are null.
    pub outputs: Vec<String>,
    /// False when a file of the root module did not parse, so that `variables` may lack some.
    pub is_understood: bool,
    pub requirements: Requirements,
}

impl Configuration {
    pub fn read(folder: &Path, names: &Names, namespace: Option<&str>) -> Result<Self> {
        let mut collector = Collector {
            names,
            namespace,
            configuration: Self::default(),
            modules: BTreeMap::new(),
            bytes: 0,
        };
        collector.add_module(folder, Path::new(ROOT))?;
        Ok(collector.configuration)
    }

    /// The needs of modules that the engine fetched into these folders.
    pub fn requirements_with(&self, folders: &[PathBuf]) -> Result<Requirements> {
        let mut needs = self.requirements.clone();
        for folder in folders {
            let mut sources = BTreeMap::new();
            for entry in fs::read_dir(folder).cannot("list", folder)?.flatten() {
                if let Some(name) = entry.file_name().to_str().filter(|name| is_module_file(name)) {
                    sources.insert(
                        name.to_owned(),
                        ModuleFile::isolated(name, files::read_text(&entry.path())?),
                    );
                }
            }
            needs.add_module(&sources);
        }
        Ok(needs)
    }

    /// The same providers and no resources, so that nothing in it can block a destroy.
    pub fn providers_only(&self) -> Self {
        let mut bare = self.clone();
        bare.files.retain(|_, content| matches!(content, Content::Copy(_)));
        for (name, text) in &self.provider_sources {
            bare.files.insert(Path::new(ROOT).join(name), Content::Source(text.clone()));
        }
        bare.requirements = Requirements {
            providers: self.requirements.providers.clone(),
            ..Requirements::default()
        };
        bare
    }

    /// Lays the files into `copy`, in place of those of `previous`. What the case itself wrote stays.
    pub fn write_to(&self, copy: &Path, previous: Option<&Self>) -> Result<()> {
        for place in previous.iter().flat_map(|previous| previous.files.keys()) {
            let _ = fs::remove_file(copy.join(place));
        }
        for (place, content) in &self.files {
            let target = copy.join(place);
            match content {
                Content::Source(text) | Content::Unparsed(text) | Content::Generated(text) => {
                    files::write(&target, text)?
                }
                Content::Copy(real) => {
                    target.parent().map_or(Ok(()), files::create_dir)?;
                    fs::copy(real, &target).cannot("copy", real)?;
                    let mode = fs::metadata(&target).cannot("copy", real)?.permissions().mode();
                    fs::set_permissions(&target, fs::Permissions::from_mode(mode | 0o600))
                        .cannot("copy", real)?;
                }
            }
        }
        Ok(())
    }

    /// The source files, by their path from the root module.
    pub fn sources(&self) -> BTreeMap<String, String> {
        let source = |(place, content): (&PathBuf, &Content)| match content {
            Content::Source(text) => Some((from_root(place), text.clone())),
            _ => None,
        };
        self.files.iter().filter_map(source).collect()
    }

    /// A checksum of each file that could change a result. Documents and results kept beside the
    /// configuration cannot, and writing evidence into them must not make that evidence stale.
    pub fn checksums(&self) -> Result<Vec<(String, String)>> {
        let mut sums = Vec::new();
        for (place, content) in &self.files {
            let sum = match content {
                Content::Source(text) | Content::Unparsed(text) => files::sha256(text),
                Content::Generated(_) => continue,
                Content::Copy(real)
                    if real.extension().is_some_and(|it| it == "md") || is_results(real) =>
                {
                    continue;
                }
                Content::Copy(real) => files::read_text(real)
                    .map(files::sha256)
                    .or_else(|_| files::sha256_of_file(real))?,
            };
            sums.push((from_root(place), sum));
        }
        Ok(sums)
    }
}

fn is_results(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    read.is_ok() && head.contains("\"format\":") && head.contains("\"tfprobe\":")
}

fn from_root(place: &Path) -> String {
    let mut ancestors = Path::new(ROOT).ancestors().enumerate();
    let found =
        ancestors.find_map(|(ups, ancestor)| Some((ups, place.strip_prefix(ancestor).ok()?)));
    let (ups, below) = found.unwrap_or((0, place));
    format!("{}{}", "../".repeat(ups), below.display())
}
