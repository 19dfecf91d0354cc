//! The one error type: a kind, a message that names the cause, and where possible a remedy and a place.

use std::any::Any;
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use tfprobe_config::syntax::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller may act on. The message is for people, and no decision rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A signal has asked the run to stop.
    Interrupted,
    /// A server could not listen, because another program had taken its port.
    PortTaken,
    /// A cluster's container has exited. The message ends with its log.
    ContainerExited,
    /// A provider that the engine had launched died. The message ends with its trace, if it left one.
    ProviderCrashed,
    /// The plan has nothing at the address that was asked about.
    NotInPlan,
    Other,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    help: Option<String>,
    place: Option<Arc<Place>>,
}

#[derive(Debug)]
struct Place {
    file: String,
    text: String,
    span: Range<usize>,
}

/// No snippet is shown with a longer line than this, since nobody could read it.
const MAX_LINE_BYTES: usize = 1000;

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => { return Err($crate::error::Error::new(format!($($format)*))) };
}
pub use bail;

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { kind: ErrorKind::Other, message: message.to_string(), help: None, place: None }
    }

    pub fn interrupted() -> Self {
        Self::new("interrupted").with_kind(ErrorKind::Interrupted)
    }

    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Suggests the choice nearest to `given`, or lists a few when none is near.
    pub fn suggest<S: AsRef<str>>(self, given: &str, choices: impl IntoIterator<Item = S>) -> Self {
        match suggestion(given, choices) {
            Some(help) => self.help(help),
            None => self,
        }
    }

    /// Points at a span of a file, unless the error already has a more exact place.
    pub fn at(mut self, file: &str, text: &str, span: Range<usize>) -> Self {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let place = || Arc::new(Place { file: file.to_owned(), text: text.to_owned(), span });
        self.place.get_or_insert_with(place);
        self
    }

    pub fn at_span(self, span: &Span) -> Self {
        self.at(span.source.name(), span.source.text(), span.range.clone())
    }

    /// Blots out these ranges of the file, in the snippet and wherever the message quotes one.
    pub fn hiding(self, file: &str, ranges: &[Range<usize>]) -> Self {
        let Some(Place { text, span, .. }) =
            self.place.as_deref().filter(|place| place.file == file)
        else {
            return self;
        };
        let mut bytes = text.clone().into_bytes();
        let mut message = self.message.clone();
        for range in ranges {
            if range.start < span.end && span.start < range.end {
                let overlap = &text[range.start.max(span.start)..range.end.min(span.end)];
                for quoted in [
                    format!("`{}`", overlap.trim_matches('"')),
                    format!("\"{}\"", overlap.trim_matches('"')),
                ] {
                    message = message.replace(&quoted, "this text");
                }
            }
            let hidden = bytes.get_mut(range.clone()).into_iter().flatten();
            hidden.filter(|byte| !b"\"\n".contains(byte)).for_each(|byte| *byte = b'*');
        }
        let span = span.clone();
        Self { place: None, message, ..self }.at(file, &String::from_utf8_lossy(&bytes), span)
    }

    pub fn context(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    pub fn followed_by(self, more: impl Display) -> Self {
        Self { message: format!("{}{more}", self.message), ..self }
    }

    /// The error for a terminal, with its source snippet.
    pub fn render(&self, colour: bool) -> String {
        let Some(place) = self.place.as_deref() else {
            return format!("error: {}\n", self.with_help());
        };
        let Place { file, text, span } = place;
        if place.is_too_wide() || place.may_hold_secrets() {
            let before = &text[..span.start];
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
            return format!("error: {file}:{line}:{column}: {}\n", self.with_help());
        }
        let snippet = Snippet::source(text)
            .path(file)
            .annotation(AnnotationKind::Primary.span(span.clone()))
            .annotations(place.neighbours().map(|line| AnnotationKind::Visible.span(line)));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let report = Level::ERROR.primary_title(&self.message).element(snippet).elements(help);
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.decor_style(DecorStyle::Unicode).render(&[report]) + "\n"
    }

    /// The message and its remedy, as plain text.
    pub fn with_help(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {help}", self.message),
            None => self.message.clone(),
        }
    }
}

