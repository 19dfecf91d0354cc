//! What an upgrade does to a root's outputs, for the roots that read them.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address};
use tfprobe_results::{SetAside, Unsure};
use tfprobe_simulator::{Outputs, Publication};

/// `applied` are the outputs after the rehearsal, if it succeeded. Without them, each output that the
/// plan changes may have any value.
pub(super) fn publish(
    before: Outputs,
    applied: Option<Outputs>,
    plan: &Plan,
    set_aside: &[SetAside],
    unsure: &[Unsure],
) -> Publication {
    let is_apart =
        |name: &str| set_aside.iter().any(|aside| aside.address == Address::of_output(name));
    let changes = plan
        .output_changes
        .iter()
        .filter(|(name, change)| change.action != Action::NoOp && !is_apart(name));
    let planned =
        BTreeMap::from_iter(changes.map(|(name, change)| (name.clone(), change.after.clone())));
    let is_doubted = |name: &&String| {
        applied.is_none() && planned.contains_key(*name)
            || unsure.iter().any(|doubt| doubt.address == Address::of_output(name))
    };
    let doubted = BTreeSet::from_iter(plan.output_changes.keys().filter(is_doubted).cloned());
    let after = applied.unwrap_or_else(|| before.clone());
    Publication::of_change(before, after, &planned, &doubted)
}
