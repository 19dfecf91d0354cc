//! The failed steps behind a "no". Such a case can pass, so no list of problems would show them.

use std::collections::BTreeMap;

use tfprobe_results::{Case, Outcome, Role, StepResult};
use tfprobe_system::progress::plural;

use super::problem::error_lines;

/// Each failed step of the case in which a claim or an answer broke, with a line that says so.
fn failed_steps(case: &Case) -> impl Iterator<Item = (String, &StepResult)> {
    case.steps.iter().filter(|_| case.was_observed()).filter_map(|step| {
        let failure = step.observation.as_ref()?.failure()?;
        let summary = failure.lines().next()?;
        let mut findings = step.judgements.iter().filter(|it| it.block.role != Role::Expect);
        let is_on_purpose =
            step.observation.iter().flat_map(|seen| &seen.calls).any(|call| call.fault.is_some());
        let is_a_no = !is_on_purpose && findings.any(|judged| judged.outcome == Outcome::Broken);
        is_a_no
            .then(|| (format!("a \"no\" comes from step {:?}, where {summary}", step.name), step))
    })
}

/// Whole lines, or nothing. A failure that several cases share is shown once.
pub fn behind_a_no(cases: &[&Case]) -> String {
    let mut shared = BTreeMap::new();
    for case in cases {
        for (headline, step) in failed_steps(case) {
            shared.entry(headline).or_insert((case, step, 0)).2 += 1;
        }
    }
    let mut out = String::new();
    for (headline, (first, step, count)) in shared {
        out += &match count {
            1 => format!("{headline} ({})\n", first.id),
            _ => format!("{headline} ({}, such as {})\n", plural(count, "case"), first.id),
        };
        out.extend(step.observation.iter().flat_map(error_lines).map(|line| format!("  {line}\n")));
    }
    out
}
