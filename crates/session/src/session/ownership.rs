//! Tells the objects that a session created from those that it only imported, which teardown must spare.

use std::collections::BTreeSet;

use tfprobe_model::state::{StateFile, StoredInstance};
use tfprobe_model::{Action, ActionSummary, Address, Value};
use tfprobe_results::{ObservedChange, Operation};
use tfprobe_system::error::{Error, Result};

use crate::engine::{CommandOutput, StateCommand};
use crate::observed_plan::ObservedPlan;

/// Follows imported objects through moves and replacements. In doubt, an object counts as imported.
#[derive(Clone, Default)]
pub(super) struct Ownership {
    imported: BTreeSet<Address>,
    /// The identities of imported objects, which find them even after a move that we did not see.
    adopted: BTreeSet<(String, String)>,
    created: BTreeSet<(String, String)>,
    /// The objects that the caller has tainted, and so has asked to have replaced.
    tainted: BTreeSet<Address>,
    /// The real objects that teardown could only forget.
    pub forgotten: BTreeSet<Address>,
    /// A provisioner can have made something real for any resource.
    pub has_provisioners: bool,
    /// The engine or a provider died in mid-apply, so the state may lack something that exists.
    pub is_incomplete: bool,
}

impl Ownership {
    pub fn before_state_command(&mut self, command: &StateCommand) {
        match command {
            StateCommand::Import(address, _) => drop(self.imported.insert(address.clone())),
            StateCommand::Move(from, to) => self.follow(from, to),
            StateCommand::Taint(address) => drop(self.tainted.insert(address.clone())),
            StateCommand::Untaint(address) => drop(self.tainted.remove(address)),
            _ => {}
        }
    }

    fn follow(&mut self, from: &Address, to: &Address) {
        let moved: Vec<_> =
            self.imported.iter().filter_map(|address| address.moved(from, to)).collect();
        self.imported.extend(moved);
    }

    pub fn note_identities(&mut self, state: &StateFile) {
        let imported =
            state.instances.iter().filter(|instance| self.imported.contains(&instance.address));
        self.adopted.extend(imported.filter_map(identity));
    }

    /// Refuses a plan that destroys an object from outside the session, unless the caller has tainted
    /// it or agrees.
    pub fn check_spares_imports(
        &self,
        plan: &ObservedPlan,
        state: &StateFile,
        may_destroy: &dyn Fn(&Address, Action) -> bool,
    ) -> Result<()> {
        let not_ours = self.not_ours(state);
        for object in plan.objects.iter().filter(|object| object.change.action.destroys()) {
            let ObservedChange { address, action, imported, moved_from, .. } = &object.change;
            let identity = identity_in(address.type_name(), &object.before);
            let is_arriving = *imported && !identity.is_some_and(|it| self.created.contains(&it));
            let is_foreign =
                is_arriving || not_ours.contains(moved_from.as_ref().unwrap_or(address));
            if is_foreign && !self.tainted.contains(address) && !may_destroy(address, *action) {
                let verb = ActionSummary::from(*action);
                return Err(Error::new(format!(
                "the plan would {verb} {address}, which was imported from outside the case, so it was not applied"
            )).help(format!(
                "to see the plan only, write `command = \"plan\"`; if the object may go, name it in the step's `replace`, or expect its {verb} in `actions`"
            )));
            }
        }
        Ok(())
    }

    pub fn before_apply(&mut self, plan: &ObservedPlan) {
        let moved =
            plan.moves.iter().filter(|(from, _)| self.imported.contains(from)).map(|(_, to)| to);
        let imported =
            plan.objects.iter().filter(|it| it.change.imported).map(|it| &it.change.address);
        let arriving: Vec<_> = moved.chain(imported).cloned().collect();
        self.imported.extend(arriving);
    }

    pub fn after_apply(&mut self, applied: &CommandOutput, state: &StateFile) {
        let current = state.current();
        for event in applied
            .events
            .iter()
            .filter(|event| event.operation == Operation::Create && event.succeeded)
        {
            self.created
                .extend(current.get(&event.address).and_then(|instance| identity(instance)));
            if !state
                .instances
                .iter()
                .any(|instance| instance.deposed && instance.address == event.address)
            {
                self.imported.remove(&event.address);
            }
        }
    }

    pub fn note_created(&mut self, type_name: &str, state: &Value) {
        self.created.extend(identity_in(type_name, state));
    }

    /// The imported objects, less those that the session itself created, forgot and imported again.
    pub fn not_ours(&self, state: &StateFile) -> BTreeSet<Address> {
        let is_adopted = |instance: &StoredInstance| {
            identity(instance).is_some_and(|it| self.adopted.contains(&it))
        };
        let imported = state
            .instances
            .iter()
            .filter(|it| self.imported.contains(&it.address) || is_adopted(it));
        let foreign = imported
            .filter(|instance| !identity(instance).is_some_and(|it| self.created.contains(&it)));
        foreign.map(|instance| instance.address.clone()).collect()
    }
}

/// What tells this object from any other, whichever address it has.
fn identity(instance: &StoredInstance) -> Option<(String, String)> {
    identity_in(instance.address.type_name(), &instance.attributes)
}

fn identity_in(type_name: &str, attributes: &Value) -> Option<(String, String)> {
    let id = ["uid", "id"].into_iter().find_map(|name| attributes.get(name)?.as_str())?;
    Some((type_name.to_owned(), id.to_owned()))
}
