//! Gives a name to a part of a session's work, which logs and errors then show.

use std::time::Instant;

use tfprobe_session::{Recording, Session, Setup, UnreadVariable};
use tfprobe_system::error::{Error, Result};

/// Runs [`Session::observe`] with the step's name in the logs.
pub fn observe_step<'a, T>(
    session: &mut Session<'a>,
    name: &str,
    work: impl FnOnce(&mut Session<'a>) -> Result<T>,
) -> (Recording, Result<T>) {
    let _span = tracing::info_span!("step", name).entered();
    let started = Instant::now();
    let (recording, ended) = session.observe(&format!("step {name:?}"), work);
    let failed = recording.observation.failed.as_deref();
    tracing::info!(took = ?started.elapsed(), failed, "the step ended");
    (recording, ended)
}

/// Adds the step's name to an error.
pub fn in_step<T>(name: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.context(format_args!("step {name:?}")))
}

/// Refuses steps that set a variable which their engine does not read. The engine would only warn,
/// and the step would then change nothing.
pub fn check_variables_are_read<'a>(
    session: &mut Session,
    steps: impl IntoIterator<Item = (&'a str, &'a Setup)>,
) -> Result<()> {
    let (names, setups): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    let Some(UnreadVariable { position, name, engine }) = session.unread_variable(&setups)? else {
        return Ok(());
    };
    let step = names[position];
    Err(Error::new(format!(
        "step {step:?} sets `{name}`, which no file that {engine} reads declares"
    ))
    .help("OpenTofu 1.8 and later read x.tofu in place of x.tf, and other engines ignore x.tofu"))
}
