//! Which roots a change reaches, and with which inputs.

use crate::repository::{DATABASE, Repository};
use crate::support::Ended;

const LOST: &str = "not-safe terraform_data.db";

fn with_backend(key: &str) -> String {
    format!(
        "terraform {{\n backend \"s3\" {{\n bucket = \"b\"\n key = \"{key}\"\n }}\n}}\n{DATABASE}"
    )
}

#[test]
fn a_root_is_reached_through_its_modules_and_files_and_through_nothing_else() {
    let from_a_file = "resource \"terraform_data\" \"db\" { triggers_replace = file(\"${path.root}/../../data/${terraform.workspace}.txt\") }";
    let repository = Repository::of(&[
        ("modules/inner/main.tf", DATABASE),
        ("modules/outer/main.tf", "module \"inner\" { source = \"../inner\" }"),
        ("envs/calls/main.tf", "module \"outer\" { source = \"../../modules/outer\" }"),
        ("envs/reads/main.tf", from_a_file),
        ("envs/set/main.tf", DATABASE),
        ("envs/set/terraform.tfvars", "zone = \"east\""),
        ("data/default.txt", "a"),
    ]);
    repository.write("envs/set/README.md", "Words.");
    repository.write("app/package.json", "{}");
    repository.write("modules/spare/main.tf", DATABASE);
    repository.finds(0, &[]).says("Not reached: 3 roots").says("not tried: modules/spare");
    repository.edit("modules/inner/main.tf", "north", "south");
    let lost = "not-safe module.outer.module.inner.terraform_data.db";
    repository.finds(1, &[("envs/calls", lost)]).says("modules/inner/main.tf:1 was edited");
    repository.write("data/default.txt", "b");
    repository.finds(1, &[("envs/reads", LOST)]);
    repository.edit("envs/set/terraform.tfvars", "east", "west");
    repository.finds(1, &[("envs/set", LOST)]).says("envs/set/terraform.tfvars:1 was edited");
}

#[test]
fn the_base_is_where_the_branch_has_left_its_target() {
    let repository = Repository::of(&[("a/main.tf", DATABASE), ("b/main.tf", DATABASE)]);
    let commit = |file| {
        repository.edit(file, "north", "south");
        repository.git("commit -qam more");
    };
    repository.git("branch topic");
    commit("a/main.tf");
    repository.git("checkout -q topic");
    commit("b/main.tf");
    repository.finds(1, &[("b", LOST)]);
    let mut from_below = repository.command("check --out ../../out");
    Ended::of(from_below.current_dir(repository.sandbox.path("r/a"))).exits(1).says("NOT SAFE  b");
    Ended::of(repository.command("check").env("GITHUB_BASE_REF", "topic"))
        .exits(0)
        .says("reaches no root");
    Ended::of(repository.command("check").env("GITHUB_BASE_REF", "release"))
        .exits(2)
        .says("no commit `release`");
}

#[test]
fn each_variable_file_is_a_deployment_unless_the_settings_say_otherwise() {
    let repository = Repository::of(&[
        ("app/main.tf", DATABASE),
        ("app/env/dev.tfvars", "zone = \"a\""),
        ("app/env/prod.tfvars", "zone = \"b\""),
    ]);
    repository.edit("app/env/prod.tfvars", "b", "c");
    repository.finds(1, &[("app (env/prod.tfvars)", LOST)]);

    let settings = "root \"a*\" {\n workspace = \"live\"\n variables = { zone = \"fixed\" }\n}\nroot \"a*\" {\n workspace = \"default\"\n var_files = [\"env/prod.tfvars\"]\n}";
    repository.write("tfprobe.hcl", settings);
    repository.edit(
        "app/main.tf",
        "= var.zone",
        "= terraform.workspace == \"live\" ? \"fixed\" : \"other\"",
    );
    repository.finds(
        1,
        &[("app (workspace default, env/prod.tfvars)", LOST), ("app (workspace live)", "safe")],
    );
    repository.write("tfprobe.hcl", "root \"ap\" {}");
    repository.tfprobe("check").exits(2).says("tfprobe.hcl:1: no configuration is in ap");
}

#[test]
fn an_allowance_that_the_change_adds_is_pointed_out() {
    let repository = Repository::of(&[("app/main.tf", DATABASE)]);
    repository.write("tfprobe.hcl", "root \"app\" { allow = [\"terraform_data.*\"] }");
    repository.edit("app/main.tf", "north", "south");
    repository.tfprobe("check --markdown").exits(0).says("This change itself allows");
    repository.git("add tfprobe.hcl");
    repository.git("commit -qm allow");
    repository
        .finds(0, &[("app", "safe terraform_data.db")])
        .says("allowed: terraform_data.db")
        .does_not_say("ALLOWANCE");
}

