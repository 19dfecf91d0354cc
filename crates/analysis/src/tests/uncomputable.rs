//! What tfprobe cannot compute is neither present nor absent.

use serde_json::json;

use super::Sketch;

const OPAQUE: &str = "provider::any::thing()";

/// Each form takes `UP` or not, depending on what `X` is.
const FORMS: [&str; 13] = [
    "try(X, UP)",
    "try(X.name, UP)",
    "try([X], [UP])[0]",
    r#"can(X) ? "fixed" : UP"#,
    r#"can({ a = X }) ? "fixed" : UP"#,
    r#"lookup(X, "name", UP)"#,
    r#"lookup({ a = "fixed" }, X, UP)"#,
    "coalesce(X, UP)",
    "coalescelist(X, [UP])[0]",
    r#"X ? "fixed" : UP"#,
    "flatten([X, [UP]])[0]",
    r#"merge({ a = UP }, X).a"#,
    "[for it in [UP] : it if X][0]",
];

#[test]
fn no_branch_is_picked_on_it_and_the_hop_is_uncertain() {
    // Directly, through a local, and as a local that the engine evaluated and we cannot.
    for x in [OPAQUE, "local.opaque", "local.unreadable"] {
        let locals = format!(
            "locals {{\n opaque = {OPAQUE}\n unreadable = jsondecode(file(\"absent\"))\n}}"
        );
        for form in FORMS.map(|form| form.replace('X', x)) {
            let changed = Sketch::new(&locals).edited("up", json!("a"), json!("b"));
            let changed =
                changed.victim(&form.replace("UP", "terraform_data.up.input"), "a", Some("b"));
            assert_eq!(changed.chains_to("victim"), ["changed-argument: up > victim?"], "{form}");

            let unknown = Sketch::new(&locals).replaced("up");
            let unknown = unknown.victim(&form.replace("UP", "terraform_data.up.id"), "up", None);
            assert_eq!(unknown.chains_to("victim"), ["replace-flag: up > victim?"], "{form}");
        }
    }
}

#[test]
fn a_part_beside_it_is_still_traced_exactly() {
    let sketch =
        Sketch::new(&format!("locals {{ all = {{ a = {OPAQUE}, b = terraform_data.up.input }} }}"))
            .edited("up", json!("a"), json!("b"))
            .victim(r#"try(local.all, {})["b"]"#, "a", Some("b"));
    assert_eq!(sketch.chains_to("victim"), ["changed-argument: up > local.all > victim"]);
}

#[test]
fn no_answer_rests_on_whether_a_planned_collection_is_a_list_or_a_tuple() {
    let sketch = |compared: &str| {
        let change = json!({"actions": ["no-op"], "before": {"input": []}, "after": {"input": []}});
        Sketch::new("")
            .entry("zones", Some(""), json!({ "change": change }))
            .edited("up", json!("a"), json!("b"))
            .victim(
                &format!(
                    r#"terraform_data.zones.input == {compared} ? "x" : terraform_data.up.input"#
                ),
                "a",
                Some("b"),
            )
            .chains_to("victim")
    };
    assert_eq!(sketch("[]"), ["changed-argument: up > victim?"]);
    assert_eq!(sketch("[1]"), ["changed-argument: up > victim"]);
}
