//! Reads the literal text of strings, heredocs and template files.

use super::parser::{Parsed, Parser};

/// The kind of text that is being read, which decides its escapes and where it ends.
#[derive(Clone, Copy)]
pub(super) enum Delimiter<'a> {
    Quotes,
    Heredoc { marker: &'a str },
    EndOfText,
}

/// The next piece of a template.
pub(super) enum Piece {
    /// Literal text. It never goes past a line end, because `~` strips white space from one line
    /// only.
    Text(String),
    /// `${` or `%{`, which has not been read yet.
    Sequence,
    End,
}

impl Parser<'_> {
    /// Reads the next piece of a template. `opening` is where the template starts, for errors.
    pub(super) fn piece(&mut self, delimiter: Delimiter, opening: usize) -> Parsed<Piece> {
        let rest = &self.text[self.position..];
        let unclosed = |message: String| Err(self.invalid(opening..opening + 1, message));
        match (delimiter, rest.as_bytes()) {
            (_, [b'$' | b'%', b'{', ..]) => Ok(Piece::Sequence),
            (_, [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => {
                self.position += 1;
                Ok(self.take(2))
            }
            // When a line ends in a `$` or `%` and one blank, a `~` on the next line leaves the blank.
            (
                Delimiter::Heredoc { .. } | Delimiter::EndOfText,
                [b'$' | b'%', b' ' | b'\t', b'\n', ..]
                | [b'$' | b'%', b' ' | b'\t', b'\r', b'\n', ..],
            ) => Ok(self.take(2)),
            (_, [b'$' | b'%', ..]) => Ok(self.take(1)),
            (Delimiter::Quotes, [b'"', ..]) => {
                self.position += 1;
                Ok(Piece::End)
            }
            (Delimiter::Quotes, [] | [b'\r' | b'\n', ..]) => unclosed(
                "this string has no closing quote on its line; for several lines, write `\\n` or \
                 use a heredoc"
                    .to_owned(),
            ),
            (Delimiter::Quotes, _) => self.quoted_text().map(Piece::Text),
            (Delimiter::Heredoc { marker }, []) => unclosed(format!(
                "this heredoc never ends; it needs `{marker}` alone on a line, and a line end \
                 after that"
            )),
            (Delimiter::Heredoc { marker }, _) => self.heredoc_text(marker),
            (Delimiter::EndOfText, []) => Ok(Piece::End),
            (Delimiter::EndOfText, _) => Ok(match line_length(rest) {
                // After a carriage return that ends no line, the engines see no more sequences.
                0 => {
                    self.position = self.text.len();
                    Piece::Text(without_escapes(rest))
                }
                length => self.take(length),
            }),
        }
    }

    /// Reads a block's label, from after its opening quote.
    pub(super) fn quoted_label(&mut self, opening: usize) -> Parsed<String> {
        let mut label = String::new();
        loop {
            match self.piece(Delimiter::Quotes, opening)? {
                Piece::Text(text) => label.push_str(&text),
                Piece::End => return Ok(label),
                Piece::Sequence => {
                    let message = "a label cannot hold `${` or `%{`";
                    return Err(self.invalid(self.position..self.position + 2, message));
                }
            }
        }
    }

    fn take(&mut self, length: usize) -> Piece {
        self.position += length;
        Piece::Text(self.text[self.position - length..self.position].to_owned())
    }

    fn heredoc_text(&mut self, marker: &str) -> Parsed<Piece> {
        let (before, rest) = self.text.split_at(self.position);
        let line = &rest[..line_length(rest)];
        if line.is_empty() {
            let message = "a heredoc cannot hold a carriage return that ends no line";
            return Err(self.invalid(self.position..self.position + 1, message));
        }
        if before.ends_with('\n') && line.ends_with('\n') && line.trim() == marker {
            // The line end is left, to end the argument that the heredoc is the value of.
            self.position += line.trim_end_matches(['\r', '\n']).len();
            return Ok(Piece::End);
        }
        Ok(self.take(line.len()))
    }

    fn quoted_text(&mut self) -> Parsed<String> {
        let mut text = String::new();
        loop {
            let rest = &self.text[self.position..];
            let plain = rest.find(['$', '%', '"', '\\', '\r', '\n']).unwrap_or(rest.len());
            text.push_str(&rest[..plain]);
            self.position += plain;
            let Some(escape) = rest[plain..].strip_prefix('\\') else { return Ok(text) };
            let (character, length) = unescape(escape)
                .map_err(|message| self.invalid(self.position..self.position + 1, message))?;
            text.push(character);
            self.position += 1 + length;
        }
    }
}

/// Returns the length of the text up to the end of its line end, or up to a `$`, a `%` or a
/// carriage return that ends no line.
fn line_length(text: &str) -> usize {
    let plain = text.find(['$', '%', '\r', '\n']).unwrap_or(text.len());
    match text.as_bytes()[plain..] {
        [b'\n', ..] => plain + 1,
        [b'\r', b'\n', ..] => plain + 2,
        _ => plain,
    }
}

/// Turns `$${` into `${` and `%%{` into `%{`, pairing the signs from the left.
fn without_escapes(text: &str) -> String {
    let halve = |text: &str, pair: &str| {
        let mut parts = text.split(pair);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |all, part| all + &pair[usize::from(part.starts_with('{'))..] + part)
    };
    halve(&halve(text, "$$"), "%%")
}

/// Returns the character that the text after a backslash stands for, and how many bytes spell it.
fn unescape(text: &str) -> Result<(char, usize), &'static str> {
    let digits = match text.bytes().next() {
        Some(b'n') => return Ok(('\n', 1)),
        Some(b'r') => return Ok(('\r', 1)),
        Some(b't') => return Ok(('\t', 1)),
        Some(same @ (b'"' | b'\\')) => return Ok((same.into(), 1)),
        Some(b'u') => 4,
        Some(b'U') => 8,
        _ => return Err("a backslash must be followed by `n`, `r`, `t`, `\"`, `\\`, `u` or `U`"),
    };
    let hex = text.get(1..=digits).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let hex = hex.ok_or("`\\u` needs four hexadecimal digits, and `\\U` needs eight")?;
    let character = u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
    Ok((character.ok_or("this escape names no Unicode character")?, 1 + digits))
}
