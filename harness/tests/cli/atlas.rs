//! `tfprobe atlas`.

use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};

use crate::support::{Running, Sandbox, eventually};

const TRAP: &str = "taint/unknown/try-container/forcing-whole-map/ignore-argument";

fn outcome(atlas: &Json, id: &str) -> Json {
    atlas["cells"].as_array().unwrap().iter().find(|cell| cell["id"] == id).unwrap()["outcomes"]["tofu@1.11.5"].clone()
}

const TWO_SINKS: &str = "atlas --filter sink=forcing-string --filter sink=forcing-whole-map";

/// Each event costs a plan of every cell, so this has three, and the next test has them all.
#[test]
fn packed_cells_of_every_link_and_guard_agree_with_the_same_cells_run_alone() {
    let sandbox = Sandbox::new();
    let events = "--filter event=taint --filter event=update --filter event=none \
                  --filter plan=unknown --filter plan=kept";
    sandbox
        .tfprobe(&format!("{TWO_SINKS} {events} --verify 18"))
        .exits(0)
        .says("Of 18 cells run alone, 18 agree");
    let atlas = sandbox.json("tfprobe-report/atlas.json");
    assert_eq!(outcome(&atlas, TRAP), json!({ "outcome": "replace", "upstream": "delete-create" }));
    assert_eq!(
        outcome(&atlas, "taint/unknown/depends-on/forcing-string/create-before-destroy"),
        json!({ "outcome": "no-op", "upstream": "create-delete" })
    );
    assert_eq!(
        outcome(&atlas, "update/unknown/count/forcing-string/none"),
        json!({ "outcome": "error", "error": "Invalid count argument" })
    );
    let controls = atlas["cells"].as_array().unwrap().iter().filter(|cell| cell["event"] == "none");
    assert!(
        controls.clone().count() > 100
            && controls
                .into_iter()
                .all(|cell| cell["outcomes"]["tofu@1.11.5"]["outcome"] == "no-op")
    );
    assert!(
        sandbox
            .read("tfprobe-report/atlas.md")
            .contains("| try around the container, despite ignore_changes | replace |")
    );
}

#[test]
fn packed_cells_of_every_event_agree_with_the_same_cells_run_alone() {
    let cells = "atlas --filter link=template --filter sink=forcing-string --filter guard=none";
    Sandbox::new()
        .tfprobe(&format!("{cells} --verify 14"))
        .exits(0)
        .says("14 cells, each observed")
        .says("Of 14 cells run alone, 14 agree");
}

/// This engine saves a misleading file when a plan fails, as it does under `prevent_destroy`.
#[test]
fn packed_cells_agree_on_terraform_1_5_7_too() {
    let cells = "--filter event=replace-flag --filter guard=none --filter guard=prevent-destroy";
    Sandbox::new()
        .tfprobe(&format!("{TWO_SINKS} {cells} --engine terraform@1.5.7 --verify 6"))
        .exits(0)
        .says("Of 6 cells run alone, 6 agree");
}

