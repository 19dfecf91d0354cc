//! From steps and observations to a verdict. Nothing here touches a process, a file or a clock.

mod actions;
mod compare;
mod order;
mod upgrade;
mod values;
mod verdict;

pub use verdict::{Seen, judge};
