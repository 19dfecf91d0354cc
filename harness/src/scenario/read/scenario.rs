//! A scenario that has been read and checked.

use semver::Version;
use tfprobe_model::EngineName;
use tfprobe_results::{Combination, ScenarioInfo, Secrets};
use tfprobe_session::{CommonWork, Needs};
use tfprobe_system::error::Result;

use super::common::CommonSteps;
use super::engines::EngineFilter;
use super::excerpt::Excerpt;
use super::file::File;
use super::step::Step;
use crate::cases::SOME_NAMESPACE;

pub struct Scenario {
    pub info: ScenarioInfo,
    pub needs: Needs,
    pub combinations: Vec<Combination>,
    /// What the scenario's own file, and the files that it reads, make public or hold in private.
    pub secrets: Secrets,
    /// How often each case runs. One that varies is unstable.
    pub repeat: usize,
    /// Whether each write is also made to fail, and retried.
    pub each_fault: bool,
    pub(super) common_steps: CommonSteps,
    pub(super) engines: EngineFilter,
    pub(super) file: File,
}

impl Scenario {
    /// Why this engine does not run the scenario, if it does not.
    pub fn skips(&self, name: EngineName, version: &Version) -> Option<String> {
        let unmet = self.engines.constraint(name).filter(|constraint| !constraint.allows(version));
        unmet.map(|constraint| format!("the scenario needs {name} {constraint}"))
    }

    /// The steps of one case. `namespace` is given once the case has one.
    pub fn steps(&self, combination: &Combination, namespace: Option<&str>) -> Result<Vec<Step>> {
        self.file.steps(combination, namespace.unwrap_or(SOME_NAMESPACE))
    }

    /// The first of a case's steps that other cases have too. There are none where each run of a
    /// step is a sample of its own.
    pub fn common_steps(&self, steps: &[Step]) -> Vec<CommonWork> {
        if self.info.racy || self.repeat > 1 || self.each_fault {
            return Vec::new();
        }
        self.common_steps.of_case(steps)
    }

    /// The source of one case, or `None` if git ignores the file, so that no output may hold it.
    pub fn excerpt(&self, combination: &Combination) -> Result<Option<Excerpt<'_>>> {
        self.file.excerpt(combination)
    }

    /// Whether it has an `expect` block for any combination or engine.
    pub fn has_expectations(&self) -> bool {
        self.file.has_expectations()
    }
}
