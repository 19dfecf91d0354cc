//! One case from start to verdict, as often as it is to be repeated.

use std::collections::BTreeSet;

use tfprobe_results::{
    Behaviour, Case, Combination, EngineId, Outcome, Redactor, Role, ScenarioInfo, Verdict,
    value_label,
};
use tfprobe_session::{Lab, Needs};

use super::case_run::CaseRun;
use super::faults;
use crate::cases::{CaseRecord, Experiment, Finished, Job, Ruling, StepRecord};
use crate::scenario::each_fault::WrittenScenario;
use crate::scenario::judge::judge;
use crate::scenario::{Scenario, Step};

impl Experiment for Scenario {
    type Finding = Vec<WrittenScenario>;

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
        let mut words = vec!["run".to_owned(), self.info.argument.clone()];
        for (key, value) in combination {
            words.extend(["--matrix".to_owned(), format!("{key}={}", value_label(value))]);
        }
        words
    }

    fn skip_reason(&self, engine: &EngineId) -> Option<String> {
        self.skips(engine.name, &engine.version)
    }

    fn run(lab: &Lab, job: &Job<Self>) -> Option<Finished<Self::Finding>> {
        let repeat = job.experiment.repeat;
        let Finished { mut case, mut secrets, finding } = run_once(lab, job)?;
        let mut differences = BTreeSet::new();
        let mut always_failed = case.verdict == Verdict::Fail;
        for _ in 1..repeat {
            if !case.was_observed() {
                break;
            }
            let again = run_once(lab, job)?;
            secrets.add(again.secrets);
            if again.case.verdict == Verdict::Error {
                return Some(Finished { case: again.case, secrets, finding });
            }
            let found = Behaviour::of(&case).differences(&Behaviour::of(&again.case));
            differences.extend(found.iter().map(ToString::to_string));
            always_failed &= again.case.verdict == Verdict::Fail;
            keep_other_outcomes(&mut case, again.case);
        }
        // A case that failed on every run stays failed, even if it is marked `racy`.
        if let Some(first) = differences.first()
            && !always_failed
        {
            case.verdict = Verdict::Unstable;
            case.reason = Some(format!("it varied over {repeat} runs, for example {first}"));
        }
        Some(Finished { case, secrets, finding })
    }
}

fn run_once(lab: &Lab, job: &Job<Scenario>) -> Option<Finished<Vec<WrittenScenario>>> {
    let scenario = job.experiment;
    // A case that never starts shows these steps, with every block untested. If they cannot be
    // evaluated, that is tried again in the session, which reports the error.
    let mut steps = scenario.steps(job.matrix, None).unwrap_or_default();
    let setups = Vec::from_iter(steps.iter().map(|step| &step.setup));
    let mut record = CaseRecord::new(lab, job, &setups, &scenario.secrets);
    let mut observed = Vec::new();
    let mut trials = Vec::new();
    let mut ruling = judge(&steps, &observed, &job.engine.id);

    if let Some(reason) = job.skip_reason() {
        ruling = Ruling { verdict: Verdict::Skip, reason: Some(reason), ..ruling };
    } else {
        record.run(|session| {
            let namespace = session.namespace.as_ref().map(|namespace| namespace.name.as_str());
            if namespace.is_some() || steps.is_empty() {
                steps = scenario.steps(job.matrix, namespace)?;
            }
            let ran = CaseRun::new(session, &steps).run(
                &steps,
                &scenario.common_steps(&steps),
                &mut observed,
                scenario.each_fault.then_some(&mut trials),
            );
            // Teardown publishes the logs, which must not show a secret of a step that was not reached.
            session.secrets.note_setups(&Vec::from_iter(steps.iter().map(|step| &step.setup)));
            ruling = judge(&steps, &observed, &job.engine.id);
            ran
        });
    }
    if record.is_sound() && scenario.has_expectations() && passed_unchecked(&ruling) {
        record.warn(format!("no expectation applied to {}", job.id()));
    }
    let mut written = Vec::new();
    if scenario.each_fault && record.is_sound() && !observed.is_empty() {
        faults::replay(&mut record, job, &mut trials);
        written = record.unless_it_fails(faults::write_out(job, &mut trials)).unwrap_or_default();
        faults::rule(&mut ruling, &steps, &trials)
            .into_iter()
            .for_each(|warning| record.warn(warning));
        record.fault_trials = faults::by_step(&steps, &trials);
    }
    let observed = observed.into_iter().map(|step| (step.engine, step.observation)).collect();
    let mut finished =
        record.finish(&Vec::from_iter(steps.iter().map(step_record)), observed, ruling, written)?;
    if !finished.finding.is_empty() {
        let redactor = Redactor::new(&finished.secrets, Vec::new());
        finished.finding.iter_mut().for_each(|scenario| redactor.text(&mut scenario.text));
    }
    Some(finished)
}

fn step_record(step: &Step) -> StepRecord<'_> {
    StepRecord { name: &step.name, command: step.command, does: &step.does, setup: &step.setup }
}

/// Whether a case passed only because no expectation was meant for it.
fn passed_unchecked(ruling: &Ruling) -> bool {
    let judgements = ruling.judgements.iter().flatten();
    let mut expectations = judgements.filter(|judgement| judgement.block.role == Role::Expect);
    ruling.verdict == Verdict::Pass
        && expectations.all(|judgement| judgement.outcome == Outcome::NotApplicable)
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
