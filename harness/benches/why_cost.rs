//! `tfprobe why` on large plans, beside the engine's own `show -json` of the same plan.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::process::Command;
use std::time::Instant;

use support::{Ended, Sandbox, program};
use usage::own_usage;

/// Resources in a row of the lattice, each of which refers to two in the row before.
const WIDTH: usize = 100;
const RUNS: usize = 3;

fn block(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {body}\n}}\n")
}

/// Each row doubles the number of paths from the root.
fn diamonds(size: usize) -> String {
    let resource = |at: usize| match at.checked_sub(WIDTH) {
        None => block(&format!("r{at}"), "triggers_replace = terraform_data.root.id"),
        Some(above) => {
            let beside = above - above % WIDTH + (above + 1) % WIDTH;
            let local = format!("locals {{ l{at} = {{ id = terraform_data.r{above}.id }} }}\n");
            local
                + &block(
                    &format!("r{at}"),
                    &format!("triggers_replace = [local.l{at}.id, terraform_data.r{beside}.id]"),
                )
        }
    };
    (0..size).map(resource).collect()
}

/// Few blocks with many instances, each of which picks from all the instances of the one before.
fn instances(size: usize) -> String {
    let body = |value: &str| format!("count = {}\n  triggers_replace = {value}", size / 10);
    let later = (1..10).map(|at| {
        block(
            &format!("r{at}"),
            &body(&format!("element(terraform_data.r{}[*].id, count.index)", at - 1)),
        )
    });
    block("r0", &body("terraform_data.root.id")) + &later.collect::<String>()
}

/// The fastest of a few runs in seconds, and the peak memory in megabytes.
fn measure(command: &mut Command) -> (f64, f64) {
    let run = |_| {
        let started = Instant::now();
        let peak = own_usage(command).peak_megabytes;
        (started.elapsed().as_secs_f64(), peak)
    };
    (0..RUNS).map(run).fold((f64::MAX, 0.0), |best, it| (best.0.min(it.0), it.1.max(best.1)))
}

fn main() {
    let tofu = program("tofu", "1.11.5");
    for (shape, source) in [("diamonds", diamonds as fn(usize) -> String), ("instances", instances)]
    {
        for size in [1_250, 2_500, 5_000] {
            let sandbox = Sandbox::new();
            sandbox.write("main.tf", block("root", "") + &source(size));
            let engine = |arguments: &str| {
                let mut command = sandbox.start(&tofu);
                command.args(arguments.split(' ')).env("CHECKPOINT_DISABLE", "1");
                command
            };
            Ended::of(&mut engine("apply -auto-approve")).exits(0);
            Ended::of(&mut engine("plan -refresh=false -replace=terraform_data.root -out=plan"))
                .exits(0);
            sandbox.write("plan.json", Ended::of(&mut engine("show -json plan")).exits(0).stdout);
            sandbox
                .tfprobe("why plan.json")
                .exits(0)
                .says(&format!("{} to replace, from 1 root cause.", size + 1));

            let (peer, _) = measure(&mut engine("show -json plan"));
            let (tree, peak) = measure(&mut sandbox.command(["why", "plan.json"]));
            let (json, json_peak) = measure(&mut sandbox.command(["why", "plan.json", "--json"]));
            println!(
                "{shape:9} {size}: tree {tree:.2} s, {peak:.0} MB; --json {json:.2} s, {json_peak:.0} MB; \
                 show -json {peer:.2} s; ratio {:.2}",
                tree / peer
            );
        }
    }
}
