//! `why --base`: each kind of edit is named, and the edits beside it that lead nowhere are not.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::project::{Project, TOFU, list, text};
use crate::support::commit;

/// Applied, and then committed.
pub fn committed(files: &[(&str, &str)], flags: &str) -> Project {
    let project = Project::new(TOFU, files);
    project.run("get").exits(0);
    project.run(&format!("apply -auto-approve {flags}")).exits(0);
    commit(&project.sandbox, "", &Vec::from_iter(files.iter().map(|it| it.0)).join(" "));
    project
}

/// Returns the places of each victim's edits, with `?` after an uncertain one.
pub fn places(changes: &Json) -> BTreeMap<String, String> {
    let place =
        |edit: &Json| text(&edit["place"]) + if edit["uncertain"] == true { "?" } else { "" };
    let of_victim = |change: &Json| {
        let edits = list(&change["chains"]).iter().flat_map(|chain| list(&chain[0]["edits"]));
        let places = Vec::from_iter(BTreeSet::from_iter(edits.map(place))).join(" ");
        (text(&change["address"]).replace("terraform_data.", ""), places)
    };
    list(changes).iter().map(of_victim).collect()
}

#[track_caller]
pub fn assert_places(project: &Project, flags: &str, expected: &[(&str, &str)]) -> Json {
    project.run("get").exits(0);
    project.plan(flags);
    let answer = project.answer("plan.json --base HEAD");
    let expected = expected.iter().map(|(victim, places)| (victim.to_string(), places.to_string()));
    assert_eq!(places(&answer["changes"]), expected.collect(), "{answer:#}");
    answer
}

const VALUES: &str = r#"locals {
  sizes = {
    small = "s1"
    large = "l1"
  }
  script = <<-END
    echo start
    echo ${local.sizes.large} one
  END
  tags = { a = "t1", b = "u1" }
  overrides = {
    x = "x1"
    y = "y1"
  }
}
module "naming" {
  source = "./naming"
  extras = ["blue"]
  kept   = "k1"
  gone   = "g1"
}
resource "terraform_data" "small" {
  input            = "in place 1"
  triggers_replace = true ? local.sizes.small : "not taken 1"
}
resource "terraform_data" "script" { triggers_replace = md5(local.script) }
resource "terraform_data" "name" { triggers_replace = module.naming.name }
resource "terraform_data" "below" { triggers_replace = terraform_data.name.id }
resource "terraform_data" "wrapped" { triggers_replace = local.tags.b }
resource "terraform_data" "each" {
  for_each         = toset(["x", "y"])
  triggers_replace = lookup(local.overrides, each.key, "none")
}
resource "terraform_data" "both" {
  triggers_replace = {
    one = "o1"
    two = "w1"
  }
}
resource "terraform_data" "pointer" { triggers_replace = terraform_data.each["x"].input }
resource "stub_resource" "block" {
  force_setting { value = "f1" }
  setting { value = "f1" }
}
"#;

const NAMING: &str = r#"variable "extras" {}
variable "kept" { default = "overridden 1" }
variable "gone" { default = "default" }
variable "come" { default = "default" }
variable "own" { default = "d1" }
variable "disk" {
  default = {}
  type = object({
    size = optional(number, 10)
    kind = optional(string, "hdd")
  })
}
output "name" { value = join("-", concat([var.kept], var.extras)) }
resource "terraform_data" "gone" { triggers_replace = var.gone }
resource "terraform_data" "come" { triggers_replace = var.come }
resource "terraform_data" "own" { triggers_replace = var.own }
resource "terraform_data" "disk" { triggers_replace = var.disk.kind }
"#;

