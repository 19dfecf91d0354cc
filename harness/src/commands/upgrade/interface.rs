//! The ways in which an example shows that its module's interface has changed.

use std::path::Path;

use tfprobe_results::{Diagnostic, Observation};
use tfprobe_session::configuration::Example;
use tfprobe_session::engine::names_module_call;
use tfprobe_system::files::single_spaced;

pub(super) struct InterfaceBreak {
    /// A file and line, a module's folder or a provider. Empty for the module as a whole.
    pub subject: String,
    pub problem: String,
}

/// Returns the breaks that need no engine to be seen.
pub(super) fn breaks_in_source(example: &Example) -> Vec<InterfaceBreak> {
    let conflicts = example.conflicts.iter().map(|(source, versions)| InterfaceBreak {
        subject: source.to_string(),
        problem: format!("no version suits the example and the new module: {versions}"),
    });
    let losses = example.unused_losses.iter().map(|(folder, what)| InterfaceBreak {
        subject: if folder == "." { String::new() } else { folder.clone() },
        problem: format!("{what}, though this example does without it"),
    });
    conflicts.chain(losses).collect()
}

/// Returns the engine's errors that lie in the example itself, which applied with the old module. An
/// error inside a module says that the module or the simulation is at fault, and not the call.
pub(super) fn refusals(example: &Example, observation: &Observation) -> Vec<InterfaceBreak> {
    let lies_in_the_example = |error: &&Diagnostic| match &error.place {
        Some(place) => Path::new(&place.file).components().count() == 1 && error.address.is_none(),
        None => {
            let mut calls = example.misfits.iter().filter(|address| address.is_module());
            observation.failed_to_install()
                && calls.any(|call| names_module_call(error, call.name()))
        }
    };
    observation.errors().filter(lies_in_the_example).map(refusal).collect()
}

fn refusal(error: &Diagnostic) -> InterfaceBreak {
    let detail = error.detail.split("\n\n").next().unwrap_or_default();
    let problem = format!("{}: {}", error.summary, single_spaced(detail));
    InterfaceBreak {
        subject: error.place.as_ref().map(ToString::to_string).unwrap_or_default(),
        problem: problem.trim_end_matches([':', ' ']).to_owned(),
    }
}
