//! Parses templates. One is first read as a flat list of parts, because `~` and the indentation of
//! a heredoc act across directives, and then the directives are paired up.

use std::ops::Range;

use super::collection::{ForBody, ForHeader};
use super::literal::{Delimiter, Piece};
use super::parser::{Newlines, Node, Parsed, Parser};
use super::token::Token;
use super::whitespace::{Fragment, Sequence};
use super::{ExpressionKind, Operator};

struct Part {
    kind: PartKind,
    range: Range<usize>,
    /// Whether the part is a sequence that opens with a `~`.
    strips_before: bool,
    /// Whether the part is a sequence that closes with a `~`.
    strips_after: bool,
}

enum PartKind {
    Text(String),
    Interpolation(Node),
    If(Node),
    For(ForHeader),
    /// `else`, `endif` or `endfor`.
    Closer(&'static str),
}

type Parts = std::iter::Peekable<std::vec::IntoIter<Part>>;

impl<'a> Parser<'a> {
    pub(super) fn quoted(&mut self, quote: Token<'a>) -> Parsed<Node> {
        let parts = self.parts(Delimiter::Quotes, quote.start, false)?;
        self.template(quote.start, parts)
    }

    pub(super) fn heredoc(&mut self, opener: Token<'a>) -> Parsed<Node> {
        let marker = opener.text.trim_start_matches(['<', '-']).trim_end();
        let is_indented = opener.text.starts_with("<<-");
        let parts = self.parts(Delimiter::Heredoc { marker }, opener.start, is_indented)?;
        self.template(opener.start, parts)
    }

    pub(super) fn whole_template(&mut self) -> Parsed<Node> {
        let start = self.position;
        let parts = self.parts(Delimiter::EndOfText, start, false)?;
        self.template(start, parts)
    }

    /// Reads a template's parts, less the white space that `~` and `<<-` remove.
    fn parts(
        &mut self,
        delimiter: Delimiter,
        opening: usize,
        is_indented: bool,
    ) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        loop {
            let start = self.position;
            parts.push(match self.piece(delimiter, opening)? {
                Piece::End => break,
                Piece::Text(text) => Part {
                    kind: PartKind::Text(text),
                    range: start..self.position,
                    strips_before: false,
                    strips_after: false,
                },
                Piece::Sequence => self.sequence()?,
            });
        }
        (self.whitespace_rule)(&mut fragments(&mut parts), is_indented);
        Ok(parts)
    }

    /// Reads the `${...}` or `%{...}` that starts here.
    fn sequence(&mut self) -> Parsed<Part> {
        let start = self.position;
        let opener = &self.text[start..start + 2];
        let strips_before = self.text[start + 2..].starts_with('~');
        self.position += 2 + usize::from(strips_before);
        self.nested(Newlines::Ignored, |parser| {
            let kind = match opener {
                "${" => PartKind::Interpolation(parser.expression()?),
                _ => parser.directive()?,
            };
            let strips_after = parser.accept("~}");
            if !strips_after {
                parser.expect("}", &format!("the `}}` that closes `{opener}`"))?;
            }
            Ok(Part { kind, range: start..parser.position, strips_before, strips_after })
        })
    }

    fn directive(&mut self) -> Parsed<PartKind> {
        if self.accept("if") {
            return self.expression().map(PartKind::If);
        }
        if self.accept("for") {
            return self.for_header().map(PartKind::For);
        }
        let closer = ["else", "endif", "endfor"].into_iter().find(|word| self.accept(word));
        let wanted = "`if`, `else`, `endif`, `for` or `endfor` after `%{`";
        closer.map(PartKind::Closer).ok_or_else(|| self.unexpected(wanted))
    }

    fn template(&mut self, start: usize, parts: Vec<Part>) -> Parsed<Node> {
        let is_alone = matches!(parts[..], [Part { kind: PartKind::Interpolation(_), .. }]);
        let mut parts = parts.into_iter().peekable();
        let mut operands = self.operands(&mut parts)?;
        if let Some(Part { kind: PartKind::Closer(word), range, .. }) = parts.next() {
            return Err(self.invalid(range, format!("this `{word}` belongs to no directive")));
        }
        if is_alone {
            return Ok(operands.remove(0).node);
        }
        self.joined(start..self.position, operands)
    }

