//! Tells a configuration that is invalid from a failure that a scenario may observe.

use tfprobe_results::Diagnostic;
use tfprobe_session::Session;
use tfprobe_system::error::{Error, Result};

use crate::scenario::judge::StepObservation;
use crate::scenario::{Check, Step};

/// Whether two errors are the same. Only some commands say where an error is.
fn is_same_error(a: &Diagnostic, b: &Diagnostic) -> bool {
    a.summary == b.summary && a.place.as_ref().zip(b.place.as_ref()).is_none_or(|(a, b)| a == b)
}

/// `validate` sees no state, variable or service. So an error that it gives too is a mistake in
/// the configuration, and is no finding unless the step is there to show it.
pub(super) fn check_validity(session: &Session, step: &Step, seen: &StepObservation) -> Result<()> {
    let errors = || seen.observation.errors();
    let is_named = |check: &Check| matches!(check, Check::Error(Some(message)) if errors().any(|error| message.is_in(error)));
    if seen.observation.failed.is_none()
        || seen.failed_by_a_fault()
        || step.checks_on(&seen.engine).any(is_named)
    {
        return Ok(());
    }
    // Without its modules and providers the engine has looked at nothing, and cannot validate.
    if seen.observation.failed_to_install() {
        return Err(mistake(seen.observation.failure().unwrap_or_default()));
    }
    let invalid = session.workspace.validate()?;
    match errors().find(|error| invalid.iter().any(|it| is_same_error(it, error))) {
        None => Ok(()),
        Some(error) => {
            let invalid = mistake(format!("the configuration is invalid: {}", error.summary));
            let expected = step.checks_on(&seen.engine).find_map(|check| match check {
                Check::Error(Some(message)) => {
                    Some(format!("the step's `error` check expects {message}, which no error has"))
                }
                _ => None,
            });
            Err(expected.into_iter().fold(invalid, Error::help))
        }
    }
}

fn mistake(message: String) -> Error {
    Error::new(message)
        .help("if the step is meant to show this, name the error in an `error` check")
}
