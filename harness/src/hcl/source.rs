//! A file's text: parsing it, and pointing into it.

use std::ops::Range;

use hcl_edit::parser;
use hcl_edit::structure::Body;
use hcl_edit::template::Template;
use hcl_edit::visit::Visit;

use super::guard::{MAX_DEPTH, Splats, with_room};
use crate::error::{Error, Result};

/// A file's text, and the name to show for it.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn place(&self, error: Error, span: Option<Range<usize>>) -> Error {
        error.at(&self.name, &self.text, span.unwrap_or(0..0))
    }

    pub fn line(&self, span: Option<Range<usize>>) -> usize {
        self.text
            .bytes()
            .take(span.map_or(0, |span| span.start))
            .filter(|byte| *byte == b'\n')
            .count()
            + 1
    }

    /// Where `needle` stands within `span`; the whole span when it does not.
    pub fn narrow(&self, span: Option<Range<usize>>, needle: &str) -> Option<Range<usize>> {
        let span = span?;
        let found = self.text.get(span.clone())?.find(needle).filter(|_| !needle.is_empty());
        Some(found.map_or(span.clone(), |at| span.start + at..span.start + at + needle.len()))
    }

    /// Refuses what is nested too deeply, and is safe on a thread with a small stack.
    pub fn parse(&self) -> Result<Body> {
        self.parse_with(parser::parse_body, Splats::visit_body)
    }

    /// Fails only if the text is beyond a limit, for a file whose other mistakes the engine reports.
    pub fn check_depth(&self) -> Result<()> {
        let is_a_limit = |message: String| {
            ["nested levels", "chained binary", "splats"].iter().any(|it| message.contains(it))
        };
        self.parse().err().filter(|error| is_a_limit(error.to_string())).map_or(Ok(()), Err)
    }

    pub fn parse_template(&self) -> Result<Template> {
        self.parse_with(parser::parse_template, Splats::visit_template)
    }

    /// The parser itself limits nesting and chains of operators, but not chains of splats.
    fn parse_with<T>(
        &self,
        parse: fn(&str) -> Result<T, parser::Error>,
        visit: fn(&mut Splats, &T),
    ) -> Result<T> {
        with_room(|| {
            let parsed = parse(&self.text).map_err(|error| {
                let offset = error.location().offset();
                self.place(Error::new(error.message()), Some(offset..offset))
            })?;
            let mut splats = Splats::default();
            visit(&mut splats, &parsed);
            match splats.too_deep_at {
                Some(at) => {
                    let message = format!("this nests more than the limit of {MAX_DEPTH} splats");
                    Err(self.place(Error::new(message), Some(at..at)))
                }
                None => Ok(parsed),
            }
        })
    }
}
