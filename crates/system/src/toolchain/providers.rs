//! Real providers: each is found or fetched once in a run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use semver::Version;
use tfprobe_model::{Constraint, ProviderBuild, ProviderSource};

use super::archive::unpack_zip;
use super::cache::{Cache, stamp_of};
use super::conda;
use super::mirror::{ProviderPackage, in_conda_prefix, in_mirror, just_built, newest, publish};
use super::origins::{InstallSource, first_of};
use crate::error::{Context, Error, Result, bail};
use crate::process::{Deadline, Scratch};
use crate::sync::lock;

/// Has an engine install a provider while working in a folder. Returns the mirror that then holds it.
pub type Fetch<'a> = &'a dyn Fn(&Path, &Deadline) -> Result<PathBuf>;

pub struct Providers {
    cache: Cache,
    plugin_dirs: Vec<PathBuf>,
    /// Each answer is kept, so that every case of a run gets the same one and a failure is met once.
    resolved: Mutex<BTreeMap<(ProviderSource, String, Acceptable), Result<ProviderPackage>>>,
    /// The checksum of each file, by its path and its stamp, since a step may build a provider
    /// again.
    checksums: Mutex<BTreeMap<(PathBuf, String), Result<String>>>,
    unpacked: Mutex<BTreeMap<PathBuf, Scratch>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Acceptable {
    /// What the user has supplied, if they have supplied the provider at all.
    AnyBuild,
    /// Exactly this version, for which no bare binary may stand in.
    Release,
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
            unpacked: Mutex::default(),
        })
    }

    pub fn get(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        self.remembered(source, versions, Acceptable::AnyBuild, fetch)
    }

    pub fn release(
        &self,
        source: &ProviderSource,
        version: &Version,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        self.remembered(source, &Constraint::exactly(version), Acceptable::Release, fetch)
    }

    fn remembered(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        kind: Acceptable,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        let mut resolved = lock(&self.resolved);
        let entry = resolved.entry((source.clone(), versions.to_string(), kind));
        entry.or_insert_with(|| self.resolve(source, versions, kind, fetch)).clone()
    }

    /// What results say of the provider, as its file is now.
    pub fn identify(&self, provider: &ProviderPackage) -> Result<ProviderBuild> {
        let file = provider.file()?;
        let mut checksums = lock(&self.checksums);
        let checksum = checksums.entry((file.clone(), stamp_of(&file)?));
        let sha256 = checksum.or_insert_with(|| self.cache.sha256_of_provider(&file)).clone()?;
        let is_supplied =
            provider.is_bare() || self.plugin_dirs.iter().any(|it| file.starts_with(it));
        let here = std::env::current_dir().unwrap_or_default();
        let path = file.strip_prefix(here).unwrap_or(&file).display().to_string();
        Ok(ProviderBuild {
            version: provider.version.clone(),
            sha256: Some(sha256),
            path: is_supplied.then_some(path),
            attached: false,
        })
    }

    /// The file to launch. An archive is unpacked once in a run.
    pub fn program(&self, provider: &ProviderPackage) -> Result<PathBuf> {
        provider.program(|archive| {
            let mut unpacked = lock(&self.unpacked);
            if !unpacked.contains_key(archive) {
                let folder = Scratch::new()?;
                unpack_zip(archive, folder.path()).cannot("unpack", archive)?;
                unpacked.insert(archive.to_owned(), folder);
            }
            Ok(unpacked[archive].path().to_owned())
        })
    }

    fn resolve(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        kind: Acceptable,
        fetch: Fetch,
    ) -> Result<ProviderPackage> {
        let wanted =
            if versions.is_any() { source.to_string() } else { format!("{source} {versions}") };
        if versions.example().is_none() {
            bail!("no version can satisfy {wanted}");
        }
        // Both public registries offer HashiCorp's providers, built from the same releases.
        let unhosted =
            source.to_string().parse::<ProviderSource>().unwrap_or_else(|()| source.clone());
        let is_hashicorps = unhosted == ProviderSource::implied_by(&source.name);
        let mut offered = Vec::new();
        for folder in &self.plugin_dirs {
            match just_built(folder, source, versions)? {
                Some(built) if kind == Acceptable::AnyBuild => return Ok(built),
                named => offered.extend(named),
            }
            let mut found = in_mirror(folder, source)?;
            if found.is_empty() && is_hashicorps {
                found = in_mirror(folder, &unhosted)?;
            }
            offered.extend(found);
        }
        if kind == Acceptable::Release {
            offered = Vec::from_iter(newest(offered, versions));
        }
        if !offered.is_empty() {
            // Quietly testing another build than the one that the user supplied would mislead.
            let have = std::collections::BTreeSet::from_iter(
                offered.iter().flat_map(|package| &package.version),
            );
            let have = Vec::from_iter(have.into_iter().map(Version::to_string));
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
        let install = |found: Vec<ProviderPackage>| {
            publish(&staging, newest(found, versions), &mirror)?;
            cached()?.ok_or_else(|| Error::new("it vanished from the cache"))
        };
        let from_conda = || {
            if !is_hashicorps {
                bail!("only hashicorp's providers are looked for there");
            }
            let package = format!("terraform-provider-{}", source.name);
            let found = in_conda_prefix(&conda::unpack(&staging, &package, versions)?, &unhosted)?;
            install(found.into_iter().map(|package| package.filed_under(source)).collect())
        };
        let from_registry = || {
            install(in_mirror(&fetch(&staging.folder.join("init"), &staging.deadline)?, source)?)
        };
        let origins: [InstallSource<_>; 2] =
            [("conda-forge", &from_conda), ("the engine's init", &from_registry)];
        let help = "pass --plugin-dir with a provider mirror or a folder that holds its binary, \
                    or run once with a network";
        first_of(format_args!("the provider {wanted}"), &origins).map_err(|error| error.help(help))
    }
}
