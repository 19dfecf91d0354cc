//! Real providers behind the relay: their journal, their processes, and the choice of their builds.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value as Json, json};

use crate::support::{
    Ended, Running, Sandbox, cache, eventually, is_running, mirror_with_null, repository, requires,
};

const NULL: &str = "resource \"null_resource\" \"a\" {}";
const PLAN: &str = "step \"a\" { command = \"plan\" }";

fn null_program() -> PathBuf {
    let release = "registry.terraform.io/hashicorp/null/3.3.0";
    let find = |mirror: PathBuf| {
        let files = walkdir::WalkDir::new(mirror.join(release)).into_iter().flatten();
        let mut paths = files.map(walkdir::DirEntry::into_path);
        paths.find(|it| it.to_string_lossy().contains("/terraform-provider-null"))
    };
    find(cache().join("providers")).or_else(|| find(mirror_with_null())).unwrap()
}

/// `built/terraform-provider-null`, which adds its process id to `pids` and then does `then`.
fn build(sandbox: &Sandbox, then: &str) {
    let (pids, real) = (sandbox.write("pids", ""), null_program());
    let script = format!("real='{}'\necho $$ >> '{}'\n{then}", real.display(), pids.display());
    sandbox.script("built/terraform-provider-null", &script);
}

fn no_provider_runs(sandbox: &Sandbox) -> bool {
    let pids = sandbox.read("pids");
    !pids.is_empty() && !pids.lines().any(is_running)
}

/// The step's calls that are not refreshes that went well, sorted.
fn calls(sandbox: &Sandbox, step: usize) -> Vec<String> {
    let results = sandbox.results();
    let all = results["cases"][0]["steps"][step]["observation"]["calls"].as_array().unwrap();
    let words = |it: &Json| {
        let failed = if it["failed"] == true { " failed" } else { "" };
        format!("{} {} {}{failed}", it["operation"], it["address"], it["witness"]).replace('"', "")
    };
    let mut calls = Vec::from_iter(all.iter().map(words));
    calls.retain(|it| !it.starts_with("read ") || it.contains("data.") || it.ends_with("failed"));
    calls.sort();
    calls
}

/// The two files are exact twins with one id, and the second `time_sleep` update changes nothing.
#[test]
fn each_call_gets_its_address_and_the_behaviour_is_the_same_without_the_relay() {
    let configuration = r#"
        variable "v" { default = 1 }
        resource "local_file" "twin" {
          count    = 2
          filename = "twin"
          content  = "same"
        }
        data "local_file" "twin" { filename = local_file.twin[0].filename }
        resource "terraform_data" "pause" {
          input            = "1ms"
          triggers_replace = var.v
        }
        resource "time_sleep" "same" { create_duration = terraform_data.pause.output }
        resource "time_sleep" "other" { create_duration = "${var.v}ms" }
        resource "time_static" "adopted" { triggers = {} }
        resource "local_file" "impossible" {
          count      = var.v == 3 ? 1 : 0
          filename   = "twin/below-a-file"
          content    = ""
        }"#;
    let scenario = r#"
        step "create" {
          import = { "time_static.adopted" = "2020-02-12T06:36:13Z" }
          expect { order = ["create local_file.twin[0]", "read data.local_file.twin"] }
        }
        step "update" { variables = { v = 2 } }
        step "fail" {
          variables = { v = 3 }
          target    = ["local_file.impossible"]
          expect { error = "directory" }
        }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox.wrap_engine("init) exit 9 ;;");
    sandbox.tfprobe("run s --engine ./engine").exits(0);
    assert_eq!(
        calls(&sandbox, 0),
        [
            "create local_file.twin[0] journal",
            "create local_file.twin[1] journal",
            "create terraform_data.pause engine",
            "create time_sleep.other journal",
            "create time_sleep.same journal",
            "import time_static.adopted journal",
            "read data.local_file.twin journal",
        ]
    );
    let mut updates = calls(&sandbox, 1);
    updates.retain(|it| it.starts_with("update"));
    assert_eq!(updates, ["update time_sleep.other journal"]);
    assert!(sandbox.read("tfprobe-report/results.json").contains("\"elided\""));
    assert!(calls(&sandbox, 2).contains(&"create local_file.impossible[0] journal failed".into()));

    sandbox.tfprobe("run s --no-relay --out direct").exits(0);
    let direct = sandbox.read("direct/results.json");
    assert!(direct.contains(" --no-relay") && !direct.contains("\"journal\""));
    sandbox.tfprobe("diff direct tfprobe-report").exits(0).says("No behaviour changed");

    // Results from before the relay have neither builds nor this elision.
    let mut older = sandbox.json("direct/results.json");
    for step in older["cases"][0]["steps"].as_array_mut().unwrap() {
        for change in step["observation"]["changes"].as_array_mut().unwrap() {
            change["elided"] = false.into();
        }
    }
    sandbox.write("older.json", older.to_string());
    sandbox.tfprobe("diff older.json tfprobe-report").exits(1).says("elided");
    for step in older["cases"][0]["steps"].as_array_mut().unwrap() {
        step["providers"] = json!({});
    }
    sandbox.write("older.json", older.to_string());
    sandbox.tfprobe("diff older.json tfprobe-report").exits(0);
}

