//! The CPU cost of `upgrade --state`, with its plans and its rehearsal, beside one
//! `tofu plan -refresh=false` on the same state of 25 and of 250 AWS resources. It needs Linux and moto.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use support::{Ended, Sandbox, commit};
use usage::{cpu_of, cpu_on_moto, median};

const NETWORK: &str = include_str!("network/main.tf");
const ROUNDS: usize = 3;

fn root(networks: usize, first_cidr: &str) -> String {
    let (start, _) = NETWORK.split_once("variable").unwrap();
    format!(
        "{start}module \"network\" {{\n source = \"./network\"\n count = {networks}\n cidr = count.index == 0 ? \"{first_cidr}\" : \"10.0.0.0/16\"\n}}\n"
    )
}

fn main() {
    for networks in [1, 10] {
        let sandbox = Sandbox::new();
        let module = NETWORK.replace("provider \"aws\" {\n  region = \"eu-west-1\"\n}", "");
        for folder in ["real", "ours"] {
            sandbox.write(&format!("{folder}/network/main.tf"), &module);
            sandbox.write(&format!("{folder}/main.tf"), root(networks, "10.0.0.0/16"));
        }
        commit(&sandbox, "ours", ".");
        sandbox.write("ours/main.tf", root(networks, "10.1.0.0/16"));
        sandbox.write("real/after.txt", root(networks, "10.1.0.0/16"));
        let prepare = "\"$engine\" init -plugin-dir=\"$mirror\"; \"$engine\" apply -auto-approve -parallelism=50; mv after.txt main.tf";
        let theirs = cpu_on_moto(&sandbox, prepare, "\"$engine\" plan -refresh=false", ROUNDS);
        let upgrade =
            || -> Ended { sandbox.tfprobe("upgrade ours --state real/terraform.tfstate").exits(1) };
        upgrade().says(&format!("of {} objects would be destroyed", 25 * networks));
        let ours = median((0..ROUNDS).map(|_| cpu_of(|| drop(upgrade()))));
        println!(
            "{} resources: CPU of tfprobe {ours:.2} s, of tofu plan {theirs:.2} s, ratio {:.2}",
            25 * networks,
            ours / theirs
        );
    }
}
