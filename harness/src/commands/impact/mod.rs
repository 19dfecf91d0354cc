//! `tfprobe impact`: applies a module once, and then plans one change at a time from that state.
//!
//! `inputs` reads the module's variables, and `variations` thinks of other values for them. `study`
//! applies it in a session, and `questions` plans each change there. `avoidable` picks out the victims
//! that need not go, and `scenario` writes a change out so that it runs alone.

mod avoidable;
mod command;
mod inputs;
mod questions;
mod scenario;
pub mod stored;
mod study;
#[cfg(test)]
mod tests;
pub mod text;
mod variations;

pub use command::{Arguments, main};
pub use inputs::{Input, inputs_of};
pub use scenario::write_scenarios;
pub use study::Study;
