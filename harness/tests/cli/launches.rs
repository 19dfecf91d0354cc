//! The launches that a case saves change nothing in its result.

use serde_json::Value as Json;

use crate::support::{Sandbox, TWO_RESOURCES, mirror_with_null, requires};

/// Runs the scenario, and returns how often the engine was launched for each of these commands.
fn launches<const N: usize>(sandbox: &Sandbox, flags: &str, commands: [&str; N]) -> [usize; N] {
    let log = sandbox.write("launched", "");
    sandbox.wrap_engine(&format!("*) echo \"$1\" >>'{}'; exec \"$real\" \"$@\" ;;", log.display()));
    sandbox.tfprobe(format!("run s --engine ./engine {flags}").trim()).exits(0);
    let launched = sandbox.read("launched");
    commands.map(|command| launched.lines().filter(|line| *line == command).count())
}

/// Each case's steps, without the moments and the order of its calls.
fn steps(sandbox: &Sandbox) -> Vec<Json> {
    let mut cases = sandbox.results()["cases"].as_array().unwrap().clone();
    for step in cases.iter_mut().flat_map(|case| case["steps"].as_array_mut().unwrap()) {
        let describe = |call: &Json| format!("{} {}", call["operation"], call["address"]);
        let calls = step["observation"]["calls"].as_array().unwrap();
        let mut calls = Vec::from_iter(calls.iter().map(describe));
        calls.sort();
        step["observation"]["calls"] = calls.into();
    }
    cases.into_iter().map(|case| case["steps"].clone()).collect()
}

const EVENTS: &str = r#"
matrix { event = ["taint", "drift", "nothing"] }
step "create" {}
step "plan" { command = "plan" }
step "disturb" {
  taint = matrix.event == "taint" ? ["stub_resource.wait"] : []
  drift "stub_resource.wait" {
    when   = matrix.event == "drift"
    delete = true
  }
  expect { actions = { "stub_resource.db" = matrix.event == "nothing" ? "no-op" : "replace" } }
}"#;

#[test]
fn cases_that_start_alike_run_those_steps_once_and_end_as_they_do_alone() {
    let sandbox = Sandbox::with(TWO_RESOURCES, EVENTS);
    assert_eq!(launches(&sandbox, "", ["plan", "apply"]), [2 + 3, 1 + 3]);
    let together = steps(&sandbox);
    for (event, together) in ["taint", "drift", "nothing"].into_iter().zip(together) {
        assert_eq!(launches(&sandbox, &format!("--matrix event={event}"), ["apply"]), [2]);
        assert_eq!(steps(&sandbox), [together], "{event}");
    }
}

#[test]
fn a_step_is_not_shared_if_its_result_could_differ() {
    let in_its_folder = "resource \"terraform_data\" \"a\" { triggers_replace = md5(path.cwd) }";
    let with_effects = "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"true\" }\n}";
    let with_a_variable = "variable \"v\" {}\nresource \"terraform_data\" \"a\" { input = var.v }";
    for (configuration, settings, first) in [
        (in_its_folder, "", ""),
        (with_effects, "", ""),
        (with_a_variable, "", "variables = { v = matrix.n }"),
        (TWO_RESOURCES, "racy = true", ""),
        (TWO_RESOURCES, "", "exec = [\"true\"]"),
    ] {
        let scenario = format!(
            "{settings}\nmatrix {{ n = [1, 2] }}\nstep \"a\" {{ {first} }}\n\
             step \"b\" {{\n command = \"plan\"\n expect {{ others = \"no-op\" }}\n}}"
        );
        let sandbox = Sandbox::with(configuration, &scenario);
        assert_eq!(launches(&sandbox, "", ["apply"]), [2], "{configuration}{scenario}");
    }
}

#[test]
fn a_secret_of_a_shared_step_is_hidden_in_every_case() {
    let configuration = r#"
        resource "stub_resource" "a" { value = sensitive(upper("hush-hush-1234")) }
        resource "stub_resource" "b" { value = nonsensitive(stub_resource.a.value) }"#;
    let scenario = "matrix { n = [1, 2, 3] }\nstep \"a\" {}\nstep \"b\" { exec = [\"true\"] }";
    let sandbox = Sandbox::with(configuration, scenario);
    assert_eq!(launches(&sandbox, "", ["apply"]), [1 + 3]);
    assert!(!sandbox.read("tfprobe-report/results.json").contains("HUSH-HUSH"));
}

#[test]
fn a_taint_without_a_launch_is_the_engines_own() {
    let configuration = "resource \"stub_resource\" \"a\" { for_each = toset([\"0\", \"k\"]) }";
    let tainting = |address: &str, more: &str| {
        let scenario =
            format!("step \"a\" {{}}\nstep \"b\" {{\n taint = [{address:?}]\n {more}\n}}");
        Sandbox::with(configuration, &scenario)
    };
    // The engine is asked whenever the step has a configuration that it has not applied.
    let seen = [("", 0), ("config = \".\"", 1)].map(|(more, expected)| {
        let sandbox = tainting("stub_resource.a[\"k\"]", more);
        assert_eq!(launches(&sandbox, "", ["taint"]), [expected]);
        let changes = steps(&sandbox)[0][1]["observation"]["changes"].clone();
        [0, 1].map(|at| (changes[at]["action"].clone(), changes[at]["reason"].clone()))
    });
    assert_eq!(seen[0], seen[1]);
    assert_eq!(seen[0][1].1, "replace_because_tainted");
    tainting("stub_resource.a[0]", "").tfprobe("run s").exits(1).says("No such resource instance");
}

#[test]
fn a_release_that_remembers_nothing_is_started_once_for_a_case() {
    mirror_with_null();
    let configuration = requires("null", "3.3.0") + "resource \"null_resource\" \"a\" {}";
    let sandbox = Sandbox::with(&configuration, "step \"a\" {}\nstep \"b\" {}");
    let mut command = sandbox.command(["run", "s"]);
    let ended = crate::support::Ended::of(command.env("TFPROBE_LOG", "debug")).exits(0);
    let is_the_provider = |line: &&str| line.contains("launched") && line.contains("provider-null");
    assert_eq!(ended.stderr.lines().filter(is_the_provider).count(), 1, "{}", ended.stderr);
}
