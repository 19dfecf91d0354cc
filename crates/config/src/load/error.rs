//! Why a module could not be loaded.

use std::io;
use std::path::PathBuf;

use crate::syntax::{Span, SyntaxError};

/// Why a module could not be loaded. Each message is complete, so none has a source to be printed
/// after it.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is larger than the limit of {limit_mib} MiB", path.display())]
    FileTooLarge { path: PathBuf, limit_mib: u64 },
    #[error("{} holds no configuration", folder.display())]
    NoConfiguration { folder: PathBuf },
    #[error("cannot parse {0}")]
    Syntax(SyntaxError),
    /// The files parse, but are no module: for example, a name is declared twice.
    #[error("{span}: {message}")]
    Invalid { span: Span, message: String },
    #[error("the list of modules in {} is damaged: {cause}", path.display())]
    DamagedManifest { path: PathBuf, cause: serde_json::Error },
    #[error("it is a damaged zip; a saved plan does not survive being treated as text: {0}")]
    DamagedArchive(io::Error),
    #[error("it unpacks to more than the limit of {limit_gib} GiB")]
    ArchiveTooLarge { limit_gib: u64 },
}

impl LoadError {
    pub(super) fn invalid(span: &Span, message: String) -> Self {
        Self::Invalid { span: span.clone(), message }
    }
}
