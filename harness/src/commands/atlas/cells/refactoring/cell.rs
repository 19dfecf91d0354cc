//! A cell: one value from each dimension.

use super::dimensions::{BLOCKS, Block, CHANGES, Change, GUARDS, Guard};
use crate::commands::atlas::cells::cell::Position;

/// How the resource is written before and after. One apply creates it for every block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    change: usize,
    guard: usize,
}

impl Edit {
    pub fn change(self) -> &'static Change {
        &CHANGES[self.change]
    }

    pub fn guard(self) -> &'static Guard {
        &GUARDS[self.guard]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub edit: Edit,
    block: usize,
}

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        let edits = (0..CHANGES.len())
            .flat_map(|change| (0..GUARDS.len()).map(move |guard| Edit { change, guard }));
        edits
            .flat_map(|edit| (0..BLOCKS.len()).map(move |block| Self { edit, block }))
            .filter(|cell| cell.means_something())
    }

    fn means_something(self) -> bool {
        let (change, block, guard) = (self.edit.change(), self.block(), self.edit.guard());
        let is_crossed = match guard.meets_every_block {
            true => !block.is_variant || guard.lifecycle.is_empty(),
            false => ["none", "moved"].contains(&block.name),
        };
        is_crossed && (block.write)(change).is_some() && (!guard.is_new || change.after.is_some())
    }

    pub fn block(self) -> &'static Block {
        &BLOCKS[self.block]
    }

    pub fn names(self) -> [&'static str; 3] {
        [self.edit.change().name, self.block().name, self.edit.guard().name]
    }

    pub fn position(self) -> Position {
        let (change, block, guard) = (self.edit.change(), self.block(), self.edit.guard());
        Position {
            grid: vec![format!("Guard: {}", guard.words)],
            row: change.words.to_owned(),
            column: block.words.to_owned(),
        }
    }

    /// Measures how far apart two cells are. To drop a guard is a larger step than to write another
    /// block.
    pub fn distance(self, other: Self) -> Option<usize> {
        let cost = usize::from(self.block != other.block)
            + 2 * usize::from(self.edit.guard != other.edit.guard);
        (self.edit.change == other.edit.change).then_some(cost)
    }

    pub fn reassurance(self) -> Option<String> {
        match self.names() {
            [_, "none", "prevent-destroy" | "destroy-false"] => {
                Some(self.edit.guard().words.to_owned())
            }
            [_, "none" | "removed-destroy", _] => None,
            _ => Some(self.block().words.to_owned()),
        }
    }

    /// The newest feature in it, since that decides which engines can plan it.
    pub fn construct(self) -> &'static str {
        let (change, guard) = (self.edit.change(), self.edit.guard());
        match change.after {
            _ if guard.is_new => guard.words,
            Some(after) if after.has_enabled() => "enabled",
            Some(after)
                if after.type_name != change.before.type_name
                    && self.block().name.starts_with("moved") =>
            {
                "moved, to another type"
            }
            _ if self.block == 0 => change.words,
            _ => self.block().words,
        }
    }
}
