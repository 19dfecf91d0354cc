//! `tfprobe upgrade`.

use crate::support::{Sandbox, commit, requires, snapshot};

/// `r/main.tf` is `old` at HEAD, and `new` in the working tree.
fn repository(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("r/main.tf", old);
    commit(&sandbox, "r", ".");
    sandbox.write("r/main.tf", new);
    sandbox
}

const OLD: &str = r#"
terraform {
  backend "local" { path = "../real.tfstate" }
}
resource "stub_resource" "db" { force_value = "db" }
resource "stub_resource" "shelf" {
  count       = 2
  force_value = ["ash", "oak"][count.index]
}
resource "stub_resource" "dns" { force_value = stub_resource.db.id }
resource "stub_resource" "cache" {
  value       = "same"
  force_value = "small"
}
output "db" { value = stub_resource.db.id }
"#;

const NEW: &str = r#"
terraform {
  backend "local" { path = "../real.tfstate" }
}
module "db" { source = "./db" }
resource "stub_resource" "shelf" {
  for_each    = toset(["oak", "ash"])
  force_value = each.key
}
resource "stub_resource" "dns" { force_value = module.db.id }
resource "stub_resource" "big_cache" {
  value       = "same"
  force_value = "large"
}
output "db" { value = module.db.id }
output "added" { value = 1 }
"#;

#[test]
fn a_refactor_is_not_safe_until_it_has_the_suggested_moves() {
    let sandbox = repository(OLD, NEW);
    sandbox.write("r/db/main.tf", "resource \"stub_resource\" \"this\" { force_value = \"db\" }\noutput \"id\" { value = stub_resource.this.id }");
    let before = snapshot(&sandbox.path("r"));
    let ended = sandbox.tfprobe("upgrade --from HEAD r --engine tofu --engine terraform").exits(1);
    let ended = ended.says(
        "NOT SAFE  terraform 1.15.5: 5 of 5 objects would be destroyed, 1 output would change",
    );
    let said = ended.says("→ module.db.output.id").says("→ output.db").stdout;
    assert!(
        snapshot(&sandbox.path("r")) == before
            && !sandbox.path("real.tfstate").exists()
            && sandbox.leftovers().is_empty()
    );

    // The cache would be replaced at its new address too, so no move is suggested for it.
    let moves = &said[said.find("moved {").unwrap()..=said.rfind('}').unwrap()];
    assert!(moves.matches("moved {").count() == 3 && !moves.contains("cache"), "{moves}");
    sandbox.write("r/moved.tf", moves);
    sandbox
        .tfprobe("upgrade --from HEAD r")
        .exits(1)
        .says("1 of 5 objects would be destroyed, 0 outputs");
    let allowed =
        sandbox.tfprobe("upgrade --from HEAD r --allow stub_resource.c* --allow output.absent");
    allowed
        .exits(0)
        .says("allowed: stub_resource.cache")
        .says("--allow output.absent matches nothing");
}

