//! Which cases a run has.

use std::collections::BTreeSet;

use tfprobe_results::{Case, Combination, EngineId, ScenarioInfo, Shard, value_label};
use tfprobe_session::engine::Engine;
use tfprobe_session::{Lab, Needs};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files;

use super::record::Finished;

/// Something that runs once for each of its combinations on each engine: a experiment, or an upgrade.
pub trait Experiment: Sync + Sized {
    /// What a case finds beside what is stored of it.
    type Finding: Send;

    fn info(&self) -> &ScenarioInfo;

    fn combinations(&self) -> &[Combination];

    fn needs(&self) -> &Needs;

    /// What follows `tfprobe` in the command that runs this combination alone.
    fn arguments(&self, combination: &Combination) -> Vec<String>;

    /// Why this engine does not run it, if it does not.
    fn skip_reason(&self, _engine: &EngineId) -> Option<String> {
        None
    }

    /// Runs one case. Returns `None` if a signal cut it short.
    fn run(lab: &Lab, job: &Job<Self>) -> Option<Finished<Self::Finding>>;
}

/// A case that has yet to run.
pub struct Job<'a, E> {
    pub experiment: &'a E,
    pub matrix: &'a Combination,
    pub engine: &'a Engine,
}

impl<E: Experiment> Job<'_, E> {
    pub fn id(&self) -> String {
        let engine = &self.engine.id;
        Case::id_of(&self.experiment.info().name, self.matrix, engine.name, &engine.version)
    }

    pub fn skip_reason(&self) -> Option<String> {
        self.experiment.skip_reason(&self.engine.id)
    }

    /// Returns `None` if a signal cut the case short.
    pub fn run(&self, lab: &Lab) -> Option<Finished<E::Finding>> {
        let _span = tracing::info_span!("case", id = self.id()).entered();
        E::run(lab, self)
    }
}

pub struct Selection<'a, E> {
    pub experiments: Vec<(&'a E, Vec<&'a Combination>)>,
    pub shard: Option<Shard>,
    /// Whether no further case is begun once one has failed or is in error.
    pub fails_fast: bool,
}

impl<'a, E: Experiment> Selection<'a, E> {
    /// Keeps the combinations that have, for each key in `wanted`, one of its values there.
    pub fn new(
        experiments: &'a [E],
        wanted: &[(String, String)],
        shard: Option<Shard>,
    ) -> Result<Self> {
        let has = |matrix: &Combination, (key, value): &(String, String)| {
            matrix.get(key).is_some_and(|it| value_label(it) == *value)
        };
        let all = || experiments.iter().flat_map(E::combinations);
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
        let kept = experiments
            .iter()
            .map(|it| (it, it.combinations().iter().filter(fits).collect::<Vec<_>>()));
        let experiments: Vec<_> =
            kept.filter(|(_, combinations)| !combinations.is_empty()).collect();
        if experiments.is_empty() {
            bail!("no case has all of those matrix values");
        }
        Ok(Self { experiments, shard, fails_fast: false })
    }

    /// Returns this shard's jobs, and a digest of the whole selection.
    pub fn jobs(&self, engines: &'a [Engine]) -> (Vec<Job<'a, E>>, String) {
        let mut jobs = Vec::new();
        for &(experiment, ref combinations) in &self.experiments {
            for matrix in combinations {
                jobs.extend(engines.iter().map(|engine| Job { experiment, matrix, engine }));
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
