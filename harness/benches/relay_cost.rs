//! The CPU cost of a case on hashicorp/null through the relay, beside the same case without it.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use support::{Sandbox, mirror_with_null, requires};
use usage::cpu_of;

const CASES: usize = 10;
const ROUNDS: usize = 3;
const MAX_RATIO: f64 = 0.7;

const RESOURCES: &str = r#"
resource "null_resource" "wait" {}
resource "null_resource" "db" { triggers = { wait = null_resource.wait.id } }"#;

const STEPS: &str = r#"
step "create" {}
step "taint" {
  taint = ["null_resource.wait"]
  expect { actions = { "null_resource.db" = "replace" } }
}"#;

fn main() {
    mirror_with_null();
    let scenario = format!("matrix {{ n = range({CASES}) }}{STEPS}");
    let sandbox = Sandbox::with(&(requires("null", "3.3.0") + RESOURCES), &scenario);
    let per_case = |args: &str| {
        let run = || drop(sandbox.tfprobe(args).exits(0).says(&format!("{CASES} pass")));
        1000.0 * cpu_of(run) / CASES as f64
    };

    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let (relayed, direct) = (per_case("run s"), per_case("run s --no-relay"));
        println!("CPU per case: relayed {relayed:.0} ms, with --no-relay {direct:.0} ms");
        ratios.push(relayed / direct);
    }
    ratios.sort_by(f64::total_cmp);
    println!("median ratio: {:.2}; the aim is at most {MAX_RATIO}", ratios[ROUNDS / 2]);
}
