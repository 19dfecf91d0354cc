//! `results.json` as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use crate::case::{Case, EngineId, Role, Verdict};
use crate::claims::{ClaimSummary, Tally};
use crate::{StoredFormat, compact, is_default};

const FORMAT: StoredFormat = StoredFormat { file_name: "results.json", version: 1 };

/// Everything that one run of tfprobe found. Every report is made from this alone.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    /// Raised when a reader of the last format could misread the file.
    #[schemars(range(min = 1, max = 1))]
    pub format: u64,
    /// The version of tfprobe that made the run.
    #[serde(default)]
    pub tfprobe: String,
    /// Identifies the cases that were selected, so that shards of different runs are not merged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selection: String,
    /// Set when the file holds one shard of the selection.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Set when a signal ended the run before every case had finished.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    #[serde(default)]
    pub scenarios: Vec<ScenarioInfo>,
    /// Follows from the cases; stored for the convenience of scripts.
    #[serde(default)]
    pub claims: Vec<ClaimSummary>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioInfo {
    pub name: String,
    pub question: String,
    /// The scenario file: a path as the run was given it, or a path among the built-in suites.
    pub file: String,
    /// The argument of `tfprobe run` that selects this scenario alone.
    pub argument: String,
    /// What follows `tfprobe` in the command that runs it. Empty if a file describes the scenario.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    /// The flags of the run that could change an outcome and that its cases do not show, such as
    /// `--workspace=blue`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Vec<String>,
    /// Changes when the scenario file or any file of its configurations does.
    pub digest: String,
    /// Changes when a lock file of its configurations does, or comes or goes. Older results lack it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lock_digest: Option<String>,
    /// Every combination of its matrix, whether or not it ran.
    #[serde(default)]
    pub combinations: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub racy: bool,
    /// The public report that the scenario reproduces.
    #[serde(default, skip_serializing_if = "is_default")]
    pub link: Option<String>,
    /// The text of each claim, by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: BTreeMap<String, String>,
}

impl ScenarioInfo {
    /// The name of the scenario in which each example of a module is a case.
    pub const RELEASE_CHECK: &str = "release";

    pub fn is_release_check(&self) -> bool {
        self.name == Self::RELEASE_CHECK && !self.command.is_empty()
    }

    /// Whether both are known to have had different lock files.
    pub fn has_other_locks_than(&self, other: &Self) -> bool {
        self.lock_digest.as_ref().zip(other.lock_digest.as_ref()).is_some_and(|(a, b)| a != b)
    }
}

/// Shard `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        let parts = parts.filter(|(index, count)| (1..=*count).contains(index));
        parts.map(|(index, count)| Self { index, count }).ok_or("write I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Results {
    pub fn new(scenarios: Vec<ScenarioInfo>, cases: Vec<Case>) -> Self {
        let mut results = Self {
            format: FORMAT.version,
            tfprobe: env!("CARGO_PKG_VERSION").to_owned(),
            selection: String::new(),
            shard: None,
            interrupted: false,
            scenarios,
            claims: Vec::new(),
            cases,
        };
        results.claims = results.summarise_claims();
        results
    }

    /// Reads a results file, or the one in an output folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut results: Self = FORMAT.read(path)?;
        let not_results = format!("{} is not a tfprobe results file", path.display());
        if let Some(orphan) =
            results.cases.iter().find(|case| results.scenario(&case.scenario).is_none())
        {
            return Err(Error::new(format!(
                "case {} names a scenario that is not listed",
                orphan.id
            ))
            .context(not_results));
        }
        compact::expand(&mut results.cases).map_err(|error| error.context(not_results))?;
        results.claims = results.summarise_claims();
        Ok(results)
    }

    pub fn write_to(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    pub fn write_compact(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, |out| compact::write(self, out))
    }

    pub fn json_schema() -> String {
        format!("{:#}\n", schemars::schema_for!(Self).as_value())
    }

    pub fn scenario(&self, name: &str) -> Option<&ScenarioInfo> {
        self.scenarios.iter().find(|scenario| scenario.name == name)
    }

    /// The cases of each scenario, by its name.
    pub fn by_scenario(&self) -> BTreeMap<&str, Vec<&Case>> {
        let mut grouped = BTreeMap::<_, Vec<_>>::new();
        self.cases
            .iter()
            .for_each(|case| grouped.entry(case.scenario.as_str()).or_default().push(case));
        grouped
    }

    pub fn engines(&self) -> Vec<&EngineId> {
        let mut engines: Vec<_> = self
            .cases
            .iter()
            .map(|case| &case.engine)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        engines.dedup_by_key(|engine| (engine.name, &engine.version));
        engines
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases.iter().filter(|case| case.verdict == verdict).count()
    }

    /// Whether the case should stop a build: it failed, or varied without saying that it would.
    pub fn is_failure(&self, case: &Case) -> bool {
        case.verdict == Verdict::Fail
            || case.verdict == Verdict::Unstable
                && !self.scenario(&case.scenario).is_some_and(|it| it.racy)
    }

    fn summarise_claims(&self) -> Vec<ClaimSummary> {
        let mut stated = Vec::<(&String, &String, Vec<String>)>::new();
        for scenario in &self.scenarios {
            for (name, text) in &scenario.claims {
                match stated.iter_mut().find(|known| (known.0, known.1) == (name, text)) {
                    Some(known) => known.2.push(scenario.name.clone()),
                    None => stated.push((name, text, vec![scenario.name.clone()])),
                }
            }
        }
        let cases = self.by_scenario();
        let summarise = |(name, text, scenarios): (&String, &String, Vec<String>)| {
            let ours = scenarios
                .iter()
                .filter_map(|scenario| cases.get(scenario.as_str()))
                .flatten()
                .copied();
            let verdict = Tally::of(ours, Role::Claim, Some(name)).verdict();
            ClaimSummary { name: name.clone(), text: text.clone(), scenarios, verdict }
        };
        stated.into_iter().map(summarise).collect()
    }
}
