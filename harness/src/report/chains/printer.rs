//! Writes lines of styled pieces, wrapped to a width.

use console::{Style, measure_text_width};
use textwrap::{Options, WordSeparator, WordSplitter};

use super::Layout;
use crate::report::terminal::plain;

pub type Paint = fn(Style) -> Style;

const GAP: &str = "  ";
/// However deep a line is indented, it gets this many columns.
const MIN_ROOM: usize = 12;

pub struct Printer {
    pub out: String,
    style: Style,
    width: usize,
}

impl Printer {
    pub fn new(layout: Layout) -> Self {
        let style = Style::new().force_styling(layout.colour);
        Self { out: String::new(), style, width: layout.width.unwrap_or(usize::MAX / 2) }
    }

    pub fn blank_line(&mut self) {
        self.out.push('\n');
    }

    /// `first` starts the first row, and `rest` each further one. A piece is broken only if it is
    /// too long for a row of its own.
    pub fn line(&mut self, first: &str, rest: &str, pieces: &[(Paint, &str)]) {
        let room = self.width.saturating_sub(measure_text_width(rest)).max(MIN_ROOM);
        let mut left = self.width.saturating_sub(measure_text_width(first)).max(MIN_ROOM);
        let mut gap = "";
        self.out += first;
        for (paint, text) in pieces.iter().filter(|(_, text)| !text.is_empty()) {
            let text = plain(text).replace('\n', " ");
            let length = measure_text_width(&text);
            if !gap.is_empty() && gap.len() + length > left {
                self.out += &format!("\n{rest}");
                (left, gap) = (room, "");
            }
            self.out += gap;
            left -= gap.len();
            for (position, row) in rows(&text, left, room).iter().enumerate() {
                if position > 0 {
                    self.out += &format!("\n{rest}");
                    left = room;
                }
                self.out += &paint(self.style.clone()).apply_to(row).to_string();
                left = left.saturating_sub(measure_text_width(row));
            }
            gap = GAP;
        }
        self.out.push('\n');
    }
}

/// The first row has `first` columns, and the others have `rest`.
fn rows(text: &str, first: usize, rest: usize) -> Vec<String> {
    if measure_text_width(text) <= first {
        return vec![text.to_owned()];
    }
    let wrap = |text: &str, width| {
        let options = Options::new(width)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        Vec::from_iter(textwrap::wrap(text, options).into_iter().map(String::from))
    };
    let head = wrap(text, first).swap_remove(0);
    let tail = text[head.len()..].trim_start_matches(' ');
    [head].into_iter().chain(wrap(tail, rest)).filter(|row| !row.is_empty()).collect()
}
