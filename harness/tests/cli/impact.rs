//! `impact`: what it finds, what it refuses, and that each row holds when it is run alone.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::support::{Sandbox, code_blocks, repository, requires, snapshot};

const MODULE: &str = r#"
variable "cidr" { default = "10.0.0.0/16" }
variable "label" { default = "blue" }
variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}
variable "tier" {
  default = "gold"
  validation {
    condition     = contains(["gold", "iron"], var.tier)
    error_message = "No such tier."
  }
}
variable "pinned" {
  default = "only"
  validation {
    condition     = md5(var.pinned) == md5("only")
    error_message = "It cannot be another."
  }
}
variable "password" {
  default   = "hunter2-secret"
  sensitive = true
}
resource "stub_resource" "network" {
  force_value = var.cidr
  value       = var.label
}
resource "stub_resource" "subnet" {
  count       = length(var.zones)
  force_value = "${stub_resource.network.id}-${var.zones[count.index]}"
}
module "app" {
  source     = "./app"
  tier       = var.tier
  password   = var.password
  depends_on = [stub_resource.network]
}
"#;

const APP: &str = r#"
variable "tier" {}
variable "password" {}
data "stub_lookup" "site" { input = "north" }
resource "stub_resource" "database" {
  force_value = data.stub_lookup.site.output
  name        = var.password
  value       = var.tier
}
"#;

const DATABASE: &str = "module.app.stub_resource.database";

fn module() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("m/main.tf", MODULE);
    sandbox.write("m/app/main.tf", APP);
    sandbox
}

/// Returns the changes by subject, part and manner.
fn changes(sandbox: &Sandbox) -> BTreeMap<String, Json> {
    let name = |it: &Json| {
        ["subject", "part", "how"].map(|key| it[key].as_str().unwrap_or_default()).join(" ")
    };
    let all = sandbox.json("tfprobe-report/impact.json")["changes"].take();
    all.as_array().unwrap().iter().map(|it| (name(it).replace("  ", " "), it.clone())).collect()
}

#[test]
fn each_change_is_measured_and_agrees_when_it_runs_alone() {
    let sandbox = module();
    let before = snapshot(&sandbox.path("m"));
    let ended = sandbox.tfprobe("impact m").exits(0).says("drop the depends_on of module.app");
    assert!(
        ended.stdout.trim_start().starts_with("Inputs that destroy\n   4  var.cidr"),
        "{}",
        ended.stdout
    );
    assert!(snapshot(&sandbox.path("m")) == before && sandbox.leftovers().is_empty());

    let found = changes(&sandbox);
    let subnets = json!(["stub_resource.subnet[0]", "stub_resource.subnet[1]"]);
    for (change, destroys) in [
        ("var.label changed", json!([DATABASE])),
        ("var.zones reordered", subnets.clone()),
        ("var.zones shrunk", subnets),
        ("var.zones grown", json!([])),
        ("var.tier changed", json!([])),
        ("var.password set", json!([DATABASE])),
        ("stub_resource.subnet[1] replaced", json!(["stub_resource.subnet[1]"])),
    ] {
        assert_eq!(
            (&found[change]["outcome"], &found[change]["destroys"]),
            (&json!("planned"), &destroys),
            "{change}"
        );
    }
    let avoidable = |change: &str| {
        Vec::from_iter(found[change]["avoidable"].as_object().into_iter().flat_map(|it| it.keys()))
    };
    assert_eq!(avoidable("var.cidr changed"), [DATABASE]);
    assert!(avoidable("var.password set").is_empty());
    assert_eq!(found["var.tier changed"]["values"], json!(["gold", "iron"]));
    assert_eq!(found["var.pinned changed"]["outcome"], "rejected");
    assert!(sandbox.read("tfprobe-report/impact.md").contains("not measured (rejected)"));

    sandbox.tfprobe("impact show --out alone").exits(0);
    sandbox.tfprobe("impact show var.pinned --out alone").exits(0).says("error =");
    sandbox
        .tfprobe("run alone --out again")
        .exits(0)
        .says(&format!("{0} cases: {0} pass", found.len()));
    let written =
        [snapshot(&sandbox.path("alone")), snapshot(&sandbox.path("tfprobe-report"))].concat();
    assert!(!written.iter().any(|it| String::from_utf8_lossy(&it.1).contains("hunter2")));
}

