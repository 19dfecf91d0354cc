//! What is unsure in plans that are written out here.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tfprobe_model::plan::Plan;
use tfprobe_model::{ActionSummary, Address, Value};
use tfprobe_results::{Effect, Explained, Hop};
use tfprobe_simulator::{Concern, Doubt};

use super::{DoubtedPlan, addressed};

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

/// Each chain is addresses, separated by spaces.
fn explained(address: &str, chains: &[&str]) -> Explained {
    let hop = |address: &str| Hop { address: address.to_owned(), ..Hop::default() };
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
    let found = DoubtedPlan { plan: &plan, why, dependencies }.unsure(&addressed(&plan, doubts));
    Vec::from_iter(found.iter().map(|it| it.address.to_string())).join(" ")
}

#[test]
fn a_doubt_spreads_only_to_what_has_no_sure_cause() {
    let all = ["t.a", "t.sure", "t.only", "t.further", "t.both"];
    let why = [
        explained("t.further", &["t.only t.further"]),
        explained("t.only", &["t.a local.x t.only"]),
        explained("t.both", &["t.a t.both", "t.sure t.both"]),
    ];
    let found = unsure(json!({ "resource_changes": all.map(replaced) }), &why, &[doubt("t.a")]);
    assert_eq!(found, "t.a t.further t.only");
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
