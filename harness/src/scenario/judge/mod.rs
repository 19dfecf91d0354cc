//! From steps and observations to a verdict. Nothing here touches a process, a file or a clock.

mod actions;
mod arrivals;
mod compare;
mod condition;
mod convergence;
mod diagnostics;
mod done;
mod late;
mod looked_at;
mod order;
mod paths;
mod patterns;
mod reimport;
mod seen;
mod sets;
#[cfg(test)]
mod tests;
mod unsure;
mod values;
mod verdict;

pub use seen::{Invented, StepObservation, Values};
pub use verdict::{compare, judge, needs_schemas};
