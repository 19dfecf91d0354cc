//! Real providers: found or fetched once, then offered to each case through a mirror of links.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tfprobe_model::{Constraint, ProviderSource};

use super::cache::Cache;
use super::conda;
use super::mirror::{ProviderPackage, in_mirror, just_built, newest, publish};
use super::origins::{InstallSource, first_of};
use crate::error::{Context, Error, Result, bail};
use crate::files::sha256_of_file;
use crate::process::Deadline;

/// Has an engine install a provider while working in a folder. Returns the mirror that then holds it.
pub type Fetch<'a> = &'a dyn Fn(&Path, &Deadline) -> Result<PathBuf>;

pub struct Providers {
    cache: Cache,
    plugin_dirs: Vec<PathBuf>,
    /// Each answer is kept, so that every case of a run gets the same one and a failure is met once.
    resolved: Mutex<BTreeMap<(ProviderSource, String), Result<ProviderPackage>>>,
    checksums: Mutex<BTreeMap<PathBuf, Result<String>>>,
}

impl Providers {
    pub fn new(cache: Cache, plugin_dirs: &[PathBuf]) -> Result<Self> {
        let open = |dir: &PathBuf| {
            fs::read_dir(dir).and_then(|_| dir.canonicalize()).cannot("open the plugin folder", dir)
        };
        Ok(Self {
            cache,
            plugin_dirs: plugin_dirs.iter().map(open).collect::<Result<_>>()?,
            resolved: Mutex::default(),
            checksums: Mutex::default(),
        })
    }

    pub fn get(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        let mut resolved = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = resolved.entry((source.clone(), versions.to_string()));
        entry.or_insert_with(|| self.resolve(source, versions, fetch)).clone()
    }

    /// The path and checksum of a provider that the user supplied, whose version does not identify
    /// it. The path is from the current folder, if the file is below that.
    pub fn supplied_file(&self, provider: &ProviderPackage) -> Result<Option<(String, String)>> {
        let is_supplied = |file: &PathBuf| self.plugin_dirs.iter().any(|it| file.starts_with(it));
        let Some(file) = provider.file()?.filter(is_supplied) else { return Ok(None) };
        let mut checksums = self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let checksum = checksums.entry(file.clone()).or_insert_with(|| sha256_of_file(&file));
        let here = std::env::current_dir().unwrap_or_default();
        Ok(Some((
            file.strip_prefix(here).unwrap_or(&file).display().to_string(),
            checksum.clone()?,
        )))
    }

    fn resolve(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        let wanted =
            if versions.is_any() { source.to_string() } else { format!("{source} {versions}") };
        if versions.example().is_none() {
            bail!("no version can satisfy {wanted}");
        }
        let mut offered = Vec::new();
        for folder in &self.plugin_dirs {
            if let Some(built) = just_built(folder, source, versions)? {
                return Ok(built);
            }
            offered.extend(in_mirror(folder, source)?);
        }
        if !offered.is_empty() {
            // Quietly testing another build than the one that the user supplied would mislead.
            let have: Vec<_> =
                offered.iter().map(|provider| provider.version.to_string()).collect();
            let unfit = || {
                Error::new(format!(
                    "--plugin-dir has {source} {}, but {wanted} is required",
                    have.join(", ")
                ))
            };
            return newest(offered, versions).ok_or_else(unfit);
        }

        let mirror = self.cache.root().join("providers");
        let cached = || in_mirror(&mirror, source).map(|found| newest(found, versions));
        if let Some(provider) = cached()? {
            return Ok(provider);
        }
        let staging = self.cache.stage()?;
        // Another run may have installed it while this one waited.
        if let Some(provider) = cached()? {
            return Ok(provider);
        }
        let install = |from: PathBuf| {
            publish(&staging, newest(in_mirror(&from, source)?, versions), &mirror)?;
            cached()?.ok_or_else(|| Error::new("it vanished from the cache"))
        };
        let from_conda = || {
            if source.host.is_some() || source.namespace != "hashicorp" {
                bail!("only hashicorp's providers are looked for there");
            }
            let package = format!("terraform-provider-{}", source.name);
            install(conda::unpack(&staging, &package, versions)?.join("plugins"))
        };
        let from_registry = || install(fetch(&staging.folder.join("init"), &staging.deadline)?);
        let origins: [InstallSource<_>; 2] =
            [("conda-forge", &from_conda), ("the engine's init", &from_registry)];
        let help = "pass --plugin-dir with a provider mirror or a folder that holds its binary, \
                    or run once with a network";
        first_of(format_args!("the provider {wanted}"), &origins).map_err(|error| error.help(help))
    }
}
