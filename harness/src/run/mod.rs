//! Runs cases and observes them.

mod bench;
mod calls;
mod case;
mod guard;
mod parallel;
mod probe;
mod rescue;
mod runner;
mod saved_plan;
mod schedule;
mod selection;
mod step;
mod teardown;
mod witness;

pub use bench::Bench;
pub use parallel::in_parallel;
pub use runner::{DEFAULT_TIMEOUT, Options, Runner, cores, default_jobs};
pub use saved_plan::show_saved_plan;
pub use schedule::run_all;
pub use selection::{Job, Selection};
