//! Whether an example's failure to plan shows that the module's interface has changed.

use std::path::Path;

use tfprobe_results::{Comparison, Diagnostic, Observation, Outcome, StepCommand};
use tfprobe_session::configuration::Example;
use tfprobe_system::files::single_spaced;

use super::release::PLAN_UNCHANGED;
use crate::scenario::Step;

/// The engine's errors that lie in the example itself, which applied with the old module. An error
/// inside a module says that the module or the simulation is at fault, and not the call.
fn refusals<'a>(example: &Example, observation: &'a Observation) -> Vec<&'a Diagnostic> {
    // The error for a module that is gone has no place, but names the call.
    let lies_in_the_example = |error: &&Diagnostic| match &error.place {
        Some(place) => Path::new(place).components().count() == 1 && error.address.is_none(),
        None => {
            let mut calls = example.misfits.iter().filter(|it| it.is_module());
            observation.failed.as_deref() == Some("init")
                && calls.any(|call| error.says(&format!("module \"{}\"", call.name())))
        }
    };
    observation.errors().filter(lies_in_the_example).collect()
}

/// One broken comparison for each way in which the step shows that the example no longer fits.
pub(super) fn breaks(example: &Example, step: &Step, observation: &Observation) -> Vec<Comparison> {
    let broken = |subject, observed| {
        Comparison::new(Comparison::INTERFACE, subject, "accepted", observed, Outcome::Broken)
    };
    if step.command == StepCommand::Apply {
        let conflict = |(source, versions): &(_, String)| {
            let observed = format!("no version suits the example and the new module: {versions}");
            broken(format!("{source}"), observed)
        };
        let loss = |(folder, what): &(String, String)| {
            let place = if folder == "." { String::new() } else { folder.clone() };
            broken(place, format!("{what}, though this example does without it"))
        };
        let losses = example.unused_losses.iter().map(loss);
        return example.conflicts.iter().map(conflict).chain(losses).collect();
    }
    let refusal = |error: &Diagnostic| {
        let detail = error.detail.split("\n\n").next().unwrap_or_default();
        let observed = format!("{}: {}", error.summary, single_spaced(detail));
        broken(
            error.place.clone().unwrap_or_default(),
            observed.trim_end_matches([':', ' ']).into(),
        )
    };
    let is_unchanged = step.name == PLAN_UNCHANGED;
    refusals(example, observation).into_iter().filter(|_| is_unchanged).map(refusal).collect()
}
