//! Objects that have changed places within one block, as when an item leaves the list behind a
//! `count`.
//!
//! No `moved` block can follow them: the engine refuses one whose `from` is still declared, and
//! passes over one whose `to` is taken. They can be moved in the state, one at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, Address};

use super::leaves::Leaves;
use super::{is_implied_move, spare_address};

#[derive(Debug)]
pub struct Shift {
    /// The resource or module call whose instances have changed places.
    pub block: Address,
    /// The source and the target of each move, in an order in which each target is free.
    pub steps: Vec<[Address; 2]>,
}

/// Returns the old and the new instance of each object of one resource that has changed places.
/// Objects are told apart by the values that the plan changes.
fn pairs<'a>(instances: &[&'a ResourceChange]) -> Vec<[&'a ResourceChange; 2]> {
    let sides =
        |entry: &&ResourceChange| [&entry.change.before, &entry.change.after].map(Leaves::of);
    let sides = Vec::from_iter(instances.iter().map(sides));
    let is_kept =
        |entry: &ResourceChange| !matches!(entry.change.action, Action::Create | Action::Delete);
    let kept = instances.iter().zip(&sides).filter(|(entry, _)| is_kept(entry));
    let changing: HashSet<_> = kept.flat_map(|(_, [old, new])| new.differences(old)).collect();

    let mut by_values = HashMap::<_, [Vec<_>; 2]>::new();
    for (instance, both) in instances.iter().zip(&sides) {
        for (side, absent_in) in [Action::Create, Action::Delete].into_iter().enumerate() {
            let values = both[side].known.iter().filter(|(path, _)| changing.contains(path));
            let values = Vec::from_iter(values);
            if instance.change.action != absent_in && !values.is_empty() {
                by_values.entry(values).or_default()[side].push(*instance);
            }
        }
    }
    let alone = by_values.into_values().filter_map(|[old, new]| match (&old[..], &new[..]) {
        ([old], [new]) if old.address != new.address => Some([*old, *new]),
        _ => None,
    });
    let mut pairs = Vec::from_iter(alone);
    pairs.sort_by_key(|[old, _]| &old.address);
    pairs
}

/// Returns the two addresses up to the last key in which they differ, so that a module's instance
/// moves with everything in it.
fn differing_ends(from: &Address, to: &Address) -> Option<[Address; 2]> {
    let levels = from.enclosing().zip(to.enclosing());
    levels.filter(|(from, to)| from.key() != to.key()).last().map(Into::into)
}

/// Orders the moves, given the addresses that have an object. One that loses its address to another
/// takes the address that is left free at the other end of the chain.
fn steps(
    targets: &BTreeMap<Address, Address>,
    is_taken: impl Fn(&Address) -> bool,
) -> Vec<[Address; 2]> {
    let reached: BTreeSet<_> = targets.values().collect();
    let mut done = BTreeSet::new();
    let mut steps = Vec::new();
    let chains = targets.keys().filter(|from| !reached.contains(from));
    for start in chains.chain(targets.keys()) {
        let mut path = vec![start];
        while let Some(next) = targets.get(path[path.len() - 1])
            && done.insert(path[path.len() - 1])
        {
            path.extend((next != start).then_some(next));
        }
        let [_, .., last] = path[..] else { continue };
        let spare = is_taken(last).then(|| spare_address(last));
        steps.extend(spare.clone().map(|spare| [last.clone(), spare]));
        steps.extend(path.windows(2).rev().map(|pair| [pair[0].clone(), pair[1].clone()]));
        steps.extend(spare.map(|spare| [spare, start.clone()]));
    }
    steps
}

