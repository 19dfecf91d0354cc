//! What one case comes down to: the step that answers its question, and what happened there.

use tfprobe_model::Action;
use tfprobe_results::{Case, Outcome, Role, StepCommand, StepResult};

/// The first step that went wrong, or else the last of those with an answer, a claim or any check.
pub(super) fn telling_step(case: &Case) -> Option<usize> {
    let went_wrong = |step: &StepResult| {
        step.judgements
            .iter()
            .any(|judged| judged.block.role == Role::Expect && judged.outcome == Outcome::Broken)
    };
    let last_with = |role| {
        let has_it = |step: &StepResult| step.judgements.iter().any(|it| it.block.role == role);
        case.steps.iter().rposition(|step| step.observation.is_some() && has_it(step))
    };
    let judged = || [Role::Answer, Role::Claim, Role::Expect].into_iter().find_map(last_with);
    let last_reached = case.steps.iter().rposition(|step| step.observation.is_some());
    match case.was_observed() {
        true => case.steps.iter().position(went_wrong).or_else(judged).or(last_reached),
        false => last_reached,
    }
}

/// The gravest thing that the step does to the objects that its answer names, or else to any.
pub(super) fn what_happened(step: &StepResult) -> Option<String> {
    let seen = step.observation.as_ref()?;
    if let Some(command) = &seen.failed {
        return Some(format!("{command} failed"));
    }
    let answers = step.judgements.iter().filter(|it| it.block.role == Role::Answer);
    let named = answers.flat_map(|it| &it.checks).filter(|it| it.check == "actions");
    let named = Vec::from_iter(named.map(|check| &check.subject));
    let managed = seen.changes.iter().flatten().filter(|it| it.address.is_managed());
    let mut watched = Vec::from_iter(
        managed.clone().filter(|change| named.contains(&&change.address.to_string())),
    );
    if watched.is_empty() {
        watched.extend(managed);
    }
    let word = |action: Action| match action {
        _ if action.is_replace() => (0, "replaced"),
        Action::Delete => (1, "deleted"),
        Action::Forget => (2, "forgotten"),
        Action::Update => (3, "updated"),
        Action::Create => (4, "created"),
        _ => (5, "untouched"),
    };
    let (_, gravest) = watched.iter().map(|change| word(change.action)).min()?;
    let is_only_planned = step.command == StepCommand::Plan && gravest != "untouched";
    Some(if is_only_planned { format!("would be {gravest}") } else { gravest.to_owned() })
}
