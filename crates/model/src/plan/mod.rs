//! A plan, as `show -json` prints it.

mod actions;
mod change;
mod document;

pub(crate) use change::with_masks;
pub use change::{Change, ResourceChange};
pub use document::{Plan, PlanError};
