//! The cases that a citation is about: those with some matrix values, on some engines.

use std::collections::BTreeMap;
use std::fmt;

use tfprobe_model::{Constraint, EngineName, Word};
use tfprobe_results::{Case, value_label};
use tfprobe_system::error::{Error, Result};

/// One `matrix.KEY=VALUE` or `engine=NAME[@VERSIONS]` of a citation.
#[derive(Debug)]
enum Condition {
    Matrix { key: String, value: String },
    Engine(EngineName, Constraint),
}

impl Condition {
    fn fits(&self, case: &Case) -> bool {
        match self {
            Self::Matrix { key, value } => {
                case.matrix.get(key).is_some_and(|it| value_label(it) == *value)
            }
            Self::Engine(name, versions) => {
                case.engine.name == *name && versions.allows(&case.engine.version)
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matrix { key, value } => write!(f, "{key}={value}"),
            Self::Engine(name, versions) if versions.is_any() => name.fmt(f),
            Self::Engine(name, versions) => write!(f, "{name} {versions}"),
        }
    }
}

/// The conditions by their key in the marker. A case has to fit one condition of each key.
#[derive(Debug, Default)]
pub(super) struct CaseFilter(BTreeMap<String, Vec<Condition>>);

impl CaseFilter {
    pub fn takes(key: &str) -> bool {
        key == "engine" || key.starts_with("matrix.")
    }

    pub fn add(&mut self, key: &str, value: &str) -> Result<()> {
        let condition = match key.strip_prefix("matrix.") {
            Some(key) => Condition::Matrix { key: key.to_owned(), value: value.to_owned() },
            None => {
                let (name, versions) = value.split_once('@').unwrap_or((value, "*"));
                let engine = EngineName::from_word(name).ok_or_else(|| {
                    Error::new(format!("`{name}` is not an engine"))
                        .suggest(name, EngineName::words())
                })?;
                Condition::Engine(engine, versions.parse().map_err(Error::new)?)
            }
        };
        self.0.entry(key.to_owned()).or_default().push(condition);
        Ok(())
    }

    /// The cases that fit. A condition that none of them meets is an error, since the citation
    /// would hold without a word of evidence for it.
    pub fn select<'a>(&self, tested: &[&'a Case]) -> Result<Vec<&'a Case>> {
        let fits = |case: &&Case| {
            self.0.values().all(|any| any.iter().any(|condition| condition.fits(case)))
        };
        let selected = Vec::from_iter(tested.iter().copied().filter(fits));
        let unmet_in = |cases: &[&Case]| {
            self.0
                .values()
                .flatten()
                .find(|condition| !cases.iter().any(|case| condition.fits(case)))
        };
        if let Some(unmet) = unmet_in(tested) {
            let pairs = tested.iter().flat_map(|case| &case.matrix);
            let known = pairs.map(|(key, value)| format!("{key}={}", value_label(value)));
            let error = Error::new(format!("no case with {unmet} tested this"));
            return Err(error.suggest(&unmet.to_string(), known));
        }
        match unmet_in(&selected) {
            Some(unmet) => Err(Error::new(format!("no case with {unmet} tested this{self}"))),
            None => Ok(selected),
        }
    }
}

/// Such as ` for in=plan, with option=A or option=C`; nothing if there is no condition.
impl fmt::Display for CaseFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, any) in self.0.values().enumerate() {
            let any = Vec::from_iter(any.iter().map(ToString::to_string)).join(" or ");
            write!(f, "{} {any}", if index == 0 { " for" } else { ", with" })?;
        }
        Ok(())
    }
}
