//! Scenario files and templates, read with the one parser and evaluator in their scenario dialect.

mod functions;
mod names;
mod parse;
mod quoting;
#[cfg(test)]
mod tests;

pub use names::{Keyword, Names};
pub use parse::parse_file;
pub use quoting::as_hcl;
