//! The line of an edit, and its old and new text.

use std::collections::HashMap;
use std::sync::Arc;

use tfprobe_config::syntax::{Expression, Source, Span, is_identifier};
use tfprobe_model::Value;

use super::align::{Aligned, align};
use crate::hash::hash_of;

/// A longer text would not help to recognise the edit.
const MAX_SHOWN: usize = 80;

pub fn place(span: &Span, line: usize) -> String {
    format!("{}:{line}", span.source.name())
}

/// Returns source text on one line, or `None` if the text is long or has a comment, which could say
/// anything.
pub fn on_one_line(text: &str) -> Option<String> {
    let text = text.trim();
    let has_lines = text.contains('\n');
    let has_comment = text.contains("/*") && text.contains("*/")
        || has_lines && (text.contains('#') || text.contains("//"));
    if has_comment || text.is_empty() || text.len() > 8 * MAX_SHOWN {
        return None;
    }
    let text = Vec::from_iter(text.lines().map(str::trim)).join(" ");
    (text.chars().count() <= MAX_SHOWN && !text.contains(char::is_control)).then_some(text)
}

/// Returns the text of an expression. The span of an argument's value starts at the argument's
/// name, which is left out.
pub fn text_of(expression: &Expression) -> Option<String> {
    let text = expression.span.text();
    let name =
        |(name, value): &(&str, &str)| is_identifier(name.trim()) && !value.starts_with(['=', '>']);
    match expression.as_literal() {
        // Text within a template has no quotes.
        Some(value) if value.as_str().is_some_and(|literal| literal.trim() == text.trim()) => {
            on_one_line(text)
        }
        Some(value) if value.depth() == 0 => on_one_line(&value.to_string()),
        _ => on_one_line(text.split_once('=').filter(name).map_or(text, |(_, value)| value)),
    }
}

/// Returns the texts of an edit's two sides. Two strings that are one word each need no quotes.
pub fn texts_of(old: &Expression, new: &Expression) -> [Option<String>; 2] {
    let word = |side: &Expression| {
        let text = side.as_literal().and_then(Value::as_str)?;
        if text.contains(char::is_whitespace) { None } else { on_one_line(text) }
    };
    match (word(old), word(new), text_of(old), text_of(new)) {
        (Some(old), Some(new), ..) => [Some(old), Some(new)],
        (.., Some(old), Some(new)) if old != new => [Some(old), Some(new)],
        _ => [None, None],
    }
}

fn line_fingerprints(text: &str) -> Vec<u64> {
    text.lines().map(|line| hash_of(Vec::from_iter(line.split_whitespace()))).collect()
}

/// Returns the first line of `new` that is not as in `old`.
pub fn first_line_that_differs(old: &Span, new: &Span) -> usize {
    let [old_lines, new_lines] = [old, new].map(|side| line_fingerprints(side.text()));
    let same = old_lines.iter().zip(&new_lines).take_while(|(a, b)| a == b).count();
    new.line() + if same < new_lines.len() { same } else { 0 }
}

/// Returns the line of a data file that was edited, if all that differs is on one line.
pub fn only_line_that_differs(old: &str, new: &str) -> Option<usize> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let [old, new] = [&old[before..], &new[before..]];
    let after = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (new.len() - after == 1 && old.len() - after <= 1).then_some(before + 1)
}

/// The line at which each line of an old file stands, or would stand, in a new file.
#[derive(Default)]
pub struct LineMaps(HashMap<[*const Source; 2], LineMap>);

/// The map for one pair of files. It keeps the files alive, so that their addresses are not used
/// again.
type LineMap = ([Arc<Source>; 2], Vec<usize>);

impl LineMaps {
    pub fn line_in(&mut self, new: &Arc<Source>, old: &Span) -> usize {
        let files = [old.source.clone(), new.clone()];
        let (_, lines) = self.0.entry(files.each_ref().map(Arc::as_ptr)).or_insert_with(|| {
            let [old, new] = files.each_ref().map(|file| line_fingerprints(file.text()));
            let mut lines = Vec::new();
            let mut next = 0;
            for slot in align(&old, &new, &|_, _| 0) {
                match slot {
                    Aligned::Both(_, at) => {
                        lines.push(at);
                        next = at + 1;
                    }
                    Aligned::Removed(_) => lines.push(next.min(new.len().saturating_sub(1))),
                    Aligned::Added(at) => next = at + 1,
                }
            }
            (files, lines)
        });
        lines.get(old.line() - 1).map_or(1, |at| at + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_data_file_has_a_line_only_if_one_differs() {
        assert_eq!(only_line_that_differs("a\nb\nc\n", "a\nx\nc\n"), Some(2));
        assert_eq!(only_line_that_differs("a\nc\n", "a\nx\nc\n"), Some(2));
        assert_eq!(only_line_that_differs("a\nb\nc\n", "x\nb\ny\n"), None);
        assert_eq!(only_line_that_differs("a\n", "a\r\n"), None);
    }

    #[test]
    fn a_comment_is_never_shown() {
        assert_eq!(on_one_line("[\n  1,\n  2,\n]").unwrap(), "[ 1, 2, ]");
        assert_eq!(on_one_line("[\n  1, # hunter2\n]"), None);
    }
}
