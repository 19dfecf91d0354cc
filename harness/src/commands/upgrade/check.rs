//! An upgrade that is ready to run: one case for each example or fixture, on each engine.

use tfprobe_model::Address;
use tfprobe_results::{Combination, ScenarioInfo, Secrets, label, value_label};
use tfprobe_session::{ClusterNeed, Lab, Needs};
use tfprobe_system::error::Result;

use super::examples::Examples;
use super::folder::Folder;
use super::request::Upgrade;
use super::sides::{Side, Sides};
use super::trial::Trial;
use super::verdict::rule;
use crate::cases::{CaseRecord, Experiment, Finished, Job, SOME_NAMESPACE};
use crate::commands::why::gate::Allowed;

pub(super) struct UpgradeCheck {
    upgrade: Upgrade,
    cases: Cases,
    info: ScenarioInfo,
    combinations: Vec<Combination>,
    needs: Needs,
}

pub(super) enum Cases {
    Folder(Folder),
    Examples(Examples),
}

impl UpgradeCheck {
    pub fn new(upgrade: Upgrade, cases: Cases, info: ScenarioInfo, needs_cluster: bool) -> Self {
        let combinations = match &cases {
            Cases::Folder(_) => vec![Folder::combination(&upgrade)],
            Cases::Examples(examples) => examples.combinations(),
        };
        let info = ScenarioInfo { combinations: combinations.iter().map(label).collect(), ..info };
        // The engines take turns at the cluster, because each creates the same cluster-wide objects.
        let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
        let needs = Needs { cluster, simulate: upgrade.guard.simulate() };
        Self { upgrade, cases, info, combinations, needs }
    }

    /// Returns the entries of the allow-list that cover none of these losses.
    pub fn unused_allowances(&self, lost: &[Address]) -> Vec<&Allowed> {
        let is_needed = |entry: &Allowed| lost.iter().any(|address| entry.covers(address));
        self.upgrade.allowed.iter().filter(|entry| !is_needed(entry)).collect()
    }

    fn sides(&self, combination: &Combination, namespace: Option<&str>) -> Result<Sides<'_>> {
        match &self.cases {
            Cases::Folder(folder) => folder.sides(&self.upgrade, namespace),
            Cases::Examples(examples) => examples.sides(&self.upgrade, combination, namespace),
        }
    }
}

impl Experiment for UpgradeCheck {
    /// What the case would destroy or change. Results cannot tell, because their keys are redacted.
    type Finding = Vec<Address>;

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
        match self.cases {
            Cases::Folder(_) => self.upgrade.arguments(std::iter::empty()),
            Cases::Examples(_) => self.upgrade.arguments(combination.values().map(value_label)),
        }
    }

    fn run(lab: &Lab, job: &Job<Self>) -> Option<Finished<Vec<Address>>> {
        let check = job.experiment;
        let needs_cluster = check.needs.cluster != ClusterNeed::None;
        let mut sides = check.sides(job.matrix, needs_cluster.then_some(SOME_NAMESPACE));
        let setups = Vec::from_iter(sides.iter().flat_map(Sides::all).map(|side| &side.setup));
        let mut record = CaseRecord::new(lab, job, &setups, &Secrets::default());

        let mut trial = Trial::default();
        record.run(|session| {
            if let Some(namespace) = &session.namespace {
                sides = check.sides(job.matrix, Some(&namespace.name));
            }
            trial.run(session, check.upgrade.guard, sides.as_ref().map_err(Clone::clone)?)
        });

        let sides = Vec::from_iter(sides.iter().flat_map(Sides::all));
        let ruling = rule(&sides, &trial.findings, &check.upgrade.allowed);
        let losses = trial.findings.into_iter().flat_map(|findings| findings.losses).flatten();
        let lost = losses.map(|loss| loss.address).collect();
        record.finish(
            &Vec::from_iter(sides.into_iter().map(Side::as_step)),
            trial.observed,
            ruling,
            lost,
        )
    }
}
