//! A state, in its two forms: the file, which costs no launch of an engine to read, and what
//! `show -json` prints, which alone marks what is sensitive.

mod file;
mod shown;
mod stored_type;

pub use file::{StateFile, StoredInstance, StoredResource};
pub use shown::{ShownResource, ShownState};
pub use stored_type::stored_type;

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("the state is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("the state has the unknown format {0}")]
    UnknownFormat(u64),
    #[error("the state is damaged: {0}")]
    BadAddress(String),
}
