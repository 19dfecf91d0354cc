//! Tries the deployments that a change reaches, each after those that it reads, and on every core.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use tfprobe_model::Constraint;
use tfprobe_results::{Case, Chain, ScenarioInfo, Secrets};
use tfprobe_session::configuration::{Side, Survey};
use tfprobe_session::engine::Engine;
use tfprobe_session::{Lab, in_parallel};
use tfprobe_simulator::{OutputChange, Publication};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::is_interrupted;
use tfprobe_system::progress::{self, plural};
use tokio::sync::Semaphore;

use super::deployments::{Deployment, History, Kind, shown};
use super::links::{DeploymentId, Graph, Link};
use super::stored::{RootReport, RootVerdict};
use crate::cli::version_file::pinned_engine;
use crate::commands::upgrade::Upgrade;

/// Most workers only wait for an upstream root, so there are more of them than may work at once.
const WORKERS_FOR_EACH_JOB: usize = 4;

/// What is the same for all deployments of a run.
pub struct Bench<'a> {
    pub lab: &'a Lab,
    pub survey: &'a Survey,
    /// What the user would call the commit.
    pub base: &'a str,
    /// `None` to take what a version file pins.
    pub engine: Option<EngineSpec>,
    pub jobs: usize,
}

/// Changes the request for one deployment, as the flags of `upgrade` do.
pub type Amend<'a> = &'a (dyn Fn(DeploymentId, Upgrade) -> Upgrade + Sync);

pub struct Runner<'a> {
    pub bench: &'a Bench<'a>,
    pub graph: &'a Graph,
    pub amend: Amend<'a>,
    /// The deployment that is tried even if the change does not reach it.
    pub asked_for: Option<DeploymentId>,
    tried: Vec<OnceLock<Option<Tried>>>,
    supplied: Vec<OnceLock<Option<Supply>>>,
    turns: Semaphore,
}

/// What a reader gets from one deployment.
#[derive(Clone)]
pub struct Supply {
    pub publication: Arc<Publication>,
    pub secrets: Secrets,
}

/// A deployment that the change reaches.
#[derive(Default)]
pub struct Tried {
    /// Only a module with examples has several.
    pub reports: Vec<RootReport>,
    /// `None` if it is not known what becomes of its outputs.
    pub supply: Option<Supply>,
    /// The way from the edit to each output that changes.
    pub chains: BTreeMap<String, Chain>,
    pub case: Option<(ScenarioInfo, Case)>,
}

/// An output that a deployment reads, and that the change reaches.
pub struct Arrival<'a> {
    pub link: &'a Link,
    pub from: &'a Tried,
    pub publication: &'a Publication,
    pub output: &'a str,
    pub change: OutputChange,
}

impl Bench<'_> {
    /// `required` is what the deployment's source allows, as far as that is known.
    pub fn engine_of(&self, deployment: &Deployment, required: &Constraint) -> Result<Engine> {
        let spec = match &self.engine {
            Some(spec) => Some(spec.clone()),
            None => {
                match pinned_engine(&self.survey.repository().real_top().join(&deployment.path))? {
                    Some(pinned) => Some(pinned.parse().map_err(Error::new)?),
                    None => EngineSpec::within(required),
                }
            }
        };
        self.lab.engine(&spec.ok_or_else(|| {
            Error::new(format!("no engine can satisfy the required_version {required}"))
        })?)
    }
}

impl<'a> Runner<'a> {
    pub fn new(bench: &'a Bench, graph: &'a Graph) -> Self {
        let count = graph.deployments.len();
        Self {
            bench,
            graph,
            amend: &|_, upgrade| upgrade,
            asked_for: None,
            tried: (0..count).map(|_| OnceLock::new()).collect(),
            supplied: (0..count).map(|_| OnceLock::new()).collect(),
            turns: Semaphore::new(bench.jobs.min(Semaphore::MAX_PERMITS)),
        }
    }

