//! Guesses which deleted object each created one really is. Only a second plan can confirm that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, Address, Value};

/// A `moved` block for the root module, with which the engine planned again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    pub from: Address,
    pub to: Address,
    /// Another object looks just the same, so they may be the other way round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_a_guess: bool,
}

impl std::fmt::Display for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_a_guess {
            writeln!(f, "# Others look just like this one: check which is which.")?;
        }
        writeln!(f, "moved {{\n  from = {}\n  to   = {}\n}}", self.from, self.to)
    }
}

/// How many of the values planned for `new` are those of `old`, and how many are not.
fn likeness(old: &Value, new: &Value) -> (usize, usize) {
    if new.depth() > 0 {
        let parts = new
            .children()
            .map(|(step, it)| likeness(old.child(&step).unwrap_or(Value::MISSING), it));
        return parts.fold((0, 0), |(a, b), (c, d)| (a + c, b + d));
    }
    match new {
        _ if new.is_null() || new.is_unknown() => (0, 0),
        _ if old.has_same_content(new) => (1, 0),
        _ => (0, 1),
    }
}

/// Pairs of a deleted and a created instance of one type, the most alike first, each used once.
pub fn likely_moves(plan: &Plan) -> Vec<Move> {
    let with = |action| {
        let has_it = move |it: &&ResourceChange| it.deposed.is_none() && it.change.action == action;
        plan.resource_changes.iter().filter(has_it)
    };
    let mut pairs = Vec::new();
    for old in with(Action::Delete).filter(|it| it.previous_address.is_none()) {
        for new in
            with(Action::Create).filter(|it| it.address.type_name() == old.address.type_name())
        {
            let (same, other) = likeness(&old.change.before, &new.change.after);
            let is_renamed = old.address.name() != new.address.name();
            pairs.extend((other <= same).then_some((
                (other, Reverse(same), is_renamed),
                &old.address,
                &new.address,
            )));
        }
    }
    // Objects that look alike follow the keys of those that can be told apart, or the parts of one
    // module instance would be dealt out to several.
    let keys =
        |from: &Address, to: &Address| [from, to].map(|it| it.keys().cloned().collect::<Vec<_>>());
    let told = choose(pairs.clone()).into_iter().filter(|it| !it.is_a_guess);
    let told: BTreeSet<_> = told.map(|it| keys(&it.from, &it.to)).collect();
    let ranked = pairs.into_iter().map(|(rank, from, to)| {
        ((rank, !told.contains(&keys(from, to)), !from.keys().eq(to.keys())), from, to)
    });
    let mut moves = choose(ranked.collect());
    moves.sort_by(|a, b| a.from.cmp(&b.from));
    moves
}

/// Takes the pairs with the lowest rank first.
fn choose<Rank: Ord + Copy>(mut pairs: Vec<(Rank, &Address, &Address)>) -> Vec<Move> {
    pairs.sort();
    let mut rivals = BTreeMap::<_, usize>::new();
    for (rank, from, to) in &pairs {
        [from, to].into_iter().for_each(|it| *rivals.entry((*rank, *it)).or_default() += 1);
    }
    let mut used = BTreeSet::new();
    pairs.retain(|(_, from, to)| {
        !used.contains(from) && !used.contains(to) && used.insert(*from) && used.insert(*to)
    });
    let chosen = |(rank, from, to): (Rank, &Address, &Address)| Move {
        is_a_guess: rivals[&(rank, from)] > 1 || rivals[&(rank, to)] > 1,
        from: from.clone(),
        to: to.clone(),
    };
    pairs.into_iter().map(chosen).collect()
}

/// The same moves in fewer blocks: one for a whole module or resource that is no longer in the
/// configuration, where that takes each of its objects to the right place.
pub fn summarise_moves(plan: &Plan, moves: &[Move]) -> Vec<Move> {
    let targets: BTreeMap<&Address, &Address> = moves.iter().map(|it| (&it.from, &it.to)).collect();
    let managed = || plan.resource_changes.iter().map(|it| &it.address);
    let covers = |wide: &Move| {
        let mut inside = managed().filter(|it| wide.from.contains(it) && it.is_managed());
        let is_empty =
            |it: &ResourceChange| !wide.to.contains(&it.address) || it.change.before.is_null();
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
            alike.map(move |to| Move { from: from.clone(), to, is_a_guess: exact.is_a_guess })
        });
        summary
            .push(wider.find(|it| it.from != it.to && covers(it)).unwrap_or_else(|| exact.clone()));
    }
    summary
}
