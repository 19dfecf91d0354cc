//! The judge, on steps that are read from scenario text and observations that are written out here.

mod checks;
mod conditions;
mod follow_ups;
mod types;
mod verdicts;

use serde_json::{Value as Json, json};
use tfprobe_model::{EngineName, Type, Value};
use tfprobe_results::{Combination, EngineId};

use super::{StepObservation, Values, judge};
use crate::cases::Ruling;
use crate::scenario::{Step, discover};

fn tofu() -> EngineId {
    let version = semver::Version::new(1, 11, 5);
    EngineId { name: EngineName::Tofu, version, sha256: String::new() }
}

fn steps(steps: &str) -> Vec<Step> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("it.probe.hcl");
    std::fs::write(folder.path().join("main.tf"), "locals { written = 1 }").unwrap();
    std::fs::write(&file, format!("question = \"?\"\ncluster = true\n{steps}")).unwrap();
    discover(&[file]).unwrap()[0].steps(&Combination::new(), None).unwrap()
}

fn ruling(text: &str, seen: &[StepObservation]) -> Ruling {
    judge(&steps(text), seen, &tofu())
}

fn seen(observation: Json, values: Values) -> StepObservation {
    let observation = serde_json::from_value(observation).unwrap();
    StepObservation { engine: tofu(), observation, values, plan: None }
}

fn value(json: &str) -> Value {
    Value::parse_json(json).unwrap()
}

/// A tainted `t.wait` is replaced, and so is `t.db`, which takes its id. `t.idle` is left alone, and
/// stays tainted. `t.untargeted` is in the state and not in the plan.
fn replacement() -> StepObservation {
    let call = |operation, address, start, end| {
        json!({ "operation": operation, "address": address, "start": start, "end": end,
                "phase": "apply", "witness": "journal" })
    };
    let observation = json!({
        "changes": [
            { "address": "data.t.zone", "action": "read" },
            { "address": "t.db", "action": "delete-create",
              "reason": "replace_because_cannot_update", "replace_paths": ["link"] },
            { "address": "t.idle", "action": "no-op" },
            { "address": "t.wait", "action": "delete-create", "reason": "replace_because_tainted" },
        ],
        "calls": [
            call("read", "t.wait", 0, 15),
            call("delete", "t.db", 10, 20),
            call("delete", "t.wait", 20, 30),
            call("create", "t.wait", 30, 40),
            call("create", "t.db", 40, 50),
        ],
        "tainted": ["t.idle"],
    });
    let address = |text: &str| text.parse().unwrap();
    let planned = Value::object([
        ("link", Value::UNKNOWN),
        ("name", "db".into()),
        ("note", Value::NULL),
        ("tags", Value::object([("a", "1".into()), ("b", Value::UNKNOWN)])),
    ]);
    let outputs = [("big", "100000000000000000001"), ("list", "[1.0, 2]"), ("unset", "null")];
    let object = |name: &str| name.parse().unwrap();
    let live = |uid| json!({ "metadata": { "uid": uid }, "data": { "k": "v" } });
    let old = ["ConfigMap/same", "ConfigMap/new", "ConfigMap/gone"];
    let now = [(old[0], "1"), (old[1], "2"), ("ConfigMap/created", "3")];
    let values = Values {
        planned: [(address("t.db"), planned)].into(),
        state: [(address("t.db"), value(r#"{"link": "7", "ports": [80]}"#))].into(),
        outputs: outputs.map(|(name, json)| (name.to_owned(), value(json))).into(),
        instances: ["t.db", "t.idle", "t.untargeted", "t.wait"].map(address).into(),
        uids_before: old.map(|name| (object(name), json!("1"))).into(),
        objects: now.map(|(name, uid)| (object(name), live(uid))).into(),
        ever_seen: old.into_iter().chain([now[2].0]).map(object).collect(),
        unknown_kinds: vec![object("Widget/w")],
        output_types: [("list".to_owned(), Type::list(Type::Number))].into(),
        ..Values::default()
    };
    seen(observation, values)
}

fn failed_plan() -> StepObservation {
    let error =
        json!({ "severity": "error", "summary": "Invalid index", "detail": "No such\n key." });
    let warning = json!({ "severity": "warning", "summary": "Deprecated" });
    seen(json!({ "failed": "plan", "diagnostics": [error, warning] }), Values::default())
}
