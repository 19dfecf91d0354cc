//! Names, references and the graph, on modules that are written out here.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use tfprobe_model::{AttributePath, EngineName, EngineVersion};

use super::*;
use crate::load::{Module, TwinRule, normalized};
use crate::syntax::{Source, parse_expression};

fn decoded(text: &str) -> Definitions {
    let texts = BTreeMap::from([("main.tf".to_owned(), text.to_owned())]);
    let engine = EngineVersion::newest(EngineName::Tofu);
    let module = Module::from_texts(Path::new(""), &texts, &engine).unwrap();
    Definitions::of_module(&module, Path::new(""))
}

/// Returns a root module whose call `m` leads to `child`.
fn calling(root: &str, child: &str) -> Definitions {
    Definitions { children: [("m".to_owned(), Rc::new(decoded(child)))].into(), ..decoded(root) }
}

#[test]
fn each_block_has_the_name_that_a_reference_spells() {
    let module = decoded(
        r#"variable "v" {}
           locals { l = 1 }
           resource "t" "r" {}
           check "c" {
             data "t" "d" {}
           }
           provider "p" { alias = "west" }
           import { to = t.r[each.key] }
           removed { from = module.old }"#,
    );
    let names = Vec::from_iter(module.blocks.keys().map(ToString::to_string)).join(" ");
    assert_eq!(names, "data.t.d import.t.r local.l provider.p.west removed.module.old t.r var.v");

    for text in ["var.v", "local.l.x", "t.r[0].id", "resource.t.r", "data.t.d.id"] {
        let expression = parse_expression(&Source::new("", text)).unwrap();
        let (name, _) = Traversal::of(&expression).unwrap().block().unwrap();
        assert!(module.blocks.contains_key(&name), "{text}");
    }
}

#[test]
fn a_reference_to_one_output_does_not_depend_on_the_rest_of_the_module() {
    let root = calling(
        r#"module "m" {
             first  = t.first.id
             second = t.second.id
           }
           resource "t" "user" { value = module.m.first }"#,
        r#"output "first" { value = var.first }
           output "second" { value = var.second }"#,
    );
    let user = Node::Block(BlockAddress::of(&"t.user".parse().unwrap()));
    let found = DependencyGraph::of(&root).dependencies_of(vec![user], &mut HashSet::new());
    let found = Vec::from_iter(found.iter().filter_map(Node::block).map(ToString::to_string));
    assert_eq!(found, ["t.user", "module.m.output.first", "module.m.var.first", "t.first"]);
}

#[test]
fn the_key_of_a_module_instance_is_not_taken_for_an_output() {
    let root = calling(
        r#"module "m" { for_each = toset(["vpc"]) }"#,
        r#"output "vpc" { value = 1 }
           output "id" { value = 2 }"#,
    );
    let resolved = |text: &str| {
        let traversal = Traversal::of(&parse_expression(&Source::new("", text)).unwrap()).unwrap();
        let graph = DependencyGraph::of(&root);
        graph.resolve(&ModulePath::default(), &traversal).unwrap().0.to_string()
    };
    assert_eq!(resolved(r#"module.m["vpc"].id"#), "module.m.output.id");
    assert_eq!(resolved(r#"module.m["vpc"]"#), "module.m");
}

#[test]
fn resources_are_found_behind_locals_variables_and_outputs() {
    let root = calling(
        r#"locals {
             whole    = data.t.d
             settings = { zones = local.whole.names, size = 2 }
             circle   = local.circle.next
           }
           module "m" { given = local.settings }
           resource "t" "r" { value = data.t.d.names }"#,
        r#"output "back" { value = var.given }"#,
    );
    let behind = |text: &str| {
        let expression = parse_expression(&Source::new("", text)).unwrap();
        let found =
            DependencyGraph::of(&root).resources_behind(&ModulePath::default(), &expression);
        let shown = |(block, steps)| format!("{block}.{}", AttributePath(steps));
        Vec::from_iter(found.into_iter().map(shown)).join(" ")
    };
    assert_eq!(behind("length(module.m.back.zones)"), "data.t.d.names");
    assert_eq!(behind("length(module.m)"), "data.t.d.names");
    assert_eq!(behind("t.r.value"), "t.r.value");
    assert_eq!(behind("module.m.back.size + local.circle"), "");
}

#[test]
fn a_twin_hides_a_call_from_one_engine_but_not_from_the_written_view() {
    let files = [
        ("main.tf", r#"module "m" { source = "./a" }"#),
        ("main.tofu", r#"module "m" { source = "./b" }"#),
        ("a/main.tf", ""),
        ("b/main.tf", ""),
    ];
    let tree = ModuleTree::of(&files.map(|(path, text)| (path.into(), text.into())).into());
    let root = Path::new("");
    assert_eq!(tree.callees()[&(root, "m")], [Path::new("a"), Path::new("b")].into());
    let locate = |caller: &Path, source: &str| Some(normalized(&caller.join(source)));
    let merged = tree.merged(root, TwinRule::PrefersTofuFiles, locate);
    assert_eq!(Vec::from_iter(merged.iter().map(|(folder, _)| *folder)), [root, Path::new("b")]);
}
