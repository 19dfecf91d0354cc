//! One case's result: its identity, its steps and what the judge made of them.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_model::{EngineName, EngineVersion, ProviderBuild, words};

use crate::observation::{Observation, StepCommand};
use crate::{FaultTrial, is_default};

words! {
    /// How a case ended.
    Verdict {
        Pass = "pass",
        Fail = "fail",
        Error = "error",
        Skip = "skip",
        Unstable = "unstable",
        /// Nothing failed, but an answer depends on something that only the real service knows.
        Unsure = "unsure",
    }
}

words! {
    /// The kind of block that holds some checks.
    Role {
        Expect = "expect",
        Claim = "claim",
        Answer = "answer",
    }
}

words! {
    /// What became of a check, or of a block of them.
    Outcome {
        Held = "held",
        /// What it looks at was simulated, and the real service could decide it either way.
        Unsure = "unsure",
        Broken = "broken",
        /// The check names something that is not there, so it says nothing about the engine.
        Unmatched = "unmatched",
        Untested = "untested",
        NotApplicable = "not-applicable",
    }
}

words! {
    /// Where the cluster came from.
    ClusterKind {
        Container = "container",
        Native = "native",
        Existing = "existing",
    }
}

/// One value for each key of a scenario's matrix.
pub type Combination = BTreeMap<String, Json>;

pub fn value_label(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `guard=none,sink=tags`.
pub fn label(combination: &Combination) -> String {
    let pairs = combination.iter().map(|(key, value)| format!("{key}={}", value_label(value)));
    pairs.collect::<Vec<_>>().join(",")
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct EngineId {
    pub name: EngineName,
    pub version: Version,
    /// The SHA-256 of the engine's binary.
    pub sha256: String,
}

impl EngineId {
    pub fn release(&self) -> EngineVersion {
        EngineVersion::new(self.name, self.version.clone())
    }
}

impl fmt::Display for EngineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ClusterInfo {
    pub kind: ClusterKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub image: Option<String>,
    /// The Kubernetes version that the API server reported.
    pub version: String,
}

/// How a case was simulated: the real providers planned, and tfprobe faked what they would apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Simulated {
    /// The sources of the providers that were simulated.
    pub providers: Vec<String>,
    /// The flags that asked for it. There are none if the scenario did, and no mock file was given.
    #[serde(skip_serializing_if = "is_default")]
    pub flags: Vec<String>,
    /// Whether it started from a state that the user gave.
    #[serde(skip_serializing_if = "is_default")]
    pub from_state: bool,
}

/// One scenario, with one matrix combination, on one engine.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// `scenario[key=value,...]@engine-version`; the same in every run.
    pub id: String,
    pub scenario: String,
    pub matrix: Combination,
    pub engine: EngineId,
    pub verdict: Verdict,
    /// Why the verdict is not `pass`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// What a reader has to know beside the verdict, such as a file that the working copy lacked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster: Option<ClusterInfo>,
    /// The version of each real provider in the last step that ran, if that build has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub providers: BTreeMap<String, Version>,
    /// The SHA-256 of each provider that the user supplied, by the path of its file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub provider_files: BTreeMap<String, String>,
    /// A checksum for each path or pattern that the configuration read outside its own folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files_read: BTreeMap<String, String>,
    /// Present if the apply was simulated.
    #[serde(default, skip_serializing_if = "is_default")]
    pub simulated: Option<Simulated>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub milliseconds: u64,
    /// The command that runs this case alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rerun: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepResult>,
    /// The id of an earlier case whose steps are the same. A compact file has this in place of
    /// `steps`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps_as: Option<String>,
}

impl Case {
    pub fn id_of(
        scenario: &str,
        matrix: &Combination,
        engine: EngineName,
        version: &Version,
    ) -> String {
        let matrix = if matrix.is_empty() { String::new() } else { format!("[{}]", label(matrix)) };
        format!("{scenario}{matrix}@{engine}-{version}")
    }

