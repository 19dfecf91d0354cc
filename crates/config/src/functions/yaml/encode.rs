//! Writes a value in the one style of `yamlencode`: blocks, with every string quoted or literal.

use tfprobe_model::Value;

/// A quoted string is folded at the first space past this column.
const FOLD_COLUMN: usize = 80;
/// A longer key is written after a `?`, on a line of its own.
const MAX_PLAIN_KEY_BYTES: usize = 128;

/// Encodes a value as YAML. Returns `None` if the text would be longer than `limit` bytes.
pub fn encode(value: &Value, limit: usize) -> Option<String> {
    let mut writer = Writer { text: String::new(), column: 0, limit };
    writer.node(value, 0, 2)?;
    writer.start_line(0)?;
    let is_unquoted = value.is_null() || value.as_bool().is_some() || value.as_number().is_some();
    Some(writer.text + if is_unquoted { "...\n" } else { "" })
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether a character is written as it is. Engines escape tabs, and everything past the basic
/// plane.
fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

fn is_literal(text: &str) -> bool {
    text.contains('\n')
        && text.chars().all(is_printable)
        && !text.split(is_break).any(|line| line.ends_with(' '))
}

/// Returns the indicator that says what becomes of the line breaks at the end of a literal.
fn chomping(text: &str) -> &'static str {
    match text.strip_suffix(is_break) {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
        Some(_) => "",
    }
}

fn escape(character: char, is_forced: bool) -> Option<String> {
    const SHORT: [(char, char); 15] = [
        ('\0', '0'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0b', 'v'),
        ('\x0c', 'f'),
        ('\r', 'r'),
        ('\x1b', 'e'),
        ('"', '"'),
        ('\\', '\\'),
        ('\u{85}', 'N'),
        ('\u{a0}', '_'),
        ('\u{2028}', 'L'),
        ('\u{2029}', 'P'),
    ];
    if !is_forced && is_printable(character) && !is_break(character) && !"\"\\".contains(character)
    {
        return None;
    }
    Some(match (SHORT.iter().find(|(escaped, _)| *escaped == character), u32::from(character)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (None, code @ ..=0xff) => format!("\\x{code:02X}"),
        (None, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    })
}

struct Writer {
    text: String,
    column: usize,
    limit: usize,
}

impl Writer {
    fn write(&mut self, text: &str) -> Option<()> {
        self.text += text;
        self.column += text.chars().count();
        (self.text.len() <= self.limit).then_some(())
    }

    fn start_line(&mut self, indent: usize) -> Option<()> {
        if std::mem::take(&mut self.column) > 0 {
            self.text.push('\n');
        }
        self.write(&" ".repeat(indent))
    }

    /// Writes a value at the current position in the line. Further items of a collection start at
    /// `indent`, and further lines of a string at `string_indent`.
    fn node(&mut self, value: &Value, indent: usize, string_indent: usize) -> Option<()> {
        if let Some(text) = value.as_str() {
            return self.string(text, string_indent);
        }
        if !is_block(value) {
            return self.write(&value.to_string());
        }
        for (position, item) in value.items().into_iter().flatten().enumerate() {
            if position > 0 {
                self.start_line(indent)?;
            }
            self.write("- ")?;
            self.node(item, indent + 2, indent + 2)?;
        }
        for (position, (key, item)) in value.entries().into_iter().flatten().enumerate() {
            if position > 0 {
                self.start_line(indent)?;
            }
            self.entry(key, item, indent)?;
        }
        Some(())
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) -> Option<()> {
        let mut inner = indent + 2;
        if key.len() > MAX_PLAIN_KEY_BYTES || key.contains(is_break) {
            self.write("? ")?;
            self.string(key, inner)?;
            self.start_line(indent)?;
            self.write(": ")?;
        } else if is_block(value) {
            self.quoted(key, None)?;
            self.write(":")?;
            if value.items().is_some() {
                inner = indent;
            }
            self.start_line(inner)?;
        } else {
            self.quoted(key, None)?;
            self.write(": ")?;
        }
        self.node(value, inner, inner)
    }

    fn string(&mut self, text: &str, indent: usize) -> Option<()> {
        if !is_literal(text) {
            return self.quoted(text, Some(indent));
        }
        let indent_hint = if text.starts_with(|c| c == ' ' || is_break(c)) { "2" } else { "" };
        self.write(&format!("|{indent_hint}{}", chomping(text)))?;
        self.start_line(0)?;
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.start_line(indent)?;
            }
            self.write(line)?;
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
        Some(())
    }

    /// Writes a quoted string. Without an `indent` for further lines, the string stays on one line.
    fn quoted(&mut self, text: &str, indent: Option<usize>) -> Option<()> {
        self.write("\"")?;
        // After a byte order mark at the start, engines escape every character.
        let escapes_all = text.starts_with('\u{feff}');
        for (at, character) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
            let is_inner = !before.is_empty() && !before.ends_with(' ') && !after.is_empty();
            let folds = character == ' ' && is_inner && self.column > FOLD_COLUMN;
            if let Some(escaped) = escape(character, escapes_all) {
                self.write(&escaped)?;
            } else if folds && let Some(indent) = indent {
                self.start_line(indent)?;
                self.write(if after.starts_with(' ') { "\\" } else { "" })?;
            } else {
                self.write(character.encode_utf8(&mut [0; 4]))?;
            }
        }
        self.write("\"")
    }
}

/// Whether the value is written over several lines. An empty collection is written as `[]` or `{}`.
fn is_block(value: &Value) -> bool {
    value.children().next().is_some()
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn values_are_written_in_blocks() {
        examples::tofu(
            r#"
            yamlencode({ a = [1, [true, {}], { b = null, c = [] }], d = { e = "f" } }) => "\"a\":\n- 1\n- - true\n  - {}\n- \"b\": null\n  \"c\": []\n\"d\":\n  \"e\": \"f\"\n"
            yamlencode(1) => "1\n...\n"
            yamlencode(["a\nb", " a\n\n", "a \nb", "\t\U0001F44D", "\ufeffa"]) => "- |-\n  a\n  b\n- |2+\n   a\n\n- \"a \\nb\"\n- \"\\t\\U0001F44D\"\n- \"\\uFEFF\\x61\"\n"
            yamlencode({ "a\nb" = [1] }) => "? |-\n  a\n  b\n: - 1\n"
            yamlencode({ (format("%76s", "a")) = "b c  d" }) => "\"                                                                           a\": \"b\n  c  d\"\n"
            yamlencode([uuid()]) => unknown
            "#,
        );
    }
}
