//! What `run --each-fault` found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::{Address, words};

use crate::is_default;
use crate::observation::Operation;

/// One call of a step was made to fail, and the step was then retried.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FaultTrial {
    pub operation: Operation,
    pub address: Address,
    /// How the end differs from that of the undisturbed step. Empty if the retry mended everything.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<FaultFinding>,
    /// The scenario that shows the findings, as a path from the run's output folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scenario: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FaultFinding {
    pub kind: FaultFindingKind,
    /// The finding in words.
    pub text: String,
    /// Whether it rests on something that a simulation cannot know.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsure: bool,
}

words! {
    /// What went wrong after a fault.
    FaultFindingKind {
        RetryFails = "retry-fails",
        /// A further plan after the retry has changes that one after the undisturbed step lacks.
        DoesNotConverge = "does-not-converge",
        /// An object is destroyed that the undisturbed step spares.
        ExtraDestroy = "extra-destroy",
        /// An object stays that the undisturbed step replaces.
        MissedReplacement = "missed-replacement",
        /// An `always_present` check that holds in the undisturbed step is broken.
        NotAlwaysPresent = "not-always-present",
    }
}

impl FaultTrial {
    /// Such as `step "edit": if the create of a.b fails`.
    pub fn heading(&self, step: &str) -> String {
        format!("step {step:?}: if the {} of {} fails", self.operation, self.address)
    }

    /// The reason of a case whose verdict rests on this finding.
    pub fn as_reason(&self, step: &str, finding: &FaultFinding) -> String {
        format!("{}, {}", self.heading(step), finding.text)
    }
}
