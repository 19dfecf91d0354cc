//! Nothing of the user's reaches a case, and a case reaches nothing of the user's.

use crate::support::{Ended, Sandbox, TWO_RESOURCES, program, snapshot};

const CREATES: &str = "step \"a\" {\nexpect { others = \"create\" }\n}\nstep \"b\" {\nexpect { others = \"no-op\" }\n}";

#[test]
fn backends_and_state_files_are_ignored_and_the_folder_is_untouched() {
    let state = r#"{"version": 4, "serial": 1, "lineage": "x", "resources": [{"mode": "managed", "type": "terraform_data",
        "name": "precious", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"attributes": {"id": "1"}}]}]}"#;
    for (file, settings) in [
        ("backend.tf", "terraform {\n  backend \"local\" { path = \"REAL\" }\n}"),
        (
            "backend_override.tf",
            "terraform {\n  cloud {\n hostname = \"127.0.0.1:1\"\n organization = \"o\"\n workspaces { name = \"w\" }\n }\n}",
        ),
        ("backend.tf.json", r#"{"terraform": [{"backend": {"local": {"path": "REAL"}}}]}"#),
    ] {
        // With a module, so that the engine is asked to install something.
        let sandbox =
            Sandbox::with(&format!("{TWO_RESOURCES}module \"m\" {{ source = \"./m\" }}"), CREATES);
        sandbox.write("s/m/main.tf", "");
        let real = sandbox.write("s/terraform.tfstate", state);
        sandbox.write("s/.terraform/environment", "production");
        sandbox.write(&format!("s/{file}"), settings.replace("REAL", real.to_str().unwrap()));
        let before = snapshot(&sandbox.path("s"));
        sandbox.tfprobe("run s --engine tofu --engine terraform@1.5.7").exits(0);
        assert_eq!(snapshot(&sandbox.path("s")), before, "{file}");
    }
}

#[test]
fn a_write_through_a_link_stays_in_the_copy() {
    let sandbox = Sandbox::with(
        TWO_RESOURCES,
        r#"step "a" { exec = ["sh", "-c", "grep mine link && echo changed > link"] }"#,
    );
    std::os::unix::fs::symlink(sandbox.write("precious", "mine"), sandbox.path("s/link")).unwrap();
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(sandbox.read("precious"), "mine");
}

#[test]
fn a_state_is_not_copied_under_any_name_and_a_name_alone_makes_no_state() {
    let state =
        r#"{"version": 4, "serial": 1, "lineage": "x", "outputs": {"pw": {"value": "hunter2"}}}"#;
    let configuration = r#"
        output "far" { value = try(file("../net/terraform.tfstate"), "absent") }
        output "near" { value = join(" ", fileset("data", "*")) }"#;
    let check = r#"outputs = { far = "absent", near = "a.tf.tftpl org.tfstate.yaml" }"#;
    let sandbox = Sandbox::with(configuration, &format!("step \"a\" {{\nexpect {{ {check} }}\n}}"));
    sandbox.write("net/terraform.tfstate", state);
    sandbox.write("s/data/pulled.json", state);
    sandbox.write("s/data/org.tfstate.yaml", "");
    sandbox.write("s/data/a.tf.tftpl", "${name}");
    let ended = sandbox.tfprobe("run s").exits(0);
    ended
        .says("warning: ../net/terraform.tfstate was not copied")
        .says("warning: data/pulled.json");
    assert!(!sandbox.read("tfprobe-report/results.json").contains("hunter2"));
}

#[test]
fn a_computed_path_reaches_a_copy_of_the_folders_around() {
    let configuration = r#"
        variable "folder" { default = "." }
        output "teams" { value = join(" ", fileset(var.folder, "*.yaml")) }"#;
    let scenario = r#"step "a" {
        variables = { folder = "../teams" }
        exec = ["rm", "../teams/b.yaml"]
        expect { outputs = { teams = "a.yaml" } }
    }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox.write("teams/a.yaml", "");
    let mine = sandbox.write("teams/b.yaml", "");
    sandbox.tfprobe("run s").exits(0).does_not_say("warning");
    assert!(mine.exists());
    std::fs::File::create(sandbox.path("blob")).unwrap().set_len(1 << 30).unwrap();
    let ended = sandbox.tfprobe("run s").does_not_say("1 pass");
    ended.says("warning: a path may lead to ../, which was not copied");
}

#[test]
fn a_module_that_would_be_used_in_place_is_refused_however_its_source_is_computed() {
    let sandbox = Sandbox::with("", CREATES);
    sandbox.write("mine/db/main.tf", TWO_RESOURCES);
    let mine = sandbox.path("mine");
    let call = "module \"db\" { source = \"${local.modules}/db\" }";
    sandbox.write("s/main.tf", format!("locals {{ modules = {mine:?} }}\n{call}"));
    sandbox.tfprobe("run s").exits(2).says("module db cannot be isolated");
    crate::support::commit(&sandbox, "", "s mine");
    sandbox.tfprobe("upgrade --from HEAD s").exits(2).says("module db cannot be isolated");
}

#[test]
fn the_engine_gets_only_the_variables_that_are_passed() {
    program("tofu", "1.11.5");
    let sandbox = Sandbox::with(TWO_RESOURCES, CREATES);
    sandbox.wrap_engine(&format!(
        "plan) env > '{}'; exec \"$real\" \"$@\" ;;",
        sandbox.path("seen").display()
    ));
    let private = [
        "TF_CLI_ARGS_plan",
        "TF_VAR_x",
        "TF_WORKSPACE",
        "KUBECONFIG",
        "KUBE_CONFIG_PATH",
        "AWS_SECRET_ACCESS_KEY",
        "HOME",
    ];
    let mut command = sandbox.command("run s --engine ./engine --pass-env WANTED".split(' '));
    Ended::of(command.envs(private.map(|name| (name, "-the-callers"))).env("WANTED", "yes"))
        .exits(0);
    let seen = sandbox.read("seen");
    assert!(seen.contains("WANTED=yes\n") && !seen.contains("-the-callers"), "{seen}");
    sandbox.tfprobe("run s --pass-env NOT_SET_ANYWHERE").exits(2).says("no such variable");
}

#[test]
fn variables_reach_the_engine_as_data() {
    let configuration = "variable \"v\" {}\nresource \"stub_resource\" \"a\" { value = var.v }";
    let value = r#""a\"$${b} $(c) %%{d}""#;
    let scenario = format!(
        "step \"a\" {{\nvariables = {{ v = {value} }}\nexpect {{ state = {{ \"stub_resource.a.value\" = {value} }} }}\n}}"
    );
    Sandbox::with(configuration, &scenario).tfprobe("run s").exits(0);
}
