//! The engine's own `test` command on one question: create two resources, replace the first, and
//! check that the second followed it, which it can do only by being replaced too.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Ended, Sandbox, mirror_with_null, program};
use crate::usage::cpu_of;

pub const CASES: usize = 20;

const REQUIRES_NULL: &str = r#"
terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null", version = "3.3.0" }
  }
}"#;

const CONFIGURATION: &str = r#"
resource "TYPE" "wait" {}
resource "TYPE" "db" { TRIGGERS = { wait = TYPE.wait.id } }"#;

const TEST: &str = r#"
run "create" {}
run "replace" {
  plan_options { replace = [TYPE.wait] }
  assert {
    condition     = TYPE.db.TRIGGERS.wait == TYPE.wait.id
    error_message = "The database was not replaced."
  }
}"#;

pub struct Peer {
    sandbox: Sandbox,
    engine: PathBuf,
}

impl Peer {
    /// `resource` is `null_resource` or `terraform_data`.
    pub fn new(engine: &str, version: &str, resource: &str) -> Self {
        let peer = Self { sandbox: Sandbox::new(), engine: program(engine, version) };
        let (requires, triggers) = if resource == "null_resource" {
            (REQUIRES_NULL, "triggers")
        } else {
            ("", "triggers_replace")
        };
        peer.sandbox.write(
            "peer/main.tf",
            requires.to_owned()
                + &CONFIGURATION.replace("TYPE", resource).replace("TRIGGERS", triggers),
        );
        for case in 0..CASES {
            peer.sandbox.write(
                &format!("peer/case{case}.tftest.hcl"),
                TEST.replace("TYPE", resource).replace("TRIGGERS", triggers),
            );
        }
        // Not counted, and all the peer's cases share one launch: both are in its favour.
        peer.run(&["init", &format!("-plugin-dir={}", mirror_with_null().display())]);
        peer
    }

    fn run(&self, args: &[&str]) -> Ended {
        let mut command = Command::new(&self.engine);
        command.args(args).arg("-no-color").current_dir(self.sandbox.path("peer")).env_clear();
        Ended::of(command.env("HOME", self.sandbox.path("tmp")).env("CHECKPOINT_DISABLE", "1"))
            .exits(0)
    }

    /// Returns the CPU time of one case, in seconds.
    pub fn cpu_per_case(&self) -> f64 {
        cpu_of(|| drop(self.run(&["test"]).says(&format!("{} passed", 2 * CASES)))) / CASES as f64
    }
}
