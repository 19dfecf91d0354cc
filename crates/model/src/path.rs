//! Paths to the parts of a value.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Value as Json, json};

/// One step of an [`AttributePath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PathStep {
    /// An attribute or a map key.
    Key(String),
    /// A list index.
    Index(usize),
}

/// A path such as `status.ingress[0].ip` or `metadata.labels["app.kubernetes.io/name"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct AttributePath(pub Vec<PathStep>);

/// No real list comes near this, and a caller may pad a list up to the index.
const MAX_INDEX: usize = 1 << 20;

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

impl PathStep {
    /// Returns the value one step down.
    pub fn of<'a>(&self, json: &'a Json) -> Option<&'a Json> {
        match self {
            Self::Key(key) => json.get(key),
            Self::Index(index) => json.get(index),
        }
    }
}

impl AttributePath {
    /// Returns the value at this path; `None` when it is missing or null.
    pub fn get<'a>(&self, json: &'a Json) -> Option<&'a Json> {
        self.0.iter().try_fold(json, |json, step| step.of(json)).filter(|json| !json.is_null())
    }
}

impl FromStr for AttributePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).ok_or_else(|| format!(r#"{text:?} is not a path like a.b[0].c or a["b.c"]"#))
    }
}

fn parse(text: &str) -> Option<AttributePath> {
    let mut steps = Vec::new();
    let mut rest = text;
    while !rest.is_empty() || steps.is_empty() {
        if let Some(inner) = rest.strip_prefix('[') {
            let mut values = serde_json::Deserializer::from_str(inner).into_iter::<Json>();
            steps.push(match values.next()?.ok()? {
                Json::String(key) => PathStep::Key(key),
                other => {
                    PathStep::Index(other.as_u64()?.try_into().ok().filter(|i| *i < MAX_INDEX)?)
                }
            });
            rest = inner[values.byte_offset()..].strip_prefix(']')?;
        } else {
            let name = if steps.is_empty() { rest } else { rest.strip_prefix('.')? };
            let end = name.find(|c| !is_name_char(c)).unwrap_or(name.len());
            steps.push(PathStep::Key((end > 0).then(|| name[..end].to_owned())?));
            rest = &name[end..];
        }
    }
    Some(AttributePath(steps))
}

impl TryFrom<String> for AttributePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for AttributePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                PathStep::Key(key) if !key.is_empty() && key.chars().all(is_name_char) => {
                    write!(f, "{}{key}", if position == 0 { "" } else { "." })?;
                }
                PathStep::Key(key) => write!(f, "[{}]", json!(key))?,
                PathStep::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]

        #[test]
        fn a_path_reads_back_as_written(steps in prop::collection::vec(
            prop_oneof![".*".prop_map(PathStep::Key), (0..99usize).prop_map(PathStep::Index)], 1..5,
        )) {
            let path = AttributePath(steps);
            prop_assert_eq!(path.to_string().parse(), Ok(path));
        }
    }

    #[test]
    fn malformed_paths_are_refused() {
        for text in ["", ".a", "a.", "a..b", "a[", "a[x]", "a[-1]", "a b", "a[0]b"] {
            assert!(text.parse::<AttributePath>().is_err(), "{text}");
        }
    }
}
