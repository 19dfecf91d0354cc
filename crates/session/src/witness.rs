//! The two witnesses: what the plan said, against the calls that the providers really got.

use std::collections::BTreeMap;

use tfprobe_model::state::{StateFile, StoredInstance};
use tfprobe_model::{Action, Address};
use tfprobe_plugin::Call;
use tfprobe_results::{Operation, Phase, writes_of};
use tfprobe_system::error::{Error, Result};

use crate::calls::{CallLog, has_id, operation};
use crate::observed_plan::{ObservedObject, ObservedPlan};
use crate::providers::{ProviderTable, Serving};

/// Whether the stub's journal names the object by an id. A declared type need not have one.
fn goes_by_id(
    object: &ObservedObject,
    now: Option<&StoredInstance>,
    table: &ProviderTable,
) -> bool {
    table.serving(object.provider.as_ref()) == Serving::Stub
        && (!object.change.address.is_managed()
            || has_id(&object.before)
            || now.is_some_and(|it| has_id(&it.attributes)))
}

/// Compares them for the stub's objects, after a successful apply. An update that the engine skipped because nothing
/// differed is marked as elided; any other mismatch is an error.
pub fn compare(
    plan: &mut ObservedPlan,
    journal: &[(Phase, Call)],
    after: &StateFile,
    table: &ProviderTable,
) -> Result<()> {
    let disagree = |detail: String| {
        Err(Error::new(format!("the plan and the stub's journal disagree: {detail}")))
    };
    let mut writes: Vec<_> = journal
        .iter()
        .map(|(_, call)| call)
        .filter(|call| operation(call.operation).writes())
        .collect();
    let instances = after.current();
    let mut deferred_reads = 0;

    for object in &mut plan.objects {
        if !goes_by_id(object, instances.get(&object.change.address).copied(), table) {
            continue;
        }
        let old_id = object.old_id().map(str::to_owned);
        let (change, before) = (&mut object.change, &object.before);
        let is_unchanged =
            |it: &&StoredInstance| it.attributes_shaped_like(before).has_same_content(before);
        let now = instances.get(&change.address).filter(|_| !change.deposed);
        let planned = writes_of(change.action).iter().map(|&wanted| match wanted {
            Operation::Create => (wanted, now.and_then(|instance| instance.id())),
            _ => (wanted, old_id.as_deref()),
        });
        deferred_reads += usize::from(change.action == Action::Read);

        let mut previous: Option<&Call> = None;
        for (wanted, id) in planned {
            let made = writes.iter().position(|call| {
                operation(call.operation) == wanted
                    && call.type_name == change.address.type_name()
                    && Some(call.id.as_str()) == id
                    && call.succeeded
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
            operation(call.operation)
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

/// Compares them for every other object. A call cannot always be given to one object, so the calls
/// of each kind are counted for each type. `is_alone` is false if the apply may have run another
/// engine, as a provisioner can, whose calls would be in the journal too.
pub fn compare_unnamed(
    plan: &mut ObservedPlan,
    log: &CallLog,
    after: &StateFile,
    table: &ProviderTable,
    is_alone: bool,
) -> Result<()> {
    let disagree =
        |detail: String| Err(Error::new(format!("the plan and the journal disagree: {detail}")));
    let (calls, instances) = (log.calls(), after.current());
    let mut spans = BTreeMap::<(&Address, Operation), Vec<(u64, u64)>>::new();
    for call in calls.iter().filter(|call| call.phase == Phase::Apply) {
        spans.entry((&call.address, call.operation)).or_default().push((call.start, call.end));
    }
    // For each type and kind of call: the objects that are planned to get one, and the calls made.
    let mut tally = BTreeMap::<(String, Operation), (Vec<Address>, usize)>::new();
    for (_, call) in log.unnamed.iter().filter(|it| it.0 == Phase::Apply && it.1.succeeded) {
        if operation(call.operation).writes() {
            tally.entry((call.type_name.clone(), operation(call.operation))).or_default().1 += 1;
        }
    }

    for object in plan.objects.iter_mut().filter(|it| it.change.address.is_managed()) {
        let now = instances.get(&object.change.address).copied();
        if goes_by_id(object, now, table) {
            continue;
        }
        let is_journalled = table.serving(object.provider.as_ref()).is_journalled();
        let is_only_marked = !object.after.has_unknown()
            && object.after.unmarked_deeply().has_same_content(&object.before.unmarked_deeply());
        let change = &mut object.change;
        let (address, writes) = (&change.address, writes_of(change.action));
        let spans_of = |wanted| spans.get(&(address, wanted)).map_or(&[][..], Vec::as_slice);
        // The engine plans each object again before it applies it, and may then find nothing to
        // do. It also reports an update that only changes marks, for which it makes no call.
        change.elided = change.action == Action::Update
            && !object.provider.as_ref().is_some_and(|it| it.is_built_in())
            && (spans_of(Operation::Update).is_empty() || is_only_marked && !is_journalled);
        if !is_journalled || change.elided {
            continue;
        }
        for &wanted in writes {
            let key = (address.type_name().to_owned(), wanted);
            tally.entry(key).or_default().0.push(address.clone());
        }
        if let [first, second] = writes
            && let ([(start, _)], [(_, end)]) = (spans_of(*first), spans_of(*second))
            && end < start
        {
            let action = change.action;
            return disagree(format!(
                "{address} was planned as {action}, but the calls came in the other order"
            ));
        }
    }

    for ((type_name, wanted), (planned, made)) in tally {
        // An update that may be either of two twins' was not marked as elided for either.
        if made < planned.len() && wanted != Operation::Update || made > planned.len() && is_alone {
            let lacking = planned.iter().find(|it| !spans.contains_key(&(*it, wanted)));
            return disagree(format!(
                "the plan has {} for {type_name}, but its provider got {made}{}",
                tfprobe_system::progress::plural(planned.len(), &wanted.to_string()),
                lacking.map(|address| format!("; none was for {address}")).unwrap_or_default()
            ));
        }
    }
    Ok(())
}
