//! The CPU cost of one question of `impact` on 25 AWS resources, beside a plain `tofu plan` of the
//! same module with the real provider, and what ten times the instances of a block cost. It needs Linux.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::time::Instant;

use support::{Ended, Sandbox, cache, program};
use usage::{cpu_of, median};

const ROUNDS: usize = 3;

/// Settings with which the provider plans new objects without asking anything.
const OFFLINE: &str = r#"
provider "aws" {
  access_key                  = "fake"
  secret_key                  = "fake"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}"#;

fn peer(sandbox: &Sandbox, args: &[&str]) -> Ended {
    let mut command = sandbox.start("unshare");
    command.arg("-Urn").arg(program("tofu", "1.11.5")).args(args).arg("-no-color");
    command.current_dir(sandbox.path("peer")).env_clear().env("HOME", sandbox.path("tmp"));
    Ended::of(&mut command).exits(0)
}

fn questions() {
    let sandbox = Sandbox::new();
    for folder in ["m", "peer"] {
        sandbox.write(&format!("{folder}/main.tf"), include_str!("network/main.tf"));
    }
    sandbox.write("peer/offline_override.tf", OFFLINE);
    // Neither is counted: this run fills tfprobe's cache, and the peer needs `init` once.
    sandbox.tfprobe("impact m --simulate --only aws_vpc.main").exits(0);
    peer(&sandbox, &["init", &format!("-plugin-dir={}", cache().join("providers").display())]);

    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let theirs = cpu_of(|| drop(peer(&sandbox, &["plan"]).says("25 to add")));
        let started = Instant::now();
        let whole = cpu_of(|| drop(sandbox.tfprobe("impact m --simulate").says("impact.json")));
        let cores = whole / started.elapsed().as_secs_f64();
        let questions =
            sandbox.json("tfprobe-report/impact.json")["changes"].as_array().unwrap().len();
        let ours = whole / questions as f64;
        println!(
            "CPU: {ours:.2} s for each of {questions} questions, the apply included, on {cores:.1} cores; \
             tofu plan {theirs:.2} s"
        );
        ratios.push(ours / theirs);
    }
    println!("median ratio: {:.2}", median(ratios));
}

fn instances() {
    for count in [10, 100, 1000] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "m/main.tf",
            format!("resource \"terraform_data\" \"it\" {{ count = {count} }}"),
        );
        let run = |_| cpu_of(|| drop(sandbox.tfprobe("impact m").exits(0)));
        println!("{count} instances: {:.2} s of CPU", median((0..ROUNDS).map(run)));
    }
}

fn main() {
    questions();
    instances();
}
