//! Reports. Each is a pure function of the results.

mod answer_grid;
mod atlas;
mod chains;
mod changes;
mod comment;
mod evidence;
mod explanation;
mod failures;
mod finding;
mod forces;
mod gate;
mod html;
mod impact;
mod junit;
mod markdown;
mod moved;
mod output;
mod problem;
mod release;
#[cfg(test)]
mod snapshot_tests;
mod table;
mod terminal;
mod upgrade;

pub use atlas::{atlas_changes, atlas_summary, write_atlas};
pub use chains::Layout;
pub use changes::changes;
pub use comment::explanation_markdown;
pub use evidence::Subject;
pub use explanation::{Answer, explanation_text, plan_heading, write_answers_json};
pub use finding::Finding;
pub use forces::forces_text;
pub use gate::gate_text;
pub use impact::{impact_table, impact_text, widening_text, write_impact};
pub use moved::{moved_heading, moved_text};
pub use output::{prepare_folder, summarise_changes, write_all};
pub use problem::describe_problem;
pub use terminal::terminal;
pub use upgrade::{release_text, upgrade_text};
