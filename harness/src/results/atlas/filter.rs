//! Choosing cells by the values of their dimensions.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::cell::{Cell, DIMENSIONS};
use super::dimensions::EFFECTS;
use crate::error::{Error, Result};

/// Values by dimension. A cell passes if, in each dimension that is named, it has one of them.
pub struct Filter([Vec<String>; 5]);

impl Filter {
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut filter = Self(Default::default());
        let names: Vec<_> = Cell::all().into_iter().map(Cell::names).collect();
        for (dimension, value) in pairs {
            let unknown = || {
                Error::new(format!("there is no dimension `{dimension}`"))
                    .suggest(&dimension, DIMENSIONS)
            };
            let index =
                DIMENSIONS.iter().position(|known| *known == dimension).ok_or_else(unknown)?;
            if !names.iter().any(|names| has(index, &names[index], &value)) {
                let known: BTreeSet<_> = names.iter().map(|names| &names[index]).collect();
                return Err(Error::new(format!("`{value}` is not a value of {dimension}"))
                    .suggest(&value, known));
            }
            filter.0[index].push(value);
        }
        Ok(filter)
    }

    pub fn select(&self) -> Result<Vec<Cell>> {
        let passes = |cell: &Cell| {
            let mut dimensions = self.0.iter().zip(cell.names()).enumerate();
            dimensions.all(|(index, (wanted, name))| {
                wanted.is_empty() || wanted.iter().any(|value| has(index, &name, value))
            })
        };
        let cells: Vec<_> = Cell::all().into_iter().filter(passes).collect();
        if cells.is_empty() {
            return Err(Error::new("no cell has all of those values")
                .help("not every link fits every sink, nor every plan every event"));
        }
        Ok(cells)
    }
}

/// A sink can also be named by either of its halves.
fn has(dimension: usize, name: &str, wanted: &str) -> bool {
    let is_half = |(effect, ..): &(&str, _, _)| {
        name.strip_prefix(effect)
            .and_then(|rest| rest.strip_prefix('-'))
            .is_some_and(|shape| wanted == shape || wanted == *effect)
    };
    name == wanted || DIMENSIONS[dimension] == "sink" && EFFECTS.iter().any(is_half)
}

impl FromStr for Cell {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split('/').collect();
        if parts.len() != DIMENSIONS.len() {
            let example = Self::all().first().map(ToString::to_string).unwrap_or_default();
            return Err(Error::new(format!("`{text}` is not a cell"))
                .help(format!("write {}, as in {example}", DIMENSIONS.join("/"))));
        }
        let filter = Filter::new(
            DIMENSIONS
                .iter()
                .zip(parts)
                .map(|(dimension, value)| (dimension.to_string(), value.to_owned())),
        )?;
        match filter.select()?[..] {
            [cell] => Ok(cell),
            _ => Err(Error::new(format!("`{text}` names several cells"))
                .help("a sink has both halves, as in forcing-string")),
        }
    }
}
