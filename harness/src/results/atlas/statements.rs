//! Holds a set's statements against its cells. People write the statements, and the cells decide
//! whether they are true.

use std::collections::BTreeSet;

use super::cell::{Cell, CellSet};
use super::file::Atlas;
use super::filter::has;
use super::insights::{Group, grouped};
use super::observed::{CellOutcome, Observed};

/// Conditions that all have to hold, such as `link=count,for-each guard!=none`.
type Selector = &'static str;

/// The outcome that some cells are said to have.
pub struct Expectation {
    pub words: &'static str,
    pub cells: Selector,
    pub outcome: fn(Cell) -> CellOutcome,
}

pub struct Statement {
    pub rule: Expectation,
    /// Each is about those of the rule's cells that it selects.
    pub exceptions: &'static [Expectation],
}

pub struct CheckedStatement {
    pub words: &'static str,
    /// The cells in which it holds on every engine that supports them, the plainest first.
    pub holds: Vec<Cell>,
    /// The exceptions that some cell shows.
    pub exceptions: Vec<Group>,
    /// The cells in which neither it nor any of its exceptions holds.
    pub contradictions: Vec<Group>,
}

/// A dimension, whether the cell has to have one of the values or none, and the values.
fn conditions(selector: Selector) -> impl Iterator<Item = (&'static str, bool, Vec<&'static str>)> {
    selector.split_whitespace().filter_map(|it| it.split_once('=')).map(|(left, values)| {
        (left.trim_end_matches('!'), !left.ends_with('!'), values.split(',').collect())
    })
}

fn selects(selector: Selector, set: CellSet, names: &[String]) -> bool {
    conditions(selector).all(|(dimension, is_wanted, values)| {
        let mut own = set.dimensions().iter().zip(names).filter(|it| *it.0 == dimension);
        own.any(|(_, name)| values.iter().any(|it| has(dimension, name, it))) == is_wanted
    })
}

/// Returns the statements that some cell of this atlas tests, and how many cells test one.
pub(super) fn check(atlas: &Atlas) -> (Vec<CheckedStatement>, usize) {
    let supported = atlas.cells.iter().filter(|it| it.1.iter().any(Observed::is_supported));
    let cells = Vec::from_iter(supported.map(|(cell, outcomes)| (*cell, cell.names(), outcomes)));
    let (mut checked, mut covered) = (Vec::new(), BTreeSet::new());
    for Statement { rule, exceptions } in atlas.set.statements() {
        let (mut holds, mut excepted, mut contradicted) = (Vec::new(), Vec::new(), Vec::new());
        for (cell, names, outcomes) in
            cells.iter().filter(|it| selects(rule.cells, atlas.set, &it.1))
        {
            covered.insert(*cell);
            let deviates = |it: &Observed| it.is_supported() && it.outcome != (rule.outcome)(*cell);
            let exception = |observed: &Observed| {
                exceptions.iter().position(|it| {
                    (it.outcome)(*cell) == observed.outcome && selects(it.cells, atlas.set, names)
                })
            };
            let met = BTreeSet::from_iter(outcomes.iter().filter(|it| deviates(it)).map(exception));
            holds.extend(met.is_empty().then_some(*cell));
            for position in met {
                let is_its = |it: &Observed| deviates(it) && exception(it) == position;
                match position {
                    Some(position) => {
                        let engines = atlas.engines_with(outcomes, is_its);
                        excepted.push((*cell, exceptions[position].words.to_owned(), engines));
                    }
                    None => {
                        contradicted.push((*cell, String::new(), atlas.label(outcomes, is_its)))
                    }
                }
            }
        }
        if holds.len() + excepted.len() + contradicted.len() > 0 {
            let (exceptions, contradictions) = (grouped(excepted), grouped(contradicted));
            checked.push(CheckedStatement { words: rule.words, holds, exceptions, contradictions });
        }
    }
    (checked, covered.len())
}

#[cfg(test)]
mod tests {
    use tfprobe_model::{EngineName, Word};

    use super::*;
    use crate::results::EngineId;
    use crate::results::atlas::Filter;

    #[test]
    fn every_selector_names_only_values_that_exist() {
        for set in CellSet::ALL {
            let all = set.statements().iter().flat_map(|it| it.exceptions.iter().chain([&it.rule]));
            let pairs = all.flat_map(|it| {
                assert_eq!(conditions(it.cells).count(), it.cells.split_whitespace().count());
                conditions(it.cells).flat_map(|(dimension, _, values)| {
                    values.into_iter().map(|value| (dimension.to_owned(), value.to_owned()))
                })
            });
            Filter::new(*set, BTreeSet::from_iter(pairs)).unwrap();
        }
    }

    #[test]
    fn a_cell_confirms_a_statement_or_shows_an_exception_or_contradicts_it() {
        let counts = |id: &str, outcome| {
            let version = semver::Version::new(1, 11, 5);
            let engines = vec![EngineId { name: EngineName::Tofu, version, sha256: String::new() }];
            let observed = Observed { outcome, error: None, upstream: None };
            let cells = [(id.parse().unwrap(), vec![observed])].into();
            let (checked, _) = check(&Atlas { engines, cells, ..Atlas::default() });
            let count = |it: &CheckedStatement| {
                [it.holds.len(), it.exceptions.len(), it.contradictions.len()]
            };
            Vec::from_iter(checked.iter().map(count))
        };
        let cell = "taint/null/template/forcing-string/none";
        assert_eq!(counts(cell, CellOutcome::Replace), [[1, 0, 0]]);
        assert_eq!(counts(cell, CellOutcome::Error), [[0, 1, 0]]);
        assert_eq!(counts(cell, CellOutcome::NoOp), [[0, 0, 1]]);
        assert!(counts(cell, CellOutcome::NotSupported).is_empty());
    }
}
