//! `why` gives no certain cause that it does not know, and no remedy that a provider refuses.

use serde_json::json;

use crate::edits::committed;
use crate::project::{Project, TOFU};
use crate::support::{Sandbox, commit, requires};

#[test]
fn a_reference_that_follows_a_new_block_is_only_unknown() {
    let main = r#"resource "terraform_data" "control" { triggers_replace = "shop" }
resource "terraform_data" "cluster" { triggers_replace = terraform_data.control.id }"#;
    let project = committed(&[("main.tf", main)], "");
    project.edit("main.tf", "control", "role");
    project.edit("main.tf", "shop", "shop-control");
    project.plan("");
    project
        .why("plan --base HEAD")
        .exits(0)
        .says("triggers_replace is only unknown")
        .does_not_say("triggers_replace changes");
}

#[test]
fn an_added_part_is_the_edit_although_some_of_it_is_unknown() {
    let project = committed(
        &[(
            "main.tf",
            "resource \"terraform_data\" \"web\" {\n  triggers_replace = [{\n    a = 1\n  }]\n}\n",
        )],
        "",
    );
    project.edit(
        "main.tf",
        "a = 1\n",
        "a = 1\n    b = [{ id = terraform_data.address.id, name = \"outside\" }]\n",
    );
    project.sandbox.write("more.tf", "resource \"terraform_data\" \"address\" {}");
    project.plan("");
    project
        .why("plan --base HEAD")
        .exits(0)
        .says("main.tf:4 was edited")
        .does_not_say("no edit since");
}

#[test]
fn the_service_is_a_candidate_where_nothing_was_edited() {
    let main = "variable \"key\" { default = \"alias/ledger\" }\nresource \"terraform_data\" \"db\" { triggers_replace = var.key }";
    let project = committed(&[("main.tf", main)], "");
    project.edit("terraform.tfstate", "alias/ledger", "key/1111");
    project.plan("");
    project.why("plan --base HEAD").exits(0).says("the service has stored another value");
}

#[test]
fn a_resource_that_uses_a_drifted_object_is_a_candidate() {
    let main = r#"resource "stub_resource" "server" { force_value = "private" }
resource "terraform_data" "address" { input = stub_resource.server.id }"#;
    let scenario = r#"step "create" {}
    step "drift" {
      drift "stub_resource.server" { set = { force_value = "public" } }
      expect { others = "no-op" }
    }"#;
    Sandbox::with(main, scenario)
        .tfprobe("run s")
        .exits(1)
        .says("may have changed it for terraform_data.address");
}

#[test]
fn effective_labels_are_followed_to_the_providers_defaults() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "provider \"google\" {\n  default_labels = { team = \"data\" }\n}\nresource \"google_thing\" \"a\" {}");
    let labels =
        |all: serde_json::Value| json!({ "terraform_labels": all, "effective_labels": all });
    let change = json!({
        "actions": ["delete", "create"], "replace_paths": [["effective_labels"]],
        "before": labels(json!({})), "after": labels(json!({ "team": "data" })),
    });
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.11.5", "planned_values": {},
        "resource_changes": [{ "address": "google_thing.a", "change": change }],
        "configuration": { "root_module": { "resources": [{ "address": "google_thing.a" }] } },
    });
    sandbox.write("plan.json", plan.to_string());
    sandbox.tfprobe("why plan.json").exits(0).says("default_labels");
}

#[test]
fn a_targeted_plan_that_lacks_a_counted_instance_passes_no_gate() {
    let project = Project::applied(TOFU, &[("main.tf", "resource \"terraform_data\" \"a\" {}")]);
    project.sandbox.write("more.tf", "resource \"terraform_data\" \"n\" { count = 1 }");
    project.plan("-target terraform_data.a");
    project.why("plan.json --fail-on create").exits(2).says("terraform_data.n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_key_is_shown_although_it_goes_into_a_secret_and_another_type_needs_an_import() {
    let main = r#"locals { databases = ["orders", "billing"] }
    provider "aws" { region = "eu-west-1" }
    resource "aws_ssm_parameter" "url" {
      for_each = toset(local.databases)
      name     = "/urls/${each.value}"
      type     = "SecureString"
      value    = "postgres://db.example.invalid/${each.value}"
    }
    resource "aws_s3_bucket_object" "page" {
      bucket = "site"
      key    = "index"
    }"#;
    let sandbox = Sandbox::new();
    sandbox.write("r/main.tf", requires("aws", "6.46.0") + main);
    commit(&sandbox, "r", ".");
    sandbox.write(
        "r/main.tf",
        requires("aws", "6.46.0")
            + &main.replace("\"orders\", ", "").replace("bucket_object", "object"),
    );
    let ended = sandbox
        .tfprobe("upgrade --from HEAD r")
        .exits(1)
        .says("url[\"orders\"]")
        .does_not_say("local.databases was removed");
    ended.says("if it became aws_s3_object.page, add a `removed` block");
}
