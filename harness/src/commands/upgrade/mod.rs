//! `tfprobe upgrade`: applies a commit's configuration, and then plans the working tree's.
//!
//! `request` decides what is compared: the `folder` itself, or each of a module's `examples`. Either
//! gives the `sides` of a case. `trial` takes those through a session, with `interface` and `moves`
//! to ask about a plan, `unedited` to take out what no edit caused and `rehearsal` to apply it, and
//! `verdict` rules on what it found. `check` ties these together, and
//! `coverage` adds the cases that a release's examples lack.

mod artefacts;
mod check;
mod command;
pub mod coverage;
mod examples;
mod folder;
mod interface;
mod moves;
mod publishing;
mod rehearsal;
mod request;
mod sides;
#[cfg(test)]
mod tests;
pub mod text;
mod trial;
mod unedited;
mod verdict;

pub(super) use check::{Finding, UpgradeCheck};
pub(super) use command::run_with_further_cases;
pub use command::{Arguments, main};
pub(super) use request::{Deployed, Upgrade, UpgradeSubject};
pub(super) use text::{case_details, tally};
