//! A thousand cases whose verdicts are known beforehand. `.ci/long` runs it.

use std::fs;

use crate::support::{Running, Sandbox};

const CASES: usize = 1000;

const CONFIGURATION: &str = r#"
variable "n" {}
resource "stub_resource" "a" { force_value = "case ${var.n}" }
"#;

/// Each case checks a value that only it has, so one that saw another's files or stub would fail.
const STEPS: &str = r#"
step "plan or create" {
  command   = matrix.n % 10 == 0 ? "apply" : "plan"
  variables = { n = matrix.n }
  target    = matrix.n % 50 == 1 ? ["stub_resource.absent"] : []
  expect {
    actions = { "stub_resource.a" = "create" }
    planned = { "stub_resource.a.force_value" = "case ${matrix.n % 7 == 0 ? matrix.n + 1 : matrix.n}" }
  }
}
step "change" {
  when      = matrix.n % 10 == 0
  variables = { n = "${matrix.n} again" }
  expect {
    actions = { "stub_resource.a" = matrix.n % 30 == 0 ? "update" : "replace" }
    state   = { "stub_resource.a.force_value" = "case ${matrix.n} again" }
  }
}"#;

fn verdict(n: usize) -> &'static str {
    match n {
        _ if n % 50 == 1 => "error",
        _ if n.is_multiple_of(7) || n.is_multiple_of(30) => "fail",
        _ => "pass",
    }
}

/// Descriptors, threads, resident KiB, and entries in the run's temporary folders.
fn usage(sandbox: &Sandbox, pid: u32) -> [usize; 4] {
    let entries = |folder| fs::read_dir(folder).map_or(0, Iterator::count);
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let field = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    let folders = sandbox.leftovers().into_iter().map(entries).sum();
    [entries(format!("/proc/{pid}/fd").into()), field("Threads:"), field("VmRSS:"), folders]
}

#[test]
#[ignore = "takes minutes; .ci/long runs it"]
fn a_thousand_cases_get_their_verdicts_and_nothing_grows_but_the_results() {
    let sandbox = Sandbox::with(CONFIGURATION, &format!("matrix {{ n = range({CASES}) }}{STEPS}"));
    let mut run = Running::start(&mut sandbox.command("run s --jobs 8".split(' ')));
    // One as each case ends, until the run begins to wind down.
    let mut notes = run.notes().filter(|line| line.starts_with('['));
    let samples: Vec<_> = notes.by_ref().take(950).map(|_| usage(&sandbox, run.pid())).collect();
    let rest = std::thread::spawn(|| notes.count());
    run.wait().exits(2);
    assert_eq!(samples.len() + rest.join().unwrap(), CASES);

    let results = sandbox.results();
    let cases = results["cases"].as_array().unwrap();
    assert_eq!(cases.len(), CASES);
    for (n, case) in cases.iter().enumerate() {
        assert!(case["matrix"]["n"] == n && case["verdict"] == verdict(n), "case {n}: {case:#}");
    }
    assert!(sandbox.leftovers().is_empty());

    let medians = |from: usize| {
        [0, 1, 2, 3].map(|which| {
            let mut window: Vec<_> = samples[from..from + 100].iter().map(|it| it[which]).collect();
            window.sort();
            window[50]
        })
    };
    let (early, late) = (medians(150), medians(850));
    let results_kib = sandbox.read("tfprobe-report/results.json").len() / 1024;
    println!("results.json: {results_kib} KiB");
    // Eight cases in flight make the counts wobble; one leak in twenty cases would exceed these.
    let allowed = [("descriptors", 24), ("threads", 8), ("KiB", 3 * results_kib), ("folders", 8)];
    for (which, (what, slack)) in allowed.into_iter().enumerate() {
        println!("{what}: {} near case 200, {} near case 900", early[which], late[which]);
        assert!(early[which] > 0 && late[which] <= early[which] + slack, "{what} grew");
    }
}
