//! Tells the objects that go only because something is not known while planning from those that must go.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::Plan;
use tfprobe_model::{ActionSummary, Address};
use tfprobe_results::{Effect, Explained, Hop, paths_overlap};

/// Whether a data source whose read is put off would be asked what it was asked before.
fn asks_the_same(plan: &Plan, hop: &Hop) -> bool {
    let Ok(address) = hop.address.parse::<Address>() else { return false };
    let entry = plan.resource_changes.iter().find(|it| it.address == address);
    entry.zip(plan.earlier_reads.get(&address)).is_some_and(|(entry, earlier)| {
        let mut arguments = entry
            .change
            .after
            .children()
            .filter(|(_, value)| !value.has_unknown() && !value.is_null());
        arguments.all(|(step, now)| {
            earlier.child(&step).is_none_or(|before| before.has_same_content(now))
        })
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

/// A replaced object to which each chain has a weak point.
struct Candidate<'a> {
    address: &'a Address,
    remedy: &'a str,
    /// The replaced objects that those chains pass after their weak points.
    passes: Vec<&'a str>,
}

impl<'a> Candidate<'a> {
    fn of(plan: &Plan, victim: &'a Explained) -> Option<Self> {
        let chains = Vec::from_iter(victim.chains.iter().map(|it| it.hops()));
        let ends = Vec::from_iter(chains.iter().filter_map(|it| it.last()?.attribute.as_deref()));
        // An attribute that forces the replacement, and at which no chain ends, may really change.
        if !victim.forced_by.iter().all(|path| ends.iter().any(|end| paths_overlap(end, path))) {
            return None;
        }
        let points =
            chains.iter().map(|hops| weak_point(plan, hops)).collect::<Option<Vec<_>>>()?;
        let &(_, remedy) = points.first()?;
        let passed = chains.iter().zip(&points).flat_map(|(hops, (at, _))| &hops[*at..]).copied();
        let replaced = passed.filter(|hop| hop.action == Some(ActionSummary::Replace));
        let passes = replaced.map(|hop| hop.address.as_str()).collect();
        Some(Self { address: &victim.address, remedy, passes })
    }
}

/// The objects that are replaced only because a value is unknown, each with the remedy. Every chain
/// to such an object has a weak point, after which it passes nothing that must go.
pub fn avoidable(plan: &Plan, why: &[Explained]) -> BTreeMap<Address, String> {
    let replaced = why.iter().filter(|explained| explained.action == ActionSummary::Replace);
    let mut candidates = Vec::from_iter(replaced.filter_map(|victim| Candidate::of(plan, victim)));
    loop {
        let addresses = BTreeSet::from_iter(candidates.iter().map(|it| it.address.to_string()));
        let count = candidates.len();
        candidates.retain(|it| it.passes.iter().all(|passed| addresses.contains(*passed)));
        if candidates.len() == count {
            return candidates
                .iter()
                .map(|candidate| (candidate.address.clone(), candidate.remedy.to_owned()))
                .collect();
        }
    }
}
