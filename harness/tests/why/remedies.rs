//! Each remedy that `why` suggests is suggested where it should be, and works when it is taken.

use std::collections::BTreeSet;

use crate::project::{Project, TOFU, list, text};

const UPSTREAM: &str = r#"
variable "label" { default = "one" }
resource "terraform_data" "up" { input = var.label }
"#;

/// Each is a block `v`, what `why` says about it, and the edit that follows the remedy.
const CASES: [(&str, &[&str], [&str; 2]); 8] = [
    (
        r#"resource "terraform_data" "v" { triggers_replace = try({ a = terraform_data.up.output, b = 1 }, {}).b }"#,
        &["`try` at", "around the one leaf"],
        [
            "try({ a = terraform_data.up.output, b = 1 }, {})",
            "{ a = try(terraform_data.up.output, null), b = 1 }",
        ],
    ),
    (
        r#"resource "terraform_data" "v" { triggers_replace = (terraform_data.up.output == "" ? { a = 0, b = 1 } : { a = 1, b = 1 }).b }"#,
        &["a conditional at", "only a leaf is unknown"],
        [
            "(terraform_data.up.output == \"\" ? { a = 0, b = 1 } : { a = 1, b = 1 })",
            "{ a = terraform_data.up.output == \"\" ? 0 : 1, b = 1 }",
        ],
    ),
    (
        "resource \"stub_resource\" \"v\" {\n force_tags = try({ k = terraform_data.up.output }, {})\n lifecycle { ignore_changes = [force_tags] }\n}",
        &["ignore_changes names `force_tags`, and did not hold", "ignore_changes = all"],
        ["[force_tags]", "all"],
    ),
    (
        r#"resource "terraform_data" "v" { triggers_replace = [terraform_data.up.output][0] != "" }"#,
        &["only updated in place", "an attribute that stays known"],
        ["up.output", "up.input"],
    ),
    (
        "resource \"terraform_data\" \"v\" {\n lifecycle { replace_triggered_by = [terraform_data.up] }\n}",
        &["fires on an update in place", "such as its `id`"],
        ["[terraform_data.up]", "[terraform_data.up.id]"],
    ),
    (
        "data \"stub_lookup\" \"v\" {\n input = 1\n depends_on = [terraform_data.up]\n}\nresource \"terraform_data\" \"v\" { triggers_replace = data.stub_lookup.v.output }",
        &["depends_on puts off the read", "drop that depends_on"],
        ["depends_on = [terraform_data.up]", ""],
    ),
    (
        "locals { id = terraform_data.up.id }\ndata \"stub_lookup\" \"v\" { input = terraform_data.up.id }\nresource \"terraform_data\" \"v\" { triggers_replace = data.stub_lookup.v.output }",
        &["names a resource", "through a local"],
        ["input = terraform_data.up.id", "input = local.id"],
    ),
    (
        "module \"v\" {\n source = \"./m\"\n after = \"\"\n depends_on = [terraform_data.up]\n}",
        &["depends_on on module.v", "pass in the value"],
        ["\"\"\n depends_on = [terraform_data.up]", "terraform_data.up.id"],
    ),
];

const MODULE: &str = r#"
variable "after" {}
data "stub_lookup" "zone" { input = "north" }
resource "terraform_data" "store" { triggers_replace = data.stub_lookup.zone.output }
"#;

