//! What an apply does beyond its plan: hazards, and the time for which an object is absent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::{Address, words};

use super::{Chain, is_default};

words! {
    /// A way in which an apply fails, or loses something that the plan keeps.
    HazardKind {
        /// The steps of the apply wait for each other, so it can never run.
        Cycle = "cycle",
        /// A new object takes a name that an old one still has.
        SameName = "same-name",
        /// An object that the plan keeps is attached to one that is destroyed.
        LostWithParent = "lost-with-parent",
        /// An object is deleted before the update that stops using it.
        DeletedWhileUsed = "deleted-while-used",
        /// An object that the plan keeps is replaced once an unknown value is known.
        ReplacedLater = "replaced-later",
    }
}

/// One hazard of a change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hazard {
    pub kind: HazardKind,
    /// The object that comes to harm, which need not be the one that the change is to.
    pub address: Address,
    /// Whether only the service knows if it happens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
    pub text: String,
    pub remedy: String,
    /// The hops from the change to the argument on which the hazard rests. For a cycle they go
    /// round the loop.
    pub chain: Chain,
}

impl Hazard {
    /// Returns the kind and the object, as in `same-name aws_sns_topic.alerts`.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind, self.address)
    }
}

words! {
    /// What one step of an apply does to an object.
    Work {
        Create = "create",
        Update = "update",
        Read = "read",
        Delete = "delete",
    }
}

/// One step of an apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApplyStep {
    pub address: Address,
    pub action: Work,
}

/// What must finish between the deletion of an object and the creation of its successor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Absence {
    /// The last few of those steps, the latest first.
    pub until: Vec<ApplyStep>,
    /// How many earlier steps are left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more: usize,
}
