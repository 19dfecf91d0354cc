//! Teardown destroys what the case created, and only that.

use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};

use crate::support::{Ended, Running, Sandbox, TWO_RESOURCES, program, requires};

fn request(kubeconfig: &str, method: &str, path: &str, body: Json) -> Option<Json> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let file = kube::config::Kubeconfig::read_from(kubeconfig).unwrap();
        let mut config =
            kube::Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
        config.proxy_url = None;
        let request =
            http::Request::builder().method(method).uri(path).body(body.to_string().into_bytes());
        kube::Client::try_from(config).unwrap().request(request.unwrap()).await.ok()
    })
}

#[test]
fn on_a_users_cluster_imported_objects_outlive_the_case_and_created_ones_do_not() {
    let in_default = |name| {
        format!(
            "resource \"kubernetes_config_map\" \"{name}\" {{\nmetadata {{\nname = \"{name}\"\nnamespace = \"default\"\n}}\n}}\n"
        )
    };
    let stub = |name| {
        format!(
            "resource \"stub_object\" \"{name}\" {{ manifest = {{ apiVersion = \"v1\", kind = \"ConfigMap\", metadata = {{ name = \"{name}\", namespace = \"default\" }} }} }}\n"
        )
    };
    let scenario = r#"
        cluster = true
        step "adopt" {
          import = { "kubernetes_config_map.old" = "default/moved", "stub_object.theirs" = "ConfigMap/default/theirs" }
          kube "apply" { manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "by-hand", namespace = "default" } } }
          expect { objects = { "ConfigMap/default/made" = "exists", "ConfigMap/default/ours" = "exists" } }
        }
        step "move" {
          config = "../after"
          expect { destroys_only = [] }
        }"#;
    let common = [
        requires("kubernetes", "2.38.0"),
        in_default("made"),
        in_default("block"),
        stub("theirs"),
        stub("ours"),
        "import {\nto = kubernetes_config_map.block\nid = \"default/block\"\n}\n".to_owned(),
    ]
    .concat();
    let sandbox = Sandbox::with(
        &(common.clone() + &in_default("moved").replacen("\"moved\"", "\"old\"", 1)),
        scenario,
    );
    sandbox.write(
        "after/main.tf",
        common
            + &in_default("moved")
            + "moved {\nfrom = kubernetes_config_map.old\nto = kubernetes_config_map.moved\n}",
    );

    let mut host = Running::start(&mut sandbox.command(["stub", "--cluster", "native"]));
    let kubeconfig = &host.exports()["KUBECONFIG"];
    const MAPS: &str = "/api/v1/namespaces/default/configmaps";
    let theirs = ["block", "moved", "theirs"].map(|name| {
        request(kubeconfig, "POST", MAPS, json!({ "metadata": { "name": name } })).unwrap()
    });

    sandbox.tfprobe(&format!("run s --kubeconfig {kubeconfig}")).exits(0).says("Cluster: existing");
    let uids =
        |maps: &[Json]| maps.iter().map(|it| it["metadata"]["uid"].clone()).collect::<Vec<_>>();
    assert_eq!(
        uids(request(kubeconfig, "GET", MAPS, json!({})).unwrap()["items"].as_array().unwrap()),
        uids(&theirs)
    );
    let namespaces = request(
        kubeconfig,
        "GET",
        "/api/v1/namespaces?labelSelector=app.kubernetes.io/managed-by",
        json!({}),
    )
    .unwrap();
    let active = namespaces["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["status"]["phase"] == "Active");
    assert_eq!(active.count(), 1, "only the namespace of `tfprobe stub` may be left");
}

#[test]
fn a_real_object_is_destroyed_even_when_a_plain_destroy_is_blocked() {
    let sandbox = Sandbox::with("", "");
    let file = sandbox.path("real");
    let resource = format!(
        "resource \"local_file\" \"a\" {{\nfilename = {file:?}\ncontent = \"x\"\nlifecycle {{ prevent_destroy = true }}\n}}"
    );
    sandbox.write("s/main.tf", resource);
    sandbox.write("s/it.probe.hcl", format!("question = \"?\"\nstep \"a\" {{}}\nstep \"b\" {{ exec = [\"test\", \"-f\", {file:?}] }}"));
    sandbox.tfprobe("run s").exits(0);
    assert!(!file.exists());
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn when_a_destroy_fails_the_state_is_kept_and_named() {
    let sandbox = Sandbox::with(
        "resource \"local_file\" \"a\" {\nfilename = \"a\"\ncontent = \"x\"\n}",
        "step \"a\" {}",
    );
    sandbox.wrap_engine("destroy) echo 'Error: refused' >&2; exit 1 ;;");
    let ended = sandbox
        .tfprobe("run s --engine ./engine")
        .exits(2)
        .says("teardown: destroy failed: refused");
    let path = ended.stderr.split("the state is kept in ").nth(1).unwrap().lines().next().unwrap();
    // A later run's sweep must leave it alone.
    sandbox.tfprobe("list adr-016").exits(0);
    assert!(std::fs::read_to_string(path).unwrap().contains("local_file"));
}

#[test]
fn the_stub_can_be_used_by_hand() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "");
    let mut stub = Running::start(&mut sandbox.command(["stub"]));
    let mut engine = std::process::Command::new(program("tofu", "1.11.5"));
    engine.args(["apply", "-auto-approve", "-no-color"]).current_dir(sandbox.path("s")).env_clear();
    Ended::of(engine.env("HOME", sandbox.path("s")).envs(stub.exports())).exits(0).says("2 added");
    stub.end(Signal::SIGINT).exits(130).says("create stub_resource resource-1");
}

