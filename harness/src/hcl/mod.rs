//! Parsing and evaluating HCL, for scenario files and templates.

mod functions;
mod guard;
mod names;
mod quoting;
mod source;
mod value;

pub use names::Names;
pub use source::Source;
pub use value::{expression_of, keyword};
