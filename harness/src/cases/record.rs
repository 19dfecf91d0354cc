//! Writes down one case as results hold it: its steps, its verdict and the line that reruns it.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfprobe_results::{
    Case, EngineId, FaultTrial, Judgement, Observation, Outcome, RanWith, Redactor, Secrets,
    StepCommand, StepResult, Verdict, without_var_values,
};
use tfprobe_session::{Builds, Ended, Lab, Session, Setup, Summary};
use tfprobe_system::error::{ErrorKind, Result};
use tfprobe_system::files::shell_words;

use super::doings::Doings;
use super::selection::{Experiment, Job};

/// A case that has ended.
pub struct Finished<Finding = ()> {
    /// Already redacted.
    pub case: Case,
    /// The secrets that it met, which another case's source may hold too.
    pub secrets: Secrets,
    /// What the command wants to know beside the stored case.
    pub finding: Finding,
}

/// What was concluded from a case's observations.
pub struct Ruling {
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// The judgements of each step, reached or not.
    pub judgements: Vec<Vec<Judgement>>,
}

pub struct StepRecord<'a> {
    pub name: &'a str,
    pub command: StepCommand,
    pub does: &'a Doings,
    pub setup: &'a Setup,
}

/// A case from before its session opens until it is stored.
pub struct CaseRecord<'a, E> {
    lab: &'a Lab,
    job: &'a Job<'a, E>,
    rerun: Vec<String>,
    warnings: Vec<String>,
    summary: Summary,
    ran: Result<()>,
    teardown: Result<()>,
    /// What `--each-fault` tried in each step.
    pub fault_trials: Vec<Vec<FaultTrial>>,
}

impl<'a, E: Experiment> CaseRecord<'a, E> {
    /// `setups` are those of the steps, as far as they are known before the session opens.
    pub fn new(
        lab: &'a Lab,
        job: &'a Job<'a, E>,
        setups: &[&Setup],
        source_secrets: &Secrets,
    ) -> Self {
        let mut rerun = vec!["tfprobe".to_owned()];
        rerun.extend(job.experiment.arguments(job.matrix));
        rerun.extend(["--engine".to_owned(), job.engine.spec.to_string()]);
        rerun.extend(lab.options.rerun_flags.iter().cloned());

        let mut secrets = lab.known_secrets();
        secrets.met.add(source_secrets.clone());
        secrets.met.public.add(&without_var_values(rerun.clone(), |_| true).join(" "));
        secrets.note_setups(setups);
        let warnings = setups.iter().flat_map(|setup| &setup.configuration.warnings);
        let warnings = BTreeSet::from_iter(warnings).into_iter().cloned().collect();
        Self {
            lab,
            job,
            rerun,
            warnings,
            summary: Summary::unopened(secrets),
            ran: Ok(()),
            teardown: Ok(()),
            fault_trials: Vec::new(),
        }
    }

    /// Runs `work` in the case's session. An error gives the case the verdict `error`.
    pub fn run(&mut self, work: impl FnOnce(&mut Session) -> Result<()>) {
        let (job, secrets) = (self.job, std::mem::take(&mut self.summary.secrets));
        let ended =
            self.lab.with_session(&job.id(), job.engine, job.experiment.needs(), secrets, work);
        self.ran = ended.result;
        self.teardown = ended.teardown;
        self.summary = ended.summary;
    }

    /// Runs `work` in a further session of the case. Returns its result with that session's
    /// redactor, or `None` after an error, which gives the case the verdict `error`.
    pub fn run_again<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Option<(T, Redactor)> {
        let (job, secrets) = (self.job, self.summary.secrets.clone());
        let Ended { result, teardown, summary } =
            self.lab.with_session(&job.id(), job.engine, job.experiment.needs(), secrets, work);
        let redactor = summary.redactor();
        self.summary.took += summary.took;
        self.summary.secrets = summary.secrets;
        let value = self.unless_it_fails(result.and_then(|value| teardown.map(|()| value)))?;
        Some((value, redactor))
    }

