//! `why --fail-on`: whether a plan does what it must not. The engine's plan decides that, and no
//! chain has a say.

mod allowed;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashSet};

use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, ActionSummary, Address};

pub use allowed::Allowed;
pub use text::*;

use tfprobe_results::Coverage;

/// The actions that can be forbidden.
pub const ACTIONS: [ActionSummary; 6] = {
    use ActionSummary::{Create, Delete, Forget, Read, Replace, Update};
    [Replace, Delete, Forget, Update, Create, Read]
};

pub struct Gate<'a> {
    pub actions: &'a [ActionSummary],
    pub allowed: &'a [Allowed],
}

/// An object with a forbidden action.
pub struct Offender {
    pub address: Address,
    pub action: ActionSummary,
    pub is_deposed: bool,
}

/// Why a plan does not show all that the configuration would do.
#[derive(Debug, PartialEq, Eq)]
pub enum Incomplete {
    Failed,
    Partial,
    /// It has no instance of this resource, which has neither `count` nor `for_each`. Only the
    /// source tells whether OpenTofu's `enabled` accounts for that.
    Lacks(String),
}

pub struct GateVerdict {
    pub actions: Vec<ActionSummary>,
    pub offenders: Vec<Offender>,
    /// How many more objects would be offenders if they were not allowed.
    pub allowed: usize,
    /// The positions of the entries of the allow-list that cover one of those.
    pub used_allowances: BTreeSet<usize>,
    pub incomplete: Option<Incomplete>,
}

impl GateVerdict {
    pub fn passes(&self) -> bool {
        self.offenders.is_empty() && self.incomplete.is_none()
    }
}

impl Gate<'_> {
    fn forbidden_action(&self, entry: &ResourceChange) -> Option<ActionSummary> {
        let action = entry.change.action;
        let also = (action == Action::CreateForget).then_some(ActionSummary::Forget);
        // To drop a data source from the state destroys nothing.
        let counts = entry.address.is_managed() || action == Action::Read;
        [action.into()].into_iter().chain(also).find(|it| counts && self.actions.contains(it))
    }

    pub fn judge(&self, plan: &Plan, incomplete: Option<Incomplete>) -> GateVerdict {
        let (offenders, allowed, used_allowances) = Default::default();
        let actions = self.actions.to_vec();
        let mut verdict = GateVerdict { actions, offenders, allowed, used_allowances, incomplete };
        for entry in &plan.resource_changes {
            let Some(action) = self.forbidden_action(entry) else { continue };
            let covers = |at: &usize| self.allowed[*at].covers(&entry.address);
            let covering = Vec::from_iter((0..self.allowed.len()).filter(covers));
            if covering.is_empty() {
                let (address, is_deposed) = (entry.address.clone(), entry.deposed.is_some());
                verdict.offenders.push(Offender { address, action, is_deposed });
            } else {
                verdict.allowed += 1;
                verdict.used_allowances.extend(covering);
            }
        }
        verdict.offenders.sort_by(|a, b| a.address.cmp(&b.address));
        verdict
    }
}

/// Only Terraform from 1.8 on says whether a plan is complete. In other plans a resource may have no
/// instance because the engine passed over it, or because it should have none. Only then is
/// `by_source` asked, which gives `None` if there is no source.
pub fn incompleteness(
    plan: &Plan,
    by_source: impl FnOnce() -> Option<Coverage>,
) -> Option<Incomplete> {
    let planned: HashSet<_> = plan.resource_changes.iter().map(|it| &it.address).collect();
    let mut stored = plan.prior_state.resources().map(|it| &it.address);
    if plan.errored {
        return Some(Incomplete::Failed);
    }
    if plan.complete == Some(false) || stored.any(|it| it.is_managed() && !planned.contains(it)) {
        return Some(Incomplete::Partial);
    }
    let planned: HashSet<_> = planned.iter().map(|it| it.without_keys().to_string()).collect();
    let blocks = plan.declared_blocks();
    let absent =
        blocks.iter().filter(|(name, it)| it["mode"] == "managed" && !planned.contains(*name));
    let absent = Vec::from_iter(absent.map(|(name, _)| name));
    // A plan that destroys everything passes over what is not there.
    let destroys_all = plan.resource_changes.iter().any(|it| {
        it.change.action == Action::Delete
            && it.reason.is_none()
            && it.deposed.is_none()
            && it.address.is_managed()
    });
    if plan.complete.is_some() || absent.is_empty() || destroys_all {
        return None;
    }
    let is_repeated = |name: &str| {
        let repeats = |key| blocks.get(name).is_some_and(|block| block.get(key).is_some());
        repeats("count_expression") || repeats("for_each_expression")
    };
    let has_one_instance = |name: &&String| {
        !is_repeated(name) && !name.match_indices('.').any(|(end, _)| is_repeated(&name[..end]))
    };
    match by_source() {
        Some(coverage) => (coverage != Coverage::Complete).then_some(Incomplete::Partial),
        None => absent.into_iter().find(has_one_instance).cloned().map(Incomplete::Lacks),
    }
}
