//! Truth that does not come from `why`: the engine plans each event alone, and an event is a cause
//! of whatever it then destroys. `why` sees only the plan with all of them. An event is a taint, a
//! flag, a drift, or an edit to the source, whose line `why --base` has to name.
//!
//! `TFPROBE_WHY_SEEDS=FROM..TO` runs other seeds.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::editable::{line_with, reformatted};
use crate::generator::{Event, Kind, generate};
use crate::project::{Project, TOFU, list, text};
use crate::support::commit;

type Files = BTreeMap<String, String>;

/// Has the engine change or delete the object from another folder, with a state of its own.
fn drift(project: &Project, clean: &str, deletes: bool) {
    let mut state: Json = serde_json::from_str(clean).unwrap();
    state["resources"].as_array_mut().unwrap().retain(|it| it["name"] == "steady");
    project.sandbox.write("outside/terraform.tfstate", state.to_string());
    let changed = r#"resource "stub_resource" "steady" { value = "drifted" }"#;
    project.sandbox.write("outside/main.tf", if deletes { "" } else { changed });
    project.run("-chdir=outside apply -auto-approve").exits(0);
}

/// Writes the source with these edits. If there is one, every line moves and is laid out anew.
fn write_edited(project: &Project, files: &Files, events: &[Event]) {
    let edits = Vec::from_iter(events.iter().filter_map(|event| match &event.kind {
        Kind::Edit(name) => Some((format!("{name}-one"), &event.root)),
        _ => None,
    }));
    for (name, text) in files {
        let text = edits.iter().fold(text.clone(), |text, (old, new)| text.replace(old, new));
        project.sandbox.write(name, if edits.is_empty() { text } else { reformatted(name, &text) });
    }
}

/// The events that a chain starts at: its edits, and its first object unless they account for all.
fn events_of(first: &Json, places: &BTreeMap<String, String>) -> Vec<String> {
    let place = |edit: &Json| {
        let place = text(&edit["place"]);
        places.get(&place).cloned().unwrap_or(place)
    };
    let edits = list(&first["edits"]);
    let own = (edits.is_empty() || first["uncertain"] == true).then(|| text(&first["address"]));
    edits.iter().map(place).chain(own).collect()
}

/// Each changing object's action.
fn plan(project: &Project, files: &Files, clean: &str, events: &[Event]) -> Files {
    write_edited(project, files, events);
    project.sandbox.write("terraform.tfstate", clean);
    let mut flags = String::new();
    for event in events {
        match &event.kind {
            Kind::Taint => drop(project.run(&format!("taint {}", event.root)).exits(0)),
            Kind::Flag(flag) => flags += &format!(" {flag}"),
            // A drift lasts, so it is the last event that is planned alone.
            Kind::Drift { deletes } if events.len() == 1 => drift(project, clean, *deletes),
            Kind::Drift { .. } | Kind::Edit(_) => {}
        }
    }
    project.plan(&flags)
}

/// Returns how many pairs of a destroyed object and an event were causes, and how many were not.
fn check(engine: &str, seed: u64, has_edits: bool) -> [usize; 2] {
    let generated = generate(seed, has_edits);
    let files: Vec<_> =
        generated.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let project = Project::applied(engine, &files);
    if has_edits {
        commit(&project.sandbox, "", &Vec::from_iter(files.iter().map(|it| it.0)).join(" "));
    }
    let clean = project.sandbox.read("terraform.tfstate");
    let alone = |event: &'_ Event| {
        (event.root.clone(), plan(&project, &generated.files, &clean, std::slice::from_ref(event)))
    };
    let alone: BTreeMap<_, _> = generated.events.iter().map(alone).collect();
    let mut destroyed = plan(&project, &generated.files, &clean, &generated.events);
    destroyed.retain(|_, action| action == "replace" || action == "delete");
    let edits = generated.events.iter().filter(|it| matches!(it.kind, Kind::Edit(_)));
    let places = edits.flat_map(|edit| {
        let texts = generated.files.keys().map(|name| (name, project.sandbox.read(name)));
        line_with(texts, &edit.root).into_iter().map(|place| (place, edit.root.clone()))
    });
    let places: BTreeMap<_, _> = places.collect();

    let mut counts = [0; 2];
    let mut wrong = Vec::new();
    for (input, knows_reads) in [("plan", true), ("plan.json", false)] {
        let answer =
            project.answer(&format!("{input}{}", if has_edits { " --base HEAD" } else { "" }));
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
                list(&change["chains"]).iter().flat_map(|it| events_of(&it[0], &places)).collect();
            named.sort();
            // Two chains may have an edit in common.
            named.dedup_by(|a, b| has_edits && a == b);
            counts = [counts[0] + truth.len(), counts[1] + alone.len() - truth.len()];
            if named != truth {
                wrong.push(format!(
                    "{input}: {victim}: named {named:?}, but the causes are {truth:?}"
                ));
            }
            for chain in list(&change["chains"]).iter().map(list) {
                let events = events_of(&chain[0], &places);
                let touched = Vec::from_iter(events.iter().filter_map(|it| alone.get(it)));
                // An edit cannot be checked against the state where a flag changes the value too.
                let is_mixed = events.contains(&text(&chain[0]["address"])) && events.len() > 1;
                let is_resource = |hop: &&Json| {
                    hop["action"].is_string() && !text(&hop["address"]).contains("data.stub_lookup")
                };
                let is_innocent =
                    |hop: &&Json| !touched.iter().any(|it| it.contains_key(&text(&hop["address"])));
                let is_vague = |hop: &&Json| {
                    knows_reads && !is_mixed && hop["uncertain"] == true
                        || !hop["place"].is_string()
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

fn check_seeds(engine: &str, usual: std::ops::Range<u64>, has_edits: bool) {
    let seeds = crate::support::seeds("TFPROBE_WHY_SEEDS", usual);
    let each =
        seeds.clone().map(|seed| std::panic::catch_unwind(|| check(engine, seed, has_edits)).ok());
    let counts: Vec<_> = each.collect();
    let [causes, innocents] =
        [0, 1].map(|at| counts.iter().flatten().map(|it| it[at]).sum::<usize>());
    let failed = counts.iter().filter(|it| it.is_none()).count();
    println!(
        "{engine}, seeds {seeds:?}: {causes} causes named, {innocents} innocent events left out, {failed} seeds wrong"
    );
    assert!(failed == 0 && causes > 0 && innocents > 0);
}

#[test]
fn every_true_cause_and_no_other_is_named_on_opentofu() {
    check_seeds(TOFU, 0..3, false);
}

#[test]
fn every_true_cause_and_no_other_is_named_on_terraform() {
    check_seeds("terraform@1.15.5", 3..5, false);
}

#[test]
fn every_true_cause_and_no_other_is_named_on_terraform_before_1_6() {
    check_seeds("terraform@1.5.7", 5..7, false);
}

#[test]
fn every_edit_that_is_a_cause_and_no_other_is_named_on_opentofu() {
    check_seeds(TOFU, 0..1, true);
}

#[test]
fn every_edit_that_is_a_cause_and_no_other_is_named_on_terraform() {
    check_seeds("terraform@1.15.5", 2..3, true);
}

#[test]
fn every_edit_that_is_a_cause_and_no_other_is_named_on_terraform_before_1_6() {
    check_seeds("terraform@1.5.7", 3..4, true);
}
