//! Reading what users saved, and writing so that no reader sees half a file.

mod checksum;
mod path;
mod read;
mod text;
mod write;

pub use checksum::{digest, sha256, sha256_of_file};
pub use path::{join_lexically, resolved};
pub use read::{read_exact_text, read_source, read_text};
pub use text::{shell_words, single_spaced, tail, tail_keeping};
pub use write::{
    Staged, append, commit_together, create_dir, write, write_atomically, write_json_lines,
};
