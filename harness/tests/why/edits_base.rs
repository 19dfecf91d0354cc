//! Where the earlier source comes from, what is said when it is not what was applied, and secrets.

use crate::edits::{assert_places, committed, places};
use crate::project::{Project, TOFU, list};
use crate::support::{Sandbox, commit};

const VARIABLES: &str = r#"variable "stage" {}
variable "size" { default = "small" }
variable "zone" { default = "a" }
variable "colour" { default = "red" }
resource "terraform_data" "size" { triggers_replace = var.size }
resource "terraform_data" "zone" { triggers_replace = var.zone }
resource "terraform_data" "colour" { triggers_replace = var.colour }
"#;

#[test]
fn the_variable_file_is_the_one_whose_values_the_plan_has() {
    let files = [
        ("main.tf", VARIABLES),
        ("terraform.tfvars", "size = \"medium\"\ncolour = \"blue\"\n"),
        ("z.auto.tfvars.json", "{\n \"zone\": \"b\"\n}\n"),
        ("envs/dev.tfvars", "stage = \"dev\"\nsize = \"large\"\n"),
        ("envs/prod.tfvars", "stage = \"prod\"\nsize = \"large\"\n"),
    ];
    let project = committed(&files, "-var-file=envs/prod.tfvars");
    ["envs/dev.tfvars", "envs/prod.tfvars"].iter().for_each(|it| project.edit(it, "large", "huge"));
    project.edit("terraform.tfvars", "medium\"\ncolour = \"blue\"\n", "huge\"\n");
    project.edit("z.auto.tfvars.json", "\"b\"", "\"c\"");
    let expected = [
        ("size", "envs/prod.tfvars:2"),
        ("zone", "z.auto.tfvars.json:2"),
        ("colour", "terraform.tfvars:1"),
    ];
    assert_places(&project, "-var-file=envs/prod.tfvars", &expected);
}

#[test]
fn what_the_state_contradicts_is_uncertain() {
    let main = r#"variable "given" { default = "g1" }
resource "terraform_data" "flag" { triggers_replace = var.given }
resource "terraform_data" "mixed" { triggers_replace = "${var.given}-m1" }
resource "terraform_data" "behind" { triggers_replace = ["a1", "b1"] }
resource "terraform_data" "joined" { triggers_replace = join("-", ["a1", "c1"]) }
resource "terraform_data" "keyed" { for_each = toset(["a1", "k1"]) }
"#;
    let project = committed(&[("main.tf", main)], "");
    project.edit("main.tf", "a1", "a2");
    commit(&project.sandbox, "", "main.tf");
    for (old, new) in [("g1", "g2"), ("m1", "m2"), ("c1", "c2"), ("k1", "k2")] {
        project.edit("main.tf", old, new);
    }
    let expected = [
        ("flag", ""),
        ("mixed", "main.tf:3?"),
        ("behind", ""),
        ("joined", "main.tf:5?"),
        ("keyed[\"a1\"]", ""),
        ("keyed[\"k1\"]", "main.tf:6"),
    ];
    let answer = assert_places(&project, "-var=given=g3", &expected).to_string();
    assert!(answer.contains("no tracked file gives the value of var.given"), "{answer}");
    assert!(answer.contains("may not be what was last applied"), "{answer}");
}

