//! The gate, on plans that are written out here.

use serde_json::{Value as Json, json};
use tfprobe_model::Word;

use super::*;

fn plan(entries: &[(&str, &str)], mut more: Json) -> Plan {
    let entry = |(address, actions): &(&str, &str)| {
        let (address, deposed) =
            address.split_once(' ').map_or((*address, None), |it| (it.0, Some(it.1)));
        let change = json!({ "actions": Vec::from_iter(actions.split(' ')) });
        json!({ "address": address, "deposed": deposed, "action_reason": "some", "change": change })
    };
    more["format_version"] = "1.2".into();
    more["planned_values"] = json!({});
    more["resource_changes"] = entries.iter().map(entry).collect();
    Plan::parse(&more.to_string()).unwrap()
}

fn offenders(plan: &Plan, actions: &str, allowed: &[&str]) -> String {
    let actions = Vec::from_iter(
        actions.split(',').map(|word| Forbidden::Action(Word::from_word(word).unwrap())),
    );
    let allowed = Vec::from_iter(allowed.iter().map(|it| it.parse().unwrap()));
    let verdict = Gate { forbidden: &actions, allowed: &allowed }.judge(plan, &[], None);
    Vec::from_iter(verdict.offenders.iter().map(|it| it.address.name())).join(" ")
}

#[test]
fn each_word_stops_just_its_own_actions() {
    let entries = [
        ("t.a", "delete create"),
        ("t.b", "create delete"),
        ("t.c", "create forget"),
        ("t.d", "delete"),
        ("t.e", "no-op"),
        ("t.e 00aa", "delete"),
        ("t.f", "forget"),
        ("t.g", "update"),
        ("t.h", "create"),
        ("data.t.i", "read"),
        ("data.t.j", "delete"),
    ];
    let plan = plan(&entries, json!({}));
    let stopped = ["replace", "delete", "forget", "update", "create", "read"]
        .map(|word| offenders(&plan, word, &[]));
    assert_eq!(stopped, ["a b c", "d e", "c f", "g", "h", "i"]);
    assert_eq!(offenders(&plan, "replace,delete", &["t.a", "*.d", "t.b[0]"]), "b c e");
}

#[test]
fn a_plan_is_incomplete_by_its_own_word_or_by_what_it_lacks() {
    let stored = json!({ "values": { "root_module": { "resources": [{ "address": "t.b" }] } } });
    let never = || panic!("the plan tells by itself");
    let told = |more| incompleteness(&plan(&[("t.a", "no-op")], more), never);
    assert_eq!(told(json!({})), None);
    assert_eq!(told(json!({ "errored": true })), Some(Incomplete::Failed));
    assert_eq!(told(json!({ "complete": false })), Some(Incomplete::Partial));
    assert_eq!(told(json!({ "prior_state": stored })), Some(Incomplete::Partial));

    let lacking = |mut call: Json, coverage| {
        call["module"] = json!({ "resources": [{ "address": "t.b", "mode": "managed" }] });
        let configuration = json!({ "root_module": { "module_calls": { "m": call } } });
        incompleteness(&plan(&[], json!({ "configuration": configuration })), || coverage)
    };
    let counted = || json!({ "count_expression": {} });
    assert_eq!(lacking(json!({}), None), Some(Incomplete::Lacks("module.m.t.b".parse().unwrap())));
    assert_eq!(lacking(json!({}), Some(Coverage::Complete)), None);
    assert_eq!(lacking(counted(), None), None);
    assert_eq!(lacking(counted(), Some(Coverage::Partial)), Some(Incomplete::Partial));
}
