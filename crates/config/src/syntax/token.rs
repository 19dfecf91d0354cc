//! The tokens of the native syntax, outside the literal text of templates.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    /// An operator, a bracket, a separator or an opening quote.
    Symbol,
    /// `<<EOT` or `<<-EOT`, with its line end.
    Heredoc,
    Newline,
    /// A `/*` that is never closed.
    OpenComment,
    /// A character that starts no token.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

const LONG_SYMBOLS: [&str; 10] = ["...", "==", "!=", "<=", ">=", "&&", "||", "::", "=>", "~}"];
const SHORT_SYMBOLS: &str = "[](){}.,*/%+-=<>!?:\"";

impl<'a> Token<'a> {
    /// Reads the first token at or after `start`, past spaces and comments.
    pub fn at(text: &'a str, mut start: usize, sees_newlines: bool) -> Self {
        loop {
            let rest = &text[start..];
            let (kind, length) = match rest.as_bytes() {
                [] => (Some(TokenKind::End), 0),
                [b' ' | b'\t', ..] => (None, 1),
                [b'\n', ..] => (sees_newlines.then_some(TokenKind::Newline), 1),
                [b'\r', b'\n', ..] => (sees_newlines.then_some(TokenKind::Newline), 2),
                [b'#', ..] | [b'/', b'/', ..] => (None, rest.find('\n').unwrap_or(rest.len())),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(inside) => (None, inside + 4),
                    None => (Some(TokenKind::OpenComment), 2),
                },
                _ => {
                    let (kind, length) = visible_token(rest);
                    (Some(kind), length)
                }
            };
            match kind {
                Some(kind) => return Self { kind, text: &rest[..length], start },
                None => start += length,
            }
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Returns what an error calls this token.
    pub fn description(&self) -> String {
        match self.kind {
            TokenKind::End => "the end of the text".to_owned(),
            TokenKind::Newline => "the end of the line".to_owned(),
            TokenKind::Heredoc => "a heredoc".to_owned(),
            TokenKind::OpenComment => "a comment that is never closed".to_owned(),
            TokenKind::Stray => format!("the character `{}`", self.text.escape_debug()),
            _ => format!("`{}`", self.text.chars().take(40).collect::<String>()),
        }
    }
}

fn visible_token(rest: &str) -> (TokenKind, usize) {
    let first = rest.chars().next().unwrap_or_default();
    if first.is_ascii_digit() {
        (TokenKind::Number, number_length(rest.as_bytes()))
    } else if let length @ 1.. = name_length(rest) {
        (TokenKind::Name, length)
    } else if let Some(length) = heredoc_opening_length(rest) {
        (TokenKind::Heredoc, length)
    } else if let Some(symbol) = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        (TokenKind::Symbol, symbol.len())
    } else if SHORT_SYMBOLS.contains(first) {
        (TokenKind::Symbol, 1)
    } else {
        (TokenKind::Stray, first.len_utf8())
    }
}

/// Whether `text` can be written without quotes as the name of an attribute or a variable.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        return 0;
    }
    text.find(|c| c != '-' && !unicode_ident::is_xid_continue(c)).unwrap_or(text.len())
}

/// Returns the length of a number token. The engines take any run of digits, dots and exponents
/// that does not end in a dot as one token, so `1.2.3` is a malformed number and `1...` is a number
/// and an ellipsis.
fn number_length(bytes: &[u8]) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        at += match bytes[at..] {
            [b'.', ..] => {
                at += 1;
                continue;
            }
            [b'0'..=b'9', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        length = at;
    }
}

fn heredoc_opening_length(text: &str) -> Option<usize> {
    let marker = text.strip_prefix("<<-").or_else(|| text.strip_prefix("<<"))?;
    let after = &marker[name_length(marker)..];
    let content = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"))?;
    (after.len() < marker.len()).then_some(text.len() - content.len())
}
