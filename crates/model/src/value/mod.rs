//! The values of the Terraform language, and their types.

mod json;
mod marks;
mod number;
mod set;
mod typed;
mod types;

pub use json::JsonError;
pub use marks::Marks;
pub use number::{Number, NumberError};
pub use typed::{Mapping, Sequence, Unknown, Value, ValueKind};
pub use types::Type;
