//! The `condition` check.

use serde_json::json;
use tfprobe_model::{Marks, Value};
use tfprobe_results::Outcome::{Broken, Held, Unmatched};

use super::checks::assert_outcomes;
use super::{StepObservation, failed_plan, replacement, ruling, value};

fn with_previous() -> StepObservation {
    let mut seen = replacement();
    let previous = value(r#"{"link": "6", "ports": [80]}"#);
    seen.values.previous.insert("t.db".parse().unwrap(), previous);
    let secret = Value::object([("key", "hush".into())]).marked(Marks::SENSITIVE);
    seen.values.outputs.insert("secret".to_owned(), secret);
    let warning = json!([{ "severity": "warning", "summary": "Old", "address": "t.db" }]);
    seen.observation.diagnostics = serde_json::from_value(warning).unwrap();
    seen
}

#[test]
#[rustfmt::skip]
fn a_condition_holds_or_breaks_on_each_name() {
    assert_outcomes(with_previous(), &[
        (r#"condition = state["t.db"].link != previous["t.db"].link"#, Held, "true"),
        (r#"condition = state["t.db"] == previous["t.db"]"#, Broken, "false"),
        (r#"condition = upper(planned["t.db"].name) == "DB""#, Held, "true"),
        (r#"condition = length(planned["t.db"].tags) == 2"#, Held, "true"),
        (r#"condition = outputs.list == [1, 2] && outputs.unset == null"#, Held, "true"),
        (r#"condition = issensitive(outputs.secret) && outputs.secret.key == "hush""#, Held, "true"),
        (r#"condition = diagnostics[*].address == ["t.db"]"#, Held, "true"),
        (r#"condition = alltrue([for it in diagnostics : it.severity == "error"])"#, Broken, "false"),
        (r#"condition = alltrue([for state in outputs.list : state > 0])"#, Held, "true"),
        (r#"condition = !contains(keys(state), "t.wait")"#, Held, "true"),
        (r#"condition = state["t.db"].ports[1] == 80"#, Broken, r#"state["t.db"].ports[1]: not set"#),
        (r#"condition = state["t.wait"].id != """#, Broken, r#"state["t.wait"].id: not in state"#),
        (r#"condition = false ? state["t.bd"].link == "" : true"#, Held, "true"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_misspelt_name_is_neither_true_nor_false() {
    let address = r#"state["t.bd"].link: matches nothing; did you mean `t.db`?"#;
    let attribute = r#"state["t.db"].lnik: matches nothing; did you mean `link`?"#;
    assert_outcomes(with_previous(), &[
        (r#"condition = state["t.bd"].link == "7""#, Unmatched, address),
        (r#"condition = !can(state["t.bd"].link)"#, Unmatched, address),
        (r#"condition = true || state["t.${"b"}d"].link == """#, Unmatched, address),
        (r#"condition = !contains(keys(state), "t.bd")"#, Unmatched, r#"state["t.bd"]: matches nothing"#),
        (r#"condition = try(state["t.db"].lnik, null) == null"#, Unmatched, attribute),
        (r#"condition = lookup(state["t.db"], "lnik", null) == null"#, Unmatched, attribute),
        (r#"condition = alltrue([for it in state : !can(it.lnik)])"#, Unmatched, attribute),
        (r#"condition = !can(diagnostics[*].sumary)"#, Unmatched, "diagnostics[0].sumary: matches nothing"),
        (r#"condition = !can(outputs.lsit)"#, Unmatched, "outputs.lsit: matches nothing"),
        (r#"condition = previous["t.wait"].id == """#, Unmatched, r#"previous["t.wait"].id: not in state before"#),
        (r#"condition = planned["t.untargeted"].id == """#, Unmatched, r#"planned["t.untargeted"].id: matches nothing in"#),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_result_that_is_unknown_or_no_boolean_is_neither_true_nor_false() {
    let unknown = "a result that is not known";
    assert_outcomes(with_previous(), &[
        (r#"condition = planned["t.db"].link != "6""#, Unmatched, unknown),
        (r#"condition = planned["t.db"].tags == { a = "1" }"#, Unmatched, unknown),
        (r#"condition = "a${planned["t.db"].link}" == "aunknown""#, Unmatched, unknown),
        (r#"condition = !contains([planned["t.db"].link], "6")"#, Unmatched, unknown),
        (r#"condition = jsonencode(planned["t.db"].tags) != """#, Unmatched, unknown),
        (r#"condition = planned["t.db"].link ? true : true"#, Unmatched, "no result"),
        (r#"condition = state["t.db"].link"#, Unmatched, r#""7", which is not true or false"#),
        (r#"condition = outputs.unset"#, Unmatched, "null, which is not"),
        (r#"condition = outputs.secret.key"#, Unmatched, r#""(sensitive)", which is not"#),
        (r#"condition = try(state["t.db"].ports[1], "x") > 1"#, Unmatched, "no result"),
    ]);
}

#[test]
fn without_a_plan_nothing_holds_of_what_is_planned() {
    assert_outcomes(
        failed_plan(),
        &[
            ("condition = length(planned) == 0", Broken, "no plan"),
            (r#"condition = diagnostics[0].summary == "Invalid index""#, Held, "true"),
        ],
    );
}

#[test]
fn a_failure_shows_the_values_that_it_looked_at_without_secrets() {
    let text = r#"step "s" {
        expect { condition = state["t.db"].link == outputs.secret.key }
    }"#;
    let checks = &ruling(text, &[with_previous()]).judgements[0][0].checks;
    assert_eq!(
        checks[0].details,
        [r#"state["t.db"].link = "7""#, "outputs.secret.key = (sensitive)"]
    );
}
