//! What a wait waits for.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;
use tfprobe_model::AttributePath;

/// A state that a cluster object can reach.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// The object exists.
    Exists,
    /// The field is there and is not empty.
    Field(AttributePath),
    /// Each field has the value, compared as text.
    FieldValues(BTreeMap<AttributePath, String>),
    /// The condition of this type is `True`, and does not speak of an earlier generation.
    Condition(String),
    /// Every replica of the current generation is available, and no older one is left.
    Rollout,
}

impl Goal {
    pub(crate) fn is_met(&self, object: &Json) -> bool {
        match self {
            Self::Exists => true,
            Self::Field(path) => path.get(object).is_some_and(|value| match value {
                Json::String(text) => !text.is_empty(),
                Json::Array(items) => !items.is_empty(),
                Json::Object(fields) => !fields.is_empty(),
                _ => true,
            }),
            Self::FieldValues(values) => {
                values.iter().all(|(path, wanted)| match path.get(object) {
                    Some(Json::String(text)) => text == wanted,
                    Some(other) => wanted.parse().is_ok_and(|wanted: Json| wanted == *other),
                    None => false,
                })
            }
            Self::Condition(name) => {
                let mut conditions =
                    object["status"]["conditions"].as_array().into_iter().flatten();
                conditions.any(|condition| {
                    let observed =
                        generation_seen(condition).or(generation_seen(&object["status"]));
                    condition["type"] == name.as_str()
                        && condition["status"] == "True"
                        && (observed.is_none() || observed >= generation(object))
                })
            }
            Self::Rollout => is_rolled_out(object),
        }
    }
}

fn generation(object: &Json) -> Option<i64> {
    object["metadata"]["generation"].as_i64()
}

fn generation_seen(report: &Json) -> Option<i64> {
    report["observedGeneration"].as_i64()
}

fn is_rolled_out(object: &Json) -> bool {
    let (spec, status) = (&object["spec"], &object["status"]);
    let count = |name: &str| status[name].as_i64().unwrap_or(0);
    let wanted = spec["replicas"].as_i64().unwrap_or(1);
    let all = |names: &[&str], wanted| names.iter().all(|name| count(name) == wanted);
    let is_complete = match object["kind"].as_str() {
        Some("DaemonSet") => {
            all(&["updatedNumberScheduled", "numberAvailable"], count("desiredNumberScheduled"))
        }
        Some("StatefulSet") => {
            // Replicas below the partition are meant to stay as they are.
            let kept = spec["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
            all(&["replicas", "readyReplicas"], wanted) && count("updatedReplicas") >= wanted - kept
        }
        // A ready replica is not available until `minReadySeconds` have passed.
        _ => all(&["replicas", "updatedReplicas", "availableReplicas"], wanted),
    };
    is_complete && generation_seen(status) >= generation(object)
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exists => f.write_str("exist"),
            Self::Field(path) => write!(f, "have {path}"),
            Self::FieldValues(values) => {
                let pairs: Vec<_> =
                    values.iter().map(|(path, v)| format!("{path} = {v}")).collect();
                write!(f, "have {}", pairs.join(" and "))
            }
            Self::Condition(name) => write!(f, "be {name}"),
            Self::Rollout => f.write_str("roll out"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rollout_needs_the_current_generation_available_and_no_old_replica() {
        let deployment = |observed, replicas, available| {
            json!({"metadata": {"generation": 2}, "spec": {"replicas": 2}, "status": {
                "observedGeneration": observed, "replicas": replicas,
                "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": available}})
        };
        assert!(Goal::Rollout.is_met(&deployment(2, 2, 2)));
        assert!(!Goal::Rollout.is_met(&deployment(1, 2, 2)));
        assert!(!Goal::Rollout.is_met(&deployment(2, 3, 2)));
        assert!(!Goal::Rollout.is_met(&deployment(2, 2, 1)));
    }

    #[test]
    fn daemon_sets_and_partitioned_stateful_sets_roll_out_by_their_own_counts() {
        let daemons = |updated| {
            json!({"kind": "DaemonSet", "status": {
                "desiredNumberScheduled": 3, "numberAvailable": 3, "updatedNumberScheduled": updated}})
        };
        let stateful = |updated| {
            json!({"kind": "StatefulSet",
                "spec": {"replicas": 4, "updateStrategy": {"rollingUpdate": {"partition": 1}}},
                "status": {"replicas": 4, "readyReplicas": 4, "updatedReplicas": updated}})
        };
        for workload in [daemons, stateful] {
            assert!(Goal::Rollout.is_met(&workload(3)));
            assert!(!Goal::Rollout.is_met(&workload(2)));
        }
    }

    #[test]
    fn a_condition_of_an_earlier_generation_is_unmet() {
        let is_ready = |by_condition: Option<i64>, by_status: Option<i64>| {
            let condition =
                json!({"type": "Ready", "status": "True", "observedGeneration": by_condition});
            let status = json!({"observedGeneration": by_status, "conditions": [condition]});
            Goal::Condition("Ready".into())
                .is_met(&json!({"metadata": {"generation": 2}, "status": status}))
        };
        assert!(is_ready(None, None) && is_ready(None, Some(2)) && is_ready(Some(2), Some(1)));
        assert!(!is_ready(Some(1), Some(2)) && !is_ready(None, Some(1)));
    }

    #[test]
    fn an_empty_field_or_false_condition_is_unmet() {
        let object =
            json!({"status": {"ip": "", "conditions": [{"type": "Ready", "status": "False"}]}});
        assert!(!Goal::Field("status.ip".parse().unwrap()).is_met(&object));
        assert!(!Goal::Condition("Ready".into()).is_met(&object));
    }
}
