//! What is unsure in plans that are written out here.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tfprobe_model::plan::Plan;
use tfprobe_model::{ActionSummary, Address, Value};
use tfprobe_results::{Effect, Explained, Hop};
use tfprobe_simulator::{Concern, Doubt};

use super::unsure::Inventions;
use super::{SimulatedPlan, repeated_by_inventions};

/// Any text with "made-up" in it is invented, and so is every `names` of a data source.
struct MadeUp;

impl Inventions for MadeUp {
    fn occur_in(&self, text: &str) -> bool {
        text.contains("made-up")
    }

    fn include_result(&self, _data_source_type: &str, attribute: &str) -> bool {
        attribute == "names"
    }
}

/// The object's id is its address. `actions` are separated by spaces.
fn entry(address: &str, actions: &str, reason: Option<&str>) -> Json {
    let (steps, values) = (Vec::from_iter(actions.split(' ')), json!({ "id": address }));
    let after = if actions == "delete" { Json::Null } else { values.clone() };
    let change = json!({ "actions": steps, "before": values, "after": after });
    json!({ "address": address, "action_reason": reason, "change": change })
}

fn replaced(address: &str) -> Json {
    entry(address, "delete create", None)
}

fn doubt(address: &str) -> Doubt {
    Doubt {
        type_name: "t".to_owned(),
        id: address.to_owned(),
        prior: Value::object([("id", address.into())]),
        reason: "who knows".to_owned(),
        concern: Concern::Replacement,
    }
}

/// Each chain is addresses, with `ADDRESS<ATTRIBUTE` for one that reads that of the hop before.
fn explained(address: &str, chains: &[&str]) -> Explained {
    let hop = |text: &str| {
        let (address, reads) = text.split_once('<').unwrap_or((text, "id"));
        Hop { address: address.to_owned(), reads: Some(reads.to_owned()), ..Hop::default() }
    };
    let mut explained: Explained = serde_json::from_value(
        json!({ "address": address, "action": ActionSummary::Replace, "chains": [] }),
    )
    .unwrap();
    explained.chains.extend(chains.iter().map(|it| it.split(' ').map(hop).collect()));
    explained
}

/// The unsure addresses. `t.behind` depends on `t.a`.
fn unsure(mut plan: Json, why: &[Explained], doubts: &[Doubt]) -> String {
    (plan["format_version"], plan["planned_values"]) = (json!("1.2"), json!({}));
    let plan = Plan::parse(&plan.to_string()).unwrap();
    let [behind, upstream] = ["t.behind", "t.a"].map(|it| it.parse::<Address>().unwrap());
    let dependencies = BTreeMap::from([(&behind, std::slice::from_ref(&upstream))]);
    let repeated = &repeated_by_inventions(&plan.configuration, &MadeUp);
    let simulated = SimulatedPlan { plan: &plan, why, dependencies, repeated, inventions: &MadeUp };
    Vec::from_iter(simulated.unsure(doubts).iter().map(|it| it.address.to_string())).join(" ")
}

#[test]
fn a_doubt_spreads_only_to_what_has_no_sure_cause() {
    let all = ["t.a", "t.sure", "t.only", "t.further", "t.both", "t.looked_up", "t.read"];
    let why = [
        explained("t.further", &["t.only t.further"]),
        explained("t.only", &["t.a local.x t.only"]),
        explained("t.both", &["t.a t.both", "t.sure t.both"]),
        explained("t.looked_up", &["data.t.d t.looked_up<names[0]"]),
        explained("t.read", &["data.t.d t.read<json"]),
    ];
    let found = unsure(json!({ "resource_changes": all.map(replaced) }), &why, &[doubt("t.a")]);
    assert_eq!(found, "t.a t.further t.looked_up t.only");
}

#[test]
fn a_doubtful_argument_beside_an_unknown_one_is_as_sure_as_what_is_upstream() {
    let mut both = explained("t.both", &["t.a t.both"]);
    let own = Hop { address: "t.both".into(), effect: Some(Effect::Changed), ..Hop::default() };
    both.chains.push([own].into_iter().collect());
    let (plan, why) = (json!({ "resource_changes": (["t.a", "t.both"].map(replaced)) }), [both]);
    let partial = Doubt { concern: Concern::ChangedArguments, ..doubt("t.both") };
    assert_eq!(unsure(plan.clone(), &why, &[doubt("t.a")]), "t.a");
    assert_eq!(unsure(plan.clone(), &why, std::slice::from_ref(&partial)), "");
    assert_eq!(unsure(plan, &why, &[doubt("t.a"), partial]), "t.a t.both");
}

#[test]
fn what_the_engine_itself_decides_is_sure() {
    let tainted = entry("t.a", "delete create", Some("replace_because_tainted"));
    assert_eq!(unsure(json!({ "resource_changes": [tainted] }), &[], &[doubt("t.a")]), "");
}

#[test]
fn what_depends_on_an_object_that_may_yet_be_replaced_is_unsure_too() {
    let with = |upstream, doubt| {
        let changes = [upstream, entry("t.behind", "no-op", None)];
        unsure(json!({ "resource_changes": changes }), &[], &[doubt])
    };
    let updated = || entry("t.a", "update", None);
    assert_eq!(with(updated(), doubt("t.a")), "t.a t.behind");
    assert_eq!(with(updated(), Doubt { concern: Concern::Update, ..doubt("t.a") }), "t.a");
    assert_eq!(with(replaced("t.a"), doubt("t.a")), "t.a");
}

#[test]
fn an_instance_that_an_invented_key_or_count_removes_is_unsure_unless_all_go() {
    let gone = |address| entry(address, "delete", Some("delete_because_each_key"));
    let changes = [
        gone("t.keyed[\"made-up\"]"),
        gone("t.keyed[\"written\"]"),
        entry("t.keyed[\"new\"]", "create", None),
        gone("t.emptied[\"made-up\"]"),
        entry("module.m[0].t.counted", "no-op", None),
        entry("module.m[1].t.counted", "delete", Some("delete_because_no_module")),
    ];
    let count = json!({ "references": ["data.t.d.names", "data.t.d"] });
    let calls = json!({ "m": { "count_expression": count, "module": {} } });
    let configuration = json!({ "root_module": { "module_calls": calls } });
    let found =
        unsure(json!({ "resource_changes": changes, "configuration": configuration }), &[], &[]);
    assert_eq!(found, "module.m[1].t.counted t.keyed[\"made-up\"]");
}

#[test]
fn an_output_is_unsure_only_if_nothing_but_invented_values_differ() {
    let update = |before, after| json!({ "actions": ["update"], "before": before, "after": after });
    let outputs = json!({
        "invented": update(json!("made-up"), json!("a-name")),
        "mixed": update(json!(["made-up", 1]), json!(["a-name", 2])),
        "emptied": update(json!("made-up"), Json::Null),
    });
    assert_eq!(unsure(json!({ "output_changes": outputs }), &[], &[]), "output.invented");
}
