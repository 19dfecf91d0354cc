//! Evidence in Markdown documents.

mod case_filter;
mod freshness;
mod markers;
mod refresh;

pub use refresh::refresh;