#[test]
fn a_value_is_named_at_its_own_line() {
    let project = committed(&[("main.tf", VALUES), ("naming/main.tf", NAMING)], "");
    for (old, new) in [
        ("s1", "s2"),
        ("} one", "} two"),
        ("blue", "green"),
        ("in place 1", "in place 2"),
        ("not taken 1", "not taken 2"),
        (r#"{ a = "t1", b = "u1" }"#, "merge({ c = 1 }, { a = \"t1\",\n b = \"u2\" })"),
        ("    x = \"x1\"\n    y = \"y1\"\n", "    z = \"z1\"\n"),
        ("  gone   = \"g1\"\n", "\n  come = \"c\"\n"),
        ("o1", "o2"),
        ("w1", "w2"),
        ("f1", "f2"),
        (
            "terraform_data.each[\"x\"].input }",
            "terraform_data.new.id }\nresource \"terraform_data\" \"new\" {}",
        ),
    ] {
        project.edit("main.tf", old, new);
    }
    for (old, new) in [("overridden 1", "overridden 2"), ("d1", "d2"), ("10", "20"), ("hdd", "ssd")]
    {
        project.edit("naming/main.tf", old, new);
    }
    let expected = [
        ("small", "main.tf:3"),
        ("script", "main.tf:8"),
        ("wrapped", "main.tf:11"),
        ("each[\"x\"]", "main.tf:13"),
        ("each[\"y\"]", "main.tf:13"),
        ("name", "main.tf:18"),
        ("below", "main.tf:18"),
        ("module.naming.gone", "main.tf:20"),
        ("module.naming.come", "main.tf:21"),
        ("both", "main.tf:37 main.tf:38"),
        ("pointer", "main.tf:41 main.tf:42"),
        ("stub_resource.block", "main.tf:44"),
        ("module.naming.own", "naming/main.tf:5"),
        ("module.naming.disk", "naming/main.tf:10"),
    ];
    assert_places(&project, "", &expected);
    project.why("plan --base HEAD").exits(0).says("main.tf:18 was edited: blue → green");
}

const KEYS: &str = r#"locals {
  zones = [
    "a",
    "b",
    "c",
  ]
  users = {
    ann = { role = "admin" }
    bob = { role = "admin" }
    eve = { role = "admin" }
  }
}
module "net" {
  source = "./net"
  nat    = true
}
module "web" { source = "./net" }
module "solo" { source = "./v1" }
resource "terraform_data" "zone" {
  count            = length(local.zones)
  triggers_replace = local.zones[count.index]
}
resource "terraform_data" "admin" {
  for_each = { for name, user in local.users : name => user if user.role == "admin" }
}
resource "terraform_data" "peer" { triggers_replace = module.web.id }
resource "terraform_data" "old" { input = "renamed" }
resource "terraform_data" "dropped" { input = "dropped" }
resource "terraform_data" "single" {
}
resource "terraform_data" "before" {
  triggers_replace = "m1"
}
resource "terraform_data" "after" { triggers_replace = [terraform_data.before.input, "n1"] }
"#;

const NET: &str = r#"variable "nat" { default = false }
resource "terraform_data" "vpc" {}
resource "terraform_data" "nat" { count = var.nat ? 1 : 0 }
output "id" { value = terraform_data.vpc.id }
"#;

#[test]
fn keys_blocks_and_renames_are_named() {
    let [v1, v2] = ["1", "2"]
        .map(|it| format!("resource \"terraform_data\" \"x\" {{ triggers_replace = {it} }}"));
    let files = [("main.tf", KEYS), ("net/main.tf", NET), ("v1/main.tf", &v1), ("v2/main.tf", &v2)];
    let project = committed(&files, "");
    for (old, new) in [
        ("    \"b\",\n", "\n"),
        ("ann = { role = \"admin\" }", "ann = { role = \"guest\" }"),
        ("    eve = { role = \"admin\" }\n", "\n"),
        ("nat    = true", "nat    = false"),
        ("module \"web\"", "module \"app\""),
        ("module.web", "module.app"),
        ("./v1", "./v2"),
        ("\"old\"", "\"new\""),
        ("resource \"terraform_data\" \"dropped\" { input = \"dropped\" }", ""),
        ("\"single\" {\n}", "\"single\" {\n  for_each = toset([\"a\"])\n}"),
        ("\"before\"", "\"moved\""),
        ("terraform_data.before", "terraform_data.moved"),
        ("m1", "m2"),
        (
            "\"n1\"] }",
            "\"n2\"] }\nmoved {\n from = terraform_data.before\n to = terraform_data.moved\n}",
        ),
    ] {
        project.edit("main.tf", old, new);
    }
    let expected = [
        ("zone[1]", "main.tf:4"),
        ("zone[2]", "main.tf:4"),
        ("admin[\"ann\"]", "main.tf:8"),
        ("admin[\"eve\"]", "main.tf:10"),
        ("module.net.nat[0]", "main.tf:15"),
        ("module.web.vpc", "main.tf:17"),
        ("peer", "main.tf:17"),
        ("module.solo.x", "main.tf:18"),
        ("old", "main.tf:27"),
        ("dropped", "main.tf:28"),
        ("single", "main.tf:30"),
        ("moved", "main.tf:33"),
        ("after", "main.tf:35"),
    ];
    assert_places(&project, "", &expected);
    project.why("plan --base HEAD").exits(0).says("module.web is now module.app");
}

