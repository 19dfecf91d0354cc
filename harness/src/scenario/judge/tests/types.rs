//! Checks that turn on a value's type: sets, and paths that can lead nowhere.

use serde_json::json;
use tfprobe_model::{Address, Type, Value};
use tfprobe_results::Outcome::{Broken, Held, Unmatched};

use super::checks::assert_outcomes;
use super::{StepObservation, Values, seen, steps, value};
use crate::scenario::judge::needs_schemas;

const OBJECT: &str = r#"{
    "verbs": ["get", "watch"], "hops": ["a", "b"], "open": ["a", "b"], "unsorted": ["b", "a"],
    "rule": [{"port": 443, "from": ["a", "b"], "via": [1, 2]}, {"port": 80, "from": [], "via": []}],
    "tags": {"team": "x"}, "disk": null, "spec": {"size": 1}}"#;

fn ty() -> Type {
    let (strings, size) = (Type::set(Type::String), Type::object([("size", Type::Number)]));
    let rule =
        [("port", Type::Number), ("from", strings.clone()), ("via", Type::list(Type::Number))];
    Type::object([
        ("id", Type::String),
        ("later", Type::list(size.clone())),
        ("verbs", strings),
        ("hops", Type::list(Type::String)),
        ("open", Type::Dynamic),
        ("unsorted", Type::Dynamic),
        ("rule", Type::set(Type::object(rule))),
        ("tags", Type::map(Type::String)),
        ("disk", size.clone()),
        ("spec", size),
    ])
}

/// `t.a` is updated and loses a tag. The output `o` has the same value.
fn typed() -> StepObservation {
    let address: Address = "t.a".parse().unwrap();
    let mut planned = value(OBJECT).entries().unwrap().clone();
    planned.extend(["id", "later"].map(|name| (name.to_owned(), Value::UNKNOWN)));
    let values = Values {
        planned: [(address.clone(), Value::object(planned))].into(),
        before: [(address.clone(), value(r#"{"tags": {"team": "x", "dropped": "y"}}"#))].into(),
        state: [(address.clone(), value(OBJECT))].into(),
        outputs: [("o".to_owned(), value(OBJECT))].into(),
        planned_types: [(address.clone(), ty())].into(),
        state_types: [(address, ty())].into(),
        output_types: [("o".to_owned(), ty())].into(),
        ..Values::default()
    };
    seen(json!({ "changes": [{ "address": "t.a", "action": "update" }] }), values)
}

#[test]
#[rustfmt::skip]
fn a_set_has_no_order_at_any_depth_and_a_list_has_one() {
    let rules = |via| format!(r#"[{{ port = 80, from = [], via = [] }}, {{ port = 443, from = ["b", "a"], via = {via} }}]"#);
    let (same, other) = (rules("[1, 2]"), rules("[2, 1]"));
    for (check, prefix) in [("planned", "t.a"), ("state", "t.a"), ("outputs", "o")] {
        let is = |path: &str, wanted: &str| format!("{check} = {{ \"{prefix}.{path}\" = {wanted} }}");
        assert_outcomes(typed(), &[
            (&is("verbs", r#"["watch", "get"]"#), Held, r#"["get","watch"]"#),
            (&is("verbs", r#"["get", "watch", "get"]"#), Held, r#"["get","watch"]"#),
            (&is("verbs", r#"["get", "get"]"#), Broken, r#"["get","watch"]"#),
            (&is("verbs", r#"["watch", "get", "list"]"#), Broken, r#"["get","watch"]"#),
            (&is("hops", r#"["b", "a"]"#), Broken, r#"["a","b"]"#),
            (&is("rule", &same), Held, "[{"),
            (&is("rule", &other), Broken, "[{"),
            (&is("open", r#"["a", "b"]"#), Held, r#"["a","b"]"#),
            (&is("open", r#"["b", "a"]"#), Unmatched, r#"["a","b"], and the engine does not say"#),
            (&is("unsorted", r#"["a", "b"]"#), Broken, r#"["b","a"]"#),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn a_path_that_can_lead_nowhere_matches_nothing() {
    assert_outcomes(typed(), &[
        (r#"planned = { "t.a.id.no.such[3]" = unknown }"#, Unmatched, "matches nothing: id is a string"),
        (r#"planned = { "t.a.tags.team[0]" = "x" }"#, Unmatched, "matches nothing: tags.team is a string"),
        (r#"planned = { "t.a.later[0].size" = unknown }"#, Held, "unknown"),
        (r#"planned = { "t.a.later[0].szie" = unknown }"#, Unmatched, "matches nothing; did you mean `size`?"),
        (r#"planned = { "t.a.later.size" = unknown }"#, Unmatched, "matches nothing: later is a list"),
        (r#"planned = { "t.a.spec[0]" = 1 }"#, Unmatched, "matches nothing: spec is not a list"),
        (r#"state = { "t.a.disk.size" = 1 }"#, Broken, "disk is null"),
        (r#"state = { "t.a.disk.szie" = 1 }"#, Unmatched, "matches nothing; did you mean `size`?"),
        (r#"state = { "t.a.rule[5].port" = 1 }"#, Broken, "not set"),
        (r#"state = { "t.a.rule[5].prot" = 1 }"#, Unmatched, "matches nothing; did you mean `port`?"),
        (r#"outputs = { "o.spec.szie" = 1 }"#, Unmatched, "matches nothing; did you mean `size`?"),
        (r#"replace_paths = { "t.a" = ["spec.size"] }"#, Broken, "nothing"),
        (r#"replace_paths = { "t.a" = ["spec.szie"] }"#, Unmatched, "matches nothing; did you mean `size`?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_key_that_a_map_lacks_is_a_finding_only_if_the_case_knows_that_key() {
    assert_outcomes(typed(), &[
        (r#"planned = { "t.a.tags.dropped" = "y" }"#, Broken, "not set"),
        (r#"planned = { "t.a.tags.written" = "y" }"#, Broken, "not set"),
        (r#"planned = { "t.a.tags.writ" = "y" }"#, Unmatched, "matches nothing"),
        (r#"planned = { "t.a.tags.tema" = "x" }"#, Unmatched, "matches nothing; did you mean `team`?"),
    ]);
}

#[test]
fn schemas_are_needed_only_where_a_type_could_change_the_outcome() {
    for (target, is_needed) in [
        (r#""t.a.verbs" = ["get", "watch"]"#, false),
        (r#""t.a.verbs" = ["get", "list"]"#, false),
        (r#""t.a.id" = unknown"#, false),
        (r#""t.a.vrebs" = []"#, false),
        (r#""t.a.verbs" = ["watch", "get"]"#, true),
        (r#""t.a.id.inner" = unknown"#, true),
    ] {
        let steps = steps(&format!("step \"s\" {{\nexpect {{ planned = {{ {target} }} }}\n}}"));
        assert_eq!(needs_schemas(&steps[0], &typed()), is_needed, "{target}");
    }
}
