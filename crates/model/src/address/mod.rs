//! Addresses of resource instances and modules, and patterns over them.

mod instance;
mod pattern;
#[cfg(test)]
mod tests;
mod text;

pub use instance::{Address, Key};
pub use pattern::Pattern;