#[test]
fn a_root_is_known_by_its_state_wherever_its_folder_is() {
    let repository = Repository::of(&[
        ("old/main.tf", &with_backend("one")),
        ("kept/main.tf", &with_backend("two")),
    ]);
    let remove = || std::fs::remove_dir_all(repository.sandbox.path("r/old")).unwrap();
    remove();
    repository.finds(3, &[("old", "unsure")]).says("it is removed");
    remove();
    repository.write("envs/new/main.tf", &with_backend("one").replace("north", "south"));
    repository.finds(1, &[("envs/new", LOST)]);
    repository.write(
        "copy/main.tf",
        &with_backend("two").replace("data\" \"db", "data\" \"x").replace("data.db", "data.x"),
    );
    repository.finds(1, &[("copy", LOST)]).says("names the state of kept");
    repository.write("fresh/main.tf", &with_backend("three"));
    repository.finds(0, &[("fresh", "safe")]).says("it is new");
}

#[test]
fn a_module_is_tried_through_its_examples_or_else_by_itself() {
    let repository = Repository::of(&[
        ("main.tf", DATABASE),
        ("modules/spare/main.tf", DATABASE),
        ("examples/usual/main.tf", "module \"it\" { source = \"../..\" }"),
        ("examples/pinned/main.tf", "module \"it\" {\n source = \"../..\"\n zone = \"east\"\n}"),
    ]);
    repository.edit("main.tf", "north", "south");
    repository.finds(
        1,
        &[("examples/usual", "not-safe module.it.terraform_data.db"), ("examples/pinned", "safe")],
    );
    repository.edit("modules/spare/main.tf", "north", "south");
    repository.finds(1, &[("modules/spare", LOST)]);
}

#[test]
fn each_root_gets_an_engine_that_it_allows() {
    let old = format!("terraform {{ required_version = \"~> 1.5.0\" }}\n{DATABASE}");
    let repository = Repository::of(&[("old/main.tf", &old), ("new/main.tf", DATABASE)]);
    ["old", "new"]
        .iter()
        .for_each(|root| repository.edit(&format!("{root}/main.tf"), "north", "south"));
    repository.finds(1, &[("old", LOST), ("new", LOST)]);
}

#[test]
fn a_file_that_the_apply_would_write_elsewhere_is_simulated() {
    let outside = crate::support::Sandbox::new();
    let file = format!(
        "resource \"local_file\" \"a\" {{\n content = \"\"\n filename = \"{}/${{terraform_data.db.id}}\"\n}}",
        outside.path("tmp").display()
    );
    let repository = Repository::of(&[("main.tf", &format!("{DATABASE}{file}"))]);
    repository.edit("main.tf", "north", "south");
    repository.finds(1, &[(".", "not-safe local_file.a terraform_data.db")]);
    assert!(outside.leftovers().is_empty());
}

#[test]
fn a_large_folder_is_copied_only_if_the_source_names_it() {
    let reads = "resource \"terraform_data\" \"db\" { triggers_replace = length(fileset(\"${path.module}/site\", \"*\")) > 0 ? 1 : 0 }";
    let names = Vec::from_iter(
        (0..1_100).flat_map(|number| [format!("infra/site/{number}"), format!("src/{number}")]),
    );
    let files = names.iter().map(|name| (name.as_str(), "")).chain([("infra/main.tf", reads)]);
    let repository = Repository::of(&Vec::from_iter(files));
    repository.edit("infra/main.tf", "> 0", "> 2000");
    repository.finds(1, &[("infra", LOST)]);
    // Only a data file has this path, so the folder is left out, and the plan is not trusted.
    repository.write("infra/where.txt", "../src/7");
    repository.edit("infra/main.tf", "> 0", "> 0 && !fileexists(file(\"where.txt\"))");
    repository.finds(3, &[("infra", "unsure")]).says("it is large");
}

#[test]
fn a_root_that_cannot_run_hides_no_other() {
    let repository = Repository::of(&[("a/main.tf", DATABASE), ("b/main.tf", DATABASE)]);
    repository.write("a/main.tf", "resource {");
    repository.edit("b/main.tf", "north", "south");
    repository.finds(2, &[("a", "could-not-run"), ("b", LOST)]);
}