#[test]
fn an_apply_that_never_reached_the_provider_is_an_error() {
    let sandbox = Sandbox::with(&(requires("null", "3.3.0") + NULL), "step \"a\" {}");
    sandbox.wrap_engine(r#"apply) echo '{"type":"version"}' ;;"#);
    sandbox
        .tfprobe("run s --engine ./engine")
        .exits(2)
        .says("the plan has 1 create for null_resource, but its provider got 0")
        .says("none was for null_resource.a");
}

#[test]
fn each_alias_gets_a_process_in_the_working_copy_and_none_outlives_the_case() {
    let alive = r#"for pid in $(cat \"$PIDS\"); do kill -0 $pid && echo $pid; done > \"$PIDS.alive\"; true"#;
    let configuration = format!(
        r#"provider "null" {{ alias = "other" }}
        resource "null_resource" "a" {{ provider = null.other }}
        resource "null_resource" "b" {{
          depends_on = [null_resource.a]
          provisioner "local-exec" {{ command = "{alive}" }}
        }}"#
    );
    let sandbox = Sandbox::with(&configuration, "step \"a\" {}");
    build(&sandbox, r#"test -f main.tf && test -n "$PIDS" && test -z "$HIDDEN" && exec "$real""#);
    let mut command = sandbox.command("run s --plugin-dir built --pass-env PIDS".split(' '));
    Ended::of(command.env("PIDS", sandbox.path("pids")).env("HIDDEN", "1")).exits(0);
    assert_eq!(sandbox.read("pids.alive").lines().count(), 2);
    assert!(no_provider_runs(&sandbox) && sandbox.leftovers().is_empty());
}

#[test]
fn a_provider_that_does_not_start_is_an_error_that_says_why_and_is_ended() {
    let sandbox = Sandbox::with(NULL, "step \"a\" { may_fail = true }");
    for (script, flag, message) in [
        ("echo 'no licence' >&2; exit 3", "", "it ended with exit status: 3"),
        ("echo 'starting up'; exec sleep 600", "", "\"starting up\" is not the first line"),
        ("exec sleep 600", " --timeout 1", "timed out after 1s"),
    ] {
        build(&sandbox, script);
        let ended = sandbox.tfprobe(&format!("run s --plugin-dir built{flag}"));
        ended.exits(2).says("the provider hashicorp/null").says(message);
        assert!(no_provider_runs(&sandbox));
    }
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        build(&sandbox, "exec sleep 600");
        let mut run = Running::start(&mut sandbox.command(["run", "s", "--plugin-dir", "built"]));
        eventually("the launch", || !sandbox.read("pids").is_empty());
        // The watchdog hears of a process a moment after it has started.
        std::thread::sleep(std::time::Duration::from_millis(300));
        run.end(signal);
        eventually("the provider's end", || no_provider_runs(&sandbox));
    }
}

#[test]
fn steps_choose_a_release_and_then_a_build_and_each_is_recorded() {
    let scenario = r#"
        step "released" { providers = { null = "3.2.4" } }
        step "mine" {
          providers = { "hashicorp/null" = "../built/terraform-provider-null" }
          command   = "plan"
          answer { others = "no-op" }
        }"#;
    let sandbox = Sandbox::with(&(requires("null", "3.3.0") + NULL), scenario);
    build(&sandbox, "exec \"$real\"");
    let sum = |bytes: Vec<u8>| hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes));
    let mine = sum(sandbox.read("built/terraform-provider-null").into());
    for flag in [" --no-relay", ""] {
        sandbox.tfprobe(&format!("run s --plugin-dir built{flag}")).exits(0);
        let case = &sandbox.results()["cases"][0];
        let build = |step: usize| &case["steps"][step]["providers"]["hashicorp/null"];
        assert_eq!((&build(0)["version"], &build(0)["path"]), (&json!("3.2.4"), &Json::Null));
        assert_eq!(*build(1), json!({ "sha256": mine, "path": "built/terraform-provider-null" }));
        assert_eq!(case["providers"], Json::Null);
    }
    let local = format!("local build built/terraform-provider-null (sha256 {})", &mine[..12]);
    assert!(sandbox.read("tfprobe-report/report.md").contains(&local));

    let rerun = sandbox.results()["cases"][0]["rerun"].as_str().unwrap().replace("tfprobe ", "");
    assert!(rerun.contains(" --ran-with 1:hashicorp/null=3.2.4@"), "{rerun}");
    assert!(rerun.ends_with(&format!("2:hashicorp/null=local@{}", &mine[..12])), "{rerun}");
    sandbox.write("doc.md", "Yes. <!-- tfprobe:cite scenario=it answer=yes -->");
    let check = || sandbox.tfprobe("evidence doc.md --check --results tfprobe-report");
    check().exits(0);
    build(&sandbox, "exec \"$real\" # changed");
    check().exits(1).says("the provider built/terraform-provider-null changed");
    sandbox.tfprobe(&rerun).exits(0).says("which is not the build of --ran-with 2:");
}