#[test]
fn neither_text_of_a_secret_is_shown() {
    let main = r#"variable "pin" {
  sensitive = true
  default   = "hush-old-a"
}
variable "later" {}
locals {
  marked = "hush-old-b"
  sign   = base64encode("hush-old-c")
}
resource "terraform_data" "a" { triggers_replace = nonsensitive(md5(var.pin)) }
resource "terraform_data" "b" { triggers_replace = sensitive(local.marked) }
resource "terraform_data" "c" {
  input            = sensitive(local.sign)
  triggers_replace = md5(local.sign)
}
resource "terraform_data" "d" { triggers_replace = md5(var.later) }
resource "terraform_data" "e" { triggers_replace = md5(jsonencode({ password = "hush-old-e" })) }
resource "terraform_data" "f" { triggers_replace = md5(file("key.txt")) }
"#;
    let files = [
        ("main.tf", main),
        ("terraform.tfvars", "later = \"hush-old-d\"\n"),
        ("key.txt", "hush-old-f\n"),
    ];
    let project = committed(&files, "");
    files.iter().for_each(|(name, _)| project.edit(name, "hush-old", "hush-new"));
    project.edit("main.tf", "\"later\" {}", "\"later\" { sensitive = true }");
    let expected = [
        ("a", "main.tf:3"),
        ("b", "main.tf:7"),
        ("c", "main.tf:8"),
        ("d", "terraform.tfvars:1"),
        ("e", "main.tf:17"),
        ("f", "key.txt:1"),
    ];
    assert_places(&project, "", &expected);
    for format in ["", " --json", " --markdown"] {
        project.why(&format!("plan.json --base HEAD{format}")).exits(0).does_not_say("hush");
    }
}

const COLOURED: &str = r#"variable "size" { default = "small" }
resource "terraform_data" "coloured" {
  triggers_replace = "blue"
}
resource "terraform_data" "sized" { triggers_replace = var.size }
"#;

#[test]
fn a_base_that_cannot_be_used_says_why() {
    let project = Project::applied(TOFU, &[("main.tf", COLOURED)]);
    project.edit("main.tf", "blue", "green");
    project.plan("");
    project.why("plan.json --base HEAD").exits(2).says("git repository");
    project.sandbox.write("broken.tf", "resource {");
    commit(&project.sandbox, "", "main.tf broken.tf");
    std::fs::remove_file(project.sandbox.path("broken.tf")).unwrap();
    project.why("plan.json --base nowhere").exits(2).says("no commit `nowhere`");
    project
        .why("plan.json --base HEAD")
        .exits(0)
        .says("the base cannot be read (cannot parse broken.tf:1");
}

#[test]
fn an_upgrade_names_its_edits() {
    let sandbox = Sandbox::new();
    sandbox.write("infra/main.tf", COLOURED);
    sandbox.write("fixture.tfvars", "\nsize = \"large\"\n");
    commit(&sandbox, "", "infra fixture.tfvars");
    sandbox.write("infra/main.tf", COLOURED.replace("blue", "green"));
    sandbox.write("fixture.tfvars", "\nsize = \"huge\"\n");
    let arguments = format!("upgrade --from HEAD infra --var-file fixture.tfvars --engine {TOFU}");
    sandbox.tfprobe(&arguments).exits(1).says("main.tf:3 was edited: blue → green");
    let found = places(&sandbox.results()["cases"][0]["steps"][1]["observation"]["why"]);
    assert_eq!(Vec::from_iter(found.into_values()), ["main.tf:3", "../fixture.tfvars:2"]);
}

#[test]
fn a_scenario_compares_with_the_last_step_that_was_applied() {
    let sandbox = Sandbox::new();
    sandbox.write("one/main.tf", COLOURED);
    sandbox.write("two/main.tf", COLOURED.replace("blue", "green").replace("small", "unused"));
    let plan = |name: &str| {
        format!(
            "step \"{name}\" {{\n command = \"plan\"\n config = \"two\"\n variables = {{ size = \"huge\" }}\n \
             expect {{ error = false }}\n}}\n"
        )
    };
    let first = "question = \"q\"\nstep \"create\" {\n config = \"one\"\n variables = { size = \"large\" }\n}";
    sandbox.write("a.probe.hcl", format!("{first}\n{}{}", plan("plan"), plan("again")));
    sandbox.tfprobe(&format!("run a.probe.hcl --engine {TOFU}")).exits(0);
    let results = sandbox.results();
    for step in &list(&results["cases"][0]["steps"])[1..] {
        let found = places(&step["observation"]["why"]);
        assert_eq!(Vec::from_iter(found.into_values()), ["main.tf:3", ""]);
    }
}
