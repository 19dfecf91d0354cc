//! What the earlier releases wrote and accepted keeps working.
//!
//! The files in `tests/released` were written by the release that names their folder, and are never regenerated.

use std::path::Path;

use serde_json::Value as Json;

use crate::support::{Sandbox, commit, snapshot};

const FIRST: &str = "9dc7512";
const SECOND: &str = "1bf7d2b";

fn released(commit: &str) -> Sandbox {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(commit);
    let sandbox = Sandbox::new();
    for (path, bytes) in snapshot(&folder).into_iter().filter(|(path, _)| path.is_file()) {
        sandbox.write(path.strip_prefix(&folder).unwrap().to_str().unwrap(), bytes);
    }
    sandbox
}

/// Writing a file again shows whether anything in it was dropped on the way in.
#[test]
fn results_open_whole_and_merge() {
    let sandbox = released(FIRST);
    sandbox.tfprobe("report results.json --out run").exits(0).says("No.").says("confirmed");
    assert_eq!(sandbox.json("run/results.json"), sandbox.json("results.json"));
    sandbox
        .tfprobe("report upgrade-results.json --out upgrade")
        .exits(1)
        .says("its block is no longer in the configuration")
        .says("from = terraform_data.a");
    assert_eq!(sandbox.json("upgrade/results.json"), sandbox.json("upgrade-results.json"));

    sandbox
        .tfprobe("report results.json upgrade-results.json --baseline both.json")
        .exits(1)
        .says("2 cases: 1 pass, 1 fail");
    for file in ["results.json", "upgrade-results.json"] {
        let compared = sandbox.tfprobe(&format!("diff both.json {file}"));
        compared.exits(0).says("No behaviour changed in 1 case");
    }
}

#[test]
fn evidence_is_still_true_and_the_scenario_has_the_same_digest() {
    for sandbox in [FIRST, SECOND].map(released) {
        let check = "evidence decision.md --results results.json --check";
        sandbox.tfprobe(check).exits(0).says("1 block and 1 citation are true");
        sandbox.write("probes/more.tf", "locals {}");
        sandbox.tfprobe(check).exits(1).says("the scenario changed");
    }
}

#[test]
fn the_atlas_opens_whole_and_is_measured_the_same() {
    let sandbox = released(FIRST);
    let old = sandbox.json("atlas.json");
    sandbox.tfprobe("atlas report atlas.json --out merged").exits(0).says("8 cells");
    let merged = sandbox.json("merged/atlas.json");
    assert_eq!([&merged["cells"], &merged["engines"]], [&old["cells"], &old["engines"]]);

    let filters = "--filter event=taint --filter link=try-container --filter guard=ignore-key";
    sandbox.tfprobe(&format!("atlas {filters} --engine tofu@1.11.5 --out new")).exits(0);
    let new = sandbox.json("new/atlas.json");
    assert_eq!([&new["cells"], &new["selection"]], [&old["cells"], &old["selection"]]);
}

#[test]
fn results_with_a_matrix_and_conditions_open_whole() {
    let sandbox = released(SECOND);
    sandbox.tfprobe("report results.json --out run").exits(0).says("2 cases: 2 pass");
    assert_eq!(sandbox.json("run/results.json"), sandbox.json("results.json"));
}

#[test]
fn the_refactoring_atlas_opens_whole() {
    let sandbox = released(SECOND);
    sandbox.tfprobe("atlas report refactoring-atlas.json --out merged").exits(0);
    let (old, merged) = (sandbox.json("refactoring-atlas.json"), sandbox.json("merged/atlas.json"));
    for key in ["set", "engines", "cells"] {
        assert_eq!(merged[key], old[key], "{key}");
    }
}

#[test]
fn an_impact_file_still_serves_its_readme_and_is_measured_the_same() {
    let (old, sandbox) = (released(SECOND), Sandbox::new());
    for name in ["main.tf", "README.md", "impact.json"] {
        sandbox.write(name, old.read(&format!("module/{name}")));
    }
    sandbox.tfprobe("evidence README.md --results impact.json --check").exits(0);
    sandbox
        .tfprobe("impact show var.zone --results impact.json --out tfprobe-report/shown")
        .exits(0)
        .says("Wrote 1 scenario");
    sandbox.tfprobe("impact --check impact.json --engine tofu@1.11.5").exits(0);
    let (old, mut new) = (sandbox.json("impact.json"), sandbox.json("tfprobe-report/impact.json"));
    // That release did not tell what an absent object waits for.
    let changes = new["changes"].as_array_mut().unwrap().iter_mut();
    for explained in changes.filter_map(|change| change.get_mut("why")?.as_array_mut()).flatten() {
        explained.as_object_mut().unwrap().remove("absent");
    }
    for key in ["digest", "objects", "changes"] {
        assert_eq!(new[key], old[key], "{key}");
    }
}

/// Removes what differs from run to run, or from one build of an engine or of tfprobe to another.
/// Explanations may get better, so they go too.
fn comparable(mut results: Json) -> Json {
    results["tfprobe"].take();
    results["scenarios"][0]["lock_digest"].take();
    for case in results["cases"].as_array_mut().unwrap() {
        case["milliseconds"].take();
        case["engine"]["sha256"].take();
        for step in case["steps"].as_array_mut().unwrap() {
            let observation = &mut step["observation"];
            observation.as_object_mut().unwrap().remove("edits");
            for call in observation["calls"].as_array_mut().unwrap() {
                (call["start"], call["end"]) = Default::default();
            }
            for explained in observation["why"].as_array_mut().into_iter().flatten() {
                explained["chains"].take();
            }
        }
    }
    results
}

#[test]
fn the_scenario_runs_to_the_same_results() {
    for sandbox in [FIRST, SECOND].map(released) {
        sandbox.tfprobe("run probes --engine tofu@1.11.5").exits(0);
        assert_eq!(comparable(sandbox.results()), comparable(sandbox.json("results.json")));
        sandbox.tfprobe("evidence decision.md --check").exits(0);
    }
}

#[test]
fn the_upgrade_runs_to_the_same_results() {
    let (old, sandbox) = (released(FIRST).json("upgrade-results.json"), Sandbox::new());
    let source = |step: usize| old["cases"][0]["steps"][step]["configuration"]["main.tf"].as_str();
    sandbox.write("main.tf", source(0).unwrap());
    commit(&sandbox, ".", "main.tf");
    sandbox.write("main.tf", source(1).unwrap());
    sandbox.tfprobe("upgrade --from HEAD . --engine tofu@1.11.5").exits(1);
    assert_eq!(comparable(sandbox.results()), comparable(old));
}

#[test]
fn every_command_still_has_each_of_its_flags() {
    let sandbox = Sandbox::new();
    let listed = [FIRST, SECOND].map(|commit| released(commit).read("flags.txt")).concat();
    assert_eq!(listed.lines().count(), 15 + 18);
    for (command, flags) in listed.lines().map(|line| line.split_once(':').unwrap()) {
        let help = sandbox.tfprobe(&format!("{command} --help")).exits(0).stdout;
        // A flag that only an example or a description mentions does not count.
        let defined: Vec<_> = help
            .lines()
            .filter_map(|line| line.strip_prefix("      --").or(line.strip_prefix("  -h, --")))
            .filter_map(|rest| rest.split([' ', '[']).next())
            .collect();
        for flag in flags.split_whitespace() {
            assert!(defined.contains(&&flag[2..]), "{command} has no {flag}:\n{help}");
        }
    }
}
