//! Learns an ordered list of rules that gives every cell its label: the first rule that fits wins.
//!
//! Greedily: each round grows boxes from some of the cells that are left, as far as they stay of
//! one label, and takes the box that holds most cells for the values that it has to name.

use fixedbitset::FixedBitSet;

use super::cell::{AXES, Cell, axes};
use crate::error::{Result, bail};

const SEEDS_OF_A_LABEL: usize = 5;
/// The order in which a box is widened decides how far it gets, so several are tried.
const ORDERS: [[usize; AXES]; 4] =
    [[5, 4, 3, 2, 1, 0], [0, 1, 2, 3, 4, 5], [3, 4, 0, 1, 5, 2], [2, 4, 0, 1, 3, 5]];
const SUBJECTS: [&str; AXES] = [
    "the upstream is",
    "its value is planned as",
    "the link is",
    "the argument",
    "the sink is",
    "the guard is",
];

/// For each axis, a bit for each value that is allowed.
type Bounds = [u64; AXES];

pub struct Rule {
    /// In plain words; empty for a last rule that takes whatever is left.
    pub conditions: Vec<String>,
    pub label: String,
    /// The cells for which this is the first rule that fits.
    pub count: usize,
    pub example: Cell,
    bounds: Bounds,
}

fn fits(bounds: &Bounds, cell: Cell) -> bool {
    bounds.iter().zip(cell.coordinates()).all(|(allowed, value)| allowed >> value & 1 == 1)
}

struct Learner<'a> {
    cells: &'a [(Cell, String)],
    /// For each axis and value, the cells that have it.
    having: [Vec<FixedBitSet>; AXES],
    left: FixedBitSet,
}

impl Learner<'_> {
    fn set_of(&self, is_member: impl Fn(&(Cell, String)) -> bool) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.cells.len());
        set.extend((0..self.cells.len()).filter(|index| is_member(&self.cells[*index])));
        set
    }

    /// The cells that are left and that the bounds allow.
    fn inside(&self, bounds: &Bounds) -> FixedBitSet {
        let mut inside = self.left.clone();
        for (allowed, values) in bounds.iter().zip(&self.having) {
            values
                .iter()
                .enumerate()
                .filter(|(value, _)| allowed >> value & 1 == 0)
                .for_each(|(_, cells)| inside.difference_with(cells));
        }
        inside
    }

    fn opened(&self, bounds: &Bounds, axis: usize) -> FixedBitSet {
        let mut open = *bounds;
        open[axis] = u64::MAX;
        self.inside(&open)
    }

    fn grow(&self, seed: Cell, order: [usize; AXES], alike: &FixedBitSet) -> Bounds {
        let mut bounds = seed.coordinates().map(|value| 1 << value);
        // The first passes take only values that add cells, since empty ones would block those.
        for needs_cells in [true, true, false] {
            for axis in order {
                let open = self.opened(&bounds, axis);
                for (value, cells) in self.having[axis].iter().enumerate() {
                    let added = &open & cells;
                    if added.is_subset(alike) && !(needs_cells && added.is_clear()) {
                        bounds[axis] |= 1 << value;
                    }
                }
            }
        }
        bounds
    }

    /// Words for the bounds, and the bounds that those words mean. Each axis is said in its shorter
    /// way; values that make no difference to this rule may fall on either side.
    fn describe(&self, mut bounds: Bounds) -> (Bounds, Vec<String>) {
        let mut conditions = Vec::new();
        for (axis, values) in axes().iter().enumerate() {
            let open = self.opened(&bounds, axis);
            let matters =
                (0..values.len()).filter(|value| !open.is_disjoint(&self.having[axis][*value]));
            let (allowed, barred): (Vec<_>, Vec<_>) =
                matters.partition(|value| bounds[axis] >> value & 1 == 1);
            let mask = |values: &[usize]| values.iter().fold(0, |mask, value| mask | 1 << value);
            let words = |chosen: &[usize], joint| {
                chosen.iter().map(|value| values[*value].1).collect::<Vec<_>>().join(joint)
            };
            if barred.len() < allowed.len() || barred.is_empty() {
                bounds[axis] = !mask(&barred);
                conditions.extend(
                    (!barred.is_empty())
                        .then(|| format!("{} not {}", SUBJECTS[axis], words(&barred, ", nor "))),
                );
            } else {
                bounds[axis] = mask(&allowed);
                conditions.push(format!("{} {}", SUBJECTS[axis], words(&allowed, ", or ")));
            }
        }
        (bounds, conditions)
    }
}

