//! A major version of a provider that a module's last release allowed, and that its next does not.

use std::collections::BTreeMap;

use tfprobe_model::{Constraint, ProviderSource};

use super::gaps::Gap;

/// A major version that is no longer allowed. The module's users have to upgrade the provider along
/// with the module, so the old side should be tried with this version.
pub struct DroppedMajor {
    pub source: ProviderSource,
    major: u64,
    /// The releases of this major version that the old side allows.
    pub versions: Constraint,
}

impl DroppedMajor {
    /// Returns the newest such major version of each provider that has one.
    pub(super) fn between(
        old: &BTreeMap<ProviderSource, Constraint>,
        new: &BTreeMap<ProviderSource, Constraint>,
    ) -> Vec<Self> {
        let dropped = |(source, now): (&ProviderSource, &Constraint)| {
            let mut versions = old.get(source).filter(|before| !before.is_any())?.clone();
            let lowest = now.example().filter(|lowest| versions.allows(lowest))?;
            let major = lowest.major.checked_sub(1)?;
            versions.narrow(&format!(">= {major}.0.0, < {}.0.0", lowest.major).parse().ok()?);
            versions.example().map(|_| Self { source: source.clone(), major, versions })
        };
        new.iter().filter_map(dropped).collect()
    }

    /// Returns the gap to report if no release of this major version can be had.
    pub fn gap(&self) -> Gap {
        let reason = "it is no longer allowed, so its users must upgrade it, and no such release could be had. Put one in a --plugin-dir";
        Gap::new(format!("{} {}.x", self.source, self.major), reason)
    }
}
