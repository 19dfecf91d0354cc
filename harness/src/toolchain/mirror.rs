//! Providers on disk: the layouts of a mirror, read and written.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use semver::Version;
use tfprobe_model::{Constraint, ProviderSource};

use super::cache::Staging;
use super::release::platform;
use crate::error::{Context, Result, bail};
use crate::files;

#[derive(Clone, Debug)]
pub struct ProviderPackage {
    pub source: ProviderSource,
    pub version: Version,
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
    /// The program, or the archive that holds it.
    pub(super) fn file(&self) -> Result<Option<PathBuf>> {
        Ok(match &self.package {
            PackageForm::Zip(path) | PackageForm::Binary(path) => Some(path.clone()),
            PackageForm::Folder(folder) => {
                let all = entries(folder)?.into_iter();
                all.filter(|(name, _)| name.starts_with("terraform-provider-")).map(|it| it.1).min()
            }
        })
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
    let read = |(name, path): (String, PathBuf)| {
        let (version, package) =
            match name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(&suffix)) {
                Some(version) => (version, PackageForm::Zip(path)),
                None => (
                    name.as_str(),
                    PackageForm::Folder(Some(path.join(target())).filter(|it| it.is_dir())?),
                ),
            };
        Some(ProviderPackage { source: source.clone(), version: version.parse().ok()?, package })
    };
    let mut found = Vec::new();
    for name in source.full_names() {
        found.extend(entries(&mirror.join(name))?.into_iter().filter_map(read));
    }
    Ok(found)
}

pub(super) fn newest(
    found: Vec<ProviderPackage>,
    versions: &Constraint,
) -> Option<ProviderPackage> {
    found.into_iter().filter(|it| versions.selects(&it.version)).max_by_key(|it| it.version.clone())
}

/// A binary lying in the folder itself. It has no real version, so it takes one that is allowed.
pub(super) fn just_built(
    folder: &Path,
    source: &ProviderSource,
    versions: &Constraint,
) -> Result<Option<ProviderPackage>> {
    let prefix = format!("terraform-provider-{}", source.name);
    let files = entries(folder)?.into_iter();
    Ok(files.filter(|(name, path)| path.is_file() && !name.ends_with(".zip")).find_map(
        |(name, path)| {
            let rest = name
                .strip_prefix(&prefix)
                .filter(|rest| rest.is_empty() || rest.starts_with('_'))?;
            let named = rest
                .split('_')
                .find_map(|part| part.trim_start_matches('v').parse::<Version>().ok());
            let version = named.filter(|it| versions.selects(it)).or(versions.example())?;
            Some(ProviderPackage {
                source: source.clone(),
                version,
                package: PackageForm::Binary(path),
            })
        },
    ))
}

pub(super) fn publish(
    staging: &Staging,
    fetched: Option<ProviderPackage>,
    mirror: &Path,
) -> Result<()> {
    let Some(ProviderPackage { source, version, package: PackageForm::Folder(folder) }) = fetched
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
    /// Adds this provider to a mirror, under each name that an engine may look for.
    pub fn link_into(&self, mirror: &Path) -> Result<()> {
        let (name, version) = (format!("terraform-provider-{}", self.source.name), &self.version);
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
        for full_name in self.source.full_names() {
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
