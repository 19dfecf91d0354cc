//! What is said of a root cause, of a hop, and of a number of objects.

use std::collections::BTreeMap;

use tfprobe_model::ActionSummary;
use tfprobe_results::{Cause, Effect, Hop};

use super::labels::label;

/// Such as `2 to replace, 1 to delete`.
pub fn counts(actions: impl IntoIterator<Item = ActionSummary>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    actions.into_iter().for_each(|action| *counts.entry(action).or_default() += 1);
    let count = |(action, count): (&ActionSummary, &usize)| match action {
        ActionSummary::NoOp => format!("{count} left alone"),
        ActionSummary::Unplanned => format!("{count} not planned"),
        _ => format!("{count} to {action}"),
    };
    Vec::from_iter(counts.iter().rev().map(count)).join(", ")
}

/// The root cause as a sentence, if it lies outside the object at which the chain starts.
pub(super) fn shared_cause(root: &Hop) -> Option<String> {
    if root.root_cause.is_some() {
        return root.root_cause.clone();
    }
    match (root.cause?, &root.origins[..]) {
        (Cause::DestroyPlan, _) => Some("The plan destroys everything".to_owned()),
        (_, []) => None,
        (Cause::ChangedArgument | Cause::ShiftedKey | Cause::NewKey | Cause::RemovedKey, all) => {
            Some(match all {
                [only] => format!("{only} changed, or what uses it was edited"),
                _ => format!("One of {} changed, or what uses them was edited", all.join(", ")),
            })
        }
        _ => None,
    }
}

/// The root cause that lies in these instances of one block.
pub(super) fn own_cause(roots: &[&Hop]) -> String {
    let what = match roots.first().and_then(|root| root.cause).unwrap_or(Cause::Untraced) {
        Cause::Tainted => "is tainted",
        Cause::ReplaceFlag => "was named in -replace",
        Cause::Drift => "changed outside the engine",
        Cause::ChangedArgument => "has a changed argument",
        Cause::ChangedRead => "reads another value",
        Cause::NewBlock => "is new",
        Cause::NewKey => "is a new key",
        Cause::ShiftedKey => "gets another index's value",
        Cause::RemovedKey => "is a key that is gone",
        Cause::RemovedBlock => "was removed",
        Cause::Enabled => "is switched on",
        Cause::Disabled => "is switched off",
        Cause::Imported => "is imported with other values than its block has",
        Cause::ProviderUpgrade => "is read another way by its provider",
        Cause::BlockedMove => "could not be moved",
        Cause::InvalidRepetition => "has a count or for_each that the engine refuses",
        Cause::AlwaysUnknown => "is unknown in every plan",
        Cause::Deposed => "is deposed",
        Cause::DestroyPlan => "is destroyed with everything else",
        Cause::CreateBeforeDestroy => "has create_before_destroy",
        Cause::Untraced => "has no cause that can be traced",
    };
    let each = if roots.iter().all(|it| it.address == roots[0].address) { "" } else { "Each of " };
    format!("{each}{} {what}", label(roots.iter().map(|root| root.address.as_str())))
}

/// Such as `tags` for `tags.Name`.
pub(super) fn argument_of(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// What all these hops of one block have in common, such as `force_value is only unknown (via id)`.
/// Where their values differ, the first one's stand as an example.
pub(super) fn describe(hops: &[&Hop]) -> String {
    let Some(hop) = hops.first() else { return String::new() };
    let attribute = match hop.attribute.as_deref() {
        Some(path) if hops.iter().all(|it| it.attribute == hop.attribute) => path,
        Some(path) if hop.action.is_some() => argument_of(path),
        _ => "",
    };
    let values = hop.values.as_ref().filter(|_| hop.difference.is_none());
    let is_alike = hops.iter().all(|it| it.values == hop.values);
    let others = if is_alike { "" } else { ", for one" };
    let is_named = !attribute.is_empty();
    let keys = if hops.len() == 1 { "this key" } else { "these keys" };
    let state = match (values, hop.effect, hop.cause) {
        (Some([old, new]), _, Some(Cause::Drift)) => format!("drifted from {old} to {new}{others}"),
        (None, _, Some(Cause::Drift)) if is_named => "drifted".to_owned(),
        (Some([old, new]), ..) => format!("changes: {old} → {new}{others}"),
        (_, _, Some(Cause::NewKey)) if is_named => format!("gains {keys}"),
        (_, _, Some(Cause::RemovedKey)) if is_named => format!("loses {keys}"),
        (_, Some(Effect::Unknown), _) if attribute == "depends_on" => "defers the read".to_owned(),
        (_, Some(Effect::Unknown), _) => "is only unknown".to_owned(),
        (_, Some(Effect::Changed), _) => "changes".to_owned(),
        _ if attribute.ends_with("triggered_by") => "fires".to_owned(),
        _ => String::new(),
    };
    let reads = hop.reads.as_ref().filter(|_| hops.iter().all(|it| it.reads == hop.reads));
    let reads = reads.map(|reads| format!("(via {reads})")).unwrap_or_default();
    let words = [attribute, &state, &reads];
    Vec::from_iter(words.into_iter().filter(|it| !it.is_empty())).join(" ")
}
