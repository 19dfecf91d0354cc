//! What child processes cost.

#![allow(dead_code, reason = "each benchmark uses a part of this")]

use std::process::{Command, Stdio};
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::support::{Ended, Sandbox, cache, on_moto};

/// Seconds of user and system time in the children that `work` waits for, and in theirs.
pub fn cpu_of(work: impl FnOnce()) -> f64 {
    let used = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let before = used();
    work();
    used() - before
}

/// What a process used itself, without its children. Linux only.
pub struct Own {
    pub peak_megabytes: f64,
    pub cpu_seconds: f64,
}

/// The most memory that a running process has had so far. Linux only.
pub fn peak_megabytes(pid: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

pub fn own_usage(command: &mut Command) -> Own {
    const TICKS_IN_A_SECOND: f64 = 100.0;
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut own = Own { peak_megabytes: f64::NAN, cpu_seconds: f64::NAN };
    while child.try_wait().unwrap().is_none() {
        let peak = peak_megabytes(&child.id().to_string());
        own.peak_megabytes = peak.unwrap_or(own.peak_megabytes);
        let ticks: Vec<f64> = std::fs::read_to_string(format!("/proc/{}/stat", child.id()))
            .unwrap_or_default()
            .split(' ')
            .skip(13)
            .take(2)
            .filter_map(|field| field.parse().ok())
            .collect();
        own.cpu_seconds = own.cpu_seconds.max(ticks.iter().sum::<f64>() / TICKS_IN_A_SECOND);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    own
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs `prepare` and then, `rounds` times, `timed` against moto in the sandbox's folder `real`. Returns the
/// median CPU of `timed`, without moto's. The engine installs its provider from `$mirror`, as a user's would.
pub fn cpu_on_moto(sandbox: &Sandbox, prepare: &str, timed: &str, rounds: usize) -> f64 {
    sandbox.write("real/timed.sh", format!("set -e\n{timed}\ntimes >>times.txt\n"));
    let start = format!(
        "export engine mirror='{}' TF_CLI_CONFIG_FILE=/dev/null",
        cache().join("providers").display()
    );
    Ended::of(&mut on_moto(
        sandbox,
        &format!("{start}\n{prepare}\n{}", "sh timed.sh\n".repeat(rounds)),
    ))
    .exits(0);
    let seconds = |time: &str| {
        let (minutes, seconds) = time.trim_end_matches('s').split_once('m').unwrap();
        60.0 * minutes.parse::<f64>().unwrap() + seconds.parse::<f64>().unwrap()
    };
    // Of each pair of lines, the second is that of the shell's children.
    median(
        sandbox
            .read("real/times.txt")
            .lines()
            .skip(1)
            .step_by(2)
            .map(|line| line.split(' ').map(seconds).sum()),
    )
}
