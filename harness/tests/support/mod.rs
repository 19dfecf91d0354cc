//! Runs the built program in a folder of its own, as a user would.

#![allow(dead_code, reason = "each test target uses a part of this")]

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::Value as Json;

/// `stub_resource.db` is replaced whenever `stub_resource.wait` is.
pub const TWO_RESOURCES: &str = r#"
resource "stub_resource" "wait" {}
resource "stub_resource" "db" { force_value = stub_resource.wait.id }
"#;

pub struct Sandbox {
    folder: tempfile::TempDir,
}

pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        Self::from(command.output().unwrap())
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "{text:?} is not in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn does_not_say(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "{text:?} is in:\n{}", self.text());
        self
    }
}

impl From<std::process::Output> for Ended {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    /// A sandbox with `s/main.tf`, and `s/it.probe.hcl` holding a question and then `scenario`.
    pub fn with(configuration: &str, scenario: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("s/main.tf", configuration);
        sandbox.write("s/it.probe.hcl", format!("question = \"Is it so?\"\n{scenario}\n"));
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn json(&self, relative: &str) -> Json {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    pub fn results(&self) -> Json {
        self.json("tfprobe-report/results.json")
    }

    pub fn script(&self, relative: &str, body: &str) -> PathBuf {
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `./engine`: OpenTofu, except for the subcommands in `cases`, which can call it as `$real`.
    pub fn wrap_engine(&self, cases: &str) {
        let real = program("tofu", "1.11.5");
        self.script(
            "engine",
            &format!(
                "real='{}'\ncase $1 in\n{cases}\n*) exec \"$real\" \"$@\" ;;\nesac",
                real.display()
            ),
        );
    }

    pub fn command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.start(env!("CARGO_BIN_EXE_tfprobe"));
        command.args(args);
        command
    }

    /// A shell script, in which `$0` is tfprobe.
    pub fn through_shell(&self, script: &str) -> Command {
        let mut command = self.start("/bin/sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_tfprobe")]);
        command
    }

    /// Any program, with the sandbox's folder and environment.
    pub fn start(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env("TMPDIR", self.path("tmp"))
            .env("TFPROBE_CACHE", cache());
        command.env_remove("GITHUB_STEP_SUMMARY").env_remove("CLICOLOR_FORCE");
        // Sentences are looked for whole, so they are not to be wrapped.
        command.env("COLUMNS", "1000");
        command
    }

    /// The arguments are separated by spaces.
    pub fn tfprobe(&self, args: &str) -> Ended {
        Ended::of(&mut self.command(args.split(' ')))
    }

    /// What runs have left in their temporary folder.
    pub fn leftovers(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

pub fn cache() -> PathBuf {
    let usual = || etcetera::choose_base_strategy().unwrap().cache_dir().join("tfprobe");
    std::env::var_os("TFPROBE_CACHE").map_or_else(usual, PathBuf::from)
}

/// A real program, installed by tfprobe itself if need be.
pub fn program(name: &str, version: &str) -> PathBuf {
    let cached = cache().join("programs").join(name).join(version).join(name);
    if !cached.exists() {
        let is_engine = matches!(name, "tofu" | "terraform");
        let flag = if is_engine {
            format!("--engine {name}@{version}")
        } else {
            "--cluster native".to_owned()
        };
        Sandbox::with(TWO_RESOURCES, &format!("cluster = {}\nstep \"a\" {{}}", !is_engine))
            .tfprobe(&format!("run s {flag}"))
            .exits(0);
    }
    if cached.exists() { cached } else { which::which(name).unwrap() }
}

/// hashicorp/null, in a mirror that has it under Terraform's name.
pub fn mirror_with_null() -> PathBuf {
    let configuration =
        format!("{}\nresource \"null_resource\" \"a\" {{}}", requires("null", "3.3.0"));
    Sandbox::with(&configuration, "step \"a\" { command = \"plan\" }").tfprobe("run s").exits(0);
    cache().join("providers")
}

/// A mirror in the sandbox that offers these releases of HashiCorp's providers to either engine.
pub fn mirror_with(sandbox: &Sandbox, providers: &[(&str, &str)]) -> PathBuf {
    let mirror = sandbox.path("hashicorp-mirror");
    for (name, version) in providers {
        let release = format!("hashicorp/{name}/{version}");
        let cached = cache().join("providers/registry.terraform.io").join(&release);
        if !cached.exists() {
            Sandbox::with(&requires(name, version), "step \"a\" { command = \"plan\" }")
                .tfprobe("run s")
                .exits(0);
        }
        // An engine does not look behind a link for the platforms of a release.
        for entry in walkdir::WalkDir::new(&cached)
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file())
        {
            for host in ["registry.terraform.io", "registry.opentofu.org"] {
                let link = mirror
                    .join(host)
                    .join(&release)
                    .join(entry.path().strip_prefix(&cached).unwrap());
                fs::create_dir_all(link.parent().unwrap()).unwrap();
                std::os::unix::fs::symlink(entry.path(), link).unwrap();
            }
        }
    }
    mirror
}

pub fn requires(provider: &str, version: &str) -> String {
    format!(
        "terraform {{\n required_providers {{\n {provider} = {{ source = \"hashicorp/{provider}\", version = \"{version}\" }}\n }}\n}}\n"
    )
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii(), [] | [b'Z', ..])
}

