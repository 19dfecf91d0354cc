//! Parses operators, traversals, calls and single values.

use tfprobe_model::{Number, NumberError, Value};

use super::parser::{Newlines, Node, Parsed, Parser};
use super::token::{Token, TokenKind};
use super::{BinaryOperator, ExpressionKind, Operator, SPLAT_ITEM, Span, Splat, SyntaxError};

/// The binary operators, from the one that binds most loosely to the tightest.
const PRECEDENCE: [&[BinaryOperator]; 6] = {
    use BinaryOperator::*;
    [
        &[Or],
        &[And],
        &[Equal, NotEqual],
        &[Less, LessOrEqual, Greater, GreaterOrEqual],
        &[Add, Subtract],
        &[Multiply, Divide, Modulo],
    ]
};

fn binary_operator(token: Token) -> Option<(BinaryOperator, usize)> {
    PRECEDENCE.iter().enumerate().find_map(|(level, operators)| {
        Some((*operators.iter().find(|operator| operator.symbol() == token.text)?, level))
    })
}

pub(super) fn number(text: &str, span: Span) -> Parsed<Number> {
    text.parse().map_err(|error: NumberError| match error {
        NumberError::Malformed => SyntaxError::invalid(span, error.to_string()),
        NumberError::TooLong => SyntaxError::limit(span, error.to_string()),
    })
}

impl<'a> Parser<'a> {
    /// Parses an expression with nothing after it.
    pub(super) fn whole_expression(&mut self) -> Parsed<Node> {
        let node = self.expression()?;
        match self.peek().kind {
            TokenKind::End => Ok(node),
            _ => Err(self.unexpected("the end of the expression")),
        }
    }

    /// Parses an expression. `a ? b : c ? d : e` is read in a loop, so that a long chain does not
    /// count as nesting.
    pub(super) fn expression(&mut self) -> Parsed<Node> {
        let mut branches = Vec::new();
        let mut node = loop {
            let start = self.peek().start;
            let operand = self.binary(0)?;
            if !self.accept("?") {
                break operand;
            }
            let if_true = self.nested(self.newlines(), Self::expression)?;
            self.expect(":", "the `:` of the conditional")?;
            branches.push((start, operand, if_true));
        };
        for (start, condition, if_true) in branches.into_iter().rev() {
            node = self.operation(start, Operator::Conditional, vec![condition, if_true, node])?;
        }
        Ok(node)
    }

    fn binary(&mut self, loosest: usize) -> Parsed<Node> {
        let start = self.peek().start;
        let mut left = self.unary()?;
        while let Some((operator, level)) = binary_operator(self.peek())
            && level >= loosest
        {
            self.advance();
            let right = self.binary(level + 1)?;
            left = self.operation(start, Operator::Binary(operator), vec![left, right])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Node> {
        let first = self.peek();
        let operator = match first.text {
            "-" => Operator::Negate,
            "!" => Operator::Not,
            _ => {
                let term = self.term()?;
                return self.traversal(first.start, term);
            }
        };
        self.advance();
        let operand = self.nested(self.newlines(), Self::unary)?;
        self.operation(first.start, operator, vec![operand])
    }

    fn term(&mut self) -> Parsed<Node> {
        let token = self.peek();
        let parse: fn(&mut Self, Token<'a>) -> Parsed<Node> = match (token.kind, token.text) {
            (TokenKind::Number, _) => |parser, token| parser.number(token),
            (TokenKind::Name, _) => Self::named,
            (TokenKind::Heredoc, _) => Self::heredoc,
            (_, "\"") => Self::quoted,
            (_, "[") => Self::tuple,
            (_, "{") => Self::object,
            (_, "(") => |parser, _| parser.enclosed(")", "`)`"),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        parse(self, token)
    }

    fn enclosed(&mut self, closer: &str, wanted: &str) -> Parsed<Node> {
        self.nested(Newlines::Ignored, |parser| {
            let inner = parser.expression()?;
            parser.expect(closer, wanted).map(|()| inner)
        })
    }

    fn number(&self, token: Token) -> Parsed<Node> {
        Ok(self.literal(token.range(), number(token.text, self.span(token.range()))?))
    }

    fn named(&mut self, name: Token<'a>) -> Parsed<Node> {
        if matches!(self.peek().text, "(" | "::") {
            return self.call(name);
        }
        Ok(match name.text {
            "true" | "false" => self.literal(name.range(), name.text == "true"),
            "null" => self.literal(name.range(), Value::NULL),
            other => self.leaf(name.range(), ExpressionKind::Variable(other.to_owned())),
        })
    }

    fn call(&mut self, first: Token<'a>) -> Parsed<Node> {
        let mut name = first.text.to_owned();
        while self.accept("::") {
            name.extend(["::", self.name("a function's name after `::`")?.text]);
        }
        self.expect("(", "`(` after the function's name")?;
        let mut expands = false;
        let arguments = self.nested(Newlines::Ignored, |parser| {
            let mut arguments = Vec::new();
            while !parser.accept(")") {
                arguments.push(parser.expression()?);
                expands = parser.accept("...");
                if expands || !parser.accept(",") {
                    parser.expect(")", if expands { "`)` after `...`" } else { "`,` or `)`" })?;
                    break;
                }
            }
            Ok(arguments)
        })?;
        self.operation(first.start, Operator::Call { name, expands }, arguments)
    }

    /// Parses the attributes, indexes and splats after `node`. All that follows a `[*]` applies to
    /// each item, but after `.*` only the steps that start with a dot do.
    fn traversal(&mut self, mut start: usize, mut node: Node) -> Parsed<Node> {
        let mut open_splats = Vec::new();
        loop {
            let step = self.peek().start;
            if self.accept(".") {
                node = if self.accept("*") {
                    let mut each = self.splat_item(step);
                    while self.accept(".") {
                        each = self.dotted_step(step, each)?;
                    }
                    self.splat(start, node, each)?
                } else {
                    self.dotted_step(start, node)?
                };
            } else if !self.accept("[") {
                break;
            } else if self.accept("*") {
                self.expect("]", "`]` after `[*`")?;
                open_splats.push((start, node));
                (start, node) = (step, self.splat_item(step));
            } else {
                let key = self.enclosed("]", "`]` after the index")?;
                node = self.operation(start, Operator::Index, vec![node, key])?;
            }
        }
        for (start, source) in open_splats.into_iter().rev() {
            node = self.splat(start, source, node)?;
        }
        Ok(node)
    }

    fn dotted_step(&mut self, start: usize, source: Node) -> Parsed<Node> {
        let Some(index) = self.accept_kind(TokenKind::Number) else {
            let name = self.name("an attribute's name after `.`")?;
            let name = self.literal(name.range(), name.text);
            return self.operation(start, Operator::Attribute, vec![source, name]);
        };
        // The scanner takes the `0.1` of `a.0.1` for one number.
        if index.text.contains('.') {
            let message = "two indexes cannot follow each other after dots; write them as `[0][1]`";
            return Err(self.invalid(index.range(), message));
        }
        self.operation(start, Operator::Index, vec![source, self.number(index)?])
    }

    fn splat_item(&self, start: usize) -> Node {
        self.leaf(start..self.position, ExpressionKind::Variable(SPLAT_ITEM.to_owned()))
    }

    fn splat(&self, start: usize, source: Node, each: Node) -> Parsed<Node> {
        let below = source.height.max(each.height);
        let splat = Splat { source: source.expression, each: each.expression };
        self.branch(start, below, ExpressionKind::Splat(Box::new(splat)))
    }
}
