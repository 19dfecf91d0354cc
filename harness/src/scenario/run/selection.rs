//! Which cases a run has.

use std::collections::BTreeSet;

use tfprobe_results::{Case, Combination, Shard, value_label};
use tfprobe_session::engine::Engine;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files;

use super::hooks::{CaseHooks, DefaultHooks};
use crate::scenario::Scenario;

/// A case that has yet to run.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub scenario: &'a Scenario,
    pub matrix: &'a Combination,
    pub engine: &'a Engine,
    pub(super) hooks: &'a dyn CaseHooks,
}

impl<'a> Job<'a> {
    pub fn new(scenario: &'a Scenario, matrix: &'a Combination, engine: &'a Engine) -> Self {
        Self { scenario, matrix, engine, hooks: &DefaultHooks }
    }

    pub fn id(&self) -> String {
        Case::id_of(
            &self.scenario.info.name,
            self.matrix,
            self.engine.id.name,
            &self.engine.id.version,
        )
    }

    pub fn skip_reason(&self) -> Option<String> {
        self.scenario.skips(self.engine.id.name, &self.engine.id.version)
    }
}

pub struct Selection<'a> {
    pub scenarios: Vec<(&'a Scenario, Vec<&'a Combination>)>,
    pub shard: Option<Shard>,
    hooks: &'a dyn CaseHooks,
}

impl<'a> Selection<'a> {
    /// Keeps the combinations that have, for each key in `wanted`, one of its values there.
    pub fn new(
        scenarios: &'a [Scenario],
        wanted: &[(String, String)],
        shard: Option<Shard>,
    ) -> Result<Self> {
        let has = |matrix: &Combination, (key, value): &(String, String)| {
            matrix.get(key).is_some_and(|it| value_label(it) == *value)
        };
        let all = || scenarios.iter().flat_map(|scenario| &scenario.combinations);
        if let Some((key, value)) =
            wanted.iter().find(|pair| !all().any(|matrix| has(matrix, pair)))
        {
            let known: BTreeSet<_> = all()
                .flatten()
                .map(|(key, value)| format!("{key}={}", value_label(value)))
                .collect();
            return Err(Error::new(format!("no case has the matrix value {key}={value}"))
                .suggest(&format!("{key}={value}"), known));
        }
        let fits = |matrix: &&Combination| {
            wanted
                .iter()
                .all(|(key, _)| wanted.iter().any(|pair| pair.0 == *key && has(matrix, pair)))
        };
        let kept = scenarios
            .iter()
            .map(|it| (it, it.combinations.iter().filter(fits).collect::<Vec<_>>()));
        let scenarios: Vec<_> = kept.filter(|(_, combinations)| !combinations.is_empty()).collect();
        if scenarios.is_empty() {
            bail!("no case has all of those matrix values");
        }
        Ok(Self { scenarios, shard, hooks: &DefaultHooks })
    }

    pub fn with_hooks(self, hooks: &'a dyn CaseHooks) -> Self {
        Self { hooks, ..self }
    }

    /// This shard's jobs, and a digest of the whole selection.
    pub fn jobs(&self, engines: &'a [Engine]) -> (Vec<Job<'a>>, String) {
        let mut jobs = Vec::new();
        for (scenario, combinations) in &self.scenarios {
            for matrix in combinations {
                jobs.extend(engines.iter().map(|engine| Job {
                    scenario,
                    matrix,
                    engine,
                    hooks: self.hooks,
                }));
            }
        }
        // Cases are dealt to shards by id, so that the order of arguments does not move a case to another shard.
        // Skipped cases come last, so that they do not leave a shard with nothing to run.
        let mut ids: Vec<_> =
            jobs.iter().map(|job| (job.skip_reason().is_some(), job.id())).collect();
        ids.sort();
        let digest = files::digest(ids.iter().flat_map(|(_, id)| [id, "\n"]).collect::<String>());
        if let Some(Shard { index, count }) = self.shard {
            let ours: BTreeSet<_> =
                ids.into_iter().skip(index - 1).step_by(count).map(|(_, id)| id).collect();
            jobs.retain(|job| ours.contains(&job.id()));
        }
        (jobs, digest)
    }
}
