//! What a simulated plan owes to invented values: its unsure objects and its errors.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Address;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Explained, Observation, Severity, Unsure};
use tfprobe_simulator::{Cloud, Doubt, Invention};

use super::Session;
use crate::engine::CommandOutput;
use crate::observed_plan::ObservedPlan;
use crate::simulation::{SimulatedPlan, repeated_by_inventions};

/// More blocks than this would bury the error that they explain.
const MAX_ADVICE: usize = 3;

/// The invented attribute that a reference such as `data.aws_ami.this[0].id` leads to.
fn invention_behind(cloud: &Cloud, reference: &str) -> Option<Invention> {
    let names = Vec::from_iter(reference.split('.').map(|it| it.split('[').next().unwrap_or(it)));
    match names[..] {
        ["data", type_name, _, attribute, ..] => cloud.invention_at(true, type_name, attribute),
        [type_name, _, attribute, ..] => cloud.invention_at(false, type_name, attribute),
        _ => None,
    }
}

/// `repeated` has the blocks whose instances came from an invented value in earlier plans, and gets
/// those of this one.
pub(super) fn unsure_in(
    (plan, observed): (&Plan, &ObservedPlan),
    why: &[Explained],
    doubts: &[Doubt],
    inventions: &Cloud,
    repeated: &mut BTreeMap<Address, String>,
) -> Vec<Unsure> {
    let changes = observed.objects.iter().map(|it| &it.change);
    let dependencies = changes.map(|it| (&it.address, &it.dependencies[..])).collect();
    repeated.extend(repeated_by_inventions(&plan.configuration, inventions));
    SimulatedPlan { plan, why, dependencies, repeated, inventions }.unsure(doubts)
}

impl Session<'_> {
    /// Whether the errors of the last command that failed involve a value that the simulation invented.
    pub fn blames_an_invention(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| simulation.has_blamed_an_invention)
    }

    /// The doubts about the plans since this was last called.
    pub(super) fn take_doubts(&self) -> Vec<Doubt> {
        self.simulation.as_ref().map(|it| it.doubts.take()).unwrap_or_default()
    }

    pub(super) fn find_unsure(
        &mut self,
        plans: (&Plan, &ObservedPlan),
        doubts: &[Doubt],
        observation: &mut Observation,
    ) {
        let Some(simulation) = self.simulation.as_mut().filter(|it| it.has_providers()) else {
            return;
        };
        let (cloud, repeated) = (&simulation.cloud, &mut simulation.repeated);
        observation.unsure = unsure_in(plans, &observation.why, doubts, cloud, repeated);
    }

    /// Adds to a failed command's errors the mock block for each invented value that they involve.
    pub(super) fn advise_on_inventions(&mut self, output: &mut CommandOutput) {
        let Some(simulation) = &mut self.simulation else { return };
        if output.succeeded {
            return;
        }
        let cloud = &simulation.cloud;
        let mut errors = Vec::from_iter(
            output.diagnostics.iter_mut().filter(|it| it.severity == Severity::Error),
        );
        let said =
            String::from_iter(errors.iter().map(|it| format!("{}\n{}\n", it.summary, it.detail)));
        let mut blamed = cloud.inventions_in(&said);
        for (reference, statement) in &output.values_in_errors {
            blamed.extend(invention_behind(cloud, reference));
            blamed.extend(cloud.inventions_in(statement));
        }
        simulation.has_blamed_an_invention = !blamed.is_empty();
        // A provider's own errors come with the advice already.
        let mut named = BTreeSet::new();
        blamed.retain(|it| named.insert(it.to_string()) && !said.contains(&it.advice()));
        if let Some(last) = errors.last_mut() {
            last.detail
                .extend(blamed.iter().take(MAX_ADVICE).map(|it| format!("\n\n{}", it.advice())));
        }
    }
}
