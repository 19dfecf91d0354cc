//! Guesses which deleted object each created one really is. Only a second plan can confirm that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::address::Address;
use crate::engine::{Entry, PlanDocument};
use crate::results::{Action, Move};

/// How many of the values planned for `new` are those of `old`, and how many are not.
fn likeness(old: &Json, new: &Json) -> (usize, usize) {
    let sum = |(a, b): (usize, usize), (c, d): (usize, usize)| (a + c, b + d);
    match new {
        Json::Null => (0, 0),
        Json::Object(fields) => {
            fields.iter().map(|(key, it)| likeness(&old[key], it)).fold((0, 0), sum)
        }
        Json::Array(items) => {
            items.iter().enumerate().map(|(at, it)| likeness(&old[at], it)).fold((0, 0), sum)
        }
        _ if old == new => (1, 0),
        _ => (0, 1),
    }
}

/// Pairs of a deleted and a created instance of one type, the most alike first, each used once.
pub fn likely_moves(plan: &PlanDocument) -> Vec<Move> {
    let with = |action| {
        let has_it = move |it: &&Entry| {
            it.deposed.is_none() && it.change.action().is_ok_and(|it| it == action)
        };
        plan.resource_changes.iter().filter(has_it)
    };
    let mut pairs = Vec::new();
    for old in with(Action::Delete).filter(|it| it.previous_address.is_none()) {
        for new in
            with(Action::Create).filter(|it| it.address.type_name() == old.address.type_name())
        {
            let (same, other) = likeness(&old.change.before, &new.change.after);
            let (from, to) = (&old.address, &new.address);
            let kinship =
                usize::from(from.name() == to.name()) + usize::from(from.keys().eq(to.keys()));
            pairs.extend((other <= same).then_some((
                (other, Reverse(same), Reverse(kinship)),
                from,
                to,
            )));
        }
    }
    pairs.sort();
    let mut used = BTreeSet::new();
    pairs.retain(|(_, from, to)| {
        !used.contains(from) && !used.contains(to) && used.insert(*from) && used.insert(*to)
    });
    let mut moves: Vec<_> = pairs
        .into_iter()
        .map(|(_, from, to)| Move { from: from.clone(), to: to.clone() })
        .collect();
    moves.sort_by(|a, b| a.from.cmp(&b.from));
    moves
}

/// The same moves in fewer blocks: one for a whole module or resource that is no longer in the
/// configuration, where that takes each of its objects to the right place.
pub fn summarise_moves(plan: &PlanDocument, moves: &[Move]) -> Vec<Move> {
    let targets: BTreeMap<&Address, &Address> = moves.iter().map(|it| (&it.from, &it.to)).collect();
    let managed = || plan.resource_changes.iter().map(|it| &it.address);
    let covers = |wide: &Move| {
        let mut inside = managed().filter(|it| wide.from.contains(it) && it.is_managed());
        let is_empty = |it: &Entry| !wide.to.contains(&it.address) || it.change.before.is_null();
        inside.all(|it| it.moved(&wide.from, &wide.to).as_ref() == targets.get(it).copied())
            && plan.resource_changes.iter().all(is_empty)
    };
    let mut summary = Vec::<Move>::new();
    for exact in moves {
        if summary.iter().any(|wide| wide.from.contains(&exact.from)) {
            continue;
        }
        let mut wider = exact.from.enclosing().flat_map(|from| {
            let alike = exact.to.enclosing().filter({
                let is_module = from.is_module();
                move |to| to.is_module() == is_module
            });
            alike.map(move |to| Move { from: from.clone(), to })
        });
        summary
            .push(wider.find(|it| it.from != it.to && covers(it)).unwrap_or_else(|| exact.clone()));
    }
    summary
}
