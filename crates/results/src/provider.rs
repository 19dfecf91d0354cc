//! Which build of a provider a step ran with.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use semver::Version;
use tfprobe_model::{ProviderBuild, ProviderSource};

use crate::case::Case;

/// Stands in place of the version of a build that has none.
const LOCAL: &str = "local";

impl Case {
    /// Each provider's first build and each later change of it, with the index of the step.
    pub fn provider_changes(&self) -> Vec<(usize, &str, &ProviderBuild)> {
        let (mut last, mut changes) = (BTreeMap::new(), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            for (source, build) in &step.providers {
                if last.insert(source, build) != Some(build) {
                    changes.push((index, source.as_str(), build));
                }
            }
        }
        changes
    }

    /// Each build in words, with the step that brought it in unless the whole case had it.
    pub fn describe_providers(&self) -> Vec<String> {
        let changes = self.provider_changes();
        if changes.is_empty() {
            // Older results have only the versions, and only for the whole case.
            return self
                .providers
                .iter()
                .map(|(name, version)| format!("{name} {version}"))
                .collect();
        }
        let describe = |(index, source, build): &(usize, &str, &ProviderBuild)| {
            let builds = changes.iter().filter(|(_, other, _)| other == source).count();
            match builds {
                1 => format!("{source} {build}"),
                _ => format!("{source} {build} from step {:?}", self.steps[*index].name),
            }
        };
        changes.iter().map(describe).collect()
    }
}

/// What a rerun line records of a provider: `2:hashicorp/null=3.2.4@0123456789ab`.
#[derive(Clone, Debug, PartialEq)]
pub struct RanWith {
    /// The first step that had it, counted from 1.
    pub step: usize,
    pub source: ProviderSource,
    pub version: Option<Version>,
    /// The start of the SHA-256.
    pub checksum: String,
}

impl RanWith {
    pub fn all_of(case: &Case) -> Vec<Self> {
        let record = |(index, source, build): (usize, &str, &ProviderBuild)| {
            let (version, checksum) = (build.version.clone(), build.short_checksum()?.to_owned());
            Some(Self { step: index + 1, source: source.parse().ok()?, version, checksum })
        };
        case.provider_changes().into_iter().filter_map(record).collect()
    }

    pub fn is(&self, build: &ProviderBuild) -> bool {
        build.sha256.as_ref().is_some_and(|sum| sum.starts_with(&self.checksum))
    }
}

impl fmt::Display for RanWith {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.version.as_ref().map_or(LOCAL.to_owned(), Version::to_string);
        write!(f, "{}:{}={version}@{}", self.step, self.source, self.checksum)
    }
}

impl FromStr for RanWith {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (step, rest) = text.split_once(':')?;
            let (source, rest) = rest.split_once('=')?;
            let (version, checksum) = rest.split_once('@')?;
            let is_hex = !checksum.is_empty() && checksum.bytes().all(|it| it.is_ascii_hexdigit());
            Some(Self {
                step: step.parse().ok().filter(|step| *step > 0)?,
                source: source.parse().ok()?,
                version: if version == LOCAL { None } else { Some(version.parse().ok()?) },
                checksum: is_hex.then(|| checksum.to_lowercase())?,
            })
        };
        read().ok_or("write STEP:SOURCE=VERSION@SHA256, as in 1:hashicorp/null=3.2.4@0123456789ab")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_read_as_it_was_written() {
        for text in ["1:hashicorp/null=3.2.4-rc1@0a1b", "12:example.com:8443/acme/x=local@ff"] {
            assert_eq!(text.parse::<RanWith>().unwrap().to_string(), text);
        }
        for text in ["0:a/b=1.0.0@ff", "1:a/b=1.0@ff", "1:a/b=1.0.0@", "a/b=1.0.0@ff"] {
            assert!(text.parse::<RanWith>().is_err(), "{text}");
        }
    }
}
