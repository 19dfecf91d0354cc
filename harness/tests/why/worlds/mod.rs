//! Compares the verdicts of a simulated `upgrade` with the bare engine's plans in worlds that the
//! simulation never saw. Each seed is a module, and many share one run.

mod generator;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use self::generator::{Dialect, generate};
use crate::project::{Project, TOFU, list, text};
use crate::support::{Sandbox, commit, requires, seeds};

const SEEDS_IN_A_RUN: usize = 25;
const WORLDS: usize = 6;

/// They give all keys one ARN, and all subnets one zone.
const MOCKS: &str = r#"
mock_resource "aws_kms_key" {
  defaults = { arn = "arn:aws:kms:eu-west-1:111111111111:key/11111111-2222-3333-4444-555555555555" }
}
mock_data "aws_subnet" {
  defaults = { availability_zone = "eu-west-1a" }
}
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Safe,
    NotSafe,
    Unsure,
}

/// Values that may be the same in a real cloud are so in some of these, and not in others.
fn worlds(workspace: Option<&str>) -> [Json; WORLDS] {
    let zones =
        |letters: &str| Vec::from_iter(letters.chars().map(|letter| format!("eu-west-1{letter}")));
    [
        ("ab", "aa", true, "123456789012", "default", false),
        ("abc", "ab", false, "210987654321", "prod", true),
        ("abcdef", "ba", true, "123456789012", "prod", false),
        ("bcd", "cc", false, "555555555555", "dev", true),
        ("abcd", "bb", true, "210987654321", "dev", true),
        ("cd", "ad", false, "123456789012", "prod", false),
    ]
    .map(|(all, subnets, flag, account, own_workspace, has_one_image)| {
        json!({
            "zones": zones(all), "subnets": { "a": zones(subnets)[0], "b": zones(subnets)[1] },
            "flag": flag, "account": account, "workspace": workspace.unwrap_or(own_workspace),
            "images": { "a": "ami-1", "b": if has_one_image { "ami-1" } else { "ami-2" } },
        })
    })
}

fn write_side(sandbox: &Sandbox, folder: &str, batch: &[u64], dialect: Dialect, side: usize) {
    for seed in batch {
        let both = generate(*seed);
        sandbox.write(&format!("{folder}s{seed}/main.tf"), both[side].written(dialect, &both));
    }
}

fn calls(batch: &[u64], arguments: &str) -> String {
    batch
        .iter()
        .map(|seed| format!("module \"s{seed}\" {{\nsource = \"./s{seed}\"\n{arguments}\n}}\n"))
        .collect()
}

/// Returns for each seed in how many worlds the engine destroys something.
fn losing_worlds(batch: &[u64], workspace: Option<&str>) -> Vec<usize> {
    let locals = json!({ "locals": { "worlds": worlds(workspace) } }).to_string();
    let main = calls(batch, "count = length(local.worlds)\nworld = local.worlds[count.index]");
    let project = Project::new(TOFU, &[("main.tf", &main), ("worlds.tf.json", &locals)]);
    write_side(&project.sandbox, "", batch, Dialect::Twin, 0);
    project.run("get").exits(0);
    project.run("apply -auto-approve").exits(0);
    write_side(&project.sandbox, "", batch, Dialect::Twin, 1);
    let plan = project.plan("-refresh=false");
    let lost = plan.iter().filter(|(_, action)| ["replace", "delete"].contains(&action.as_str()));
    let modules = BTreeSet::from_iter(lost.filter_map(|(address, _)| address.split('.').nth(1)));
    batch
        .iter()
        .map(|seed| {
            modules.iter().filter(|module| module.starts_with(&format!("s{seed}["))).count()
        })
        .collect()
}

/// Returns each seed's verdict, with what was said of it.
fn verdicts(batch: &[u64], workspace: Option<&str>, has_mocks: bool) -> Vec<(Verdict, String)> {
    let sandbox = Sandbox::new();
    let provider = "provider \"aws\" { region = \"eu-west-1\" }\n";
    sandbox.write("r/main.tf", requires("aws", "6.46.0") + provider + &calls(batch, ""));
    write_side(&sandbox, "r/", batch, Dialect::Aws, 0);
    commit(&sandbox, "r", ".");
    write_side(&sandbox, "r/", batch, Dialect::Aws, 1);
    sandbox.write("m.tfmock.hcl", MOCKS);
    let mocks = if has_mocks { " --mock m.tfmock.hcl" } else { "" };
    let chosen = workspace.map(|name| format!(" --workspace {name}")).unwrap_or_default();
    let ended = sandbox.tfprobe(&format!("upgrade --simulate --from HEAD r{mocks}{chosen}"));
    assert_ne!(ended.code, Some(2), "{}", ended.text());

    let results = sandbox.results();
    let checks = list(&results["cases"][0]["steps"][1]["judgements"][0]["checks"]);
    let verdict = |seed: &u64| {
        let is_own =
            |check: &&Json| text(&check["subject"]).starts_with(&format!("module.s{seed}."));
        let own = Vec::from_iter(checks.iter().filter(is_own));
        let verdict = match &own[..] {
            [] => Verdict::Safe,
            _ if own.iter().any(|check| check["outcome"] == "broken") => Verdict::NotSafe,
            _ => Verdict::Unsure,
        };
        (verdict, json!(own).to_string())
    };
    batch.iter().map(verdict).collect()
}

#[test]
fn no_sure_verdict_is_wrong_in_any_world_and_few_are_unsure_for_nothing() {
    let all = Vec::from_iter(seeds("TFPROBE_WORLD_SEEDS", 25..50));
    let (mut wrong, mut agreed, mut doubted) = (Vec::new(), 0, 0);
    for batch in all.chunks(SEEDS_IN_A_RUN) {
        let number = batch[0] as usize / SEEDS_IN_A_RUN;
        let workspace = (number % 3 == 2).then_some("prod");
        let found = verdicts(batch, workspace, number % 2 == 1);
        for ((seed, (verdict, said)), losing) in
            batch.iter().zip(found).zip(losing_worlds(batch, workspace))
        {
            let truth = match losing {
                0 => Verdict::Safe,
                WORLDS => Verdict::NotSafe,
                _ => Verdict::Unsure,
            };
            let story = format!(
                "seed {seed}: {verdict:?}, with losses in {losing} worlds\n{:?}\n{said}",
                generate(*seed)
            );
            agreed += usize::from(truth != Verdict::Unsure);
            match verdict {
                _ if verdict == truth => {}
                Verdict::Unsure => {
                    println!("{story}");
                    doubted += 1;
                }
                _ => wrong.push(story),
            }
        }
    }
    println!(
        "{} seeds: {} wrong; all worlds agree on {agreed}, of which {doubted} are unsure",
        all.len(),
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(100 * doubted <= 15 * agreed, "{doubted} of {agreed} are unsure");
}
