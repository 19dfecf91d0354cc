//! The verdict on an upgrade: nothing is destroyed and no output changes, except what is allowed.
//! A loss rests on the engine's plan alone. A pass also needs every edit to be accounted for,
//! and an apply without hazards.

use std::collections::BTreeMap;

use tfprobe_analysis::Hazard;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, ActionSummary, Address};
use tfprobe_results::{
    CheckBlock, Comparison, Diagnostic, Judgement, Outcome, Role, Unsure, Verdict,
};
use tfprobe_session::configuration::Gap;
use tfprobe_session::engine::protected_in;

use super::rehearsal::Mishap;
use super::sides::{Role as SideRole, Side};
use super::trial::Findings;
use crate::cases::Ruling;
use crate::commands::why::gate::Allowed;

/// An object that is replaced or deleted, or a root output that changes or goes.
pub(super) struct Loss {
    pub address: Address,
    pub action: ActionSummary,
}

/// Returns what the plan loses, ordered by address.
pub(super) fn losses(plan: &Plan) -> Vec<Loss> {
    let mut found = Vec::new();
    for entry in plan.resource_changes.iter().filter(|it| it.address.is_managed()) {
        let action = entry.change.action.into();
        if matches!(action, ActionSummary::Replace | ActionSummary::Delete) {
            found.push(Loss { address: entry.address.clone(), action });
        }
    }
    for (name, change) in &plan.output_changes {
        if matches!(change.action, Action::Update | Action::Delete) {
            found.push(Loss { address: Address::of_output(name), action: change.action.into() });
        }
    }
    found.sort_by(|a, b| a.address.cmp(&b.address));
    found
}

/// One comparison for each loss, and for each object that may be lost although the plan keeps it.
pub(super) fn compare_losses(
    losses: &[Loss],
    unsure: &[Unsure],
    allowed: &[Allowed],
) -> Vec<Comparison> {
    let comparison = |subject, observed, outcome| {
        Comparison::new(Comparison::UPGRADE, subject, "kept", observed, outcome)
    };
    let is_allowed = |address: &Address| allowed.iter().any(|entry| entry.covers(address));
    let mut doubts = BTreeMap::from_iter(unsure.iter().map(|it| (&it.address, it)));
    let doubtful = |doubt: &Unsure, observed| Comparison {
        details: vec![doubt.reason.clone()],
        ..comparison(doubt.address.to_string(), observed, Outcome::Unsure)
    };
    let mut checks = Vec::new();
    for Loss { address, action } in losses {
        checks.push(match doubts.remove(address) {
            _ if is_allowed(address) => {
                comparison(address.to_string(), format!("{action} (allowed)"), Outcome::Held)
            }
            Some(doubt) => doubtful(doubt, action.to_string()),
            None => comparison(address.to_string(), action.to_string(), Outcome::Broken),
        });
    }
    // A doubt that only follows from another object's is reported with that one, unless that is allowed.
    let adds_something =
        |doubt: &&Unsure| !doubt.stays && doubt.follows.as_ref().is_none_or(is_allowed);
    let kept =
        doubts.into_values().filter(adds_something).filter(|doubt| !is_allowed(&doubt.address));
    checks.extend(kept.map(|doubt| doubtful(doubt, "kept".to_owned())));
    if checks.is_empty() {
        checks.push(comparison(String::new(), "kept".to_owned(), Outcome::Held));
    }
    checks
}

/// Rules on a case. `findings` has an entry for each side that was reached.
pub(super) fn rule(sides: &[&Side], findings: &[Findings], allowed: &[Allowed]) -> Ruling {
    let mut judgements = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        let checks = findings.get(index).map_or(Vec::new(), |found| compare(found, allowed));
        let has_nothing_to_judge =
            checks.is_empty() && matches!(side.role, SideRole::Applied(_) | SideRole::Deployed);
        judgements.push(if has_nothing_to_judge { Vec::new() } else { vec![judgement(checks)] });
    }
    let first_with = |outcome| {
        sides.iter().zip(&judgements).find_map(|(side, judged)| {
            let mut checks = judged.iter().flat_map(|judgement: &Judgement| &judgement.checks);
            Some(checks.find(|check| check.outcome == outcome)?.as_reason(&side.name))
        })
    };
    let (verdict, reason) = if let Some(reason) = first_with(Outcome::Broken) {
        (Verdict::Fail, Some(reason))
    } else if let Some(reason) = first_with(Outcome::Unsure) {
        (Verdict::Unsure, Some(reason))
    } else if first_with(Outcome::Held).is_some() {
        (Verdict::Pass, None)
    } else {
        (Verdict::Error, Some("nothing could be planned, so nothing was compared".to_owned()))
    };
    Ruling { verdict, reason, judgements }
}