impl Place {
    /// Whether a snippet could show a secret. A configuration that has an error cannot be searched
    /// for its secrets, whereas those of a scenario have been blotted out already.
    fn may_hold_secrets(&self) -> bool {
        !self.file.ends_with(".hcl") && may_hold_secrets(&self.text)
    }

    /// The whole lines that a range touches.
    fn lines_at(&self, range: Range<usize>) -> Range<usize> {
        let start = self.text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[range.end..].find('\n').map_or(self.text.len(), |at| range.end + at)
    }

    /// The line before the span and the one after it.
    fn neighbours(&self) -> impl Iterator<Item = Range<usize>> {
        let own = self.lines_at(self.span.clone());
        let after = Some(own.end + 1).filter(|start| *start < self.text.len());
        let lines =
            own.start.checked_sub(1).into_iter().chain(after).map(|at| self.lines_at(at..at));
        lines.filter(|line| line.len() <= MAX_LINE_BYTES)
    }

    fn is_too_wide(&self) -> bool {
        self.text[self.lines_at(self.span.clone())].lines().any(|line| line.len() > MAX_LINE_BYTES)
    }
}

/// Whether the text of a configuration declares a secret, or has a block that takes credentials.
pub fn may_hold_secrets(text: &str) -> bool {
    ["sensitive", "ephemeral", "provider \"", "\"provider\"", "backend", "encryption"]
        .iter()
        .any(|word| text.contains(word))
        || tfprobe_model::names_a_secret(text)
}

pub fn suggestion<S: AsRef<str>>(
    given: &str,
    choices: impl IntoIterator<Item = S>,
) -> Option<String> {
    const LISTED: usize = 20;
    let choices: Vec<String> =
        choices.into_iter().map(|choice| choice.as_ref().to_owned()).collect();
    let distance = |choice: &&String| strsim::damerau_levenshtein(given, choice);
    let nearest = choices.iter().min_by_key(distance)?;
    if distance(&nearest) <= (given.len() / 3).max(2) {
        return Some(format!("did you mean `{nearest}`?"));
    }
    let more = if choices.len() > LISTED { ", ..." } else { "" };
    Some(format!("the choices are {}{more}", choices[..choices.len().min(LISTED)].join(", ")))
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns any error into an [`Error`] that says what was being done. One of ours keeps its kind, its
/// place and its help.
pub trait Context<T>: Sized {
    fn context(self, doing: impl Display) -> Result<T>;

    /// `cannot VERB PATH: cause`.
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.context(format_args!("cannot {verb} {}", path.display()))
    }
}

impl<T, E: Display + Any> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| match (&cause as &dyn Any).downcast_ref::<Error>() {
            Some(ours) => ours.clone().context(doing),
            None => Error::new(format!("{doing}: {cause}")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_on_a_very_long_line_is_named_without_a_snippet() {
        let rendered = |padding: usize| {
            let text = format!("first\n{}here\n", " ".repeat(padding));
            Error::new("wrong").at("a.tf", &text, 6 + padding..10 + padding).render(false)
        };
        assert!(rendered(10).contains("a.tf:2:11") && rendered(10).contains("here"));
        assert_eq!(rendered(70_000), "error: a.tf:2:70001: wrong\n");
    }

    #[test]
    fn an_error_keeps_its_kind_its_place_and_its_help_when_it_gets_a_context() {
        let error = Error::interrupted().help("wait").at("a.tf", "x = 1", 4..5);
        let error = Err::<(), _>(error).context("cannot run git").unwrap_err();
        assert_eq!(error.kind, ErrorKind::Interrupted);
        assert_eq!(
            error.with_help(),
            "cannot run git: interrupted
help: wait"
        );
        assert!(error.render(false).contains("a.tf:1:5"));
    }

    #[test]
    fn every_span_of_an_awkward_file_has_a_snippet() {
        for text in ["", "\n", "a\r\n\t\u{4e16}e\u{301}\n\n\u{1b}b"] {
            for (start, end) in (0..=text.len()).flat_map(|end| (0..=end).map(move |it| (it, end)))
            {
                let rendered = Error::new("wrong").at("a.tf", text, start..end).render(false);
                assert!(rendered.contains("a.tf:") && !rendered.contains('\u{1b}'), "{rendered}");
            }
        }
    }
}
