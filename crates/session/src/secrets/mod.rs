//! Finds the secrets that source code holds, without an engine.
//!
//! An engine marks a value only from the place where it is declared sensitive, and only in a plan
//! that succeeds. The literal that it came from is found by following references backwards.

mod arguments;
mod credentials;
mod disclosure;
mod flow;
mod found;
mod modules;
mod origins;
#[cfg(test)]
mod tests;

pub use arguments::SensitiveArguments;
pub use disclosure::{is_ignored, note_data_file, note_source};
pub use found::SourceSecrets;
pub use modules::ModuleTree;
