//! Evidence in Markdown documents.

mod case_filter;
mod command;
mod freshness;
mod markers;
mod refresh;
pub mod text;

pub use command::{Arguments, main};
pub use refresh::refresh;
