//! What a plan owes to made-up values: its unsure objects and its errors.

use std::collections::BTreeSet;

use tfprobe_analysis::Account;
use tfprobe_config::syntax::{Source, parse_expression};
use tfprobe_config::tree::{BlockName, ResourceMode, Traversal};
use tfprobe_model::plan::Plan;
use tfprobe_model::{AttributePath, PathStep, Reach};
use tfprobe_results::{Explained, SetAside, Severity, Unsure};
use tfprobe_simulator::{Cloud, Concern, Doubts, Invention, KeptObject, Sensitivity};

use super::Session;
use crate::engine::CommandOutput;
use crate::observed_plan::ObservedPlan;
use crate::simulation::{AddressedDoubt, DoubtedPlan, OpenEdits, addressed};

/// More blocks than this would bury the error that they explain.
const MAX_ADVICE: usize = 3;

/// Returns the invented attribute that a reference such as `data.aws_ami.this[0].id` leads to.
fn invention_behind(cloud: &Cloud, reference: &str) -> Option<Invention> {
    let expression = parse_expression(&Source::new("", reference)).ok()?;
    match Traversal::without_keys(&expression)?.block()? {
        (BlockName::Resource { mode, type_name, .. }, [PathStep::Key(attribute), ..]) => {
            cloud.invention_at(mode == ResourceMode::Data, &type_name, attribute)
        }
        _ => None,
    }
}

/// Returns all that the doubts make unsure in a plan.
pub(super) fn unsure_in(
    (plan, observed): (&Plan, &ObservedPlan),
    why: &[Explained],
    doubts: &[AddressedDoubt],
) -> Vec<Unsure> {
    if doubts.is_empty() {
        return Vec::new();
    }
    let changes = observed.objects.iter().map(|object| &object.change);
    let dependencies = changes.map(|change| (&change.address, &change.dependencies[..])).collect();
    DoubtedPlan { plan, why, dependencies }.unsure(doubts)
}

impl Session<'_> {
    /// Whether the errors of the last command that failed involve a value that the simulation invented.
    pub fn blames_an_invention(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| simulation.has_blamed_an_invention)
    }

    /// Returns the doubts about the plan that the providers have just made: their own, from `raised`,
    /// and those about the open edits. The plan gets what they say of its unknown arguments. Also returns
    /// the objects that no provider has planned, and that no edit reaches.
    pub(super) fn doubts_about(
        &self,
        plan: &mut Plan,
        account: Option<&Account>,
        raised: &Doubts,
    ) -> (Vec<AddressedDoubt>, Vec<SetAside>) {
        let (mut doubts, kept) = (addressed(plan, &raised.take()), raised.take_kept());
        let of_unknowns = doubts.extract_if(.., |doubt| doubt.concern == Concern::UnknownArgument);
        plan.forcing_once_known = of_unknowns.map(|doubt| (doubt.address, doubt.reason)).collect();
        let ask = |object: &KeptObject, path: &AttributePath| {
            let answer = self
                .workspace
                .deadline
                .block_on(self.lab.runtime.handle(), object.sensitivity_to(path));
            answer.unwrap_or(Sensitivity::MayReplace)
        };
        // A name that no real provider has is the local name of some provider.
        let is_simulated = |name: &str| {
            let named = self.provider_table.real().find(|(source, _)| source.name == name);
            named.map_or(self.has_simulated_providers(), |(source, _)| {
                source.reach() != Reach::StateAndLookups && self.cloud_of(Some(source)).is_some()
            })
        };
        if let Some(account) = account {
            doubts.extend(
                OpenEdits::new(plan, account, &kept, self.cloud(), &ask).doubts(&is_simulated),
            );
        }
        let unplanned = doubts.extract_if(.., |doubt| doubt.concern == Concern::SetAside);
        let set_aside = unplanned
            .map(|doubt| SetAside { address: doubt.address, reason: doubt.reason })
            .collect();
        (doubts, set_aside)
    }

    /// Adds to a failed command's errors the mock block for each invented value that they involve.
    pub(super) fn advise_on_inventions(&mut self, output: &mut CommandOutput) {
        if let Some(adaptation) = self.adaptation.as_mut().filter(|_| !output.succeeded) {
            let errors = output
                .diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.severity == Severity::Error);
            adaptation.failure = Some((errors.cloned().collect(), output.values_in_errors.clone()));
        }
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
