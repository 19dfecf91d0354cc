//! Finds the first steps that several cases of a matrix have in common.

use std::collections::BTreeMap;

use tfprobe_session::CommonWork;
use tfprobe_system::files;

use super::assertion::Check;
use super::outside::Outside;
use super::step::Step;

/// How many cases start with each run of steps, by its digest.
#[derive(Default)]
pub struct CommonSteps {
    /// Tells this scenario's steps from those of any other.
    scenario: String,
    cases: BTreeMap<String, usize>,
}

/// Whether all that the step does is in its fields, and all that it leaves is in a checkpoint. A
/// formula, in a declaration or an id, can use any value of the matrix.
fn can_be_shared(step: &Step) -> bool {
    let declarations = &step.setup.declarations;
    declarations.types.is_empty()
        && declarations.provider.is_empty()
        && step.import_ids.is_empty()
        && step.exec_after.is_none()
        && step.faults.is_empty()
        && step.outside.iter().all(|outside| matches!(outside, Outside::Drift(..)))
        && !step.checks().any(|check| matches!(check, Check::Reimport(_)))
}

impl CommonSteps {
    pub(super) fn of_scenario(path: &std::path::Path) -> Self {
        Self { scenario: path.display().to_string(), cases: BTreeMap::new() }
    }

    pub(super) fn add_case(&mut self, steps: &[Step]) {
        for digest in self.digests(steps) {
            *self.cases.entry(digest).or_default() += 1;
        }
    }

    /// Returns the work of each of the first steps, for as long as another case has it too.
    pub fn of_case(&self, steps: &[Step]) -> Vec<CommonWork> {
        let common = |digest| {
            let sessions = self.cases.get(&digest).copied().filter(|cases| *cases > 1)?;
            Some(CommonWork { digest, sessions })
        };
        self.digests(steps).into_iter().map_while(common).collect()
    }

    /// Digests each step together with those before it. The last step is always a case's own.
    fn digests(&self, steps: &[Step]) -> Vec<String> {
        let first = steps.split_last().map_or(&[][..], |(_, first)| first);
        let mut digest = self.scenario.clone();
        let next = |step: &Step| {
            let Step { name, command, setup, does, assertions, .. } = step;
            let sources = setup.configuration.sources();
            let given = (&setup.variables, &setup.engine, &setup.providers);
            digest = files::sha256(format!(
                "{digest}{:?}",
                (name, command, does, assertions, sources, given)
            ));
            digest.clone()
        };
        first.iter().take_while(|step| can_be_shared(step)).map(next).collect()
    }
}
