//! Each remedy that `why` suggests is suggested where it should be, and works when it is taken.

use crate::project::{Project, TOFU};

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
