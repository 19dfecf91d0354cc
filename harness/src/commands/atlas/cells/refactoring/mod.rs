//! The cells that ask what becomes of one object when its block is rewritten.

mod cell;
mod dimensions;
pub mod source;
mod statements;

pub use cell::{Cell, Edit};
pub(super) use dimensions::UNKNOWN_FEATURE;
pub(super) use statements::STATEMENTS;
