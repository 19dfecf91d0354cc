//! Real providers.

use std::io::Write;

use crate::support::{Ended, Running, Sandbox, TWO_RESOURCES, mirror_with_null, requires};

const BOTH: &str = "--engine tofu --engine terraform@1.5.7";
const CREATES: &str = "step \"a\" {\nexpect { others = \"create\" }\n}";
const NULL: &str = "resource \"null_resource\" \"a\" {}";

fn null_binary() -> Vec<u8> {
    let files = walkdir::WalkDir::new(mirror_with_null()).into_iter().map(Result::unwrap);
    std::fs::read(
        files
            .map(walkdir::DirEntry::into_path)
            .find(|path| path.is_file() && path.to_string_lossy().contains("null/3.3.0"))
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn providers_run_on_both_engines_with_or_without_a_host() {
    let configuration = r#"
        terraform {
          required_providers {
            null   = { source = "registry.terraform.io/hashicorp/null" }
            random = { source = "registry.opentofu.org/hashicorp/random" }
            time   = { source = "hashicorp/time" }
          }
        }
        resource "null_resource" "a" {}
        resource "random_pet" "a" {}
        resource "time_static" "a" {}
        resource "local_file" "a" {
          filename = "a"
          content  = random_pet.a.id
        }"#;
    let scenario =
        "step \"a\" {\nexpect { order = [\"create random_pet.a\", \"create local_file.a\"] }\n}";
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox.tfprobe(&format!("run s {BOTH}")).exits(0);
    assert_eq!(sandbox.results()["cases"][1]["providers"].as_object().unwrap().len(), 4);
}

#[test]
fn constraints_and_lock_files_choose_the_version() {
    mirror_with_null();
    let sandbox = Sandbox::with(&(requires("null", "~> 3.2.3, < 3.2.5") + NULL), CREATES);
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(sandbox.results()["cases"][0]["providers"]["hashicorp/null"], "3.2.4");
    sandbox.write("s/main.tf", NULL);
    sandbox.write("s/.terraform.lock.hcl", "provider \"registry.terraform.io/hashicorp/null\" {\nversion = \"3.2.4\"\nhashes = [\"h1:other\"]\n}");
    sandbox.tfprobe("run s").exits(0).does_not_say("installing");
    assert_eq!(sandbox.results()["cases"][0]["providers"]["hashicorp/null"], "3.2.4");
}

#[test]
fn a_plugin_dir_is_a_mirror_or_holds_a_binary_just_built() {
    let ours =
        |version: &str| requires("null", version).replace("hashicorp/", "example.com/acme/") + NULL;
    let sandbox = Sandbox::with(&ours("~> 7.1"), CREATES);
    std::fs::write(sandbox.script("built/terraform-provider-null", ""), null_binary()).unwrap();
    sandbox.tfprobe(&format!("run s --plugin-dir built {BOTH}")).exits(0);

    let target = format!("{}_{}", crate::install::platform().0, crate::install::platform().1);
    let packed = sandbox.write(
        &format!("mirror/example.com/acme/null/terraform-provider-null_7.2.0_{target}.zip"),
        "",
    );
    let mut zip = zip::ZipWriter::new(std::fs::File::create(packed).unwrap());
    let options =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("terraform-provider-null", options.unix_permissions(0o755)).unwrap();
    zip.write_all(&null_binary()).unwrap();
    zip.finish().unwrap();
    sandbox.tfprobe(&format!("run s --plugin-dir mirror {BOTH}")).exits(0);
    assert_eq!(sandbox.results()["cases"][0]["providers"]["example.com/acme/null"], "7.2.0");

    sandbox.write("s/main.tf", ours("8.0.0"));
    sandbox
        .tfprobe("run s --plugin-dir mirror")
        .exits(2)
        .says("--plugin-dir has example.com/acme/null 7.2.0");
}

/// The engine's settings point it at a folder, in place of its registry.
#[test]
fn without_conda_the_engines_own_init_fetches_a_provider_or_says_what_is_missing() {
    let sandbox = Sandbox::with(&(requires("null", "3.3.0") + NULL), CREATES);
    let run = |registry: &std::path::Path| {
        let settings = sandbox.write(
            "settings",
            format!("provider_installation {{\nfilesystem_mirror {{ path = {registry:?} }}\n}}"),
        );
        let mut command =
            sandbox.command(["run", "s", "--pass-env", "TF_CLI_CONFIG_FILE", "--engine"]);
        command
            .arg(crate::support::program("terraform", "1.5.7"))
            .env("TF_CLI_CONFIG_FILE", settings);
        Ended::of(command.env("PATH", "").env("TFPROBE_CACHE", sandbox.path("cache")))
    };
    run(&sandbox.path("s"))
        .exits(2)
        .says("the provider hashicorp/null = 3.3.0 is not installed")
        .says("pass --plugin-dir");
    run(&mirror_with_null()).exits(0).says("fetching hashicorp/null with terraform");
    run(&sandbox.path("s")).exits(0).does_not_say("fetching");
}

#[test]
fn cases_with_the_same_object_names_do_not_collide() {
    let configuration = requires("kubernetes", "2.38.0")
        + "resource \"kubernetes_config_map_v1\" \"a\" {\nmetadata { name = \"same\" }\n}";
    let sandbox = Sandbox::with(
        &configuration,
        "cluster = true\nstep \"a\" {\nexpect { objects = { \"ConfigMap/same\" = \"exists\", \"ConfigMap/other\" = \"absent\" } }\n}",
    );
    // Left behind on purpose: the next exclusive case must not find it.
    sandbox.write("wide/main.tf", requires("kubernetes", "2.38.0") + "resource \"kubernetes_priority_class\" \"a\" {\nmetadata { name = \"same\" }\nvalue = 1\n}");
    let forget = "step \"a\" {}\nstep \"b\" {\nstate_rm = [\"kubernetes_priority_class.a\"]\ncommand = \"plan\"\n}";
    sandbox.write(
        "wide/wide.probe.hcl",
        format!("question = \"?\"\ncluster = \"exclusive\"\n{forget}"),
    );
    sandbox.tfprobe(&format!("run s wide --cluster native {BOTH}")).exits(0).says("4 pass");
    let cluster = serde_json::json!({ "kind": "native", "version": "v1.34.3" });
    assert_eq!(sandbox.results()["cases"][0]["cluster"], cluster);
}

#[test]
fn a_missing_docker_is_named_with_its_remedy() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "cluster = true\nstep \"a\" {}");
    let mut command = sandbox.command(["run", "s", "--cluster", "k3s"]);
    command.env("DOCKER_HOST", format!("unix://{}", sandbox.write("not-a-socket", "").display()));
    Ended::of(&mut command).exits(2).says("cannot reach Docker").says("--cluster native");
}

