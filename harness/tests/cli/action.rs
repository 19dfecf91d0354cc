//! The script behind the GitHub Action.

use crate::support::{Ended, Sandbox, commit, repository};

fn action(sandbox: &Sandbox, command: &str, arguments: &str) -> Ended {
    sandbox.script("bin/tfprobe", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_tfprobe")));
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut script = sandbox.start(repository().join(".github/action.sh"));
    script.envs([("COMMAND", command), ("ARGUMENTS", arguments), ("PATH", &path)]);
    Ended::of(script.env("GITHUB_STEP_SUMMARY", sandbox.write("summary", "")))
}

#[test]
fn it_writes_the_summary_and_ends_with_the_commands_status() {
    let sandbox = Sandbox::new();
    let fixture = repository().join("crates/analysis/fixtures/feature-flag-off");
    let why = format!("{}/plan.json\r\n\n--fail-on\ndelete", fixture.display());
    action(&sandbox, "why", &why).exits(1);
    assert!(sandbox.read("summary").contains("with_gateway"));
    action(&sandbox, "why", &format!("{why}\n--allow\nmodule.network")).exits(0);

    sandbox.write("my $(module)/main.tf", "resource \"terraform_data\" \"a\" {}");
    commit(&sandbox, "my $(module)", ".");
    sandbox.write("my $(module)/main.tf", "resource \"terraform_data\" \"b\" {}");
    action(&sandbox, "upgrade", "--from\nHEAD\nmy $(module)\n").exits(1).says("NOT SAFE");
    assert!(sandbox.read("summary").contains("terraform_data.a"));
    action(&sandbox, "run", "").exits(2).says("why, upgrade or impact");
}
