//! When something breaks, the run ends with the cause, and nothing is left behind.

use std::fs;
use std::path::Path;

use nix::sys::signal::Signal;

use crate::support::{
    Ended, Running, Sandbox, TWO_RESOURCES, eventually, is_running, requires, snapshot,
};

#[test]
fn an_engine_that_crashes_hangs_or_prints_garbage_is_an_error_even_where_failure_is_allowed() {
    for (cases, message) in [
        ("apply) echo 'panic: boom' >&2; exit 11 ;;", "the engine crashed in `apply`"),
        ("plan) echo hello ;;", "something other than its JSON stream"),
        ("show) echo '{}' ;;", "did not print a plan"),
        ("plan) exit 1 ;;", "failed without a diagnostic"),
        ("plan) exec sleep 600 ;;", "timed out after 1s"),
    ] {
        let sandbox = Sandbox::with(TWO_RESOURCES, "step \"a\" { may_fail = true }");
        sandbox.wrap_engine(cases);
        let timeout = if cases.contains("sleep") { 1 } else { 600 };
        sandbox
            .tfprobe(&format!("run s --engine ./engine --timeout {timeout}"))
            .exits(2)
            .says(message);
        assert!(sandbox.leftovers().is_empty());
    }
}

/// A finished case, and a second one in mid-apply. Returns the run, and a probe for its engine.
fn in_mid_apply(sandbox: &Sandbox) -> (Running, impl Fn() -> bool) {
    sandbox.write(
        "s/main.tf",
        "variable \"delay\" {}\nresource \"stub_resource\" \"a\" { delay = var.delay }",
    );
    sandbox.write("s/it.probe.hcl", "question = \"?\"\nmatrix { delay = [\"0s\", \"10m\"] }\nstep \"a\" { variables = { delay = matrix.delay } }");
    sandbox.wrap_engine(&format!(
        "apply) echo $$ >> '{}'; exec \"$real\" \"$@\" ;;",
        sandbox.write("pids", "").display()
    ));
    let run = Running::start(&mut sandbox.command("run s --engine ./engine --jobs 1".split(' ')));
    eventually("the second apply", || sandbox.read("pids").lines().count() == 2);
    std::thread::sleep(std::time::Duration::from_millis(500));
    let pid = sandbox.read("pids").lines().last().unwrap().to_owned();
    assert!(is_running(&pid));
    (run, move || is_running(&pid))
}

#[test]
fn a_signal_keeps_finished_cases_and_leaves_nothing() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let sandbox = Sandbox::new();
        let (mut run, engine_is_running) = in_mid_apply(&sandbox);
        run.end(signal).exits(130).says(signal.as_str()).says("The run was interrupted");
        assert_eq!(sandbox.results()["cases"].as_array().unwrap().len(), 1);
        assert!(!engine_is_running() && sandbox.leftovers().is_empty());
    }
}

#[test]
fn after_sigkill_no_process_lives_and_the_next_run_clears_the_rest() {
    let sandbox = Sandbox::new();
    let (mut run, engine_is_running) = in_mid_apply(&sandbox);
    run.end(Signal::SIGKILL);
    eventually("the engine's end", || !engine_is_running());
    assert!(!sandbox.leftovers().is_empty());
    sandbox.tfprobe("run s --matrix delay=0s").exits(0);
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn an_unwritable_output_folder_is_refused_before_the_run() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "step \"a\" {}");
    sandbox
        .tfprobe("run s --out s/main.tf/out")
        .exits(2)
        .says("cannot create s/main.tf/out")
        .does_not_say("running");
}

