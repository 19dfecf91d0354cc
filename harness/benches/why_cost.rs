//! `tfprobe why` on large plans, beside `python3 -m json.tool` on the same file.
//!
//! The plans are generated, because an engine takes many minutes to plan so deep a replacement.
//! The argument `base` measures only `--base`, and numbers take the place of the usual sizes.

mod edited;
#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::process::Command;
use std::time::Instant;

use serde_json::{Value as Json, json};
use support::{Sandbox, commit};
use usage::own_usage;

const RUNS: usize = 3;

/// Rows of resources below a tainted one. Each refers to two in the row before, one of them through
/// a local, so each row doubles the number of paths from the root.
fn lattice(size: usize, width: usize) -> (String, Json) {
    let (mut source, mut changes, mut state, mut outline) = (String::new(), vec![], vec![], vec![]);
    for at in 0..size {
        let above = match at.checked_sub(1).map(|it| (it / width, it % width)) {
            None => None,
            Some((0, _)) => Some([0, 0]),
            Some((row, column)) => {
                Some([column, (column + 1) % width].map(|it| 1 + (row - 1) * width + it))
            }
        };
        let argument = above.map_or("null".to_owned(), |[left, right]| {
            source += &format!("locals {{ l{at} = {{ id = terraform_data.r{left}.id }} }}\n");
            format!("[local.l{at}.id, terraform_data.r{right}.id]")
        });
        source += &format!(
            "resource \"terraform_data\" \"r{at}\" {{\n  triggers_replace = {argument}\n}}\n"
        );

        let (address, id) = (format!("terraform_data.r{at}"), |it: usize| format!("{it:036}"));
        let before = json!({ "id": id(at), "input": null, "output": null, "triggers_replace": above.map(|it| it.map(id)) });
        let change = json!({
            "actions": ["delete", "create"],
            "before": before,
            "after": { "input": null, "output": null, "triggers_replace": above.map(|_| [(), ()]) },
            "after_unknown": { "id": true, "triggers_replace": above.map(|_| [true, true]) },
            "before_sensitive": {},
            "after_sensitive": {},
            "replace_paths": Vec::from_iter(above.map(|_| ["triggers_replace"])),
        });
        let reason =
            if at == 0 { "replace_because_tainted" } else { "replace_because_cannot_update" };
        changes.push(json!({ "address": address, "change": change, "action_reason": reason }));
        state.push(json!({ "address": address, "values": before, "sensitive_values": {} }));
        outline.push(json!({ "address": address, "mode": "managed", "type": "terraform_data", "name": format!("r{at}") }));
    }
    let values = json!({ "root_module": { "resources": state } });
    let plan = json!({
        "format_version": "1.2",
        "planned_values": values,
        "resource_changes": changes,
        "prior_state": { "values": values },
        "configuration": { "root_module": { "resources": outline } },
    });
    (source, plan)
}

/// The fastest of a few runs in seconds, and the peak memory in megabytes.
fn measure(command: &mut Command) -> (f64, f64) {
    let run = |_| {
        let started = Instant::now();
        let peak = own_usage(command).peak_megabytes;
        (started.elapsed().as_secs_f64(), peak)
    };
    (0..RUNS).map(run).fold((f64::MAX, 0.0), |best, it| (best.0.min(it.0), it.1.max(best.1)))
}

fn with_a_base((name, shape): edited::Shape, size: usize) {
    let (sandbox, edited) = (Sandbox::new(), shape(size));
    sandbox.write("main.tf", edited.old);
    commit(&sandbox, "", "main.tf");
    sandbox.write("main.tf", edited.new);
    sandbox.write("plan.json", edited.plan.to_string());
    let answer = sandbox.tfprobe("why plan.json --base HEAD --json").exits(0).stdout;
    let answer: Json = serde_json::from_str(&answer).unwrap();
    let firsts =
        Vec::from_iter(answer["changes"].as_array().unwrap().iter().map(|it| &it["chains"][0][0]));
    assert!(
        firsts.iter().all(|it| it["edits"].as_array().is_some_and(|it| it.len() == 1)
            && it["uncertain"].is_null())
    );
    assert_eq!(firsts[firsts.len() - 1]["edits"][0]["place"], format!("main.tf:{}", edited.line));

    let (peer, _) = measure(sandbox.start("python3").args(["-m", "json.tool", "plan.json"]));
    let (tree, peak) = measure(&mut sandbox.command(["why", "plan.json", "--base", "HEAD"]));
    println!(
        "--base, {name}, {size} resources: {tree:.2} s, {peak:.0} MB, {:.2} of the peer",
        tree / peer
    );
}

fn main() {
    let mut sizes = Vec::from_iter(std::env::args().filter_map(|it| it.parse().ok()));
    if sizes.is_empty() {
        sizes = vec![1_250, 2_500, 5_000, 10_000];
    }
    for shape in edited::SHAPES {
        sizes.iter().for_each(|size| with_a_base(shape, *size));
    }
    if std::env::args().any(|it| it == "base") {
        return;
    }
    for width in [100, 2] {
        for size in sizes.iter().copied() {
            let (sandbox, (source, plan)) = (Sandbox::new(), lattice(size, width));
            sandbox.write("main.tf", source);
            sandbox.write("plan.json", plan.to_string());
            sandbox
                .tfprobe("why plan.json")
                .exits(0)
                .says(&format!("{size} to replace, from 1 root cause."));

            let (peer, _) =
                measure(sandbox.start("python3").args(["-m", "json.tool", "plan.json"]));
            let (tree, peak) = measure(&mut sandbox.command(["why", "plan.json"]));
            let (json, json_peak) = measure(&mut sandbox.command(["why", "plan.json", "--json"]));
            println!(
                "width {width}, {size} resources: tree {tree:.2} s, {peak:.0} MB, {:.2} of the peer; \
                 --json {json:.2} s, {json_peak:.0} MB",
                tree / peer
            );
        }
    }
}
