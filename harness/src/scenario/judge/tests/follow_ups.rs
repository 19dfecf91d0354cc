//! `converges`, `reimport`, `warning`, `imported` and `moved`.

use serde_json::{Value as Json, json};
use tfprobe_results::Comparison;
use tfprobe_results::Outcome::{self, Broken, Held, Unmatched};
use tfprobe_session::{FurtherPlan, Reimported};

use super::checks::assert_outcomes;
use super::{StepObservation, Values, failed_plan, replacement, ruling, seen, steps, value};
use crate::scenario::Check;

fn planning(changes: Json, outputs: Json) -> StepObservation {
    let changes: Vec<_> = serde_json::from_value(changes).unwrap();
    let objects = changes.into_iter().map(|it| (it, value(r#"{"at": "noon"}"#))).collect();
    let outputs = serde_json::from_str(&outputs.to_string()).unwrap();
    let mut seen = replacement();
    seen.values.further_plan = Some(FurtherPlan::Made { objects, outputs });
    seen
}

fn first_check(check: &str, seen: StepObservation) -> Comparison {
    let text = format!("step \"s\" {{\nexpect {{\n{check}\n}}\n}}");
    ruling(&text, &[seen]).judgements.remove(0).remove(0).checks.remove(0)
}

#[test]
fn a_plan_is_empty_unless_it_changes_moves_imports_or_reads_something() {
    let object = |fields: Json| {
        let mut change = json!({ "address": "t.db", "action": "no-op" });
        change.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        planning(json!([change]), json!({}))
    };
    let output = |change| planning(json!([]), json!({ "o": change }));
    let empty = "an empty plan";
    for (seen, observed) in [
        (object(json!({})), empty),
        (object(json!({ "action": "read", "reason": "read_because_check_nested" })), empty),
        (output(json!({ "actions": ["create"], "before": null, "after": null })), empty),
        (object(json!({ "action": "read" })), "a plan to read t.db"),
        (object(json!({ "imported": true })), "a plan to import t.db"),
        (object(json!({ "moved_from": "t.old" })), "a plan to move t.old to t.db"),
        (object(json!({ "action": "delete", "deposed": true })), "a plan to delete t.db (deposed)"),
        (
            output(json!({ "actions": ["update"], "before": 1, "after": 2 })),
            "a plan to update output.o",
        ),
    ] {
        let (yes, no) = if observed == empty { (Held, Broken) } else { (Broken, Held) };
        assert_outcomes(
            seen,
            &[("converges = true", yes, observed), ("converges = false", no, observed)],
        );
    }
}

#[test]
fn a_further_plan_that_fails_or_has_nothing_in_it_proves_neither_answer() {
    let both = |further_plan, outcome: Outcome, observed| {
        let values = Values { further_plan: Some(further_plan), ..Values::default() };
        let rows = ["converges = true", "converges = false"].map(|it| (it, outcome, observed));
        assert_outcomes(seen(json!({ "changes": [] }), values), &rows);
    };
    let failed = FurtherPlan::Failed(failed_plan().observation.diagnostics);
    both(failed, Broken, "the further plan failed: Invalid index");
    let empty = FurtherPlan::Made { objects: Vec::new(), outputs: Default::default() };
    both(empty, Unmatched, "the plan has no resource");
}

#[test]
fn a_plan_that_is_not_empty_shows_what_differs() {
    let change = json!([{ "address": "t.db", "action": "delete-create", "unknown": ["at", "id"],
        "replace_paths": ["at"], "differences": [{ "path": "colour", "before": "red", "after": "Red" }] }]);
    assert_eq!(
        first_check("converges = true", planning(change, json!({}))).details,
        [r#"colour: "red" → "Red""#, r#"at: "noon" → (known after apply) (forces replacement)"#]
    );
}

#[test]
#[rustfmt::skip]
fn errors_and_warnings_are_told_apart_and_only_a_pattern_is_a_pattern() {
    assert_outcomes(failed_plan(), &[
        (r#"warning = "Deprec""#, Held, "Deprecated"),
        (r#"warning = { matches = "^Dep.*ed$" }"#, Held, "Deprecated"),
        (r#"warning = "Invalid index""#, Broken, "Deprecated"),
        ("warning = false", Broken, "Deprecated"),
        (r#"error = { matches = "index: No such k.y" }"#, Held, "plan failed"),
        (r#"error = "No such k.y""#, Broken, "plan failed"),
        (r#"error = { matches = "Deprecated" }"#, Broken, "plan failed"),
    ]);
    assert_outcomes(replacement(), &[
        ("warning = false", Held, "no warning"),
        (r#"warning = { matches = "." }"#, Broken, "no warning"),
    ]);
    let mut folded = failed_plan();
    folded.values.has_folded_warnings = true;
    assert_outcomes(folded, &[(r#"warning = "other""#, Unmatched, "Deprecated, and more")]);
}

#[test]
#[rustfmt::skip]
fn imported_and_moved_name_exactly_what_arrives() {
    let address = |text: &str| text.parse().unwrap();
    let values = Values {
        instances_before: ["t.old[0]", "t.idle"].map(address).into(),
        moves: vec![(address("t.old[0]"), address("t.new[0]"))],
        ..Values::default()
    };
    let changes = json!([
        { "address": "t.found", "action": "no-op", "imported": true },
        { "address": "t.idle", "action": "no-op" },
        { "address": "t.new[0]", "action": "no-op", "moved_from": "t.old[0]" },
    ]);
    assert_outcomes(seen(json!({ "changes": changes }), values), &[
        (r#"imported = ["t.found"]"#, Held, "t.found"),
        (r#"imported = []"#, Broken, "t.found"),
        (r#"imported = ["t.*"]"#, Broken, "t.found"),
        (r#"imported = ["t.found", "t.fuond"]"#, Unmatched, "matches nothing"),
        (r#"moved = { "t.old[0]" = "t.new[0]" }"#, Held, "t.old[0] → t.new[0]"),
        (r#"moved = { "t.old" = "t.new" }"#, Held, "t.old[0] → t.new[0]"),
        (r#"moved = {}"#, Broken, "t.old[0] → t.new[0]"),
        (r#"moved = { "t.old" = "t.new", "t.idle" = "t.found" }"#, Broken, "t.old[0]"),
        (r#"moved = { "t.odl" = "t.new" }"#, Unmatched, "matches nothing"),
        (r#"moved = { "t.old" = "t.nwe" }"#, Unmatched, "matches nothing"),
    ]);
    assert_outcomes(failed_plan(), &[("imported = []", Broken, "no plan"), ("moved = {}", Broken, "no plan")]);
}

#[test]
fn an_import_is_compared_with_the_state_less_what_is_ignored_or_empty() {
    let judged = |address: &str, ignore: &str| {
        let check = format!("reimport \"{address}\" {{ ignore = {ignore} }}");
        let step = steps(&format!("step \"s\" {{\nexpect {{\n{check}\n}}\n}}")).remove(0);
        let Some(Check::Reimport(block)) = step.checks().next() else { panic!("no check") };
        let mut seen = replacement();
        let stored =
            r#"{"id": "1", "tags": {}, "timeouts": {"read": "1m"}, "rule": [{"key": "k"}]}"#;
        let imported = r#"{"id": "1", "tags": null, "timeouts": null, "rule": [{"key": null}]}"#;
        seen.values.state.insert("t.db".parse().unwrap(), value(stored));
        seen.values.reimported.insert(block.position, Reimported::As(value(imported)));
        first_check(&check, seen)
    };
    assert_eq!(judged("t.db", "[]").details, [r#"rule[0].key: "k" → null"#]);
    for (address, ignore, outcome) in [
        ("t.db", "[]", Broken),
        ("t.db", r#"["rule"]"#, Held),
        ("t.db", r#"["rule[0].key"]"#, Held),
        ("t.db", r#"["rule", "rlue"]"#, Unmatched),
        ("t.db", r#"["rule", "id"]"#, Unmatched),
        ("t.bd", "[]", Unmatched),
        ("t.wait", "[]", Broken),
    ] {
        assert_eq!(judged(address, ignore).outcome, outcome, "{address} {ignore}");
    }
}
