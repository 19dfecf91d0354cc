//! What an atlas is: its cells, `atlas.json`, and what follows from that file alone.

mod cell;
mod dimensions;
mod file;
mod filter;
mod insights;
mod observed;
mod rules;
pub mod source;

pub use cell::{Cell, DIMENSIONS, Dependent, Situation};
pub use dimensions::{Disturbance, PackingGroup};
pub use file::Atlas;
pub use filter::Filter;
pub use insights::{Group, Insights};
pub use observed::Observed;
pub use rules::Rule;

/// The text that says what each cell is. Outcomes that were observed under another are not reused.
pub const DEFINITION: [&str; 3] =
    [env!("CARGO_PKG_VERSION"), include_str!("dimensions.rs"), include_str!("source.rs")];
