//! The provider versions in `.terraform.lock.hcl`. Its checksums are of one registry's builds, so
//! the engine in a case never gets the file itself.

use std::path::Path;

use semver::Version;
use tfprobe_config::syntax::{Source, parse_body};
use tfprobe_model::{Constraint, EngineName, ProviderSource, PublicRegistry};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::literals::text;
use super::requirements::Requirements;

#[derive(Clone, Debug, Default)]
pub(super) struct LockFile(Vec<LockedProvider>);

#[derive(Clone, Debug)]
struct LockedProvider {
    source: ProviderSource,
    registry: Option<PublicRegistry>,
    version: Version,
}

impl LockFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::new(&path.display().to_string(), files::read_text(path)?);
        let body =
            parse_body(&source).map_err(|error| Error::new(error.message).at_span(&error.span))?;
        let entries = body.blocks_of("provider").filter_map(|block| {
            Some(LockedProvider {
                source: block.label(0).parse().ok()?,
                registry: PublicRegistry::named_in(block.label(0)),
                version: text(&block.body.attribute("version")?.value)?.parse().ok()?,
            })
        });
        Ok(Self(entries.collect()))
    }

    /// Holds each provider to its locked version, unless the modules no longer allow that one. Of
    /// entries for both public registries, the one that the source or else the engine uses wins.
    pub fn bind(&self, requirements: &mut Requirements, engine: Option<EngineName>) {
        for (source, versions) in &mut requirements.providers {
            let used = requirements.hosts.get(source).copied().or(engine.map(PublicRegistry::of));
            let entries = self.0.iter().filter(|entry| entry.source == *source);
            if let Some(entry) = entries.min_by_key(|entry| entry.registry != used)
                && versions.allows(&entry.version)
            {
                versions.narrow(&Constraint::exactly(&entry.version));
            }
        }
    }
}
