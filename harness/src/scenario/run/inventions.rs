//! What a simulated step owes to invented values.

use std::collections::BTreeSet;

use tfprobe_model::Value;
use tfprobe_session::Session;
use tfprobe_session::engine::StateCommand;
use tfprobe_system::error::{Result, bail};

use crate::scenario::Step;
use crate::scenario::judge::{Invented, StepObservation};

/// Tells the judge which of the step's values were invented.
pub(super) fn find_inventions(session: &Session, step: &Step, seen: &mut StepObservation) {
    let Some(cloud) = session.cloud() else { return };
    if step.checks().next().is_none() {
        return;
    }
    let values = &mut seen.values;
    let (mut invented, mut texts) = (Invented::default(), BTreeSet::new());
    let mut note_texts = |value: &Value| {
        let found = cloud.inventions_in(&value.unmarked_deeply().to_string());
        texts.extend(found.iter().filter_map(|it| it.value.as_str().map(str::to_owned)));
    };
    let stored = session.state().instances.iter().chain(&session.state().reads);
    let stored = stored.map(|it| (&it.address, &it.attributes));
    for (address, object) in stored.chain(&values.before).chain(&values.planned) {
        let paths = cloud.invented_paths(!address.is_managed(), address.type_name(), object);
        if !paths.is_empty() {
            invented.paths.entry(address.clone()).or_default().extend(paths);
        }
        note_texts(object);
    }
    values.outputs.values().for_each(note_texts);
    values.invented = Invented { texts: Vec::from_iter(texts), ..invented };
}

/// A failure that may be the simulation's own says nothing about the configuration.
pub(super) fn check_failure_is_real(
    session: &Session,
    step: &Step,
    seen: &StepObservation,
) -> Result<()> {
    let Some(failure) = seen.observation.failure() else { return Ok(()) };
    if seen.failed_by_a_fault() {
        return Ok(());
    }
    if session.blames_an_invention() {
        bail!("{failure}, and an invented value may be to blame");
    }
    let imports = step.setup.configuration.requirements.has_imports
        || step.state_commands.iter().any(|command| matches!(command, StateCommand::Import(..)));
    if imports && session.has_simulated_providers() && !step.expects_an_error(&seen.engine) {
        bail!("{failure}");
    }
    Ok(())
}
