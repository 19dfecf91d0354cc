//! Runs a selection's cases in parallel.

use std::sync::{Mutex, PoisonError};

use tfprobe_analysis::Redact;
use tfprobe_results::{Redactor, Results, ScenarioInfo, Secrets, Verdict};
use tfprobe_session::in_parallel;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::is_interrupted;
use tfprobe_system::progress::{self, plural};
use tfprobe_system::sync::lock;

use super::runner::Runner;
use super::selection::{Job, Selection};
use crate::scenario::ClusterNeed;

pub fn run_all(
    runner: &Runner,
    selection: &Selection,
    specs: &[EngineSpec],
    parallel: usize,
) -> Result<Results> {
    let simulation = &runner.options.simulation;
    if selection.scenarios.iter().any(|(scenario, _)| simulation.choice_for(scenario).is_some()) {
        runner.sandbox()?;
    } else if !simulation.mock_files.is_empty() {
        return Err(Error::new("--mock is for a simulation, and nothing is simulated")
            .help("add --simulate"));
    }
    let engines = runner.engines(specs)?;
    let (jobs, digest) = selection.jobs(&engines);
    // The cluster is started here, so that a failure to start is one message and not one a case.
    if jobs
        .iter()
        .any(|job| job.scenario.cluster != ClusterNeed::None && job.skip_reason().is_none())
    {
        runner.cluster()?;
    }
    let mut queue: Vec<(usize, &Job)> = jobs.iter().enumerate().collect();
    // An exclusive case holds up every cluster case behind it.
    queue.sort_by_key(|(_, job)| job.scenario.cluster == ClusterNeed::Exclusive);

    let bar = progress::count(&format!("running {}", plural(jobs.len(), "case")), jobs.len());
    let secrets = Mutex::new(Secrets::default());
    let finished = in_parallel(&queue, parallel, |(position, job)| {
        let Some((case, met)) = (!is_interrupted()).then(|| runner.run_case(job)).flatten() else {
            return Ok(None);
        };
        let mut secrets = lock(&secrets);
        secrets.add(met);
        bar.inc(1);
        bar.set_message(case.id.clone());
        if !progress::has_bars() || !matches!(case.verdict, Verdict::Pass | Verdict::Skip) {
            progress::note(&format!(
                "[{}/{}] {:<5} {}",
                bar.position(),
                jobs.len(),
                case.verdict,
                case.id.escape_debug()
            ));
        }
        Ok(Some((*position, case)))
    })?;

    let secrets = secrets.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut cases: Vec<_> = finished.into_iter().flatten().collect();
    cases.sort_by_key(|(position, _)| *position);
    let mut cases: Vec<_> = cases.into_iter().map(|(_, case)| case).collect();
    // A source file can hold a value that only another case showed to be sensitive.
    let redactor = Redactor::new(&secrets, Vec::new());
    let sources = cases
        .iter_mut()
        .flat_map(|case| &mut case.steps)
        .flat_map(|step| step.configuration.values_mut());
    sources.for_each(|text| redactor.text(text));

    let interrupted = cases.len() < jobs.len();
    let mut scenarios: Vec<ScenarioInfo> =
        selection.scenarios.iter().map(|(scenario, _)| scenario.info.clone()).collect();
    scenarios.iter_mut().flat_map(|it| &mut it.command).for_each(|word| redactor.keys_in(word));
    Ok(Results {
        selection: digest,
        shard: selection.shard,
        interrupted,
        ..Results::new(scenarios, cases)
    })
}
