//! Runs cases and observes them. A command that needs more than that builds on it through
//! [`CaseHooks`].

mod case;
mod convergence;
mod doubts;
mod hooks;
mod lone_provider;
mod outside;
mod ownership;
mod probe;
mod providers;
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

pub use hooks::{CaseHooks, RunningCase};
pub use lone_provider::LoneProvider;
pub use runner::{DEFAULT_TIMEOUT, Options, Runner, cores, default_jobs};
pub use saved_plan::show_saved_plan;
pub use schedule::run_all;
pub use scratch_workspace::ScratchWorkspace;
pub use selection::{Job, Selection};
pub use side_plans::{SidePlan, SidePlanner};
pub use simulation::SimulationOptions;
