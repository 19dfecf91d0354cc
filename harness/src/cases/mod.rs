//! What `run` and `upgrade` share: choosing cases, running them in parallel, and writing each down as
//! `results.json` has it.

mod doings;
mod record;
mod schedule;
mod selection;
mod step;

pub use doings::Doings;
pub use record::{CaseRecord, Finished, Ruling, StepRecord};
pub use schedule::run_all;
pub use selection::{Experiment, Job, Selection};
pub use step::{check_variables_are_read, in_step, observe_step};

/// Stands for the namespace while a case is read, before its session has one.
pub const SOME_NAMESPACE: &str = "tfprobe-namespace";
