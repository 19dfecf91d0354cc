//! Parses attributes and blocks.

use std::collections::HashMap;

use super::parser::{Newlines, Parsed, Parser};
use super::token::{Token, TokenKind};
use super::{Attribute, Block, Body, Item, Label};

impl<'a> Parser<'a> {
    pub(super) fn file(&mut self) -> Parsed<Body> {
        let body = self.items()?;
        match self.peek().kind {
            TokenKind::End => Ok(body),
            _ => Err(self.unexpected("an argument or a block")),
        }
    }

    /// Parses attributes and blocks, up to the first token that can start neither.
    fn items(&mut self) -> Parsed<Body> {
        let (mut items, mut names) = (Vec::new(), HashMap::new());
        loop {
            while self.accept_kind(TokenKind::Newline).is_some() {}
            let Some(name) = self.accept_kind(TokenKind::Name) else {
                return Ok(Body { items });
            };
            if self.accept("=") {
                if let Some(first) = names.insert(name.text, name.range()) {
                    let line = self.span(first).line();
                    let message = format!("`{}` is already set on line {line}", name.text);
                    return Err(self.invalid(name.range(), message));
                }
                items.push(self.attribute(name)?);
            } else {
                items.push(self.block(name)?);
            }
            if !matches!(self.peek().kind, TokenKind::Newline | TokenKind::End) {
                return Err(self.unexpected("the end of the line"));
            }
        }
    }

    /// Parses the rest of an attribute, after its `=`.
    fn attribute(&mut self, name: Token<'a>) -> Parsed<Item> {
        Ok(Item::Attribute(Attribute {
            name: name.text.to_owned(),
            name_span: self.span(name.range()),
            value: self.expression()?.expression,
            span: self.span_from(name.start),
        }))
    }

    fn block(&mut self, kind: Token<'a>) -> Parsed<Item> {
        let mut labels = Vec::new();
        while !self.accept("{") {
            let start = self.peek().start;
            let text = if self.accept("\"") {
                self.quoted_label(start)?
            } else {
                let wanted =
                    if labels.is_empty() { "`=`, a label or `{`" } else { "a label or `{`" };
                self.name(wanted)?.text.to_owned()
            };
            labels.push(Label { text, span: self.span_from(start) });
        }
        Ok(Item::Block(Block {
            kind: kind.text.to_owned(),
            kind_span: self.span(kind.range()),
            labels,
            body: self.nested(Newlines::Significant, |parser| parser.block_body(kind))?,
            span: self.span_from(kind.start),
        }))
    }

    /// Parses a block's body, from after the `{` to the end of the `}`.
    fn block_body(&mut self, kind: Token<'a>) -> Parsed<Body> {
        if let Some(name) = self.accept_kind(TokenKind::Name) {
            self.expect("=", "`=`, because a block on one line can hold only an argument")?;
            let attribute = self.attribute(name)?;
            self.expect("}", "`}`, because a block on one line ends after its one argument")?;
            return Ok(Body { items: vec![attribute] });
        }
        let body = self.items()?;
        if self.peek().kind == TokenKind::End {
            let message = format!("this `{}` block has no closing `}}`", kind.text);
            return Err(self.invalid(kind.range(), message));
        }
        self.expect("}", "an argument, a block or `}`")?;
        Ok(body)
    }
}