    /// Turns parts into operands, up to the next `else`, `endif` or `endfor`.
    fn operands(&mut self, parts: &mut Parts) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        while let Some(part) = parts.next_if(|part| !matches!(part.kind, PartKind::Closer(_))) {
            let Part { kind, mut range, .. } = part;
            let is_text = matches!(kind, PartKind::Text(_));
            let node = match kind {
                PartKind::Text(mut text) => {
                    let is_text = |part: &Part| matches!(part.kind, PartKind::Text(_));
                    while let Some(Part { kind: PartKind::Text(more), range: next, .. }) =
                        parts.next_if(is_text)
                    {
                        text.push_str(&more);
                        range.end = next.end;
                    }
                    self.literal(range, text.as_str())
                }
                PartKind::Interpolation(node) => node,
                PartKind::If(condition) => self.if_directive(range, condition, parts)?,
                PartKind::For(header) => self.for_directive(range, header, parts)?,
                PartKind::Closer(_) => break,
            };
            operands.push(Operand { node, is_text });
        }
        Ok(operands)
    }

    fn if_directive(
        &mut self,
        opener: Range<usize>,
        condition: Node,
        parts: &mut Parts,
    ) -> Parsed<Node> {
        let (if_true, word, closer) = self.section(&opener, &["endif", "else"], parts)?;
        let (if_false, _, closer) = match word {
            "else" => self.section(&closer, &["endif"], parts)?,
            _ => (self.literal(closer.start..closer.start, ""), word, closer),
        };
        let operands = vec![condition, if_true, if_false];
        let node = self.operation(opener.start, Operator::Conditional, operands)?;
        Ok(self.spanning(opener.start..closer.end, node))
    }

    fn for_directive(
        &mut self,
        opener: Range<usize>,
        header: ForHeader,
        parts: &mut Parts,
    ) -> Parsed<Node> {
        let (value, _, closer) = self.section(&opener, &["endfor"], parts)?;
        let whole = opener.start..closer.end;
        let body = ForBody { key: None, value, condition: None, groups: false };
        let items = self.spanning(whole.clone(), self.for_node(opener.start, header, body)?);
        Ok(self.spanning(whole, self.operation(opener.start, Operator::TemplateFor, vec![items])?))
    }

    /// Parses the template between a directive and one of `closers`. Returns it with the closing
    /// word and that word's place.
    fn section(
        &mut self,
        opener: &Range<usize>,
        closers: &[&str],
        parts: &mut Parts,
    ) -> Parsed<(Node, &'static str, Range<usize>)> {
        let operands = self.nested(Newlines::Ignored, |parser| parser.operands(parts))?;
        let wanted = closers[0];
        match parts.next() {
            Some(Part { kind: PartKind::Closer(word), range, .. }) if closers.contains(&word) => {
                Ok((self.joined(opener.end..range.start, operands)?, word, range))
            }
            Some(other) => Err(self.invalid(other.range, format!("expected `%{{{wanted}}}` here"))),
            None => {
                Err(self.invalid(opener.clone(), format!("this directive has no `%{{{wanted}}}`")))
            }
        }
    }

    fn joined(&self, range: Range<usize>, mut operands: Vec<Operand>) -> Parsed<Node> {
        let node = match operands[..] {
            [] => self.leaf(range.clone(), ExpressionKind::Literal("".into())),
            [Operand { is_text: true, .. }] => operands.remove(0).node,
            _ => {
                let nodes = operands.into_iter().map(|operand| operand.node).collect();
                self.operation(range.start, Operator::Template, nodes)?
            }
        };
        Ok(self.spanning(range, node))
    }

    fn spanning(&self, range: Range<usize>, mut node: Node) -> Node {
        node.expression.span = self.span(range);
        node
    }
}

/// Returns the parts as a [`WhitespaceRule`](super::WhitespaceRule) sees them.
fn fragments(parts: &mut [Part]) -> Vec<Fragment<'_>> {
    let mut open_directives = 0_usize;
    let mut fragments = Vec::with_capacity(parts.len());
    for Part { kind, strips_before, strips_after, .. } in parts {
        match kind {
            PartKind::Text(text) => {
                fragments.push(Fragment::Text(text));
                continue;
            }
            PartKind::If(_) | PartKind::For(_) => open_directives += 1,
            PartKind::Closer("else") | PartKind::Interpolation(_) => {}
            PartKind::Closer(_) => open_directives = open_directives.saturating_sub(1),
        }
        fragments.push(Fragment::Sequence(Sequence {
            open_directives,
            strips_before: *strips_before,
            strips_after: *strips_after,
        }));
    }
    fragments
}

struct Operand {
    node: Node,
    /// Whether the operand is literal text, as opposed to an interpolated literal such as `${1}`.
    is_text: bool,
}