fn compare(findings: &Findings, allowed: &[Allowed]) -> Vec<Comparison> {
    let mut checks = Vec::new();
    for found in &findings.interface_breaks {
        let (subject, problem) = (found.subject.clone(), found.problem.clone());
        checks.push(Comparison::new(
            Comparison::INTERFACE,
            subject,
            "accepted",
            problem,
            Outcome::Broken,
        ));
    }
    if let Some(losses) = &findings.losses {
        let cause = findings.gaps.iter().find(|gap| gap.may_cause_losses);
        checks.extend(compare_losses(losses, &findings.unsure, allowed).into_iter().map(|check| {
            match cause {
                Some(gap) if check.outcome == Outcome::Broken => check.made_unsure([format!(
                    "that may be only because the working copy lacks {}",
                    gap.subject
                )]),
                _ => check,
            }
        }));
    }
    checks.extend(findings.hazards.iter().map(|hazard| compare_hazard(hazard, allowed)));
    checks.extend(findings.mishaps.iter().map(compare_mishap));
    checks.extend(findings.protected.iter().map(|refusal| compare_protected(refusal, findings)));
    checks.extend(findings.gaps.iter().map(untried));
    checks
}

fn outcome_of_harm(is_uncertain: bool) -> Outcome {
    if is_uncertain { Outcome::Unsure } else { Outcome::Broken }
}

fn compare_hazard(hazard: &Hazard, allowed: &[Allowed]) -> Comparison {
    let is_allowed = allowed.iter().any(|entry| entry.accepts(hazard));
    let outcome = if is_allowed { Outcome::Held } else { outcome_of_harm(hazard.uncertain) };
    Comparison::new(
        Comparison::HAZARD,
        hazard.address.to_string(),
        "none",
        hazard.kind.to_string(),
        outcome,
    )
    .explained_by(|| [hazard.text.clone()])
}

fn compare_mishap(Mishap { address, what, is_uncertain }: &Mishap) -> Comparison {
    let subject = address.as_ref().map(Address::to_string).unwrap_or_default();
    Comparison::new(
        Comparison::REHEARSAL,
        subject,
        "as planned",
        what.clone(),
        outcome_of_harm(*is_uncertain),
    )
    .explained_by(|| is_uncertain.then(|| "a value that was made up may be to blame".to_owned()))
}

/// No `--allow` gets a plan past `prevent_destroy`.
fn compare_protected(refusal: &Diagnostic, findings: &Findings) -> Comparison {
    let address = protected_in(refusal);
    let is_uncertain =
        findings.unsure.iter().any(|unsure| Some(&unsure.address) == address.as_ref());
    let place = refusal.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let what = format!("the plan fails, because the block{place} has prevent_destroy");
    compare_mishap(&Mishap { address, what, is_uncertain })
}

pub(super) fn untried(gap: &Gap) -> Comparison {
    let comparison = Comparison::new(
        Comparison::COVERAGE,
        gap.subject.clone(),
        "tried",
        "not tried".to_owned(),
        Outcome::Unsure,
    );
    Comparison { details: vec![gap.reason.clone()], ..comparison }
}

/// Sums up one side's comparisons. Without any, the side is untested.
pub(super) fn judgement(checks: Vec<Comparison>) -> Judgement {
    Judgement {
        // The check stands in no file, which a line of 0 says.
        block: CheckBlock { role: Role::Expect, name: None, line: 0 },
        outcome: checks.iter().map(|check| check.outcome).max().unwrap_or(Outcome::Untested),
        checks,
    }
}
