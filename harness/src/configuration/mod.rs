//! A user's configuration, read into a form that is safe to run: local modules gathered, templates
//! rendered, and whatever would reach the user's real state taken out.

mod collect;
mod git;
mod literals;
mod namespace;
mod reading;
mod requirements;
mod side_effects;
mod snapshot;
mod sources;

pub use git::{Checkouts, share_untracked_variables};
pub use namespace::NAMESPACE_OVERRIDE;
pub use side_effects::refuse_side_effects;
pub use snapshot::{Configuration, ROOT};
