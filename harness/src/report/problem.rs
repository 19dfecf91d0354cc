//! Why one case did not pass, in plain text.

use std::collections::BTreeSet;

use tfprobe_model::ActionSummary;
use tfprobe_results::{
    Case, Comparison, Observation, Outcome, Role, ScenarioInfo, StepResult, Verdict,
};

use super::chains::{Layout, chain_tree};
use super::terminal::plain;

/// Why the step destroys what it does, less what an upgrade allows, and which moves would help.
pub fn causes(step: &StepResult, layout: Layout) -> String {
    let Some(seen) = &step.observation else { return String::new() };
    let checks = step.judgements.iter().flat_map(|it| &it.checks);
    let held = checks.filter(|check| check.outcome == Outcome::Held);
    let held = BTreeSet::from_iter(
        held.map(|check| (check.check.as_str(), &check.subject, &check.observed)),
    );
    let allowed = held.iter().filter(|(check, ..)| *check == Comparison::UPGRADE);
    let allowed = BTreeSet::from_iter(allowed.map(|(_, subject, _)| *subject));
    let mut explained = seen.why.clone();
    explained.retain_mut(|change| {
        let had_hazards = !change.hazards.is_empty();
        change.hazards.retain(|hazard| {
            !held.contains(&(
                Comparison::HAZARD,
                &hazard.address.to_string(),
                &hazard.kind.to_string(),
            ))
        });
        let is_only_for_its_hazards = had_hazards && change.action == ActionSummary::Update;
        !change.hazards.is_empty()
            || !is_only_for_its_hazards && !allowed.contains(&change.address.to_string())
    });
    let mut out = chain_tree(&explained, layout);
    let shortfalls = seen.shortfalls();
    for address in explained.iter().map(|change| &change.address) {
        out.extend(
            shortfalls.get(address).map(|shortfall| plain(&format!("{address}: {shortfall}\n"))),
        );
    }
    if let Some(rescue) = &seen.rescue {
        let saved: Vec<_> = rescue.saves.iter().map(ToString::to_string).collect();
        let moves: String = rescue.moves.iter().map(|it| format!("\n{it}")).collect();
        out += &plain(&format!(
            "Planned again with this in the root module, the engine keeps {}:\n{moves}",
            saved.join(", ")
        ));
    }
    out
}

/// The first error that the engine gave in a case, or else the case's reason.
pub fn first_error(case: &Case) -> String {
    let observations = case.steps.iter().filter_map(|step| step.observation.as_ref());
    let error = observations.flat_map(Observation::errors).next();
    error.map(|error| error.one_line()).or(case.reason.clone()).unwrap_or_default()
}

/// The engine's errors in a step, each with its place and its detail.
pub fn error_lines(observation: &Observation) -> Vec<String> {
    let mut lines = Vec::new();
    for error in observation.errors() {
        lines.push(error.error_heading());
        lines.extend(error.detail.lines().map(|line| format!("  {line}")));
    }
    lines
}

/// The reason, expected beside observed with `file:line`, the engine's errors, and how to rerun it.
pub fn describe_problem(case: &Case, scenario: &ScenarioInfo) -> String {
    let mut lines = Vec::new();
    let mut repeats_reason = false;
    let last_reached = case.steps.iter().rposition(|step| step.observation.is_some());
    for (position, step) in case.steps.iter().enumerate() {
        let before = lines.len();
        for judgement in &step.judgements {
            let is_wrong = |outcome| {
                matches!(outcome, Outcome::Unmatched | Outcome::Unsure)
                    || outcome == Outcome::Broken && judgement.block.role == Role::Expect
            };
            for check in judgement.checks.iter().filter(|check| is_wrong(check.outcome)) {
                repeats_reason |= case.reason == Some(check.as_reason(&step.name));
                // The check of an upgrade stands in no file.
                let line = if judgement.block.line == 0 {
                    String::new()
                } else {
                    format!(":{}", judgement.block.line)
                };
                let title = format!(
                    "{}{line}: step {:?}: {} {}",
                    scenario.file, step.name, check.check, check.subject
                );
                lines.extend([
                    title.trim_end().to_owned(),
                    format!("  expected  {}", check.expected),
                    format!("  observed  {}", check.observed),
                ]);
                lines.extend(check.details.iter().map(|line| format!("            {line}")));
            }
        }
        if lines.len() > before {
            lines.extend(causes(step, Layout::default()).trim_end().lines().map(str::to_owned));
        }
        // If no comparison explains the verdict, the errors of the step at which the case stopped do.
        let is_blamed = Some(position) == last_reached
            && !repeats_reason
            && matches!(case.verdict, Verdict::Fail | Verdict::Error);
        let is_blamed = is_blamed && !case.fault_trials().any(|trial| !trial.findings.is_empty());
        if lines.len() > before || is_blamed {
            lines.extend(step.observation.iter().flat_map(error_lines));
        }
        for trial in step.fault_trials.iter().filter(|trial| !trial.findings.is_empty()) {
            lines.push(format!("{}:", trial.heading(&step.name)));
            for finding in &trial.findings {
                repeats_reason |= case.reason == Some(trial.as_reason(&step.name, finding));
                let unsure = if finding.unsure { " (unsure, since it is simulated)" } else { "" };
                lines.push(format!("  {}{unsure}", finding.text));
            }
            lines.extend(
                trial
                    .scenario
                    .iter()
                    .map(|path| format!("  as a scenario, in the output folder: {path}")),
            );
        }
    }
    // A reason that is just the first comparison would say the same thing twice.
    let reason = case.reason.iter().filter(|_| !repeats_reason);
    let rerun = (!case.rerun.is_empty()).then(|| format!("rerun: {}", case.rerun));
    reason.cloned().chain(lines).chain(rerun).collect::<Vec<_>>().join("\n")
}
