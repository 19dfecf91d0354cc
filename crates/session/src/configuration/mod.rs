//! A user's configuration, read into a form that is safe to run: local modules gathered, templates
//! rendered, and whatever would reach the user's real state taken out.

mod collect;
mod commit;
mod dropped_major;
mod examples;
mod gaps;
mod git;
mod inputs;
mod interface;
mod left_out;
mod literals;
mod lock_file;
mod namespace;
mod reach;
mod reading;
mod releases;
mod repository;
mod requirements;
mod side_effects;
mod snapshot;
mod sources;
mod surroundings;
mod tracking;
mod tree;
mod unplanned;

pub use commit::Commit;
pub use dropped_major::DroppedMajor;
pub use examples::Example;
pub use gaps::Gap;
pub use git::Checkouts;
pub use inputs::{GivenFiles, Inputs, UserVariableFile, VariableFlag};
pub(crate) use left_out::is_state;
pub use left_out::{LOCK_FILE, is_cache};
pub use namespace::NAMESPACE_OVERRIDE;
pub use releases::last_release;
pub use repository::{Repository, Side};
pub use requirements::Requirements;
pub use side_effects::{files_outside, refuse_side_effects, side_effects_in_plan};
pub use snapshot::{Configuration, ROOT};
pub use sources::Templates;
pub use tracking::Tracking;
pub use tree::relative_path;
pub use unplanned::{edited_backend, new_imports};
