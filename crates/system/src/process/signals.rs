//! What SIGINT, SIGTERM and SIGHUP do to a run.

use std::sync::atomic::{AtomicUsize, Ordering};

use nix::sys::signal::{SigHandler, Signal, signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::signal_name;

use super::watchdog;
use crate::error::{Context, Result};
use crate::progress;

static RECEIVED: AtomicUsize = AtomicUsize::new(0);

/// Makes a signal end the run in good order. A second one cuts teardown short, and a third ends the
/// process whatever it is doing.
pub fn catch_signals() -> Result<()> {
    // SAFETY: this installs no handler.
    let on_hangup = unsafe { signal(Signal::SIGHUP, SigHandler::SigIgn) };
    // `nohup` has asked for the run to outlive its terminal.
    let hangup = (!matches!(on_hangup, Ok(SigHandler::SigIgn))).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))
        .context("cannot catch signals")?;
    std::thread::spawn(move || {
        for number in signals.forever() {
            let effect = match RECEIVED.fetch_add(1, Ordering::SeqCst) {
                0 => "stopping; another signal cuts teardown short",
                1 => "cutting teardown short; another signal quits at once, and can lose state",
                _ => watchdog::exit(130),
            };
            progress::note(&format!("{}: {effect}", signal_name(number).unwrap_or("signal")));
        }
    });
    Ok(())
}

pub(super) fn received() -> usize {
    RECEIVED.load(Ordering::SeqCst)
}

pub fn is_interrupted() -> bool {
    received() > 0
}
