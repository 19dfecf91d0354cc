//! What a case observes in a plan.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, Address, ProviderSource, Value};
use tfprobe_results::{
    ObservedChange, ObservedDrift, differences, null_paths, parts_marked_in, unknown_paths,
};
use tfprobe_system::error::{Result, bail};

#[derive(Clone)]
pub struct ObservedPlan {
    pub objects: Vec<ObservedObject>,
    pub drift: Vec<ObservedDrift>,
    /// Each old address and its new one. A plan that only refreshes lists its moves as drift.
    pub moves: Vec<(Address, Address)>,
}

#[derive(Clone)]
pub struct ObservedObject {
    pub change: ObservedChange,
    /// `None` for a data source that has been read already.
    pub provider: Option<ProviderSource>,
    pub before: Value,
    pub after: Value,
}

impl ObservedObject {
    fn of(entry: &ResourceChange) -> Self {
        let (before, after) = (entry.change.before.clone(), entry.change.after.clone());
        let mut replace_paths =
            Vec::from_iter(entry.change.replace_paths.iter().map(ToString::to_string));
        replace_paths.sort();
        let change = ObservedChange {
            deposed: entry.deposed.is_some(),
            reason: entry.reason.clone(),
            replace_paths,
            unknown: unknown_paths(&after),
            null: null_paths(&before, &after),
            differences: differences(&before, &after),
            moved_from: entry.previous_address.clone(),
            imported: entry.change.is_import,
            ..ObservedChange::new(entry.address.clone(), entry.change.action)
        };
        Self { change, provider: entry.provider.clone(), before, after }
    }

    /// The `id` of the object that exists before the plan is applied.
    pub fn old_id(&self) -> Option<&str> {
        self.before.get("id")?.as_str()
    }
}

impl ObservedPlan {
    pub fn of(plan: &Plan) -> Result<Self> {
        if !plan.format_version.starts_with("1.") || plan.errored {
            bail!(
                "the plan is marked as failed, or has the unknown format {}",
                plan.format_version
            );
        }
        let mut objects = Vec::from_iter(plan.resource_changes.iter().map(ObservedObject::of));
        // A plan does not list the data sources that it has already read.
        let listed: BTreeSet<_> = plan.resource_changes.iter().map(|it| &it.address).collect();
        let reads = plan.prior_state.resources().filter(|it| !it.address.is_managed());
        objects.extend(reads.filter(|it| !listed.contains(&it.address)).map(|it| ObservedObject {
            change: ObservedChange::new(it.address.clone(), Action::NoOp),
            provider: None,
            before: it.values.clone(),
            after: it.values.clone(),
        }));
        let dependencies = plan.configuration.direct_dependencies();
        for change in objects.iter_mut().map(|object| &mut object.change) {
            let named = dependencies.get(&change.address.without_keys());
            change.dependencies.extend(named.into_iter().flatten().cloned());
        }
        objects.sort_by(|a, b| {
            (&a.change.address, a.change.deposed).cmp(&(&b.change.address, b.change.deposed))
        });

        let drift = plan.resource_drift.iter().map(|it| ObservedDrift {
            address: it.address.clone(),
            action: it.change.action,
            differences: differences(&it.change.before, &it.change.after),
        });
        let entries = plan.resource_changes.iter().chain(&plan.resource_drift);
        let moves =
            entries.filter_map(|it| Some((it.previous_address.clone()?, it.address.clone())));
        Ok(Self { objects, drift: drift.collect(), moves: moves.collect() })
    }

    /// Whether applying it may bring secrets that it does not yet hold.
    pub fn may_produce_secrets(&self) -> bool {
        self.objects.iter().any(|it| it.after.has_unknown() && it.after.has_sensitive())
    }

    /// The values that this plan marked as sensitive, as they are in the state after the apply.
    pub fn secrets_in(&self, state: &BTreeMap<Address, Value>) -> Vec<Value> {
        let applied =
            self.objects.iter().filter_map(|it| Some((state.get(&it.change.address)?, it)));
        applied.flat_map(|(values, planned)| parts_marked_in(values, &planned.after)).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn observed(fields: &str) -> Result<ObservedPlan> {
        ObservedPlan::of(&Plan::parse(&format!(r#"{{"planned_values": {{}}, {fields}}}"#)).unwrap())
    }

    #[test]
    fn a_plan_is_stored_with_the_data_sources_that_it_has_already_read() {
        let plan = observed(
            r#""format_version": "1.2",
               "resource_changes": [{"address": "t.b[0]", "previous_address": "t.a",
                 "action_reason": "replace_because_cannot_update",
                 "change": {"actions": ["delete", "create"], "replace_paths": [["tags", "k"], ["id"]],
                   "before": {"id": "1", "n": 1}, "after": {"n": 2}, "after_unknown": {"id": true}}}],
               "prior_state": {"values": {"root_module": {"resources": [
                 {"address": "data.t.zone"}, {"address": "t.untargeted"}]}}},
               "configuration": {"root_module": {"resources": [{"address": "t.b",
                 "expressions": {"n": {"references": ["data.t.zone.n", "data.t.zone", "var.x"]}}}]}}"#,
        );
        let changes = Vec::from_iter(plan.unwrap().objects.into_iter().map(|it| it.change));
        let expected = json!([
            { "address": "data.t.zone", "action": "no-op" },
            { "address": "t.b[0]", "action": "delete-create", "moved_from": "t.a",
              "reason": "replace_because_cannot_update", "replace_paths": ["id", "tags.k"],
              "unknown": ["id"], "differences": [{ "path": "n", "before": 1, "after": 2 }],
              "dependencies": ["data.t.zone"] },
        ]);
        assert_eq!(json!(changes), expected);
    }

    #[test]
    fn a_failed_plan_or_a_newer_format_is_not_observed() {
        assert!(observed(r#""format_version": "1.2", "errored": true"#).is_err());
        assert!(observed(r#""format_version": "2.0""#).is_err());
    }
}