    /// Whether the engine was run to a result that can be relied on.
    pub fn was_observed(&self) -> bool {
        !matches!(self.verdict, Verdict::Skip | Verdict::Error)
    }

    pub fn fault_trials(&self) -> impl Iterator<Item = &FaultTrial> {
        self.steps.iter().flat_map(|step| &step.fault_trials)
    }

    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        self.steps.iter().flat_map(|step| &step.judgements)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepResult {
    pub name: String,
    pub command: StepCommand,
    /// What the step does before it plans, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub does: Vec<String>,
    /// The configuration's source files, if this step changed them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub configuration: BTreeMap<String, String>,
    /// The engine, if this step switched it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub engine: Option<EngineId>,
    /// The build of each real provider that the step ran with, by its source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub providers: BTreeMap<String, ProviderBuild>,
    /// Absent when the step was not reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observation: Option<Observation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judgements: Vec<Judgement>,
    /// Each call that `--each-fault` made fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fault_trials: Vec<FaultTrial>,
}

/// Which `expect`, `claim` or `answer` block.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckBlock {
    pub role: Role,
    /// A claim's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The block's line in the scenario file.
    pub line: usize,
}

/// One block of checks, judged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    #[serde(flatten)]
    pub block: CheckBlock,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Comparison>,
}

impl Judgement {
    /// Takes back whatever was concluded.
    pub fn leave_untested(&mut self) {
        self.outcome = Outcome::Untested;
        self.checks.clear();
    }
}

/// Expected beside observed, for one subject of one check.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The key in the scenario file, such as `actions`.
    pub check: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: String,
    pub expected: String,
    pub observed: String,
    pub outcome: Outcome,
    /// The attributes that differ, or the values that the check looked at. Empty if it held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
}

impl Comparison {
    /// The `check` by which `upgrade` says whether an object or an output is kept.
    pub const UPGRADE: &str = "upgrade";
    /// The `check` by which it says that an example no longer fits its module.
    pub const INTERFACE: &str = "interface";
    /// The `check` by which it says that it has not tried an edit, or that a side lacks a file.
    pub const COVERAGE: &str = "coverage";
    /// The `check` by which it names a hazard. What was observed is the hazard's kind.
    pub const HAZARD: &str = "hazard";
    /// The `check` by which it says what else went wrong when it rehearsed the apply.
    pub const REHEARSAL: &str = "rehearsal";

    pub fn new(
        check: &str,
        subject: String,
        expected: &str,
        observed: String,
        outcome: Outcome,
    ) -> Self {
        let (check, expected) = (check.to_owned(), expected.to_owned());
        Self { check, subject, expected, observed, outcome, details: Vec::new() }
    }

    /// The reason of a case whose verdict rests on this comparison.
    pub fn as_reason(&self, step: &str) -> String {
        let Self { check, subject, expected, observed, .. } = self;
        let named = format!("{check} {subject}");
        let reason = self.details.first().filter(|_| self.outcome == Outcome::Unsure);
        let but = reason.map(|reason| format!(", but {reason}")).unwrap_or_default();
        format!(
            "step {step:?}: {}: expected {expected}, observed {observed}{but}",
            named.trim_end()
        )
    }
}

/// Some of the engines that ran, with neighbouring versions written as a range.
pub fn engine_ranges(group: &[&EngineId], all: &[&EngineId]) -> String {
    if group.len() == all.len() && all.len() > 2 {
        return format!("all {} engines", all.len());
    }
    let runs = all.chunk_by(|a, b| a.name == b.name && group.contains(a) == group.contains(b));
    let words = runs.filter(|run| group.contains(&run[0])).map(|run| match run {
        [first, .., last] => format!("{first}–{}", last.version),
        _ => run[0].to_string(),
    });
    words.collect::<Vec<_>>().join(", ")
}