const FILES: &str = r#"locals { settings = yamldecode(file("${path.module}/settings.yaml")) }
resource "terraform_data" "tier" { triggers_replace = local.settings.tier }
resource "terraform_data" "boot" { triggers_replace = templatefile("boot.tpl", { a = "a" }) }
resource "terraform_data" "page" {
  for_each         = fileset("site", "*")
  triggers_replace = filemd5("site/${each.key}")
}
resource "terraform_data" "other" {
  triggers_replace = [local.settings.zone, "o1"]
}
"#;

#[test]
fn a_data_file_is_named_where_the_part_that_is_used_differs() {
    let files = [
        ("main.tf", FILES),
        ("settings.yaml", "zone: a\ntier: gold\n"),
        ("boot.tpl", "echo\n${a}\n"),
        ("site/a.html", "a"),
        ("site/b.html", "b"),
        ("site/c.html", "c"),
    ];
    let project = committed(&files, "");
    project.edit("settings.yaml", "gold", "silver");
    project.edit("boot.tpl", "\n", "\r\n");
    project.edit("site/a.html", "a", "z");
    project.edit("main.tf", "o1", "o2");
    for name in ["site/b.html", "site/c.html"] {
        std::fs::remove_file(project.sandbox.path(name)).unwrap();
    }
    let expected = [
        ("tier", "settings.yaml:2"),
        ("boot", "boot.tpl"),
        ("page[\"a.html\"]", "site/a.html:1"),
        ("page[\"b.html\"]", "site/b.html"),
        ("page[\"c.html\"]", "site/c.html"),
        ("other", "main.tf:9"),
    ];
    assert_places(&project, "", &expected);
}

const LIFECYCLE: &str = r#"resource "terraform_data" "source" { input = "i1" }
resource "terraform_data" "triggered" {
  lifecycle {
    replace_triggered_by = []
  }
}
resource "terraform_data" "ignoring" {
  triggers_replace = "t1"
  lifecycle {
    ignore_changes = [triggers_replace]
  }
}
resource "terraform_data" "optional" {
  lifecycle {
    enabled = true
  }
}
"#;

#[test]
fn lifecycle_settings_are_named() {
    let project = committed(&[("main.tf", LIFECYCLE)], "");
    for (old, new) in [
        ("i1", "i2"),
        ("= []", "= [terraform_data.source]"),
        ("t1", "t2"),
        ("[triggers_replace]", "[]"),
        ("true", "false"),
    ] {
        project.edit("main.tf", old, new);
    }
    let expected = [
        ("triggered", "main.tf:1 main.tf:4"),
        ("ignoring", "main.tf:10 main.tf:8"),
        ("optional", "main.tf:15"),
    ];
    assert_places(&project, "", &expected);
}

#[test]
fn a_fetched_modules_version_is_named_only_for_what_its_inputs_do_not_explain() {
    let module = |prefix: &str, extra: &str| {
        format!(
            "variable \"size\" {{}}\nresource \"terraform_data\" \"sized\" {{ triggers_replace = var.size }}\n\
             resource \"terraform_data\" \"named\" {{ triggers_replace = \"{prefix}\" }}\n\
             output \"name\" {{ value = \"{prefix}\" }}\n{extra}"
        )
    };
    let library = crate::support::Sandbox::new();
    library.write("main.tf", module("one", "resource \"terraform_data\" \"extra\" {}\n"));
    commit(&library, "", "main.tf");
    duct::cmd!("git", "tag", "v1").dir(library.path("")).run().unwrap();
    library.write("main.tf", module("two", ""));
    commit(&library, "", "main.tf");
    duct::cmd!("git", "tag", "v2").dir(library.path("")).run().unwrap();
    let main = format!(
        "module \"m\" {{\n  source = \"git::file://{}?ref=v1\"\n  size = 1\n}}\n\
         resource \"terraform_data\" \"user\" {{ triggers_replace = module.m.name }}\n",
        library.path("").display()
    );
    let project = committed(&[("main.tf", &main)], "");
    project.edit("main.tf", "ref=v1\"\n  size = 1", "ref=v2\"\n  size = 2");
    let expected = [
        ("module.m.named", "main.tf:2"),
        ("module.m.extra", "main.tf:2"),
        ("user", "main.tf:2"),
        ("module.m.sized", "main.tf:3"),
    ];
    assert_places(&project, "", &expected);
}
