//! The atlas: every way that a change travels downstream, each observed from an engine's plan.

mod cell;
mod dimensions;
mod file;
mod filter;
mod insights;
mod measure;
mod observed;
mod pack;
mod resume;
mod rules;
mod source;
mod verify;

pub use cell::{Cell, DIMENSIONS};
pub use file::Atlas;
pub use filter::Filter;
pub use insights::{Group, Insights};
pub use measure::measure;
pub use observed::Observed;
pub use rules::Rule;
pub use source::{configuration, upstream_source, write_scenario};
pub use verify::verify;
