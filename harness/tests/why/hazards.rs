//! Each kind of hazard is named, reaches the gate and the verdict, and ends with its remedy.

use serde_json::{Value as Json, json};

use crate::project::{Project, TOFU, list, text};
use crate::support::{Ended, Sandbox, commit, requires};

const POOL: &str = r#"resource "terraform_data" "pool" {
  input = terraform_data.network.id
  lifecycle { create_before_destroy = true }
}
"#;

fn network(version: &str) -> String {
    format!("resource \"terraform_data\" \"network\" {{ triggers_replace = {version:?} }}\n")
}

/// Each hazard as `KIND ADDRESS`.
fn hazards(changes: &Json) -> Vec<String> {
    let all = list(changes).iter().flat_map(|change| list(&change["hazards"]));
    all.map(|hazard| format!("{} {}", text(&hazard["kind"]), text(&hazard["address"]))).collect()
}

/// A repository whose commit has `old`, and whose working tree has that with these replacements.
fn edited(old: &str, edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("r/main.tf", old);
    commit(&sandbox, "r", ".");
    edit(&sandbox, edits);
    sandbox
}

fn edit(sandbox: &Sandbox, edits: &[(&str, &str)]) {
    for (old, new) in edits {
        let source = sandbox.read("r/main.tf");
        assert!(source.contains(old), "{old}");
        sandbox.write("r/main.tf", source.replace(old, new));
    }
}

fn upgrade(sandbox: &Sandbox, flags: &str) -> Ended {
    sandbox.tfprobe(format!("upgrade --from HEAD r {flags}").trim_end())
}

fn on_aws(source: &str) -> String {
    format!("{}provider \"aws\" {{ region = \"us-east-1\" }}\n{source}", requires("aws", "6.46.0"))
}

#[test]
fn a_cycle_passes_no_gate_and_two_applies_get_round_it() {
    let project = Project::applied(TOFU, &[("main.tf", &(network("v1") + POOL))]);
    project.sandbox.write("main.tf", network("v2"));
    project.run("plan -out=plan").exits(1).says("Cycle");
    assert_eq!(hazards(&project.answer("plan")["changes"]), ["cycle terraform_data.pool"]);
    let allowing = "plan --allow terraform_data.* --fail-on";
    project.why(&format!("{allowing} replace,delete")).exits(2).says("the plan has a cycle").says(
        "deleting terraform_data.pool waits for creating terraform_data.network, which waits for deleting terraform_data.network",
    );
    project
        .why(&format!("{allowing} hazard"))
        .exits(1)
        .says("first only the change to terraform_data.pool");
    project
        .why("plan --fail-on hazard --allow cycle:terraform_data.pool")
        .exits(2)
        .says("cannot be allowed");
    project.sandbox.write("plan.json", project.run("show -json plan").exits(0).stdout);
    project
        .why("plan.json")
        .exits(0)
        .says("if it was applied with create_before_destroy, the plan has a cycle");

    for version in ["v1", "v2"] {
        project.sandbox.write("main.tf", network(version));
        project.run("apply -auto-approve").exits(0);
    }
}

#[test]
fn an_upgrade_with_a_cycle_is_not_safe_whatever_is_allowed() {
    let sandbox = edited(&(network("v1") + POOL), &[(POOL, ""), ("v1", "v2")]);
    for engine in [TOFU, "terraform@1.5.7"] {
        upgrade(&sandbox, &format!("--allow terraform_data.* --engine {engine}"))
            .exits(1)
            .says("NOT SAFE")
            .says("HAZARD cycle")
            .says("terraform_data.pool was removed");
    }
}

#[test]
fn a_deletion_before_the_update_that_lets_go_is_named_until_they_are_applied_in_turn() {
    let (group, firewall) = (
        "resource \"terraform_data\" \"group\" {}\n",
        "resource \"terraform_data\" \"firewall\" { input = [] }\n",
    );
    let project = Project::applied(
        TOFU,
        &[("main.tf", &(firewall.replace("[]", "[terraform_data.group.id]") + group))],
    );
    project.sandbox.write("main.tf", firewall);
    project.plan("");
    assert_eq!(
        hazards(&project.answer("plan")["changes"]),
        ["deleted-while-used terraform_data.firewall"]
    );
    project
        .why("plan --fail-on hazard --allow terraform_data.group")
        .exits(1)
        .says("first this update");
    project
        .why("plan --fail-on hazard --allow deleted-while-used:terraform_data.firewall")
        .exits(0)
        .says("1 allowed");
    project
        .why("plan terraform_data.firewall --markdown")
        .exits(0)
        .says("**POSSIBLE HAZARD deleted-while-used");

    project.sandbox.write("main.tf", format!("{firewall}{group}"));
    project.run("apply -auto-approve").exits(0);
    project.sandbox.write("main.tf", firewall);
    project.plan("");
    project.why("plan --fail-on hazard").exits(0);
}

