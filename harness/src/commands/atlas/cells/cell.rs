//! The two sets of cells, and what is asked of a cell of either.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use tfprobe_model::words;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::statements::Statement;
use super::{propagation, refactoring};

words! {
    /// Which question an atlas asks.
    #[derive(Default)]
    CellSet {
        /// What becomes of a resource when something happens to another.
        #[default]
        Propagation = "propagation",
        /// What becomes of an object when its block is rewritten.
        Refactoring = "refactoring",
    }
}

impl CellSet {
    /// Returns the dimensions as users name them, in the order of a cell's id.
    pub fn dimensions(self) -> &'static [&'static str] {
        match self {
            Self::Propagation => &["event", "plan", "link", "sink", "guard"],
            Self::Refactoring => &["change", "block", "guard"],
        }
    }

    /// Every combination that means something, the plainest first.
    pub fn cells(self) -> Vec<Cell> {
        match self {
            Self::Propagation => propagation::Cell::all().map(Cell::Propagation).collect(),
            Self::Refactoring => refactoring::Cell::all().map(Cell::Refactoring).collect(),
        }
    }

    pub fn cells_by_id(self) -> BTreeMap<String, Cell> {
        self.cells().into_iter().map(|cell| (cell.to_string(), cell)).collect()
    }

    pub(super) fn statements(self) -> &'static [Statement] {
        match self {
            Self::Propagation => propagation::STATEMENTS,
            Self::Refactoring => refactoring::STATEMENTS,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Propagation(propagation::Cell),
    Refactoring(refactoring::Cell),
}

/// What has to be applied before a cell can be planned. Cells with the same one share that apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setup {
    Dependent(propagation::Dependent),
    Edit(refactoring::Edit),
}

/// Where a cell stands on the page, in words.
pub struct Position {
    /// The choices that bring up its grid.
    pub grid: Vec<String>,
    pub row: String,
    pub column: String,
}

impl Cell {
    pub fn set(self) -> CellSet {
        match self {
            Self::Propagation(_) => CellSet::Propagation,
            Self::Refactoring(_) => CellSet::Refactoring,
        }
    }

    /// Returns the cell's value in each of its set's dimensions.
    pub fn names(self) -> Vec<String> {
        match self {
            Self::Propagation(cell) => cell.names().into(),
            Self::Refactoring(cell) => cell.names().map(str::to_owned).into(),
        }
    }

    pub fn setup(self) -> Setup {
        match self {
            Self::Propagation(cell) => Setup::Dependent(cell.dependent),
            Self::Refactoring(cell) => Setup::Edit(cell.edit),
        }
    }

    pub fn position(self) -> Position {
        match self {
            Self::Propagation(cell) => cell.position(),
            Self::Refactoring(cell) => cell.position(),
        }
    }

    /// How much a user would have to change to get from this cell to the other. `None` if the other
    /// differs in something that the user does not choose.
    pub(super) fn distance(self, other: Self) -> Option<usize> {
        match (self, other) {
            (Self::Propagation(a), Self::Propagation(b)) => a.distance(b),
            (Self::Refactoring(a), Self::Refactoring(b)) => a.distance(b),
            _ => None,
        }
    }

    /// What in the cell's source would make its author think it safe, such as `ignore_changes`.
    pub(super) fn reassurance(self) -> Option<String> {
        match self {
            Self::Propagation(cell) => cell.reassurance(),
            Self::Refactoring(cell) => cell.reassurance(),
        }
    }

    /// The construct under which a difference between engines is listed.
    pub(super) fn construct(self) -> &'static str {
        match self {
            Self::Propagation(cell) => cell.dependent.link().words,
            Self::Refactoring(cell) => cell.construct(),
        }
    }

    /// Returns the cell's Terraform files, each with its path.
    pub fn configuration(self) -> Vec<(String, String)> {
        match self {
            Self::Propagation(cell) => propagation::source::configuration(cell),
            Self::Refactoring(cell) => refactoring::source::configuration(cell),
        }
    }

    /// Writes it as a scenario into a folder that is new or empty. Returns the files.
    pub fn write_scenario(self, folder: &Path) -> Result<Vec<(PathBuf, String)>> {
        // Another cell's files would become part of this one's configuration.
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::new(format!("{} is not empty", folder.display()))
                .help("name another folder with --out"));
        }
        let scenario = match self {
            Self::Propagation(cell) => propagation::source::scenario(cell),
            Self::Refactoring(cell) => refactoring::source::scenario(cell),
        };
        let all = self.configuration().into_iter().chain([("cell.probe.hcl".to_owned(), scenario)]);
        all.map(|(path, text)| {
            files::write(&folder.join(&path), &text).map(|()| (folder.join(path), text))
        })
        .collect()
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join("/"))
    }
}
