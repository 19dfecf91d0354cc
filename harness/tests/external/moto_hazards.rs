//! The hazards that are named beforehand, against real applies on moto and the plans after them.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::Test;
use crate::support::{Ended, Sandbox, commit, on_moto, requires};

pub const TESTS: &[Test] = &[("what_goes_wrong_in_a_real_apply_was_named_as_a_hazard", compare)];

/// The name and the text of each half of the changes.
const HALVES: [(&str, &str); 2] = [
    ("tuned", include_str!("moto/hazards-tuned.txt")),
    ("frozen", include_str!("moto/hazards-frozen.txt")),
];

const LOCALS: &str = r#"
variable "after" {}
locals {
  v = var.after ? "b" : "a"
  n = replace(basename(path.module), "_", "-")
  trust = jsonencode({ Version = "2012-10-17", Statement = [
    { Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }
  ] })
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}
"#;

struct Change {
    half: &'static str,
    /// The name of its module.
    name: String,
    source: String,
    /// Whether the service's documentation says that it goes wrong.
    is_documented: bool,
}

fn changes() -> Vec<Change> {
    let mut all = Vec::new();
    for (half, text) in HALVES {
        for (name, body) in
            text.split("\n== ").skip(1).map(|section| section.split_once('\n').unwrap())
        {
            for (suffix, own, other) in [("", '-', '+'), ("_twin", '+', '-')] {
                let lines = body
                    .lines()
                    .filter(|line| !line.starts_with(other) && !line.starts_with("documented:"));
                let source = String::from_iter(
                    lines.map(|line| format!("{}\n", line.trim_start_matches(own))),
                );
                let is_documented = suffix.is_empty() && body.starts_with("documented:");
                all.push(Change { half, name: format!("{name}{suffix}"), source, is_documented });
            }
        }
    }
    all
}

fn write(sandbox: &Sandbox, folder: &str, changes: &[Change]) {
    let mut main =
        requires("aws", "6.46.0").replace("hashicorp/", "registry.terraform.io/hashicorp/");
    main += "provider \"aws\" {\n region = \"us-east-1\"\n s3_use_path_style = true\n max_retries = 1\n}\n";
    for Change { name, source, .. } in changes {
        main +=
            &format!("module \"{name}\" {{\n source = \"./{name}\"\n after = local.after\n}}\n");
        let required = main.split("provider \"aws\"").next().unwrap();
        sandbox.write(&format!("{folder}/{name}/main.tf"), format!("{required}{LOCALS}{source}"));
    }
    sandbox.write(&format!("{folder}/main.tf"), main);
    sandbox.write(&format!("{folder}/side.tf"), "locals { after = false }\n");
}

fn list(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn module_of(address: &Json) -> String {
    address.as_str().unwrap().split('.').nth(1).unwrap().to_owned()
}

fn with_hazards(explained: &Json) -> BTreeSet<String> {
    let hazards = list(explained).flat_map(|change| list(&change["hazards"]));
    hazards.map(|hazard| module_of(&hazard["address"])).collect()
}

/// Returns the changes whose apply failed, and those after which an object is gone.
fn gone_wrong(sandbox: &Sandbox) -> BTreeSet<String> {
    let messages = |file: &str| {
        Vec::from_iter(sandbox.read(file).lines().map(|line| line.parse::<Json>().unwrap()))
    };
    let mut found = BTreeSet::new();
    for message in [messages("real/apply.jsonl"), messages("real/next.jsonl")].concat() {
        let (error, change) = (&message["diagnostic"], &message["change"]);
        let failed =
            message["hook"]["resource"].get("addr").filter(|_| message["type"] == "apply_errored");
        if let Some(address) =
            failed.or(error.get("address").filter(|_| error["severity"] == "error"))
        {
            println!("{address} fails {}", error["summary"]);
            found.insert(module_of(address));
        } else if error["summary"] == "Provider produced inconsistent final plan" {
            let (_, address) = error["detail"].as_str().unwrap().split_once("module.").unwrap();
            found.insert(address.split('.').next().unwrap().to_owned());
        } else if message["type"] == "resource_drift" && change["action"] == "delete" {
            println!("{} is gone", change["resource"]["addr"]);
            found.insert(module_of(&change["resource"]["addr"]));
        }
    }
    found
}

fn compare() {
    let (changes, sandbox) = (changes(), Sandbox::new());
    let after = "locals { after = true }\n";
    write(&sandbox, "real", &changes);
    sandbox.write("real/after.txt", after);
    write(&sandbox, "simulated", &changes);
    commit(&sandbox, "simulated", ".");
    sandbox.write("simulated/side.tf", after);
    let mut real = on_moto(&sandbox, include_str!("moto/apply-twice.sh"));
    std::thread::scope(|scope| {
        scope.spawn(|| drop(Ended::of(&mut real).exits(0)));
        sandbox.tfprobe("upgrade --simulate --from HEAD simulated").exits(1);
    });

    let wrong = gone_wrong(&sandbox);
    let answer: Json =
        sandbox.tfprobe("why real/plan.json --json").exits(0).stdout.parse().unwrap();
    let results = sandbox.results();
    let simulated = &results["cases"][0]["steps"][1]["observation"]["why"];
    let mut faults = Vec::new();
    for (command, named) in
        [("why", with_hazards(&answer["changes"])), ("upgrade", with_hazards(simulated))]
    {
        for (half, _) in HALVES {
            let having = |holds: &dyn Fn(&Change) -> bool| {
                Vec::from_iter(
                    changes
                        .iter()
                        .filter(|change| change.half == half && holds(change))
                        .map(|change| &change.name),
                )
            };
            let is_named = |change: &Change| named.contains(&change.name);
            let is_seen = |change: &Change| wrong.contains(&change.name);
            let missed = having(&|change| is_seen(change) && !is_named(change));
            let unreal =
                having(&|change| is_named(change) && !is_seen(change) && !change.is_documented);
            let all_named = having(&is_named).len();
            println!(
                "{command}, {half}: of {} changes, {} go wrong on moto, and {missed:?} are missed; \
                 {all_named} are named, {} of them real only by the documentation, and {unreal:?} are not real",
                having(&|_| true).len(),
                having(&is_seen).len(),
                having(&|change| is_named(change) && !is_seen(change) && change.is_documented)
                    .len(),
            );
            if !missed.is_empty() || all_named == 0 || 5 * unreal.len() > all_named {
                faults.push(format!("{command}, {half}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:?}");
}