#[test]
fn variable_files_are_layered_and_an_output_alone_can_be_unsafe() {
    let variables = "variable \"ha\" { default = false }\nvariable \"key\" {\n default = \"\"\n sensitive = true\n}\n";
    let with = |port| {
        format!(
            "{variables}resource \"terraform_data\" \"a\" {{ input = var.key }}\noutput \"port\" {{ value = var.ha ? {port} : 80 }}"
        )
    };
    let sandbox = repository(&with(443), &with(8443));
    sandbox.write("small.tfvars", "\u{feff}ha = false\r\nkey = \"hunter2\"");
    sandbox.write("ha.tfvars.json", r#"{"ha": true}"#);
    let both = "upgrade --from HEAD r --var-file small.tfvars --var-file ha.tfvars.json";
    sandbox
        .tfprobe(both)
        .exits(1)
        .says("NOT SAFE  tofu 1.11.5 with small.tfvars + ha.tfvars.json")
        .says("443 → 8443");
    assert!(!sandbox.read("tfprobe-report/results.json").contains("hunter2"));
    let rerun = sandbox.results()["cases"][0]["rerun"].as_str().unwrap().replace("tfprobe ", "");
    sandbox.tfprobe(&format!("{rerun} --allow output.port")).exits(0).says("allowed: output.port");
    sandbox
        .tfprobe("upgrade --from HEAD r --var-file ha.tfvars.json --var-file small.tfvars")
        .exits(0);
    sandbox.write("typo.tfvars", "hha = true");
    sandbox
        .tfprobe("upgrade --from HEAD r --var-file typo.tfvars")
        .exits(0)
        .says("typo.tfvars: hha");
}

#[test]
fn what_could_not_run_is_never_safe() {
    let sound = "resource \"stub_resource\" \"a\" {}";
    for (old, new, message) in [
        ("resource \"stub_resource\" \"a\" { fail_on = [\"create\"] }", sound, "apply failed"),
        (
            sound,
            "resource \"stub_resource\" \"a\" { value = var.absent }",
            "undeclared input variable",
        ),
        ("resource \"stub_resource\" \"a\" { count = 0 }", sound, "it created nothing"),
    ] {
        repository(old, new)
            .tfprobe("upgrade --from HEAD r")
            .exits(2)
            .says("COULD NOT RUN")
            .says(message)
            .does_not_say("SAFE");
    }
    let sandbox = repository(sound, sound);
    sandbox.tfprobe("upgrade --from v9 r").exits(2).says("no commit `v9`");
    sandbox.tfprobe("upgrade --from HEAD r --shard 2/2").exits(2).says("no case ran");
    sandbox.tfprobe("upgrade --help").exits(0).says("Only --allow-real reaches a service");
}

#[test]
fn what_could_reach_real_things_is_simulated_or_refused_before_any_engine_runs() {
    let sound = "resource \"stub_resource\" \"a\" {}";
    let provider = |name: &str, body: &str| format!("provider \"{name}\" {{\n {body}\n}}");
    let risky = [
        ("import {\n to = stub_resource.a\n id = \"x\"\n}".to_owned(), "an import block"),
        ("resource \"terraform_data\" \"p\" {\n provisioner \"local-exec\" { command = \"true\" }\n}".to_owned(), "a provisioner"),


        ("resource {{".to_owned(), "cannot be checked"),
("data \"local_command\" \"c\" {}".to_owned(), "local_command"),
];
    let served = [
        ("data \"terraform_remote_state\" \"s\" {}".to_owned(), "terraform_remote_state"),
        (provider("kubernetes", "config_context = \"mine\""), "a cluster of its own"),
        (provider("helm", "kubernetes = { config_path = \"mine\" }"), "a cluster of its own"),
        ("resource \"acme_thing\" \"t\" {}".to_owned(), "the provider hashicorp/acme"),
        (
            "check \"c\" {\n data \"acme_thing\" \"t\" {}\n}".to_owned(),
            "the provider hashicorp/acme",
        ),
        (requires("null", "3.3.0").replace("hashicorp", "someone"), "the provider someone/null"),
        (
            requires("random", "1").replace("/random", "/tls") + &requires("random", "1"),
            "hashicorp/tls",
        ),
    ];
    for (text, message) in &served {
        for (old, new) in [(text.as_str(), sound), (sound, text)] {
            let ended = repository(old, new).tfprobe("upgrade --from HEAD r --engine ./absent");
            ended.exits(2).says("simulating, because").says(message).says("--allow-real");
        }
    }
    for (text, message) in &risky {
        for (old, new, which) in [(text.as_str(), sound, "at HEAD"), (sound, text, "working tree")]
        {
            // There is no such engine, so it is not even looked for.
            repository(old, new)
                .tfprobe("upgrade --from HEAD r --engine ./absent")
                .exits(2)
                .says(message)
                .says(which)
                .says("--allow-real");
        }
    }
    let sandbox = repository(sound, sound);
    let provisioned = r#""resource": {"terraform_data": {"p": {"provisioner": [{"local-exec": {"command": "true"}}]}}}"#;
    for (json, message) in [
        (format!("{{{provisioned}}}"), "a provisioner"),
        (format!("[{{{provisioned}}}]"), "a provisioner"),
        (
            format!("{{{provisioned}, \"resource\": {{\"terraform_data\": {{\"n\": {{}}}}}}}}"),
            "a provisioner",
        ),
        (format!("{{{provisioned},}}"), "cannot be checked"),
        (r#"{"check": {"c": {"data": {"local_command": {"t": {}}}}}}"#.to_owned(), "local_command"),
    ] {
        sandbox.write("r/p.tf.json", json);
        sandbox.tfprobe("upgrade --from HEAD r").exits(2).says(message);
    }
}

#[test]
fn a_kubernetes_configuration_gets_a_cluster_and_lines_in_its_own_files() {
    let map = |name| {
        format!(
            "resource \"kubernetes_config_map\" \"m\" {{\n metadata {{ name = \"{name}\" }}\n}}"
        )
    };
    let ended =
        repository(&map("one"), &map("two")).tfprobe("upgrade --from HEAD r --cluster native");
    ended.exits(1).says(r#"metadata[0].name changes: "one" → "two"  main.tf:2"#);
}

#[test]
fn a_local_file_may_only_be_in_the_working_copy() {
    let file = |name: &str| {
        format!("resource \"local_file\" \"f\" {{\n filename = \"{name}\"\n content = \"new\"\n}}")
    };
    repository(&file("out/f"), &file("out/f")).tfprobe("upgrade --from HEAD r").exits(0);
    let elsewhere = Sandbox::new();
    let precious = file(elsewhere.write("precious", "old").to_str().unwrap());
    repository(&precious, &precious)
        .tfprobe("upgrade --from HEAD r")
        .exits(2)
        .says("local_file.f")
        .says("--allow-real");
    assert_eq!(elsewhere.read("precious"), "old");
}

#[test]
fn objects_that_look_alike_move_with_their_module_and_untracked_variables_hold_on_both_sides() {
    let call = |repetition: &str, name: &str| {
        format!(
            "variable \"names\" {{ default = [] }}\nmodule \"m\" {{\n source = \"./m\"\n {repetition}\n name = {name}\n}}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("r/main.tf", call("count = length(var.names)", "var.names[count.index]"));
    sandbox.write("r/m/main.tf", "variable \"name\" {}\nresource \"stub_resource\" \"a\" { force_value = var.name }\nresource \"terraform_data\" \"password\" {}");
    commit(&sandbox, "r", ".");
    sandbox.write("r/terraform.tfvars", r#"names = ["y", "x"]"#);
    sandbox.write("r/main.tf", call("for_each = toset(var.names)", "each.key"));
    let ended = sandbox.tfprobe("upgrade --from HEAD r").exits(1).does_not_say("which is which");
    let ended = ended.says("from = module.m[0]\n    to   = module.m[\"y\"]\n");
    assert_eq!(ended.stdout.matches("moved {").count(), 2);
}

#[test]
fn a_fetched_module_is_checked_too_and_allow_real_lifts_the_guard() {
    let sandbox = Sandbox::new();
    let mark = sandbox.path("provisioned");
    sandbox.write("m/main.tf", format!("resource \"terraform_data\" \"p\" {{\n provisioner \"local-exec\" {{ command = \"touch {}\" }}\n}}", mark.display()));
    commit(&sandbox, "m", ".");
    sandbox.write(
        "r/main.tf",
        format!("module \"m\" {{ source = \"git::file://{}\" }}", sandbox.path("m").display()),
    );
    commit(&sandbox, "r", ".");
    sandbox.tfprobe("upgrade --from HEAD r").exits(2).says("a provisioner");
    // OpenTofu also takes a module's source from a local.
    let computed = Sandbox::new();
    computed.write("r/main.tf", "locals { from = \"./m\" }\nmodule \"m\" { source = local.from }");
    computed.write("r/m/main.tf", sandbox.read("m/main.tf"));
    commit(&computed, "r", ".");
    computed.tfprobe("upgrade --from HEAD r").exits(2).says("a provisioner");
    assert!(!mark.exists());
    sandbox
        .tfprobe("upgrade --from HEAD r --allow-real")
        .exits(0)
        .says("0 of 1 object would be destroyed");
    assert!(mark.exists());
}
