//! What the runner hands to the judge.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, AttributePath, FaultKind, Type, Value};
use tfprobe_plugin::INJECTED_ERROR;
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::{Diagnostic, EngineId, Observation};
use tfprobe_session::{FurtherPlan, Reimported};

use crate::scenario::{LateNames, Observed};

/// One step as the runner saw it.
#[derive(Clone)]
pub struct StepObservation {
    pub engine: EngineId,
    pub observation: Observation,
    pub values: Values,
    /// `None` if the step made no plan.
    pub plan: Option<Arc<Plan>>,
}

/// The whole values behind an observation. The judge needs them; they are too large and too
/// sensitive to be stored.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// Each object as it is planned.
    pub planned: BTreeMap<Address, Value>,
    /// Each object in the plan, as it was before.
    pub before: BTreeMap<Address, Value>,
    /// Each instance after the step. Filled only when a check asks for it.
    pub state: BTreeMap<Address, Value>,
    /// Each instance before the step. Filled only when a check asks for it.
    pub previous: BTreeMap<Address, Value>,
    /// The resource identity of each instance after the step, if the state has one.
    pub identities: BTreeMap<Address, Value>,
    /// Each declared root output after the step, sensitive or not.
    pub outputs: BTreeMap<String, Value>,
    /// Each root output as it is planned. One that goes is null.
    pub planned_outputs: BTreeMap<String, Value>,
    /// The root outputs that were not null before the step.
    pub outputs_before: BTreeMap<String, Value>,
    /// The types of `planned` and `state`. Filled only when a check turns on one.
    pub planned_types: BTreeMap<Address, Type>,
    pub state_types: BTreeMap<Address, Type>,
    /// The type of each output that is not null. Filled only when a check asks for an output.
    pub output_types: BTreeMap<String, Type>,
    /// Every managed instance in state after the step.
    pub instances: Vec<Address>,
    /// Every managed instance in state before the step.
    pub instances_before: Vec<Address>,
    /// What the step's own `import` brought in, before its plan.
    pub imported: Vec<Address>,
    /// Each old address and its new one, from `state_mv` and from the plan.
    pub moves: Vec<(Address, Address)>,
    /// Whether the engine showed one warning for several that have the same summary.
    pub has_folded_warnings: bool,
    /// Made only when a check asks for it.
    pub further_plan: Option<FurtherPlan>,
    /// The objects of the state that a refresh after the step no longer finds, or that refresh's
    /// errors. It is made only for `always_present`, after a delete among real objects.
    pub vanished: Option<Result<Vec<Address>, Vec<Diagnostic>>>,
    /// What each `reimport` block gave, by its position.
    pub reimported: BTreeMap<usize, Reimported>,
    /// The UID that each watched cluster object had before the step.
    pub uids_before: BTreeMap<ObjectRef, Json>,
    /// Each watched cluster object that exists after the step.
    pub objects: BTreeMap<ObjectRef, Json>,
    /// Watched objects that have existed at some point of the case.
    pub ever_seen: Vec<ObjectRef>,
    /// Watched objects whose kind the cluster does not serve.
    pub unknown_kinds: Vec<ObjectRef>,
    /// Filled only in a simulation, when a check looks at values.
    pub invented: Invented,
}

/// What a simulation made up among a step's values.
#[derive(Clone, Debug, Default)]
pub struct Invented {
    pub paths: BTreeMap<Address, Vec<AttributePath>>,
    /// The invented strings, by which their copies are found.
    pub texts: Vec<String>,
}

impl StepObservation {
    /// Whether the step has failed, and for no other reason than its own faults.
    pub fn failed_by_a_fault(&self) -> bool {
        let observation = &self.observation;
        let disturbed = || observation.calls.iter().filter(|call| call.fault.is_some());
        // A signal can make any call in flight fail, in the provider's own words.
        let was_signalled = disturbed()
            .any(|call| matches!(call.fault, Some(FaultKind::Interrupt | FaultKind::Kill)));
        observation.failed.is_some()
            && disturbed().next().is_some()
            && (was_signalled || observation.errors().all(|error| error.summary == INJECTED_ERROR))
    }
}

impl Values {
    /// What an expression sees of these values.
    pub fn late_names(&self) -> LateNames {
        let by_address = |objects: &BTreeMap<Address, Value>| {
            Value::object(objects.iter().map(|(address, it)| (address.to_string(), it.clone())))
        };
        let names = [
            (Observed::State, by_address(&self.state)),
            (Observed::Previous, by_address(&self.previous)),
            (Observed::Planned, by_address(&self.planned)),
            (Observed::Identity, by_address(&self.identities)),
            (Observed::Outputs, Value::object(self.outputs.clone())),
            (Observed::PlannedOutputs, Value::object(self.planned_outputs.clone())),
        ];
        names.map(|(name, value)| (name.to_string(), value)).into()
    }

    pub(super) fn type_of_outputs(&self) -> Type {
        let type_of = |name| self.output_types.get(name).cloned().unwrap_or(Type::Dynamic);
        Type::object(self.outputs.keys().map(|name| (name, type_of(name))))
    }
}
