//! The repository's own documents and workflows stay true.

use crate::support::{Ended, Sandbox, baseline, code_blocks, repository};

const ADR_016: [&str; 2] = ["reports/adr-016.md", "reports/adr-016-evidence.md"];

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

fn stored_atlas(set: &str) -> String {
    let file = std::fs::File::open(repository().join(format!("reports/atlas-{set}.json.gz")));
    std::io::read_to_string(flate2::read::GzDecoder::new(file.unwrap())).unwrap()
}

#[test]
fn each_stored_atlas_gives_its_report_and_contradicts_no_statement() {
    for set in ["propagation", "refactoring"] {
        let sandbox = Sandbox::new();
        sandbox.write("atlas.json", stored_atlas(set));
        sandbox.tfprobe("atlas report atlas.json").exits(0).says(" 0 contradict one.");
        let written = sandbox.read("tfprobe-report/atlas.md");
        assert!(written == read(&format!("reports/atlas-{set}.md")), "renew the report of {set}");
    }
}

#[test]
fn adr_016_agrees_with_the_baseline_and_the_scenarios() {
    let sandbox = Sandbox::new();
    for document in ADR_016 {
        let mut command = sandbox.command(["evidence", "--check", "--results"]);
        Ended::of(command.arg(baseline()).arg(repository().join(document))).exits(0);
    }
}

#[test]
fn no_citation_in_adr_016_would_survive_the_opposite_result() {
    let record = ADR_016.map(read).concat();
    assert!(!record.contains("answer=depends") && !record.contains("verdict=mixed"));
}

/// A code block marked `hcl NAME` is a file of that page's example.
#[test]
fn the_examples_in_the_docs_run() {
    for page in [
        "docs/first-scenario.md",
        "docs/scenarios.md",
        "docs/declared-types.md",
        "docs/failed-applies.md",
    ] {
        let (sandbox, text) = (Sandbox::new(), read(page));
        for (name, code) in code_blocks(&text, "hcl ") {
            // The tutorial's expectations go at the end of its last step.
            if name == "pinned" {
                let scenario = sandbox.read("probes/taint.probe.hcl");
                let open = scenario.trim_end().strip_suffix('}').unwrap();
                sandbox.write("probes/taint.probe.hcl", format!("{open}{code}}}\n"));
            } else {
                sandbox.write(&format!("probes/{name}"), code);
            }
        }
        let ended = sandbox.tfprobe("run probes --cluster native").exits(0);
        let answers = ended.stdout.trim_start().split("\n\n").next().unwrap();
        assert!(
            page != "docs/first-scenario.md" || text.contains(answers),
            "{page} does not show:\n{answers}"
        );
    }
}

/// Runs the nightly's own command lines, on a small scenario that needs no cluster.
#[test]
fn the_nightly_commands_pass_on_the_same_behaviour_and_fail_on_a_change() {
    let sandbox = Sandbox::with(
        crate::support::TWO_RESOURCES,
        "matrix { n = [1, 2] }\nstep \"a\" { command = \"plan\" }",
    );
    sandbox.tfprobe("run s --out first").exits(0);
    sandbox.write("reports/.keep", "");
    sandbox.tfprobe("report first --baseline reports/baseline.json").exits(0);
    sandbox.script("bin/tfprobe", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_tfprobe")));
    let workflow = read(".github/workflows/nightly.yml");
    let step_of = |set: &str, start: &str, shard: &str| {
        let line = workflow
            .lines()
            .filter_map(|line| line.split_once("run: bin/tfprobe "))
            .find(|(_, line)| line.starts_with(start))
            .unwrap()
            .1;
        let mut shell = std::process::Command::new("bash");
        shell
            .args([
                "-c",
                &format!(
                    "bin/tfprobe {}",
                    line.replace("adr-016 failed-applies kubernetes-provider reported", "s")
                        .replace("--verify 25", "--verify 1")
                        .replace("--set propagation", "--filter link=count --filter event=drift")
                        .replace("--set refactoring", "--set refactoring --filter change=delete")
                ),
            ])
            .current_dir(sandbox.path(""))
            .env("TFPROBE_CACHE", crate::support::cache());
        shell.envs([("ENGINE", "tofu@1.11.5"), ("SHARD", shard), ("SHARDS", "2"), ("SET", set)]);
        Ended::of(shell.env("GITHUB_STEP_SUMMARY", sandbox.path("summary")))
    };
    let step = |start: &str, shard: &str| step_of("", start, shard);
    for (configuration, code) in
        [(crate::support::TWO_RESOURCES, 0), ("resource \"stub_resource\" \"db\" {}", 1)]
    {
        sandbox.write("s/main.tf", configuration);
        step("run", "1").exits(0);
        step("run", "2").exits(0);
        step("report", "").exits(0).says("2 pass");
        step("diff", "").exits(code);
    }
    for (set, cells) in [("propagation", 10), ("refactoring", 7)] {
        step(&format!("atlas --set {set}"), "1").exits(0);
        step(&format!("atlas --set {set}"), "2").exits(0);
        step_of(set, "atlas report", "").exits(0).says(&format!("{cells} cells"));
        sandbox.write(&format!("reports/atlas-{set}.json"), stored_atlas(set));
        step_of(set, "atlas diff", "").exits(0).says(&format!("Changed: 0 of {cells} outcomes"));
    }
    assert!(sandbox.read("summary").contains("Behaviour changed in 2 of 2 cases."));
}
