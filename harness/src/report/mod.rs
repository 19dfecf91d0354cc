//! Reports. Each is a pure function of the results.

mod answer_grid;
pub mod chains;
mod changes;
mod failures;
pub mod finding;
pub mod html;
mod junit;
pub mod markdown;
pub mod markup;
mod moved;
pub mod output;
pub mod problem;
pub mod release;
#[cfg(test)]
mod snapshot_tests;
mod table;
pub mod terminal;

pub use chains::Layout;
pub use changes::changes;
pub use finding::Finding;
pub use moved::{moved_heading, moved_text};
pub use output::{prepare_folder, summarise_changes, write_all};
pub use problem::describe_problem;
pub use terminal::terminal;

/// The results of a real run, from `tests/recorded`.
#[cfg(test)]
pub fn recorded(name: &str) -> tfprobe_results::Results {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    tfprobe_results::Results::read(&folder.join(name)).unwrap()
}
