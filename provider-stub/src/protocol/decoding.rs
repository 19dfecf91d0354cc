//! What the two encodings of a value share: their errors, and the limit on nesting.

use serde_json::Value as Json;

/// A type takes two levels of JSON for each of its own, and JSON is read down to 128. This leaves
/// room for the state file or plan around a value.
pub(super) const MAX_DEPTH: usize = 56;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("a value does not fit the schema")]
    Unfit,
    #[error("a value is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Depth(usize);

impl Depth {
    pub fn below(self) -> Result<Self, Unreadable> {
        if self.0 < MAX_DEPTH { Ok(Self(self.0 + 1)) } else { Err(Unreadable::TooDeep) }
    }
}

pub(super) fn parse_json(text: &[u8]) -> Result<Json, Unreadable> {
    // The library gives this error no code of its own.
    serde_json::from_slice(text).map_err(|error| match error.to_string() {
        message if message.starts_with("recursion limit") => Unreadable::TooDeep,
        _ => Unreadable::Unfit,
    })
}
