//! The cells that ask what becomes of a resource when something happens to the one that it depends on.

mod cell;
mod dimensions;
pub mod source;
mod statements;

pub use cell::{Cell, Dependent, Situation};
pub use dimensions::{Disturbance, EFFECTS, PackingGroup};
pub(super) use statements::STATEMENTS;
