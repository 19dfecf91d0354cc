//! Variables, workspaces, lock files, hosts and mirrors mean to tfprobe what they mean to the engine.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::support::{Ended, Sandbox, commit, mirror_with, program, snapshot};

fn objects_of_impact(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json("tfprobe-report/impact.json")["objects"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

/// The objects of the last plan in the results.
fn objects_of_upgrade(sandbox: &Sandbox) -> Vec<String> {
    let changes = sandbox.results()["cases"][0]["steps"][1]["observation"]["changes"].take();
    changes
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["address"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_variable_and_the_workspace_get_the_values_that_the_engine_gives_them() {
    let sandbox = Sandbox::new();
    let names = ["environment", "tfvars", "auto", "first", "second", "flag", "overridden"];
    let mut main = String::from_iter(names.map(|name| format!("variable \"{name}\" {{}}\n")));
    let keys = names.map(|name| format!("\"{name}-${{var.{name}}}\"")).join(", ");
    main += &format!(
        "variable \"typed\" {{ type = list(string) }}\nvariable \"zones\" {{}}\n\
         resource \"terraform_data\" \"it\" {{\n\
         for_each = toset([{keys}, var.typed[1], var.zones[0], terraform.workspace])\n}}\n"
    );
    sandbox.write("r/main.tf", main);
    let from = |first: usize, value: &str| {
        String::from_iter(names[first..].iter().map(|name| format!("{name} = \"{value}\"\n")))
    };
    sandbox.write("r/terraform.tfvars", from(1, "tfvars"));
    sandbox.write("r/a.auto.tfvars", from(2, "auto"));
    let shared = "zones = [for name, size in { west = 1, east = 2 } : name]\nof_another_root = 1\n";
    sandbox.write("r/first.tfvars", from(3, "first") + shared);
    sandbox.write(
        "r/second.json",
        r#"{"second": "second", "flag": "second", "overridden": "second"}"#,
    );
    commit(&sandbox, "r", ".");
    let flags = "-var=overridden=flag -var-file=first.tfvars -var-file=second.json -var=flag=flag";
    let run = |mut command: std::process::Command| {
        command.envs(names.map(|name| (format!("TF_VAR_{name}"), "environment")));
        command.env("TF_VAR_typed", r#"["a", "typed"]"#).env("TF_VAR_undeclared", "x");
        Ended::of(command.env("TF_WORKSPACE", "staging").current_dir(sandbox.path("r"))).exits(0)
    };
    let ours = |command: &str| {
        let words = format!("{command} --out ../tfprobe-report {}", flags.replace("-var", "--var"));
        run(sandbox.command(words.split(' ')))
            .says("using the workspace staging")
            .says("of_another_root");
    };
    ours("upgrade --from HEAD .");
    ours("impact --only var.flag");

    let mut engine = sandbox.start(program("tofu", "1.11.5"));
    engine.args(["plan", "-json"]).args(flags.split(' '));
    let stream = run(engine).stdout;
    let messages = stream.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let mut planned = Vec::from_iter(
        messages.filter_map(|it| Some(it["change"]["resource"]["addr"].as_str()?.to_owned())),
    );
    planned.sort();
    assert_eq!(planned.len(), names.len() + 3);
    assert_eq!(
        [objects_of_upgrade(&sandbox), objects_of_impact(&sandbox)],
        [planned.clone(), planned]
    );

    // The scenario gets the same values, with those of flags from the environment.
    let mut show =
        sandbox.command(["impact", "show", "--results", "../tfprobe-report", "--out", "../probes"]);
    let shown = Ended::of(show.current_dir(sandbox.path("r"))).exits(0);
    shown.says("--workspace staging").says("--pass-env TF_VAR_typed").says("of_another_root");
}

#[test]
fn the_workspace_is_the_flags_or_else_the_selected_one() {
    let sandbox = Sandbox::new();
    let main = |name| {
        format!(
            "resource \"terraform_data\" \"base\" {{}}\nresource \"terraform_data\" \"{name}\" {{ count = terraform.workspace == \"prod\" ? 1 : 0 }}"
        )
    };
    sandbox.write("r/main.tf", main("db"));
    commit(&sandbox, "r", ".");
    sandbox.write("r/main.tf", main("store"));
    sandbox.tfprobe("upgrade --from HEAD r").exits(3).says("no --workspace has chosen");
    sandbox.tfprobe("upgrade --from HEAD r --workspace prod --engine terraform").exits(1);
    sandbox.write("r/.terraform/environment", "prod\n");
    sandbox.tfprobe("upgrade --from HEAD r").exits(1).says("using the workspace prod");
    assert!(sandbox.results()["cases"][0]["rerun"].as_str().unwrap().contains("--workspace prod"));
    sandbox.tfprobe("upgrade --from HEAD r --workspace default").exits(0);
    sandbox.tfprobe("upgrade --from HEAD r --workspace ..").exits(2).says("a workspace's name");
    sandbox.tfprobe("upgrade --from HEAD r --var zone=a").exits(2).says("no variable `zone`");
}

/// A mirror that offers hashicorp/null's program as each of these `HOST/NAMESPACE/null/VERSION`.
fn mirror_of_null(sandbox: &Sandbox, name: &str, releases: &[&str]) -> PathBuf {
    let real = mirror_with(sandbox, &[("null", "3.3.0")])
        .join("registry.terraform.io/hashicorp/null/3.3.0");
    for release in releases {
        for (file, bytes) in snapshot(&real).into_iter().filter(|(path, _)| path.is_file()) {
            let copy = sandbox.path(name).join(release).join(file.strip_prefix(&real).unwrap());
            sandbox.write(copy.to_str().unwrap(), bytes);
            std::fs::set_permissions(copy, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
    sandbox.path(name)
}

fn versions_by_step(sandbox: &Sandbox) -> Vec<String> {
    let steps = sandbox.results()["cases"][0]["steps"].take();
    let builds = steps
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|step| step["providers"].as_object().unwrap().values());
    builds.map(|build| build["version"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn two_versions_are_fetched_from_the_named_host_through_the_users_own_mirror() {
    let sandbox = Sandbox::new();
    let releases = [
        "registry.terraform.io/acme/null/1.0.0",
        "registry.terraform.io/acme/null/2.0.0",
        "registry.opentofu.org/acme/null/2.5.0",
    ];
    let mirror = mirror_of_null(&sandbox, "registry", &releases);
    sandbox.write(
        "home/.terraformrc",
        format!("provider_installation {{\n filesystem_mirror {{\n path = {mirror:?}\n }}\n}}\n"),
    );
    let main = |versions: &str| {
        let entry = format!(
            "null = {{ source = \"registry.terraform.io/acme/null\", version = \"{versions}\" }}"
        );
        format!(
            "terraform {{\n required_providers {{\n {entry}\n }}\n}}\nresource \"null_resource\" \"a\" {{}}"
        )
    };
    sandbox.write("r/main.tf", main("1.0.0"));
    commit(&sandbox, "r", ".");
    sandbox.write("r/main.tf", main("~> 2.0"));
    for flags in [&[][..], &["--plugin-dir", "registry"]] {
        let mut command =
            sandbox.command(["upgrade", "--from", "HEAD", "r", "--allow-real", "--engine"]);
        command.arg(program("tofu", "1.11.5")).args(flags).env_remove("TF_CLI_CONFIG_FILE");
        Ended::of(
            command.env("HOME", sandbox.path("home")).env("TFPROBE_CACHE", sandbox.path("cache")),
        )
        .exits(0);
        assert_eq!(versions_by_step(&sandbox), ["1.0.0", "2.0.0"]);
    }
}

/// A repository `r` whose only block calls a module that has to be fetched.
fn calling_a_fetched_module(sandbox: &Sandbox, module: &str) {
    sandbox.write("lib/main.tf", module);
    commit(sandbox, "lib", ".");
    sandbox.write(
        "r/main.tf",
        format!("module \"m\" {{ source = \"git::file://{}\" }}", sandbox.path("lib").display()),
    );
}

#[test]
fn the_lock_file_binds_a_provider_that_only_a_fetched_module_requires() {
    let sandbox = Sandbox::new();
    let releases = ["1.0.0", "2.0.0", "3.0.0"]
        .map(|version| format!("registry.opentofu.org/hashicorp/null/{version}"));
    mirror_of_null(&sandbox, "mirror", &releases.each_ref().map(String::as_str));
    calling_a_fetched_module(&sandbox, "resource \"null_resource\" \"a\" {}");
    let lock = |host, version| {
        format!("provider \"registry.{host}/hashicorp/null\" {{ version = \"{version}\" }}\n")
    };
    sandbox.write(
        "r/.terraform.lock.hcl",
        lock("terraform.io", "3.0.0") + &lock("opentofu.org", "1.0.0"),
    );
    commit(&sandbox, "r", ".");
    sandbox.write("r/.terraform.lock.hcl", lock("opentofu.org", "2.0.0"));
    sandbox.tfprobe("upgrade --from HEAD r --plugin-dir mirror").exits(0);
    assert_eq!(versions_by_step(&sandbox), ["1.0.0", "2.0.0"]);
}

#[test]
fn a_provider_of_a_fetched_module_is_simulated_and_one_of_a_test_module_does_not_count() {
    let sandbox = Sandbox::new();
    let key = "resource \"tls_private_key\" \"k\" { algorithm = \"ED25519\" }";
    calling_a_fetched_module(&sandbox, key);
    commit(&sandbox, "r", ".");
    for command in ["upgrade --from HEAD r", "impact r"] {
        sandbox
            .tfprobe(command)
            .exits(0)
            .says("simulating, because the provider hashicorp/tls")
            .says("simulated");
    }

    sandbox.write("t/main.tf", "module \"test\" { source = \"./inner\" }");
    sandbox.write("t/inner/main.tf", "resource \"terraform_data\" \"a\" {}");
    sandbox.write("t/tests/setup/main.tf", key);
    sandbox.write(
        "t/tests/main.tftest.hcl",
        "run \"setup\" {\n module {\n source = \"./tests/setup\"\n }\n}",
    );
    commit(&sandbox, "t", ".");
    sandbox.tfprobe("upgrade --from HEAD t").exits(0).does_not_say("simulat");
    sandbox.tfprobe("upgrade --from HEAD t --kubeconfig mine").exits(2).says("add --allow-real");
}

#[test]
fn a_release_is_not_taken_from_the_tag_of_another_module() {
    let sandbox = Sandbox::new();
    for folder in ["aws/vpc", "gcp/vpc", "vpc"] {
        sandbox.write(&format!("r/{folder}/main.tf"), "resource \"terraform_data\" \"net\" {}");
    }
    commit(&sandbox, "r", ".");
    for tag in ["aws/vpc/v1.0.0", "gcp/vpc/v3.0.0", "vpc/v4.0.0", "v5.0.0"] {
        duct::cmd!("git", "tag", tag).dir(sandbox.path("r")).run().unwrap();
    }
    sandbox.write("r/aws/vpc/main.tf", "resource \"terraform_data\" \"network\" {}");
    sandbox.tfprobe("upgrade r/aws/vpc").exits(1).says("the release after aws/vpc/v1.0.0");
}

#[test]
fn a_check_never_replaces_the_file_that_it_checks_against() {
    let sandbox = Sandbox::new();
    let main = |argument| {
        format!(
            "variable \"a\" {{ default = \"x\" }}\nresource \"terraform_data\" \"db\" {{ {argument} = var.a }}"
        )
    };
    sandbox.write("m/main.tf", main("input"));
    sandbox.tfprobe("impact m --out out").exits(0);
    let before = snapshot(&sandbox.path("out/impact.json"));
    sandbox.write("m/main.tf", main("triggers_replace"));
    for file in ["out/impact.json", "m/../out"] {
        sandbox
            .tfprobe(&format!("impact m --out out --check {file}"))
            .exits(1)
            .says("impact.new.json");
    }
    assert_eq!(snapshot(&sandbox.path("out/impact.json")), before);
    sandbox.tfprobe("impact m --out other --check out/impact.new.json").exits(0);
}

#[test]
fn an_inline_step_after_a_git_ref_keeps_the_commits_other_files() {
    let inline =
        r#"inline = "resource \"terraform_data\" \"db\" { triggers_replace = local.zone }""#;
    let steps = format!(
        "step \"release\" {{ git_ref = \"HEAD\" }}\nstep \"add\" {{ {inline} }}\n\
         step \"today\" {{\n config = \".\"\n {inline}\n expect {{ others = \"replace\" }}\n}}"
    );
    let sandbox = Sandbox::with("", &steps);
    sandbox.write("s/shared.tf", "locals { zone = \"old\" }");
    commit(&sandbox, "s", ".");
    sandbox.write("s/shared.tf", "locals { zone = \"new\" }");
    sandbox.tfprobe("run s").exits(0);
}

#[test]
fn a_rerun_line_keeps_a_value_that_has_a_line_end() {
    let scenario = "matrix { k = [\"one\\n\\ttwo's\", \"b\"] }\nstep \"c\" {\n expect { others = \"delete\" }\n}";
    let sandbox = Sandbox::with("resource \"terraform_data\" \"a\" {}", scenario);
    let said = sandbox.tfprobe("run s").exits(1).stdout;
    let line = said.lines().find(|line| line.contains("rerun: ") && line.contains("one")).unwrap();
    let script = line.replace("rerun: tfprobe", "\"$0\"");
    let mut bash = sandbox.start("bash");
    Ended::of(bash.args(["-c", &script, env!("CARGO_BIN_EXE_tfprobe")])).exits(1).says("1 case");
}
