//! Providers on disk: the layouts of a mirror, read and written.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use semver::Version;
use tfprobe_model::{Constraint, ProviderSource};

use super::cache::Staging;
use super::release::platform;
use crate::error::{Context, Error, Result, bail};
use crate::files;

#[derive(Clone, Debug)]
pub struct ProviderPackage {
    /// The provider's source. For a package in a mirror, it has the host under which the mirror
    /// files it.
    source: ProviderSource,
    /// `None` for a bare binary, unless its name gives one.
    pub version: Option<Version>,
    package: PackageForm,
}

#[derive(Clone, Debug)]
enum PackageForm {
    Folder(PathBuf),
    Zip(PathBuf),
    /// A bare binary, such as a provider's author has just built.
    Binary(PathBuf),
}

impl ProviderPackage {
    /// The binary at this path, or in this folder.
    pub fn built_at(source: &ProviderSource, path: &Path) -> Result<Self> {
        let missing = |problem: String| {
            Error::new(format!("providers: {problem}"))
                .help("build the provider first; the path is from the scenario's folder")
        };
        let shown = path.display();
        let real =
            path.canonicalize().map_err(|error| missing(format!("cannot use {shown}: {error}")))?;
        if real.is_dir() {
            let none = || missing(format!("{shown} holds no terraform-provider-{}", source.name));
            return just_built(&real, source, &Constraint::default())?.ok_or_else(none);
        }
        // A link keeps its own name, since it may lead to another build tomorrow.
        let folder = path.parent().and_then(|it| it.canonicalize().ok());
        let named = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
        Ok(Self::bare(source, named.unwrap_or(real)))
    }

    fn bare(source: &ProviderSource, binary: PathBuf) -> Self {
        let name = binary.file_name().unwrap_or_default().to_string_lossy();
        let mut parts = name.split('_').skip(1);
        let version = parts.find_map(|part| part.trim_start_matches('v').parse().ok());
        Self { source: source.clone(), version, package: PackageForm::Binary(binary) }
    }

    /// Returns the package as it is to be put into the cache under this source.
    pub(super) fn filed_under(self, source: &ProviderSource) -> Self {
        Self { source: source.clone(), ..self }
    }

    /// Whether it is a binary outside any mirror, which is taken to satisfy any constraint.
    pub fn is_bare(&self) -> bool {
        matches!(self.package, PackageForm::Binary(_))
    }

    /// The program, or the archive that holds it.
    pub fn file(&self) -> Result<PathBuf> {
        match &self.package {
            PackageForm::Zip(path) | PackageForm::Binary(path) => Ok(path.clone()),
            PackageForm::Folder(folder) => self.program_in(folder),
        }
    }

    /// The program. An archive is first unpacked into the folder that `place` gives for it.
    pub(super) fn program(&self, place: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
        match &self.package {
            PackageForm::Zip(zip) => self.program_in(&place(zip)?),
            _ => self.file(),
        }
    }

    /// The file that an engine would launch.
    fn program_in(&self, folder: &Path) -> Result<PathBuf> {
        let prefix = format!("terraform-provider-{}", self.source.name);
        let is_the_program = |(name, path): &(String, PathBuf)| {
            let rest = name.strip_prefix(&prefix);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
                && path.is_file()
        };
        let first = entries(folder)?.into_iter().filter(is_the_program).map(|(_, path)| path).min();
        first.ok_or_else(|| Error::new(format!("{} holds no {prefix}", folder.display())))
    }
}

fn target() -> String {
    let (os, arch) = platform();
    format!("{os}_{arch}")
}

/// A folder that is not there has no entries. One that cannot be read is an error, or another build
/// of the provider would be used in place of the one in it.
fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        other => other.cannot("read", folder)?,
    };
    let named =
        |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    listing.map(|entry| entry.map(named).cannot("read", folder)).collect()
}

/// Every version that a mirror holds, in either of the layouts that engines accept.
pub(super) fn in_mirror(mirror: &Path, source: &ProviderSource) -> Result<Vec<ProviderPackage>> {
    let (prefix, suffix) =
        (format!("terraform-provider-{}_", source.name), format!("_{}.zip", target()));
    let read = |source: &ProviderSource, (name, path): (String, PathBuf)| {
        let (version, package) =
            match name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(&suffix)) {
                Some(version) => (version, PackageForm::Zip(path)),
                None => (
                    name.as_str(),
                    PackageForm::Folder(Some(path.join(target())).filter(|it| it.is_dir())?),
                ),
            };
        let version = Some(version.parse().ok()?);
        Some(ProviderPackage { source: source.clone(), version, package })
    };
    let mut found = Vec::new();
    for name in source.full_names() {
        let hosted =
            ProviderSource { host: name.split('/').next().map(str::to_owned), ..source.clone() };
        let listing = entries(&mirror.join(name))?;
        found.extend(listing.into_iter().filter_map(|entry| read(&hosted, entry)));
    }
    Ok(found)
}

