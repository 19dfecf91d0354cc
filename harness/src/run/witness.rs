//! The two witnesses: what the plan said, against the calls that the stub really got.

use tfprobe_model::Action;
use tfprobe_model::state::{StateFile, StoredInstance};
use tfprobe_provider_stub::Call;

use super::calls::operation;
use super::observed_plan::{ObservedObject, ObservedPlan};
use crate::error::{Error, Result};
use crate::providers::{ProviderTable, Serving};
use crate::results::{Operation, Phase};

/// Compares them after a successful apply. An update that the engine skipped because nothing
/// differed is marked as elided; any other mismatch is an error.
pub(super) fn compare(
    plan: &mut ObservedPlan,
    journal: &[(Phase, Call)],
    after: &StateFile,
    table: &ProviderTable,
) -> Result<()> {
    let disagree = |detail: String| {
        Err(Error::new(format!("the plan and the stub's journal disagree: {detail}")))
    };
    let mut writes: Vec<_> =
        journal.iter().map(|(_, call)| call).filter(|call| operation(call).writes()).collect();
    let instances = after.current();
    let mut deferred_reads = 0;

    for object in plan
        .objects
        .iter_mut()
        .filter(|object| table.serving(object.provider.as_ref()) == Serving::Stub)
    {
        let old_id = object.old_id().map(str::to_owned);
        let (change, before) = (&mut object.change, &object.before);
        let is_unchanged =
            |it: &&StoredInstance| it.attributes_shaped_like(before).has_same_content(before);
        let now = instances.get(&change.address).filter(|_| !change.deposed);
        let old = |operation| (operation, old_id.as_deref());
        let create = (Operation::Create, now.and_then(|instance| instance.id()));
        let planned = match change.action {
            Action::NoOp | Action::Forget | Action::Read => vec![],
            Action::Create | Action::CreateForget => vec![create],
            Action::Update => vec![old(Operation::Update)],
            Action::Delete => vec![old(Operation::Delete)],
            Action::DeleteCreate => vec![old(Operation::Delete), create],
            Action::CreateDelete => vec![create, old(Operation::Delete)],
        };
        deferred_reads += usize::from(change.action == Action::Read);

        let mut previous: Option<&Call> = None;
        for (wanted, id) in planned {
            let made = writes.iter().position(|call| {
                operation(call) == wanted && Some(call.id.as_str()) == id && call.succeeded
            });
            match made.map(|index| writes.swap_remove(index)) {
                Some(call) if previous.is_some_and(|first| first.finished > call.started) => {
                    return disagree(format!(
                        "{} was planned as {}, but the calls came in the other order",
                        change.address, change.action
                    ));
                }
                Some(call) => previous = Some(call),
                None if wanted == Operation::Update
                    && now.is_some_and(is_unchanged)
                    && change.differences.is_empty() =>
                {
                    change.elided = true;
                }
                None => {
                    return disagree(format!(
                        "{} was planned as {}, but the stub got no {wanted} for it",
                        change.address, change.action
                    ));
                }
            }
        }
    }

    if let Some(call) = writes.first() {
        let is_it = |object: &&ObservedObject| object.old_id() == Some(&call.id);
        let name = plan
            .objects
            .iter()
            .find(is_it)
            .map_or(call.id.clone(), |object| object.change.address.to_string());
        return disagree(format!(
            "the stub got a {} for {name}, which the plan does not have",
            operation(call)
        ));
    }
    let reads = journal
        .iter()
        .filter(|(phase, call)| *phase == Phase::Apply && call.is_data_source)
        .count();
    if reads != deferred_reads {
        return disagree(format!(
            "the plan defers {deferred_reads} reads of stub_lookup, but the apply made {reads}"
        ));
    }
    Ok(())
}
