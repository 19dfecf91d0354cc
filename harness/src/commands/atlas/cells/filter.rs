//! Choosing cells by the values of their dimensions.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use tfprobe_model::Word;
use tfprobe_system::error::{Error, Result};

use super::cell::{Cell, CellSet};
use super::propagation::EFFECTS;

/// A cell passes if, in each dimension that is named, it has one of the values.
pub struct Filter {
    set: CellSet,
    /// The accepted values of each dimension, by its position.
    values: BTreeMap<usize, Vec<String>>,
}

impl Filter {
    pub fn new(set: CellSet, pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut values = BTreeMap::<_, Vec<_>>::new();
        let names = Vec::from_iter(set.cells().into_iter().map(Cell::names));
        for (dimension, value) in pairs {
            let index = position(set, &dimension)?;
            if !names.iter().any(|names| has(&dimension, &names[index], &value)) {
                let known: BTreeSet<_> = names.iter().map(|names| &names[index]).collect();
                return Err(Error::new(format!("`{value}` is not a value of {dimension}"))
                    .suggest(&value, known));
            }
            values.entry(index).or_default().push(value);
        }
        Ok(Self { set, values })
    }

    pub fn select(&self) -> Result<Vec<Cell>> {
        let passes = |cell: &Cell| {
            let names = cell.names();
            self.values.iter().all(|(index, wanted)| {
                wanted.iter().any(|value| has(self.set.dimensions()[*index], &names[*index], value))
            })
        };
        let cells = Vec::from_iter(self.set.cells().into_iter().filter(passes));
        if cells.is_empty() {
            return Err(Error::new("no cell has all of those values")
                .help("combinations that mean nothing are left out of the atlas"));
        }
        Ok(cells)
    }
}

fn position(set: CellSet, dimension: &str) -> Result<usize> {
    set.dimensions().iter().position(|known| *known == dimension).ok_or_else(|| {
        let error = Error::new(format!("there is no dimension `{dimension}`"));
        match CellSet::ALL.iter().find(|other| other.dimensions().contains(&dimension)) {
            Some(other) => error.help(format!("there is with --set {other}")),
            None => error.suggest(dimension, set.dimensions()),
        }
    })
}

/// Whether `wanted` selects this value. The sink `forcing-string` is also selected by `forcing` or `string`.
pub(super) fn has(dimension: &str, name: &str, wanted: &str) -> bool {
    let is_half = |(effect, ..): &(&str, _, _)| {
        name.strip_prefix(effect)
            .and_then(|rest| rest.strip_prefix('-'))
            .is_some_and(|shape| wanted == shape || wanted == *effect)
    };
    name == wanted || dimension == "sink" && EFFECTS.iter().any(is_half)
}

/// Reads a cell's id. The number of its parts tells which set it is of.
impl FromStr for Cell {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split('/').collect();
        let Some(set) = CellSet::ALL.iter().find(|it| it.dimensions().len() == parts.len()) else {
            let form =
                |set: &CellSet| format!("{}, as in {}", set.dimensions().join("/"), set.cells()[0]);
            let forms = Vec::from_iter(CellSet::ALL.iter().map(form)).join("; or ");
            return Err(
                Error::new(format!("`{text}` is not a cell")).help(format!("write {forms}"))
            );
        };
        let pairs = set.dimensions().iter().zip(parts);
        let pairs = pairs.map(|(dimension, value)| ((*dimension).to_owned(), value.to_owned()));
        match Filter::new(*set, pairs)?.select()?[..] {
            [cell] => Ok(cell),
            _ => Err(Error::new(format!("`{text}` names several cells"))
                .help("a sink has both halves, as in forcing-string")),
        }
    }
}