#[test]
fn a_wider_blast_radius_fails_the_check_and_makes_the_readme_stale() {
    let sandbox = module();
    let impact = "impact m --only var.tier --only var.label";
    sandbox.write("m/README.md", "<!-- tfprobe:impact -->\n<!-- tfprobe:end -->\n");
    sandbox.tfprobe(impact).exits(0);
    sandbox.write("m/impact.json", sandbox.read("tfprobe-report/impact.json"));
    sandbox.tfprobe("evidence --check m/README.md").exits(1);
    sandbox.tfprobe("evidence m/README.md").exits(0);
    sandbox.tfprobe("evidence --check m/README.md").exits(0);
    assert!(sandbox.read("m/README.md").contains("| label | changed"));
    let check = format!("{impact} --check m/impact.json");
    sandbox.tfprobe(&check).exits(0).says("No change destroys more");

    sandbox
        .write("m/app/main.tf", APP.replace("value       = var.tier", "force_items = [var.tier]"));
    sandbox.tfprobe("evidence --check m/README.md").exits(1).says("changed since `impact` ran");
    sandbox.tfprobe(&check).exits(1).says(&format!("now also destroys {DATABASE}"));

    sandbox.write("m/app/main.tf", APP);
    sandbox.write("m/main.tf", MODULE.replace(r#"["gold", "iron"]"#, r#"["gold"]"#));
    sandbox.tfprobe(&check).exits(3).says("var.tier is not measured");
}

#[test]
fn given_values_are_tried_and_what_every_plan_replaces_is_not_blamed_on_them() {
    let sandbox = Sandbox::new();
    let main = "variable \"names\" { type = set(string) }\n\
        resource \"random_pet\" \"named\" { for_each = var.names }\n\
        resource \"terraform_data\" \"always\" { triggers_replace = timestamp() }\n\
        resource \"terraform_data\" \"kept\" {\n lifecycle { prevent_destroy = true }\n}";
    sandbox.write("m/main.tf", main);
    sandbox.write("m/not-a-source.tf.tftpl", "${never rendered");
    sandbox.write("a.tfvars", "\u{feff}names = [\"a\", \"b\"]\r\n");
    let ended = sandbox.tfprobe("impact m --var-file a.tfvars --set names=[\"b\"]").exits(0);
    ended.says("Every plan replaces terraform_data.always");
    let found = changes(&sandbox);
    assert_eq!(found["var.names given"]["destroys"], json!(["random_pet.named[\"a\"]"]));
    assert_eq!(found["terraform_data.kept replaced"]["protected"], json!(["terraform_data.kept"]));
    assert_eq!(found.len(), 5);
}

#[test]
fn what_must_not_or_cannot_be_measured_is_an_error() {
    let sandbox = module();
    sandbox.write("bad.tfvars", "cdir = 1");
    sandbox.write("empty/main.tf", "variable \"a\" { default = 1 }");
    sandbox.write(
        "needy/main.tf",
        "variable \"a\" {}\nresource \"terraform_data\" \"a\" { input = var.a }",
    );
    for (arguments, text) in [
        ("empty", "it created nothing"),
        ("needy --allow-real", "No value for required variable"),
        ("m --var cdir=1", "cidr"),
        ("m --set zone=a", "zones"),
        ("m --set zones=3", "list(string)"),
        ("m --only var.teir", "var.tier"),
        ("m --check bad.tfvars", "is not a tfprobe impact file"),
        ("m --engine all", "one engine"),
    ] {
        sandbox.tfprobe(&format!("impact {arguments}")).exits(2).says(text);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_loss_is_sure_although_the_changed_input_was_invented() {
    let sandbox = Sandbox::new();
    let main = r#"
        variable "name" { type = string }
        variable "prefix" { type = string }
        variable "both" { type = string }
        resource "terraform_data" "whole" { triggers_replace = var.name }
        resource "terraform_data" "lost" { triggers_replace = var.both }
        resource "terraform_data" "open" { triggers_replace = substr(var.both, 0, 3) }
        resource "terraform_data" "start" { triggers_replace = substr(var.prefix, 0, 3) }"#;
    sandbox.write("m/main.tf", main);
    sandbox.tfprobe("impact m --simulate").exits(3);
    let found = changes(&sandbox);
    assert_eq!(found["var.name changed"]["destroys"], json!(["terraform_data.whole"]));
    assert!(found["var.name changed"]["unsure"][0].is_null());
    assert_eq!(found["var.prefix changed"]["unsure"][0]["address"], "terraform_data.start");
    assert_eq!(found["var.both changed"]["destroys"], json!(["terraform_data.lost"]));
    assert_eq!(found["var.both changed"]["unsure"][0]["address"], "terraform_data.open");
}

/// The example of the manual, on the real AWS provider.
#[cfg(target_os = "linux")]
#[test]
fn a_simulated_module_is_measured_as_the_manual_shows() {
    let (sandbox, page) =
        (Sandbox::new(), std::fs::read_to_string(repository().join("docs/impact.md")).unwrap());
    code_blocks(&page, "hcl ")
        .iter()
        .for_each(|(name, code)| drop(sandbox.write(&format!("m/{name}"), code)));
    sandbox.write("m/versions.tf", requires("aws", "6.46.0"));
    let mut command = sandbox.command(["impact", "m", "--simulate"]);
    let ended = crate::support::Ended::of(command.env_remove("COLUMNS")).exits(0);
    assert!(ended.stdout.contains(&code_blocks(&page, "text impact")[0].1), "{}", ended.stdout);
    sandbox.tfprobe("impact show var.zones --out alone").exits(0);
    sandbox.tfprobe("run alone --out again").exits(0).says("5 pass");
}
