//! Each kind of cause and of hop, with its attribute and its line.

use serde_json::json;

use crate::project::{Project, TOFU, assert_chains, chains, list, text};
use crate::support::Sandbox;

const ROOT: &str = r#"resource "terraform_data" "net" { for_each = toset(["a", "b"]) }
locals {
  ids = {
    a = terraform_data.net["a"].id
    b = terraform_data.net["b"].id
  }
}
module "db" {
  source   = "./db"
  for_each = local.ids
  network  = each.value
}
resource "stub_resource" "dns" {
  for_each = local.ids
  force_tags = {
    zone   = "fixed"
    target = module.db[each.key].id
  }
}
"#;

const DB: &str = r#"variable "network" {}
resource "terraform_data" "server" {
  triggers_replace = var.network
}
output "id" { value = terraform_data.server.id }
"#;

#[test]
fn a_chain_names_each_hop_and_no_sibling_and_is_uncertain_without_the_source() {
    let project = Project::applied(TOFU, &[("main.tf", ROOT), ("db/main.tf", DB)]);
    project.plan(r#"-replace=terraform_data.net["b"]"#);
    let whole = r#"replace-flag: terraform_data.net["b"] main.tf:1 > local.ids b main.tf:5 > module.db["b"].var.network main.tf:11 > module.db["b"].terraform_data.server triggers_replace db/main.tf:3 > module.db["b"].output.id db/main.tf:5 > stub_resource.dns["b"] force_tags.target main.tf:17"#;
    let answer = project.answer("plan.json");
    assert_eq!((&answer["format"], list(&answer["changes"]).len()), (&json!(1), 3));
    assert_chains(&answer, r#"stub_resource.dns["b"]"#, &[whole]);
    project
        .why("plan.json")
        .exits(0)
        .says("force_tags.target is only unknown")
        .does_not_say(r#"["a"]"#);
    project
        .why("plan.json --markdown")
        .exits(0)
        .says("### 3 to replace, from 1 root cause")
        .says("| replace |");
    project.why(r#"plan.json stub_resource.dns["a"]"#).exits(0).says("[no-op]");
    project.why("plan.json stub_resource.dsn").exits(2).says("has no stub_resource.dsn");

    project.sandbox.write("elsewhere/main.tf", "");
    let blind = project.answer("plan.json --config elsewhere");
    assert!(text(&blind["notes"][0]).contains("is not what was planned"), "{blind}");
    let guesses = chains(&blind["changes"], r#"stub_resource.dns["b"]"#);
    assert!(!guesses.is_empty() && guesses.iter().all(|it| it.contains('?')), "{guesses:?}");

    // A saved plan has its own source.
    project.sandbox.write("main.tf", "");
    assert_chains(&project.answer("plan"), r#"stub_resource.dns["b"]"#, &[whole]);
}

#[test]
fn an_edit_is_told_from_an_upstream_change_and_from_values_that_stay() {
    let source = r#"variable "same" { default = "s" }
variable "other" { default = "one" }
locals { name = "old" }
resource "terraform_data" "up" { input = "kept" }
resource "terraform_data" "by_variable" { triggers_replace = "${var.same}-${var.other}-${terraform_data.up.input}" }
resource "terraform_data" "by_literal" { triggers_replace = "${var.same}-v1" }
resource "terraform_data" "by_local" { triggers_replace = local.name }
resource "terraform_data" "both" { triggers_replace = "${terraform_data.up.id}-v1" }
resource "terraform_data" "clock" { triggers_replace = timestamp() }
resource "terraform_data" "opaque" { triggers_replace = abspath(terraform_data.by_local.triggers_replace) }
resource "terraform_data" "rendered" { triggers_replace = templatefile("t.tftpl", { a = terraform_data.up.id, b = terraform_data.clock.id }) }
"#;
    let project = Project::applied(
        TOFU,
        &[("main.tf", source), ("t.tftpl", "%{ if true ~}\n${a}\n%{ endif ~}\n")],
    );
    project.edit("main.tf", "-v1", "-v2");
    project.edit("main.tf", r#""old""#, r#""new""#);
    project.run("taint terraform_data.up").exits(0);
    project.plan("-var=other=two");
    let answer = project.answer("plan.json");
    let first = |name: &str| {
        let is_it = |it: &&serde_json::Value| it["address"] == format!("terraform_data.{name}");
        list(&answer["changes"]).iter().find(is_it).unwrap()["chains"][0][0].clone()
    };
    assert_chains(
        &answer,
        "terraform_data.by_variable",
        &["changed-argument: terraform_data.by_variable triggers_replace main.tf:5"],
    );
    assert_eq!(first("by_variable")["origins"], json!(["var.other (main.tf:2)"]));
    assert_eq!(first("by_variable")["values"], json!(["s-one-kept", "s-two-kept"]));
    assert_eq!(first("by_literal").get("origins"), None);
    assert_eq!(first("by_local")["origins"], json!(["local.name (main.tf:3)"]));
    assert_chains(
        &answer,
        "terraform_data.both",
        &[
            "changed-argument: terraform_data.both triggers_replace main.tf:8",
            "tainted: terraform_data.up main.tf:4 > terraform_data.both triggers_replace main.tf:8",
        ],
    );
    assert_chains(
        &answer,
        "terraform_data.clock",
        &[
            "always-unknown: timestamp() main.tf:9 > terraform_data.clock triggers_replace main.tf:9",
        ],
    );
    assert_chains(
        &answer,
        "terraform_data.opaque",
        &[
            "changed-argument: terraform_data.by_local triggers_replace main.tf:7 > terraform_data.opaque triggers_replace main.tf:10 ?",
        ],
    );
    assert_chains(
        &answer,
        "terraform_data.rendered",
        &[
            "tainted: terraform_data.up main.tf:4 > terraform_data.rendered triggers_replace main.tf:11",
        ],
    );
}

#[test]
fn deletions_are_traced_to_keys_and_blocks() {
    let source = r#"variable "keys" { default = "a,b,c" }
resource "terraform_data" "net" { for_each = toset(split(",", var.keys)) }
module "db" {
  source   = "./db"
  for_each = terraform_data.net
  network  = each.value.id
}
resource "terraform_data" "gone" {}
resource "terraform_data" "counted" { count = 1 }
"#;
    let project = Project::applied(TOFU, &[("main.tf", source), ("db/main.tf", DB)]);
    project.plan("-destroy");
    assert_chains(
        &project.answer("plan.json"),
        "terraform_data.gone",
        &["destroy-plan: terraform_data.gone main.tf:8"],
    );
    project.edit("main.tf", r#"resource "terraform_data" "gone" {}"#, "");
    project.edit("main.tf", "count = 1", r#"for_each = toset(["x"])"#);
    project.plan("-var=keys=a");
    let answer = project.answer("plan.json");
    assert_chains(
        &answer,
        r#"module.db["c"].terraform_data.server"#,
        &[
            r#"removed-key: terraform_data.net["c"] for_each main.tf:2 > module.db["c"] for_each main.tf:5 > module.db["c"].terraform_data.server db/main.tf:2"#,
        ],
    );
    assert_chains(&answer, "terraform_data.gone", &["removed-block: terraform_data.gone"]);
    assert_chains(
        &answer,
        "terraform_data.counted[0]",
        &["removed-key: terraform_data.counted[0] for_each main.tf:9"],
    );
    assert_eq!(answer["plan"], "complete");
    project.plan("-target=terraform_data.gone");
    project.why("plan.json").exits(0).says("This plan is partial");
}

#[test]
fn an_ignored_key_is_not_blamed_and_a_mistyped_move_is_named() {
    let source = r#"resource "terraform_data" "up" {}
resource "stub_resource" "v" {
  force_tags = { a = terraform_data.up.id, b = "one" }
  lifecycle { ignore_changes = [force_tags["a"]] }
}
resource "terraform_data" "old" {}
"#;
    let project = Project::applied(TOFU, &[("main.tf", source)]);
    project.edit("main.tf", "one", "two");
    project.edit(
        "main.tf",
        r#"resource "terraform_data" "old" {}"#,
        "moved {\n from = terraform_data.old\n to = terraform_data.nwe\n}",
    );
    project.plan("-replace=terraform_data.up");
    let answer = project.answer("plan.json");
    assert_chains(
        &answer,
        "stub_resource.v",
        &["changed-argument: stub_resource.v force_tags.b main.tf:3"],
    );
    assert_chains(&answer, "terraform_data.nwe", &["removed-block: terraform_data.nwe main.tf:6"]);
    project
        .why("plan.json")
        .says("sends terraform_data.old to this address")
        .does_not_say("did not hold");
}

#[test]
fn tofu_files_count_only_for_opentofu() {
    let both = r#"resource "terraform_data" "a" {}
resource "terraform_data" "b" {}"#;
    let victim = |name| {
        format!(
            r#"resource "terraform_data" "v" {{ triggers_replace = terraform_data.{name}.id }}"#
        )
    };
    for (engine, name, line, file) in
        [(TOFU, "b", 2, "v.tofu"), ("terraform@1.15.5", "a", 1, "v.tf")]
    {
        let project = Project::applied(
            engine,
            &[("main.tf", both), ("v.tf", &victim("a")), ("v.tofu", &victim("b"))],
        );
        project.run("taint terraform_data.a").exits(0);
        project.plan("-replace=terraform_data.b");
        let cause = if name == "a" { "tainted" } else { "replace-flag" };
        let chain = format!(
            "{cause}: terraform_data.{name} main.tf:{line} > terraform_data.v triggers_replace {file}:1"
        );
        assert_chains(&project.answer("plan.json"), "terraform_data.v", &[&chain]);
    }
}

#[test]
fn sensitive_values_their_copies_and_their_keys_never_appear() {
    let source = r#"variable "password" {
  default   = "hunter2-old"
  sensitive = true
}
resource "terraform_data" "vault" {
  input            = var.password
  triggers_replace = sensitive({ (var.password) = 1 })
}
resource "terraform_data" "copy" { triggers_replace = "user:${nonsensitive(terraform_data.vault.input)}" }
resource "terraform_data" "steady" { input = sensitive("hunter2-steady") }
variable "host" { default = "a" }
resource "terraform_data" "encoded" { triggers_replace = upper("${var.host}:${try(nonsensitive(terraform_data.steady.output), terraform_data.steady.output)}") }
resource "terraform_data" "derived" { triggers_replace = upper(terraform_data.copy.triggers_replace) }
"#;
    let project = Project::applied(TOFU, &[("main.tf", source)]);
    assert_eq!(project.plan("-var=password=hunter2-new -var=host=b").len(), 4);
    assert!(project.sandbox.read("plan.json").contains("HUNTER2-NEW"));
    for arguments in [
        "plan",
        "plan.json --json",
        "plan.json --markdown",
        "plan.json terraform_data.derived --config tmp",
    ] {
        let said = project.why(arguments).exits(0).says("derived").text();
        assert!(!said.to_lowercase().contains("hunter2"), "{said}");
    }
}

#[test]
fn scenario_reports_have_the_same_chains_and_trace_drift() {
    let source = r#"resource "stub_resource" "edited" { force_value = "a" }
resource "stub_resource" "lost" {}
resource "stub_resource" "db" { force_items = [stub_resource.edited.id, stub_resource.lost.id] }
"#;
    let scenario = r#"
        step "create" {}
        step "drift" {
          drift "stub_resource.edited" { set = { force_value = "b" } }
          drift "stub_resource.lost" { delete = true }
          expect { destroys_only = [] }
        }"#;
    let sandbox = Sandbox::with(source, scenario);
    let line = "stub_resource.edited changed outside the engine";
    sandbox.tfprobe("run s").exits(1).says(line);
    let why = &sandbox.results()["cases"][0]["steps"][1]["observation"]["why"];
    assert_chains(
        &json!({ "changes": why }),
        "stub_resource.db",
        &[
            "drift: stub_resource.edited force_value main.tf:1 > stub_resource.db force_items[0] main.tf:3",
            "drift: stub_resource.lost main.tf:2 > stub_resource.db force_items[1] main.tf:3",
        ],
    );
    for file in ["report.md", "report.html", "junit.xml"] {
        assert!(sandbox.read(&format!("tfprobe-report/{file}")).contains(line), "{file}");
    }
}

#[test]
fn ephemeral_resources_are_passed_over() {
    let source = format!(
        "{}\nephemeral \"random_password\" \"p\" {{ length = 8 }}\nresource \"stub_resource\" \"a\" {{}}",
        crate::support::requires("random", ">= 3.7")
    );
    Sandbox::with(&source, "step \"a\" {\n expect { others = \"create\" }\n}")
        .tfprobe("run s")
        .exits(0);
}
