//! How a user names an engine to run.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use semver::Version;
use tfprobe_model::{EngineName, Word};

use tfprobe_model::Constraint;

use crate::error::suggestion;

const TOFU: [&str; 2] = ["1.9.1", "1.11.5"];
const TERRAFORM: [&str; 10] =
    ["1.3.9", "1.5.7", "1.7.5", "1.8.5", "1.9.8", "1.10.3", "1.11.2", "1.13.5", "1.14.9", "1.15.5"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EngineSpec {
    Release(EngineName, Version),
    /// Whatever its maker has released last.
    Latest(EngineName),
    Path(PathBuf),
}

fn pinned(name: EngineName) -> impl DoubleEndedIterator<Item = EngineSpec> {
    let versions = if name == EngineName::Tofu { &TOFU[..] } else { &TERRAFORM[..] };
    versions
        .iter()
        .filter_map(move |version| Some(EngineSpec::Release(name, version.parse().ok()?)))
}

impl EngineSpec {
    /// Returns the default engine if a `required_version` allows it. Else it is the newest tested
    /// Terraform that is allowed, or one of just the version that is asked for.
    pub fn within(required: &Constraint) -> Option<Self> {
        let mut tested =
            pinned(EngineName::Tofu).rev().take(1).chain(pinned(EngineName::Terraform).rev());
        let allowed = tested
            .find(|spec| matches!(spec, Self::Release(_, version) if required.allows(version)));
        allowed.or_else(|| Some(Self::Release(EngineName::Terraform, required.example()?)))
    }

    /// Expands `all`, drops repeats, and gives the default engine for an empty list.
    pub fn parse_list(specs: &[impl AsRef<str>]) -> Result<Vec<Self>, String> {
        let mut parsed = Vec::new();
        for spec in specs.iter().map(|spec| spec.as_ref().trim()) {
            let expanded = match spec {
                "all" => EngineName::ALL.iter().copied().flat_map(pinned).collect(),
                _ => vec![spec.parse()?],
            };
            for spec in expanded {
                if !parsed.contains(&spec) {
                    parsed.push(spec);
                }
            }
        }
        if parsed.is_empty() {
            parsed.extend(pinned(EngineName::Tofu).next_back());
        }
        Ok(parsed)
    }
}

impl FromStr for EngineSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('/') {
            return Ok(Self::Path(text.into()));
        }
        let (name, version) = text.split_once('@').map_or((text, None), |(n, v)| (n, Some(v)));
        let Some(name) = EngineName::from_word(if name == "opentofu" { "tofu" } else { name })
        else {
            let hint = suggestion(name, EngineName::words()).unwrap_or_default();
            return Err(format!(
                "`{text}` is not an engine like tofu@1.11.5, or a path with a `/`; {hint}"
            ));
        };
        match version {
            None => pinned(name).next_back().ok_or_else(|| format!("{name} has no pinned version")),
            Some("latest") => Ok(Self::Latest(name)),
            Some(version) => match version.trim_start_matches('v').parse() {
                Ok(version) => Ok(Self::Release(name, version)),
                Err(_) => {
                    Err(format!("`{version}` is not `latest` or a whole version like 1.11.5"))
                }
            },
        }
    }
}

impl fmt::Display for EngineSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(name, version) => write!(f, "{name}@{version}"),
            Self::Latest(name) => write!(f, "{name}@latest"),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}
