//! `tfprobe why`: traces each replacement in a plan to its cause, and can fail on what the plan does.

mod command;
pub mod comment;
pub mod gate;
mod input;
#[cfg(test)]
mod tests;
pub mod text;

pub use command::{Arguments, main};
