//! `fault` blocks on each kind of provider, and `run --each-fault`.

use crate::support::{Sandbox, baseline, requires};

const TRIGGERED: &str = r#"
variable "release" { default = "1" }
resource "stub_resource" "image" { value = var.release }
resource "stub_resource" "server" {
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [stub_resource.image]
  }
}"#;

#[test]
fn a_fault_meets_its_own_instance_among_exact_twins() {
    let configuration =
        format!("{}resource \"null_resource\" \"twin\" {{ count = 4 }}", requires("null", "3.3.0"));
    let scenario = r#"
    step "create" {
      fault "null_resource.twin[2]" {
        on   = "create"
        with = "partial"
      }
      expect { tainted = ["null_resource.twin[2]"] }
    }
    step "destroy" {
      command = "destroy"
      fault "null_resource.twin[0]" { on = "delete" }
      fault "null_resource.twin[3]" {
        on   = "delete"
        with = "lost-response"
      }
      expect {
        destroyed = ["null_resource.twin[1]", "null_resource.twin[2]", "null_resource.twin[3]"]
        condition = keys(state) == ["null_resource.twin[0]", "null_resource.twin[3]"]
      }
    }"#;
    Sandbox::with(&configuration, scenario).tfprobe("run s").exits(0);
}

#[test]
fn teardown_deletes_what_a_lost_answer_or_a_kill_kept_out_of_the_state() {
    let sandbox = Sandbox::new();
    let outside = sandbox.path("outside");
    let configuration = format!(
        r#"{}variable "name" {{}}
        resource "local_file" "first" {{
          filename = "{outside}/${{var.name}}-first"
          content  = "a"
        }}
        resource "local_file" "second" {{
          filename = "{outside}/${{var.name}}-second"
          content  = local_file.first.id
        }}"#,
        requires("local", "2.9.0"),
        outside = outside.display()
    );
    let scenario = format!(
        r#"question = "?"
        matrix {{ with = ["lost-response", "kill"] }}
        step "create" {{
          variables = {{ name = matrix.with }}
          fault "local_file.second" {{
            on   = "create"
            with = matrix.with
          }}
        }}
        step "it exists" {{
          command = "plan"
          exec    = ["test", "-f", "{}/${{matrix.with}}-second"]
          expect {{ actions = {{ "local_file.second" = "create" }} }}
        }}"#,
        outside.display()
    );
    sandbox.write("s/main.tf", configuration);
    sandbox.write("s/it.probe.hcl", scenario);
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(std::fs::read_dir(&outside).unwrap().count(), 0);
    assert!(sandbox.leftovers().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_simulated_cloud_remembers_what_the_engine_never_heard() {
    let configuration = format!(
        r#"{}variable "wait" {{ default = "1s" }}
        resource "time_sleep" "a" {{ create_duration = var.wait }}"#,
        requires("time", "0.14.0")
    );
    let scenario = r#"simulate = ["time"]
    step "create" {}
    step "lose an update" {
      variables = { wait = "2s" }
      fault "time_sleep.a" {
        on   = "update"
        with = "lost-response"
      }
      expect {
        state     = { "time_sleep.a.create_duration" = "1s" }
        destroyed = []
      }
    }
    step "retry" {
      expect { others = "no-op" }
    }
    step "lose a delete" {
      replace = ["time_sleep.a"]
      fault "time_sleep.a" {
        on   = "delete"
        with = "lost-response"
      }
      expect { destroyed = ["time_sleep.a"] }
    }
    step "retry again" {
      expect { others = "create" }
    }"#;
    Sandbox::with(&configuration, scenario).tfprobe("run s").exits(0);
}

#[test]
fn a_fault_that_never_fires_is_an_error_that_says_why() {
    let configuration = format!("{TRIGGERED}\nresource \"terraform_data\" \"own\" {{}}");
    let scenario = r#"
    matrix { fault = ["stub_resource.imag create", "stub_resource.image update", "terraform_data.own create", "stub_resource.image read"] }
    step "create" {
      fault "stub_resource.imag" {
        when = startswith(matrix.fault, "stub_resource.imag ")
        on   = "create"
      }
      fault "stub_resource.image" {
        when = startswith(matrix.fault, "stub_resource.image")
        on   = split(" ", matrix.fault)[1]
      }
      fault "terraform_data.own" {
        when = startswith(matrix.fault, "terraform_data")
        on   = "create"
      }
    }"#;
    let ended = Sandbox::with(&configuration, scenario).tfprobe("run s").exits(2).says("4 error");
    let ended =
        ended.says("the plan has no such instance").says("did you mean `stub_resource.image`");
    let ended =
        ended.says("its action in the plan is create").says("the engine makes that call to itself");
    ended.says("the fault on the read of stub_resource.image never fired");
}

#[test]
fn another_error_beside_a_fault_still_fails_the_case() {
    let configuration = r#"
    resource "stub_resource" "a" { name = "a" }
    resource "stub_resource" "b" {
      name    = "b"
      fail_on = ["create"]
    }"#;
    let scenario =
        "step \"create\" {\nfault \"stub_resource.a\" { on = \"create\" }\n}\nstep \"next\" {}";
    Sandbox::with(configuration, scenario).tfprobe("run s").exits(1).says("Scripted failure");
}

#[test]
fn each_fault_finds_a_lost_trigger_and_writes_a_scenario_that_fails_until_it_is_mended() {
    let scenario = r#"
    matrix { release = ["2", "other"] }
    step "create" {}
    step "release" {
      variables = { release = matrix.release }
      expect {
        when    = matrix.release == "other"
        others  = "no-op"
      }
      expect { always_present = ["stub_resource.server"] }
    }"#;
    let sandbox = Sandbox::with(TRIGGERED, scenario);
    let ended = sandbox.tfprobe("run . --matrix release=2 --each-fault").exits(1);
    let ended = ended
        .says("if the create of stub_resource.server fails")
        .says("never replaces stub_resource.server");
    ended.says("5 calls, of which 1 ended otherwise");
    let results = sandbox.results();
    let trials = results["cases"][0]["steps"][1]["fault_trials"].as_array().unwrap();
    let trial = trials.iter().find(|trial| trial["findings"].is_array()).unwrap();
    assert_eq!(trial["findings"][0]["kind"], "missed-replacement");

    let written = format!("run tfprobe-report/{} --out again", trial["scenario"].as_str().unwrap());
    sandbox.tfprobe(&written).exits(1).says("stub_resource.server was not deleted");
    sandbox.tfprobe("list .").exits(0).does_not_say("fault-scenarios");
    sandbox.write(
        "s/main.tf",
        TRIGGERED.replace("lifecycle {", "force_value = var.release\nlifecycle {"),
    );
    sandbox.tfprobe(&written).exits(0);
}

/// Each plan replaces `stub_resource.stamped`, so a retry does so once more. The provisioner rules a
/// checkpoint out, so each trial runs the case again.
#[test]
fn each_fault_reports_what_only_a_retry_destroys_and_a_retry_that_fails() {
    let configuration = r#"
    resource "terraform_data" "hook" {
      provisioner "local-exec" { command = "true" }
    }
    resource "stub_resource" "stamped" {
      force_value = uuid()
      lifecycle { prevent_destroy = false }
    }
    resource "stub_resource" "last" {
      name       = "last"
      depends_on = [stub_resource.stamped]
    }"#;
    let sandbox = Sandbox::with(configuration, "step \"create\" {}");
    let ended =
        sandbox.tfprobe("run s --each-fault").exits(1).says("2 calls, of which 1 ended otherwise");
    let ended = ended.says("stub_resource.stamped is destroyed, which the undisturbed step spares");
    ended.says("cannot fail the calls for terraform_data.hook");

    sandbox.write("s/main.tf", configuration.replace("false", "true"));
    sandbox.tfprobe("run s --each-fault").exits(1).says("the retry fails too: plan failed");
}

#[test]
fn each_fault_does_not_pass_a_case_in_which_it_could_fail_nothing() {
    let sandbox = Sandbox::with("resource \"terraform_data\" \"a\" {}", "step \"create\" {}");
    sandbox
        .tfprobe("run s --each-fault")
        .exits(3)
        .says("cannot fail the calls for terraform_data.a");
}

#[test]
fn evidence_tells_what_a_failed_apply_did_from_what_it_planned() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "doc.md",
        "<!-- tfprobe:evidence scenario=successor-fails -->\n<!-- tfprobe:end -->\n",
    );
    sandbox.tfprobe(&format!("evidence doc.md --results {}", baseline().display()));
    let text = sandbox.read("doc.md");
    assert!(
        text.contains("| destroyed | nothing (planned: stub_resource.certificate) |"),
        "{text}"
    );
}