/// A tfprobe that is still running. It is interrupted when dropped.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    /// The `export` lines of `tfprobe stub`.
    pub fn exports(&mut self) -> std::collections::BTreeMap<String, String> {
        let mut exports = std::collections::BTreeMap::new();
        let mut lines = BufReader::new(self.0.as_mut().unwrap().stdout.take().unwrap()).lines();
        while !exports.contains_key("TF_REATTACH_PROVIDERS") {
            let Some(line) = lines.next() else { panic!("{}", self.end(Signal::SIGINT).text()) };
            let line = line.unwrap();
            let (name, value) = line.strip_prefix("export ").unwrap().split_once('=').unwrap();
            exports.insert(name.to_owned(), value.trim_matches('\'').to_owned());
        }
        exports
    }

    pub fn end(&mut self, signal: Signal) -> Ended {
        self.signal(signal);
        self.wait()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    /// Standard error as it comes. It is then missing from the [`Ended`].
    pub fn notes(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.0.as_mut().unwrap().stderr.take().unwrap()).lines().map(Result::unwrap)
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn wait(&mut self) -> Ended {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.end(Signal::SIGINT);
        }
    }
}

/// Every file below a folder, with its bytes.
pub fn snapshot(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries
        .map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

/// Like [`all_seeds`], but with only the first third of the usual seeds unless `CI` is set.
pub fn seeds(variable: &str, usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let share = if std::env::var_os("CI").is_some() { 1 } else { 3 };
    all_seeds(variable, usual.start..usual.start + (usual.end - usual.start).div_ceil(share))
}

/// The range in this environment variable, which is written as `FROM..TO`, or else the usual seeds.
pub fn all_seeds(variable: &str, usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var(variable) else { return usual };
    let (from, to) = text.split_once("..").unwrap_or_else(|| panic!("{variable} is FROM..TO"));
    let seeds = from.parse().unwrap()..to.parse().unwrap();
    assert!(!seeds.is_empty(), "{variable} holds no seed");
    seeds
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each code block of a page whose mark starts with `prefix`: the rest of the mark, and the code.
pub fn code_blocks(page: &str, prefix: &str) -> Vec<(String, String)> {
    let (mut events, mut found) = (Parser::new(page), Vec::new());
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(mark))) = event
            && let Some(name) = mark.strip_prefix(prefix)
            && let Some(Event::Text(code)) = events.next()
        {
            found.push((name.to_owned(), code.into_string()));
        }
    }
    found
}

pub fn baseline() -> PathBuf {
    repository().join("reports/baseline.json")
}

/// Markup in HTML, Markdown and XML at once.
pub const HOSTILE: &str = "</script><img src=x onerror=f()> ]]> <!-- | *b* [l](u) ``` &amp; <b>";

/// A failing run that has [`HOSTILE`] wherever a user can put text.
pub fn hostile_run() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s/main.tf", format!("resource \"stub_resource\" \"a\" {{\n for_each = toset([{HOSTILE:?}])\n value = each.key\n}}"));
    let scenario = format!(
        r#"question = {HOSTILE:?}
        matrix {{ key = [{HOSTILE:?}] }}
        step {HOSTILE:?} {{
          claim "c" {{
            text = {HOSTILE:?}
            actions = {{ "stub_resource.a[*]" = "create" }}
          }}
          expect {{ planned = {{ "stub_resource.a[*].value" = "other" }} }}
        }}
        step "diagnostic" {{ exec = ["sh", "-c", "printf '%s\\033[2J\\n' \"$0\"; exit 1", {HOSTILE:?}] }}"#
    );
    sandbox.write("s/it.probe.hcl", scenario);
    sandbox.tfprobe("run s").exits(1).does_not_say("\u{1b}");
    sandbox
}

/// Makes `folder` a git repository with one commit, of `paths`.
pub fn commit(sandbox: &Sandbox, folder: &str, paths: &str) {
    let author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
    let script = format!("git init -q . && git add {paths} && git {author} commit -qm one");
    duct::cmd!("sh", "-c", script).dir(sandbox.path(folder)).run().unwrap();
}

/// Returns a command that runs a script in the sandbox's folder `real`, after `moto/serve.sh`.
pub fn on_moto(sandbox: &Sandbox, script: &str) -> Command {
    // This installs the provider.
    sandbox.tfprobe("forces aws@6.46.0 aws_vpc.region").exits(0);
    let platforms = cache().join("providers/registry.terraform.io/hashicorp/aws/6.46.0");
    let provider = std::fs::read_dir(platforms)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir());
    let mut command = sandbox.start("unshare");
    command
        .current_dir(sandbox.path("real"))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command.args([
        "-Urn",
        "sh",
        "-c",
        &format!("{}{script}", include_str!("../external/moto/serve.sh")),
        "moto",
    ]);
    command.args([program("tofu", "1.11.5"), provider.unwrap()]);
    command
}
