//! Measures the atlas: every way that a change travels downstream, or that a block is rewritten, each
//! observed from an engine's plan. The cells and their file are in `results::atlas`.

mod dependent_pack;
mod edit_pack;
mod measure;
mod pack;
mod resume;
mod verify;

pub use measure::measure;
pub use verify::verify;
