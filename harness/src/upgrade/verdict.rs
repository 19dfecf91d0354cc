//! The verdict on an upgrade: nothing is destroyed and no output changes, except what is allowed.
//! It rests on the engine's plan alone.

use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, ActionSummary, Address};

use super::allowed::Allowed;
use crate::error::{Context, Result};
use crate::results::{CheckBlock, Comparison, Judgement, Outcome, Role};

/// An object that is replaced or deleted, or a root output that changes or goes.
pub(super) struct Loss {
    pub address: Address,
    pub action: ActionSummary,
}

/// Ordered by address.
pub(super) fn losses(plan: &Plan) -> Result<Vec<Loss>> {
    let mut found = Vec::new();
    for entry in plan.resource_changes.iter().filter(|it| it.address.is_managed()) {
        let action = entry.change.action.into();
        if matches!(action, ActionSummary::Replace | ActionSummary::Delete) {
            found.push(Loss { address: entry.address.clone(), action });
        }
    }
    for (name, change) in &plan.output_changes {
        if matches!(change.action, Action::Update | Action::Delete) {
            let address = format!("output.{name}").parse().context("the plan has a bad output")?;
            found.push(Loss { address, action: change.action.into() });
        }
    }
    found.sort_by(|a, b| a.address.cmp(&b.address));
    Ok(found)
}

/// `losses` is `None` if there is no plan.
pub(super) fn judge_losses(losses: Option<&[Loss]>, allowed: &[Allowed]) -> Judgement {
    let comparison = |subject: String, observed: String, outcome| Comparison {
        check: "upgrade".to_owned(),
        subject,
        expected: "kept".to_owned(),
        observed,
        outcome,
        details: Vec::new(),
    };
    let compare = |Loss { address, action }: &Loss| {
        if allowed.iter().any(|entry| entry.covers(address)) {
            comparison(address.to_string(), format!("{action} (allowed)"), Outcome::Held)
        } else {
            comparison(address.to_string(), action.to_string(), Outcome::Broken)
        }
    };
    let checks = match losses {
        None => Vec::new(),
        Some([]) => vec![comparison(String::new(), "kept".to_owned(), Outcome::Held)],
        Some(losses) => losses.iter().map(compare).collect(),
    };
    Judgement {
        // The check stands in no file, which a line of 0 says.
        block: CheckBlock { role: Role::Expect, name: None, line: 0 },
        outcome: checks.iter().map(|check| check.outcome).max().unwrap_or(Outcome::Untested),
        checks,
    }
}
