//! What an `error` or `warning` check looks for in a diagnostic.

use std::fmt;

use regex::Regex;
use tfprobe_results::Diagnostic;
use tfprobe_system::error::Result;

use super::reader::Item;

#[derive(Clone, Debug)]
pub enum Message {
    Text(String),
    Pattern(Regex),
}

impl Message {
    /// `"TEXT"`, or `{ matches = "PATTERN" }`.
    pub(super) fn read(item: &Item) -> Result<Self> {
        if item.value.entries().is_none() {
            return item.text().map(Self::Text);
        }
        let mut patterns = item.map(|key, pattern| match key.str()? {
            "matches" => Self::pattern(pattern),
            _ => Err(key.unknown_word("a way to match a message", ["matches"])),
        })?;
        patterns.pop().ok_or_else(|| item.error("`matches` is missing"))
    }

    fn pattern(item: &Item) -> Result<Self> {
        let pattern = Regex::new(item.str()?)
            .map_err(|problem| item.error(format!("this is not a pattern: {problem}")))?;
        if pattern.is_match("") {
            return Err(item
                .error("this pattern matches the empty text, and so says nothing of a message")
                .help("to accept any message, write \".\""));
        }
        Ok(Self::Pattern(pattern))
    }

    pub fn is_in(&self, diagnostic: &Diagnostic) -> bool {
        match self {
            Self::Text(text) => diagnostic.says(text),
            Self::Pattern(pattern) => pattern.is_match(&diagnostic.one_line()),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Pattern(pattern) => write!(f, "a match of {:?}", pattern.as_str()),
        }
    }
}
