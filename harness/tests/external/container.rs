//! The container path, on the fixture image.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::Test;
use crate::fixture_image::{IMAGE, broken};
use crate::support::{Ended, Running, Sandbox, TWO_RESOURCES, baseline};

pub const TESTS: &[Test] = &[
    ("adr_016_behaves_as_in_the_baseline", adr_016_behaves_as_in_the_baseline),
    ("only_the_containers_of_dead_runs_are_removed", only_the_containers_of_dead_runs_are_removed),
    ("a_failed_start_shows_the_last_log_lines", a_failed_start_shows_the_last_log_lines),
    ("a_container_that_dies_is_named_and_removed", a_container_that_dies_is_named_and_removed),
];

pub fn lack() -> Option<&'static str> {
    let answers = duct::cmd!("docker", "info").stdout_null().stderr_null().run().is_ok();
    match (cfg!(target_os = "linux"), answers) {
        (false, _) => {
            Some("the fixture image is built from this machine's programs, so it needs Linux")
        }
        (_, false) => Some("Docker is not installed or not running"),
        _ => None,
    }
}

/// The published ports of the containers that a process started, one line each.
fn containers_of(pid: u32) -> String {
    duct::cmd!(
        "docker",
        "ps",
        "--all",
        "--filter",
        format!("label=tfprobe.pid={pid}"),
        "--format",
        "[{{.Ports}}]"
    )
    .read()
    .unwrap()
}

fn adr_016_behaves_as_in_the_baseline() {
    let sandbox = Sandbox::new();
    // The whole suite runs on the native control plane anyway, so only CI spends the time twice.
    let suite = if std::env::var_os("CI").is_some() { "adr-016" } else { "adr-016/q1-resource" };
    // `auto` must choose the container, because Docker has the image.
    let mut run = Running::start(&mut sandbox.command(["run", suite, "--k3s-image", &IMAGE]));
    let pid = run.pid();
    run.wait().exits(0);
    assert_eq!(containers_of(pid), "");
    assert_eq!(
        sandbox.results()["cases"][0]["cluster"],
        json!({ "kind": "container", "image": *IMAGE, "version": "v1.34.3" })
    );
    Ended::of(sandbox.command(["diff"]).arg(baseline()).arg("tfprobe-report"))
        .exits(0)
        .does_not_say("only in the new file");
}

/// Returns once its container is ready.
fn start_stub(sandbox: &Sandbox) -> (u32, Running) {
    let mut command = sandbox.command(["stub", "--cluster", "k3s", "--k3s-image", &IMAGE]);
    let mut run = Running::start(&mut command);
    run.exports();
    (run.pid(), run)
}

fn only_the_containers_of_dead_runs_are_removed() {
    let sandbox = Sandbox::new();
    let start = || start_stub(&sandbox);
    let ((alive, mut first), (killed, mut second)) = (start(), start());
    let ports = containers_of(alive);
    assert!(
        ports.starts_with("[127.0.0.1:") && ports.ends_with("->6443/tcp]") && !ports.contains(','),
        "{ports}"
    );
    second.end(Signal::SIGKILL);

    let (last, mut third) = start();
    assert_eq!((containers_of(killed), containers_of(alive)), (String::new(), ports));
    first.end(Signal::SIGINT).exits(130);
    third.end(Signal::SIGTERM).exits(130);
    assert_eq!(containers_of(alive) + &containers_of(last), "");
}

fn a_failed_start_shows_the_last_log_lines() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "cluster = true\nstep \"a\" {}");
    let image = broken("the datastore is on fire");
    let mut run = Running::start(&mut sandbox.command([
        "run",
        "s",
        "--cluster",
        "k3s",
        "--k3s-image",
        &image,
    ]));
    let pid = run.pid();
    run.wait().exits(2).says("exited with status 3").says("the datastore is on fire");
    assert_eq!(containers_of(pid), "");
}

fn a_container_that_dies_is_named_and_removed() {
    let sandbox = Sandbox::new();
    let (pid, mut run) = start_stub(&sandbox);
    let ours = format!("label=tfprobe.pid={pid}");
    let container = duct::cmd!("docker", "ps", "--quiet", "--filter", ours).read().unwrap();
    duct::cmd!("docker", "kill", container).stdout_null().run().unwrap();
    run.wait().exits(2).says("exited with status 137");
    assert_eq!(containers_of(pid), "");
    assert!(sandbox.leftovers().is_empty());
}
