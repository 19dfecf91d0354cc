//! One syntax tree for HCL's native and JSON forms, and the parsers that make it.

mod source;
mod tree;

pub use source::{Place, Source, Span};
pub use tree::{
    Attribute, BinaryOperator, Block, Body, Expression, ExpressionKind, For, Item, Label, Operator,
    SPLAT_ITEM, Splat,
};
