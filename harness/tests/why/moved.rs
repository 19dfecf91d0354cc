//! What `--moved` prints is used as it stands, on real engines.

use std::collections::BTreeMap;

use crate::project::{Project, TOFU};
use crate::support::{Ended, program};

const MODULE: &str = r#"variable "name" {}
resource "terraform_data" "server" { triggers_replace = var.name }
resource "terraform_data" "disk" { triggers_replace = terraform_data.server.id }
resource "terraform_data" "password" { count = 2 }
"#;

/// Plans the new source, and returns the blocks and what the plan still changes with them.
fn with_moves(project: &Project, source: &str) -> (String, BTreeMap<String, String>) {
    project.sandbox.write("main.tf", source);
    project.run("get").exits(0);
    project.plan("");
    // The source is not needed.
    let blocks = project.why("plan.json --moved --config tmp").exits(0).stdout;
    project.sandbox.write("moved.tf", &blocks);
    (blocks, project.plan(""))
}

#[test]
fn the_blocks_keep_every_renamed_object() {
    let keys = r#"locals {
  keys = ["plain", "quo\"te", "back\\slash", "new\nline", "$${x}", "%%{y}", "é ☃", "a\"].b[\"c"]
}
"#;
    let old = r#"
resource "terraform_data" "keyed" {
  count            = length(local.keys)
  triggers_replace = local.keys[count.index]
}
module "web" {
  source = "./m"
  name   = "web"
}
module "pool" {
  source = "./m"
  count  = 2
  name   = ["y", "x"][count.index]
}
resource "terraform_data" "emptied" {
  count = 2
  input = "emptied ${count.index}"
}
resource "terraform_data" "split" {
  count = 2
  input = "split ${count.index}"
}
resource "terraform_data" "reused" { input = "reused" }
"#;
    let new = r#"
resource "terraform_data" "keyed" {
  for_each         = toset(local.keys)
  triggers_replace = each.key
}
module "app" {
  source = "./m"
  name   = "web"
}
module "pool" {
  source   = "./m"
  for_each = toset(["x", "y"])
  name     = each.key
}
resource "terraform_data" "emptied" { count = 0 }
resource "terraform_data" "filled" {
  count = 2
  input = "emptied ${count.index}"
}
resource "terraform_data" "split" { input = "split 0" }
resource "terraform_data" "second" { input = "split 1" }
resource "terraform_data" "reused" { for_each = {} }
resource "terraform_data" "single" { input = "reused" }
"#;
    for engine in [TOFU, "terraform@1.15.5"] {
        let old = format!("{keys}{old}");
        let project = Project::applied(engine, &[("main.tf", &old), ("m/main.tf", MODULE)]);
        let (blocks, left) = with_moves(&project, &format!("{keys}{new}"));
        assert!(left.is_empty() && !blocks.contains('#'), "{left:?}\n{blocks}");
        assert!(blocks.contains("from = module.web\n  to   = module.app\n"), "{blocks}");
        assert!(
            blocks.contains("from = module.pool[0]\n  to   = module.pool[\"y\"]\n"),
            "{blocks}"
        );
        assert!(!blocks.contains("password"), "{blocks}");
    }
}

#[test]
fn doubtful_pairs_are_commented_out_with_the_reason() {
    let source = |suffix: &str, size, repetition, parent| {
        format!(
            r#"resource "terraform_data" "one" {{ triggers_replace = "one{suffix}" }}
resource "terraform_data" "two" {{ triggers_replace = "two{suffix}" }}
resource "terraform_data" "db{suffix}" {{ input = {{ engine = "pg", zone = "a", size = {size} }} }}
resource "terraform_data" "twins" {{
  {repetition}
  input = "twin"
}}
resource "terraform_data" "link{suffix}" {{ input = ["link", terraform_data.{parent}.id] }}
"#
        )
    };
    let project = Project::applied(TOFU, &[("main.tf", &source("", 1, "count = 2", "one"))]);
    let new = source("_new", 2, r#"for_each = toset(["a", "b"])"#, "two");
    let (blocks, _) = with_moves(&project, &new);
    assert!(blocks.lines().all(|line| line.is_empty() || line.starts_with('#')), "{blocks}");
    for reason in ["they differ in input", "check which is which", "not known until apply: input"] {
        assert!(blocks.contains(reason), "{reason}\n{blocks}");
    }
    let is_code = |line: &&str| ["moved", "  ", "}"].iter().any(|it| line.starts_with(it));
    let code = blocks.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_code);
    project.sandbox.write("moved.tf", Vec::from_iter(code).join("\n"));
    assert!(!project.plan("").values().any(|action| action == "delete"));
}

#[test]
fn the_commands_for_shifted_indexes_keep_every_object_that_stays() {
    let source = |[shorter, longer, swapped]: [&str; 3]| {
        let counted = |name, items| {
            format!(
                "resource \"terraform_data\" \"{name}\" {{\n count = length({items})\n \
                 triggers_replace = {items}[count.index]\n}}\n"
            )
        };
        let call = format!(
            "module \"m\" {{\n source = \"./m\"\n count = 2\n name = {swapped}[count.index]\n}}\n"
        );
        counted("shorter", shorter) + &counted("longer", longer) + &call
    };
    let old = source([r#"["a", "b", "c"]"#, r#"["b", "c"]"#, r#"["x", "y"]"#]);
    let project = Project::applied(TOFU, &[("main.tf", &old), ("m/main.tf", MODULE)]);
    let new = source([r#"["b", "c"]"#, r#"["a", "b", "c"]"#, r#"["y", "x"]"#]);
    let (text, left) = with_moves(&project, &new);
    assert_eq!(left.len(), 10, "{text}");

    let commands = text.lines().filter_map(|line| line.strip_prefix("#   tofu "));
    for arguments in commands {
        let mut command = project.sandbox.start(program("tofu", "1.11.5"));
        Ended::of(command.args(shlex::split(arguments).unwrap())).exits(0);
    }
    let left =
        Vec::from_iter(project.plan("").into_iter().map(|(it, action)| format!("{it} {action}")));
    assert_eq!(left, ["terraform_data.longer[0] create", "terraform_data.shorter[2] delete"]);
}
