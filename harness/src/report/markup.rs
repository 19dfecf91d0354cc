//! The pieces of Markdown that every command writes with: escaping, code blocks, tables and cutting to fit.

use pulldown_cmark::{Event, Parser, Tag};

/// A comment on a pull request holds 65,536 characters.
pub const COMMENT_BYTES: usize = 60_000;
/// What a code block in a comment shows without scrolling sideways.
pub const COMMENT_WIDTH: usize = 100;

/// Returns as many pieces as fit in `room`, and how many are left out.
pub fn fitting(pieces: impl IntoIterator<Item = String>, room: usize) -> (String, usize) {
    let (mut out, mut left_out) = (String::new(), 0);
    for piece in pieces {
        match left_out == 0 && out.len() + piece.len() <= room {
            true => out += &piece,
            false => left_out += 1,
        }
    }
    (out, left_out)
}

/// Returns the whole lines that fit in `room`, and closes a code block that they leave open.
pub fn first_lines(markdown: &str, room: usize) -> String {
    let end = markdown[..markdown.floor_char_boundary(room)].rfind('\n').unwrap_or(0);
    let open = Parser::new(markdown).into_offset_iter().find(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(_))) && range.start < end && end < range.end
    });
    let from_its_fence = open.map_or("", |(_, range)| &markdown[range]);
    let fence = String::from_iter(from_its_fence.chars().take_while(|c| *c == '`'));
    format!("{}\n{fence}", &markdown[..end])
}

/// Makes any text a single line that Markdown shows as it is.
pub fn escape(text: &str) -> String {
    let chars: Vec<char> = text.trim().chars().collect();
    let is_in_a_word = |at: usize| {
        at > 0
            && chars[at - 1].is_alphanumeric()
            && chars.get(at + 1).is_some_and(|c| c.is_alphanumeric())
    };
    let starts_a_list = |at: usize| {
        chars[..at].iter().all(char::is_ascii_digit)
            && chars.get(at + 1).is_none_or(|c| *c == ' ' || *c == chars[at])
    };
    let mut out = String::new();
    let mut mention_end = 0;
    for (at, c) in chars.iter().enumerate() {
        match c {
            _ if at < mention_end => {}
            // No escape keeps a forge from notifying `@name`. Only code does.
            '@' if !at
                .checked_sub(1)
                .is_some_and(|before| chars[before].is_ascii_alphanumeric()) =>
            {
                let is_of_a_name = |c: &&char| c.is_alphanumeric() || "@-_/.".contains(**c);
                let mention = String::from_iter(chars[at..].iter().take_while(is_of_a_name));
                mention_end = at + mention.chars().count();
                out += &format!("`{mention}`");
            }
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '_' if is_in_a_word(at) => out.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => out.extend(['\\', *c]),
            '-' | '+' | '=' | '.' | ')' if starts_a_list(at) => out.extend(['\\', *c]),
            _ if c.is_control() => out.push(' '),
            _ => out.push(*c),
        }
    }
    out
}

/// A code block whose fence is longer than any run of backticks in it.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.replace('\r', " "))
}

pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", cells.into_iter().collect::<Vec<_>>().join(" | "))
}

pub fn header(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| escape(name.as_ref())).collect();
    format!("{}{}|\n", row(names.clone()), "|---".repeat(names.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cut_leaves_no_code_block_open() {
        let markdown = "a\n\n````text\nb\n```\n````\n\nlast words";
        assert_eq!(super::first_lines(markdown, 15), "a\n\n````text\nb\n````");
        assert_eq!(super::first_lines(markdown, 28), "a\n\n````text\nb\n```\n````\n\n");
    }

    #[test]
    fn a_mention_is_set_as_code_and_an_address_of_mail_is_not() {
        assert_eq!(
            super::escape("m[\"@org/every_one\"] a@b.c"),
            "m\\[\"`@org/every_one`\"\\] a@b.c"
        );
    }
}
