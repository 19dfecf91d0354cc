//! Parses templates. One is first read as a flat list of parts, because `~` and the indentation of
//! a heredoc act across directives, and then the directives are paired up.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::collection::{ForBody, ForHeader};
use super::literal::{Delimiter, Piece};
use super::parser::{Newlines, Node, Parsed, Parser};
use super::token::Token;
use super::{ExpressionKind, Operator};

struct Part {
    kind: PartKind,
    range: Range<usize>,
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
        let parts = self.parts(Delimiter::Quotes, quote.start)?;
        self.template(quote.start, parts)
    }

    pub(super) fn heredoc(&mut self, opener: Token<'a>) -> Parsed<Node> {
        let marker = opener.text.trim_start_matches(['<', '-']).trim_end();
        let mut parts = self.parts(Delimiter::Heredoc { marker }, opener.start)?;
        if opener.text.starts_with("<<-") {
            match self.is_scenario {
                true => remove_scenario_indentation(&mut parts),
                false => remove_indentation(&mut parts),
            }
        }
        self.template(opener.start, parts)
    }

    pub(super) fn whole_template(&mut self) -> Parsed<Node> {
        let start = self.position;
        let parts = self.parts(Delimiter::EndOfText, start)?;
        self.template(start, parts)
    }

    fn parts(&mut self, delimiter: Delimiter, opening: usize) -> Parsed<Vec<Part>> {
        let mut parts: Vec<Part> = Vec::new();
        let mut strips_next = false;
        loop {
            let start = self.position;
            let strips_this = std::mem::take(&mut strips_next) && !self.is_scenario;
            let kind = match self.piece(delimiter, opening)? {
                Piece::End => return Ok(parts),
                Piece::Text(text) if strips_this => PartKind::Text(text.trim_start().to_owned()),
                Piece::Text(text) => PartKind::Text(text),
                Piece::Sequence => {
                    self.position += 2;
                    if self.text[self.position..].starts_with('~') {
                        self.position += 1;
                        if let Some(Part { kind: PartKind::Text(text), .. }) = parts.last_mut()
                            && !self.is_scenario
                        {
                            text.truncate(text.trim_end().len());
                        }
                    }
                    self.nested(Newlines::Ignored, |parser| {
                        let kind = match parser.text.as_bytes()[start] {
                            b'$' => PartKind::Interpolation(parser.expression()?),
                            _ => parser.directive()?,
                        };
                        strips_next = parser.accept("~}");
                        if !strips_next {
                            let opener = &parser.text[start..start + 2];
                            parser.expect("}", &format!("the `}}` that closes `{opener}`"))?;
                        }
                        Ok(kind)
                    })?
                }
            };
            parts.push(Part { kind, range: start..self.position });
        }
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
        let parts = if self.is_scenario { strip_as_scenario(parts, self.text) } else { parts };
        let is_alone = matches!(parts[..], [Part { kind: PartKind::Interpolation(_), .. }]);
        let mut parts = parts.into_iter().peekable();
        let mut operands = self.operands(&mut parts)?;
        if let Some(Part { kind: PartKind::Closer(word), range }) = parts.next() {
            return Err(self.invalid(range, format!("this `{word}` belongs to no directive")));
        }
        if is_alone {
            return Ok(operands.remove(0).node);
        }
        self.joined(start..self.position, operands)
    }

    /// Stops before an `else`, `endif` or `endfor`.
    fn operands(&mut self, parts: &mut Parts) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        while let Some(part) = parts.next_if(|it| !matches!(it.kind, PartKind::Closer(_))) {
            let Part { kind, mut range } = part;
            let is_text = matches!(kind, PartKind::Text(_));
            let node = match kind {
                PartKind::Text(mut text) => {
                    let is_text = |part: &Part| matches!(part.kind, PartKind::Text(_));
                    while let Some(Part { kind: PartKind::Text(more), range: next }) =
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

    /// The template between a directive and one of `closers`, with that word and its place.
    fn section(
        &mut self,
        opener: &Range<usize>,
        closers: &[&str],
        parts: &mut Parts,
    ) -> Parsed<(Node, &'static str, Range<usize>)> {
        let operands = self.nested(Newlines::Ignored, |parser| parser.operands(parts))?;
        let wanted = closers[0];
        match parts.next() {
            Some(Part { kind: PartKind::Closer(word), range }) if closers.contains(&word) => {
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

struct Operand {
    node: Node,
    /// Whether it is literal text, as opposed to an interpolated literal such as `${1}`.
    is_text: bool,
}

/// Takes from each line of a `<<-` heredoc as much white space as the least indented one has.
/// Blank lines do not count and are left as they are. `~` has acted already, so a line whose
/// preceding line end it stripped counts as part of that line.
fn remove_indentation(parts: &mut [Part]) {
    let (mut lines, mut least) = (Vec::new(), usize::MAX);
    let mut starts_line = true;
    for part in parts {
        let PartKind::Text(text) = &mut part.kind else {
            if std::mem::take(&mut starts_line) {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        let indentation = text.len() - text.trim_start().len();
        let is_blank = ends_line && indentation == text.len();
        if std::mem::replace(&mut starts_line, ends_line) && !is_blank {
            least = least.min(text[..indentation].graphemes(true).count());
            lines.push(text);
        }
    }
    for line in lines {
        let length: usize = line.graphemes(true).take(least).map(str::len).sum();
        line.replace_range(..length, "");
    }
}

/// `<<-` in a scenario. Lines of white space count too, and those inside a directive do not.
fn remove_scenario_indentation(parts: &mut [Part]) {
    let (mut lines, mut starts_line, mut open_directives) = (Vec::new(), true, 0_usize);
    for part in parts {
        let counts = std::mem::take(&mut starts_line) && open_directives == 0;
        match &mut part.kind {
            PartKind::Text(text) => {
                starts_line = text.ends_with('\n');
                lines.extend((counts && text != "\n").then_some(text));
            }
            _ if counts => return,
            PartKind::If(_) | PartKind::For(_) => open_directives += 1,
            PartKind::Closer("else") | PartKind::Interpolation(_) => {}
            PartKind::Closer(_) => open_directives = open_directives.saturating_sub(1),
        }
    }
    let indentation = |line: &&mut String| line.chars().take_while(|c| is_blank(*c)).count();
    let least = lines.iter().map(indentation).min().unwrap_or(0);
    for line in lines {
        *line = line.chars().skip(least).collect();
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\r' | '\n')
}

/// `~` in a scenario strips the blanks beside it, and then one line end.
fn strip_as_scenario(parts: Vec<Part>, source: &str) -> Vec<Part> {
    let mut joined: Vec<Part> = Vec::new();
    for part in parts {
        match (joined.last_mut(), part.kind) {
            (Some(Part { kind: PartKind::Text(text), range }), PartKind::Text(more)) => {
                text.push_str(&more);
                range.end = part.range.end;
            }
            (_, kind) => joined.push(Part { kind, range: part.range }),
        }
    }
    for Part { kind, range } in &mut joined {
        let PartKind::Text(text) = kind else { continue };
        let mut kept = text.as_str();
        if source[..range.start].ends_with("~}") {
            kept = kept.trim_start_matches(is_blank);
            kept = kept.strip_prefix("\r\n").or(kept.strip_prefix('\n')).unwrap_or(kept);
        }
        if ["${~", "%{~"].iter().any(|opener| source[range.end..].starts_with(opener)) {
            kept = kept.trim_end_matches(is_blank);
            kept = kept.strip_suffix("\r\n").or(kept.strip_suffix('\n')).unwrap_or(kept);
        }
        *text = kept.to_owned();
    }
    joined
}
