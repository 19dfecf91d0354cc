//! Why an expression has no value.

use std::fmt;

use tfprobe_model::{ConversionError, ConversionProblem, NumberError, Value};

use crate::syntax::{Span, SyntaxError, SyntaxErrorKind};

pub type EvalResult<T = Value> = Result<T, EvalError>;

#[derive(Clone, Debug)]
pub struct EvalError {
    pub kind: EvalErrorKind,
    /// The message starts in lower case, and never shows a sensitive value.
    pub message: String,
    /// The innermost expression that failed. `apply` sees no source, so its errors have none.
    pub span: Option<Span>,
    stand_in: Option<Box<Value>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EvalErrorKind {
    /// An engine fails too, for a reason that has no kind of its own.
    Invalid,
    /// Nothing in the scope has this name.
    UndefinedVariable(String),
    /// The engine has no function of this name.
    UnknownFunction(String),
    /// A map or an object lacks a key.
    MissingKey {
        key: String,
        /// The map or object, so that a caller can suggest one of its keys.
        within: Box<Value>,
    },
    /// An engine may have a value, but tfprobe cannot tell which.
    NotComputable,
    /// The value, or the work to find it, is past one of the [`Limits`](super::Limits).
    Limit,
}

impl EvalError {
    pub fn new(kind: EvalErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), span: None, stand_in: None }
    }

    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(EvalErrorKind::Invalid, message)
    }

    pub fn not_computable(message: impl fmt::Display) -> Self {
        Self::new(EvalErrorKind::NotComputable, message)
    }

    pub fn limit(message: impl fmt::Display) -> Self {
        Self::new(EvalErrorKind::Limit, message)
    }

    /// Whether an engine fails too. `try` and `can` catch only such errors.
    pub fn is_invalid(&self) -> bool {
        !matches!(self.kind, EvalErrorKind::NotComputable | EvalErrorKind::Limit)
    }

    /// Returns the value with which an engine goes on after this error. Its type counts where the
    /// error does not, as in the result that a conditional does not choose.
    pub fn stand_in(&self) -> Value {
        self.stand_in.as_deref().cloned().unwrap_or(Value::UNKNOWN)
    }

    /// Sets the value with which evaluation goes on. If the error is that the value is not
    /// computable, only its type and marks are kept.
    pub fn standing_in(self, value: Value) -> Self {
        let value = match self.is_invalid() {
            true => value,
            false => Value::unknown(value.ty()).marked(value.deep_marks()),
        };
        Self { stand_in: Some(value.into()), ..self }
    }

    /// Returns the error to report for an operation on all of these results. A sure failure wins
    /// over an operand that is not computable.
    pub(super) fn foremost<'a>(results: impl IntoIterator<Item = &'a EvalResult>) -> Option<Self> {
        let errors = results.into_iter().filter_map(|result| result.as_ref().err());
        errors.min_by_key(|error| error.precedence()).cloned()
    }

    pub(super) fn precedence(&self) -> u8 {
        match self.kind {
            EvalErrorKind::Limit => 0,
            EvalErrorKind::NotComputable => 2,
            _ => 1,
        }
    }

    /// Gives the error this span, unless it has one already.
    pub fn at(mut self, span: &Span) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    /// Puts words that say where the error happened in front of its message.
    pub fn context(self, words: impl fmt::Display) -> Self {
        Self { message: format!("{words}: {}", self.message), ..self }
    }
}

pub(super) fn value_or_stand_in(result: &EvalResult) -> Value {
    result.as_ref().map_or_else(EvalError::stand_in, Value::clone)
}

/// Combines an operand's failure with the outcome of running the operation on that operand's
/// stand-in.
pub(super) fn after(failure: Option<EvalError>, outcome: EvalResult) -> EvalResult {
    match failure {
        Some(error) => Err(error.standing_in(value_or_stand_in(&outcome))),
        None => outcome,
    }
}

/// Writes the message, after the place if the error is in a file.
impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.span.as_ref().filter(|span| span.place().is_some()) {
            Some(span) => write!(f, "{span}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for EvalError {}

impl From<ConversionError> for EvalError {
    fn from(error: ConversionError) -> Self {
        match error.problem {
            ConversionProblem::Number(NumberError::TooLong) => Self::limit(error),
            _ => Self::invalid(error),
        }
    }
}

impl From<SyntaxError> for EvalError {
    fn from(error: SyntaxError) -> Self {
        let kind = match error.kind {
            SyntaxErrorKind::Invalid => EvalErrorKind::Invalid,
            SyntaxErrorKind::Limit => EvalErrorKind::Limit,
        };
        Self::new(kind, error.message).at(&error.span)
    }
}

impl From<NumberError> for EvalError {
    fn from(error: NumberError) -> Self {
        ConversionError::from(ConversionProblem::Number(error)).into()
    }
}