/// Each resource's destroy provisioner leaves a mark.
#[test]
fn teardown_follows_a_move_in_a_refresh_runs_provisioners_and_uses_accepted_variables() {
    let sandbox = Sandbox::new();
    let marking = |name: &str| {
        let mark = sandbox.path(&format!("destroyed-{name}"));
        format!(
            "resource \"terraform_data\" \"{name}\" {{\nprovisioner \"local-exec\" {{\nwhen = destroy\ncommand = \"touch {}\"\n}}\n}}\n",
            mark.display()
        )
    };
    let limit = "variable \"n\" {\ndefault = 1\nvalidation {\ncondition = var.n < 9\nerror_message = \"Too many.\"\n}\n}\n";
    sandbox.write("s/main.tf", marking("ours") + &marking("theirs") + limit);
    let moved = "moved {\nfrom = terraform_data.theirs\nto = terraform_data.renamed\n}\n";
    sandbox.write("after/main.tf", marking("ours") + &marking("renamed") + limit + moved);
    let scenario = r#"
        question = "?"
        step "import" { import = { "terraform_data.theirs" = "outside" } }
        step "move" {
          config  = "../after"
          command = "refresh"
        }
        step "overdo it" {
          variables = { n = 200 }
          expect { error = "Too many." }
        }"#;
    sandbox.write("s/it.probe.hcl", scenario);
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(
        ["ours", "theirs", "renamed"].map(|it| sandbox.path(&format!("destroyed-{it}")).exists()),
        [true, false, false]
    );
}

/// Deleting the imported object removes the file `live`.
fn importing(step: &str) -> Sandbox {
    let sandbox = Sandbox::with("", &format!("step \"adopt\" {{\n{step}\n}}"));
    let main = format!(
        "import {{\n to = terraform_data.db\n id = \"theirs\"\n}}\n\
         resource \"terraform_data\" \"db\" {{\n triggers_replace = \"not what it has\"\n\
         provisioner \"local-exec\" {{\n when = destroy\n command = \"[ ${{self.id}} != theirs ] || rm {}\"\n }}\n}}",
        sandbox.write("live", "").display()
    );
    sandbox.write("s/main.tf", main);
    sandbox
}

#[test]
fn an_imported_object_is_replaced_only_if_the_step_asks_for_that_or_expects_it() {
    let action =
        |role, action| format!("{role} {{ actions = {{ \"terraform_data.db\" = \"{action}\" }} }}");
    for step in [String::new(), action("expect", "no-op"), action("answer", "replace")] {
        let sandbox = importing(&step);
        sandbox
            .tfprobe("run s")
            .exits(2)
            .says("would replace terraform_data.db, which was imported");
        assert!(sandbox.path("live").exists(), "{step}");
    }
    for step in [action("expect", "replace"), "replace = [\"terraform_data.db\"]".to_owned()] {
        let sandbox = importing(&step);
        sandbox.tfprobe("run s").exits(0);
        assert!(!sandbox.path("live").exists(), "{step}");
    }
}

const HAS_A_PROVISIONER: &str =
    "resource \"terraform_data\" \"db\" {\n provisioner \"local-exec\" { command = \"true\" }\n}";

/// The path that follows these words in what a run said.
fn kept_state(said: &str) -> String {
    let path = said.split_once("is kept in ").unwrap().1.lines().next().unwrap();
    std::fs::read_to_string(path).unwrap()
}

/// The wrapper does what the sources of OpenTofu 1.12 and Terraform 1.16 do for `destroy = false`.
#[test]
fn a_teardown_that_only_forgets_an_object_says_so_and_keeps_the_state() {
    let forgets = r#"{"@level":"info","type":"planned_change","change":{"resource":{"addr":"terraform_data.db"},"action":"remove"}}"#;
    let fails = r#"{"@level":"error","type":"diagnostic","diagnostic":{"severity":"error","summary":"Destroy was successful but left behind forgotten instances"}}"#;
    for ending in ["exit 0".to_owned(), format!("echo '{fails}'; exit 1")] {
        let sandbox = Sandbox::with(HAS_A_PROVISIONER, "step \"a\" {}");
        let start = r#"echo '{"type":"version"}'"#;
        sandbox.wrap_engine(&format!("destroy) \"$real\" state rm terraform_data.db >&2; {start}; echo '{forgets}'; {ending} ;;"));
        let ended = sandbox
            .tfprobe("run s --engine ./engine")
            .exits(0)
            .says("teardown only forgot terraform_data.db");
        assert!(kept_state(&ended.stderr).contains("\"db\""));
        assert!(sandbox.read("tfprobe-report/report.md").contains("teardown only forgot"));
    }
}

#[test]
fn the_state_of_real_objects_outlives_a_run_that_was_killed() {
    let sandbox = Sandbox::with(HAS_A_PROVISIONER, "");
    let wait =
        format!("[\"sh\", \"-c\", \": > {}; sleep 100\"]", sandbox.path("applied").display());
    sandbox
        .write("s/it.probe.hcl", format!("question = \"q\"\nstep \"a\" {{ exec_after = {wait} }}"));
    let mut running = Running::start(&mut sandbox.command(["run", "s"]));
    crate::support::eventually("the apply", || sandbox.path("applied").exists());
    running.end(Signal::SIGKILL);
    sandbox.write("s/it.probe.hcl", "question = \"q\"\nstep \"a\" { command = \"plan\" }");
    let next = sandbox.tfprobe("run s").exits(0).says("an earlier run was killed");
    sandbox.tfprobe("run s").exits(0).does_not_say("killed");
    assert!(kept_state(&next.stderr).contains("\"db\""));
}
