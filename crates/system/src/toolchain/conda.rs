//! Packages from conda-forge, through whichever of its clients is on PATH.

use std::path::PathBuf;

use tfprobe_model::Constraint;

use super::cache::Staging;
use crate::error::{Error, Result};
use crate::process::Command;
use crate::progress;

pub fn client() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].iter().find_map(|name| which::which(name).ok())
}

/// Unpacks the newest version that is allowed, and returns the folder that it is in.
pub(super) fn unpack(staging: &Staging, package: &str, versions: &Constraint) -> Result<PathBuf> {
    let client =
        client().ok_or_else(|| Error::new("none of micromamba, mamba and conda is on PATH"))?;
    let bounds = versions.to_string().replace(", = ", ",==").replace(' ', "");
    let spec = match bounds.as_str() {
        "*" => package.to_owned(),
        exact if exact.starts_with('=') => format!("{package}={exact}"),
        _ => format!("{package}{bounds}"),
    };
    let _shown = progress::spinner(&format!("installing {spec} from conda-forge"));
    let prefix = staging.folder.join("conda");
    Command::new(client)
        .args([
            "create",
            "--yes",
            "--quiet",
            "--no-deps",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ])
        .arg(&prefix)
        .arg(spec)
        .read(&staging.deadline)?;
    Ok(prefix)
}
