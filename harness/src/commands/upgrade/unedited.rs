//! Keeps what the old side changes by itself apart from what the edits do.
//!
//! From the user's state that is pending work. After a simulated apply it is an object that never plans
//! empty, as one with `timestamp()` does, or one that the simulation has got wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfprobe_analysis::Account;
use tfprobe_model::plan::{Change, Plan};
use tfprobe_model::{Action, Address, AttributePath, PathStep, Value};
use tfprobe_results::{Chain, Explained, SetAside, Unsure};

/// A plan of the old side from its own state.
pub(super) struct Unedited {
    pub plan: Arc<Plan>,
    /// Whether the state is the user's, so that the plan is what a real one would be.
    pub is_pending: bool,
}

/// The objects and outputs that the new side changes as the old one does.
#[derive(Default)]
pub(super) struct Shared {
    pub set_aside: Vec<SetAside>,
    /// Those that an edit reaches too, and of which the plan cannot tell what the edit alone does.
    pub unsure: Vec<Unsure>,
}

fn changes(plan: &Plan) -> BTreeMap<Address, &Change> {
    let objects = plan.resource_changes.iter();
    let objects = objects.filter(|entry| entry.address.is_managed() && entry.deposed.is_none());
    let objects = objects.map(|entry| (entry.address.clone(), &entry.change));
    let outputs =
        plan.output_changes.iter().map(|(name, change)| (Address::of_output(name), change));
    objects.chain(outputs).filter(|(_, change)| change.action != Action::NoOp).collect()
}

fn changed_attributes(change: &Change) -> Vec<PathStep> {
    let differs = |(step, after): &(_, &Value)| {
        !change
            .before
            .at(std::slice::from_ref(step))
            .is_some_and(|before| before.has_same_content(after))
    };
    change.after.children().filter(differs).map(|(step, _)| step).collect()
}

impl Unedited {
    pub fn destroys_anything(&self) -> bool {
        self.plan.resource_changes.iter().any(|entry| entry.change.action.destroys())
    }

    /// Whether the object changes again after any apply.
    pub fn is_restless(&self, address: &Address) -> bool {
        let mut entries = self.plan.resource_changes.iter();
        !self.is_pending
            && entries.any(|entry| entry.address == *address && entry.change.action != Action::NoOp)
    }

    /// `why` explains the losses of `plan`, and `account` is that of its edits.
    pub fn shared_with(&self, plan: &Plan, why: &[Explained], account: Option<&Account>) -> Shared {
        let mut shared = Shared::default();
        let (old_changes, new_changes) = (changes(&self.plan), changes(plan));
        if old_changes.is_empty() {
            return shared;
        }
        let mut edited = BTreeSet::new();
        if let Some(account) = account {
            edited.extend(
                account.surely_changed.iter().chain(account.open.iter().map(|edit| &edit.address)),
            );
        }
        let has_edit = |explained: &&Explained| {
            explained.chains.iter().flat_map(Chain::backwards).any(|hop| !hop.edits.is_empty())
        };
        edited.extend(why.iter().filter(has_edit).map(|explained| &explained.address));

        for (address, old) in old_changes {
            let new = new_changes.get(&address).filter(|new| new.action == old.action);
            let Some(new) = new else { continue };
            let is_reached = edited.contains(&address)
                || match self.is_pending {
                    true => !new.after.has_same_content(&old.after),
                    // The values of an object that never plans empty may differ each time, so only
                    // the names of its changed attributes are compared.
                    false => {
                        !address.is_output() && changed_attributes(new) != changed_attributes(old)
                    }
                };
            let is_a_loss = old.action.destroys() || address.is_output();
            let what = format!("{} even without an edit", participle(old.action));
            if !is_reached || self.is_pending && is_forced_alike(old, new) {
                let reason = if self.is_pending { "pending".to_owned() } else { what };
                shared.set_aside.push(SetAside { address, reason });
            } else if !self.is_pending && (is_a_loss || old.action == Action::Create) {
                let reason =
                    format!("it is {what}, so the plan cannot show what the edit does to it");
                shared.unsure.push(Unsure { address, reason, follows: None, stays: false });
            }
        }
        shared
    }
}

/// Whether both plans replace the object for the same known values.
fn is_forced_alike(old: &Change, new: &Change) -> bool {
    let is_alike = |path: &AttributePath| {
        let both = old.after.at(&path.0).zip(new.after.at(&path.0));
        both.is_some_and(|(old, new)| !new.has_unknown() && old.has_same_content(new))
    };
    old.action.destroys()
        && old.replace_paths == new.replace_paths
        && new.replace_paths.iter().all(is_alike)
}

fn participle(action: Action) -> &'static str {
    match action {
        Action::Create => "created again",
        Action::Delete => "deleted",
        _ if action.destroys() => "replaced",
        _ => "changed",
    }
}
