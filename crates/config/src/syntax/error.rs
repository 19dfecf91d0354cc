//! Why a text could not be parsed, and the limits of the parsers.

use super::Span;

/// How deep blocks, brackets, templates and unary operators may be nested, all counted together.
pub const MAX_NESTING: usize = 64;

/// The most expressions that lie on one path down a tree. Each operator, conditional, attribute,
/// index and splat in a chain is one. This bounds every recursive walk over a tree.
pub const MAX_HEIGHT: usize = 384;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{span}: {message}")]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// The engines refuse the text too.
    Invalid,
    /// The text may be valid, but it is past one of our limits.
    Limit,
}

impl SyntaxError {
    pub(crate) fn invalid(span: Span, message: impl Into<String>) -> Self {
        Self { kind: SyntaxErrorKind::Invalid, message: message.into(), span }
    }

    pub(crate) fn limit(span: Span, message: impl Into<String>) -> Self {
        Self { kind: SyntaxErrorKind::Limit, message: message.into(), span }
    }

    pub(crate) fn nested_too_deep(span: Span) -> Self {
        Self::limit(span, format!("this is past the limit of {MAX_NESTING} nested levels"))
    }
}
