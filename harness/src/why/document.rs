//! A plan as JSON values with masks beside them, which is the form that this module evaluates.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde_json::{Value as Json, json};
use tfprobe_model::plan::{Change, Plan, ResourceChange};
use tfprobe_model::{Action, Address, Feature, PathStep, Value};

use crate::error::Result;

pub struct PlanDocument<'a> {
    plan: &'a Plan,
    pub resource_changes: Vec<Entry>,
    pub resource_drift: Vec<Entry>,
    pub output_changes: BTreeMap<String, RawChange>,
    pub prior_state: PriorState,
    pub variables: Json,
    pub earlier_reads: BTreeMap<Address, Json>,
}

pub struct Entry {
    pub address: Address,
    pub previous_address: Option<Address>,
    pub deposed: Option<String>,
    pub action_reason: Option<String>,
    pub change: RawChange,
}

pub struct RawChange {
    action: Action,
    pub before: Json,
    pub after: Json,
    pub after_unknown: Json,
    pub before_sensitive: Json,
    pub after_sensitive: Json,
    pub replace_paths: Vec<Vec<Json>>,
}

pub struct PriorState(Vec<ShownResource>);

pub struct ShownResource {
    pub address: Address,
    pub deposed_key: Option<()>,
    pub values: Json,
    pub sensitive_values: Json,
    pub tainted: bool,
    dependencies: Vec<String>,
}

fn mask(value: &Value, test: fn(&Value) -> bool) -> Json {
    match (value.items(), value.entries()) {
        _ if test(value) => true.into(),
        (Some(items), _) => items.iter().map(|it| mask(it, test)).collect(),
        (_, Some(all)) => all.iter().map(|(key, it)| (key.clone(), mask(it, test))).collect(),
        _ => false.into(),
    }
}

fn known(value: &Value) -> Json {
    match (value.items(), value.entries()) {
        (Some(items), _) => items.iter().map(known).collect(),
        (_, Some(all)) => {
            all.iter().filter(|it| !it.1.is_unknown()).map(|(k, v)| (k.clone(), known(v))).collect()
        }
        _ => value.to_json(),
    }
}

impl RawChange {
    fn of(change: &Change) -> Self {
        let step = |step: &PathStep| match step {
            PathStep::Key(key) => json!(key),
            PathStep::Index(index) => json!(index),
        };
        let paths = change.replace_paths.iter().map(|path| path.0.iter().map(step).collect());
        Self {
            action: change.action,
            before: change.before.to_json(),
            after: known(&change.after),
            after_unknown: mask(&change.after, Value::is_unknown),
            before_sensitive: mask(&change.before, Value::is_sensitive),
            after_sensitive: mask(&change.after, Value::is_sensitive),
            replace_paths: paths.collect(),
        }
    }

    pub fn action(&self) -> Result<Action> {
        Ok(self.action)
    }
}

impl PriorState {
    pub fn resources(&self) -> impl Iterator<Item = &ShownResource> {
        self.0.iter()
    }
}

impl ShownResource {
    pub fn dependencies(&self) -> Vec<String> {
        self.dependencies.clone()
    }
}

impl<'a> PlanDocument<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let entry = |it: &ResourceChange| Entry {
            address: it.address.clone(),
            previous_address: it.previous_address.clone(),
            deposed: it.deposed.clone(),
            action_reason: it.reason.as_ref().map(ToString::to_string),
            change: RawChange::of(&it.change),
        };
        let stored = plan.prior_state.resources().map(|it| ShownResource {
            address: it.address.clone(),
            deposed_key: it.deposed.then_some(()),
            values: it.values.to_json(),
            sensitive_values: mask(&it.values, Value::is_sensitive),
            tainted: it.tainted,
            dependencies: it.dependencies().iter().map(ToString::to_string).collect(),
        });
        let outputs =
            plan.output_changes.iter().map(|(name, it)| (name.clone(), RawChange::of(it)));
        let variables = plan.variables.iter().map(|(k, v)| (k, json!({ "value": v.to_json() })));
        let reads = plan.earlier_reads.iter().map(|(address, it)| (address.clone(), it.to_json()));
        Self {
            plan,
            resource_changes: plan.resource_changes.iter().map(entry).collect(),
            resource_drift: plan.resource_drift.iter().map(entry).collect(),
            output_changes: outputs.collect(),
            prior_state: PriorState(stored.collect()),
            variables: variables.collect(),
            earlier_reads: reads.collect(),
        }
    }

    pub fn reads_tofu_files(&self) -> bool {
        self.engine().has(Feature::TofuFiles)
    }

    pub fn has_timid_try(&self) -> bool {
        !self.engine().has(Feature::TryEvaluatesUnknowns)
    }
}

impl Deref for PlanDocument<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        self.plan
    }
}
