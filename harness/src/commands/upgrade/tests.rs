//! The verdict, the guard on files and the search for moves, on plans that are written out here.

use std::path::Path;

use serde_json::{Value as Json, json};
use tfprobe_model::plan::Plan;
use tfprobe_results::{Move, Outcome};
use tfprobe_session::TrialPlan;

use super::moves::suggest;
use super::verdict::{compare_losses, judgement, losses};
use crate::commands::guard::check_plan;

/// `actions` are separated by spaces. The object has `values` before and after, where it exists.
fn entry(address: &str, actions: &str, values: Json) -> Json {
    let side = |absent_in| if actions == absent_in { Json::Null } else { values.clone() };
    let steps = Vec::from_iter(actions.split(' '));
    let change = json!({ "actions": steps, "before": side("create"), "after": side("delete") });
    json!({ "address": address, "change": change })
}

fn plan_of(entries: Vec<Json>, outputs: &[(&str, &str)]) -> Plan {
    let outputs: Json =
        outputs.iter().map(|(name, it)| (*name, json!({ "actions": [it] }))).collect();
    let plan = json!({ "format_version": "1.2", "planned_values": {},
                       "resource_changes": entries, "output_changes": outputs });
    Plan::parse(&plan.to_string()).unwrap()
}

fn plan(actions: &[(&str, &str)], outputs: &[(&str, &str)]) -> Plan {
    plan_of(actions.iter().map(|(address, it)| entry(address, it, json!({}))).collect(), outputs)
}

fn verdict(plan: &Plan, allowed: &[&str]) -> (Outcome, String) {
    let allowed = Vec::from_iter(allowed.iter().map(|entry| entry.parse().unwrap()));
    let judged = judgement(compare_losses(&losses(plan), &[], &allowed));
    let lines = judged.checks.iter().map(|it| format!("{} {}", it.subject, it.observed));
    (judged.outcome, Vec::from_iter(lines).join(", "))
}

#[test]
fn what_is_created_updated_read_or_forgotten_is_safe() {
    let actions = [("t.a", "create"), ("t.b", "update"), ("t.c", "forget"), ("data.t.d", "delete")];
    let plan = plan(&actions, &[("new", "create"), ("same", "no-op")]);
    assert_eq!(verdict(&plan, &[]), (Outcome::Held, " kept".to_owned()));
}

#[test]
fn each_kind_of_loss_is_not_safe_by_itself() {
    for (plan, said) in [
        (plan(&[("t.a", "delete")], &[]), "t.a delete"),
        (plan(&[("t.a", "delete create")], &[]), "t.a replace"),
        (plan(&[("t.a", "create delete")], &[]), "t.a replace"),
        (plan(&[("t.a", "create forget")], &[]), "t.a replace"),
        (plan(&[], &[("o", "update")]), "output.o update"),
        (plan(&[], &[("o", "delete")]), "output.o delete"),
    ] {
        assert_eq!(verdict(&plan, &[]), (Outcome::Broken, said.to_owned()));
    }
}

