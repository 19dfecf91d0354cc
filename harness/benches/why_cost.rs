//! `tfprobe why` on large plans, beside the engine's own `show -json` of the same plan.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::process::Command;
use std::time::Instant;

use support::{Ended, Sandbox, program};
use usage::own_usage;

const ROWS: usize = 50;
const RUNS: usize = 3;

fn block(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {body}\n}}\n")
}

/// Rows of instances. Each refers to two in the row before, so each row doubles the paths from the root.
fn lattice(size: usize) -> String {
    let row = |at: usize| {
        let value = match at.checked_sub(1) {
            None => "terraform_data.root.id".to_owned(),
            Some(above) => format!(
                "[local.l{above}[count.index], element(terraform_data.r{above}[*].id, count.index + 1)]"
            ),
        };
        format!("locals {{ l{at} = [for it in terraform_data.r{at} : it.id] }}\n")
            + &block(
                &format!("r{at}"),
                &format!("count = {}\n  triggers_replace = {value}", size / ROWS),
            )
    };
    (0..ROWS).map(row).collect()
}

/// A block for each resource, in diamonds of four below the root.
fn blocks(size: usize) -> String {
    let resource = |at: usize| {
        let above = match at % 4 {
            0 => "terraform_data.root.id".to_owned(),
            3 => format!("terraform_data.r{}.id, terraform_data.r{}.id", at - 2, at - 1),
            corner => format!("terraform_data.r{}.id", at - corner),
        };
        block(&format!("r{at}"), &format!("triggers_replace = [{above}]"))
    };
    (0..size).map(resource).collect()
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
    for (shape, source) in [("lattice", lattice as fn(usize) -> String), ("blocks", blocks)] {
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
                "{shape:7} {size}: tree {tree:.2} s, {peak:.0} MB; --json {json:.2} s, {json_peak:.0} MB; \
                 show -json {peer:.2} s; ratio {:.2}",
                tree / peer
            );
        }
    }
}
