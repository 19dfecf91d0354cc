//! One case from start to verdict.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError};
use std::time::Instant;

use tfprobe_results::{
    Behaviour, Case, Outcome, RanWith, Redactor, Role, Secrets, StepResult, Verdict,
    without_var_values,
};
use tfprobe_session::engine::download_secrets;
use tfprobe_system::error::{Error, ErrorKind, Result};
use tfprobe_system::files::shell_words;
use tfprobe_system::sync::lock;

use super::probe::Probe;
use super::runner::Runner;
use super::secrets::CaseSecrets;
use super::selection::Job;
use crate::scenario::judge::{Seen, judge};
use crate::scenario::{ClusterNeed, Step};

impl Runner {
    /// The case, already redacted, and the secrets that it met. `None` if a signal cut it short.
    pub fn run_case(&self, job: &Job) -> Option<(Case, Secrets)> {
        let mut secrets = CaseSecrets::default();
        let mut case = self.run_once(job, &mut secrets)?;
        let mut differences = BTreeSet::new();
        let mut always_failed = case.verdict == Verdict::Fail;
        for _ in 1..self.options.repeat {
            if !case.was_observed() {
                break;
            }
            let again = self.run_once(job, &mut secrets)?;
            if again.verdict == Verdict::Error {
                return Some((again, secrets.met));
            }
            differences.extend(
                Behaviour::of(&case)
                    .differences(&Behaviour::of(&again))
                    .iter()
                    .map(ToString::to_string),
            );
            always_failed &= again.verdict == Verdict::Fail;
            keep_other_outcomes(&mut case, again);
        }
        // A case that failed on every run stays failed, even if it is marked `racy`.
        if let Some(first) = differences.first().filter(|_| !always_failed) {
            case.verdict = Verdict::Unstable;
            case.reason =
                Some(format!("it varied over {} runs, for example {first}", self.options.repeat));
        }
        Some((case, secrets.met))
    }

    fn run_once(&self, job: &Job, secrets: &mut CaseSecrets) -> Option<Case> {
        let _span = tracing::info_span!("case", id = job.id()).entered();
        let mut case = Case {
            id: job.id(),
            scenario: job.scenario.info.name.clone(),
            matrix: job.matrix.clone(),
            engine: job.engine.id.clone(),
            verdict: Verdict::Skip,
            reason: job.skip_reason(),
            warnings: Vec::new(),
            cluster: None,
            providers: Default::default(),
            provider_files: Default::default(),
            simulated: None,
            milliseconds: 0,
            rerun: String::new(),
            steps: Vec::new(),
            steps_as: None,
        };
        // A case that never starts shows these steps, with every block untested. If they cannot be
        // evaluated, `Probe::evaluate` tries again and reports the error.
        let unstarted = job.scenario.steps(job.matrix, None).unwrap_or_default();
        secrets.met.extend(self.passed.secrets().map(str::to_owned).chain(download_secrets()));
        secrets.met.add(job.scenario.secrets.clone());
        let rerun = self.rerun_words(job);
        secrets.met.public.add(&without_var_values(rerun.clone(), |_| true).join(" "));
        secrets.note_steps(&unstarted);
        let warnings = unstarted.iter().flat_map(|step| &step.configuration.warnings);
        case.warnings.extend(BTreeSet::from_iter(warnings).into_iter().cloned());
        case.steps = step_results(job, &unstarted, Vec::new(), &case, secrets).0;

        let mut places = [&self.scratch, &self.sockets]
            .map(|it| (it.path().display().to_string(), "<tmp>"))
            .to_vec();
        if case.reason.is_none() {
            let observed = catch_unwind(AssertUnwindSafe(|| {
                self.observe(job, unstarted, &mut case, secrets, &mut places)
            }));
            match observed.unwrap_or_else(|_| {
                Err(Error::new(
                    "tfprobe panicked, which is a bug; the message is on standard error",
                ))
            }) {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::Interrupted => return None,
                Err(error) => {
                    (case.verdict, case.reason) = (Verdict::Error, Some(error.with_help()))
                }
            }
        }
        case.warnings.extend(unchecked_pass(job, &case));
        tracing::info!(verdict = %case.verdict, milliseconds = case.milliseconds, "the case ended");
        let redactor = Redactor::new(&secrets.met, places);
        let mut rerun = without_var_values(rerun, |value| redactor.finds_any(value));
        rerun.extend(
            RanWith::all_of(&case)
                .into_iter()
                .flat_map(|build| ["--ran-with".to_owned(), build.to_string()]),
        );
        case.rerun = shell_words(&rerun);
        redactor.case(&mut case);
        Some(case)
    }

