//! Children, deadlines and temporary folders: everything that must not outlive a run.

mod child;
mod deadline;
mod remote;
mod scratch;
mod signals;
mod watchdog;

pub use child::{BeforeExec, Child, Command, Environment, Output, SecretRanges};
pub use deadline::Deadline;
pub use remote::{RemoteControl, Signalled};
pub use scratch::{Scratch, is_scratch, protect_state, remove_tree, temporary_folder};
pub use signals::{catch_signals, is_interrupted};
