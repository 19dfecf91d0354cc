//! Finds the secrets that source code holds, without an engine.
//!
//! An engine marks a value only from the place where it is declared sensitive, and only in a plan
//! that succeeds. The literal that it came from is found by following references backwards.

mod arguments;
mod credentials;
mod flow;
mod found;
mod origins;
#[cfg(test)]
mod tests;

pub use arguments::SensitiveArguments;
pub use flow::Relation;
pub use found::{HIDDEN, PathScope, SecretStore, SourceSecrets};
