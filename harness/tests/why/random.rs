//! Truth that does not come from `why`: the engine plans each event alone, and an event is a cause
//! of whatever it then destroys. `why` sees only the plan with all of them.
//!
//! `TFPROBE_WHY_SEEDS=FROM..TO` runs other seeds.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::generator::{Event, Kind, generate};
use crate::project::{Project, TOFU, list, text};

/// Each changing object's action.
fn plan(project: &Project, clean: &str, events: &[Event]) -> BTreeMap<String, String> {
    project.sandbox.write("terraform.tfstate", clean);
    let mut flags = String::new();
    for event in events {
        match &event.kind {
            Kind::Taint => drop(project.run(&format!("taint {}", event.root)).exits(0)),
            Kind::Flag(flag) => flags += &format!(" {flag}"),
        }
    }
    project.plan(&flags)
}

/// Returns how many pairs of a destroyed object and an event were causes, and how many were not.
fn check(engine: &str, seed: u64) -> [usize; 2] {
    let generated = generate(seed);
    let files: Vec<_> =
        generated.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let project = Project::applied(engine, &files);
    let clean = project.sandbox.read("terraform.tfstate");
    let alone = |event: &'_ Event| {
        (event.root.clone(), plan(&project, &clean, std::slice::from_ref(event)))
    };
    let alone: BTreeMap<_, _> = generated.events.iter().map(alone).collect();
    let mut destroyed = plan(&project, &clean, &generated.events);
    destroyed.retain(|_, action| action == "replace" || action == "delete");

    let mut counts = [0; 2];
    let mut wrong = Vec::new();
    for (input, knows_reads) in [("plan", true), ("plan.json", false)] {
        let answer = project.answer(input);
        let listed: BTreeMap<_, _> = list(&answer["changes"])
            .iter()
            .map(|it| (text(&it["address"]), text(&it["action"])))
            .collect();
        assert_eq!(
            (&listed, &answer["plan"]),
            (&destroyed, &"complete".into()),
            "{engine}, seed {seed}"
        );
        counts = [0; 2];
        for change in list(&answer["changes"]) {
            let victim = text(&change["address"]);
            let is_cause =
                |actions: &BTreeMap<_, _>| actions.get(&victim) == destroyed.get(&victim);
            let truth: Vec<_> =
                alone.iter().filter(|(_, it)| is_cause(it)).map(|(root, _)| root.clone()).collect();
            let mut named: Vec<_> =
                list(&change["chains"]).iter().map(|it| text(&it[0]["address"])).collect();
            named.sort();
            counts = [counts[0] + truth.len(), counts[1] + alone.len() - truth.len()];
            if named != truth {
                wrong.push(format!(
                    "{input}: {victim}: named {named:?}, but the causes are {truth:?}"
                ));
            }
            for chain in list(&change["chains"]).iter().map(list) {
                let touched = alone.get(&text(&chain[0]["address"]));
                let is_resource = |hop: &&Json| {
                    hop["action"].is_string() && !text(&hop["address"]).contains("data.stub_lookup")
                };
                let is_innocent = |hop: &&Json| {
                    touched.is_some_and(|it| !it.contains_key(&text(&hop["address"])))
                };
                let is_vague = |hop: &&Json| {
                    knows_reads && hop["uncertain"] == true || !hop["place"].is_string()
                };
                let bad: BTreeSet<_> = chain
                    .iter()
                    .filter(|it| is_resource(it) && is_innocent(it) || is_vague(it))
                    .map(Json::to_string)
                    .collect();
                if !bad.is_empty()
                    || chain.last().is_none_or(|hop| hop["address"] != victim.as_str())
                {
                    wrong.push(format!(
                        "{input}: {victim}: innocent or vague hops from {}: {bad:?}",
                        chain[0]["address"]
                    ));
                }
            }
        }
    }
    if !wrong.is_empty() {
        let folder = project.sandbox.path("");
        let kept = std::env::temp_dir().join(format!("why-{engine}-{seed}"));
        duct::cmd!("cp", "-R", folder.join("."), &kept).unchecked().run().unwrap();
        panic!(
            "{engine}, seed {seed}, kept in {}: {:?}\n{}",
            kept.display(),
            generated.events,
            wrong.join("\n")
        );
    }
    counts
}

fn check_seeds(engine: &str, usual: &str) {
    let seeds = std::env::var("TFPROBE_WHY_SEEDS").unwrap_or_else(|_| usual.to_owned());
    let (from, to) = seeds.split_once("..").unwrap();
    let each = (from.parse().unwrap()..to.parse().unwrap())
        .map(|seed| std::panic::catch_unwind(|| check(engine, seed)).ok());
    let counts: Vec<_> = each.collect();
    let [causes, innocents] =
        [0, 1].map(|at| counts.iter().flatten().map(|it| it[at]).sum::<usize>());
    let failed = counts.iter().filter(|it| it.is_none()).count();
    println!(
        "{engine}, seeds {seeds}: {causes} causes named, {innocents} innocent events left out, {failed} seeds wrong"
    );
    assert!(failed == 0 && causes > 0 && innocents > 0);
}

#[test]
fn every_true_cause_and_no_other_is_named_on_opentofu() {
    check_seeds(TOFU, "0..3");
}

#[test]
fn every_true_cause_and_no_other_is_named_on_terraform() {
    check_seeds("terraform@1.15.5", "3..5");
}

#[test]
fn every_true_cause_and_no_other_is_named_on_terraform_before_1_6() {
    check_seeds("terraform@1.5.7", "5..7");
}