#[test]
fn verify_notices_a_pack_that_lies() {
    let sandbox = Sandbox::new();
    sandbox.wrap_engine(r#"show) if [ -e cells_0.tf ]; then "$real" "$@" | sed 's/\["no-op"\]/["update"]/g'; else "$real" "$@"; fi ;;"#);
    let ended = sandbox.tfprobe("atlas --engine ./engine --filter event=taint --filter link=depends-on --filter guard=create-before-destroy --verify 1");
    ended.exits(1).says("packed update with the upstream create-delete, alone no-op");
}

#[test]
fn a_change_that_the_stream_leaves_out_is_not_taken_for_a_no_op() {
    let sandbox = Sandbox::new();
    sandbox.wrap_engine(r#"plan) "$real" "$@" | grep -v 'cell_0: Plan to' ;;"#);
    let ended = sandbox.tfprobe(
        "atlas --engine ./engine --filter event=taint --filter link=computed --filter guard=none",
    );
    ended.exits(2).says("do not add up to its summary");
}

#[test]
fn refactorings_differ_between_engines_and_agree_with_the_same_cells_run_alone() {
    let sandbox = Sandbox::new();
    let cells = "--filter change=module-add-count --filter change=change-type --filter guard=none \
                 --filter block=none --filter block=moved --filter block=import --filter block=removed-bare-import";
    let engines = "--engine tofu@1.11.5 --engine terraform@1.5.7 --engine terraform@1.15.5";
    sandbox
        .tfprobe(&format!("atlas --set refactoring {cells} {engines} --verify 6"))
        .exits(0)
        .says("Of 18 cells run alone, 18 agree");
    let report = sandbox.read("tfprobe-report/atlas.md");
    for line in [
        "| its module gains count | tofu: moved; terraform: replace | 1 |",
        "| tofu: reimported; terraform: not-supported, then imported-and-deleted from 1.15.5 | 1 |",
        "| moved, to another type | tofu: supported; terraform: not-supported, then supported from 1.15.5 |",
    ] {
        assert!(report.contains(line), "{line}\n{report}");
    }
    sandbox.tfprobe("atlas show rename/import/prevent-destroy --out cell").exits(0);
    sandbox.tfprobe("run cell --out alone").exits(0).says("  No.");
    sandbox.tfprobe("atlas --filter block=moved").exits(2).says("--set refactoring");
}

#[test]
fn a_cell_is_written_as_a_scenario_that_runs_by_itself() {
    let sandbox = Sandbox::new();
    sandbox
        .tfprobe(&format!("atlas show {TRAP} --out cell"))
        .exits(0)
        .says("ignore_changes = [force_tags]");
    sandbox.tfprobe("run cell").exits(0).says("  No.");
    sandbox.tfprobe(&format!("atlas show {TRAP} --out cell")).exits(2).says("is not empty");
    sandbox
        .tfprobe("atlas show taint/unknown/templte/forcing-string/none")
        .exits(2)
        .says("did you mean `template`?");
    sandbox.tfprobe("atlas --filter lnk=count").exits(2).says("did you mean `link`?");
    sandbox
        .tfprobe("atlas --filter link=merge --filter sink=string")
        .exits(2)
        .says("no cell has all of those values");
}

#[test]
fn an_interrupted_atlas_resumes_and_shards_merge_into_the_same_cells() {
    let sandbox = Sandbox::new();
    let cells =
        "atlas --engine ./engine --filter link=template --filter guard=none --filter event=update";
    let (stall, plans) = (sandbox.write("stall", ""), sandbox.path("plans"));
    let hang = format!(
        "[ -e '{}' ] && [ $(wc -l < '{}') -gt 2 ] && exec sleep 600",
        stall.display(),
        plans.display()
    );
    sandbox.wrap_engine(&format!(
        "plan) echo >> '{}'; {hang}; exec \"$real\" \"$@\" ;;",
        plans.display()
    ));
    let mut run = Running::start(&mut sandbox.command(format!("{cells} --out whole").split(' ')));
    eventually("the third plan", || std::fs::read(&plans).is_ok_and(|lines| lines.len() == 3));
    run.end(Signal::SIGINT).exits(130).says("run the same command again");
    std::fs::remove_file(stall).unwrap();
    sandbox.tfprobe(&format!("{cells} --out whole")).exits(0).says("resuming: 16 of 24");
    assert_eq!(sandbox.read("plans").len(), 4);
    assert!(!sandbox.path("whole/atlas.partial").exists());

    sandbox.tfprobe(&format!("{cells} --shard 1/2 --out one")).exits(0).says("12 cells");
    sandbox.tfprobe(&format!("{cells} --shard 2/2 --out two")).exits(0);
    sandbox.tfprobe("atlas report one").exits(2).says("shard 2/2");
    sandbox.tfprobe("atlas report two one/atlas.json --out merged").exits(0);
    assert_eq!(
        sandbox.json("merged/atlas.json")["cells"],
        sandbox.json("whole/atlas.json")["cells"]
    );
}

/// No two real engines are known to differ in a cell of this set, so one engine's file is edited here.
#[test]
fn a_changed_cell_is_a_difference_a_contradiction_and_a_change() {
    let sandbox = Sandbox::new();
    let engines = "--engine tofu --engine terraform@1.5.7 --engine terraform@1.15.5";
    sandbox
        .tfprobe(&format!(
            "atlas --filter event=taint --filter link=depends-on --filter guard=none {engines}"
        ))
        .exits(0)
        .says("differ in 0 cells");
    let mut atlas = sandbox.json("tfprobe-report/atlas.json");
    atlas["cells"][0]["outcomes"]["terraform@1.15.5"]["outcome"] = "replace".into();
    sandbox.write("edited.json", atlas.to_string());
    sandbox
        .tfprobe("atlas diff tfprobe-report edited.json")
        .exits(1)
        .says("terraform 1.15.5: no-op with");
    sandbox
        .tfprobe("atlas report edited.json")
        .exits(0)
        .says("1 contradict one. Engines differ in 1 cell.");
    let line = "| depends_on | tofu: no-op; terraform: no-op, then replace from 1.15.5 | 1 |";
    assert!(
        sandbox.read("tfprobe-report/atlas.md").contains(line),
        "{}",
        sandbox.read("tfprobe-report/atlas.md")
    );
}
