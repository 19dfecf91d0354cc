//! What a failed check shows, and the keys that use a step's own values.

use crate::support::Sandbox;

const ONE: &str = r#"
variable "value" { default = "red" }
resource "stub_resource" "a" { value = var.value }
"#;

#[test]
fn a_failed_action_shows_the_attributes_that_differ() {
    let scenario = r#"step "create" {}
        step "change" {
          command   = "plan"
          variables = { value = "Red" }
          expect { others = "no-op" }
        }"#;
    let sandbox = Sandbox::with(ONE, scenario);
    sandbox.tfprobe("run s").exits(1).says(r#"value: "red" → "Red""#);
    assert!(sandbox.read("tfprobe-report/report.md").contains(r#"value: "red" → "Red""#));
}

#[test]
fn a_further_plan_and_a_reimport_leave_no_trace_in_the_case() {
    let scenario = r#"matrix { checks = [true, false] }
        step "create" {
          expect {
            when      = matrix.checks
            converges = true
            reimport "stub_resource.a" {}
          }
        }
        step "again" { command = "plan" }"#;
    let sandbox = Sandbox::with(ONE, scenario);
    sandbox.tfprobe("run s").exits(0);
    let observations = |case: usize| {
        let mut steps = sandbox.results()["cases"][case]["steps"].take();
        Vec::from_iter(steps.as_array_mut().unwrap().iter_mut().map(|step| {
            for call in step["observation"]["calls"].as_array_mut().unwrap() {
                (call["start"], call["end"]) = (0.into(), 0.into());
            }
            step["observation"].take()
        }))
    };
    assert_eq!(observations(0), observations(1));
}

#[test]
fn a_failed_command_shows_both_of_its_streams() {
    let scenario = r#"step "a" {
          exec_after = ["sh", "-c", "echo made $0; echo so $((1 + 1)) >&2; exit 3", state["stub_resource.a"].id]
        }"#;
    let ended = Sandbox::with(ONE, scenario).tfprobe("run s").exits(1);
    ended
        .says("exec_after failed: sh failed (exit status: 3)")
        .says("made resource-1")
        .says("so 2");
}

#[test]
fn no_new_check_shows_a_secret() {
    let configuration = r#"
        resource "stub_resource" "a" { value = sensitive(timestamp()) }
        resource "stub_resource" "b" { value = sensitive(strrev("terces-pot")) }
        output "o" {
          value     = "${stub_resource.b.value}${timestamp()}"
          sensitive = true
        }"#;
    let scenario = r#"step "a" {
          exec_after = ["sh", "-c", "echo $0; exit 1", state["stub_resource.b"].value]
          expect { converges = true }
          expect { condition = state["stub_resource.b"].value == outputs.o }
          expect { condition = tonumber(nonsensitive(state["stub_resource.b"].value)) == 1 }
          expect { condition = state["stub_resource.b"] }
        }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    let ended = sandbox.tfprobe("run s").exits(1).does_not_say("top-secret");
    ended
        .says(r#"value: "(sensitive)" → (known after apply)"#)
        .says(r#"outputs.o = "(sensitive)""#);
    for (path, bytes) in crate::support::snapshot(&sandbox.path("tfprobe-report")) {
        assert!(!String::from_utf8_lossy(&bytes).contains("top-secret"), "{}", path.display());
    }
}

#[test]
fn a_misspelt_condition_in_a_claim_is_an_error_and_refutes_nothing() {
    let scenario = r#"step "a" {
          claim "c" { condition = can(state["stub_resource.a"].setting[0].valeu) }
        }"#;
    let ended = Sandbox::with(ONE, scenario).tfprobe("run s").exits(2);
    ended.says("did you mean `value`?").does_not_say("refuted");
}

#[test]
fn inline_takes_the_place_of_main_tf_alone() {
    let scenario = r#"step "inline" {
          inline = <<-EOT
            resource "stub_resource" "b" { value = "$${local.shared}-${1 + 1}" }
          EOT
          expect { condition = keys(state) == ["stub_resource.b"] }
        }
        step "it holds" {
          expect { state = { "stub_resource.b.value" = "kept-2" } }
        }
        step "until a step names a folder" {
          config = "."
          expect { actions = { "stub_resource.a" = "create", "stub_resource.b" = "delete" } }
        }"#;
    let sandbox = Sandbox::with(ONE, scenario);
    sandbox.write("s/other.tf", r#"locals { shared = "kept" }"#);
    sandbox.tfprobe("run s").exits(0);
}

#[test]
fn a_mistake_that_needs_no_run_is_found_before_one() {
    for (keys, message) in [
        ("expect { condition = stub_resource.a.id == 1 }", "`stub_resource` is not defined"),
        ("expect { condition = lenght(state) == 1 }", "did you mean `length`?"),
        ("expect { condition = outputs.a == matrix.b }", "the matrix has no key `b`"),
        ("expect { condition = outputs.a == unknown }", "`unknown` is no value"),
        (r#"expect { condition = "outputs.a == 1" }"#, "without quotes"),
        (r#"expect { converges = "yes" }"#, "true or false is needed"),
        (r#"expect { error = { matches = "(" } }"#, "this is not a pattern"),
        (r#"expect { error = { matches = "a|" } }"#, "matches the empty text"),
        (r#"expect { warning = { match = "a" } }"#, "did you mean `matches`?"),
        ("expect {\nreimport \"data.a.b\" {}\n}", "managed resource"),
        (r#"exec = [state["a.b"].id]"#, r#"can use previous["ADDRESS"]"#),
        ("command = \"plan\"\nexec_after = [\"true\"]", "this step only plans"),
        ("inline = 1", "a string is needed"),
        ("inline = <<-EOT\n  locals { a = \"${lower(\"\\\"\")}\" }\n  EOT", "as code"),
    ] {
        let sandbox = Sandbox::with(ONE, &format!("step \"a\" {{\n{keys}\n}}"));
        sandbox.tfprobe("list s").exits(2).says(message);
    }
}

#[test]
fn a_file_that_a_condition_reads_counts_in_the_digest() {
    let scenario = r#"step "a" {
          command = "plan"
          expect { condition = planned["stub_resource.a"].value != file("../wanted") }
        }"#;
    let sandbox = Sandbox::with(ONE, scenario);
    let digest = |text| {
        sandbox.write("wanted", text);
        sandbox.tfprobe("run s").exits(0);
        sandbox.results()["scenarios"][0]["digest"].as_str().unwrap().to_owned()
    };
    assert_ne!(digest("a"), digest("b"));
}
