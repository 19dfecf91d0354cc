//! The CPU cost of a simulated apply and plan of 25 AWS resources, beside the same two runs under
//! `tofu test` with `mock_provider`. It needs Linux.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::time::Duration;

use support::{Ended, Sandbox, cache, program};
use usage::{cpu_of, peak_megabytes};

const ROUNDS: usize = 3;

const CONFIGURATION: &str = include_str!("network/main.tf");

const SCENARIO: &str = r#"
simulate = true
step "create" {}
step "change" {
  command   = "plan"
  variables = { cidr = "10.1.0.0/16" }
  expect { actions = { "aws_vpc.main" = "replace" } }
}"#;

const TEST: &str = r#"
mock_provider "aws" {}
run "create" {}
run "change" {
  command = plan
  variables { cidr = "10.1.0.0/16" }
}"#;

/// The peer launches the real provider for its schema, so it gets no network either.
fn peer(sandbox: &Sandbox, args: &[&str]) -> Ended {
    let mut command = sandbox.start("unshare");
    command.arg("-Urn").arg(program("tofu", "1.11.5")).args(args).arg("-no-color");
    command.current_dir(sandbox.path("peer")).env_clear().env("HOME", sandbox.path("tmp"));
    Ended::of(&mut command).exits(0)
}

/// The most that any launch of the engine used, in one more run.
fn engines_peak_megabytes(sandbox: &Sandbox) -> f64 {
    // Only the engine is given a file of variables in this folder.
    let pattern = format!("var-file={}", sandbox.path("tmp").display());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| sandbox.tfprobe("run s").exits(0));
        let mut peak = f64::NAN;
        while !run.is_finished() {
            let pids = duct::cmd!("pgrep", "-f", &pattern).unchecked().read().unwrap();
            peak = pids.lines().filter_map(peak_megabytes).fold(peak, f64::max);
            std::thread::sleep(Duration::from_millis(10));
        }
        peak
    })
}

fn main() {
    let sandbox = Sandbox::with(CONFIGURATION, SCENARIO);
    sandbox.write("peer/main.tf", CONFIGURATION);
    sandbox.write("peer/it.tftest.hcl", TEST);
    // Neither is counted: this run fills tfprobe's cache, and the peer needs `init` once.
    sandbox.tfprobe("run s").exits(0);
    let created = &sandbox.results()["cases"][0]["steps"][0]["observation"]["changes"];
    assert_eq!(
        created.as_array().unwrap().iter().filter(|it| it["action"] == "create").count(),
        25
    );
    peer(&sandbox, &["init", &format!("-plugin-dir={}", cache().join("providers").display())]);

    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let theirs = cpu_of(|| drop(peer(&sandbox, &["test"]).says("2 passed")));
        let ours = cpu_of(|| drop(sandbox.tfprobe("run s").exits(0)));
        println!("CPU: tfprobe {ours:.2} s, tofu test {theirs:.2} s");
        ratios.push(ours / theirs);
    }
    ratios.sort_by(f64::total_cmp);
    println!("median ratio: {:.2}", ratios[ROUNDS / 2]);
    println!("peak memory of the engine: {:.0} MB", engines_peak_megabytes(&sandbox));
}
