//! Driving `tofu` and `terraform`. Nothing outside this folder knows a flag or a `TF_*` name.

mod binary;
mod commands;
mod document;
mod environment;
mod output;
mod plan;
mod plan_file;
mod references;
mod saved_plan;
mod saved_state;
mod state;
mod values;
mod workspace;

pub use binary::Engine;
pub use commands::PlanOptions;
pub use document::{Entry, PlanDocument, RawChange};
pub use environment::{PassedEnvironment, reattach_variable};
pub use output::{Event, Ran};
pub use plan::{Plan, Planned};
pub use plan_file::{PlanFile, read_plan_bytes};
pub use saved_plan::{SavedModule, SavedPlan, installed_modules};
pub use state::{Instance, ShownResource, State, StateValues};
pub use workspace::Workspace;
