//! The one way to start and stop a child: its own process group, a signal, a grace period, a kill.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::deadline::{Deadline, POLL};
use super::remote::{RemoteControl, Signalled};
use super::scratch::{check_room, temporary_folder};
use super::watchdog;
use crate::error::{Context, Result, bail};
use crate::files::{shell_words, tail_keeping};

/// After one SIGINT an engine finishes the call in flight and saves its state; a kill can lose it.
const GRACE: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 1 << 30;
/// What systems say about a full disk, in lower case.
const FULL_DISK: [&str; 3] =
    ["no space left on device", "disk quota exceeded", "disc quota exceeded"];

pub type Environment = BTreeMap<OsString, OsString>;
/// Finds the parts of a text that must stay whole when it is shortened.
pub type SecretRanges = Arc<dyn Fn(&str) -> Vec<Range<usize>> + Send + Sync>;
/// Runs in the child between `fork` and `exec`, so it must neither allocate nor take a lock.
pub type BeforeExec = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

pub struct Command {
    program: PathBuf,
    args: Vec<OsString>,
    /// The program and its arguments as the log shows them.
    logged: Vec<String>,
    dir: Option<PathBuf>,
    environment: Option<Environment>,
    secret_ranges: Option<SecretRanges>,
    before_exec: Option<BeforeExec>,
    control: RemoteControl,
}

pub struct Output {
    pub status: ExitStatus,
    /// What the program was sent through its [`RemoteControl`].
    pub signalled: Option<Signalled>,
    pub stdout: String,
    pub stderr: String,
    secret_ranges: Option<SecretRanges>,
}

impl Command {
    /// A command that inherits this process's environment and folder unless told otherwise.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let program = program.into();
        let logged = vec![program.display().to_string()];
        let (args, dir, environment, secret_ranges, before_exec, control) = Default::default();
        Self { program, logged, args, dir, environment, secret_ranges, before_exec, control }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let add = |command: Self, arg: &OsStr| command.private_arg(arg, arg.display());
        args.into_iter().fold(self, |command, arg| add(command, arg.as_ref()))
    }

    /// Adds an argument that may hold a secret. The log shows `stand_in` instead.
    pub fn private_arg(mut self, arg: impl AsRef<OsStr>, stand_in: impl Display) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self.logged.push(stand_in.to_string());
        self
    }

    /// Adds arguments of which the log shows only how many there are.
    pub fn private_args(self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, |command, arg| command.private_arg(arg, "..."))
    }

    pub fn dir(self, dir: &Path) -> Self {
        Self { dir: Some(dir.to_owned()), ..self }
    }

    /// Replaces the whole environment.
    pub fn environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Adds to the environment that it has been given.
    pub fn with_variables<const N: usize>(mut self, variables: [(&str, &str); N]) -> Self {
        let environment = self.environment.get_or_insert_with(|| std::env::vars_os().collect());
        environment.extend(variables.map(|(name, value)| (name.into(), value.into())));
        self
    }

    pub fn secret_ranges(self, secret_ranges: Option<SecretRanges>) -> Self {
        Self { secret_ranges, ..self }
    }

    pub fn before_exec(self, before_exec: Option<BeforeExec>) -> Self {
        Self { before_exec, ..self }
    }

    /// Lets other threads reach the program while [`Self::run`] waits for it.
    pub fn controlled_by(self, control: RemoteControl) -> Self {
        Self { control, ..self }
    }

    pub fn spawn(&self) -> Result<Child> {
        self.try_spawn().cannot("start", &self.program)
    }

    fn try_spawn(&self) -> io::Result<Child> {
        // Files, not pipes: a pipe would stay open for as long as any grandchild lives.
        // A program in a sandbox can open `/dev/stderr` only if that leads into one of its own folders.
        let own = self.environment.as_ref().and_then(|it| it.get(OsStr::new("TMPDIR")));
        let folder =
            own.filter(|_| self.before_exec.is_some()).map_or_else(temporary_folder, PathBuf::from);
        let file = || tempfile::tempfile_in(&folder);
        let (stdout, stderr) = (file()?, file()?);
        let before_exec = self.before_exec.clone();
        let mut command = duct::cmd(self.program.as_os_str(), &self.args)
            .unchecked()
            .stdin_null()
            .stdout_file(stdout.try_clone()?)
            .stderr_file(stderr.try_clone()?)
            .before_spawn(move |command| {
                command.process_group(0);
                if let Some(before_exec) = before_exec.clone() {
                    // SAFETY: a `BeforeExec` does only what is safe after a `fork`.
                    unsafe { command.pre_exec(move || before_exec()) };
                }
                Ok(())
            });
        if let Some(dir) = &self.dir {
            command = command.dir(dir);
        }
        if let Some(environment) = &self.environment {
            command = command.full_env(environment);
        }
        let handle = watchdog::launch(&command)?;
        let pid = handle.pids()[0];
        tracing::debug!(pid, "launched {}", shell_words(&self.logged));
        let (name, secret_ranges) = (self.name(), self.secret_ranges.clone());
        Ok(Child { name, started: Instant::now(), handle, pid, stdout, stderr, secret_ranges })
    }

    fn name(&self) -> String {
        self.program.file_name().unwrap_or_default().display().to_string()
    }

    /// Runs to the end, whatever the exit status.
    pub fn run(&self, deadline: &Deadline) -> Result<Output> {
        deadline.check()?;
        let child = self.spawn()?;
        self.control
            .connect(child.group(), child.stdout.try_clone().cannot("start", &self.program)?);
        let ended = child.wait(deadline);
        let signalled = self.control.disconnect();
        drop(child);
        let output = Output { signalled, ..ended? };
        // A program on a full disk prints less than it meant to, or fails in an orderly way. Either
        // could pass for its behaviour. The disk may have room again by now, so its output is checked too.
        check_room()?;
        if let Some(line) = output.full_disk() {
            bail!("{} met a full disk: {}", self.name(), output.tail_of(line));
        }
        Ok(output)
    }

    /// Runs to the end and returns what it printed. A failure is an error.
    pub fn read(&self, deadline: &Deadline) -> Result<String> {
        let output = self.run(deadline)?;
        if !output.status.success() {
            bail!("{} failed ({}): {}", self.name(), output.status, output.output_tail());
        }
        Ok(output.stdout)
    }
}

