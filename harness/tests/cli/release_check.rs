//! `tfprobe upgrade --simulate` with no other argument.

use crate::support::{Ended, Sandbox, commit, requires};

const MODULE: &str = r#"
variable "name" {}
variable "bits" { default = 256 }
resource "tls_private_key" "key" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P${var.bits}"
}
output "name" { value = var.name }
"#;

struct Module(Sandbox);

fn call(name: &str, source: &str, more: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n  name = \"a\"\n{more}\n}}\n")
}

impl Module {
    /// A repository with these files, released as v1.0.0.
    fn released(files: &[(&str, &str)]) -> Self {
        let module = Self(Sandbox::new());
        files.iter().for_each(|(name, text)| module.write(name, text));
        commit(&module.0, "r", ".");
        module.git("tag v1.0.0");
        module
    }

    fn write(&self, name: &str, text: &str) {
        self.0.write(&format!("r/{name}"), text);
    }

    fn git(&self, words: &str) {
        duct::cmd("git", words.split(' ')).dir(self.0.path("r")).run().unwrap();
    }

    fn check(&self, flags: &str) -> Ended {
        let mut command = self.0.command(format!("upgrade --simulate{flags}").split(' '));
        Ended::of(command.current_dir(self.0.path("r")))
    }
}

#[test]
fn each_old_example_is_planned_unchanged_and_one_that_cannot_run_hides_no_other() {
    let module = Module::released(&[
        ("main.tf", MODULE),
        ("examples/basic/main.tf", &call("it", "../..", "")),
        (
            "examples/published/main.tf",
            &call("it", "acme/key/tls", "version = \"~> 1.0\"\nbits = 256"),
        ),
        ("examples/faulty/main.tf", &call("it", "../..", "bits = var.undeclared")),
        ("examples/unrelated/main.tf", "resource \"terraform_data\" \"a\" {}"),
    ]);
    module.git("remote add origin https://example.com/acme/terraform-tls-key.git");
    module.git("tag v2.0.0-rc1");
    module.write("main.tf", &MODULE.replace("256", "384"));
    // Today's example would hide the change.
    module.write("examples/basic/main.tf", &call("it", "../..", "bits = 256"));
    module.write("examples/added/main.tf", &call("it", "../..", ""));
    let ended = module.check("").exits(2).says("NOT SAFE  examples/basic").says("ecdsa_curve");
    let ended = ended.says("\nSAFE  examples/published").says("COULD NOT RUN  examples/faulty");
    let ended =
        ended.says("examples/added is not checked").says("examples/unrelated is not checked");
    let ended =
        ended.says("--from v1.0.0 . --example examples/faulty").says("The apply was simulated");
    let conclusion = "need a new major version? Yes: objects would be destroyed in 1 of 3 examples; \
                      nothing could be checked in 1 of 3 examples.\n";
    assert!(ended.stdout.ends_with(conclusion), "{}", ended.stdout);
    assert!(
        module.0.read("r/tfprobe-report/report.md").contains("Yes: objects would be destroyed")
    );

    // This example gives the variable a value, and another caller does not.
    module
        .check(" --example published")
        .exits(1)
        .says("NOT SAFE  examples/published with the default bits");
    module.write("main.tf", MODULE);
    module.check(" --example published").exits(0).says("major version? No: ");
}

