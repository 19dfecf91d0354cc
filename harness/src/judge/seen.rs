//! What the runner hands to the judge.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Type, Value};
use tfprobe_provider_stub::cluster::ObjectRef;

use crate::results::{EngineId, Observation};

/// One step as the runner saw it.
pub struct Seen {
    pub engine: EngineId,
    pub observation: Observation,
    pub values: Values,
    /// `None` if the step made no plan.
    pub plan: Option<Plan>,
}

/// The whole values behind an observation. The judge needs them; they are too large and too
/// sensitive to be stored.
#[derive(Debug, Default)]
pub struct Values {
    /// Each object as it is planned.
    pub planned: BTreeMap<Address, Value>,
    /// Each object in the plan, as it was before.
    pub before: BTreeMap<Address, Value>,
    /// Each instance after the step. Filled only when a check asks for it.
    pub state: BTreeMap<Address, Value>,
    /// Each declared root output after the step, sensitive or not.
    pub outputs: BTreeMap<String, Value>,
    /// The root outputs that were not null before the step.
    pub outputs_before: BTreeMap<String, Value>,
    /// The types of `planned` and `state`. Filled only when a check turns on one.
    pub planned_types: BTreeMap<Address, Type>,
    pub state_types: BTreeMap<Address, Type>,
    /// The type of each output that is not null. Filled only when a check asks for an output.
    pub output_types: BTreeMap<String, Type>,
    /// Every managed instance in state after the step.
    pub instances: Vec<Address>,
    /// The UID that each watched cluster object had before the step.
    pub uids_before: BTreeMap<ObjectRef, Json>,
    /// Each watched cluster object that exists after the step.
    pub objects: BTreeMap<ObjectRef, Json>,
    /// Watched objects that have existed at some point of the case.
    pub ever_seen: Vec<ObjectRef>,
    /// Watched objects whose kind the cluster does not serve.
    pub unknown_kinds: Vec<ObjectRef>,
}
