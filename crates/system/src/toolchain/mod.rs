//! Getting engines, providers and control-plane programs.

mod archive;
mod cache;
mod conda;
mod download;
mod mirror;
mod origins;
mod program;
mod providers;
mod release;
mod wrapper;

pub use cache::Cache;
pub use conda::client as conda_client;
pub use mirror::ProviderPackage;
pub use program::{Program, Tool};
pub use providers::Providers;
pub use release::latest_version;
pub use wrapper::engine_behind;
