//! One syntax tree for HCL's native and JSON forms, and the parsers that make it.
//!
//! A parser stops at the first error. It accepts the syntax of the newest engines.

mod body;
mod collection;
mod error;
mod expression;
mod json;
mod literal;
mod parser;
mod source;
mod template;
#[cfg(test)]
pub(crate) mod tests;
mod token;
mod tree;
mod whitespace;

use std::sync::Arc;

pub use error::{MAX_HEIGHT, MAX_NESTING, SyntaxError, SyntaxErrorKind};
pub use json::parse_json_body;
pub(crate) use json::parse_json_variables;
pub(crate) use json::{json_properties, top_level_labels};
use parser::{Newlines, Parser};
pub use source::{Place, Source, Span};
pub use token::is_identifier;
pub use tree::{
    Attribute, BinaryOperator, Block, Body, Expression, ExpressionKind, For, Item, Label, Operator,
    SPLAT_ITEM, Splat,
};

pub use whitespace::{Fragment, Sequence, WhitespaceRule};

/// Parses a file in the native syntax.
pub fn parse_body(source: &Arc<Source>) -> Result<Body, SyntaxError> {
    Parser::new(source, Newlines::Significant).file()
}

/// Parses a template file, as `templatefile` reads it. A file that is only `${a}` gives just `a`.
pub fn parse_template(source: &Arc<Source>) -> Result<Expression, SyntaxError> {
    Ok(Parser::new(source, Newlines::Ignored).whole_template()?.expression)
}

/// Parses a file as [`parse_body`] does, with the caller's rule for what `~` and `<<-` remove.
pub fn parse_body_with(source: &Arc<Source>, rule: WhitespaceRule) -> Result<Body, SyntaxError> {
    Parser::new(source, Newlines::Significant).trimming(rule).file()
}

/// Parses a template as [`parse_template`] does, with the caller's rule for what `~` and `<<-`
/// remove.
pub fn parse_template_with(
    source: &Arc<Source>,
    rule: WhitespaceRule,
) -> Result<Expression, SyntaxError> {
    Ok(Parser::new(source, Newlines::Ignored).trimming(rule).whole_template()?.expression)
}

/// Parses one expression, in which line ends are white space as they are between parentheses.
pub fn parse_expression(source: &Arc<Source>) -> Result<Expression, SyntaxError> {
    Ok(Parser::new(source, Newlines::Ignored).whole_expression()?.expression)
}
