//! Runs cases and observes them. A command that needs more than that builds on it through
//! [`CaseHooks`].

mod attribution;
mod calls;
mod case;
mod convergence;
mod doubts;
mod hooks;
mod logs;
mod lone_provider;
mod observed_plan;
mod outside;
mod ownership;
mod parallel;
mod probe;
mod providers;
mod references;
mod reimport;
mod runner;
mod saved_plan;
mod schedule;
mod scratch_workspace;
mod secrets;
mod selection;
mod side_plans;
mod simulation;
mod step;
mod teardown;
mod types;
mod validity;
mod variables;
mod witness;

pub use hooks::{CaseHooks, RunningCase};
pub use logs::LogOptions;
pub use lone_provider::LoneProvider;
pub use parallel::in_parallel;
pub use runner::{DEFAULT_TIMEOUT, Options, Runner, cores, default_jobs};
pub use saved_plan::show_saved_plan;
pub use schedule::run_all;
pub use scratch_workspace::ScratchWorkspace;
pub use selection::{Job, Selection};
pub use side_plans::{SidePlan, SidePlanner};
pub use simulation::SimulationOptions;
