//! Pairing, on plans that are written out here. Real engines try the blocks in the harness's tests.

use serde_json::{Value as Json, json};

use super::*;

fn deleted(address: &str, values: Json) -> Json {
    json!({ "address": address, "change": { "actions": ["delete"], "before": values } })
}

fn created(address: &str, values: Json) -> Json {
    json!({ "address": address, "change": { "actions": ["create"], "after": values } })
}

/// Each block in one line, with a `?` if it is doubtful.
fn blocks(entries: impl IntoIterator<Item = Json>) -> Vec<String> {
    let plan = json!({ "format_version": "1.2", "planned_values": {},
                       "resource_changes": Vec::from_iter(entries) });
    let line = |(moves, doubt): (Vec<Move>, Option<Doubt>)| {
        format!("{} {}{}", moves[0].from, moves[0].to, if doubt.is_some() { "?" } else { "" })
    };
    find_renames(&Plan::parse(&plan.to_string()).unwrap()).blocks.into_iter().map(line).collect()
}

#[test]
fn what_a_provider_stores_for_nothing_or_spells_anew_is_no_difference() {
    let old = json!({ "name": "a", "note": "", "open": false, "tags": {}, "policy": "{\"a\":1,\"b\":2}" });
    let new = json!({ "name": "a", "tags": null, "policy": "{ \"b\": 2, \"a\": 1 }" });
    assert_eq!(blocks([deleted("t.a", old.clone()), created("t.b", new.clone())]), ["t.a t.b"]);
    let mut tagged = old;
    tagged["tags"] = json!({ "team": "x" });
    assert_eq!(blocks([deleted("t.a", tagged), created("t.b", new)]), ["t.a t.b?"]);
}

#[test]
fn a_module_moves_whole_only_if_nothing_goes_elsewhere_and_most_of_it_is_sure() {
    let values = |name: &str, size| json!({ "name": name, "size": size });
    let module = |sizes: [u8; 3], last: &str| {
        let targets = ["module.n.t.a", "module.n.t.b", last];
        let pair = |((name, size), to): ((&str, u8), &str)| {
            [
                deleted(&format!("module.m.t.{name}"), values(name, 1)),
                created(to, values(name, size)),
            ]
        };
        blocks(["a", "b", "c"].into_iter().zip(sizes).zip(targets).flat_map(pair)).join(", ")
    };
    assert_eq!(module([1, 1, 2], "module.n.t.c"), "module.m module.n");
    assert_eq!(module([2, 2, 2], "module.n.t.c"), "module.m module.n?");
    let parts = "module.m.t.a module.n.t.a, module.m.t.b module.n.t.b";
    assert_eq!(module([1, 1, 1], "t.c"), format!("{parts}, module.m.t.c t.c"));
    assert_eq!(module([1, 2, 2], "module.n.t.c"), format!("{parts}?, module.m.t.c module.n.t.c?"));
}

/// To compare each with each would take 36 million comparisons.
#[test]
fn thousands_are_paired_although_each_value_is_shared() {
    let pair = |n: usize| {
        let values = json!({ "user": format!("u{}", n / 80), "role": format!("r{}", n % 80) });
        [deleted(&format!("t.a[{n}]"), values.clone()), created(&format!("t.a[\"k{n}\"]"), values)]
    };
    let expected = Vec::from_iter((0..6_000).map(|n| format!("t.a[{n}] t.a[\"k{n}\"]")));
    assert_eq!(blocks((0..6_000).flat_map(pair)), expected);
}
