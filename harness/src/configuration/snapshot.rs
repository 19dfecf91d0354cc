//! The files of one configuration, ready to be written into a working copy.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tfprobe_config::load::TwinRule;
use tfprobe_model::EngineVersion;

use super::collect::Collector;
use super::reading::Reading;
use super::requirements::Requirements;
use super::sources::ModuleSources;
use crate::error::{Context, Result};
use crate::files;
use crate::hcl::Names;

/// Where the root module lies in a working copy. It is the same for every step, so that the state
/// and generated files stay put, and deep, so that `../` stays inside.
pub const ROOT: &str = "_/_/_/_/_/_/_/config";

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// A module's source file, rendered and isolated.
    Source {
        text: String,
        checksum: String,
        /// If not, nothing tells what in it is sensitive, so reports leave it out.
        is_parsed: bool,
    },
    /// A file of the harness's own.
    Generated(String),
    Copy(PathBuf),
}

/// Its public fields hold what any engine could find in it. [`Self::read_by`] is for one engine.
#[derive(Clone, Debug)]
pub struct Configuration {
    pub(super) files: BTreeMap<PathBuf, Content>,
    /// The root module's files, cut down to what configures providers.
    pub(super) provider_sources: BTreeMap<String, String>,
    /// The root module's variables, and whether each is sensitive.
    pub variables: BTreeMap<String, bool>,
    /// False when a file of the root module did not parse, so that `variables` may lack some.
    pub is_understood: bool,
    pub requirements: Requirements,
    pub(super) readings: BTreeMap<TwinRule, Reading>,
}

impl Default for Configuration {
    fn default() -> Self {
        let (files, provider_sources, variables, is_understood, requirements) = Default::default();
        let readings = TwinRule::ALL.map(|rule| (rule, Reading::default())).into();
        Self { files, provider_sources, variables, is_understood, requirements, readings }
    }
}

impl Configuration {
    pub fn read(folder: &Path, names: &Names, namespace: Option<&str>) -> Result<Self> {
        Collector::collect(folder, names, namespace)
    }

    pub fn read_by(&self, engine: &EngineVersion) -> &Reading {
        &self.readings[&TwinRule::of(engine)]
    }

    /// Whether the engines may read it differently.
    pub fn has_tofu_files(&self) -> bool {
        let mut names = self.files.keys().filter_map(|place| place.to_str());
        names.any(|name| name.ends_with(".tofu") || name.ends_with(".tofu.json"))
    }

    /// What any engine could require, with the modules that were fetched into these folders.
    pub fn requirements_with(&self, folders: &[PathBuf]) -> Result<Requirements> {
        let mut requirements = self.requirements.clone();
        for folder in folders {
            requirements.add_for_any_engine(&ModuleSources::fetched(folder)?);
        }
        Ok(requirements)
    }

    /// What this engine requires, with the modules that it fetched into these folders.
    pub fn requirements_of(
        &self,
        engine: &EngineVersion,
        folders: &[PathBuf],
    ) -> Result<Requirements> {
        let mut requirements = self.read_by(engine).requirements.clone();
        for folder in folders {
            let module = ModuleSources::fetched(folder)?.module(TwinRule::of(engine));
            requirements.add_module(&module.blocks.iter().collect::<Vec<_>>());
        }
        Ok(requirements)
    }

    pub(super) fn all_requirements(&mut self) -> impl Iterator<Item = &mut Requirements> {
        let of_each_engine = self.readings.values_mut().map(|it| &mut it.requirements);
        of_each_engine.chain([&mut self.requirements])
    }

    /// The same providers and no resources, so that nothing in it can block a destroy.
    pub fn providers_only(&self) -> Self {
        let mut bare = self.clone();
        bare.files.retain(|_, content| matches!(content, Content::Copy(_)));
        for (name, text) in &self.provider_sources {
            bare.files.insert(Path::new(ROOT).join(name), Content::Generated(text.clone()));
        }
        for requirements in bare.all_requirements() {
            let providers = std::mem::take(&mut requirements.providers);
            *requirements = Requirements { providers, ..Requirements::default() };
        }
        bare
    }

    /// Writes the files into `copy`, in place of those of `previous`. What the case itself wrote stays.
    pub fn write_to(&self, copy: &Path, previous: Option<&Self>) -> Result<()> {
        for place in previous.iter().flat_map(|previous| previous.files.keys()) {
            let _ = fs::remove_file(copy.join(place));
        }
        for (place, content) in &self.files {
            let target = copy.join(place);
            match content {
                Content::Source { text, .. } | Content::Generated(text) => {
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
            Content::Source { text, is_parsed: true, .. } => {
                Some((from_root(place), text.replace("\r\n", "\n")))
            }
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
                Content::Source { checksum, .. } => checksum.clone(),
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