#[test]
fn what_no_example_instantiates_is_switched_on_and_tried_or_else_listed() {
    let main = |label: &str, secret: &str| {
        format!(
            r#"variable "name" {{}}
            variable "create" {{ default = false }}
            variable "engine" {{ default = "sqlite" }}
            variable "code" {{ default = "" }}
            resource "terraform_data" "base" {{}}
            resource "terraform_data" "{label}" {{ count = var.create && var.engine == "postgres" ? 1 : 0 }}
            resource "terraform_data" "{secret}" {{ count = md5(var.code) == md5("zq") ? 1 : 0 }}
            resource "terraform_data" "never_{label}" {{ count = 0 }}"#
        )
    };
    let submodule = |size| {
        format!(
            "variable \"zone\" {{ type = string }}\nresource \"terraform_data\" \"disk\" {{ triggers_replace = [var.zone, {size}] }}"
        )
    };
    let module = Module::released(&[
        ("main.tf", &main("db", "hidden")),
        ("modules/disk/main.tf", &submodule(1)),
        ("examples/basic/main.tf", &call("it", "../..", "")),
    ]);
    module.write("main.tf", &main("store", "hidden"));
    let ended =
        module.check("").exits(1).does_not_say("never_db is edited").does_not_say("modules/disk");
    ended
        .says("NOT SAFE  examples/basic with create = true, another engine")
        .says("terraform_data.db[0]  [delete]");

    for shard in [1, 2] {
        module
            .check(&format!(" --engine tofu --engine terraform --shard {shard}/2 --out ../{shard}"))
            .exits(1);
    }
    module.0.tfprobe("report 1 2 --out merged").exits(1).says("4 cases");

    module.write("main.tf", &main("db", "other"));
    module
        .check("")
        .exits(3)
        .says("terraform_data.hidden is edited, but no inputs were found")
        .says("version? Cannot tell");

    module.write("main.tf", &main("db", "hidden"));
    module.write("modules/disk/main.tf", &submodule(2));
    module.check("").exits(1).says("NOT SAFE  modules/disk");
    module.check(" --example modules/disk").exits(1).does_not_say("examples/basic");
}

#[test]
fn a_broken_interface_is_told_from_a_destroyed_object_and_hides_none() {
    let outputs = "output \"name\" { value = module.old.name }";
    let both = call("old", "../../modules/old", "") + &call("it", "../..", "") + outputs;
    let module = Module::released(&[
        ("main.tf", MODULE),
        ("modules/old/main.tf", MODULE),
        ("examples/argument/main.tf", &call("it", "../..", "bits = 256")),
        ("examples/both/main.tf", &both),
    ]);
    module.git("rm -rq modules");
    module.write(
        "main.tf",
        &MODULE.replace("\"bits\"", "\"size\"").replace("var.bits", "128 + var.size"),
    );
    let ended = module.check("").exits(1).says("BROKEN INTERFACE  examples/argument");
    let ended = ended.says("main.tf:4: Unsupported argument").says("NOT SAFE  examples/both");
    let ended = ended.says("in what still fits, 1 of 2 objects would be destroyed, 0 outputs");
    ended.says("leave out module.old").says("the interface is broken in 2 of 2 examples");
}

#[test]
fn what_a_module_loses_counts_even_if_no_example_uses_it() {
    let example = call("it", "../..", "");
    let module = Module::released(&[("main.tf", MODULE), ("examples/basic/main.tf", &example)]);
    module.write("main.tf", &MODULE.replace("output \"name\"", "output \"title\""));
    let ended = module.check("").exits(1).says("BROKEN INTERFACE  examples/basic");
    ended.says("the output `name` is gone").does_not_say("warning");
}

#[test]
fn a_provider_version_that_changes_is_named_even_if_the_example_forbids_it() {
    let main = |version| {
        let required = requires("null", version);
        format!("{required}variable \"name\" {{}}\nresource \"null_resource\" \"a\" {{}}")
    };
    let module = Module::released(&[
        ("main.tf", &main("3.2.4")),
        ("examples/free/main.tf", &call("it", "../..", "")),
        ("examples/pinned/main.tf", &(requires("null", "< 3.3") + &call("it", "../..", ""))),
    ]);
    module.write("main.tf", &main("3.3.0"));
    let ended = module.check("").exits(1).says("\nSAFE  examples/free");
    let ended = ended.says("hashicorp/null changes from 3.2.4 to 3.3.0");
    ended.says("BROKEN INTERFACE  examples/pinned").says("take any version of hashicorp/null");
}

#[test]
fn without_examples_the_module_itself_is_applied_and_without_a_release_nothing_is() {
    let main = MODULE.replace("\"name\" {}", "\"name\" { default = \"a\" }");
    let module = Module::released(&[("main.tf", &main)]);
    module.check("").exits(2).says("the working tree is the release v1.0.0");
    module.write("main.tf", &main.replace("256", "384"));
    module.check("").exits(1).says("has no examples").says("NOT SAFE").says("major version? Yes");
    module.git("update-ref -d refs/tags/v1.0.0");
    module.check("").exits(2).says("no release to compare with").says("--from");
}
