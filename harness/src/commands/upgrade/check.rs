//! An upgrade that is ready to run: one case for each example or fixture, on each engine.

use tfprobe_analysis::{FreeInputs, Hazard};
use tfprobe_model::Address;
use tfprobe_results::{Combination, ScenarioInfo, label};
use tfprobe_session::configuration::Repository;
use tfprobe_session::{ClusterNeed, Lab, Needs};
use tfprobe_simulator::Publication;
use tfprobe_system::error::Result;

use super::coverage::{Coverage, WITH, excuse_failure};
use super::examples::Examples;
use super::folder::Folder;
use super::request::Upgrade;
use super::sides::{Role, Side, Sides};
use super::trial::Trial;
use super::verdict::rule;
use crate::cases::{CaseRecord, Experiment, Finished, Job, SOME_NAMESPACE};
use crate::commands::why::gate::Allowed;

pub struct UpgradeCheck {
    upgrade: Upgrade,
    repository: Repository,
    cases: Cases,
    info: ScenarioInfo,
    combinations: Vec<Combination>,
    /// The inputs that tfprobe has chosen for each combination, if it has.
    chosen_inputs: Vec<FreeInputs>,
    needs: Needs,
}

pub(super) enum Cases {
    Folder(Folder),
    Examples(Examples),
}

/// What a case has found beside what results hold of it.
pub struct Finding {
    /// What it would destroy or change. Results cannot tell, because their keys are redacted.
    pub lost: Vec<Address>,
    pub hazards: Vec<Hazard>,
    pub(super) coverage: Coverage,
    /// Its outputs before and after, if it is one of several roots and got that far.
    pub publication: Option<Publication>,
}

impl UpgradeCheck {
    pub(super) fn new(
        upgrade: Upgrade,
        repository: Repository,
        cases: Cases,
        info: ScenarioInfo,
        needs_cluster: bool,
    ) -> Self {
        let combinations = match &cases {
            Cases::Folder(_) => vec![Folder::combination(&upgrade)],
            Cases::Examples(examples) => examples.combinations(),
        };
        let info = ScenarioInfo { combinations: combinations.iter().map(label).collect(), ..info };
        // The engines take turns at the cluster, because each creates the same cluster-wide objects.
        let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
        let needs =
            Needs { cluster, simulate: upgrade.guard.simulate(), ..upgrade.deployed.needs.clone() };
        Self { upgrade, repository, cases, info, combinations, chosen_inputs: Vec::new(), needs }
    }

    /// Replaces the cases with further ones, each of which repeats an earlier case with other inputs.
    pub fn turn_to(&mut self, further: Vec<(Combination, FreeInputs)>) {
        if let Cases::Examples(examples) = &mut self.cases {
            for (combination, inputs) in &further {
                examples.add_variant(&self.repository, combination, inputs);
            }
        }
        (self.combinations, self.chosen_inputs) = further.into_iter().unzip();
    }

    /// Returns the entries of the allow-list that cover no loss and no hazard.
    pub fn unused_allowances(&self, findings: &[Finding]) -> Vec<&Allowed> {
        let is_needed = |entry: &Allowed| {
            findings.iter().any(|Finding { lost, hazards, .. }| {
                lost.iter().any(|address| entry.covers(address))
                    || hazards.iter().any(|hazard| entry.accepts(hazard))
            })
        };
        self.upgrade.allowed.iter().filter(|entry| !is_needed(entry)).collect()
    }

    fn sides(&self, combination: &Combination, namespace: Option<&str>) -> Result<Sides<'_>> {
        match &self.cases {
            Cases::Folder(folder) => {
                let mut chosen = self.combinations.iter().zip(&self.chosen_inputs);
                let inputs = chosen.find(|(own, _)| *own == combination).map(|(_, inputs)| inputs);
                folder.sides(&self.upgrade, &self.repository, inputs, namespace)
            }
            Cases::Examples(examples) => examples.sides(&self.upgrade, combination, namespace),
        }
    }

    /// Whether tfprobe has chosen the inputs of this case, and not the user.
    fn is_thought_up(&self, combination: &Combination) -> bool {
        combination.contains_key(WITH)
            || matches!(&self.cases, Cases::Examples(examples) if examples.is_a_caller(combination))
    }
}

impl Experiment for UpgradeCheck {
    type Finding = Finding;

    fn info(&self) -> &ScenarioInfo {
        &self.info
    }

    fn combinations(&self) -> &[Combination] {
        &self.combinations
    }

    fn needs(&self) -> &Needs {
        &self.needs
    }

    fn arguments(&self, combination: &Combination) -> Vec<String> {
        self.upgrade.arguments(Examples::name_in(combination).into_iter())
    }

    fn run(lab: &Lab, job: &Job<Self>) -> Option<Finished<Finding>> {
        let check = job.experiment;
        let needs_cluster = check.needs.cluster != ClusterNeed::None;
        let mut sides = check.sides(job.matrix, needs_cluster.then_some(SOME_NAMESPACE));
        let setups = Vec::from_iter(sides.iter().flat_map(Sides::all).map(|side| &side.setup));
        let mut record = CaseRecord::new(lab, job, &setups, &check.upgrade.deployed.secrets);

        let mut trial =
            Trial::new(&check.upgrade, &check.repository, check.info.is_release_check());
        record.run(|session| {
            if let Some(namespace) = &session.namespace {
                sides = check.sides(job.matrix, Some(&namespace.name));
            }
            trial.run(session, sides.as_ref().map_err(Clone::clone)?)
        });

        let mut sides = Vec::from_iter(sides.iter().flat_map(Sides::all));
        if sides.len() > trial.findings.len() {
            sides.pop_if(|side| matches!(side.role, Role::NewExample));
        }
        trial.warnings.drain(..).for_each(|warning| record.warn(warning));
        let ruling = rule(&sides, &trial.findings, &check.upgrade.allowed);
        let hazards = trial.findings.iter().flat_map(|findings| findings.hazards.clone()).collect();
        let losses = trial.findings.into_iter().flat_map(|findings| findings.losses).flatten();
        let finding = Finding {
            lost: losses.map(|loss| loss.address).collect(),
            hazards,
            coverage: trial.coverage,
            publication: trial.publication.filter(|_| record.is_sound()),
        };
        let steps = Vec::from_iter(sides.into_iter().map(Side::as_step));
        let mut finished = record.finish(&steps, trial.observed, ruling, finding)?;
        if check.is_thought_up(job.matrix) {
            excuse_failure(&mut finished.case);
        }
        Some(finished)
    }
}
