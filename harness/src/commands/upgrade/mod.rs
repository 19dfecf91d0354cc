//! `tfprobe upgrade`: really applies a commit's configuration, and then plans the working tree's.
//!
//! `script` makes those two steps into a scenario, and `hooks` adds the rest to the runner: the
//! guard against reaching real things, the verdict, and the search for `moved` blocks. `release`
//! is the scenario for a module, in which each of its examples is a case.

mod command;
mod hooks;
mod interface;
mod moves;
mod release;
mod script;
#[cfg(test)]
mod tests;
pub mod text;
mod verdict;

pub use command::{Arguments, main};
pub use script::{Upgrade, UpgradeSubject};
