//! `why --fail-on`: whether a plan does what it must not. The engine's plan and its hazards decide
//! that, and no chain has a say.

mod allowed;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashSet};

use tfprobe_analysis::{Hazard, HazardKind};
use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, ActionSummary, Address, Word};

pub use allowed::Allowed;
pub use text::*;

use tfprobe_results::Coverage;

use crate::cli::exit::Exit;

/// A word of `--fail-on`.
#[derive(Clone, Copy, PartialEq)]
pub enum Forbidden {
    Action(ActionSummary),
    Hazard,
}

impl Forbidden {
    pub const ALL: [Self; 7] = {
        use ActionSummary::{Create, Delete, Forget, Read, Replace, Update};
        use Forbidden::{Action, Hazard};
        [
            Action(Replace),
            Action(Delete),
            Action(Forget),
            Action(Update),
            Action(Create),
            Action(Read),
            Hazard,
        ]
    };

    pub fn word(self) -> &'static str {
        match self {
            Self::Action(action) => action.word(),
            Self::Hazard => "hazard",
        }
    }
}

pub struct Gate<'a> {
    pub forbidden: &'a [Forbidden],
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
    /// It was made with an output that another plan changes.
    Stale(String),
    Failed,
    Partial,
    /// The plan has a cycle, so none of it would be done.
    Cycle,
    /// The plan has no instance of this resource, which has neither `count` nor `for_each`. Only
    /// the source tells whether OpenTofu's `enabled` accounts for that.
    Lacks(Address),
}

pub struct GateVerdict {
    pub forbidden: Vec<Forbidden>,
    pub offenders: Vec<Offender>,
    /// The hazards that are forbidden and not allowed.
    pub hazards: Vec<Hazard>,
    /// How many more objects would be offenders if they were not allowed.
    pub allowed: usize,
    /// The positions of the entries of the allow-list that cover one of those.
    pub used_allowances: BTreeSet<usize>,
    pub incomplete: Option<Incomplete>,
}

impl GateVerdict {
    pub fn finds_anything(&self) -> bool {
        !self.offenders.is_empty() || !self.hazards.is_empty()
    }

    pub fn exit(&self) -> Exit {
        match &self.incomplete {
            _ if self.finds_anything() => Exit::Failed,
            None => Exit::Held,
            Some(Incomplete::Stale(_)) => Exit::Unsure,
            Some(_) => Exit::Trouble,
        }
    }

    pub fn passes(&self) -> bool {
        !self.finds_anything() && self.incomplete.is_none()
    }

    /// Returns whether one of the entries lets something pass, and notes which do.
    fn is_let_pass(&mut self, entries: &[Allowed], lets_pass: impl Fn(&Allowed) -> bool) -> bool {
        let covering = Vec::from_iter((0..entries.len()).filter(|at| lets_pass(&entries[*at])));
        self.allowed += usize::from(!covering.is_empty());
        self.used_allowances.extend(&covering);
        !covering.is_empty()
    }
}

impl Gate<'_> {
    fn forbidden_action(&self, entry: &ResourceChange) -> Option<ActionSummary> {
        let action = entry.change.action;
        let also = (action == Action::CreateForget).then_some(ActionSummary::Forget);
        // To drop a data source from the state destroys nothing.
        let counts = entry.address.is_managed() || action == Action::Read;
        [action.into()]
            .into_iter()
            .chain(also)
            .find(|named| counts && self.forbidden.contains(&Forbidden::Action(*named)))
    }

    pub fn judge(
        &self,
        plan: &Plan,
        hazards: &[&Hazard],
        incomplete: Option<Incomplete>,
    ) -> GateVerdict {
        let has_cycle = hazards.iter().any(|hazard| hazard.kind == HazardKind::Cycle);
        let mut verdict = GateVerdict {
            forbidden: self.forbidden.to_vec(),
            offenders: Vec::new(),
            hazards: Vec::new(),
            allowed: 0,
            used_allowances: BTreeSet::new(),
            incomplete: has_cycle.then_some(Incomplete::Cycle).or(incomplete),
        };
        for entry in &plan.resource_changes {
            if let Some(action) = self.forbidden_action(entry)
                && !verdict.is_let_pass(self.allowed, |allowed| allowed.covers(&entry.address))
            {
                let (address, is_deposed) = (entry.address.clone(), entry.deposed.is_some());
                verdict.offenders.push(Offender { address, action, is_deposed });
            }
        }
        for hazard in hazards {
            if self.forbidden.contains(&Forbidden::Hazard)
                && !verdict.is_let_pass(self.allowed, |allowed| allowed.accepts(hazard))
            {
                verdict.hazards.push((*hazard).clone());
            }
        }
        verdict.offenders.sort_by(|a, b| a.address.cmp(&b.address));
        verdict
    }
}

/// Returns why a plan is incomplete, if it is. Only Terraform from 1.8 on says whether a plan is
/// complete. In other plans a resource may have no instance because the engine passed over it, or
/// because it should have none. Only then is `by_source` asked, which gives `None` if there is no
/// source.
pub fn incompleteness(
    plan: &Plan,
    by_source: impl FnOnce() -> Option<Coverage>,
) -> Option<Incomplete> {
    let planned: HashSet<_> = plan.resource_changes.iter().map(|entry| &entry.address).collect();
    let mut stored = plan.prior_state.resources().map(|resource| &resource.address);
    if plan.errored {
        return Some(Incomplete::Failed);
    }
    if plan.complete == Some(false)
        || stored.any(|address| address.is_managed() && !planned.contains(address))
    {
        return Some(Incomplete::Partial);
    }
    let planned: HashSet<_> = planned.into_iter().map(Address::without_keys).collect();
    let blocks = plan.configuration.bodies();
    let absent = Vec::from_iter(
        blocks.keys().filter(|block| block.is_managed() && !planned.contains(*block)),
    );
    // A plan that destroys everything passes over what is not there.
    let destroys_all = plan.resource_changes.iter().any(|entry| {
        entry.change.action == Action::Delete
            && entry.reason.is_none()
            && entry.deposed.is_none()
            && entry.address.is_managed()
    });
    if plan.complete.is_some() || absent.is_empty() || destroys_all {
        return None;
    }
    let is_repeated = |block: Address| blocks.get(&block).is_some_and(|body| body.is_repeated());
    let has_one_instance = |resource: &&Address| !resource.enclosing().any(is_repeated);
    match by_source() {
        Some(coverage) => (coverage != Coverage::Complete).then_some(Incomplete::Partial),
        None => absent.into_iter().find(has_one_instance).cloned().map(Incomplete::Lacks),
    }
}