/// `cells` must be sorted, the plainest first.
pub(super) fn learn(cells: &[(Cell, String)]) -> Result<Vec<Rule>> {
    let mut learner = Learner { cells, having: Default::default(), left: FixedBitSet::new() };
    learner.left = learner.set_of(|_| true);
    for (axis, values) in axes().iter().enumerate() {
        learner.having[axis] = (0..values.len())
            .map(|value| learner.set_of(|(cell, _)| cell.coordinates()[axis] == value))
            .collect();
    }
    let labels: std::collections::BTreeSet<_> = cells.iter().map(|(_, label)| label).collect();
    let alike: std::collections::BTreeMap<_, _> =
        labels.into_iter().map(|label| (label, learner.set_of(|it| it.1 == *label))).collect();

    let mut rules = Vec::new();
    loop {
        // The stride is odd, so that seeds do not keep landing on one guard.
        let spread = |alike| {
            let left = &learner.left & alike;
            Vec::from_iter(left.ones().step_by((left.count_ones(..) / SEEDS_OF_A_LABEL) | 1))
        };
        let seeds = alike.values().flat_map(spread).map(|index| &cells[index]);
        let grown = seeds.flat_map(|(seed, label)| {
            ORDERS.map(|order| (learner.grow(*seed, order, &alike[label]), label))
        });
        let described = grown.map(|(bounds, label)| (learner.describe(bounds), label));
        let worth = |(bounds, conditions): &(Bounds, Vec<String>)| {
            let named: usize =
                conditions.iter().map(|condition| 1 + condition.matches(", ").count()).sum();
            1000 * learner.inside(bounds).count_ones(..) / (1 + named).pow(2)
        };
        let Some(((bounds, conditions), label)) = described.max_by_key(|(rule, _)| worth(rule))
        else {
            break;
        };
        let inside = learner.inside(&bounds);
        let smallest = inside
            .ones()
            .map(|index| cells[index].0)
            .min_by_key(|cell| cell.coordinates().iter().filter(|it| **it > 0).count());
        let Some(example) = smallest else {
            bail!("a rule of the atlas fits no cell, which is a bug")
        };
        rules.push(Rule {
            conditions,
            label: label.clone(),
            count: inside.count_ones(..),
            example,
            bounds,
        });
        learner.left.difference_with(&inside);
    }
    check(&rules, cells).map(|()| rules)
}

/// Reads the rules as a person would, without the learner's sets.
fn check(rules: &[Rule], cells: &[(Cell, String)]) -> Result<()> {
    for (cell, label) in cells {
        if rules
            .iter()
            .find(|rule| fits(&rule.bounds, *cell))
            .is_none_or(|rule| rule.label != *label)
        {
            bail!("the atlas's rules do not reproduce {cell}, which is a bug");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_planted_rule_is_found_and_a_changed_cell_is_noticed() {
        let label = |cell: Cell| {
            if cell.to_string().contains("/merge/forcing-") { "replace" } else { "no-op" }
        };
        let mut cells: Vec<_> =
            Cell::all().into_iter().map(|cell| (cell, label(cell).to_owned())).collect();
        let rules = learn(&cells).unwrap();
        let said: Vec<_> = rules
            .iter()
            .map(|rule| format!("{}: {}", rule.conditions.join("; "), rule.label))
            .collect();
        assert_eq!(
            said,
            ["the link is not merge: no-op", "the argument forces replacement: replace", ": no-op"]
        );
        cells[7].1 = "update".to_owned();
        assert!(check(&rules, &cells).is_err());
    }
}
