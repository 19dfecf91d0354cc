//! Driving `tofu` and `terraform`: every flag and `TF_*` name that a case gives an engine.

mod binary;
mod commands;
mod crash;
mod environment;
mod given_state;
mod output;
mod plan_file;
mod plan_places;
mod plan_search;
mod request;
mod saved_plan;
mod saved_state;
mod state_reader;
mod variables;
mod wording;
mod workspace;
mod workspace_name;

pub use binary::Engine;
pub(crate) use environment::isolated as isolated_environment;
pub use environment::{PassedEnvironment, data_folder, download_secrets, reattach_variable};
pub use given_state::GivenState;
pub use output::{CommandOutput, ReportedCall, last_begun};
pub use plan_file::{PlanFile, read_plan_bytes};
pub use plan_places::PlanPlaces;
pub use plan_search::plans_below;
pub use request::{PlanMode, PlanOptions, StateCommand};
pub use saved_plan::SavedPlan;
pub use saved_state::SavedState;
pub use wording::{
    Trouble, is_a_cycle, is_an_inconsistency, names_module_call, protected_in, stated_value,
    trouble_of,
};
pub use workspace::Workspace;
pub use workspace_name::WorkspaceName;
