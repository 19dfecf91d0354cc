//! Generated plans in which every object is destroyed because of edits, with the source before them.

use serde_json::{Value as Json, json};

pub struct Edited {
    pub old: String,
    pub new: String,
    pub plan: Json,
    /// The line that the last object's chain has to name.
    pub line: usize,
}

pub type Shape = (&'static str, fn(usize) -> Edited);

pub const SHAPES: [Shape; 5] = [
    ("one edit, 100 wide", lattice),
    ("one edit in every block", fan),
    ("one edit, in through a hub and out", hub),
    ("an edit for each key", values),
    ("every other key removed", keys),
];

fn id(name: &str) -> String {
    format!("{name:0>36}")
}

/// `after` is the new `triggers_replace`, in which a null is unknown.
fn replaced(name: &str, before: Json, after: Json) -> Json {
    let unknown = match after.as_array() {
        Some(items) => items.iter().map(Json::is_null).collect(),
        None => Json::from(after.is_null()),
    };
    json!({
        "address": format!("terraform_data.{name}"),
        "action_reason": "replace_because_cannot_update",
        "change": {
            "actions": ["delete", "create"],
            "before": { "id": id(name), "triggers_replace": before },
            "after": { "triggers_replace": after },
            "after_unknown": { "id": true, "triggers_replace": unknown },
            "replace_paths": [["triggers_replace"]],
        },
    })
}

fn plan(changes: Vec<Json>) -> Json {
    let stored = |it: &Json| json!({ "address": it["address"], "values": it["change"]["before"] });
    let values =
        json!({ "root_module": { "resources": Vec::from_iter(changes.iter().map(stored)) } });
    json!({
        "format_version": "1.2",
        "planned_values": values,
        "prior_state": { "values": values },
        "resource_changes": changes,
    })
}

fn block(name: &str, argument: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  triggers_replace = {argument}\n}}\n")
}

/// The first `direct` blocks use the edited local. `above` gives those that each other one uses.
fn below_one_edit(size: usize, direct: usize, above: impl Fn(usize) -> Vec<usize>) -> Edited {
    let (mut old, mut changes) = ("locals { colour = \"blue\" }\n".to_owned(), Vec::new());
    for at in 0..size {
        let name = format!("r{at}");
        if at < direct {
            old += &block(&name, &format!("\"${{local.colour}}-{at}\""));
            changes.push(replaced(
                &name,
                format!("blue-{at}").into(),
                format!("green-{at}").into(),
            ));
        } else {
            let names = Vec::from_iter(above(at).into_iter().map(|it| format!("r{it}")));
            let ids = Vec::from_iter(names.iter().map(|it| format!("terraform_data.{it}.id")));
            old += &block(&name, &format!("[{}]", ids.join(", ")));
            let before = names.iter().map(|it| id(it)).collect();
            changes.push(replaced(&name, before, names.iter().map(|_| Json::Null).collect()));
        }
    }
    Edited { new: old.replacen("blue", "green", 1), old, plan: plan(changes), line: 1 }
}

fn lattice(size: usize) -> Edited {
    below_one_edit(size, 100, |at| vec![at - 100, at / 100 * 100 - 100 + (at + 1) % 100])
}

fn fan(size: usize) -> Edited {
    below_one_edit(size, size, |_| Vec::new())
}

fn hub(size: usize) -> Edited {
    let hub = size / 2;
    below_one_edit(size, hub, |at| if at == hub { (0..hub).collect() } else { vec![hub] })
}

/// One block over a map that has these entries, one on each line from the third on.
fn over_map(entries: impl Iterator<Item = (usize, &'static str)>) -> String {
    let entries: String =
        entries.map(|(at, value)| format!("    k{at:05} = \"{value}{at}\"\n")).collect();
    let block =
        block("r", "each.value\n  for_each = { for key, value in local.all : key => value }");
    format!("locals {{\n  all = {{\n{entries}  }}\n}}\n{block}")
}

fn values(size: usize) -> Edited {
    let [old, new] = ["blue", "green"].map(|value| over_map((0..size).map(|at| (at, value))));
    let change = |at| {
        replaced(
            &format!("r[\"k{at:05}\"]"),
            format!("blue{at}").into(),
            format!("green{at}").into(),
        )
    };
    Edited { old, new, plan: plan((0..size).map(change).collect()), line: size + 2 }
}

fn keys(size: usize) -> Edited {
    let [old, new] = [1, 2].map(|step| over_map((0..size).step_by(step).map(|at| (at, "blue"))));
    let change = |at: usize| {
        let (name, is_kept) = (format!("r[\"k{at:05}\"]"), at.is_multiple_of(2));
        let before = json!({ "id": id(&name), "triggers_replace": format!("blue{at}") });
        json!({
            "address": format!("terraform_data.{name}"),
            "action_reason": (!is_kept).then_some("delete_because_each_key"),
            "change": {
                "actions": [if is_kept { "no-op" } else { "delete" }],
                "before": before,
                "after": is_kept.then_some(&before),
            },
        })
    };
    Edited { old, new, plan: plan((0..size).map(change).collect()), line: size / 2 + 3 }
}
