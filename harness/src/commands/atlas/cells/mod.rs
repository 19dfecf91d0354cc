//! What an atlas is: its cells, `atlas.json`, and what follows from that file alone.

mod cell;
mod diff;
mod file;
mod filter;
mod insights;
mod observed;
pub mod propagation;
pub mod refactoring;
mod statements;

pub use cell::{Cell, CellSet};
pub use diff::AtlasDiff;
pub use file::Atlas;
pub use filter::Filter;
pub use insights::{Group, Insights};
pub use observed::{Observed, PlannedEntry};
pub use statements::CheckedStatement;

/// The text that says what each cell is. Outcomes that were observed under another are not reused.
pub const DEFINITION: [&str; 5] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("propagation/dimensions.rs"),
    include_str!("propagation/source.rs"),
    include_str!("refactoring/dimensions.rs"),
    include_str!("refactoring/source.rs"),
];
