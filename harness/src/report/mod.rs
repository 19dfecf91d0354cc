//! Reports. Each is a pure function of the results.

mod atlas;
mod chains;
mod changes;
mod evidence;
mod explanation;
mod failures;
mod finding;
mod html;
mod junit;
mod markdown;
mod output;
mod problem;
mod release;
#[cfg(test)]
mod snapshot_tests;
mod table;
mod terminal;
mod upgrade;

pub use atlas::{atlas_summary, write_atlas};
pub use changes::changes;
pub use evidence::Subject;
pub use explanation::{explanation_markdown, explanation_text, write_explanation_json};
pub use finding::Finding;
pub use output::{prepare_folder, summarise_changes, write_all};
pub use problem::describe_problem;
pub use terminal::terminal;
pub use upgrade::{release_text, upgrade_text};
