//! Parses tuples, objects and `for` expressions.

use super::parser::{Newlines, Node, Parsed, Parser, split_heights};
use super::token::{Token, TokenKind};
use super::{ExpressionKind, For};

/// The header `for KEY, VALUE in COLLECTION`.
pub(super) struct ForHeader {
    key_name: Option<String>,
    value_name: String,
    collection: Node,
}

/// The expressions that a `for` evaluates for each item.
pub(super) struct ForBody {
    pub key: Option<Node>,
    pub value: Node,
    pub condition: Option<Node>,
    pub groups: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn tuple(&mut self, opener: Token<'a>) -> Parsed<Node> {
        self.nested(Newlines::Ignored, |parser| {
            if parser.accept("for") {
                return parser.for_expression(opener);
            }
            let mut items = Vec::new();
            while !parser.accept("]") {
                items.push(parser.expression()?);
                if parser.peek().text != "]" {
                    parser.expect(",", "`,` or `]`")?;
                }
            }
            let (items, below) = split_heights(items);
            parser.branch(opener.start, below, ExpressionKind::Tuple(items))
        })
    }

    /// Parses an object. Line ends separate the entries of an object, but mean nothing in an
    /// object's `for`.
    pub(super) fn object(&mut self, opener: Token<'a>) -> Parsed<Node> {
        if self.nested(Newlines::Ignored, |parser| Ok(parser.accept("for")))? {
            return self.nested(Newlines::Ignored, |parser| parser.for_expression(opener));
        }
        self.nested(Newlines::Significant, |parser| {
            let (mut entries, mut below) = (Vec::new(), 0);
            loop {
                while parser.accept_kind(TokenKind::Newline).is_some() {}
                if parser.accept("}") {
                    return parser.branch(opener.start, below, ExpressionKind::Object(entries));
                }
                let key = parser.object_key()?;
                if !parser.accept(":") {
                    parser.expect("=", "`=` or `:` after the key")?;
                }
                let value = parser.expression()?;
                below = below.max(key.height).max(value.height);
                entries.push((key.expression, value.expression));
                if parser.peek().text != "}" && parser.peek().kind != TokenKind::Newline {
                    parser.expect(",", "`,`, `}` or the end of the line")?;
                }
            }
        })
    }

    /// Parses an object's key. A word alone stands for itself, even `null` or `true`.
    fn object_key(&mut self) -> Parsed<Node> {
        let first = self.peek();
        let key = self.expression()?;
        let is_word = first.kind == TokenKind::Name && self.position == first.range().end;
        Ok(if is_word { self.literal(first.range(), first.text) } else { key })
    }

    /// Parses a `for` expression, from after the word `for` to the end of the closing bracket.
    fn for_expression(&mut self, opener: Token<'a>) -> Parsed<Node> {
        let makes_object = opener.text == "{";
        let header = self.for_header()?;
        self.expect(":", "`:` after the collection of the `for`")?;
        let (mut key, mut value) = (None, self.expression()?);
        if makes_object {
            self.expect("=>", "`=>`, because a `for` in braces needs a key and a value")?;
            key = Some(std::mem::replace(&mut value, self.expression()?));
        }
        let groups = makes_object && self.accept("...");
        let condition = self.accept("if").then(|| self.expression()).transpose()?;
        let closer = if makes_object { "}" } else { "]" };
        self.expect(closer, &format!("the `{closer}` that ends the `for`"))?;
        self.for_node(opener.start, header, ForBody { key, value, condition, groups })
    }

    pub(super) fn for_header(&mut self) -> Parsed<ForHeader> {
        let mut key_name = None;
        let mut value_name = self.name("a variable's name after `for`")?.text.to_owned();
        if self.accept(",") {
            key_name = Some(value_name);
            value_name = self.name("a second variable's name after `,`")?.text.to_owned();
        }
        self.expect("in", "`in` after the variables of the `for`")?;
        Ok(ForHeader { key_name, value_name, collection: self.expression()? })
    }

    pub(super) fn for_node(&self, start: usize, header: ForHeader, body: ForBody) -> Parsed<Node> {
        let children = body.key.iter().chain(&body.condition);
        let children = children.chain([&header.collection, &body.value]);
        let below = children.map(|node| node.height).max().unwrap_or(0);
        let each = For {
            key_name: header.key_name,
            value_name: header.value_name,
            collection: header.collection.expression,
            key: body.key.map(|node| node.expression),
            value: body.value.expression,
            condition: body.condition.map(|node| node.expression),
            groups: body.groups,
        };
        self.branch(start, below, ExpressionKind::For(Box::new(each)))
    }
}
