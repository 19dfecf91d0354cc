//! Starts a provider's program as an engine would, and says how it died.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tfprobe_plugin::{Handshake, LAUNCH_VARIABLES, Launcher, Protocol, ProviderProcess};
use tfprobe_system::process::{Child, Command, Deadline, Output};
use tfprobe_system::sync::lock;

use super::log::{ProviderLog, is_log_line};

/// How long a provider may take to print its first line. The engines wait as long.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// A process closes its connections a moment before it can be waited for.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// A provider takes some tens of milliseconds to start, and a case waits for that several times.
const START_POLL: Duration = Duration::from_millis(4);
/// A fatal error in Go lists every goroutine. The first is the one at fault.
const MAX_TRACE_LINES: usize = 60;

pub struct ProgramLauncher {
    command: Command,
    log: Option<ProviderLog>,
    /// `None` once no more may be started.
    running: Mutex<Option<Vec<Weak<Slot>>>>,
    /// The process that told the protocol, until a connection takes it.
    spare: Mutex<Option<Launched>>,
}

type Launched = (Box<dyn ProviderProcess>, Handshake);

/// A process, until whoever comes first ends it.
struct Slot {
    child: Mutex<Option<Child>>,
    log: Option<ProviderLog>,
}

struct Process(Arc<Slot>);

impl ProgramLauncher {
    pub fn new(command: Command, log: Option<ProviderLog>) -> Arc<Self> {
        let command = command.with_variables(LAUNCH_VARIABLES);
        let running = Mutex::new(Some(Vec::new()));
        Arc::new(Self { command, log, running, spare: Mutex::default() })
    }

    /// Kills each process that still runs, and starts no other.
    pub fn end_all(&self) {
        let running = lock(&self.running).take();
        running.iter().flatten().filter_map(Weak::upgrade).for_each(|slot| slot.end());
    }

    fn spawn(&self) -> Result<Process, String> {
        let mut running = lock(&self.running);
        let running = running.as_mut().ok_or("the case has ended")?;
        let child = self.command.spawn().map_err(|error| error.to_string())?;
        let slot = Arc::new(Slot { child: Mutex::new(Some(child)), log: self.log.clone() });
        running.retain(|it| it.strong_count() > 0);
        running.push(Arc::downgrade(&slot));
        Ok(Process(slot))
    }

    /// Starts the provider to learn which protocol it speaks. The next launch returns that process.
    pub(super) fn find_protocol(&self, deadline: &Deadline) -> Result<Protocol, String> {
        let launched = self.launch_before(Some(deadline))?;
        Ok(lock(&self.spare).insert(launched).1.protocol)
    }

    fn launch_before(&self, deadline: Option<&Deadline>) -> Result<Launched, String> {
        let (process, started) = (self.spawn()?, Instant::now());
        loop {
            if let Some(handshake) = process.0.handshake()? {
                return Ok((Box::new(process), handshake));
            }
            deadline.map_or(Ok(()), Deadline::check).map_err(|error| error.to_string())?;
            if started.elapsed() > START_TIMEOUT {
                let limit = humantime::format_duration(START_TIMEOUT);
                return Err(format!("it did not say where it listens within {limit}"));
            }
            std::thread::sleep(START_POLL);
        }
    }
}

impl Launcher for ProgramLauncher {
    fn launch(&self) -> Result<Launched, String> {
        let spare = lock(&self.spare).take();
        spare.map_or_else(|| self.launch_before(None), Ok)
    }
}

impl Slot {
    fn handshake(&self) -> Result<Option<Handshake>, String> {
        let child = lock(&self.child);
        let child = child.as_ref().ok_or("the case has ended")?;
        if let Some(line) = child.first_line() {
            return line.parse().map(Some).map_err(|error| format!("{error}"));
        }
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(output) => Err(exit_report(&output)),
            None => Ok(None),
        }
    }

    fn wait(&self, limit: Duration) -> Option<Output> {
        lock(&self.child).as_ref()?.wait_at_most(limit).ok()?
    }

    fn end(&self) {
        // The lock is held until the process is gone, so that nobody else returns before that.
        let mut child = lock(&self.child);
        if let (Some(child), Some(log)) = (child.as_ref(), &self.log) {
            log.append(&child.stderr_so_far());
        }
        *child = None;
    }
}

impl ProviderProcess for Process {
    fn crash_report(&mut self) -> String {
        let still_runs = || "it closed its connection, but still runs".to_owned();
        self.0.wait(EXIT_TIMEOUT).map_or_else(still_runs, |output| exit_report(&output))
    }

    fn wait(&mut self, grace: Duration) {
        self.0.wait(grace);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.end();
    }
}

fn exit_report(output: &Output) -> String {
    let said = panic_trace(&output.stderr).unwrap_or_else(|| {
        let plain = output.stderr.lines().filter(|line| !is_log_line(line));
        output.tail_of(&Vec::from_iter(plain).join("\n"))
    });
    format!("it ended with {}\n{said}", output.status).trim_end().to_owned()
}

/// The first panic in what a provider printed, with its stack. Any later one follows from it.
fn panic_trace(stderr: &str) -> Option<String> {
    let starts_one = |line: &str| {
        line.starts_with("panic: ")
            || line.starts_with("fatal error: ")
            || line.starts_with("thread '") && line.contains(" panicked at ")
    };
    let mut lines = stderr.lines().filter(|it| !is_log_line(it)).skip_while(|it| !starts_one(it));
    // The message may be a secret of many lines, so only the stack after it is cut.
    let mut trace = Vec::new();
    for line in lines.by_ref() {
        trace.push(line);
        if line.starts_with("goroutine ") || line == "stack backtrace:" {
            break;
        }
    }
    trace.extend(lines.take(MAX_TRACE_LINES));
    (!trace.is_empty()).then(|| trace.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_found_among_log_lines_and_only_its_stack_is_cut() {
        let logged = r#"{"@level":"trace","@message":"panic: not yet"}"#;
        let (message, stack) = ("line\n".repeat(99), "frame\n".repeat(99));
        let stderr =
            format!("noise\n{logged}\npanic: boom\n{message}{logged}\ngoroutine 7\n{stack}");
        let kept = "frame\n".repeat(MAX_TRACE_LINES);
        let expected = format!("panic: boom\n{message}goroutine 7\n{kept}");
        assert_eq!(panic_trace(&stderr).as_deref(), Some(expected.trim_end()));
        assert_eq!(panic_trace(logged), None);
    }
}
