//! Every kind of check: holding, breaking, and naming something that is not there.

use serde_json::json;
use tfprobe_results::Outcome::{self, Broken, Held, Unmatched};

use super::{StepObservation, Values, failed_plan, replacement, ruling, seen};

/// Each row is a check, its outcome, and how the observed side that decides it begins.
#[track_caller]
pub(super) fn assert_outcomes(seen: StepObservation, rows: &[(&str, Outcome, &str)]) {
    let blocks: String =
        rows.iter().map(|(check, ..)| format!("expect {{\n{check}\n}}\n")).collect();
    let judgements = ruling(&format!("step \"s\" {{\n{blocks}}}"), &[seen]).judgements.remove(0);
    assert_eq!(judgements.len(), rows.len());
    for (judgement, (check, outcome, observed)) in judgements.iter().zip(rows) {
        assert_eq!(judgement.outcome, *outcome, "{check}: {:?}", judgement.checks);
        let deciding = judgement.checks.iter().find(|it| it.outcome == *outcome).unwrap();
        assert!(deciding.observed.starts_with(observed), "{check}: {deciding:?}");
    }
}

#[test]
#[rustfmt::skip]
fn actions() {
    assert_outcomes(replacement(), &[
        (r#"actions = { "t.db" = "replace" }"#, Held, "delete-create"),
        (r#"actions = { "t.db" = "create-delete" }"#, Broken, "delete-create"),
        (r#"actions = { "t.*" = "replace" }"#, Broken, "no-op"),
        (r#"actions = { "t.*" = "replace", "t.idle" = "no-op" }"#, Held, "delete-create"),
        (r#"actions = { "t.bd" = "no-op" }"#, Unmatched, "matches nothing; did you mean `t.db`?"),
        (r#"actions = { "t.db[*]" = "replace" }"#, Unmatched, "matches nothing"),
        (r#"actions = { "t.untargeted" = "no-op" }"#, Unmatched, "matches nothing in this step's plan"),
        (r#"others = "no-op""#, Broken, "delete-create"),
        ("actions = { \"t.idle\" = \"no-op\" }\nothers = \"replace\"", Held, "no-op"),
    ]);
}

#[test]
#[rustfmt::skip]
fn destroys_only_reasons_replace_paths_and_tainted() {
    assert_outcomes(replacement(), &[
        (r#"destroys_only = ["t.db", "t.wait", "t.idle"]"#, Held, "t.db, t.wait"),
        (r#"destroys_only = ["t.wait"]"#, Broken, "t.db, t.wait"),
        (r#"destroys_only = []"#, Broken, "t.db, t.wait"),
        (r#"destroys_only = ["t.*", "t.bd"]"#, Unmatched, "matches nothing"),
        (r#"reasons = { "t.wait" = "tainted" }"#, Held, "replace_because_tainted"),
        (r#"reasons = { "t.idle" = "none" }"#, Held, "none"),
        (r#"reasons = { "t.db" = "tainted" }"#, Broken, "replace_because_cannot_update"),
        (r#"reasons = { "t.idle" = "enabled-false" }"#, Broken, "none"),
        (r#"reasons = { "t.bd" = "none" }"#, Unmatched, "matches nothing"),
        (r#"replace_paths = { "t.db" = ["link"] }"#, Held, "link"),
        (r#"replace_paths = { "t.db" = [] }"#, Broken, "link"),
        (r#"replace_paths = { "t.db" = ["link", "name"] }"#, Broken, "link"),
        (r#"replace_paths = { "t.bd" = [] }"#, Unmatched, "matches nothing"),
        (r#"tainted = ["t.idle"]"#, Held, "t.idle"),
        (r#"tainted = []"#, Broken, "t.idle"),
        (r#"tainted = ["t.*"]"#, Broken, "t.idle"),
        (r#"tainted = ["t.idle", "t.bd"]"#, Unmatched, "matches nothing"),
    ]);
}

#[test]
#[rustfmt::skip]
fn planned_values() {
    assert_outcomes(replacement(), &[
        (r#"planned = { "t.db" = { name = "db", note = null } }"#, Held, r#""db""#),
        (r#"planned = { "t.db.name" = "other" }"#, Broken, r#""db""#),
        (r#"planned = { "t.db.name" = known }"#, Held, "known"),
        (r#"planned = { "t.db.name" = unknown }"#, Broken, "known"),
        (r#"planned = { "t.db.note" = known }"#, Broken, "null"),
        (r#"planned = { "t.db.link" = unknown }"#, Held, "unknown"),
        (r#"planned = { "t.db.link" = null }"#, Broken, "unknown"),
        (r#"planned = { "t.db.link.inner" = unknown }"#, Held, "unknown"),
        (r#"planned = { "t.db.tags" = unknown }"#, Broken, "partly unknown"),
        (r#"planned = { "t.db.tags" = { a = "1", b = null } }"#, Broken, "partly unknown"),
        (r#"planned = { "t.db.tags.a" = 1 }"#, Broken, r#""1""#),
        (r#"planned = { "t.db.tags.c" = null }"#, Unmatched, "matches nothing"),
        (r#"planned = { "t.db.note.k" = null }"#, Broken, "note is null"),
        (r#"planned = { "t.wait.id" = known }"#, Broken, "no planned value"),
        (r#"planned = { "t.db.nmae" = null }"#, Unmatched, "matches nothing; did you mean `name`?"),
        (r#"planned = { "t.bd.name" = null }"#, Unmatched, "matches nothing"),
    ]);
}

#[test]
#[rustfmt::skip]
fn state_and_outputs() {
    assert_outcomes(replacement(), &[
        (r#"state = { "t.db.ports[0]" = 80 }"#, Held, "80"),
        (r#"state = { "t.db.link" = "x" }"#, Broken, r#""7""#),
        (r#"state = { "t.wait.id" = known }"#, Broken, "not in state"),
        (r#"state = { "t.db.prots" = null }"#, Unmatched, "matches nothing"),
        (r#"outputs = { list = [1, 2.0], unset = null }"#, Held, "[1,2]"),
        (r#"outputs = { list = [2, 1] }"#, Broken, "[1,2]"),
        (r#"outputs = { big = 100000000000000000002 }"#, Broken, "100000000000000000001"),
        (r#"outputs = { nothing = null }"#, Unmatched, "matches nothing"),
    ]);
}

#[test]
#[rustfmt::skip]
fn order() {
    assert_outcomes(replacement(), &[
        (r#"order = ["delete t.db", "t.wait", "create t.db"]"#, Held, "in this order"),
        (r#"order = ["create t.db", "create t.wait"]"#, Broken, "the other way round"),
        (r#"order = ["read t.wait", "delete t.db"]"#, Broken, "overlapping"),
        (r#"order = ["update t.db", "create t.wait"]"#, Broken, "no call: update t.db"),
        (r#"order = ["update t.db", "create t.bd"]"#, Unmatched, "matches nothing"),
        (r#"order = ["create t.bd", "create t.db"]"#, Unmatched, "matches nothing"),
    ]);
}

#[test]
#[rustfmt::skip]
fn cluster_objects() {
    assert_outcomes(replacement(), &[
        (r#"objects = { "ConfigMap/created" = "exists" }"#, Held, "created"),
        (r#"objects = { "ConfigMap/gone" = "exists" }"#, Broken, "gone"),
        (r#"objects = { "ConfigMap/same" = "same-uid" }"#, Held, "same-uid"),
        (r#"objects = { "ConfigMap/new" = "same-uid" }"#, Broken, "new-uid"),
        (r#"objects = { "ConfigMap/new" = "new-uid" }"#, Held, "new-uid"),
        (r#"objects = { "ConfigMap/created" = "new-uid" }"#, Broken, "created"),
        (r#"objects = { "ConfigMap/gone" = "gone" }"#, Held, "gone"),
        (r#"objects = { "ConfigMap/same" = "gone" }"#, Broken, "same-uid"),
        (r#"objects = { "ConfigMap/never" = "absent" }"#, Held, "absent"),
        (r#"objects = { "ConfigMap/gone" = "absent" }"#, Broken, "gone"),
        (r#"objects = { "ConfigMap/same" = { "data.k" = "v", "data.x" = null } }"#, Held, r#""v""#),
        (r#"objects = { "ConfigMap/same" = { "data.k" = "w" } }"#, Broken, r#""v""#),
        (r#"objects = { "ConfigMap/gone" = { "data.k" = null } }"#, Broken, "gone"),
        (r#"objects = { "ConfigMap/never" = "gone" }"#, Unmatched, "matches nothing: it has not"),
        (r#"objects = { "Widget/w" = "absent" }"#, Unmatched, "matches nothing: the cluster has no"),
    ]);
}

#[test]
#[rustfmt::skip]
fn errors_and_what_a_failed_plan_cannot_confirm() {
    assert_outcomes(replacement(), &[
        ("error = false", Held, "no error"),
        (r#"error = "anything""#, Broken, "no error"),
    ]);
    assert_outcomes(failed_plan(), &[
        (r#"error = "Invalid index: No such key""#, Held, "plan failed: Invalid index"),
        (r#"error = "Deprecated""#, Broken, "plan failed"),
        ("error = false", Broken, "plan failed"),
        (r#"others = "no-op""#, Broken, "no plan"),
        ("destroys_only = []", Broken, "no plan"),
        (r#"actions = { "t.db" = "no-op" }"#, Broken, "no plan"),
        (r#"planned = { "t.db.name" = null }"#, Broken, "no plan"),
        ("outputs = { o = null }", Broken, "not set"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_statement_about_every_resource_needs_at_least_one() {
    let only_data = json!({ "changes": [{ "address": "data.t.zone", "action": "no-op" }] });
    assert_outcomes(seen(only_data, Values::default()), &[
        (r#"others = "no-op""#, Unmatched, "the plan has no resource"),
        ("destroys_only = []", Unmatched, "the plan has no resource"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_deposed_object_is_destroyed_but_does_not_stand_for_its_address() {
    let changes = json!({ "changes": [
        { "address": "t.a", "action": "no-op" },
        { "address": "t.a", "action": "delete", "deposed": true },
    ] });
    assert_outcomes(seen(changes, Values::default()), &[
        (r#"actions = { "t.a" = "no-op" }"#, Held, "no-op"),
        ("destroys_only = []", Broken, "t.a (deposed)"),
        ("actions = { \"t.a\" = \"no-op\" }\nothers = \"no-op\"", Broken, "delete"),
    ]);
}

#[test]
fn many_matches_are_counted_and_one_that_differs_still_breaks_the_check() {
    let change = |n| json!({ "address": format!("t.a[{n}]"), "action": if n == 7 { "update" } else { "no-op" } });
    let many = seen(json!({ "changes": Vec::from_iter((0..30).map(change)) }), Values::default());
    assert_outcomes(
        many,
        &[(r#"actions = { "t.a[*]" = "no-op" }"#, Broken, "29 × no-op, 1 × update")],
    );
}

#[test]
#[rustfmt::skip]
fn a_check_with_nothing_left_to_look_at_does_not_hold() {
    let only = json!({ "changes": [{ "address": "t.a", "action": "create" }] });
    let others = |action| format!("actions = {{ \"t.*\" = \"create\" }}\nothers = \"{action}\"");
    assert_outcomes(seen(only, Values::default()), &[
        (&others("delete"), Unmatched, "matches nothing: `actions` names every object"),
        (&others("no-op"), Held, "create"),
        (r#"actions = { "t.*" = "delete", "t.a" = "create" }"#, Unmatched, "matches nothing that is not"),
    ]);
    assert_outcomes(replacement(), &[
        (r#"planned = { "t.db.name.inner" = null }"#, Unmatched, "matches nothing: name is a string"),
        (r#"outputs = { "list[0].k" = null }"#, Unmatched, "matches nothing: list[0] is a number"),
        (r#"objects = { "ConfigMap/same" = { "data.k.x" = null } }"#, Unmatched, "matches nothing: data.k is a"),
        (r#"objects = { "ConfigMap/never" = { "data.k" = "v" } }"#, Unmatched, "matches nothing: it has not"),
        (r#"objects = { "Widget/w" = "exists" }"#, Unmatched, "matches nothing: the cluster has no"),
        (r#"replace_paths = { "t.db" = ["lnik"] }"#, Unmatched, "matches nothing; did you mean `link`?"),
    ]);
}

#[test]
fn what_the_plan_leaves_out_is_not_refuted() {
    let checks = [
        r#"planned = { "t.untargeted.id" = known }"#,
        r#"reasons = { "t.untargeted" = "tainted" }"#,
        r#"replace_paths = { "t.untargeted" = ["id"] }"#,
        r#"order = ["create t.db", "create t.untargeted"]"#,
        r#"order = ["t.untargeted", "update t.db"]"#,
        "actions = { \"t.*\" = \"replace\", \"t.idle\" = \"no-op\" }\nothers = \"no-op\"",
    ];
    let rows = checks.map(|check| (check, Unmatched, "matches nothing in this step's plan"));
    assert_outcomes(replacement(), &rows);
}

#[test]
fn an_instance_that_the_plan_moves_is_not_left_out() {
    let moved =
        json!({ "changes": [{ "address": "t.b", "action": "no-op", "moved_from": "t.a" }] });
    let values = Values { instances: vec!["t.a".parse().unwrap()], ..Values::default() };
    let check = "actions = { \"t.b\" = \"no-op\" }\nothers = \"no-op\"";
    assert_outcomes(seen(moved, values), &[(check, Held, "no-op")]);
}

/// A search of the source or the plan for each entry would take hundreds of millions of steps.
#[test]
fn a_large_actions_map_is_loaded_and_judged_without_a_search_for_each_entry() {
    let addresses = || (0..20_000).map(|n| format!("t.a[{n}]"));
    let entries: String = addresses().map(|it| format!("\"{it}\" = \"create\"\n")).collect();
    let changes =
        Vec::from_iter(addresses().map(|it| json!({ "address": it, "action": "create" })));
    let check = format!("actions = {{\n{entries}}}\nothers = \"no-op\"");
    let large = seen(json!({ "changes": changes }), Values::default());
    assert_outcomes(large, &[(&check, Held, "create")]);
}

#[test]
#[rustfmt::skip]
fn destroyed_and_always_present_go_by_the_calls() {
    assert_outcomes(replacement(), &[
        (r#"destroyed = ["t.db", "t.wait"]"#, Held, "t.db, t.wait"),
        (r#"destroyed = ["t.db"]"#, Broken, "t.db, t.wait"),
        (r#"destroyed = ["t.*"]"#, Broken, "t.db, t.wait"),
        (r#"destroyed = ["t.db", "t.wait", "t.bd"]"#, Unmatched, "matches nothing"),
        (r#"always_present = ["t.idle", "t.untargeted"]"#, Held, "always present"),
        (r#"always_present = ["t.*"]"#, Broken, "deleted, and then created again"),
        (r#"always_present = ["t.bd"]"#, Unmatched, "matches nothing"),
        (r#"always_present = ["data.t.zone"]"#, Unmatched, "matches nothing"),
    ]);

    let mut cut_short = replacement();
    cut_short.observation.calls.truncate(3);
    cut_short.observation.calls[2].failed = true;
    assert_outcomes(cut_short, &[
        (r#"destroyed = ["t.db"]"#, Held, "t.db"),
        (r#"always_present = ["t.wait"]"#, Held, "always present"),
        (r#"always_present = ["t.db"]"#, Broken, "deleted"),
    ]);
}

#[test]
fn an_object_that_went_with_another_was_not_always_present() {
    let refreshed = |vanished| {
        let mut seen = replacement();
        seen.values.vanished = Some(vanished);
        seen
    };
    let check = r#"always_present = ["t.idle"]"#;
    let gone = refreshed(Ok(vec!["t.idle".parse().unwrap()]));
    assert_outcomes(gone, &[(check, Broken, "gone after the step")]);
    assert_outcomes(refreshed(Err(Vec::new())), &[(check, Outcome::Unsure, "not deleted itself")]);
}