#[test]
fn a_bare_binary_may_not_stand_for_two_pinned_versions() {
    let steps = format!("{PLAN}\nstep \"b\" {{\ncommand = \"plan\"\nconfig = \"new\"\n}}");
    let sandbox = Sandbox::with(&(requires("null", "1.0.0") + NULL), &steps);
    build(&sandbox, "exec \"$real\"");
    sandbox.write("s/new/main.tf", requires("null", "2.0.0") + NULL);
    sandbox
        .tfprobe("run s --plugin-dir built")
        .exits(2)
        .says("would stand for both hashicorp/null = 1.0.0 and = 2.0.0")
        .says("providers = { null = \"1.0.0\" }");
    sandbox.write("s/new/main.tf", requires("null", "~> 1.0") + NULL);
    sandbox.tfprobe("run s --plugin-dir built").exits(0);
    assert!(!sandbox.read("tfprobe-report/results.json").contains("\"1.0.0\""));
}

#[test]
fn a_wrong_choice_is_named() {
    for (choice, message) in [
        ("nul = \"3.3.0\"", "did you mean `null`?"),
        ("null = \"~> 3.1\"", "is neither a release nor a path"),
        ("null = \"./missing\"", "build the provider first"),
    ] {
        let sandbox = Sandbox::with(NULL, &format!("step \"a\" {{ providers = {{ {choice} }} }}"));
        sandbox.tfprobe("run s").exits(2).says(message);
    }
}

/// The file is real, so it has to go, and only the first build can delete it.
#[test]
fn teardown_goes_back_to_the_build_that_made_the_objects() {
    let sandbox =
        Sandbox::with("", "step \"a\" {}\nstep \"b\" { providers = { local = \"../broken\" } }");
    let file = sandbox.path("made");
    sandbox.write(
        "s/main.tf",
        format!("resource \"local_file\" \"a\" {{\nfilename = {file:?}\ncontent = \"\"\n}}"),
    );
    sandbox.script("broken", "exit 1");
    sandbox.tfprobe("run s").exits(2).says("step \"b\"").does_not_say("not everything");
    assert!(!file.exists());
}

struct Debugged(Child);

