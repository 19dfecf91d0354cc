//! What a step does beside the engine: drift, `kube` blocks and commands.

use std::sync::atomic::{AtomicBool, Ordering};

use tfprobe_session::Session;
use tfprobe_session::cluster::KubeAction;
use tfprobe_system::error::{Context, Error, Result};

use crate::scenario::judge::Values;
use crate::scenario::{CommandLine, During, Outside};

/// Makes a change that is due before the plan. Returns false if it is a command that failed.
pub(super) fn change_outside(
    session: &mut Session,
    outside: &Outside,
    values: &Values,
) -> Result<bool> {
    match outside {
        Outside::Drift(address, drift) => session.drift(address, drift)?,
        Outside::Kube(action, None) => perform(session, action)?,
        Outside::Kube(_, Some(_)) => {}
        Outside::Exec(command) => return run_command(session, "exec", command, values),
    }
    Ok(true)
}

/// Carries out each `kube` block that has `during` when its time comes, unless the apply is over by then.
pub(super) fn perform_during_apply(
    session: &Session,
    all: &[Outside],
    is_over: &AtomicBool,
) -> Result<()> {
    for outside in all {
        let Outside::Kube(action, Some(during)) = outside else { continue };
        let has_come = session.workspace.deadline.poll(|| {
            if *during == During::Apply || session.stub.is_waiting() {
                Ok(Some(true))
            } else {
                Ok(is_over.load(Ordering::SeqCst).then_some(false))
            }
        })?;
        if has_come {
            perform(session, action)?;
        }
    }
    Ok(())
}

fn perform(session: &Session, action: &KubeAction) -> Result<()> {
    let namespace =
        session.namespace.as_ref().ok_or_else(|| Error::new("a kube block needs a cluster"))?;
    namespace.perform(action, &session.workspace.deadline)
}

/// Runs the command of the step's key `key`. Returns whether it succeeded.
pub(super) fn run_command(
    session: &mut Session,
    key: &'static str,
    command: &CommandLine,
    values: &Values,
) -> Result<bool> {
    let words = command.words(|| values.late_names()).context(key)?;
    session.run_program(key, &words[0], &words[1..])
}
