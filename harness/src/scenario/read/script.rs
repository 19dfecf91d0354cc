//! A scenario, whether a file describes it or a command builds it.

use semver::Version;
use tfprobe_model::EngineName;
use tfprobe_results::{Combination, ScenarioInfo, Secrets, label};
use tfprobe_system::error::Result;

use super::engines::EngineFilter;
use super::step::Step;

/// Stands for the namespace while a scenario is checked, before any case has one.
pub const SOME_NAMESPACE: &str = "tfprobe-namespace";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClusterNeed {
    None,
    Shared,
    /// No other case may use the cluster meanwhile.
    Exclusive,
}

/// Which providers of a case are simulated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Simulate {
    /// All that could reach a service.
    All,
    /// By name, as in `aws`, or by source.
    Named(Vec<String>),
}

/// Where a scenario's steps come from.
pub trait Script: Send + Sync {
    fn steps(&self, combination: &Combination, namespace: &str) -> Result<Vec<Step>>;

    /// What follows `tfprobe` in the command that runs this combination alone.
    fn arguments(&self, combination: &Combination) -> Vec<String>;

    /// Whether it has an `expect` block for any combination or engine.
    fn has_expectations(&self) -> bool {
        false
    }
}

pub struct Scenario {
    pub info: ScenarioInfo,
    pub cluster: ClusterNeed,
    pub simulate: Option<Simulate>,
    pub combinations: Vec<Combination>,
    /// What the scenario's own file, and the files that it reads, make public or hold in private.
    pub secrets: Secrets,
    pub(super) engines: EngineFilter,
    pub(super) script: Box<dyn Script>,
}

impl Scenario {
    /// A scenario that no file describes, and that runs on every engine. The labels of `combinations`
    /// are entered in `info`.
    pub fn built(
        info: ScenarioInfo,
        cluster: ClusterNeed,
        simulate: Option<Simulate>,
        combinations: Vec<Combination>,
        script: Box<dyn Script>,
    ) -> Self {
        Self {
            info: ScenarioInfo { combinations: combinations.iter().map(label).collect(), ..info },
            cluster,
            simulate,
            combinations,
            secrets: Secrets::default(),
            engines: EngineFilter::default(),
            script,
        }
    }

    /// Why this engine does not run the scenario, if it does not.
    pub fn skips(&self, name: EngineName, version: &Version) -> Option<String> {
        let unmet = self.engines.constraint(name).filter(|constraint| !constraint.allows(version));
        unmet.map(|constraint| format!("the scenario needs {name} {constraint}"))
    }

    /// The steps of one case. `namespace` is given once the case has one.
    pub fn steps(&self, combination: &Combination, namespace: Option<&str>) -> Result<Vec<Step>> {
        self.script.steps(combination, namespace.unwrap_or(SOME_NAMESPACE))
    }

    pub fn has_expectations(&self) -> bool {
        self.script.has_expectations()
    }

    pub fn arguments(&self, combination: &Combination) -> Vec<String> {
        self.script.arguments(combination)
    }
}
