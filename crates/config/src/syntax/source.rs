//! A file's text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A file's text, and the name to show for it. Text that stands in no file has an empty name.
pub struct Source {
    name: Arc<str>,
    text: String,
    line_ends: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: impl Into<String>) -> Arc<Self> {
        let text = text.into();
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Arc::new(Self { name: name.into(), text, line_ends })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { source: self.clone(), range }
    }
}

/// A range of bytes in a source.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// Returns the line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_ends.partition_point(|end| *end < self.range.start) + 1
    }

    /// Returns the character at which the span starts within its line, counted from 1.
    pub fn column(&self) -> usize {
        self.source.text[..self.range.start].chars().rev().take_while(|c| *c != '\n').count() + 1
    }

    /// Returns the file and the line, or `None` for text that stands in no file.
    pub fn place(&self) -> Option<Place> {
        let file = self.source.name.clone();
        (!file.is_empty()).then(|| Place { file, line: self.line() })
    }
}

/// Writes `file:line:column`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A line of a file, shown as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<str>,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
