//! One build of a real provider.

use std::fmt;

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

/// How much of a checksum is shown to people.
const SHORT_CHECKSUM: usize = 12;

/// A real provider, as one step had it.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
pub struct ProviderBuild {
    /// Absent unless a registry, a mirror's layout or the file's name gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// Of the binary, or of the archive in a packed mirror. Absent for an attached provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The file, if the user supplied it. It is from the run's folder, if it is below that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The user had started it, so nothing is known of its build.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub attached: bool,
}

impl ProviderBuild {
    pub fn short_checksum(&self) -> Option<&str> {
        self.sha256.as_deref().map(|sum| sum.get(..SHORT_CHECKSUM).unwrap_or(sum))
    }
}

/// `3.2.4 (sha256 0123456789ab)`.
impl fmt::Display for ProviderBuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.version, &self.path) {
            _ if self.attached => f.write_str("attached, of an unknown build")?,
            (Some(version), _) => write!(f, "{version}")?,
            // The folders of one machine do not belong in a document.
            (None, Some(path)) if path.starts_with('/') => {
                write!(f, "local build {}", path.rsplit('/').next().unwrap_or_default())?
            }
            (None, Some(path)) => write!(f, "local build {path}")?,
            (None, None) => f.write_str("local build")?,
        }
        self.short_checksum().map_or(Ok(()), |sum| write!(f, " (sha256 {sum})"))
    }
}