impl Drop for Debugged {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn an_attached_provider_may_be_paused_past_the_timeout_and_is_never_ended() {
    let sandbox = Sandbox::with(NULL, "matrix { n = [1, 2] }\nstep \"a\" {}");
    let mut provider = Command::new(null_program());
    provider.arg("-debug").env("TMPDIR", sandbox.path("")).stderr(Stdio::null());
    let mut provider = Debugged(provider.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(provider.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let printed = lines.find(|line| line.contains("TF_REATTACH_PROVIDERS=")).unwrap();
    let pid = Pid::from_raw(provider.0.id().cast_signed());

    kill(pid, Signal::SIGSTOP).unwrap();
    let attached = || sandbox.command(["run", "s", "--timeout", "1", "--attach", &printed]);
    let mut run = Running::start(&mut attached());
    std::thread::sleep(std::time::Duration::from_secs(3));
    kill(pid, Signal::SIGCONT).unwrap();
    run.wait().exits(0).says("2 pass");
    assert_eq!(calls(&sandbox, 0), ["create null_resource.a journal"]);
    let builds = &sandbox.results()["cases"][1]["steps"][0]["providers"];
    assert_eq!(*builds, json!({ "hashicorp/null": { "attached": true } }));
    assert!(provider.0.try_wait().unwrap().is_none());

    drop(provider);
    Ended::of(&mut attached()).exits(2).says("does not listen at");
}

#[test]
fn logs_are_written_for_the_asking_and_hold_no_secret() {
    let secret = "correct-horse-battery";
    let configuration =
        format!("variable \"token\" {{\nsensitive = true\ndefault = \"{secret}\"\n}}\n{NULL}");
    let sandbox = Sandbox::with(&configuration, PLAN);
    build(&sandbox, &format!("echo 'the token is {secret}' >&2; exec \"$real\""));
    sandbox.tfprobe("run s --plugin-dir built").exits(0);
    assert!(!sandbox.path("tfprobe-report/logs").exists());
    sandbox.tfprobe("run s --plugin-dir built --logs=trace").exits(0).says("tfprobe-report/logs");
    let log = |name| sandbox.read(&format!("tfprobe-report/logs/it@tofu-1.11.5/{name}.log"));
    let (engine, provider) = (log("engine"), log("provider-hashicorp-null"));
    assert!(engine.contains("==== step \"a\"") && engine.contains("[TRACE]"));
    assert!(
        provider.contains("the token is (sensitive)") && provider.contains("PlanResourceChange")
    );
    assert!(!engine.contains(secret) && !provider.contains(secret));
}

#[test]
fn a_declared_variable_gets_the_path_of_the_cases_kubeconfig() {
    let configuration = r#"
        variable "kubeconfig" {}
        variable "namespace" {}
        output "is_ours" {
          value = yamldecode(file(var.kubeconfig)).contexts[0].context.namespace == var.namespace
        }"#;
    let scenario = "cluster = true\nstep \"a\" {\nexpect { outputs = { is_ours = true } }\n}";
    Sandbox::with(configuration, scenario).tfprobe("run s --cluster native").exits(0);
}

/// `TFPROBE_RELAY_PATHS` names suites or scenarios to take in place of all.
#[test]
#[ignore = "it runs every built-in suite"]
fn every_built_in_suite_behaves_the_same_without_the_relay() {
    let folders = repository().join("scenarios").read_dir().unwrap().map(Result::unwrap);
    let suites = folders.filter(|it| it.path().is_dir() && it.file_name() != "src");
    let suites = Vec::from_iter(suites.map(|it| it.file_name().into_string().unwrap()));
    let paths = std::env::var("TFPROBE_RELAY_PATHS").unwrap_or_else(|_| suites.join(" "));
    let engines = std::env::var("TFPROBE_ENGINES").unwrap_or_else(|_| "tofu".to_owned());
    let flags = format!("--cluster native --engine {}", engines.replace(',', " --engine "));
    let sandbox = Sandbox::new();
    sandbox.tfprobe(&format!("run {paths} {flags}")).exits(0);

    // A scenario with no real provider runs the very same code either way.
    let results = sandbox.results();
    let all = |key: &str| results[key].as_array().unwrap().iter();
    let has_real = |scenario: &&Json| {
        all("cases").any(|it| it["scenario"] == scenario["name"] && it["providers"].is_object())
    };
    let real = all("scenarios").filter(has_real).map(|it| it["argument"].as_str().unwrap());
    let real = Vec::from_iter(real).join(" ");
    sandbox.tfprobe(&format!("run {real} {flags} --no-relay --out direct")).exits(0);
    let compared = sandbox.tfprobe("diff tfprobe-report direct").exits(0);
    println!("{}", compared.says("No behaviour changed").stdout);
}
