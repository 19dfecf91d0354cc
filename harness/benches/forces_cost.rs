//! The time and the memory in which `forces` does the whole AWS provider. It needs Linux.

#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::fs;
use std::time::{Duration, Instant};

use support::Sandbox;
use usage::cpu_of;

/// The proportional set size of a process and all below it, in which shared pages count once.
fn megabytes(pid: &str) -> f64 {
    let read = |path: String| fs::read_to_string(path).unwrap_or_default();
    let sizes = read(format!("/proc/{pid}/smaps_rollup"));
    let own = sizes
        .lines()
        .find_map(|it| it.strip_prefix("Pss:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children =
        Vec::from_iter(threads.map(|it| read(format!("{}/children", it.path().display()))));
    own.unwrap_or_default() * 1024.0 / 1e6
        + children.iter().flat_map(|it| it.split_whitespace()).map(megabytes).sum::<f64>()
}

fn main() {
    let sandbox = Sandbox::new();
    sandbox.tfprobe("forces aws@6.46.0 aws_vpc").exits(0);
    let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("aws.json");
    let (started, mut peak) = (Instant::now(), 0.0_f64);
    let cpu = cpu_of(|| {
        let mut command = sandbox.command(["forces", "aws@6.46.0", "--json", "--jobs", "2"]);
        let mut child = command.stdout(fs::File::create(&kept).unwrap()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(megabytes(&child.id().to_string()));
            std::thread::sleep(Duration::from_millis(500));
        }
        assert!(child.wait().unwrap().success());
    });
    println!(
        "{:.0} s, {cpu:.0} s of CPU, at most {peak:.0} MB; the JSON is {}",
        started.elapsed().as_secs_f64(),
        kept.display()
    );
}
