//! A step's `providers`: which build of each provider it and the later steps run with.

use std::path::{Path, PathBuf};

use semver::Version;
use tfprobe_system::error::{Error, Result};

use super::reader::{Item, Reader};

#[derive(Clone, Debug)]
pub enum ProviderChoice {
    Release(Version),
    /// A binary, or a folder that holds it.
    Build(PathBuf),
}

impl ProviderChoice {
    /// A path is taken from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        match text.strip_prefix('v').unwrap_or(text).parse() {
            _ if text.contains('/') => Ok(Self::Build(folder.join(text))),
            Ok(version) => Ok(Self::Release(version)),
            Err(_) => Err(Error::new(format!("{text:?} is neither a release nor a path")).help(
                "write one whole version, such as \"3.1.0\", or a path with a slash, such as \
                 \"./terraform-provider-acme\"",
            )),
        }
    }
}

/// Each name with its choice. `folder` is the scenario's.
pub(super) fn read(
    reader: &Reader,
    folder: &Path,
    does: &mut Vec<String>,
) -> Result<Vec<(String, ProviderChoice)>> {
    let choose = |name: &Item, value: &Item| {
        let (name, text) = (name.text()?, value.str()?);
        let choice = ProviderChoice::parse(text, folder).map_err(|it| value.place(it))?;
        does.push(format!("use {text} for the provider {name}"));
        Ok((name, choice))
    };
    Ok(reader.get("providers")?.map(|item| item.map(choose)).transpose()?.unwrap_or_default())
}