/// A package from conda-forge holds a mirror, or for an old release only the binary.
pub(super) fn in_conda_prefix(
    prefix: &Path,
    source: &ProviderSource,
) -> Result<Vec<ProviderPackage>> {
    let (mut found, folder) = (in_mirror(&prefix.join("plugins"), source)?, prefix.join("bin"));
    let bare = just_built(&folder, source, &Constraint::default())?.filter(|_| found.is_empty());
    found.extend(
        bare.map(|provider| ProviderPackage { package: PackageForm::Folder(folder), ..provider }),
    );
    Ok(found)
}

pub(super) fn newest(
    found: Vec<ProviderPackage>,
    versions: &Constraint,
) -> Option<ProviderPackage> {
    let is_allowed =
        |package: &ProviderPackage| package.version.iter().any(|own| versions.selects(own));
    found.into_iter().filter(is_allowed).max_by_key(|package| package.version.clone())
}

/// A binary lying in the folder itself. Of several, the newest whose name shows an allowed version
/// is taken, and then one whose name shows none. Without a constraint that one comes first.
pub(super) fn just_built(
    folder: &Path,
    source: &ProviderSource,
    versions: &Constraint,
) -> Result<Option<ProviderPackage>> {
    let prefix = format!("terraform-provider-{}", source.name);
    let mut files = entries(folder)?;
    files.retain(|(name, path)| {
        name.strip_prefix(&prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
            && path.is_file()
            && !["zip", "SHA256SUMS", "sig", "json"].iter().any(|end| name.ends_with(end))
    });
    files.sort();
    let all =
        Vec::from_iter(files.into_iter().map(|(_, path)| ProviderPackage::bare(source, path)));
    let unversioned = all.iter().find(|package| package.version.is_none());
    let allowed = newest(all.clone(), versions);
    let allowed = allowed.filter(|_| !versions.is_any() || unversioned.is_none());
    Ok(allowed.or_else(|| unversioned.or(all.last()).cloned()))
}

pub(super) fn publish(
    staging: &Staging,
    fetched: Option<ProviderPackage>,
    mirror: &Path,
) -> Result<()> {
    let Some(ProviderPackage {
        source,
        version: Some(version),
        package: PackageForm::Folder(folder),
    }) = fetched
    else {
        bail!("it gave no version that is allowed");
    };
    // Copied, because what was fetched may be links into somebody else's cache.
    let copy = staging.folder.join("copy");
    let _ = fs::remove_dir_all(&copy);
    files::create_dir(&copy)?;
    for (name, path) in entries(&folder)?.into_iter().filter(|(_, path)| path.is_file()) {
        fs::copy(&path, copy.join(name)).cannot("copy", &path)?;
    }
    staging.publish(
        &copy,
        &mirror.join(&source.full_names()[0]).join(version.to_string()).join(target()),
    )
}

impl ProviderPackage {
    /// Adds this provider to a mirror, under each name that an engine may look for. The engine
    /// takes only an allowed version, so a build that has none goes there under one that is.
    pub fn link_into(
        &self,
        mirror: &Path,
        source: &ProviderSource,
        versions: &Constraint,
    ) -> Result<()> {
        let name = format!("terraform-provider-{}", self.source.name);
        let own = self.version.clone().filter(|version| versions.selects(version));
        let Some(version) = own.or_else(|| versions.example()) else {
            bail!("no version can satisfy {source} {versions}")
        };
        let unpacked = Path::new(&version.to_string()).join(target());
        let links = match &self.package {
            PackageForm::Zip(zip) => {
                vec![(format!("{name}_{version}_{}.zip", target()).into(), zip.clone())]
            }
            PackageForm::Binary(binary) => vec![(unpacked.join(name), binary.clone())],
            PackageForm::Folder(folder) => entries(folder)?
                .into_iter()
                .map(|(name, path)| (unpacked.join(name), path))
                .collect(),
        };
        for full_name in source.full_names() {
            for (place, real) in &links {
                let link: PathBuf = mirror.join(&full_name).join(place);
                link.parent().map_or(Ok(()), files::create_dir)?;
                symlink(real, &link).cannot("create", &link)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_that_cannot_be_read_is_not_an_empty_one() {
        let (mirror, source) = (tempfile::tempdir().unwrap(), ProviderSource::implied_by("null"));
        assert!(in_mirror(mirror.path(), &source).unwrap().is_empty());
        // A link to itself cannot be read, even by root.
        let host = mirror.path().join("registry.terraform.io");
        symlink(&host, &host).unwrap();
        assert!(in_mirror(mirror.path(), &source).is_err());
    }
}
