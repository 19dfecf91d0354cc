//! How `why` finds plans, their engines and their modules.

use crate::support::{Ended, Sandbox, commit, program};

const DATABASE: &str = "variable \"zone\" { default = \"a\" }\nresource \"terraform_data\" \"db\" { triggers_replace = var.zone }";

/// Runs each of the engine's commands in a folder, and returns what the last one printed.
fn engine(
    sandbox: &Sandbox,
    name: &str,
    folder: &str,
    commands: &[&str],
    environment: &[(&str, &str)],
) -> String {
    let version = if name == "tofu" { "1.11.5" } else { "1.15.5" };
    let run = |words: &&str| {
        let mut command = sandbox.start(program(name, version));
        command
            .args(words.split(' '))
            .current_dir(sandbox.path(folder))
            .env("CHECKPOINT_DISABLE", "1");
        Ended::of(command.envs(environment.iter().copied())).exits(0).stdout
    };
    commands.iter().map(run).collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn a_folder_stands_for_every_plan_below_it() {
    let sandbox = Sandbox::new();
    for (unit, zone) in [("vpc", "a"), ("prod/eu/db", "b")] {
        sandbox.write(&format!("{unit}/main.tf"), DATABASE);
        sandbox.write(&format!("{unit}/terragrunt.hcl"), "");
        let out = sandbox.write(&format!("out/{unit}/tfplan.tfplan"), "");
        let plan = format!("plan -var=zone={zone} -out={}", out.display());
        engine(&sandbox, "tofu", unit, &["apply -auto-approve", &plan], &[]);
    }
    let gate = |folder: &str| sandbox.tfprobe(&format!("why {folder} --fail-on replace"));
    gate("out").exits(1).says("out/prod/eu/db/tfplan.tfplan").says("main.tf:2");
    gate("out/vpc").exits(0).says("== out/vpc/tfplan.tfplan");
    gate("vpc").exits(2).says("there is no plan below vpc");

    // A plan is known by its content under any name, and a state is not taken for one.
    let json = engine(
        &sandbox,
        "tofu",
        "prod/eu/db",
        &["show -json ../../../out/prod/eu/db/tfplan.tfplan"],
        &[],
    );
    sandbox.write("json/deep/result.txt", json);
    sandbox.write("json/state.json", engine(&sandbox, "tofu", "vpc", &["show -json"], &[]));
    gate("json").exits(1).does_not_say("state.json");
    std::fs::rename(sandbox.path("out/prod/eu/db/tfplan.tfplan"), sandbox.path("prod/eu/db/saved"))
        .unwrap();
    gate("prod").exits(1);
    sandbox.write("out/failed/tfplan.tfplan", "");
    gate("out").exits(2).says("it is empty");
}

#[test]
fn a_bookmark_and_a_trimmed_plan_are_named_for_what_they_are() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "remote",
        r#"{"remote_plan_format":1,"run_id":"run-0","hostname":"example.invalid"}"#,
    );
    sandbox.tfprobe("why remote").exits(2).says("bookmark of a run").says("show -json");
    sandbox.write("trimmed", r#"{"format_version":"1.2","resource_changes":[]}"#);
    sandbox.tfprobe("why trimmed --fail-on delete").exits(2).says("has been trimmed");
}

#[test]
fn the_engine_of_a_saved_plan_may_have_its_version_in_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", DATABASE);
    engine(&sandbox, "terraform", "", &["plan -out=plan"], &[]);
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    let why = || {
        let mut command = sandbox.command(["why", "plan"]);
        Ended::of(
            command.env("PATH", sandbox.path("bin")).env("TFPROBE_CACHE", sandbox.path("cache")),
        )
    };
    why().exits(2).says("no engine of version 1.15.5");
    std::os::unix::fs::symlink(program("terraform", "1.15.5"), sandbox.path("bin/terraform1.15.5"))
        .unwrap();
    why().exits(0);
}

#[test]
fn fetched_modules_are_found_under_the_data_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/main.tf", DATABASE);
    commit(&sandbox, "lib", ".");
    let call = |zone| {
        format!(
            "module \"m\" {{\n source = \"git::file://{}\"\n zone = \"{zone}\"\n}}",
            sandbox.path("lib").display()
        )
    };
    let environment = [("TF_DATA_DIR", "../data")];
    sandbox.write("r/main.tf", call("a"));
    commit(&sandbox, "r", ".");
    engine(&sandbox, "tofu", "r", &["init", "apply -auto-approve"], &environment);
    sandbox.write("r/main.tf", call("b"));
    sandbox.write(
        "r/plan.json",
        engine(&sandbox, "tofu", "r", &["plan -out=plan", "show -json plan"], &environment),
    );
    let mut why = sandbox.command(["why", "plan.json", "--base", "HEAD"]);
    let ended = Ended::of(why.current_dir(sandbox.path("r")).envs(environment)).exits(0);
    ended.says("main.tf:3 was edited").does_not_say("UNCERTAIN");
}

#[test]
fn an_output_is_converted_to_its_type() {
    let sandbox = Sandbox::new();
    let output = |kind, size| {
        let ty = format!("object({{ size = string, kind = optional(string, \"{kind}\") }})");
        format!("output \"disk\" {{\n type = {ty}\n value = {{\n size = {size}\n}}\n}}")
    };
    sandbox.write("r/main.tf", "module \"m\" { source = \"./m\" }\nresource \"terraform_data\" \"a\" { triggers_replace = module.m.disk }");
    sandbox.write("r/m/main.tf", output("ssd", "1"));
    commit(&sandbox, "r", ".");
    engine(&sandbox, "terraform", "r", &["init", "apply -auto-approve"], &[]);
    // The conversion cancels the edit of the size.
    sandbox.write("r/m/main.tf", output("hdd", "\"1\""));
    engine(&sandbox, "terraform", "r", &["plan -out=plan"], &[]);
    let ended = sandbox.tfprobe("why r/plan --config r --base HEAD").exits(0);
    ended.says("m/main.tf:2 was edited").does_not_say("m/main.tf:4");
}
