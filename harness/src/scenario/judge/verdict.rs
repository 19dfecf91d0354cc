//! Judges each block of each step, and then the case.

use tfprobe_results::{Comparison, EngineId, Judgement, Outcome, Role, Verdict};

use super::compare::{StepEvidence, worst};
use super::seen::StepObservation;
use super::values::turns_on_a_type;
use super::{condition, diagnostics};
use crate::cases::Ruling;
use crate::scenario::{Assertion, Check, Step};

/// `seen` has an entry for each step that was reached. `engine` is the one that the case began with.
pub fn judge(steps: &[Step], seen: &[StepObservation], engine: &EngineId) -> Ruling {
    let (mut failure, mut mistake, mut doubt) = (None, None, None);
    let mut judgements = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let engine = seen.get(index).or(seen.last()).map_or(engine, |seen| &seen.engine);
        let evidence = seen.get(index).map(|it| StepEvidence::new(step, it));
        let fails_by_itself = seen
            .get(index)
            .is_some_and(|seen| seen.observation.failed.is_some() && !seen.failed_by_a_fault());
        let judge_one =
            |assertion| judge_block(assertion, engine, evidence.as_ref(), fails_by_itself);
        let mut judged = Vec::from_iter(step.assertions.iter().map(judge_one));

        let is_foreseen = |it: &Judgement| {
            it.block.role == Role::Expect
                && it.checks.iter().any(|c| c.check == "error" && c.outcome == Outcome::Held)
        };
        if fails_by_itself
            && !step.may_fail
            && !judged.iter().any(is_foreseen)
            && let Some(surprise) = seen[index].observation.failure()
        {
            failure.get_or_insert(format!("step {:?}: {surprise}", step.name));
            // A failure that the scenario did not allow for says nothing about its claims.
            for claim in judged
                .iter_mut()
                .filter(|it| it.block.role != Role::Expect && it.outcome != Outcome::NotApplicable)
            {
                claim.leave_untested();
            }
        }
        for Judgement { block, outcome, checks } in &judged {
            let Some(check) = checks.iter().find(|check| check.outcome == *outcome) else {
                continue;
            };
            let reason = || check.as_reason(&step.name);
            match (block.role, outcome) {
                (Role::Expect, Outcome::Broken | Outcome::Unmatched) => {
                    failure = failure.or_else(|| Some(reason()));
                }
                // A claim that names nothing is neither refuted nor passed over: the case is in error.
                (_, Outcome::Unmatched) => mistake = mistake.or_else(|| Some(reason())),
                (_, Outcome::Unsure) => doubt = doubt.or_else(|| Some(reason())),
                _ => {}
            }
        }
        judgements.push(judged);
    }
    // Where nothing is checked, what was observed is the answer.
    if judgements.iter().all(Vec::is_empty) {
        let first =
            seen.iter().flat_map(|it| &it.observation.unsure).find(|it| it.follows.is_none());
        doubt = first.map(|it| format!("{}: {}", it.address, it.reason));
    }
    let (verdict, reason) = match (failure, mistake, doubt) {
        (Some(reason), ..) => (Verdict::Fail, Some(reason)),
        (None, Some(reason), _) => (Verdict::Error, Some(reason)),
        (None, None, Some(reason)) => (Verdict::Unsure, Some(reason)),
        (None, None, None) => (Verdict::Pass, None),
    };
    Ruling { verdict, reason, judgements }
}

/// Judges one check, which need not be the step's own.
pub fn compare(step: &Step, seen: &StepObservation, check: &Check) -> Vec<Comparison> {
    StepEvidence::new(step, seen).compare(check)
}

/// Whether the types in the providers' schemas could change how the step is judged.
pub fn needs_schemas(step: &Step, seen: &StepObservation) -> bool {
    step.checks_on(&seen.engine).any(|check| needs_a_type(step, seen, check))
}

fn needs_a_type(step: &Step, seen: &StepObservation, check: &Check) -> bool {
    let values = &seen.values;
    match check {
        Check::Late(late) => {
            let evidence = StepEvidence::new(step, seen);
            let fixed = late.resolve(&values.late_names());
            fixed.is_ok_and(|fixed| needs_a_type(step, seen, &fixed))
                || condition::turns_on_a_type(&evidence, &late.value)
        }
        Check::Planned(targets) => turns_on_a_type(targets, &values.planned),
        Check::State(targets) => turns_on_a_type(targets, &values.state),
        Check::Condition(it) => condition::turns_on_a_type(&StepEvidence::new(step, seen), it),
        Check::Reimport(it) => it.ignore.iter().any(|path| path.0.len() > 1),
        Check::ReplacePaths(paths) => {
            let evidence = StepEvidence::new(step, seen);
            let is_nested = |path: &String| path.contains(['.', '[']);
            paths.iter().any(|(_, all)| all.iter().any(is_nested))
                && worst(&evidence.compare(check)) != Outcome::Held
        }
        _ => false,
    }
}

fn judge_block(
    assertion: &Assertion,
    engine: &EngineId,
    evidence: Option<&StepEvidence>,
    fails_by_itself: bool,
) -> Judgement {
    let unjudged =
        |outcome| Judgement { block: assertion.block.clone(), outcome, checks: Vec::new() };
    if !assertion.applies_to(engine) {
        return unjudged(Outcome::NotApplicable);
    }
    let Some(evidence) = evidence else { return unjudged(Outcome::Untested) };
    let mut checks: Vec<_> =
        assertion.checks.iter().flat_map(|check| evidence.compare(check)).collect();
    // A claim that mentions no error claims that the step works, but for its faults.
    if fails_by_itself
        && assertion.block.role != Role::Expect
        && !checks.iter().any(|check| check.check == "error")
    {
        checks.push(diagnostics::error(evidence, None));
    }
    Judgement { block: assertion.block.clone(), outcome: worst(&checks), checks }
}
