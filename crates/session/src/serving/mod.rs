//! Providers that tfprobe launches or attaches to, and serves to an engine with a journal.

mod attach;
mod launch;
mod log;
mod served;

pub use attach::Attachments;
pub use launch::ProgramLauncher;
pub use log::{LogLevel, ProviderLog};
pub use served::{ServedProvider, ServedProviders};
