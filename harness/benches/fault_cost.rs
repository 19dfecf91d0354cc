//! The CPU cost of one fault under `--each-fault`, beside the same fault and retry as a scenario.
//!
//! The fault is in the last of three steps. Its cost is what that step adds to a run with
//! `--each-fault`, so the undisturbed step and its further plan are counted too.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use support::{Sandbox, requires};
use usage::{cpu_of, median};

const ROUNDS: usize = 3;
const CASES: usize = 4;

const CONFIGURATION: &str = r#"
variable "case" { default = 0 }
variable "size" { default = "1" }
variable "engine" { default = "1" }
resource "TYPE" "disk" { ARGUMENT = { size = var.size } }
resource "TYPE" "database" { ARGUMENT = { engine = var.engine } }
resource "TYPE" "app" { ARGUMENT = { database = TYPE.database.id } }"#;

/// The cases differ from the start, so that each runs all of its steps.
const FIRST_STEPS: &str = r#"
step "create" { variables = { case = matrix.n } }
step "resize" { variables = { size = "2" } }"#;

/// The calls of the last step.
const FAULTS: [(&str, &str); 4] =
    [("app", "delete"), ("database", "delete"), ("database", "create"), ("app", "create")];

fn last_step(fault: &str) -> String {
    format!("step \"upgrade\" {{\nvariables = {{ engine = \"2\" }}\n{fault}\n}}\n")
}

fn main() {
    for (type_name, argument) in [("stub_resource", "force_tags"), ("null_resource", "triggers")] {
        let required =
            if type_name == "null_resource" { requires("null", "3.3.0") } else { String::new() };
        let configuration =
            required + &CONFIGURATION.replace("TYPE", type_name).replace("ARGUMENT", argument);
        let cpu = |steps: &str, flags: &str| {
            let scenario = format!("matrix {{ n = range({CASES}) }}{FIRST_STEPS}\n{steps}");
            let sandbox = Sandbox::with(&configuration, &scenario);
            cpu_of(|| drop(sandbox.tfprobe(&format!("run s{flags}")).exits(0))) / CASES as f64
        };
        let written = |(name, on)| {
            let fault = format!("fault \"{type_name}.{name}\" {{ on = \"{on}\" }}");
            cpu(&(last_step(&fault) + "step \"retry\" {\nexpect { converges = true }\n}"), "")
        };

        let mut ratios = Vec::new();
        for _ in 0..ROUNDS {
            let added = cpu(&last_step(""), " --each-fault") - cpu("", " --each-fault");
            let ours = added / FAULTS.len() as f64;
            let peer = FAULTS.into_iter().map(written).sum::<f64>() / FAULTS.len() as f64;
            println!(
                "{type_name}: --each-fault {:.0} ms, written {:.0} ms",
                1000.0 * ours,
                1000.0 * peer
            );
            ratios.push(ours / peer);
        }
        println!("{type_name}: median ratio {:.2}", median(ratios));
    }
}
