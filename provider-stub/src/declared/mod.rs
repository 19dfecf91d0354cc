//! Resource types that a scenario declares, and the pretend API behind them.

use crate::failure::Failure;

mod api;
mod calls;
mod field;
pub(crate) mod plan;
mod private;
mod response;
mod stored;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use api::Api;
pub(crate) use calls::{DeclaredResource, validate};
pub(crate) use field::block_schema;
pub use field::{Field, PlanModifier, Shape, object_type};
pub use private::PrivateKey;
pub use stored::{FitError, fit};
pub use types::{Conversion, Declarations, DeclaredType, Formula};

/// The reason why a call on a declared type failed.
pub(crate) enum Problem {
    /// The framework or an API would report this failure too, so a scenario may observe it.
    Reported(Failure),
    /// The declaration itself is wrong, so nothing can be concluded from the case.
    Mistake(String),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Reported(failure)
    }
}
