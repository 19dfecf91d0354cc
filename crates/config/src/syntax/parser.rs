//! The state of the native-syntax parser, and what all its parts share. It reads each token when
//! it needs it and never goes back.

use std::ops::Range;
use std::sync::Arc;

use tfprobe_model::Value;

use super::error::{MAX_HEIGHT, MAX_NESTING};
use super::token::{Token, TokenKind};
use super::whitespace::{WhitespaceRule, trim_as_engines_do};
use super::{Expression, ExpressionKind, Operator, Source, Span, SyntaxError};

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// The stack to keep free, which is several times what one level of nesting needs in a debug build.
const STACK_PER_LEVEL: usize = 128 << 10;

/// Runs one level of a recursive descent, on a new stack if this one is nearly full.
pub(super) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_PER_LEVEL, 16 * STACK_PER_LEVEL, work)
}

/// Whether a line end is a token, as in a body or an object, or is white space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Newlines {
    Significant,
    Ignored,
}

/// An expression, and the number of expressions on the longest path down from it.
pub(super) struct Node {
    pub expression: Expression,
    pub height: usize,
}

impl Node {
    /// Makes an expression whose highest child has the height `below`.
    pub fn above(below: usize, kind: ExpressionKind, span: Span) -> Parsed<Self> {
        if below >= MAX_HEIGHT {
            let message = format!(
                "this is past the limit of {MAX_HEIGHT} chained operators, attributes, indexes \
                 and splats"
            );
            return Err(SyntaxError::limit(span, message));
        }
        Ok(Self { expression: Expression { kind, span }, height: below + 1 })
    }
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    /// The offset of the first byte that has not been read.
    pub position: usize,
    pub whitespace_rule: WhitespaceRule,
    origin: Origin<'a>,
    newlines: Newlines,
    nesting: usize,
    peeked: Option<(usize, Newlines, Token<'a>)>,
}

enum Origin<'a> {
    Source(&'a Arc<Source>),
    /// The text is the content of a JSON string, and every span is that of the whole string.
    JsonString(&'a Span),
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Arc<Source>, newlines: Newlines) -> Self {
        Self::start(source.text(), Origin::Source(source), newlines)
    }

    pub fn trimming(self, whitespace_rule: WhitespaceRule) -> Self {
        Self { whitespace_rule, ..self }
    }

    pub fn of_json_string(content: &'a str, string: &'a Span) -> Self {
        Self::start(content, Origin::JsonString(string), Newlines::Ignored)
    }

    fn start(text: &'a str, origin: Origin<'a>, newlines: Newlines) -> Self {
        let position = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        Self {
            text,
            position,
            whitespace_rule: trim_as_engines_do,
            origin,
            newlines,
            nesting: 0,
            peeked: None,
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        match self.origin {
            Origin::Source(source) => source.span(range),
            Origin::JsonString(string) => string.clone(),
        }
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.span(start..self.position)
    }

    pub fn peek(&mut self) -> Token<'a> {
        match self.peeked {
            Some((at, newlines, token)) if (at, newlines) == (self.position, self.newlines) => {
                token
            }
            _ => {
                let sees_newlines = self.newlines == Newlines::Significant;
                let token = Token::at(self.text, self.position, sees_newlines);
                self.peeked = Some((self.position, self.newlines, token));
                token
            }
        }
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position = token.range().end;
        token
    }

    /// Reads the next token if it is this symbol or keyword.
    pub fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn accept_kind(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.advance())
    }

    pub fn expect(&mut self, text: &str, wanted: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    pub fn name(&mut self, wanted: &str) -> Parsed<Token<'a>> {
        self.accept_kind(TokenKind::Name).ok_or_else(|| self.unexpected(wanted))
    }

    pub fn unexpected(&mut self, wanted: &str) -> SyntaxError {
        let found = self.peek();
        self.invalid(found.range(), format!("expected {wanted}, but found {}", found.description()))
    }

    pub fn invalid(&self, range: Range<usize>, message: impl Into<String>) -> SyntaxError {
        SyntaxError::invalid(self.span(range), message)
    }

    /// Parses something one level deeper, with its own rule for line ends.
    pub fn nested<T>(
        &mut self,
        newlines: Newlines,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(SyntaxError::nested_too_deep(self.span_from(self.position)));
        }
        let outer = std::mem::replace(&mut self.newlines, newlines);
        self.nesting += 1;
        let parsed = with_stack(|| parse(self));
        self.nesting -= 1;
        self.newlines = outer;
        parsed
    }

    pub fn newlines(&self) -> Newlines {
        self.newlines
    }

    pub fn leaf(&self, range: Range<usize>, kind: ExpressionKind) -> Node {
        Node { expression: Expression { kind, span: self.span(range) }, height: 1 }
    }

    pub fn literal(&self, range: Range<usize>, value: impl Into<Value>) -> Node {
        self.leaf(range, ExpressionKind::Literal(value.into()))
    }

    /// Makes an expression that spans from `start` to the current position.
    pub fn branch(&self, start: usize, below: usize, kind: ExpressionKind) -> Parsed<Node> {
        Node::above(below, kind, self.span_from(start))
    }

    pub fn operation(&self, start: usize, operator: Operator, operands: Vec<Node>) -> Parsed<Node> {
        let (operands, below) = split_heights(operands);
        self.branch(start, below, ExpressionKind::Operation(operator, operands))
    }
}

/// Returns the expressions, and the greatest of their heights.
pub(super) fn split_heights(nodes: Vec<Node>) -> (Vec<Expression>, usize) {
    let height = nodes.iter().map(|node| node.height).max().unwrap_or(0);
    (nodes.into_iter().map(|node| node.expression).collect(), height)
}
