//! The native control plane.

#![cfg(target_os = "linux")]

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::assert_cases_end_with;
use crate::support::{Running, Sandbox, TWO_RESOURCES, eventually};

/// The command line of each child of a process.
fn children_of(parent: u32) -> Vec<(Pid, String)> {
    let listing = duct::cmd!("ps", "-ww", "-o", "pid=,args=", "--ppid", parent.to_string());
    let read = |line: &str| {
        let (pid, command) = line.trim().split_once(' ').unwrap();
        (Pid::from_raw(pid.parse().unwrap()), command.to_owned())
    };
    listing.read().unwrap().lines().map(read).collect()
}

/// The controller manager is the hardest to miss: the API server answers as before without it.
#[test]
fn its_death_ends_a_long_wait_and_costs_only_the_cases_that_still_need_it() {
    let sandbox = Sandbox::new();
    let add = |name: &str, configuration: &str, scenario: &str| {
        sandbox.write(&format!("s/{name}/main.tf"), configuration);
        sandbox
            .write(&format!("s/{name}/{name}.probe.hcl"), format!("question = \"?\"\n{scenario}"));
    };
    let (waits, create) = (sandbox.path("waits"), "step \"create\" {}");
    let endless = r#"resource "stub_wait" "it" {
      object  = "ConfigMap/never"
      field   = "data"
      timeout = "1h"
    }"#;
    let step = format!("step \"wait\" {{\nexec = [\"touch\", {waits:?}]\nmay_fail = true\n}}");
    add("a", TWO_RESOURCES, &format!("cluster = true\n{create}"));
    add("b", endless, &format!("cluster = true\n{step}"));
    add("c", TWO_RESOURCES, &format!("cluster = true\n{create}"));
    add("d", TWO_RESOURCES, create);

    let mut run =
        Running::start(&mut sandbox.command("run s --cluster native --jobs 1".split(' ')));
    let mut children = Vec::new();
    eventually("the endless apply", || {
        children = if waits.exists() { children_of(run.pid()) } else { Vec::new() };
        children.iter().any(|(_, command)| command.contains(" apply "))
    });
    let victim = children.iter().find(|(_, it)| it.contains("kube-controller-manager")).unwrap();
    kill(victim.0, Signal::SIGKILL).unwrap();

    eventually("the results", || sandbox.path("tfprobe-report/results.json").exists());
    run.wait().exits(2);
    let died = "the control plane's kube-controller-manager died";
    assert_cases_end_with(&sandbox, &["", died, died, ""]);
    for (pid, command) in children.iter().filter(|(_, it)| !it.contains("tfprobe-watchdog")) {
        assert!(kill(*pid, None).is_err(), "{command} lives on");
    }
}

#[test]
fn neither_an_older_api_version_nor_a_long_number_looks_like_drift() {
    let configuration = r#"resource "stub_object" "scaler" {
      manifest = {
        apiVersion = "autoscaling/v1"
        kind       = "HorizontalPodAutoscaler"
        metadata   = { name = "web" }
        spec = {
          maxReplicas                    = 3
          targetCPUUtilizationPercentage = 50
          scaleTargetRef                 = { apiVersion = "apps/v1", kind = "Deployment", name = "web" }
        }
      }
    }
    resource "stub_object" "third" {
      manifest = {
        apiVersion = "v1"
        kind       = "ResourceQuota"
        metadata   = { name = "third" }
        spec       = { hard = { cpu = 1 / 3 } }
      }
    }"#;
    let scenario = r#"cluster = true
    step "create" {}
    step "plan again" {
      command = "plan"
      expect { actions = { "stub_object.*" = "no-op" } }
    }"#;
    Sandbox::with(configuration, scenario).tfprobe("run s --cluster native").exits(0);
}
