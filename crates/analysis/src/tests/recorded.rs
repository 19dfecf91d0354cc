//! Plans in `fixtures`, each of which an engine made after one known event.

use std::collections::BTreeMap;
use std::path::Path;

use tfprobe_model::plan::Plan;

use super::{chains, explain_in};
use crate::{likely_moves, summarise_moves};

fn recorded(name: &str) -> (Plan, BTreeMap<String, Vec<String>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
    let plan = Plan::parse(&std::fs::read_to_string(folder.join("plan.json")).unwrap()).unwrap();
    let explanation = explain_in(&folder, &plan);
    assert_eq!(explanation.notes, [""; 0]);
    (plan, chains(&explanation))
}

#[test]
fn a_string_does_not_equal_a_bool() {
    assert_eq!(recorded("string-is-not-bool").1["db"], ["replace-flag: b > db"]);
}

#[test]
fn every_fallback_leads_to_the_one_edit() {
    let (_, mut victims) = recorded("fallbacks");
    assert_eq!(
        victims.remove("module.m.rule[0]").unwrap(),
        ["changed-argument: up > local.up > module.m.var.rules > module.m.rule[0]"]
    );
    assert_eq!(victims.len(), 8);
    for (victim, chains) in victims {
        assert_eq!(chains, [format!("changed-argument: up > local.up > {victim}")]);
    }
}

#[test]
fn a_variables_type_converts_its_value() {
    assert_eq!(
        recorded("map-of-strings").1["module.svc.task"],
        ["changed-argument: up > module.svc.var.env > module.svc.task"]
    );
}

#[test]
fn a_conditional_over_several_lines_in_a_for_is_followed() {
    assert_eq!(
        recorded("multiline-conditional-in-for").1["firewall"],
        ["changed-argument: firewall"]
    );
}

#[test]
fn an_optional_attribute_from_yaml_is_absent() {
    let pool = r#"module.cluster.pool["general"]"#;
    assert_eq!(
        recorded("yaml-coalesce-untraced").1[pool],
        [format!("changed-argument: subnet > module.cluster.var.subnets > {pool}")]
    );
}

#[test]
fn a_renamed_module_is_one_move() {
    let (plan, _) = recorded("module-renamed");
    let exact = likely_moves(&plan);
    let [whole] = &summarise_moves(&plan, &exact)[..] else { panic!("one move expected") };
    assert!(exact.len() > 1 && whole.from.is_module() && whole.to.is_module(), "{whole}");
}
