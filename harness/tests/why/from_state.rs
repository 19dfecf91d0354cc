//! `upgrade` and `impact`, started from a state that a real apply has written.

use std::fs::File;

use crate::project::{Project, TOFU};
use crate::support::{Ended, commit, requires, snapshot};

const MAIN: &str = r#"variable "token" { default = "none" }
resource "terraform_data" "vault" { input = var.token }
resource "terraform_data" "db" { triggers_replace = "north" }
resource "terraform_data" "cache" { triggers_replace = "small" }
"#;
const UPGRADE: &str = "upgrade --state terraform.tfstate";

fn applied(main: &str) -> Project {
    let project = Project::applied(
        TOFU,
        &[("main.tf", main), (".gitignore", "*.tfstate*\nplan\nbin\ntmp\n")],
    );
    commit(&project.sandbox, "", "main.tf .gitignore");
    project
}

#[test]
fn the_state_may_be_a_file_a_pipe_or_a_saved_plan_and_is_never_written() {
    let project = applied(MAIN);
    let (sandbox, state) = (&project.sandbox, project.sandbox.path("terraform.tfstate"));
    project.run("plan -out=plan").exits(0);
    let before = snapshot(&state);
    sandbox.tfprobe(UPGRADE).exits(0).says("SAFE").says("rift");
    project.edit("main.tf", "north", "south");
    let piped =
        Ended::of(sandbox.command(["upgrade", "--state", "-"]).stdin(File::open(&state).unwrap()));
    for ended in [sandbox.tfprobe(UPGRADE), sandbox.tfprobe("upgrade --state plan"), piped] {
        ended.exits(1).says("1 of 3 objects would be destroyed").says("main.tf:3 was edited");
    }
    sandbox.tfprobe("impact --state terraform.tfstate").exits(0).says("of 3 objects");
    assert_eq!(snapshot(&state), before);
}

#[test]
fn what_the_base_would_change_is_pending_and_no_part_of_the_verdict() {
    let project = applied(MAIN);
    project.edit("main.tf", "small", "large");
    commit(&project.sandbox, "", "main.tf");
    project.sandbox.tfprobe(UPGRADE).exits(0).says("Pending").says("replace: terraform_data.cache");
    project.edit("main.tf", "north", "south");
    project.sandbox.tfprobe(UPGRADE).exits(1).says("1 of 3 objects would be destroyed");
}

#[test]
fn a_stored_value_that_no_plan_prints_reaches_no_report() {
    let project = applied(MAIN);
    project.run("apply -auto-approve -var token=canary-5d1c9e").exits(0);
    project.edit("main.tf", "north", "south");
    let mut upgrade = project.sandbox.command(UPGRADE.split(' '));
    Ended::of(upgrade.env("TF_VAR_token", "canary-5d1c9e")).exits(1).does_not_say("canary");
    for (path, bytes) in snapshot(&project.sandbox.path("tfprobe-report")) {
        assert!(!String::from_utf8_lossy(&bytes).contains("canary"), "{path:?}");
    }
}

#[test]
fn an_unchanged_query_is_answered_from_the_state() {
    let project = applied("output \"zone\" { value = \"north\" }");
    std::fs::rename(
        project.sandbox.path("terraform.tfstate"),
        project.sandbox.path("other.tfstate"),
    )
    .unwrap();
    let read = "data.terraform_remote_state.other.outputs.zone";
    let data = "data \"terraform_remote_state\" \"other\" {\n backend = \"local\"\n config = { path = \"other.tfstate\" }\n}\n";
    project.sandbox.write(
        "main.tf",
        format!("{data}resource \"terraform_data\" \"db\" {{ triggers_replace = {read} }}"),
    );
    project.run("apply -auto-approve").exits(0);
    commit(&project.sandbox, "", "main.tf");
    project.edit("main.tf", read, "\"north\"");
    project.sandbox.tfprobe(UPGRADE).exits(0);
    project.edit("main.tf", "\"north\"", read);
    project.edit("main.tf", "other.tfstate", "third.tfstate");
    project.sandbox.tfprobe(UPGRADE).exits(3).says("invented");
}

#[test]
fn a_newer_provider_reads_the_stored_objects() {
    let project = applied("");
    let sandbox = &project.sandbox;
    let stored = r#"{"version":4,"terraform_version":"1.5.7","serial":1,"lineage":"l","outputs":{},"resources":[{"mode":"managed",
"type":"null_resource","name":"a","provider":"provider[\"registry.terraform.io/hashicorp/null\"]","instances":[{"schema_version":0,
"attributes":{"id":"1","triggers":{"zone":"north"}}}]}]}"#;
    sandbox.write("terraform.tfstate", stored);
    sandbox.write(
        "main.tf",
        requires("null", "3.2.4")
            + "resource \"null_resource\" \"a\" { triggers = { zone = \"north\" } }",
    );
    commit(sandbox, "", "main.tf");
    project.edit("main.tf", "3.2.4", "3.3.0");
    sandbox.tfprobe(UPGRADE).exits(0).says("changes from 3.2.4 to 3.3.0");
    project.edit("main.tf", "north", "south");
    sandbox.tfprobe(UPGRADE).exits(1).says("null_resource.a");
}

#[test]
fn a_state_that_cannot_be_used_is_refused_with_its_cause() {
    let project = applied(MAIN);
    let sandbox = &project.sandbox;
    let foreign = sandbox.read("terraform.tfstate").replace("\"name\":\"", "\"name\":\"other_");
    for (text, cause) in [
        (foreign.as_str(), "another root"),
        (r#"{"version":3,"serial":1,"lineage":"l","modules":[]}"#, "0.12"),
        (
            r#"{"serial":1,"lineage":"l","meta":{},"encrypted_data":"AA==","encryption_version":"v0"}"#,
            "encrypted",
        ),
        ("", "empty"),
    ] {
        sandbox.write("terraform.tfstate", text);
        sandbox.tfprobe(UPGRADE).exits(2).says(cause);
    }
}
