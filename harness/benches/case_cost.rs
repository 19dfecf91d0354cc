//! The CPU cost of one case, beside the same case under `tofu test`, with hashicorp/null on both sides.
//!
//! Both sides create two resources, replace the first, and check that the second is replaced too.
//! If `TFPROBE_PEER` is another checkout of tfprobe with a release build, both builds run its main job.

mod peer;
#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::path::{Path, PathBuf};
use std::process::Command;

use peer::{CASES, Peer};
use support::{Ended, Sandbox, requires};
use usage::{cpu_of, median, own_usage};

const ROUNDS: usize = 3;
const MAIN_JOB: [&str; 3] = ["run", "--cluster", "native"];

const RESOURCES: &str = r#"
variable "case" { default = 0 }
resource "null_resource" "wait" {}
resource "null_resource" "db" { triggers = { wait = null_resource.wait.id } }"#;

/// `first` is the body of the first step. The cases share that step unless it uses the matrix.
fn scenario(first: &str) -> Sandbox {
    let steps = format!(
        r#"
        matrix {{ n = range({CASES}) }}
        step "create" {{ {first} }}
        step "taint" {{
          taint = ["null_resource.wait"]
          expect {{ actions = {{ "null_resource.db" = "replace" }} }}
        }}"#
    );
    Sandbox::with(&(requires("null", "3.3.0") + RESOURCES), &steps)
}

fn cases() {
    let peer = Peer::new("tofu", "1.11.5", "null_resource");
    let alike = scenario("");
    let apart = scenario("variables = { case = matrix.n }");
    let ways = [
        ("the first step is shared", &alike, "run s"),
        ("nothing is shared", &apart, "run s"),
        ("nothing is shared, --no-relay", &apart, "run s --no-relay"),
    ];
    let round = |_| {
        let ours = ways.map(|(_, sandbox, args)| {
            let run = || drop(sandbox.tfprobe(args).exits(0).says(&format!("{CASES} pass")));
            cpu_of(run) / CASES as f64
        });
        (ours, peer.cpu_per_case())
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    println!("tofu test: {:.0} ms a case", 1000.0 * median(rounds.iter().map(|round| round.1)));
    for (at, (way, ..)) in ways.iter().enumerate() {
        println!(
            "{way}: {:.0} ms a case, {:.2} of the peer",
            1000.0 * median(rounds.iter().map(|(ours, _)| ours[at])),
            median(rounds.iter().map(|(ours, peer)| ours[at] / peer)),
        );
    }
    println!("peak memory: {:.0} MB", own_usage(&mut apart.command(["run", "s"])).peak_megabytes);
}

fn main_job() {
    let sandbox = Sandbox::new();
    // The first run installs the control plane.
    Ended::of(sandbox.command(MAIN_JOB).arg("adr-016/q1-resource")).exits(0);
    let mut own = None;
    let ours = cpu_of(|| own = Some(own_usage(&mut sandbox.command(MAIN_JOB))));
    let own = own.unwrap();
    println!(
        "the main job: {ours:.1} s of CPU; the harness has {:.0}% of that, and {:.0} MB",
        100.0 * own.cpu_seconds / ours,
        own.peak_megabytes,
    );
    if let Some(checkout) = std::env::var_os("TFPROBE_PEER").map(PathBuf::from) {
        let cpu_with = |program: &Path| {
            let mut command = Command::new(program);
            command.args(MAIN_JOB).arg(checkout.join("scenarios/adr-016"));
            cpu_of(|| drop(Ended::of(command.current_dir(sandbox.path(""))).exits(0)))
        };
        let ours = cpu_with(Path::new(env!("CARGO_BIN_EXE_tfprobe")));
        let peer = cpu_with(&checkout.join("target/release/tfprobe"));
        println!("the other's main job: {ours:.1} s against its {peer:.1} s, {:.2}", ours / peer);
    }
}

fn main() {
    cases();
    main_job();
}