#[test]
fn nothing_is_true_of_a_case_that_never_reached_it() {
    let configuration =
        "variable \"fail\" {}\nresource \"stub_resource\" \"disk\" { fail_on = var.fail }";
    let scenario = r#"
    matrix { fault = ["none", "ready"] }
    step "create" {
      may_fail  = true
      variables = { fail = matrix.fault == "none" ? [] : [matrix.fault] }
    }
    step "retry" {
      command = "plan"
      answer { destroys_only = [] }
      claim "kept" { destroys_only = [] }
      claim "lost" { others = "replace" }
    }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    let ended = sandbox.tfprobe("run s").exits(0).says("UNSURE     kept");
    ended.says("Cannot tell: yes in 1 case, but 1 never reached the answer.");
    for (cited, code) in [
        ("scenario=it answer=yes", 1),
        ("claim=kept verdict=confirmed", 1),
        ("claim=lost verdict=refuted", 1),
        ("scenario=it matrix.fault=ready answer=yes", 1),
        ("scenario=it matrix.fault=none answer=yes", 0),
        ("claim=lost matrix.fault=none verdict=refuted", 0),
    ] {
        sandbox.write("doc.md", format!("So. <!-- tfprobe:cite {cited} -->\n"));
        sandbox.tfprobe("evidence --check doc.md").exits(code);
    }
}
