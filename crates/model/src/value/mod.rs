//! The values of the Terraform language, and their types.

mod collection;
mod convert;
mod equality;
mod json;
mod marks;
mod number;
mod set;
mod typed;
mod types;
mod unify;
mod unknown;

pub use collection::{Mapping, Sequence};
pub use convert::{ConversionError, ConversionProblem};
pub use json::JsonError;
pub use marks::Marks;
pub use number::{Number, NumberError};
pub use typed::{Value, ValueKind};
pub use types::Type;
pub use unknown::{Refinements, Unknown};