    /// An error gives the case the verdict `error`.
    pub fn unless_it_fails<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.ran = Err(error)).ok()
    }

    /// Returns the case, or `None` if a signal cut it short. `observed` has an entry for each step
    /// that was reached.
    pub fn finish<Finding>(
        mut self,
        steps: &[StepRecord],
        observed: Vec<(EngineId, Observation)>,
        ruling: Ruling,
        finding: Finding,
    ) -> Option<Finished<Finding>> {
        let Ruling { mut verdict, mut reason, mut judgements } = ruling;
        if self.ran.is_err() {
            // What was seen on the way to an error is kept, but nothing is concluded from it.
            let applicable =
                judgements.iter_mut().flatten().filter(|it| it.outcome != Outcome::NotApplicable);
            applicable.for_each(Judgement::leave_untested);
        }
        if let Err(error) = self.ran.as_ref().and(self.teardown.as_ref()) {
            if error.kind == ErrorKind::Interrupted {
                return None;
            }
            verdict = Verdict::Error;
            reason = Some(error.with_help());
        }
        let steps = self.step_results(steps, observed, judgements);
        let redactor = self.summary.redactor();

        let mut case = Case {
            id: self.job.id(),
            scenario: self.job.experiment.info().name.clone(),
            matrix: self.job.matrix.clone(),
            engine: self.job.engine.id.clone(),
            verdict,
            reason,
            warnings: [self.warnings, self.summary.warnings].concat(),
            cluster: self.summary.cluster,
            providers: Default::default(),
            provider_files: Default::default(),
            files_read: self.summary.files_read,
            simulated: self.summary.simulated,
            milliseconds: self.summary.took.as_millis() as u64,
            rerun: String::new(),
            steps,
            steps_as: None,
        };
        for builds in &self.summary.builds {
            note_builds(&mut case, builds);
        }
        tracing::info!(verdict = %case.verdict, milliseconds = case.milliseconds, "the case ended");

        let mut rerun = without_var_values(self.rerun, |value| redactor.finds_any(value));
        for build in RanWith::all_of(&case) {
            rerun.extend(["--ran-with".to_owned(), build.to_string()]);
        }
        case.rerun = shell_words(&rerun);
        redactor.case(&mut case);
        Some(Finished { case, secrets: self.summary.secrets.met, finding })
    }

    pub fn warn(&mut self, warning: String) {
        self.summary.warnings.push(warning);
    }

    /// Whether the session ran and closed without an error.
    pub fn is_sound(&self) -> bool {
        self.ran.is_ok() && self.teardown.is_ok()
    }

    fn step_results(
        &mut self,
        steps: &[StepRecord],
        observed: Vec<(EngineId, Observation)>,
        judgements: Vec<Vec<Judgement>>,
    ) -> Vec<StepResult> {
        let secrets = &mut self.summary.secrets;
        // Modules and schemas may have shown more, about steps that were not reached too.
        secrets.note_setups(&Vec::from_iter(steps.iter().map(|step| step.setup)));
        let mut observed = observed.into_iter();
        let mut results = Vec::new();
        for (index, (step, judgements)) in steps.iter().zip(judgements).enumerate() {
            let configuration = &step.setup.configuration;
            let is_new =
                index == 0 || !Arc::ptr_eq(configuration, &steps[index - 1].setup.configuration);
            let secret_variables = if step.does.sets_a_variable() {
                secrets.secret_variables(configuration)
            } else {
                BTreeSet::new()
            };
            let (engine, observation) = observed.next().unzip();
            results.push(StepResult {
                name: step.name.to_owned(),
                command: step.command,
                does: step.does.lines(&secret_variables),
                configuration: if is_new {
                    secrets.shown_source(configuration)
                } else {
                    Default::default()
                },
                engine: if step.setup.engine.is_some() { engine } else { None },
                providers: self.summary.builds.get(index).cloned().unwrap_or_default(),
                observation,
                judgements,
                fault_trials: self.fault_trials.get(index).cloned().unwrap_or_default(),
            });
        }
        results
    }
}

/// Enters one step's providers in the case's own fields, where a later step's version wins.
fn note_builds(case: &mut Case, builds: &Builds) {
    for (source, build) in builds {
        match &build.version {
            Some(version) => case.providers.insert(source.clone(), version.clone()),
            None => case.providers.remove(source),
        };
        case.provider_files.extend(build.path.clone().zip(build.sha256.clone()));
    }
}