    fn observe(
        &self,
        job: &Job,
        mut steps: Vec<Step>,
        case: &mut Case,
        secrets: &mut CaseSecrets,
        places: &mut Vec<(String, &str)>,
    ) -> Result<()> {
        let need = job.scenario.cluster;
        let _shared = (need == ClusterNeed::Shared)
            .then(|| self.cluster_lock.read().unwrap_or_else(PoisonError::into_inner));
        let _alone = (need == ClusterNeed::Exclusive)
            .then(|| self.cluster_lock.write().unwrap_or_else(PoisonError::into_inner));
        let _turn = (!self.options.attachments.0.is_empty()).then(|| lock(&self.attachment_lock));
        let started = Instant::now();
        let mut probe = Probe::open(self, job)?;
        places.extend(probe.places());
        if let Some(namespace) = &probe.namespace {
            case.cluster = Some(namespace.cluster.info.clone());
            secrets.met.extend(namespace.cluster.secrets());
        }

        let mut seen = Vec::new();
        probe.secrets = secrets.clone();
        let ran = probe.evaluate(job, &mut steps).and_then(|()| probe.run(&steps, &mut seen));
        // Only now is it known where the configuration has put its root module.
        places.extend(probe.places());
        probe.keep_secrets_whole();
        *secrets = std::mem::take(&mut probe.secrets);
        // Modules and schemas may have shown more, about steps that were not reached too.
        secrets.note_steps(&steps);
        let closed = probe.close(&case.id);
        let logged = probe.logs.take().zip(self.options.logs.as_ref()).map(|(logs, asked)| {
            logs.publish(&asked.folder, &case.id, &Redactor::new(&secrets.met, Vec::new()))
        });
        case.milliseconds = started.elapsed().as_millis() as u64;

        (case.steps, case.verdict, case.reason) = step_results(job, &steps, seen, case, secrets);
        probe.providers.record(case);
        case.warnings.append(&mut probe.warnings);
        probe.simulation.iter().for_each(|simulation| simulation.record(self, case));

        if ran.is_err() {
            // What was seen on the way to an error is kept, but nothing is concluded from it.
            let judged = case.steps.iter_mut().flat_map(|step| &mut step.judgements);
            for judgement in judged.filter(|it| it.outcome != Outcome::NotApplicable) {
                (judgement.outcome, judgement.checks) = (Outcome::Untested, Vec::new());
            }
        }
        ran.and(closed).and(logged.transpose().map(drop))
    }

    fn rerun_words(&self, job: &Job) -> Vec<String> {
        let mut words = vec!["tfprobe".to_owned()];
        words.extend(job.scenario.arguments(job.matrix));
        words.extend(["--engine".to_owned(), job.engine.spec.to_string()]);
        words.extend(self.options.rerun_flags.iter().cloned());
        words
    }
}

/// A warning for a case that passed only because none of its scenario's expectations was meant for it.
fn unchecked_pass(job: &Job, case: &Case) -> Option<String> {
    let mut expectations = case.judgements().filter(|it| it.block.role == Role::Expect);
    let is_unchecked = case.verdict == Verdict::Pass
        && job.scenario.has_expectations()
        && expectations.all(|it| it.outcome == Outcome::NotApplicable);
    is_unchecked.then(|| format!("no expectation applied to {}", case.id))
}

fn step_results(
    job: &Job,
    steps: &[Step],
    seen: Vec<Seen>,
    case: &Case,
    secrets: &mut CaseSecrets,
) -> (Vec<StepResult>, Verdict, Option<String>) {
    let ruling = judge(steps, &seen, &case.engine, |step, seen| job.hooks.judge(step, seen));
    let mut seen = seen.into_iter();
    let mut results = Vec::new();
    for (index, (step, judgements)) in steps.iter().zip(ruling.judgements).enumerate() {
        let is_new =
            index == 0 || !Arc::ptr_eq(&step.configuration, &steps[index - 1].configuration);
        let (engine, observation) = seen.next().map(|seen| (seen.engine, seen.observation)).unzip();
        results.push(StepResult {
            name: step.name.clone(),
            command: step.command,
            does: secrets.shown_doings(step),
            configuration: if is_new {
                secrets.shown_source(&step.configuration)
            } else {
                Default::default()
            },
            engine: engine.filter(|_| step.engine.is_some()),
            providers: Default::default(),
            observation,
            judgements,
        });
    }
    (results, ruling.verdict, ruling.reason)
}

/// Adds the outcomes of a repeated run, so that a claim that held only sometimes is reported as mixed.
fn keep_other_outcomes(case: &mut Case, again: Case) {
    for (step, repeated) in case.steps.iter_mut().zip(again.steps) {
        for judgement in repeated.judgements {
            if !step
                .judgements
                .iter()
                .any(|it| (it.block.line, it.outcome) == (judgement.block.line, judgement.outcome))
            {
                step.judgements.push(judgement);
            }
        }
    }
}
