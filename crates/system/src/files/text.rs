//! Programs' output and command lines, as messages show them.

use std::ops::Range;

const TAIL_LINES: usize = 15;
const MAX_LINE_BYTES: usize = 400;

/// The last few lines of a program's output.
pub fn tail(text: &str) -> String {
    tail_keeping(text, Vec::new())
}

/// Returns the end of a text, cut outside the ranges. Secrets are redacted later, and only a whole
/// one is recognised. For the sake of those not yet known, no cut falls inside a word either.
pub fn tail_keeping(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    let around = |at: usize| {
        ranges.get(ranges.partition_point(|range| range.end <= at)).filter(|range| range.start < at)
    };
    let text = text.trim_end();
    let start = text.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(at, _)| at + 1);
    let mut at = around(start).map_or(start, |range| range.start);
    let mut lines = Vec::new();
    for whole in text[at..].split_inclusive('\n') {
        let line = whole.trim_end_matches(['\r', '\n']);
        let mut end = line.floor_char_boundary(MAX_LINE_BYTES);
        if end < line.len() && around(at + end).is_none() {
            end = line[..end].rfind([' ', '\t', '"']).map_or(0, |before| before + 1);
        }
        end = around(at + end).map_or(end, |range| line.len().min(range.end - at));
        lines.push(format!("{}{}", &line[..end], if end < line.len() { "..." } else { "" }));
        at += whole.len();
    }
    lines.join("\n").trim_start().to_owned()
}

/// The text with one space for each run of blanks and line ends, and none at its ends.
pub fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A command line that can be pasted into a shell.
pub fn shell_words(words: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=@:,+".contains(c))
    };
    let quoted = words.iter().map(|word| {
        if is_plain(word) {
            word.clone()
        } else if word.contains(char::is_control) {
            escaped_word(word)
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// A word in the form `$'...'`, which stays on one line however a report indents or cleans it.
fn escaped_word(word: &str) -> String {
    let escaped = word.chars().map(|c| match c {
        '\\' | '\'' => format!("\\{c}"),
        '\n' => r"\n".to_owned(),
        _ if c.is_control() => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => c.to_string(),
    });
    format!("$'{}'", String::from_iter(escaped))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeping(text: &str, secret: &str) -> String {
        tail_keeping(text, text.match_indices(secret).map(|(at, it)| at..at + it.len()).collect())
    }

    #[test]
    fn a_long_line_is_cut_between_words_and_after_a_secret() {
        let secret = "pass phrase ".repeat(50);
        assert_eq!(keeping(&format!("no: {secret}and more"), &secret), format!("no: {secret}..."));
        assert_eq!(tail(&format!("no: {}\nend\n", "x".repeat(500))), "no: ...\nend");
    }

    #[test]
    fn a_secret_of_many_lines_keeps_its_first_ones() {
        let secret = Vec::from_iter((0..20).map(|line| line.to_string())).join("\n");
        let text = format!("before\n{secret}");
        assert_eq!(keeping(&text, &secret), secret);
        assert!(tail(&text).starts_with("5\n6"));
    }
}
