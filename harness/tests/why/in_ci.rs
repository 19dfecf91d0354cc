//! `--fail-on`, several plans in one call, and finding a plan's folder.

use serde_json::Value as Json;

use crate::project::{Project, TOFU, list};
use crate::support::{Ended, mirror_with_null, program, requires};

const FAN: &str = r#"variable "zone" { default = "a" }
resource "terraform_data" "subnet" {
  count            = 25
  triggers_replace = var.zone
}
resource "terraform_data" "group" { triggers_replace = terraform_data.subnet[*].id }
resource "terraform_data" "server" {
  count            = 24
  triggers_replace = terraform_data.group.id
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "calm" {}
"#;

#[test]
fn fifty_victims_fit_a_screen_and_stop_the_merge_unless_they_are_allowed() {
    let project = Project::applied(TOFU, &[("main.tf", FAN)]);
    project.plan("-var=zone=b");
    let narrow = Ended::of(project.sandbox.command(["why", "plan.json"]).env("COLUMNS", "80"));
    let said = narrow.exits(0).says("50 to replace, from 1 root cause").stdout;
    assert!(
        said.lines().count() <= 24 && said.lines().all(|it| it.chars().count() <= 80),
        "{said}"
    );
    let full = project.why("plan.json --full").exits(0).stdout;
    assert_eq!(full.matches("terraform_data.server[23]  [replace]").count(), 1, "{full}");

    let gate = "plan.json --fail-on replace,delete";
    for more in ["", " terraform_data.calm", " --config tmp", " --json", " --markdown", " --moved"]
    {
        let said = project.why(&format!("{gate}{more}")).exits(1).stderr;
        assert!(said.contains("FAILED") && said.contains("terraform_data.server[0-23]"), "{said}");
    }
    let allowing = format!("{gate} --allow terraform_data.s*[*] --allow terraform_data.absent");
    let ended = project.why(&allowing).exits(1).says("1 to replace; 49 allowed");
    ended.says("replace: terraform_data.group\n").says("terraform_data.absent matches nothing");
    project.why(&format!("{allowing} --allow terraform_data.group")).exits(0).says("PASSED");
    project.why("plan.json --fail-on delete").exits(0);
    project.why("plan.json --fail-on replace,destroy").exits(2).says("invalid value 'destroy'");
    project.why("plan.json --allow a.b").exits(2).says("--fail-on");
}

#[test]
fn a_failed_or_partial_plan_never_passes_and_a_whole_one_does() {
    let source = "resource \"terraform_data\" \"a\" {}\n";
    let each = "resource \"terraform_data\" \"b\" { for_each = toset([terraform_data.a.id]) }";
    for engine in [TOFU, "terraform@1.15.5", "terraform@1.5.7"] {
        let both = format!("{source}resource \"terraform_data\" \"new\" {{}}");
        let project = Project::applied(engine, &[("main.tf", source)]);
        project.sandbox.write("main.tf", both);
        let gate = |code| {
            for given in ["plan", "plan.json", "plan.json --config tmp"] {
                project.why(&format!("{given} --fail-on delete")).exits(code);
            }
        };
        project.plan("");
        gate(0);
        project.plan("-target=terraform_data.a");
        gate(2);
        // Only the saved plan says that a target was given which left nothing out.
        project.sandbox.write("main.tf", source);
        project.plan("-target=terraform_data.a");
        project.why("plan --fail-on delete").exits(2).says("partial");

        project.sandbox.write("main.tf", format!("{source}{each}"));
        project.run("plan -out=plan -replace=terraform_data.a").exits(1);
        project.why("plan --fail-on delete").exits(2).says("FAILED");
    }
}

#[test]
fn each_of_several_plans_is_read_with_its_own_source_and_providers() {
    let source = requires("null", "3.3.0")
        .replace("hashicorp/", "registry.terraform.io/hashicorp/")
        + "resource \"null_resource\" \"a\" {}\n";
    // The folders are laid out as Terragrunt leaves them.
    let copy = "live/db/.terragrunt-cache/one/two/modules/db";
    let stale = "live/db/.terragrunt-cache/one/old";
    let project =
        Project::new(TOFU, &[("live/db/terragrunt.hcl", ""), ("calm/main.tf", "locals {}")]);
    for (folder, text) in [(copy, &*source), (stale, "locals {}")] {
        project.sandbox.write(&format!("{folder}/main.tf"), text);
        project.sandbox.write(&format!("{folder}/.terragrunt-module-manifest"), "");
    }
    let tofu = |folder: &str, arguments: &str| {
        let mut command = project.sandbox.start(program("tofu", "1.11.5"));
        let command = command.current_dir(project.sandbox.path(folder)).args(arguments.split(' '));
        Ended::of(command).exits(0).stdout
    };
    tofu(copy, &format!("init -plugin-dir={}", mirror_with_null().display()));
    tofu(copy, "apply -auto-approve");
    tofu(copy, "plan -out=tfplan -replace=null_resource.a");
    tofu("calm", "plan -out=tfplan");
    let json = tofu(copy, "show -json tfplan");
    project.sandbox.write("out/live/db/tfplan.json", &json);
    project.sandbox.write("live/db/plan.json", &json);
    project
        .sandbox
        .write("elsewhere", std::fs::read(project.sandbox.path(copy).join("tfplan")).unwrap());

    let traced = "null_resource.a  [replace]  main.tf:6";
    project.why("elsewhere").exits(2).says("--config");
    for given in [
        &format!("elsewhere --config {copy}"),
        "elsewhere --config live/db",
        "live/db/tfplan",
        "live/db/plan.json",
        "out/live/db/tfplan.json",
    ] {
        project.why(given).exits(0).says(traced);
    }

    let both = "calm/tfplan live/db/plan.json";
    let ended = project.why(&format!("{both} --fail-on replace")).exits(1).says(traced);
    ended
        .says("== calm/tfplan\nNothing is")
        .says("calm/tfplan:  PASSED")
        .says("plan.json:  FAILED");
    project.why(&format!("{both} null_resource.a")).exits(0).says(traced);
    project.why(&format!("{both} null_resource.b")).exits(2).says("has no null_resource.b");
    project.why(&format!("{both} absent/tfplan")).exits(2).says("there is no file absent/tfplan");
    let ended =
        project.why(&format!("absent {both} --markdown")).exits(2).says("absent: no answer");
    ended.says("### live/db/plan.json: 1 to replace").says("deleted in 1 plan\n\n- calm/tfplan");

    let said = project.why(&format!("absent {both} --json")).exits(2).stdout;
    let all: Json = serde_json::from_str(&said).unwrap();
    let [absent, _, last] = list(&all["plans"]) else { panic!("{said}") };
    let mut alone = project.answer("live/db/plan.json");
    alone["file"] = "live/db/plan.json".into();
    assert!(absent["error"].is_string() && *last == alone, "{said}");
}
