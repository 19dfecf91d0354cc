//! Reaches a running child from another thread.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::sync::lock;

/// How much of a child's output [`RemoteControl::stdout_tail`] returns.
const TAIL_BYTES: u64 = 64 << 10;

/// Controls whichever child was last started with it, while that runs. Clones share the child.
#[derive(Clone, Default)]
pub struct RemoteControl(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    running: Option<(Pid, File)>,
    signal: Option<Signal>,
}

/// What a child was sent through its [`RemoteControl`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signalled {
    Interrupted,
    Killed,
}

impl RemoteControl {
    pub(super) fn connect(&self, pid: Pid, stdout: File) {
        *lock(&self.0) = State { running: Some((pid, stdout)), signal: None };
    }

    /// Returns the signal that the child was sent, if any.
    pub(super) fn disconnect(&self) -> Option<Signalled> {
        let signal = std::mem::take(&mut *lock(&self.0)).signal?;
        Some(if signal == Signal::SIGKILL { Signalled::Killed } else { Signalled::Interrupted })
    }

    pub fn interrupt(&self) {
        self.send(Signal::SIGINT);
    }

    pub fn kill(&self) {
        self.send(Signal::SIGKILL);
    }

    /// The signal goes to the child's whole group, as Ctrl-C does, so it passes a wrapper script.
    fn send(&self, signal: Signal) {
        let mut state = lock(&self.0);
        if let Some((group, _)) = state.running
            && killpg(group, signal).is_ok()
        {
            state.signal = Some(signal);
        }
    }

    /// The end of what the child has printed so far. Its first line may be cut.
    pub fn stdout_tail(&self) -> String {
        let state = lock(&self.0);
        let Some((_, stdout)) = &state.running else { return String::new() };
        let length = stdout.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = vec![0; length.min(TAIL_BYTES) as usize];
        let _ = stdout.read_exact_at(&mut bytes, length.saturating_sub(TAIL_BYTES));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