impl Output {
    /// The last lines of standard error, or of standard output if there are none.
    pub fn output_tail(&self) -> String {
        self.tail_of(if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr })
    }

    /// The last lines of some part of the output.
    pub fn tail_of(&self, text: &str) -> String {
        tail_keeping(text, self.secret_ranges.as_ref().map(|find| find(text)).unwrap_or_default())
    }

    /// The line in which a program that failed says that a disk is full.
    fn full_disk(&self) -> Option<&str> {
        if self.status.success() {
            return None;
        }
        self.stderr.lines().chain(self.stdout.lines()).find(|line| {
            let line = line.to_ascii_lowercase();
            FULL_DISK.iter().any(|words| line.contains(words))
        })
    }
}

/// A running program. Dropping it kills it and everything that it started.
pub struct Child {
    name: String,
    started: Instant,
    handle: duct::Handle,
    pid: u32,
    stdout: File,
    stderr: File,
    secret_ranges: Option<SecretRanges>,
}

impl Child {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The output, if the program has ended.
    pub fn try_wait(&self) -> Result<Option<Output>> {
        self.wait_at_most(Duration::ZERO)
    }

    /// The first line of its standard output, once that is whole.
    pub fn first_line(&self) -> Option<String> {
        Some(contents(&self.stdout).ok()?.split_once('\n')?.0.to_owned())
    }

    pub fn stderr_so_far(&self) -> String {
        contents(&self.stderr).unwrap_or_default()
    }

    /// The output, if the program ends within this time.
    pub fn wait_at_most(&self, limit: Duration) -> Result<Option<Output>> {
        let wait = || -> io::Result<_> {
            let ended = self.handle.wait_timeout(limit)?;
            // Also while it runs, or it would fill the disk that every case needs.
            if self.stdout.metadata()?.len().max(self.stderr.metadata()?.len()) > MAX_OUTPUT_BYTES {
                return Err(io::Error::other("it printed more than 1 GiB"));
            }
            let Some(ended) = ended else { return Ok(None) };
            let (stdout, stderr) = (contents(&self.stdout)?, contents(&self.stderr)?);
            let secret_ranges = self.secret_ranges.clone();
            Ok(Some(Output {
                status: ended.status,
                signalled: None,
                stdout,
                stderr,
                secret_ranges,
            }))
        };
        wait().context(format_args!("cannot read the output of {}", self.name))
    }

    fn wait(&self, deadline: &Deadline) -> Result<Output> {
        loop {
            let error = match self.wait_at_most(POLL) {
                Ok(Some(output)) => return Ok(output),
                Ok(None) => deadline.check().err(),
                Err(error) => Some(error),
            };
            if let Some(error) = error {
                let _ = kill(self.group(), Signal::SIGINT);
                let _ = self.handle.wait_timeout(GRACE);
                return Err(error);
            }
        }
    }

    fn group(&self) -> Pid {
        Pid::from_raw(self.pid.cast_signed())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = killpg(self.group(), Signal::SIGKILL);
        if let Ok(ended) = self.handle.wait() {
            let took = self.started.elapsed();
            tracing::debug!(pid = self.pid, ?took, "{} ended with {}", self.name, ended.status);
        }
        watchdog::release(self.pid);
    }
}

fn contents(file: &File) -> io::Result<String> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()))
}
