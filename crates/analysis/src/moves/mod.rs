//! Guesses which deleted object each created one really is. Only a second plan can confirm that.
//!
//! `pairing` finds the pairs by their `leaves`, `widening` joins them into blocks for whole modules
//! and resources, and `shifts` finds the objects that have changed places within one block.

mod doubts;
mod leaves;
mod outline;
mod pairing;
mod shifts;
#[cfg(test)]
mod tests;
mod widening;

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, Address, Key};

pub use doubts::Doubt;
pub use shifts::Shift;
use widening::{Sweep, Widener};

/// A `moved` block for the root module, with which the engine planned again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    pub from: Address,
    pub to: Address,
    /// Whether another object looks just the same, so that the two may be the other way round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_a_guess: bool,
}

impl Move {
    fn new(from: &Address, to: &Address) -> Self {
        Self { from: from.clone(), to: to.clone(), is_a_guess: false }
    }
}

impl std::fmt::Display for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_a_guess {
            writeln!(f, "# Others look just like this one: check which is which.")?;
        }
        writeln!(f, "moved {{\n  from = {}\n  to   = {}\n}}", self.from, self.to)
    }
}

/// Returns an address in the same block, at which an object can wait on its way.
fn spare_address(address: &Address) -> Address {
    address.clone().with_key(Some(Key::Name("tfprobe-spare".to_owned())))
}

/// Returns the objects that the plan deletes, and those that it creates at an address that is free.
/// The engine moves objects before it finds that one was deleted outside it.
fn deleted_and_created(plan: &Plan) -> [Vec<&ResourceChange>; 2] {
    let deposed = plan.resource_changes.iter().filter(|entry| entry.deposed.is_some());
    let taken: HashSet<_> =
        deposed.chain(&plan.resource_drift).map(|entry| &entry.address).collect();
    [Action::Delete, Action::Create].map(|action| {
        let counts = |entry: &&ResourceChange| {
            entry.change.action == action
                && entry.deposed.is_none()
                && entry.address.is_managed()
                && (action == Action::Delete || !taken.contains(&entry.address))
        };
        plan.resource_changes.iter().filter(counts).collect()
    })
}

/// Returns pairs of a deleted and a created instance of one type. The most alike are paired first,
/// and no instance is used twice.
pub fn likely_moves(plan: &Plan) -> Vec<Move> {
    let [mut deleted, created] = deleted_and_created(plan);
    deleted.retain(|entry| entry.previous_address.is_none());
    pairing::pair(&deleted, &created).iter().map(pairing::Pair::as_move).collect()
}

/// Returns the same moves in fewer blocks: one for a whole module or resource that is no longer in
/// the configuration, where that takes each of its objects to the right place.
pub fn summarise_moves(plan: &Plan, moves: &[Move]) -> Vec<Move> {
    let blocks = Widener::new(plan).widen(moves, Sweep::OnlyThese);
    blocks.into_iter().map(|block| block.wide).collect()
}

/// What would keep the objects that a plan destroys only because their addresses have changed.
#[derive(Debug, Default)]
pub struct Renames {
    /// Blocks for the root module, which the engine accepts all together or in any selection.
    /// They are to be used as they stand unless they come with a doubt.
    pub blocks: Vec<(Vec<Move>, Option<Doubt>)>,
    pub shifts: Vec<Shift>,
}

/// Finds renamed and shifted objects from the plan alone, without the source or a second plan.
pub fn find_renames(plan: &Plan) -> Renames {
    let shifts = shifts::find(plan);
    let shifted: HashSet<_> = shifts.iter().flat_map(|shift| &shift.steps).flatten().collect();
    let is_free =
        |entry: &&ResourceChange| !entry.address.enclosing().any(|outer| shifted.contains(&outer));
    let [deleted, created] =
        deleted_and_created(plan).map(|all| Vec::from_iter(all.into_iter().filter(is_free)));
    let pairs = pairing::pair(&deleted, &created);
    let mut certain = Vec::new();
    let mut doubtful = Vec::new();
    for (pair, doubt) in pairs.iter().zip(doubts::find(plan, &pairs)) {
        let exact = Move::new(&pair.old.address, &pair.new.address);
        match doubt {
            Some(doubt) => doubtful.push((exact, doubt)),
            None => certain.push(exact),
        }
    }

    let widener = Widener::new(plan);
    let certain = widener.widen(&certain, Sweep::MostlyThese);
    let carried: HashSet<_> = certain.iter().flat_map(|block| &block.ends).collect();
    let is_carried =
        |address: &Address| widening::enclosing_ends(address).any(|end| carried.contains(&end));
    doubtful.retain(|(exact, _)| !is_carried(&exact.from) && !is_carried(&exact.to));
    let (doubtful, doubts): (Vec<_>, Vec<_>) = doubtful.into_iter().unzip();
    // A module's block would be refused once a certain move has put something at its target.
    let doubtful = widener.having_made(&certain).widen(&doubtful, Sweep::OnlyThese);

    let mut implied = implied_moves(plan);
    let blocks = certain.iter().map(|block| (block, None));
    let blocks =
        blocks.chain(doubtful.iter().map(|block| (block, Some(doubts[block.first].clone()))));
    let blocks = blocks.map(|(block, doubt)| {
        let named = BTreeSet::from([&block.wide.from, &block.wide.to].map(Address::without_keys));
        let mut moves = Vec::new();
        for resource in &named {
            // A doubtful block may stay commented out, so the next one needs these moves too.
            let found = if doubt.is_some() {
                implied.get(resource).cloned()
            } else {
                implied.remove(resource)
            };
            moves.extend(found.into_iter().flatten());
        }
        moves.extend(widener.spelt_out(block));
        (moves, doubt)
    });
    Renames { blocks: blocks.collect(), shifts }
}

/// Returns the moves between no key and index 0, by resource. The engine makes them by itself only
/// while no `moved` block names that resource, so they have to be written out beside one that does.
fn implied_moves(plan: &Plan) -> HashMap<Address, Vec<Move>> {
    let mut implied = HashMap::<_, Vec<_>>::new();
    for entry in plan.resource_changes.iter().filter(|entry| entry.deposed.is_none()) {
        if let Some(from) = entry.previous_address.as_ref()
            && is_implied_move(entry)
        {
            implied.entry(from.without_keys()).or_default().push(Move::new(from, &entry.address));
        }
    }
    implied
}

fn is_implied_move(entry: &ResourceChange) -> bool {
    let counterpart = match entry.address.key() {
        None => Some(Key::Index(0)),
        Some(Key::Index(0)) => None,
        Some(_) => return false,
    };
    entry.previous_address == Some(entry.address.clone().with_key(counterpart))
}
