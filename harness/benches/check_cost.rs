//! The CPU cost of a `check` that reaches three linked AWS roots, beside `init` and `plan` in those three
//! against moto, and the time that 200 untouched roots add. Then the time that 50,000 unrelated files add to
//! `check`, `upgrade` and `why --base`. It needs Linux and moto.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::time::Instant;

use support::{Ended, Sandbox, commit, program};
use usage::{cpu_of, cpu_on_moto, median};

const NETWORK: &str = include_str!("network/main.tf");
const ROUNDS: usize = 3;

/// A root with a security group in the VPC of `upstream`.
fn reader_of(upstream: &str) -> String {
    let (start, _) = NETWORK.split_once("variable").unwrap();
    format!(
        r#"{start}data "terraform_remote_state" "up" {{
  backend = "local"
  config  = {{ path = "../{upstream}/terraform.tfstate" }}
}}
resource "aws_security_group" "it" {{
  name   = "below-{upstream}"
  vpc_id = data.terraform_remote_state.up.outputs.vpc
}}
output "vpc" {{ value = aws_security_group.it.vpc_id }}
"#
    )
}

fn linked_roots() {
    let sandbox = Sandbox::new();
    let network = format!("{NETWORK}output \"vpc\" {{ value = aws_vpc.main.id }}\n");
    let edited = network.replace("10.0.0.0/16", "10.1.0.0/16");
    for folder in ["real", "ours"] {
        for (root, text) in [
            ("network", &network),
            ("database", &reader_of("network")),
            ("app", &reader_of("database")),
        ] {
            sandbox.write(&format!("{folder}/{root}/main.tf"), text);
        }
    }
    sandbox.write("real/after.txt", &edited);
    let in_each = |words: &str| {
        let commands = format!(
            "\"$engine\" -chdir=$root init -plugin-dir=\"$mirror\"; \"$engine\" -chdir=$root {words}"
        );
        format!(
            "for root in network database app; do rm -rf $root/.terraform $root/.terraform.lock.hcl; {commands}; done"
        )
    };
    let prepare = in_each("apply -auto-approve -parallelism=50") + "; mv after.txt network/main.tf";
    let theirs = cpu_on_moto(&sandbox, &prepare, &in_each("plan"), ROUNDS);

    let measure = || {
        sandbox.write("ours/network/main.tf", &network);
        commit(&sandbox, "ours", ".");
        sandbox.write("ours/network/main.tf", &edited);
        let check = || {
            let started = Instant::now();
            let mut command = sandbox.command(["check", "--base", "HEAD", "--out", "../out"]);
            let cpu = cpu_of(|| {
                drop(
                    Ended::of(command.current_dir(sandbox.path("ours")))
                        .exits(1)
                        .says("3 not safe"),
                )
            });
            (cpu, started.elapsed().as_secs_f64())
        };
        check();
        let (cpu, wall): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| check()).unzip();
        (median(cpu), median(wall))
    };
    let (ours, alone) = measure();
    println!(
        "three linked roots: CPU of tfprobe {ours:.2} s, of init and plan {theirs:.2} s, ratio {:.2}",
        ours / theirs
    );
    (0..200)
        .for_each(|number| drop(sandbox.write(&format!("ours/envs/{number}/main.tf"), NETWORK)));
    let (_, with_roots) = measure();
    println!("200 untouched roots add {:.2} s to {alone:.2} s", with_roots - alone);
}

fn unrelated_files() {
    let sandbox = Sandbox::new();
    let write_root = |zone: &str| {
        let text = format!("resource \"terraform_data\" \"db\" {{ triggers_replace = {zone:?} }}");
        sandbox.write("repo/db/main.tf", text);
    };
    let engine = |args: &str| {
        let mut command = sandbox.start(program("tofu", "1.11.5"));
        Ended::of(command.args(args.split(' ')).current_dir(sandbox.path("repo/db"))).exits(0)
    };
    write_root("a");
    engine("apply -auto-approve -state=../../state");
    write_root("b");
    engine("plan -state=../../state -out=../../plan");
    sandbox.write("plan.json", engine("show -json ../../plan").stdout);

    let commands = [
        ("check --base HEAD --out ../out", 1),
        ("upgrade db --base HEAD --out ../out", 1),
        ("why ../plan.json --config db --base HEAD", 0),
    ];
    let measure = || {
        write_root("a");
        commit(&sandbox, "repo", ".");
        write_root("b");
        commands.map(|(args, status)| {
            median((0..ROUNDS).map(|_| {
                let (started, mut command) = (Instant::now(), sandbox.command(args.split(' ')));
                Ended::of(command.current_dir(sandbox.path("repo")))
                    .exits(status)
                    .says("was edited");
                started.elapsed().as_secs_f64()
            }))
        })
    };
    let alone = measure();
    for number in 0..50_000 {
        sandbox.write(&format!("repo/src/{}/{number}.txt", number / 100), number.to_string());
    }
    for (((args, _), alone), among) in commands.iter().zip(alone).zip(measure()) {
        println!("{args}: 50,000 unrelated files add {:.2} s to {alone:.2} s", among - alone);
    }
}

fn main() {
    linked_roots();
    unrelated_files();
}