    /// Does heavy work once one of the jobs is free.
    pub fn in_turn<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _turn = self.bench.lab.runtime.block_on(self.turns.acquire());
        if is_interrupted() { Err(Error::interrupted()) } else { work() }
    }

    /// Returns the reports of those of the `wanted` deployments that the change reaches.
    pub fn run(
        &self,
        wanted: &BTreeSet<DeploymentId>,
    ) -> Result<BTreeMap<DeploymentId, Vec<RootReport>>> {
        let queue =
            Vec::from_iter(self.graph.within_reach().into_iter().filter(|id| wanted.contains(id)));
        let bar =
            progress::count(&format!("checking {}", plural(queue.len(), "root")), queue.len());
        in_parallel(&queue, self.bench.jobs.saturating_mul(WORKERS_FOR_EACH_JOB), |id| {
            if let Some(tried) = self.tried(*id)
                && !progress::has_bars()
            {
                for report in &tried.reports {
                    progress::note(&format!("checked {}", report.name.escape_debug()));
                }
            }
            bar.inc(1);
            Ok(())
        })?;
        if is_interrupted() {
            return Err(Error::interrupted());
        }
        let with_reports = wanted.iter().map(|id| (*id, self.reports_of(*id)));
        Ok(with_reports.filter(|(_, reports)| !reports.is_empty()).collect())
    }

    /// Adds what a deployment's unmatched readers leave open to its reports.
    fn reports_of(&self, id: DeploymentId) -> Vec<RootReport> {
        let mut reports = self.tried(id).map(|tried| tried.reports.clone()).unwrap_or_default();
        for loose in &self.graph.loose[id] {
            let may_read = |candidate: &DeploymentId| {
                let changes = &self.tried(*candidate)?.supply.as_ref()?.publication.changes;
                let output = changes.keys().find(|output| loose.reader.outputs.includes(output))?;
                Some((self.graph.deployments[*candidate].name(), output.clone()))
            };
            let Some((upstream, output)) = loose.candidates.iter().find_map(may_read) else {
                continue;
            };
            if reports.is_empty() {
                reports.push(RootReport::of(
                    &self.graph.deployments[id],
                    RootVerdict::Unsure,
                    "it may read an output that changes",
                ));
            }
            reports[0].add_loose_reader(&loose.reader, &upstream, &output);
        }
        reports
    }

    /// Returns `None` if the change does not reach the deployment.
    pub fn tried(&self, id: DeploymentId) -> Option<&Tried> {
        self.tried[id].get_or_init(|| self.decide(id)).as_ref()
    }

    pub fn arrivals(&self, id: DeploymentId) -> Vec<Arrival<'_>> {
        let mut found = Vec::new();
        for link in &self.graph.links[id] {
            let Some((from, supply)) =
                self.tried(link.upstream).and_then(|from| Some((from, from.supply.as_ref()?)))
            else {
                continue;
            };
            let read = supply
                .publication
                .changes
                .iter()
                .filter(|(output, _)| link.outputs.includes(output));
            found.extend(read.map(|(output, change)| Arrival {
                link,
                from,
                publication: &supply.publication,
                output,
                change: *change,
            }));
        }
        found
    }

    /// The names of the deployments that this one reads, and whose new outputs are not known.
    pub fn blockers(&self, id: DeploymentId) -> Vec<String> {
        let is_blind = |link: &&Link| {
            let upstream = &self.graph.deployments[link.upstream];
            upstream.history != History::Removed
                && self.tried(link.upstream).is_some_and(|tried| tried.supply.is_none())
        };
        let names = self.graph.links[id]
            .iter()
            .filter(is_blind)
            .map(|link| self.graph.deployments[link.upstream].name());
        Vec::from_iter(BTreeSet::from_iter(names))
    }

    fn decide(&self, id: DeploymentId) -> Option<Tried> {
        let deployment = &self.graph.deployments[id];
        let untried = |verdict, summary: &str| {
            Some(Tried {
                reports: vec![RootReport::of(deployment, verdict, summary)],
                ..Tried::default()
            })
        };
        let (arrivals, blockers) = (self.arrivals(id), self.blockers(id));
        if deployment.edits.is_empty() && arrivals.is_empty() && self.asked_for != Some(id) {
            let blocker = blockers.first()?;
            let mut report = RootReport::of(
                deployment,
                RootVerdict::Unsure,
                &format!("it reads {blocker}, whose new outputs are not known"),
            );
            report.reads = blockers.iter().map(|root| (root.clone(), Vec::new())).collect();
            return Some(Tried { reports: vec![report], ..Tried::default() });
        }
        let tried = match (&deployment.kind, &deployment.history) {
            (Kind::Unused, _) => return None,
            (Kind::Stack, _) => {
                return untried(
                    RootVerdict::Unsure,
                    "the units that a Terragrunt stack generates are not tried",
                );
            }
            (_, History::Removed) => {
                return untried(
                    RootVerdict::Unsure,
                    "it is removed, so its objects are either left behind or destroyed by hand",
                );
            }
            (Kind::Examples(_), _) => self.try_examples(id).map(Some),
            _ => self.try_root(id, &arrivals),
        };
        tried.unwrap_or_else(|error| {
            let mut report = RootReport::of_error(deployment, &error);
            report.note_arrivals(self.graph, &arrivals);
            Some(Tried { reports: vec![report], ..Tried::default() })
        })
    }

    /// Returns a deployment's outputs. If the change does not reach it, or its new side cannot be
    /// tried, it is applied as it was just for those.
    pub fn supply(&self, id: DeploymentId) -> Option<Supply> {
        let of_its_trial = self.tried(id).and_then(|tried| tried.supply.as_ref());
        let as_it_was = || {
            let deployment = &self.graph.deployments[id];
            let side = if matches!(deployment.history, History::Kept | History::Removed) {
                Side::Commit
            } else {
                Side::WorkingTree
            };
            let note = |error: &Error| tracing::info!(root = shown(&deployment.path), %error, "its outputs are invented");
            self.apply_for_outputs(id, side).inspect_err(note).ok().flatten()
        };
        of_its_trial.or_else(|| self.supplied[id].get_or_init(as_it_was).as_ref()).cloned()
    }

    /// Returns what each link of a deployment gives.
    pub fn supplies(&self, id: DeploymentId) -> Result<Vec<Option<Supply>>> {
        in_parallel(&self.graph.links[id], self.bench.jobs, |link| Ok(self.supply(link.upstream)))
    }
}