#[test]
fn a_record_is_absent_until_what_it_waits_for_is_done() {
    let source = r#"resource "stub_resource" "legacy" {}
resource "stub_resource" "record" { force_value = stub_resource.legacy.id }
"#;
    let project = Project::applied(TOFU, &[("main.tf", source)]);
    project.edit("main.tf", "legacy", "database");
    project.plan("");
    let said = project.why("plan").exits(0).says("stub_resource.record is absent until ").stdout;
    assert!(
        said.contains("stub_resource.database") && said.contains("stub_resource.legacy"),
        "{said}"
    );
    let answer = project.answer("plan stub_resource.record");
    let until = list(&answer["changes"][0]["absent"]["until"]);
    assert!(
        until.contains(&json!({ "address": "stub_resource.legacy", "action": "delete" })),
        "{until:?}"
    );
}

#[test]
fn the_rehearsal_shows_that_a_file_made_first_is_gone_and_that_a_new_name_keeps_it() {
    let source = requires("local", "2.9.0")
        + r#"resource "local_file" "settings" {
  filename = "${path.module}/settings.txt"
  content  = "one"
}
resource "terraform_data" "reader" {
  input = local_file.settings.filename
  lifecycle { create_before_destroy = true }
}
"#;
    let sandbox = edited(&source, &[("\"one\"", "\"two\"")]);
    upgrade(&sandbox, "--allow local_file.settings")
        .exits(1)
        .says("\n  HAZARD same-name  local_file.settings  filename = \"./settings.txt\"")
        .says("inherits create_before_destroy from terraform_data.reader (main.tf:12)");
    upgrade(&sandbox, "--allow local_file.settings --allow same-name:local_file.settings").exits(0);
    edit(&sandbox, &[("settings.txt", "settings2.txt")]);
    upgrade(&sandbox, "--allow local_file.settings").exits(0);
}

#[test]
fn an_apply_that_fails_or_leaves_a_replacement_is_not_safe() {
    let source = r#"resource "terraform_data" "size" { input = 1 }
resource "terraform_data" "disk" {
  input = terraform_data.size.output
  lifecycle {
    precondition {
      condition     = terraform_data.size.output < 5
      error_message = "The disk is too large."
    }
  }
}
"#;
    let sandbox = edited(source, &[("input = 1", "input = 9")]);
    upgrade(&sandbox, "")
        .exits(1)
        .says("NOT SAFE")
        .says("the apply fails at main.tf:6")
        .says("too large");
    edit(
        &sandbox,
        &[(
            "input = 9 }",
            "input = 1 }\nresource \"terraform_data\" \"clock\" { triggers_replace = timestamp() }",
        )],
    );
    upgrade(&sandbox, "")
        .exits(1)
        .says("HAZARD replaced-later  terraform_data.clock")
        .says("the apply succeeds");
    upgrade(&sandbox, "--allow terraform_data.clock").exits(0);
}

#[test]
fn an_update_that_turns_into_a_replacement_is_traced_to_the_edit_and_a_known_value_ends_it() {
    let source = on_aws(
        r#"variable "release" { default = "one" }
resource "terraform_data" "release" { input = var.release }
resource "aws_instance" "app" {
  ami                         = "ami-12c6146b"
  instance_type               = "t3.micro"
  user_data_base64            = base64encode("run ${terraform_data.release.output}")
  user_data_replace_on_change = true
}
"#,
    );
    let sandbox = edited(&source, &[("\"one\"", "\"two\"")]);
    upgrade(&sandbox, "")
        .exits(1)
        .says("\n  HAZARD replaced-later  aws_instance.app")
        .says("main.tf:7 was edited");
    sandbox
        .tfprobe("impact r --only var.release")
        .exits(0)
        .says("may have the hazard replaced-later for aws_instance.app");
    edit(&sandbox, &[("release.output", "release.input")]);
    upgrade(&sandbox, "--allow aws_instance.app").exits(0).does_not_say("HAZARD");
}

#[test]
fn allowing_a_parent_does_not_allow_what_is_attached_to_it() {
    let source = on_aws(
        r#"resource "aws_iam_role" "app" {
  name               = "app"
  path               = "/a/"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] })
}
resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.app.name
  policy_arn = "arn:aws:iam::123456789012:policy/read"
}
"#,
    );
    let sandbox = edited(&source, &[("/a/", "/b/")]);
    upgrade(&sandbox, "--allow aws_iam_role.app")
        .exits(3)
        .says("POSSIBLE HAZARD lost-with-parent  aws_iam_role_policy_attachment.read");
    upgrade(&sandbox, "--allow aws_iam_role.app --allow aws_iam_role_policy_attachment.read")
        .exits(0)
        .does_not_say("warning");
}
