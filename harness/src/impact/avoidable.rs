//! Tells the objects that go only because something is not known while planning from those that must go.

use std::collections::BTreeMap;

use tfprobe_model::plan::Plan;
use tfprobe_model::{ActionSummary, Address};

use crate::results::{Effect, Explained, Hop};

/// Whether a data source whose read is put off would be asked what it was asked before.
fn asks_the_same(plan: &Plan, hop: &Hop) -> bool {
    let Ok(address) = hop.address.parse::<Address>() else { return false };
    let entry = plan.resource_changes.iter().find(|it| it.address == address);
    entry.zip(plan.earlier_reads.get(&address)).is_some_and(|(entry, earlier)| {
        let arguments =
            entry.change.after.children().filter(|it| !it.1.has_unknown() && !it.1.is_null());
        arguments
            .into_iter()
            .all(|(step, now)| earlier.child(&step).is_none_or(|it| it.has_same_content(now)))
    })
}

/// The place in a chain at which a value becomes unknown although nothing is replaced, and the remedy.
fn weak_point<'a>(plan: &Plan, hops: &[&'a Hop]) -> Option<(usize, &'a str)> {
    hops.iter().enumerate().rev().find_map(|(at, hop)| {
        let remedy = hop.notes.iter().find_map(|it| it.remedy.as_deref())?;
        let is_weak = match hop.action {
            Some(ActionSummary::Read) => asks_the_same(plan, hop),
            _ => hop.effect == Some(Effect::Unknown),
        };
        is_weak.then_some((at, remedy))
    })
}

/// Each such object, with the remedy. It is one only if every chain to it has a weak point, after which
/// nothing that must go is passed, and if those chains end at all the attributes that force it.
pub fn avoidable(plan: &Plan, why: &[Explained]) -> BTreeMap<Address, String> {
    let mut candidates = BTreeMap::new();
    for victim in why.iter().filter(|it| it.action == ActionSummary::Replace) {
        let chains = Vec::from_iter(victim.chains.iter().map(|it| it.hops()));
        let is_an_end = |forcing: &String| {
            let mut ends = chains.iter().filter_map(|it| it.last()?.attribute.as_deref());
            ends.any(|end| end.starts_with(forcing.as_str()) || forcing.starts_with(end))
        };
        let points = chains.iter().map(|hops| weak_point(plan, hops)).collect::<Option<Vec<_>>>();
        let Some(points) = points.filter(|it| !it.is_empty()) else { continue };
        let passed = chains.iter().zip(&points).flat_map(|(hops, point)| &hops[point.0..]);
        let passed = passed
            .filter(|it| it.action == Some(ActionSummary::Replace))
            .map(|it| it.address.as_str());
        // One attribute that depends on the unknown is enough to replace it, but may hide another.
        if victim.forced_by.iter().all(is_an_end) {
            candidates
                .insert(victim.address.to_string(), (victim, points[0].1, Vec::from_iter(passed)));
        }
    }
    loop {
        let doomed =
            candidates.iter().filter(|(_, it)| it.2.iter().any(|it| !candidates.contains_key(*it)));
        let doomed = Vec::from_iter(doomed.map(|it| it.0.clone()));
        if doomed.is_empty() {
            return candidates
                .into_values()
                .map(|it| (it.0.address.clone(), it.1.to_owned()))
                .collect();
        }
        doomed.iter().for_each(|address| drop(candidates.remove(address)));
    }
}
