//! A configuration in one small syntax, whether it was written in HCL or JSON, or is known only
//! from the outline in a plan.

mod json;
mod load;
mod module;
mod native;
mod outline;
mod syntax;

pub use load::{Sources, load};
pub use module::{Block, Module};
pub use native::template;
pub use syntax::{Expr, For, Kind, Place, Reference};
