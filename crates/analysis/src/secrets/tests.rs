//! Which literals are hidden in modules that are written out here.

use std::collections::BTreeMap;

use tfprobe_config::tree::ModuleTree;
use tfprobe_model::schema::parse_provider_schemas;

use super::*;

const CHILD: &str = "variable \"secret\" { sensitive = true }\nvariable \"plain\" {}\n\
                     output \"echo\" { value = var.plain }\noutput \"other\" { value = \"open-o\" }";

fn sources(name: &str, root: &str) -> BTreeMap<String, String> {
    [(name, root), ("m/main.tf", CHILD)].map(|(name, text)| (name.into(), text.into())).into()
}

/// Each `hush` in the file goes, and each `open` and each line stays.
#[track_caller]
fn assert_hidden(name: &str, root: &str, arguments: &SensitiveArguments) {
    let mut shown = sources(name, root);
    let found = SourceSecrets::find(&ModuleTree::of(&shown), arguments);
    shown.iter_mut().for_each(|(path, text)| *text = found.hidden_in(path, text));
    assert_eq!(shown["m/main.tf"], CHILD);
    let shown = &shown[name];
    assert!(root.contains("hush") && !shown.contains("hush"), "{shown}");
    for kept in ["open", "\n"] {
        assert_eq!(shown.matches(kept).count(), root.matches(kept).count(), "{shown}");
    }
}

#[test]
fn the_literals_behind_a_secret_are_hidden_and_their_neighbours_are_not() {
    for root in [
        "variable \"p\" {\n ephemeral = true\n default = \"hush\\u00e9\"\n description = \"open\"\n}",
        "locals {\n a = <<-E\n  hush\n  hush ${local.c}\n E\n b = sensitive(local.a)\n c = \"hush\"\n}",
        "locals {\n a = { p = \"hush\", q = \"open\" }\n b = core::sensitive(local.a.p)\n}",
        "locals {\n a = [\"open\", \"hush\"]\n b = sensitive(local.a[1])\n}",
        "locals {\n k = \"open\"\n a = sensitive(lookup({ x = \"hush\" }, local.k, \"hush\"))\n}",
        "locals { a = sensitive(var.x == \"open\" ? \"hush\" : upper(\"hush\")) }",
        "locals { a = [for u in [{ n = \"open\", p = \"hush\" }] : sensitive(u.p)] }",
        "locals { a = sensitive([{ n = \"open\", p = \"hush\" }][*].p) }",
        "locals { a = sensitive({ hush-key = 1 }) }",
        "locals {\n a = [local.b, \"hush\"]\n b = sensitive(local.a[0].x[local.a])\n c = sensitive(local.a)\n}",
        "output \"o\" {\n value = a.b[0].c\n sensitive = true\n}\nresource \"a\" \"b\" {\n c = \"hush\"\n d = \"open\"\n}",
        "module \"m\" {\n source = \"./m\"\n secret = \"hush\"\n plain = \"open\"\n}",
        "module \"m\" {\n source = \"./m\"\n for_each = { open = { p = \"hush\", q = \"open\" } }\n secret = each.value.p\n}",
        "module \"m\" {\n source = \"./m\"\n plain = \"hush\"\n}\nlocals { a = sensitive(module.m[\"k\"].echo) }",
        "module \"m\" {\n source = \"open/not-fetched/aws\"\n anything = \"hush\"\n}",
    ] {
        assert_hidden("main.tf", root, &SensitiveArguments::default());
    }
    let json = r#"{"locals": {"a": "\u00e9\u00e9 hush${local.c}hush", "c": "hush", "d": "open",
                   "b": "${sensitive(local.a)}", "e": "\"${sensitive(\"hush\")}"}}"#;
    assert_hidden("main.tf.json", json, &SensitiveArguments::default());
}

#[test]
fn a_secret_is_followed_into_a_module_instance_whose_key_is_spelt_like_an_output() {
    let root = r#"
        module "m" {
          source   = "./m"
          for_each = toset(["other"])
          plain    = "hush"
        }
        locals { a = sensitive(module.m["other"].echo) }"#;
    let tree = ModuleTree::of(&sources("main.tf", root));
    let found = SourceSecrets::find(&tree, &SensitiveArguments::default());
    assert!(!found.hidden_in("main.tf", root).contains("hush"));
}

#[test]
fn a_literal_is_hidden_where_a_schema_marks_its_argument() {
    let block = r#"{"block": {
        "attributes": {"key": {"type": "string", "optional": true, "sensitive": true},
                       "name": {"type": "string", "optional": true}},
        "block_types": {"login": {"nesting_mode": "list", "block": {"attributes": {
            "word": {"type": "string", "optional": true, "write_only": true}}}}}}}"#;
    let printed = format!(
        r#"{{"format_version": "1.0", "provider_schemas": {{"example.com/a/a":
            {{"provider": {block}, "resource_schemas": {{"a_b": {block}}}}}}}}}"#
    );
    let mut arguments = SensitiveArguments::default();
    parse_provider_schemas(&printed).unwrap().values().for_each(|it| arguments.add_schema(it));
    let native = r#"
        provider "a" { key = "hush" }
        resource "a_other" "x" { key = "open" }
        resource "a_b" "x" {
          name = "open"
          login { word = "hush" }
          dynamic "login" {
            for_each = [{ word = "hush", user = "open" }]
            content { word = login.value.word }
          }
        }"#;
    assert_hidden("main.tf", native, &arguments);
    let json = r#"{"resource": {"a_b": {"x": {"login": [{"word": "hush", "user": "open"}]}}}}"#;
    assert_hidden("main.tf.json", json, &arguments);
}

#[test]
fn a_long_chain_of_locals_that_doubles_at_each_link_is_followed_to_its_end() {
    let link = |at| format!("a{at} = var.c ? local.a{0}.x : local.a{0}.y\n", at + 1);
    let links: String = (0..500).map(link).collect();
    let root = format!("locals {{\n s = sensitive(local.a0)\n{links} a500 = \"hush\"\n}}");
    assert_hidden("main.tf", &root, &SensitiveArguments::default());
}
