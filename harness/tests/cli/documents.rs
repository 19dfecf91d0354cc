//! The repository's own documents and workflows stay true.

use crate::support::{Ended, Sandbox, baseline, code_blocks, repository};

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn adr_016_agrees_with_the_baseline_and_the_scenarios() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(["evidence", "--check", "--results"]);
    Ended::of(command.arg(baseline()).arg(repository().join("reports/adr-016.md"))).exits(0);
}

#[test]
fn no_citation_in_adr_016_would_survive_the_opposite_result() {
    let record = std::fs::read_to_string(repository().join("reports/adr-016.md")).unwrap();
    assert!(!record.contains("answer=depends") && !record.contains("verdict=mixed"));
}

/// A code block marked `hcl NAME` is a file of that page's example.
#[test]
fn the_examples_in_the_docs_run() {
    for page in ["docs/first-scenario.md", "docs/scenarios.md", "docs/declared-types.md"] {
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
    let step = |start: &str, shard: &str| {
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
                    line.replace("adr-016 kubernetes-provider reported", "s").replace(
                        "--verify 25",
                        "--verify 1 --filter link=count --filter event=drift"
                    )
                ),
            ])
            .current_dir(sandbox.path(""))
            .env("TFPROBE_CACHE", crate::support::cache());
        shell.envs([("ENGINE", "tofu@1.11.5"), ("SHARD", shard), ("SHARDS", "2")]);
        Ended::of(shell.env("GITHUB_STEP_SUMMARY", sandbox.path("summary")))
    };
    for (configuration, code) in
        [(crate::support::TWO_RESOURCES, 0), ("resource \"stub_resource\" \"db\" {}", 1)]
    {
        sandbox.write("s/main.tf", configuration);
        step("run", "1").exits(0);
        step("run", "2").exits(0);
        step("report", "").exits(0).says("2 pass");
        step("diff", "").exits(code);
    }
    step("atlas --engine", "1").exits(0);
    step("atlas --engine", "2").exits(0);
    step("atlas report", "").exits(0).says("10 cells");
    assert!(sandbox.read("summary").contains("Behaviour changed in 2 of 2 cases."));
}