#[test]
fn only_what_is_allowed_may_be_lost() {
    let actions = [("t.a[0]", "delete"), (r#"module.m["k"].t.b"#, "delete create")];
    let plan = plan(&actions, &[("o", "update")]);
    let all = ["t.a[*]", "module.m", "output.o"];
    let said = r#"module.m["k"].t.b replace (allowed), output.o update (allowed), t.a[0] delete (allowed)"#;
    assert_eq!(verdict(&plan, &all), (Outcome::Held, said.to_owned()));
    for (at, near_miss) in ["t.a[1]", r#"module.m["j"]"#, "output.oo"].into_iter().enumerate() {
        let mut allowed = all;
        allowed[at] = near_miss;
        assert_eq!(verdict(&plan, &allowed).0, Outcome::Broken, "{near_miss}");
    }
}

#[test]
fn without_a_plan_nothing_is_called_safe() {
    assert_eq!(judgement(Vec::new()).outcome, Outcome::Untested);
}

#[test]
fn a_local_file_has_to_be_known_to_be_in_the_folder_of_the_case() {
    let is_accepted = |address, values| {
        let plan = plan_of(vec![entry(address, "create", values)], &[]);
        check_plan(&plan, Path::new("/case/copy"), Path::new("/case")).is_ok()
    };
    for (name, is_inside) in [
        ("out/f", true),
        ("../f", true),
        ("/case/f", true),
        ("../../f", false),
        ("/cases/f", false),
    ] {
        assert_eq!(is_accepted("local_file.f", json!({ "filename": name })), is_inside, "{name}");
    }
    assert!(!is_accepted("local_sensitive_file.f", json!({})));
    assert!(is_accepted("data.local_file.f", json!({ "filename": "/cases/f" })));
}

#[test]
fn what_the_plan_shows_to_reach_out_is_refused_whatever_the_source_showed() {
    let refusal = |changes: Json, configuration: Json| {
        let plan = json!({ "format_version": "1.2", "planned_values": {},
                           "resource_changes": changes, "configuration": configuration });
        let plan = Plan::parse(&plan.to_string()).unwrap();
        check_plan(&plan, Path::new("/case/copy"), Path::new("/case"))
            .err()
            .map(|it| it.to_string())
    };
    let nested = |resource: Json| json!({ "root_module": { "module_calls": { "m": { "module": { "resources": [resource] } } } } });
    let provider = |name: &str| json!({ "provider_config": { "p": { "full_name": name } } });
    let import = json!([{ "address": "t.a", "change": { "actions": ["no-op"], "importing": { "id": "x" } } }]);
    let used = json!([{ "address": "t.a", "provider_name": "acme/t", "change": { "actions": ["create"] } }]);
    for (changes, configuration, reason) in [
        (json!([]), nested(json!({ "provisioners": [{ "type": "local-exec" }] })), "a provisioner"),
        (json!([]), nested(json!({ "type": "terraform_remote_state" })), "terraform_remote_state"),
        (json!([]), provider("registry.opentofu.org/acme/null"), "acme/null"),
        (import, json!({}), "an import block"),
        (used, json!({}), "acme/t"),
    ] {
        assert!(refusal(changes, configuration).is_some_and(|it| it.contains(reason)), "{reason}");
    }
    assert_eq!(refusal(json!([]), provider("terraform.io/builtin/terraform")), None);
    assert_eq!(refusal(json!([]), nested(json!({ "type": "terraform_data" }))), None);
}

#[test]
fn a_move_is_suggested_only_if_the_engine_then_keeps_the_object() {
    let renamed = |old: &str, new: &str| {
        [entry(old, "delete", json!({ "name": old })), entry(new, "create", json!({ "name": old }))]
    };
    let first =
        plan_of([renamed("t.a", "t.a2"), renamed("t.b", "t.b2")].concat(), &[("o", "update")]);
    // This engine replaces the second object at its new address too.
    let engine = |moves: &[Move]| {
        let second = if moves.len() == 2 { ("t.b2", "delete create") } else { ("t.b", "delete") };
        Ok(Some(TrialPlan { plan: plan(&[("t.a2", "no-op"), second], &[]), in_doubt: [].into() }))
    };
    let found = suggest(&first, engine).unwrap().unwrap();
    let expected =
        json!({ "moves": [{ "from": "t.a", "to": "t.a2" }], "saves": ["output.o", "t.a"] });
    assert_eq!(json!(found), expected);
    assert!(suggest(&first, |_| Ok(None)).unwrap().is_none());
    let in_doubt = |moves: &[Move]| {
        let doubted = |tried| TrialPlan { in_doubt: ["t.a2".parse().unwrap()].into(), ..tried };
        engine(moves).map(|tried| tried.map(doubted))
    };
    assert!(suggest(&first, in_doubt).unwrap().is_none());
}
