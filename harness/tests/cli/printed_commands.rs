//! A property of each command that a run prints: in a shell it gives the same cases again.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::Value as Json;

use crate::support::{Ended, Sandbox, code_blocks, commit, mirror_with_null, seeds};

/// Matrix values and folder names that a shell, or a flag's own syntax, could take for something else.
const VALUES: [&str; 8] =
    ["plain", "two words", "it's", "a=b,c", "$HOME `x`", "-dash", "é*", "back\\slash"];
const FOLDERS: [&str; 4] = ["s", "my probes", "it's $here", "a/b"];

/// Each of these changes what the configuration below makes, or how that is observed.
const FLAGS: [&[&str]; 5] = [
    &["--workspace", "blue"],
    &["--pass-env", "TF_VAR_extra"],
    &["--no-relay"],
    &["--timeout", "9m"],
    &["--plugin-dir", "my bin"],
];

fn configuration(has_own_build: bool, input: &str) -> String {
    let source =
        if has_own_build { "acme/null\"" } else { "hashicorp/null\", version = \"3.3.0\"" };
    format!(
        r#"terraform {{
          required_providers {{
            null = {{ source = "{source} }}
          }}
        }}
        variable "extra" {{ default = 0 }}
        resource "null_resource" "a" {{
          count    = 1 + var.extra + (terraform.workspace == "blue" ? 2 : 0)
          triggers = {{ input = "{input}" }}
        }}"#
    )
}

/// What a case found: its verdict, and each step's actions and calls with who witnessed them.
fn findings(results: &Json) -> Vec<(Json, Json, Vec<String>)> {
    let of_case = |case: &Json| {
        let mut facts = Vec::new();
        for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
            let entries = ["changes", "calls"].map(|key| step["observation"][key].as_array());
            facts.extend(entries.into_iter().flatten().flatten().map(|entry| {
                let parts = ["address", "action", "operation", "witness"].map(|key| &entry[key]);
                format!("{number} {parts:?}")
            }));
        }
        facts.sort();
        (case["id"].clone(), case["verdict"].clone(), facts)
    };
    results["cases"].as_array().unwrap().iter().map(of_case).collect()
}

/// Returns a sandbox, and the arguments of a `run` or an `upgrade` in it.
fn generate(seed: u64) -> (Sandbox, Vec<String>) {
    let (sandbox, mut random) = (Sandbox::new(), StdRng::seed_from_u64(seed));
    let flags = Vec::from_iter(FLAGS.into_iter().filter(|_| random.random_bool(0.6)).flatten());
    let has_own_build = flags.contains(&&"--plugin-dir");
    let releases = mirror_with_null().join("registry.terraform.io/hashicorp/null/3.3.0");
    let mut files = walkdir::WalkDir::new(releases).into_iter().flatten();
    let null = files.find(|entry| entry.file_name().to_string_lossy().starts_with("terraform-"));
    let launch = format!("exec '{}'", null.unwrap().path().display());
    sandbox.script("my bin/terraform-provider-null", &launch);

    let folder = *FOLDERS.choose(&mut random).unwrap();
    sandbox.write(&format!("{folder}/main.tf"), configuration(has_own_build, "old"));
    let mut arguments = if seed % 3 == 2 {
        commit(&sandbox, ".", ".");
        sandbox.write(&format!("{folder}/main.tf"), configuration(has_own_build, "new"));
        ["upgrade", "--base", "HEAD", folder, "--allow-real"].map(str::to_owned).to_vec()
    } else {
        let values = Vec::from_iter(VALUES.choose_multiple(&mut random, 2));
        let scenario = format!(
            "question = \"Is there one?\"\nmatrix {{ v = {values:?} }}\n\
             step \"a\" {{\n answer {{ condition = length(state) == 1 }}\n}}"
        );
        sandbox.write(&format!("{folder}/it.probe.hcl"), scenario);
        let only = random.random_bool(0.5).then(|| format!("--matrix=v={}", values[1]));
        ["run", folder].map(str::to_owned).into_iter().chain(only).collect()
    };
    arguments.extend(flags.into_iter().map(|&flag| flag.to_owned()));
    (sandbox, arguments)
}

#[test]
fn each_printed_command_gives_the_same_cases_again() {
    for seed in seeds("TFPROBE_COMMAND_SEEDS", 0..6) {
        let (sandbox, arguments) = generate(seed);
        let first = Ended::of(sandbox.command(&arguments).env("TF_VAR_extra", "1"));
        assert!(matches!(first.code, Some(0 | 1)), "seed {seed}: {}", first.text());
        let results = sandbox.results();
        let report = code_blocks(&sandbox.read("tfprobe-report/report.md"), "");
        let run_again = |command: &str| {
            let mut shell = sandbox.through_shell(&command.replacen("tfprobe", "\"$0\"", 1));
            std::fs::remove_dir_all(sandbox.path("tfprobe-report")).unwrap();
            let ended = Ended::of(shell.env("TF_VAR_extra", "1"));
            assert_eq!(ended.code, first.code, "seed {seed}: {command}\n{}", ended.text());
            findings(&sandbox.results())
        };

        let reproduces =
            report.iter().map(|(_, code)| code).filter(|code| code.starts_with("tfprobe "));
        assert!(reproduces.clone().next().is_some(), "seed {seed}: {report:?}");
        for command in reproduces {
            assert_eq!(run_again(command), findings(&results), "seed {seed}: {command}");
        }
        for (case, found) in results["cases"].as_array().unwrap().iter().zip(findings(&results)) {
            let command = case["rerun"].as_str().unwrap();
            assert_eq!(run_again(command), [found], "seed {seed}: {command}");
        }
    }
}
