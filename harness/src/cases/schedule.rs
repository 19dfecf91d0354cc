//! Runs a selection's cases in parallel.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tfprobe_analysis::Redact;
use tfprobe_results::{Redactor, Results, ScenarioInfo, Secrets, Verdict};
use tfprobe_session::{ClusterNeed, Lab, in_parallel};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::Result;
use tfprobe_system::process::is_interrupted;
use tfprobe_system::progress::{self, plural};

use super::selection::{Experiment, Selection};

/// Returns the results, and the finding of each case in them.
pub fn run_all<E: Experiment>(
    lab: &Lab,
    selection: &Selection<E>,
    specs: &[EngineSpec],
    parallel: usize,
) -> Result<(Results, Vec<E::Finding>)> {
    lab.check_can_simulate(selection.experiments.iter().map(|(experiment, _)| experiment.needs()))?;
    let engines = lab.engines(specs)?;
    let (jobs, digest) = selection.jobs(&engines);
    // The cluster is started here, so that a failure to start is one message and not one a case.
    let mut running = jobs.iter().filter(|job| job.skip_reason().is_none());
    if running.any(|job| job.experiment.needs().cluster != ClusterNeed::None) {
        lab.cluster()?;
    }

    let mut queue = Vec::from_iter(jobs.iter().enumerate());
    // An exclusive case holds up every cluster case behind it.
    queue.sort_by_key(|(_, job)| job.experiment.needs().cluster == ClusterNeed::Exclusive);
    let bar = progress::count(&format!("running {}", plural(jobs.len(), "case")), jobs.len());
    let (ended, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let finished = in_parallel(&queue, parallel, |(position, job)| {
        let is_over =
            is_interrupted() || selection.fails_fast && has_failed.load(Ordering::Relaxed);
        let finished = if is_over { None } else { job.run(lab) };
        let Some(finished) = finished else { return Ok(None) };
        let case = &finished.case;
        has_failed
            .fetch_or(matches!(case.verdict, Verdict::Fail | Verdict::Error), Ordering::Relaxed);
        let number = ended.fetch_add(1, Ordering::Relaxed) + 1;
        bar.inc(1);
        bar.set_message(case.id.clone());
        if !progress::has_bars() || !matches!(case.verdict, Verdict::Pass | Verdict::Skip) {
            progress::note(&format!(
                "[{number}/{}] {:<5} {}",
                jobs.len(),
                case.verdict,
                case.id.escape_debug()
            ));
        }
        Ok(Some((*position, finished)))
    })?;
    let mut finished = Vec::from_iter(finished.into_iter().flatten());
    finished.sort_by_key(|(position, _)| *position);

    let mut secrets = Secrets::default();
    let mut cases = Vec::new();
    let mut findings = Vec::new();
    for (_, finished) in finished {
        secrets.add(finished.secrets);
        cases.push(finished.case);
        findings.push(finished.finding);
    }
    // A source file can hold a value that only another case showed to be sensitive.
    let redactor = Redactor::new(&secrets, Vec::new());
    for step in cases.iter_mut().flat_map(|case| &mut case.steps) {
        step.configuration.values_mut().for_each(|text| redactor.text(text));
    }
    let mut scenarios: Vec<ScenarioInfo> =
        selection.experiments.iter().map(|(experiment, _)| experiment.info().clone()).collect();
    for info in &mut scenarios {
        info.flags.clone_from(&lab.options.settings);
        info.command.iter_mut().chain(&mut info.flags).for_each(|word| redactor.keys_in(word));
    }

    let interrupted = cases.len() < jobs.len();
    let results = Results {
        selection: digest,
        shard: selection.shard,
        interrupted,
        ..Results::new(scenarios, cases)
    };
    Ok((results, findings))
}
