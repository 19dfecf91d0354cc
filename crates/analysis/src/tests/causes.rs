//! Each kind of root cause, and configurations of awkward sizes.

use serde_json::{Value as Json, json};

use super::Sketch;

fn deleted(reason: &str) -> Json {
    json!({ "change": {"actions": ["delete"], "before": {"id": "1"}}, "action_reason": reason })
}

#[test]
fn an_edit_and_an_upstream_change_are_two_causes() {
    let sketch =
        Sketch::new("").replaced("up").victim(r#""${terraform_data.up.id}-v2""#, "up-v1", None);
    assert_eq!(
        sketch.chains_to("victim"),
        ["replace-flag: up > victim", "changed-argument: victim"]
    );
}

#[test]
fn a_change_that_makes_no_difference_is_not_blamed() {
    let sketch = Sketch::new("")
        .edited("case", json!("a"), json!("A"))
        .edited("up", json!("a"), json!("b"))
        .victim(
            r#""${lower(terraform_data.case.input)}${terraform_data.up.input}""#,
            "aa",
            Some("ab"),
        );
    assert_eq!(sketch.chains_to("victim"), ["changed-argument: up > victim"]);
}

#[test]
fn an_unknown_member_of_a_set_does_not_taint_the_others() {
    let source = r#"locals {
      rules = toset([{ name = "a", to = terraform_data.a.id }, { name = "b", to = terraform_data.b.id }])
    }"#;
    let by_name = "{ for rule in local.rules : rule.name => rule.to }.b";
    let sketch = Sketch::new(source).replaced("a").replaced("b").victim(by_name, "b", None);
    assert_eq!(sketch.chains_to("victim"), ["replace-flag: b > local.rules > victim"]);
}

#[test]
fn a_function_that_is_unknown_in_every_plan_is_a_root_cause() {
    let sketch = Sketch::new("").victim("substr(timestamp(), 0, 4)", "2026", None);
    assert_eq!(sketch.chains_to("victim"), ["always-unknown: timestamp() > victim"]);
}

#[test]
fn a_trigger_leads_to_the_update_that_fires_it() {
    let change = json!({"actions": ["delete", "create"], "before": {}, "after": {}});
    let entry = json!({ "change": change, "action_reason": "replace_by_triggers" });
    let body = "lifecycle {\n replace_triggered_by = [terraform_data.up]\n}";
    let sketch =
        Sketch::new("").edited("up", json!(1), json!(2)).entry("victim", Some(body), entry);
    assert_eq!(sketch.chains_to("victim"), ["changed-argument: up > victim"]);
}

/// As the source of OpenTofu 1.12 has it; no such engine made this plan.
#[test]
fn a_created_upstream_fires_a_trigger_only_from_opentofu_1_12() {
    let chains = |version| {
        let created = json!({"change": {"actions": ["create"], "after": {}}});
        let change = json!({"actions": ["delete", "create"], "before": {}, "after": {}});
        let entry = json!({ "change": change, "action_reason": "replace_by_triggers" });
        let body = "lifecycle {\n replace_triggered_by = [terraform_data.up]\n}";
        let sketch = Sketch { version, ..Sketch::new("") }.entry("up", Some(""), created);
        sketch.entry("victim", Some(body), entry).chains_to("victim")
    };
    assert_eq!(chains("1.12.0"), ["new-block: up > victim"]);
    assert_eq!(chains("1.11.5"), ["untraced: victim?"]);
}

#[test]
fn a_replacement_that_forgets_the_old_object_is_traced_like_any_other() {
    let change = json!({
        "actions": ["forget", "create"], "replace_paths": [["input"]],
        "before": {"input": "a"}, "after": {"input": "b"},
    });
    let sketch =
        Sketch { version: "1.12.0", ..Sketch::new("") }.edited("up", json!("a"), json!("b"));
    let body = "input = terraform_data.up.input\nlifecycle {\n destroy = false\n}";
    let sketch = sketch.entry("victim", Some(body), json!({ "change": change }));
    assert_eq!(sketch.chains_to("victim"), ["changed-argument: up > victim"]);
}

#[test]
fn a_deletion_is_traced_to_its_key_or_its_block() {
    let sketch = Sketch::new("")
        .edited("size", json!(1), json!(0))
        .entry(
            "counted[0]",
            Some("count = terraform_data.size.input"),
            deleted("delete_because_count_index"),
        )
        .entry("gone", None, deleted("delete_because_no_resource_config"));
    assert_eq!(sketch.chains_to("counted[0]"), ["changed-argument: size > counted[0]"]);
    assert_eq!(sketch.chains_to("gone"), ["removed-block: gone"]);
}

#[test]
fn a_dynamic_block_carries_the_change_in_its_collection() {
    let body = "dynamic \"rule\" {\n for_each = [terraform_data.up.input]\n content { to = rule.value }\n}";
    let change = json!({
        "actions": ["delete", "create"], "replace_paths": [["rule"]],
        "before": {"rule": [{"to": "a"}]}, "after": {"rule": [{"to": "b"}]},
    });
    let sketch = Sketch::new("").edited("up", json!("a"), json!("b"));
    let sketch = sketch.entry("victim", Some(body), json!({ "change": change }));
    assert_eq!(sketch.chains_to("victim"), ["changed-argument: up > victim"]);
}

#[test]
fn long_deep_and_doubling_runs_of_locals_fit_on_a_small_stack() {
    let run = |length: usize, link: &'static str| {
        let local =
            |n: usize| format!("l{n} = {}\n", link.replace('L', &format!("local.l{}", n - 1)));
        let locals = String::from_iter((1..=length).map(local));
        let sketch = Sketch::new(&format!("locals {{\nl0 = terraform_data.up.id\n{locals}}}"));
        let sketch = sketch.replaced("up").victim(&format!("local.l{length}"), "up", None);
        let thread = std::thread::Builder::new().stack_size(512 << 10);
        thread.spawn(move || sketch.chains_to("victim")).unwrap().join().unwrap()
    };
    for (length, link) in
        [(3_000, "tostring(L)"), (3_000, r#""${L}${""}""#), (1_000, "[L]"), (100, "[L, L]")]
    {
        assert!(
            run(length, link).iter().any(|it| it.starts_with("replace-flag: up > local.l0")),
            "{link}"
        );
    }
}
