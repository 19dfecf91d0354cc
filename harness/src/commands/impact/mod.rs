//! `tfprobe impact`: applies a module once, and then plans one change at a time from that state.
//!
//! `inputs` reads the module's variables, and `walk` lists each `variation` of their values. `study`
//! applies the module in a session, and `questions` plans each change there. `avoidable` picks out the
//! victims that need not go, `comparison` holds the results against earlier ones, and `scenario` writes
//! a change out so that it runs alone. `text` and `page` show the results, in the same `wording`.

mod avoidable;
mod command;
mod comparison;
mod inputs;
mod page;
mod questions;
mod scenario;
pub mod stored;
mod study;
#[cfg(test)]
mod tests;
pub mod text;
mod variation;
mod walk;
mod wording;

pub use command::{Arguments, main};
pub use inputs::{Input, inputs_of};
pub use scenario::write_scenarios;
pub use study::Study;