#[test]
fn a_fault_costs_only_its_case_and_what_the_engine_started_dies_with_it() {
    let faults = [
        ("killed", "kill -s KILL $$", "SIGKILL"),
        ("binary", r"printf '\377\000\033[2J{'", "something other than its JSON stream"),
        (
            "flood",
            "dd if=/dev/zero bs=1 count=1 seek=2000000000; exec sleep 600",
            "more than 1 GiB",
        ),
        ("lie", r#"echo '{"type":"version"}'"#, "stub_resource."),
        ("state", r#""$real" "$@"; echo '{"vers' > terraform.tfstate"#, "broken state file"),
        (
            "full",
            "echo 'Error: write plan: no space left on device' >&2; exit 1",
            "met a full disk",
        ),
    ];
    let names: Vec<_> = faults.iter().map(|it| it.0).chain(["none"]).collect();
    let step = r#"step "a" {
      may_fail = true
      exec = ["sh", "-c", "echo $0 > fault; mkdir -p shut/in; chmod 0 shut", matrix.fault]
      claim "works" { others = "create" }
    }"#;
    let sandbox = Sandbox::with(TWO_RESOURCES, &format!("matrix {{ fault = {names:?} }}\n{step}"));
    let cases = faults.map(|(name, script, _)| format!("{name}) {script} ;;\n")).concat();
    sandbox.wrap_engine(&format!(
        "apply) sleep 600 & echo $! >> '{}'\ncase $(cat fault) in\n{cases}*) exec \"$real\" \"$@\" ;;\nesac ;;",
        sandbox.path("orphans").display()
    ));
    sandbox.tfprobe("run s --engine ./engine --jobs 3").exits(2).does_not_say("\u{1b}");

    let results = sandbox.results();
    for (case, (name, _, cause)) in results["cases"].as_array().unwrap().iter().zip(faults) {
        assert_eq!(case["verdict"], "error", "{name}");
        assert!(case["reason"].as_str().unwrap().contains(cause), "{name}: {}", case["reason"]);
    }
    assert_eq!(results["cases"][faults.len()]["verdict"], "pass");
    assert_eq!(results["claims"][0]["verdict"], "unsure");
    assert_eq!(sandbox.read("orphans").lines().count(), names.len());
    eventually("the orphans' end", || !sandbox.read("orphans").lines().any(is_running));
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn under_nohup_a_hangup_is_ignored_and_a_third_signal_ends_an_engine_that_ignores_its_own() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "step \"a\" {}");
    let pid = sandbox.write("pid", "");
    sandbox.wrap_engine(&format!("plan) trap '' INT; echo $$ > {pid:?}; exec sleep 600 ;;"));
    let mut run =
        Running::start(&mut sandbox.through_shell(r#"exec nohup "$0" run s --engine ./engine"#));
    let mut notes = run.notes().filter(|line| line.starts_with("SIG"));
    eventually("the plan", || !sandbox.read("pid").is_empty());
    run.signal(Signal::SIGHUP);
    for effect in ["SIGTERM: stopping", "SIGTERM: cutting teardown short"] {
        run.signal(Signal::SIGTERM);
        let note = notes.next().unwrap();
        assert!(note.starts_with(effect), "{note}");
    }
    run.end(Signal::SIGTERM).exits(130);
    assert_eq!(notes.next(), None);
    eventually("the engine's end", || !is_running(&sandbox.read("pid")));
}

/// Stands for a full disk, which only root could mount: no file can grow past this size.
fn with_room_for(sandbox: &Sandbox, bytes: u64, args: &str) -> Ended {
    let script = format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" {args}", bytes.div_ceil(512));
    Ended::of(&mut sandbox.through_shell(&script))
}

#[test]
fn a_full_disk_is_named_and_leaves_the_earlier_reports_whole() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "step \"a\" { command = \"plan\" }");
    sandbox.tfprobe("run s").exits(0);
    let other = sandbox.write(
        "other.json",
        sandbox.read("tfprobe-report/results.json").replace("Is it so?", "Or not?"),
    );
    let earlier = snapshot(&sandbox.path("tfprobe-report"));

    // Room for the results, but not for every report.
    let room = fs::metadata(other).unwrap().len();
    with_room_for(&sandbox, room, "report other.json")
        .exits(2)
        .says("cannot write tfprobe-report/report.html: File too large");
    with_room_for(&sandbox, room, "run s").exits(2).says("cannot write to the temporary folder");
    assert_eq!(snapshot(&sandbox.path("tfprobe-report")), earlier);
    assert!(sandbox.leftovers().is_empty());

    let of_a_killed_run = sandbox.write("tfprobe-report/.tfprobe-staged-1", "{");
    sandbox.tfprobe("report other.json").exits(0);
    assert!(
        sandbox.read("tfprobe-report/report.md").contains("Or not?") && !of_a_killed_run.exists()
    );
}

#[test]
fn results_are_saved_elsewhere_when_the_output_folder_fails_during_the_run() {
    let sandbox = Sandbox::new();
    let out = sandbox.path("out");
    sandbox.write("s/main.tf", TWO_RESOURCES);
    let block = format!(r#"exec = ["sh", "-c", "rmdir $0 && touch $0", {out:?}]"#);
    sandbox.write("s/it.probe.hcl", format!("question = \"?\"\nstep \"a\" {{ {block} }}"));
    let ended = sandbox.tfprobe("run s --out out").exits(2).says("cannot create out");
    let advice = ended.stderr.split_once("with: tfprobe ").unwrap().1;
    sandbox.tfprobe(advice.trim_end()).exits(0).says("1 pass");
}

#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.path("pipe");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    sandbox.tfprobe("new").exits(0);
    sandbox.tfprobe("run probes").exits(0);
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    sandbox.tfprobe("report tfprobe-report --baseline pipe").exits(0);
    assert!(!sandbox.path("pipe").is_file());
    assert!(reader.join().unwrap().contains("first@tofu"));
}

#[test]
fn a_very_long_tmpdir_works_up_to_a_limit_that_is_named() {
    let configuration = format!(
        "{}{TWO_RESOURCES}resource \"null_resource\" \"a\" {{}}",
        requires("null", "3.3.0")
    );
    let sandbox = Sandbox::with(&configuration, "");
    let note =
        format!(r#"exec = ["sh", "-c", "printf %s $TMPDIR > $0", {:?}]"#, sandbox.path("sockets"));
    sandbox.write(
        "s/it.probe.hcl",
        format!("question = \"?\"\nstep \"a\" {{\n{note}\nexpect {{ others = \"create\" }}\n}}"),
    );
    let run = |bytes: usize| {
        let mut folder = sandbox.path("").canonicalize().unwrap();
        while folder.as_os_str().len() < bytes {
            folder.push("é x".repeat(2));
        }
        fs::create_dir_all(&folder).unwrap();
        let ended = Ended::of(sandbox.command(["run", "s"]).env("TMPDIR", &folder));
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
        ended
    };
    let longest_path = nix::libc::PATH_MAX as usize;
    run(longest_path - 410).exits(0);
    assert!(!Path::new(&sandbox.read("sockets")).parent().unwrap().exists());
    run(longest_path - 50).exits(2).says("TMPDIR is").says("the limit is");
}
