//! The commands that a new user meets first.

use std::process::Command;

use crate::support::{Ended, Sandbox, program, snapshot};

/// Runs the command line that `new` printed, through a shell as its reader would.
fn follow(sandbox: &Sandbox, new: &Ended) -> Ended {
    let line = new.stdout.split_once("Run it with: tfprobe ").unwrap().1;
    Ended::of(&mut sandbox.through_shell(&format!("exec \"$0\" {line}")))
}

#[test]
fn new_writes_a_scenario_that_passes_and_whose_hint_changes_the_answer() {
    let sandbox = Sandbox::new();
    let new = sandbox.tfprobe("new").exits(0);
    follow(&sandbox, &new).exits(0).says("  No.").says("confirmed").says("1 pass");
    let linked = sandbox.read("probes/main.tf").replace("# force_value", "force_value");
    sandbox.write("probes/main.tf", linked);
    follow(&sandbox, &new).exits(0).says("  Yes.").says("REFUTED");

    let new = Ended::of(&mut sandbox.command(["new", "--", "-it's é/db.probe.hcl"])).exits(0);
    follow(&sandbox, &new).exits(0).says("[db]");
}

#[test]
fn new_neither_overwrites_nor_adopts_a_configuration() {
    for existing in ["d/main.tf", "d/network.tf.json", "d/a.tf.tftpl", "d/first.probe.hcl"] {
        let sandbox = Sandbox::new();
        sandbox.write(existing, "mine");
        let before = snapshot(&sandbox.path("d"));
        sandbox.tfprobe("new d").exits(2).says(&format!("{existing} already exists"));
        assert_eq!(snapshot(&sandbox.path("d")), before);
    }
}

#[test]
fn doctor_tells_found_from_missing_and_broken_and_installs_nothing() {
    let sandbox = Sandbox::new();
    let doctor = |temporary: &str| {
        let mut command = sandbox.command(["doctor"]);
        command.env("PATH", sandbox.path("bin")).env("TFPROBE_CACHE", sandbox.path("cache"));
        command.env("DOCKER_HOST", format!("unix://{}", sandbox.path("no.sock").display()));
        Ended::of(command.env("HOME", sandbox.path("")).env("TMPDIR", sandbox.path(temporary)))
    };
    let mut bare = doctor("tmp").exits(0).says("found    temporary folder").says("help: ");
    for subject in ["cache", "default engine", "control plane", "conda client", "git", "Docker"] {
        bare = bare.says(&format!("missing  {subject}"));
    }
    assert!(!sandbox.path("cache").exists() && sandbox.leftovers().is_empty());

    sandbox.script("bin/micromamba", &format!(": > '{}'", sandbox.path("called").display()));
    std::os::unix::fs::symlink(program("tofu", "1.11.5"), sandbox.path("bin/tofu")).unwrap();
    doctor("tmp").exits(0).says("found    default engine").says("found    conda client");
    assert!(!sandbox.path("called").exists());

    doctor("nowhere")
        .exits(2)
        .says("BROKEN   temporary folder")
        .says("set TMPDIR")
        .does_not_say("delete");
    let damaged = sandbox.script("cache/programs/tofu/1.11.5/tofu", "exit 1");
    doctor("tmp").exits(2).says(&format!("delete {}", damaged.display()));
}

#[test]
fn every_command_has_help_with_an_example_of_itself() {
    let sandbox = Sandbox::new();
    let (mut waiting, mut seen) = (vec![String::new()], Vec::new());
    while let Some(command) = waiting.pop() {
        let help = sandbox.tfprobe(&format!("{command}--help")).exits(0).stdout;
        let examples = help.split_once("\nExample").map_or("", |(_, examples)| examples);
        assert!(examples.contains(format!("tfprobe {command}").trim_end()), "{help}");
        let is_a_heading =
            |line: &str| line == "Commands:" || command.is_empty() && line.starts_with("To ");
        let listed = help
            .lines()
            .skip_while(|line| !is_a_heading(line))
            .take_while(|line| !["Arguments:", "Options:"].contains(line));
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        waiting.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|it| format!("{command}{it} ")),
        );
        seen.push(command);
    }
    assert!(seen.contains(&"atlas show ".to_owned()), "{seen:?}");
}

#[test]
fn completions_complete() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("script", sandbox.tfprobe("completions bash").exits(0).stdout);
    let ask = r#". "$0"; COMP_WORDS=(tfprobe run --eng); COMP_CWORD=2
        _tfprobe tfprobe --eng run; echo "${COMPREPLY[@]}""#;
    let completed = Ended::of(Command::new("bash").args(["-c", ask]).arg(script)).exits(0);
    assert_eq!(completed.stdout, "--engine\n");
    for shell in ["zsh", "fish"] {
        sandbox.tfprobe(&format!("completions {shell}")).exits(0).says("kubeconfig");
    }
}

#[test]
fn no_color_turns_colour_off_even_where_it_is_forced() {
    let sandbox = Sandbox::with("", "step {}");
    sandbox.tfprobe("new").exits(0);
    for (args, code) in [("--help", 0), ("list s", 2), ("run probes", 0)] {
        let mut command = sandbox.command(args.split(' '));
        command.env("CLICOLOR_FORCE", "1");
        Ended::of(command.env_remove("NO_COLOR")).exits(code).says("\u{1b}[");
        Ended::of(command.env("NO_COLOR", "1")).exits(code).does_not_say("\u{1b}");
    }
}
