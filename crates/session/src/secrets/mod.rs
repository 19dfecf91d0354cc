//! Decides which of a configuration's files reports may show. `tfprobe_analysis::secrets` finds the
//! secrets within those files.

mod disclosure;
#[cfg(test)]
mod tests;

pub use disclosure::{is_ignored, note_data_file, note_source};
