//! Holds a set's statements against its cells. People write the statements, and the cells decide
//! whether they are true.

use std::collections::BTreeSet;

use tfprobe_results::{EngineId, engine_ranges};

use super::cell::Cell;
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
    /// The cells in which it holds on some engine, the plainest first.
    pub holds: Vec<Cell>,
    /// The exceptions that some cell shows. The outcome of each names its engines, if only some show it.
    pub exceptions: Vec<Group>,
    /// The cells in which neither it nor any of its exceptions holds.
    pub contradictions: Vec<Group>,
}

/// A dimension, whether the cell has to have one of the values or none, and the values.
fn conditions(selector: Selector) -> impl Iterator<Item = (&'static str, bool, Vec<&'static str>)> {
    selector.split_whitespace().filter_map(|condition| condition.split_once('=')).map(
        |(left, values)| {
            (left.trim_end_matches('!'), !left.ends_with('!'), values.split(',').collect())
        },
    )
}

impl Expectation {
    fn is_about(&self, cell: Cell) -> bool {
        let (dimensions, names) = (cell.set().dimensions(), cell.names());
        conditions(self.cells).all(|(dimension, is_wanted, values)| {
            let mut own = dimensions.iter().zip(&names).filter(|(own, _)| **own == dimension);
            own.any(|(_, name)| values.iter().any(|it| has(dimension, name, it))) == is_wanted
        })
    }

    fn is_met(&self, cell: Cell, observed: &Observed) -> bool {
        (self.outcome)(cell) == observed.outcome && self.is_about(cell)
    }
}

/// Each of a cell's outcomes, with its engine.
type Outcomes<'a> = Vec<(&'a EngineId, &'a Observed)>;

/// Returns the cells that show an exception. Their engines are named if others support these cells and
/// do not show it.
fn shown(
    exception: &Expectation,
    cells: &[(Cell, Outcomes)],
    rule: &Expectation,
    atlas: &Atlas,
) -> Option<Group> {
    let (mut met, mut showing, mut supporting) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (cell, outcomes) in cells {
        let shows = |(_, observed): &&(_, &Observed)| {
            exception.is_met(*cell, observed) && !rule.is_met(*cell, observed)
        };
        if outcomes.iter().any(|outcome| shows(&outcome)) {
            met.push(*cell);
            showing.extend(outcomes.iter().filter(shows).map(|(engine, _)| *engine));
            supporting.extend(outcomes.iter().map(|(engine, _)| *engine));
        }
    }
    let engines = match showing == supporting {
        true => String::new(),
        false => engine_ranges(&Vec::from_iter(showing), &Vec::from_iter(&atlas.engines)),
    };
    (!met.is_empty()).then(|| Group {
        about: exception.words.to_owned(),
        outcome: engines,
        cells: met,
    })
}

fn checked(statement: &Statement, cells: &[(Cell, Outcomes)], atlas: &Atlas) -> CheckedStatement {
    let Statement { rule, exceptions } = statement;
    let holding = cells
        .iter()
        .filter(|(cell, all)| all.iter().any(|(_, observed)| rule.is_met(*cell, observed)));
    let contradicting = cells.iter().map(|(cell, _)| {
        let is_explained = |observed: &Observed| {
            !observed.is_supported()
                || [rule].into_iter().chain(*exceptions).any(|one| one.is_met(*cell, observed))
        };
        (*cell, String::new(), atlas.label(&atlas.cells[cell], |observed| !is_explained(observed)))
    });
    CheckedStatement {
        words: rule.words,
        holds: holding.map(|(cell, _)| *cell).collect(),
        exceptions: exceptions
            .iter()
            .filter_map(|exception| shown(exception, cells, rule, atlas))
            .collect(),
        contradictions: grouped(contradicting.filter(|(.., unexplained)| !unexplained.is_empty())),
    }
}

/// Returns the statements that some cell of this atlas tests, and how many cells test one.
pub(super) fn check(atlas: &Atlas) -> (Vec<CheckedStatement>, usize) {
    let (mut all, mut covered) = (Vec::new(), BTreeSet::new());
    for statement in atlas.set.statements() {
        let selected = atlas.cells.iter().filter(|(cell, _)| statement.rule.is_about(**cell));
        let supported = selected.map(|(cell, outcomes)| {
            (
                *cell,
                Vec::from_iter(
                    atlas
                        .engines
                        .iter()
                        .zip(outcomes)
                        .filter(|(_, observed)| observed.is_supported()),
                ),
            )
        });
        let cells = Vec::from_iter(supported.filter(|(_, outcomes)| !outcomes.is_empty()));
        covered.extend(cells.iter().map(|(cell, _)| *cell));
        all.extend((!cells.is_empty()).then(|| checked(statement, &cells, atlas)));
    }
    (all, covered.len())
}

#[cfg(test)]
mod tests {
    use tfprobe_model::{EngineName, Word};

    use super::*;
    use crate::commands::atlas::cells::{CellSet, Filter};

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
