//! `run --each-fault`: fails each write of a step in turn, retries the step, and compares the end
//! with that of the undisturbed step.

mod compare;
mod trial;
mod written;

pub use trial::StepTrials;
pub use written::{WrittenScenario, write_scenarios};
