//! The part of a case that `--each-fault` adds once its own session has closed.

use std::collections::BTreeSet;

use tfprobe_results::{FaultTrial, Verdict};
use tfprobe_system::error::Result;

use super::case_run::CaseRun;
use super::step::Start;
use crate::cases::{CaseRecord, Job, Ruling};
use crate::scenario::each_fault::{StepTrials, WrittenScenario};
use crate::scenario::{Scenario, Step};

/// Tries each fault that no checkpoint could serve in a session of its own, from the first step on.
pub(super) fn replay(
    record: &mut CaseRecord<Scenario>,
    job: &Job<Scenario>,
    all: &mut [StepTrials],
) {
    for trials in all {
        for fault in std::mem::take(&mut trials.waiting) {
            let tried = record.run_again(|session| {
                let namespace = session.namespace.as_ref().map(|namespace| namespace.name.as_str());
                let steps = job.experiment.steps(job.matrix, namespace)?;
                let mut run = CaseRun::new(session, &steps);
                run.replay(&steps[..trials.position])?;
                trials.try_one(&mut run, &steps[trials.position], fault, Start::Beginning)
            });
            let Some((mut trial, redactor)) = tried else { return };
            trial.stored.findings.iter_mut().for_each(|finding| redactor.text(&mut finding.text));
            trials.tried.push(trial);
        }
    }
}

/// Writes a scenario for each trial that found something.
pub(super) fn write_out(
    job: &Job<Scenario>,
    all: &mut [StepTrials],
) -> Result<Vec<WrittenScenario>> {
    let mut scenarios = Vec::new();
    for trials in all {
        for trial in trials.tried.iter_mut().filter(|trial| !trial.stored.findings.is_empty()) {
            let written = WrittenScenario::new(
                job.experiment,
                (&job.id(), job.matrix),
                trials.position,
                trial,
            )?;
            trial.stored.scenario = written.as_ref().map(|written| written.path.clone());
            scenarios.extend(written);
        }
    }
    Ok(scenarios)
}

/// Returns the stored trials of each step.
pub(super) fn by_step(steps: &[Step], all: &[StepTrials]) -> Vec<Vec<FaultTrial>> {
    let mut stored = vec![Vec::new(); steps.len()];
    for trials in all {
        stored[trials.position] = trials.tried.iter().map(|trial| trial.stored.clone()).collect();
    }
    stored
}

/// Fails a case for a finding. A case is unsure if some call could not be made to fail and no other
/// was, since nothing was tried then. Returns a warning about what was left out.
pub(super) fn rule(ruling: &mut Ruling, steps: &[Step], all: &[StepTrials]) -> Option<String> {
    let mut findings = Vec::new();
    for trials in all {
        for trial in trials.tried.iter().map(|trial| &trial.stored) {
            let reason = |finding| trial.as_reason(&steps[trials.position].name, finding);
            findings.extend(trial.findings.iter().map(|finding| (finding.unsure, reason(finding))));
        }
    }
    let out_of_reach = BTreeSet::from_iter(all.iter().flat_map(|trials| &trials.out_of_reach));
    let out_of_reach = Vec::from_iter(out_of_reach.into_iter().map(ToString::to_string));
    let left_out = (!out_of_reach.is_empty()).then(|| {
        format!("--each-fault cannot fail the calls for {}, which the engine does not make through tfprobe", out_of_reach.join(", "))
    });
    let tried_nothing = all.iter().all(|trials| trials.tried.is_empty());

    let outcome = match findings.into_iter().min_by_key(|(unsure, _)| *unsure) {
        Some((false, reason)) => Some((Verdict::Fail, reason)),
        Some((true, reason)) => Some((Verdict::Unsure, reason)),
        None if tried_nothing => left_out.clone().map(|reason| (Verdict::Unsure, reason)),
        None => None,
    };
    if let Some((verdict, reason)) = outcome
        && (ruling.verdict == Verdict::Pass
            || (ruling.verdict, verdict) == (Verdict::Unsure, Verdict::Fail))
    {
        (ruling.verdict, ruling.reason) = (verdict, Some(reason));
    }
    if tried_nothing && left_out.is_none() {
        return Some("--each-fault tried nothing: no step without a fault of its own writes an object and succeeds".to_owned());
    }
    left_out.filter(|_| !tried_nothing)
}
