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

use crate::Dialect;

/// A file in the native syntax.
pub fn parse_body(source: &Arc<Source>) -> Result<Body, SyntaxError> {
    parse_body_in(Dialect::Engine, source)
}

/// A template file, as `templatefile` reads it. One that is only `${a}` is just `a`.
pub fn parse_template(source: &Arc<Source>) -> Result<Expression, SyntaxError> {
    parse_template_in(Dialect::Engine, source)
}

/// As [`parse_body`], in either dialect.
pub fn parse_body_in(dialect: Dialect, source: &Arc<Source>) -> Result<Body, SyntaxError> {
    Parser::new(source, Newlines::Significant).speaking(dialect).file()
}

/// As [`parse_template`], in either dialect.
pub fn parse_template_in(
    dialect: Dialect,
    source: &Arc<Source>,
) -> Result<Expression, SyntaxError> {
    Ok(Parser::new(source, Newlines::Ignored).speaking(dialect).whole_template()?.expression)
}

/// One expression, in which line ends are white space as they are between parentheses.
pub fn parse_expression(source: &Arc<Source>) -> Result<Expression, SyntaxError> {
    Ok(Parser::new(source, Newlines::Ignored).whole_expression()?.expression)
}
