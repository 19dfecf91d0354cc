//! A user's configuration, read into a form that is safe to run: local modules gathered, templates
//! rendered, and whatever would reach the user's real state taken out.

mod collect;
mod git;
mod harm;
mod module_file;
mod namespace;
mod needs;
mod snapshot;

pub use collect::NAMESPACE_OVERRIDE;
pub use git::{Checkouts, share_untracked_variables};
pub use harm::refuse_harm;
pub use module_file::is_module_file;
pub use snapshot::{Configuration, ROOT};
