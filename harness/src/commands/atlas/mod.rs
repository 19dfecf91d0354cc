//! Measures the atlas: every way that a change travels downstream, or that a block is rewritten, each
//! observed from an engine's plan. The cells and their file are in `cells`.

mod cells;
mod command;
mod dependent_pack;
mod edit_pack;
mod measure;
mod pack;
mod report;
mod resume;
mod verify;

pub use command::{Arguments, main};
pub use measure::measure;
pub use verify::verify;