#[test]
fn remedies_for_unknown_values_and_triggers_work() {
    let own = |text: &str, at: usize| {
        text.replace("\"v\"", &format!("\"v{at}\"")).replace(".v.", &format!(".v{at}."))
    };
    let files: Vec<_> = CASES
        .iter()
        .zip(0..)
        .map(|((source, ..), at)| (format!("{at}.tf"), own(source, at)))
        .collect();
    let mut all = vec![("main.tf", UPSTREAM), ("m/main.tf", MODULE)];
    all.extend(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    let project = Project::applied(TOFU, &all);
    let mut replaced = project.plan("-var=label=two");
    replaced.retain(|_, action| action == "replace");
    assert_eq!(replaced.len(), CASES.len(), "{replaced:?}");
    for ((_, says, [old, new]), at) in CASES.iter().zip(0..) {
        let victim = replaced.keys().find(|it| it.contains(&format!(".v{at}"))).unwrap();
        says.iter().fold(project.why(&format!("plan.json {victim}")).exits(0), |ended, text| {
            ended.says(text)
        });
        project.edit(&format!("{at}.tf"), old, new);
    }
    assert_eq!(Vec::from_iter(project.plan("-var=label=two").into_keys()), ["terraform_data.up"]);
}

#[test]
fn remedies_for_taints_keys_and_blocks_work() {
    let source = r#"resource "terraform_data" "tainted" {}
resource "terraform_data" "old" {}
resource "terraform_data" "archive" {}
resource "terraform_data" "keyed" { count = 1 }
locals { shelves = ["ash", "oak"] }
resource "terraform_data" "shelf" {
  count            = length(local.shelves)
  triggers_replace = local.shelves[count.index]
}
"#;
    let project = Project::applied("terraform@1.15.5", &[("main.tf", source)]);
    let edit = |old, new| project.edit("main.tf", old, new);
    project.run("taint terraform_data.tainted").exits(0);
    edit(r#""old""#, r#""new""#);
    edit(r#"resource "terraform_data" "archive" {}"#, "removed { from = terraform_data.archive }");
    edit("count = 1", r#"for_each = toset(["k"])"#);
    edit(r#""ash", "#, "");
    project.plan("");
    let remedies = [
        "`untaint` it",
        "if it was renamed",
        "destroy = false",
        "from the old key",
        "use for_each with stable keys",
    ];
    remedies.iter().fold(project.why("plan").exits(0), |ended, text| ended.says(text));

    project.run("untaint terraform_data.tainted").exits(0);
    edit(
        "{ from = terraform_data.archive }",
        "{\n from = terraform_data.archive\n lifecycle { destroy = false }\n}",
    );
    edit("count            = length(", "for_each = toset(");
    edit("local.shelves[count.index]", "each.key");
    let moves = [("old", "new"), ("keyed[0]", r#"keyed["k"]"#), ("shelf[1]", r#"shelf["oak"]"#)];
    let moves = moves.map(|(from, to)| {
        format!("moved {{\n from = terraform_data.{from}\n to = terraform_data.{to}\n}}\n")
    });
    project.sandbox.write("moved.tf", moves.concat());
    let left: Vec<_> = project
        .plan("")
        .into_iter()
        .map(|(address, action)| format!("{action} {address}"))
        .collect();
    assert_eq!(left, ["forget terraform_data.archive", "delete terraform_data.shelf[0]"]);
}

#[test]
fn the_older_try_is_named_and_dropping_it_works() {
    let source = r#"variable "sites" { default = "east" }
resource "terraform_data" "site" {
  for_each = toset(split(",", var.sites))
  input    = each.key
}
resource "terraform_data" "rack" {
  for_each         = terraform_data.site
  triggers_replace = try(terraform_data.site[each.key].input, "none")
}
"#;
    let project = Project::applied("terraform@1.5.7", &[("main.tf", source)]);
    project.plan("-var=sites=east,west");
    project
        .why("plan")
        .exits(0)
        .says(r#"terraform_data.site["west"]  [create]"#)
        .says("before version 1.6")
        .says("drop the `try`");
    project.edit(
        "main.tf",
        r#"try(terraform_data.site[each.key].input, "none")"#,
        "terraform_data.site[each.key].input",
    );
    assert!(project.plan("-var=sites=east,west").values().all(|action| action == "create"));
}

/// The remedies on the chains to `address`.
fn remedies(project: &Project, address: &str) -> BTreeSet<String> {
    let answer = project.answer(&format!("plan.json {address}"));
    let chains = list(&answer["changes"]).iter().flat_map(|it| list(&it["chains"]));
    let notes = chains.flat_map(list).flat_map(|hop| list(&hop["notes"]));
    notes.map(|note| text(&note["remedy"])).filter(|it| !it.is_empty()).collect()
}

#[track_caller]
fn assert_offers(project: &Project, address: &str, words: &str) {
    let offered = remedies(project, address);
    assert!(offered.iter().any(|it| it.contains(words)), "{address}: {offered:?}");
}

#[test]
fn a_read_gets_a_remedy_only_if_that_ends_every_wait_and_the_object_is_there() {
    let source = r#"locals { id = terraform_data.up.id }
data "stub_lookup" "twice" {
  input      = terraform_data.up.id
  depends_on = [terraform_data.up]
}
resource "terraform_data" "twice" { triggers_replace = data.stub_lookup.twice.output }
resource "terraform_data" "file" { input = "name" }
data "stub_lookup" "early" { input = terraform_data.file.input }
resource "terraform_data" "early" { triggers_replace = data.stub_lookup.early.output }
"#;
    let project = Project::applied(TOFU, &[("main.tf", source), ("up.tf", UPSTREAM)]);
    project.run("state rm terraform_data.file").exits(0);
    assert_eq!(project.plan("-var=label=two")["terraform_data.early"], "replace");
    assert!(remedies(&project, "terraform_data.early").is_empty());
    assert_offers(&project, "terraform_data.twice", "depends_on, and pass the resource's value");
    project.edit("main.tf", "terraform_data.up.id\n  depends_on = [terraform_data.up]", "local.id");
    assert!(!project.plan("-var=label=two").contains_key("terraform_data.twice"));
}

#[test]
fn remedies_for_values_that_change_without_an_edit_and_for_moves_work() {
    let source = r#"resource "terraform_data" "clock" { triggers_replace = timestamp() }
resource "terraform_data" "year" { triggers_replace = substr(timestamp(), 0, 3) }
resource "terraform_data" "stamp" { triggers_replace = plantimestamp() }
resource "terraform_data" "boot" { triggers_replace = file("boot.sh") }
variable "disk" { type = any }
resource "terraform_data" "disk" { triggers_replace = lookup(var.disk, "class", "slow") }
locals { roles = ["audit", "build"] }
resource "terraform_data" "role" {
  for_each         = { for at, role in local.roles : at => role }
  triggers_replace = each.value
}
module "web" { source = "./m" }
resource "terraform_data" "old" {}
resource "terraform_data" "spare" {}
"#;
    let module = r#"resource "stub_resource" "node" { count = 2 }"#;
    let files = [
        ("main.tf", source),
        ("boot.sh", "a\nb\n"),
        ("m/main.tf", module),
        ("terraform.tfvars", "disk = {}"),
    ];
    let project = Project::applied(TOFU, &files);
    let edit = |old: &str, new: &str| project.edit("main.tf", old, new);
    let moved = |from: &str, to: &str| format!("moved {{\n from = {from}\n to = {to}\n}}\n");
    project.sandbox.write("boot.sh", "a\r\nb\r\n");
    edit("= any", "= object({ class = optional(string) })");
    edit(r#""audit", "#, "");
    edit(r#""web""#, r#""app""#);
    edit(
        r#"resource "terraform_data" "old" {}"#,
        &moved("terraform_data.old", "terraform_data.spare"),
    );
    project.run("get").exits(0);
    // The time of a plan has whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.plan("");
    for (address, words) in [
        ("terraform_data.clock", "ignore_changes"),
        ("terraform_data.year", "`plantimestamp()`"),
        ("terraform_data.stamp", "ignore_changes"),
        ("terraform_data.boot", "its earlier line ends"),
        ("terraform_data.disk", "give `optional` the default"),
        ("terraform_data.role", "key each item by its content"),
        ("module.web", "from module.web to module.app"),
        ("terraform_data.old", "`state rm`"),
    ] {
        assert_offers(&project, address, words);
    }

    for function in ["timestamp", "plantimestamp"] {
        let ignore = "lifecycle { ignore_changes = [triggers_replace] }";
        edit(
            &format!("{{ triggers_replace = {function}() }}"),
            &format!("{{\n triggers_replace = {function}()\n {ignore}\n}}"),
        );
    }
    edit("substr(timestamp()", "substr(plantimestamp()");
    project.sandbox.write("boot.sh", "a\nb\n");
    edit("optional(string)", r#"optional(string, "slow")"#);
    edit("at => role", "role => role");
    let role = moved(r#"terraform_data.role["1"]"#, r#"terraform_data.role["build"]"#);
    project.sandbox.write("moved.tf", role + &moved("module.web", "module.app"));
    project.run("state rm terraform_data.spare").exits(0);
    assert_eq!(Vec::from_iter(project.plan("").into_keys()), [r#"terraform_data.role["0"]"#]);
}

#[test]
fn remedies_for_imports_and_whole_objects_work() {
    let source = r#"resource "stub_resource" "kept" { force_value = "real" }
resource "stub_resource" "set" { force_value = "real" }
resource "terraform_data" "up" {}
resource "terraform_data" "copy" {
  triggers_replace = { for name, value in terraform_data.up : name => value if name != "input" }
}
"#;
    let project = Project::applied(TOFU, &[("main.tf", source)]);
    let state = project.sandbox.json("terraform.tfstate");
    let stubs = list(&state["resources"]).iter().filter(|it| it["type"] == "stub_resource");
    let imports = stubs.map(|it| {
        let (name, id) = (text(&it["name"]), &it["instances"][0]["attributes"]["id"]);
        format!("import {{\n to = stub_resource.{name}\n id = {id}\n}}\n")
    });
    project.sandbox.write("imports.tf", String::from_iter(imports));
    project.run("state rm stub_resource.kept stub_resource.set").exits(0);
    project.edit("main.tf", r#""real""#, r#""guessed""#);
    // The state now holds the object less one attribute, as an older provider would have left it.
    let filtered = r#"{ for name, value in terraform_data.up : name => value if name != "input" }"#;
    project.edit("main.tf", filtered, "terraform_data.up");
    assert_eq!(project.plan("").len(), 3);
    assert_offers(&project, "stub_resource.set", "its imported value, or put it in ignore_changes");
    assert_offers(&project, "terraform_data.copy", "put the argument in ignore_changes");

    let edit = |old: &str, new: &str| project.edit("main.tf", old, new);
    edit(r#""set" { force_value = "guessed" }"#, r#""set" { force_value = "real" }"#);
    edit(
        r#"{ force_value = "guessed" }"#,
        "{\n force_value = \"guessed\"\n lifecycle { ignore_changes = [force_value] }\n}",
    );
    edit(
        "= terraform_data.up",
        "= terraform_data.up\n lifecycle { ignore_changes = [triggers_replace] }",
    );
    assert!(project.plan("").values().all(|action| action != "replace"));
}

#[test]
fn remedies_for_failed_plans_work() {
    let source = r#"variable "users" {
  default   = ["ann"]
  sensitive = false
}
resource "terraform_data" "account" { for_each = toset(var.users) }
locals { regions = { north = 1, south = 2 } }
provider "stub" {
  alias    = "regional"
  for_each = local.regions
}
resource "stub_resource" "network" {
  for_each = { for name, size in local.regions : name => size }
  provider = stub.regional[each.key]
}
"#;
    let project = Project::applied(TOFU, &[("main.tf", source)]);
    let edit = |old: &str, new: &str| project.edit("main.tf", old, new);
    edit("false", "true");
    edit(", south = 2", "");
    project.run("plan -out=plan").exits(1);
    project.sandbox.write("plan.json", project.run("show -json plan").exits(0).stdout);
    assert_offers(&project, "terraform_data.account", "`nonsensitive`");
    assert_offers(&project, "stub_resource.network", "keep that key in the provider's for_each");

    edit("toset(var.users)", "toset(nonsensitive(var.users))");
    edit("for_each = local.regions", "for_each = merge(local.regions, { south = 2 })");
    assert_eq!(Vec::from_iter(project.plan("").into_keys()), [r#"stub_resource.network["south"]"#]);
}
