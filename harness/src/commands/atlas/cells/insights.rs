//! What follows from the cells: traps, differences between engines, and the nearest safe cells.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Word;
use tfprobe_results::{EngineId, engine_ranges};

use super::cell::{Cell, CellSet};
use super::file::Atlas;
use super::observed::{CellOutcome, Observed};
use super::statements::{CheckedStatement, check};

pub struct Insights {
    pub statements: Vec<CheckedStatement>,
    /// How many cells some statement is about.
    pub covered: usize,
    /// The nearest safe cell to each cell that is not safe.
    pub nearest_safe: BTreeMap<Cell, Cell>,
    pub traps: Vec<Group>,
    /// The outcome of each says what each engine does, and from which version on. Those that are only
    /// about support come last.
    pub differences: Vec<Group>,
    /// How many cells have an outcome that not all engines share. The wording of an error does not count.
    pub disputed: usize,
}

/// Cells that fare alike for the same reason.
pub struct Group {
    pub about: String,
    pub outcome: String,
    /// The plainest first.
    pub cells: Vec<Cell>,
}

/// Whether the cell is safe on every engine that supports it, of which there is at least one.
fn is_safe(outcomes: &[Observed]) -> bool {
    let mut supported = outcomes.iter().filter(|it| it.is_supported()).peekable();
    supported.peek().is_some() && supported.all(Observed::is_safe)
}

fn has_two_behaviours(outcomes: &[Observed]) -> bool {
    BTreeSet::from_iter(outcomes.iter().filter(|it| it.is_supported()).map(|it| it.outcome)).len()
        > 1
}

impl Atlas {
    /// The outcomes for which `counts` holds. Each names its engines, unless they all share it.
    pub fn label(&self, outcomes: &[Observed], counts: impl Fn(&Observed) -> bool) -> String {
        let all = Vec::from_iter(&self.engines);
        let mut groups = BTreeMap::<_, Vec<&EngineId>>::new();
        for (observed, engine) in outcomes.iter().zip(&all).filter(|(observed, _)| counts(observed))
        {
            groups.entry(observed.to_string()).or_default().push(engine);
        }
        let words = |(outcome, engines): (String, Vec<_>)| match engines.len() == all.len() {
            true => outcome,
            false => format!("{outcome} on {}", engine_ranges(&engines, &all)),
        };
        Vec::from_iter(groups.into_iter().map(words)).join("; ")
    }

    /// Each engine's outcome in its oldest version, and the first version with each other outcome. If
    /// all that support the cell agree, it says only which do.
    fn history(&self, outcomes: &[Observed]) -> String {
        let is_only_support = !has_two_behaviours(outcomes);
        let word = |observed: &Observed| match is_only_support && observed.is_supported() {
            true => "supported",
            false => observed.outcome.word(),
        };
        let pairs = Vec::from_iter(self.engines.iter().zip(outcomes.iter().map(word)));
        let of_one_engine = |versions: &[(&EngineId, &str)]| {
            let mut runs = versions.chunk_by(|a, b| a.1 == b.1).map(|run| run[0]);
            let oldest = runs.next().map(|(engine, word)| format!("{}: {word}", engine.name));
            let later = runs.map(|(engine, word)| format!("{word} from {}", engine.version));
            Vec::from_iter(oldest.into_iter().chain(later)).join(", then ")
        };
        Vec::from_iter(pairs.chunk_by(|a, b| a.0.name == b.0.name).map(of_one_engine)).join("; ")
    }

    /// A failed plan stops a deployment, which is a trap in a module that worked until now. In a
    /// refactoring it is the engine's way to say what is missing.
    fn is_harmful(&self, observed: &Observed) -> bool {
        match self.set {
            CellSet::Propagation => !observed.is_safe(),
            CellSet::Refactoring => {
                observed.outcome.destroys() || observed.outcome == CellOutcome::Duplicated
            }
        }
    }
}

/// Each item is a cell, what it is about, and its outcome.
pub(super) fn grouped(cells: impl IntoIterator<Item = (Cell, String, String)>) -> Vec<Group> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (cell, about, outcome) in cells {
        groups.entry((about, outcome)).or_default().push(cell);
    }
    let group = |((about, outcome), cells)| Group { about, outcome, cells };
    let mut groups = Vec::from_iter(groups.into_iter().map(group));
    let mut first = BTreeMap::new();
    groups.sort_by_key(|group| (group.cells[0].setup(), group.cells[0]));
    // Groups about one thing stand together, where the plainest of them does.
    groups.sort_by_cached_key(|group| {
        let next = first.len();
        *first.entry(group.about.clone()).or_insert(next)
    });
    groups
}

impl Insights {
    pub fn of(atlas: &Atlas) -> Self {
        let traps = atlas.cells.iter().filter_map(|(cell, outcomes)| {
            let harm = atlas.label(outcomes, |observed| atlas.is_harmful(observed));
            (!harm.is_empty()).then_some((*cell, cell.reassurance()?, harm))
        });
        let is_disputed =
            |outcomes: &[Observed]| outcomes.iter().any(|it| it.outcome != outcomes[0].outcome);
        let disputed =
            Vec::from_iter(atlas.cells.iter().filter(|(_, outcomes)| is_disputed(outcomes)));
        let differences = disputed
            .iter()
            .map(|(cell, outcomes)| (**cell, cell.construct().to_owned(), atlas.history(outcomes)));
        let mut differences = grouped(differences);
        differences.sort_by_key(|group| !has_two_behaviours(&atlas.cells[&group.cells[0]]));
        let (statements, covered) = check(atlas);
        Self {
            statements,
            covered,
            nearest_safe: nearest_safe(atlas),
            traps: grouped(traps),
            differences,
            disputed: disputed.len(),
        }
    }
}

fn nearest_safe(atlas: &Atlas) -> BTreeMap<Cell, Cell> {
    let all = Vec::from_iter(atlas.cells.iter().map(|(cell, outcomes)| (*cell, is_safe(outcomes))));
    let mut nearest = BTreeMap::new();
    for comparable in all.chunk_by(|a, b| a.0.distance(b.0).is_some()) {
        for (cell, _) in comparable.iter().filter(|(_, is_safe)| !is_safe) {
            let safe = comparable
                .iter()
                .filter(|(_, is_safe)| *is_safe)
                .min_by_key(|(other, _)| cell.distance(*other));
            nearest.extend(safe.map(|(other, _)| (*cell, *other)));
        }
    }
    nearest
}
