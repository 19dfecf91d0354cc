//! The examples of docs/testing-your-provider.md, on the example provider with and without its bugs.
//!
//! This program is also that provider, when it is launched as one.

#[path = "../../examples/notes_provider/notes.rs"]
mod notes;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use notes::Bug;
use support::{Ended, Sandbox, code_blocks, repository};
use tfprobe_model::Word;

/// The scenario that catches a bug, its exit status, and the lines that the page shows of its output.
struct Documented {
    scenario: String,
    status: i32,
    lines: Vec<String>,
}

fn page() -> String {
    std::fs::read_to_string(repository().join("docs/testing-your-provider.md")).unwrap()
}

/// A bug has a block of output that is marked with its name, or a row in a table.
fn documented(bug: Bug) -> Documented {
    let page = page();
    if let Some(output) = BTreeMap::from_iter(code_blocks(&page, "text ")).get(bug.word()) {
        let scenario = output.strip_prefix("tests/").unwrap().split('.').next().unwrap().to_owned();
        return Documented { scenario, status: 1, lines: output.lines().map(Into::into).collect() };
    }
    let row = page.lines().find(|line| line.starts_with(&format!("| `{bug}` |"))).unwrap();
    let cells = Vec::from_iter(row.split('|').map(|cell| cell.trim().trim_matches('`')));
    let (scenario, status) = (cells[2].to_owned(), cells[3].parse().unwrap());
    Documented { scenario, status, lines: vec![cells[4].to_owned()] }
}

/// The page's files, the new build in `bin`, and release 1.0.0 in the mirror `releases`.
fn project(bug: Option<Bug>) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, code) in code_blocks(&page(), "hcl ") {
        sandbox.write(&name, code);
    }
    let serve = format!("exec '{}'", std::env::current_exe().unwrap().display());
    let planted = bug.map(|bug| format!("NOTES_BUG={bug} ")).unwrap_or_default();
    sandbox.script("bin/terraform-provider-notes", &format!("{planted}{serve}"));
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let release = format!("releases/registry.terraform.io/acme/notes/1.0.0/{system}_{processor}");
    sandbox
        .script(&format!("{release}/terraform-provider-notes"), &format!("NOTES_SCHEMA=0 {serve}"));
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &str) -> Ended {
    sandbox.tfprobe(&format!("run {arguments} --plugin-dir bin --plugin-dir releases"))
}

fn the_clean_build_passes() {
    let engines = std::env::var("TFPROBE_ENGINES").unwrap_or_else(|_| "tofu@1.11.5".to_owned());
    let flags: String = engines.split([',', ' ']).map(|it| format!(" --engine {it}")).collect();
    let sandbox = project(None);
    run(&sandbox, &format!("tests{flags}")).exits(0);
    let cases = sandbox.results()["cases"].take();
    let passed = cases.as_array().unwrap().iter().filter(|case| case["verdict"] == "pass");
    let mut passed = Vec::from_iter(passed.map(|case| case["scenario"].as_str().unwrap()));
    passed.sort_unstable();
    passed.dedup();
    assert_eq!(passed, ["drift", "import", "lifecycle", "upgrade"]);
}

fn a_planted_bug_is_named(bug: Bug) {
    let Documented { scenario, status, lines } = documented(bug);
    let ended = run(&project(Some(bug)), &format!("tests/{scenario}.probe.hcl")).exits(status);
    lines.iter().fold(ended, |ended, line| ended.says(line));
}

/// An engine's text shows one warning for all that have the same summary.
fn warnings_with_one_summary_are_each_seen() {
    let sandbox = project(None);
    let scenario = r#"question = "Is each warning seen?"
        step "create" {
          inline = <<-EOT
            %{ for name in ["a", "b", "c"] }
            resource "notes_note" "${name}" {
              name   = "${name}"
              colour = "Grey"
            }
            %{ endfor }
          EOT
          expect {
            warning   = "The note c should be Silver"
            condition = length(distinct(diagnostics[*].detail)) == 3
          }
        }
        step "refresh" {
          command = "refresh"
          exec    = ["rm", "-r", "notes/${previous["notes_note.b"].id}"]
          expect { warning = "Someone has deleted" }
        }"#;
    sandbox.write("tests/warnings.probe.hcl", scenario);
    run(&sandbox, "tests/warnings.probe.hcl").exits(0);
}

fn main() -> ExitCode {
    if std::env::var_os("TF_PLUGIN_MAGIC_COOKIE").is_some() {
        notes::serve().unwrap();
        return ExitCode::SUCCESS;
    }
    fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
        Trial::test(name, || {
            test();
            Ok(())
        })
    }
    let mut trials = vec![
        trial("the_clean_build_passes", the_clean_build_passes),
        trial("warnings_with_one_summary_are_each_seen", warnings_with_one_summary_are_each_seen),
    ];
    trials.extend(Bug::ALL.iter().map(|&bug| {
        trial(&format!("a_planted_bug_is_named::{bug}"), move || a_planted_bug_is_named(bug))
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
