//! Evidence in Markdown documents.

mod freshness;
mod markers;
mod refresh;

pub use refresh::refresh;
