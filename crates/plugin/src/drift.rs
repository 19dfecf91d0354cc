//! Changes that a scenario makes behind the engine's back, to built-in, declared and simulated objects.

use std::collections::BTreeMap;

use tfprobe_model::Value;

/// A change made behind the engine's back.
#[derive(Clone, Debug, PartialEq)]
pub enum Drift {
    /// Gives attributes of a `stub_resource` new values.
    Set(BTreeMap<String, Value>),
    /// Deletes a `stub_resource`.
    Delete,
    /// Makes reads of any stub resource fail, or work again.
    Unreadable(bool),
    /// The `token` that a `stub_wait` was last applied with stops working, for every wait.
    ExpireToken,
}

/// The reason why a [`Drift`] could not be made.
#[derive(Debug, thiserror::Error)]
pub enum DriftError {
    /// The id is not that of a living `stub_resource`.
    #[error(
        "it is not a stub_resource that still exists; change cluster objects with a kube block"
    )]
    NoObject,
    /// The state is not that of exactly one living simulated object.
    #[error("it is not a simulated object that still exists, or another is exactly like it")]
    NotSimulated,
    /// The object has a declared type, and the pretend API does not hold it.
    #[error("the pretend API does not hold it: it was deleted, or its type has no id attribute")]
    NotInApi,
    /// The attribute does not exist, or has another type.
    #[error("{1} is not a value for `{0}`")]
    BadValue(String, Value),
    /// The id is not that of a `stub_wait` with a `token`.
    #[error("it is not a stub_wait with a `token`")]
    NoToken,
}
