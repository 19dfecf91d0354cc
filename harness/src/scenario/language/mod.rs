//! The scenario language: the configuration's parser and evaluator, with a few rules of its own.

mod functions;
mod key_order;
mod names;
mod parse;
mod quoting;
mod rules;
#[cfg(test)]
mod tests;
mod whitespace;
mod writing;

pub use names::{Keyword, Names};
pub use parse::parse_file;
pub use quoting::as_hcl;