#[test]
fn the_stub_is_journalled_under_any_local_name() {
    let configuration = r#"
        terraform {
          required_providers {
            fake = { source = "example.com/acme/stub" }
          }
        }
        resource "stub_resource" "a" { provider = fake }"#;
    let drift = r#"step "b" {
          drift "stub_resource.a" { delete = true }
          expect { others = "create" }
        }"#;
    let sandbox = Sandbox::with(configuration, &format!("{CREATES}\n{drift}"));
    sandbox.tfprobe(&format!("run s {BOTH}")).exits(0).says("2 pass");
    assert_eq!(witnesses_of_creates(&sandbox), ["stub_resource.a journal"]);
}

/// The other provider's program hands the engine over to a `tfprobe stub`. Its objects thus have
/// the same type and the same ids as those of the case's own stub.
#[test]
fn a_real_provider_is_not_taken_for_the_stub_because_of_its_types() {
    let configuration = r#"
        terraform {
          required_providers {
            other = { source = "example.com/acme/other" }
          }
        }
        resource "stub_resource" "ours" {}
        resource "stub_resource" "theirs" { provider = other }"#;
    let drift = "step \"b\" {\ndrift \"stub_resource.theirs\" { delete = true }\n}";
    let sandbox = Sandbox::with(configuration, &format!("{CREATES}\n{drift}"));
    let mut other = Running::start(&mut sandbox.command(["stub"]));
    let attached: serde_json::Value =
        serde_json::from_str(&other.exports()["TF_REATTACH_PROVIDERS"]).unwrap();
    let socket = attached["registry.terraform.io/hashicorp/stub"]["Addr"]["String"].as_str();
    let handshake = format!("echo '1|6|unix|{}|grpc|'; exec sleep 120", socket.unwrap());
    sandbox.script("built/terraform-provider-other", &handshake);

    let args = "run s --plugin-dir built --pass-env TF_DISABLE_PLUGIN_TLS";
    Ended::of(sandbox.command(args.split(' ')).env("TF_DISABLE_PLUGIN_TLS", "1"))
        .exits(2)
        .says("drift: stub_resource.theirs is not a stub resource");
    assert_eq!(
        witnesses_of_creates(&sandbox),
        ["stub_resource.ours journal", "stub_resource.theirs journal"]
    );
    // Teardown leaves the stub's objects alone, but has to destroy this one.
    other.end(nix::sys::signal::Signal::SIGINT).says("delete stub_resource resource-1");
}

fn witnesses_of_creates(sandbox: &Sandbox) -> Vec<String> {
    let results = sandbox.results();
    let calls = results["cases"][0]["steps"][0]["observation"]["calls"].as_array().unwrap();
    let creates = calls.iter().filter(|call| call["operation"] == "create");
    let mut witnesses = Vec::from_iter(
        creates.map(|call| format!("{} {}", call["address"], call["witness"]).replace('"', "")),
    );
    witnesses.sort();
    witnesses
}