pub(super) fn find(plan: &Plan) -> Vec<Shift> {
    let current = plan
        .resource_changes
        .iter()
        .filter(|entry| entry.deposed.is_none() && entry.address.is_managed());
    let mut resources = BTreeMap::<_, Vec<_>>::new();
    current
        .clone()
        .for_each(|entry| resources.entry(entry.address.without_keys()).or_default().push(entry));
    let has_shift = |instances: &&Vec<&ResourceChange>| {
        let mut actions = instances.iter().map(|entry| entry.change.action);
        instances.len() > 1
            && actions.clone().any(|action| action.is_replace() || action == Action::Update)
            && actions.any(Action::destroys)
            // After a `moved` block, the state has other addresses than the plan.
            && instances.iter().all(|entry| entry.previous_address.is_none() || is_implied_move(entry))
    };
    let is_rename = |[old, new]: &[&ResourceChange; 2]| {
        old.change.action == Action::Delete && new.change.action == Action::Create
    };
    let all = resources.values().filter(has_shift).flat_map(|instances| pairs(instances));
    let ends = all.filter(|pair| !is_rename(pair));
    let ends = BTreeSet::from_iter(
        ends.filter_map(|[old, new]| differing_ends(&old.address, &new.address)),
    );
    if ends.is_empty() {
        return Vec::new();
    }

    // Resources of one module may disagree on where its instance goes, or shift within one that moves.
    let mut uses = HashMap::<_, usize>::new();
    ends.iter()
        .flat_map(|ends| ends.iter().zip(0..2))
        .for_each(|end| *uses.entry(end).or_default() += 1);
    let is_clear = |(end, side): (&Address, i32)| {
        let mut around = end.enclosing().filter(|outer| outer != end);
        uses[&(end, side)] == 1
            && !around.any(|outer| (0..2).any(|side| uses.contains_key(&(&outer, side))))
    };
    let mut blocks = BTreeMap::<_, BTreeMap<_, _>>::new();
    for [from, to] in ends.iter().filter(|ends| ends.iter().zip(0..2).all(is_clear)) {
        blocks.entry(from.without_keys()).or_default().insert(from.clone(), to.clone());
    }

    let stored = current
        .clone()
        .filter(|entry| entry.change.action != Action::Create)
        .map(|entry| &entry.address);
    let stored = stored.chain(plan.resource_drift.iter().map(|entry| &entry.address));
    let taken: HashSet<_> =
        stored.flat_map(|address| address.enclosing().skip(1).step_by(2)).collect();
    let mut in_state: HashMap<_, _> = current
        .filter_map(|entry| Some((&entry.address, entry.previous_address.as_ref()?)))
        .collect();
    let shift = |(block, targets)| {
        let mut steps = steps(&targets, |address| taken.contains(address));
        for [from, _] in &mut steps {
            *from = in_state.remove(&*from).unwrap_or(from).clone();
        }
        Shift { block, steps }
    };
    blocks.into_iter().map(shift).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the steps that take each first index to the second, when `0..taken` have objects.
    fn steps_of(moves: &[(u64, u64)], taken: u64) -> Vec<String> {
        let at = |index| format!("a.b[{index}]").parse::<Address>().unwrap();
        let targets = moves.iter().map(|(from, to)| (at(*from), at(*to))).collect();
        let steps =
            steps(&targets, |address| address.last_index().is_some_and(|index| index < taken));
        steps.iter().map(|[from, to]| format!("{from} {to}").replace("a.b", "")).collect()
    }

    #[test]
    fn each_target_is_free_when_its_turn_comes() {
        assert_eq!(steps_of(&[(0, 1), (1, 2)], 2), ["[1] [2]", "[0] [1]"]);
    }

    #[test]
    fn an_object_in_the_way_waits_at_a_spare_address() {
        let away = r#"[0] ["tfprobe-spare"]"#;
        let back = r#"["tfprobe-spare"] [2]"#;
        assert_eq!(steps_of(&[(1, 0), (2, 1)], 3), [away, "[1] [0]", "[2] [1]", back]);

        let away = r#"[1] ["tfprobe-spare"]"#;
        let back = r#"["tfprobe-spare"] [0]"#;
        assert_eq!(steps_of(&[(0, 1), (1, 0)], 2), [away, "[0] [1]", back]);
    }
}
