//! A plan, as `show -json` prints it.

mod actions;
mod change;
mod document;
mod outline;

pub(crate) use change::with_masks;
pub use change::{Change, ResourceChange};
pub use document::{Plan, PlanError};

pub use outline::{
    Outline, OutlineArguments, OutlineBody, OutlineCall, OutlineExpression, OutlineModule,
    OutlineReference, OutlineResource, OutlineValue,
};
