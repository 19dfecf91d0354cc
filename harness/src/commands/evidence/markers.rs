//! Finds tfprobe's comments in a Markdown document. One inside code is an example, not a marker.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;
use tfprobe_config::syntax::Source;
use tfprobe_model::Word;
use tfprobe_results::ClaimVerdict;
use tfprobe_system::error::{Error, Result};

use super::case_filter::CaseFilter;

const ANSWERS: [(&str, ClaimVerdict); 4] = [
    ("yes", ClaimVerdict::Confirmed),
    ("no", ClaimVerdict::Refuted),
    ("depends", ClaimVerdict::Mixed),
    ("unsure", ClaimVerdict::Unsure),
];

pub(super) fn answer_word(verdict: ClaimVerdict) -> &'static str {
    ANSWERS.iter().find(|(_, known)| *known == verdict).map_or("not answered", |(word, _)| word)
}

#[derive(Debug)]
pub(super) struct Marker {
    /// The comment.
    pub span: Range<usize>,
    pub scenarios: Vec<String>,
    pub claim: Option<String>,
    /// The cases that the marker is about. Only a citation's filter has conditions.
    pub cases: CaseFilter,
    pub kind: MarkerKind,
}

impl Marker {
    fn new(span: Range<usize>, kind: MarkerKind) -> Self {
        Self { span, scenarios: Vec::new(), claim: None, cases: CaseFilter::default(), kind }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum MarkerKind {
    /// The lines between this marker and its end.
    Block(Range<usize>),
    /// Where the table of a module's inputs that destroy is written.
    Impact(Range<usize>),
    /// The verdict that the prose relies on.
    Cite(ClaimVerdict),
}

/// What is meant as a marker, however it is written: a marker's word with one of its settings, or
/// the program's name where a comment opens.
const LIKE_A_MARKER: &str = r"(?ix)
      \b (cite|evidence) [\s:]+ (scenario|claim|verdict|answer) \s* =
    | (<|&lt;) [!\s\p{Pd}]+ tf[-_\ ]?probe (\s*: | \W+ ((cite|evidence) \s+ \w+ \s* = | end \s* \p{Pd}))";

/// The document's parts, each with its place. With footnotes read as GitHub does, their indented
/// paragraphs are not taken for code.
fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let body = text.trim_start_matches('\u{feff}');
    let skipped = text.len() - body.len();
    let events = Parser::new_ext(body, Options::ENABLE_FOOTNOTES).into_offset_iter();
    events.map(move |(event, range)| (event, skipped + range.start..skipped + range.end))
}

/// A marker that is passed over would leave its prose unchecked, so one that is nearly right is refused.
fn refuse_near_misses(source: &Arc<Source>, markers: &[Marker]) -> Result<()> {
    let text = source.text();
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code = events(text).filter(|(event, _)| is_code(event)).map(|(_, range)| range);
    let blocks = markers.iter().filter_map(|marker| match &marker.kind {
        MarkerKind::Block(lines) | MarkerKind::Impact(lines) => Some(lines.clone()),
        MarkerKind::Cite(_) => None,
    });
    let mut is_understood = vec![false; text.len()];
    for range in code.chain(blocks).chain(comments(text).into_iter().map(|(span, _)| span)) {
        is_understood[range].fill(true);
    }
    let like_a_marker = Regex::new(LIKE_A_MARKER).map_err(Error::new)?;
    match like_a_marker.find_iter(text).find(|found| !is_understood[found.start()]) {
        None => Ok(()),
        Some(found) => Err(Error::new("this is nearly a marker, and would not be checked")
            .help("write it exactly as <!-- tfprobe:WORD KEY=VALUE -->, or put an example in backticks")
            .at_span(&source.span(found.range()))),
    }
}

/// Each comment that begins with `tfprobe:`, and the text after that.
fn comments(text: &str) -> Vec<(Range<usize>, &str)> {
    let is_html = |(event, _): &(Event, _)| {
        matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_))
    };
    let mut found = Vec::new();
    for (_, range) in events(text).filter(is_html) {
        let mut at = range.start;
        while let Some(start) = text[at..range.end].find("<!--").map(|offset| at + offset) {
            let inside = &text[start + 4..range.end];
            let length = inside.find("-->");
            at = length.map_or(range.end, |length| start + 4 + length + 3);
            let words = inside[..length.unwrap_or(inside.len())].trim().strip_prefix("tfprobe:");
            found.extend(words.map(|words| (start..at, words)));
        }
    }
    found
}

/// The whole line that a marker stands on, if it stands there alone.
fn own_line(text: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1);
    (text[start..span.start].trim_start_matches('\u{feff}').is_empty()
        && text[span.end..end].trim().is_empty())
    .then_some(start..end)
}

pub(super) fn markers(source: &Arc<Source>) -> Result<Vec<Marker>> {
    let mut markers = Vec::new();
    let mut open: Option<(Marker, usize)> = None;
    for (span, words) in comments(source.text()) {
        let place = |error: Error| error.at_span(&source.span(span.clone()));
        let line = || {
            own_line(source.text(), &span).ok_or_else(|| {
                place(Error::new("this marker must stand alone at the start of a line"))
            })
        };
        if !source.text()[span.clone()].ends_with("-->") || words.contains("<!--") {
            return Err(place(Error::new("this marker is not closed with `-->`")));
        }
        let (name, settings) =
            words.trim_start().split_once(char::is_whitespace).unwrap_or((words.trim(), ""));
        match (name, open.take()) {
            ("end", Some((marker, start))) => {
                let kind = match marker.kind {
                    MarkerKind::Impact(_) => MarkerKind::Impact(start..line()?.start),
                    _ => MarkerKind::Block(start..line()?.start),
                };
                markers.push(Marker { kind, ..marker })
            }
            ("end", None) => return Err(place(Error::new("this ends no evidence block"))),
            ("evidence" | "impact" | "cite", Some((marker, _))) => {
                return Err(unended(source, &marker));
            }
            ("impact", None) if settings.is_empty() => {
                open = Some((Marker::new(span.clone(), MarkerKind::Impact(0..0)), line()?.end))
            }
            ("impact", None) => return Err(place(Error::new("this marker takes no settings"))),
            ("evidence", None) => {
                open = Some((read(span.clone(), settings, false).map_err(place)?, line()?.end))
            }
            ("cite", None) => markers.push(read(span.clone(), settings, true).map_err(place)?),
            _ => {
                return Err(place(
                    Error::new(format!("there is no marker `tfprobe:{name}`"))
                        .suggest(name, ["evidence", "impact", "end", "cite"]),
                ));
            }
        }
    }
    refuse_near_misses(source, &markers)?;
    open.map_or(Ok(markers), |(marker, _)| Err(unended(source, &marker)))
}

fn unended(source: &Arc<Source>, marker: &Marker) -> Error {
    Error::new("this block has no end")
        .help("put <!-- tfprobe:end --> on a line after it")
        .at_span(&source.span(marker.span.clone()))
}

fn read(span: Range<usize>, settings: &str, is_citation: bool) -> Result<Marker> {
    let mut marker = Marker::new(span, MarkerKind::Block(0..0));
    let keys = ["scenario", "claim", "verdict", "answer", "engine", "matrix.KEY"];
    let keys = if is_citation { &keys[..] } else { &keys[..2] };
    let (mut verdict, mut answer) = (None, None);
    for word in shlex::split(&settings.replace('\r', " "))
        .ok_or_else(|| Error::new("a quote is not closed"))?
    {
        let (key, value) = word.split_once('=').unwrap_or((&word, ""));
        let unknown = |what: &str| Error::new(format!("`{value}` is not {what}"));
        match key {
            _ if is_citation && CaseFilter::takes(key) && word.contains('=') => {
                marker.cases.add(key, value)?
            }
            _ if !keys.contains(&key) => {
                return Err(Error::new(format!("this marker takes no `{key}`")).suggest(key, keys));
            }
            _ if value.is_empty() => return Err(Error::new(format!("write {key}=VALUE"))),
            "scenario" => marker.scenarios.push(value.to_owned()),
            "claim" if marker.claim.is_some() => {
                return Err(Error::new("a marker takes one claim"));
            }
            "verdict" | "answer" if verdict.or(answer).is_some() => {
                return Err(Error::new("a marker takes one verdict or answer"));
            }
            "claim" => marker.claim = Some(value.to_owned()),
            "verdict" => {
                verdict =
                    Some(ClaimVerdict::from_word(value).ok_or_else(|| {
                        unknown("a verdict").suggest(value, ClaimVerdict::words())
                    })?)
            }
            _ => {
                answer = Some(
                    ANSWERS
                        .iter()
                        .find(|(word, _)| *word == value)
                        .ok_or_else(|| unknown("an answer").help("write yes, no or depends"))?
                        .1,
                )
            }
        }
    }
    match (&marker.claim, marker.scenarios.len(), verdict, answer) {
        (None, 0, ..) => {
            return Err(
                Error::new("this marker names nothing").help("add scenario=NAME or claim=NAME")
            );
        }
        _ if !is_citation => {}
        (Some(_), _, Some(cited), None) | (None, 1, None, Some(cited)) => {
            marker.kind = MarkerKind::Cite(cited)
        }
        _ => {
            return Err(Error::new(
                "cite a claim with verdict=VERDICT, or one scenario with answer=yes, no or depends",
            ));
        }
    }
    Ok(marker)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const OPEN: &str = "<!-- tfprobe:evidence scenario=a -->\n";
    const END: &str = "<!-- tfprobe:end -->\n";
    const PIECES: [&str; 14] = [
        OPEN, END, "\n", "\r\n", "\r", "é", "```\n", "`", "> ", "- ", "\t", "<!--", "-->", "<div>",
    ];

    #[test]
    fn a_marker_that_is_nearly_right_is_refused() {
        for text in [
            "No. <!--- tfprobe:cite scenario=s answer=no --->",
            "No. <!-- TFProbe:cite scenario=s answer=no -->",
            "No. <!-- tfprobe cite scenario=s answer=no -->",
            "No. <!-- tfprobe :cite senario=s -->",
            "No. <!-- tfprob:cite scenario=s answer=no -->",
            "No. <!-- cite claim=c verdict=refuted -->",
            "No. <!-- tfprobe:cite scenario=s answer=no ->",
            "No. <!– tfprobe:cite scenario=s answer=no –>",
            "No. &lt;!-- tfprobe:cite scenario=s answer=no --&gt;",
            "No. <!-- tfprobe:cite scenario=s answer=no answer=yes -->",
            "<!-- tfprobe:cite scenario=s answer=no",
            "[//]: # (tfprobe:cite scenario=s answer=no)",
            "<!-- tfprobe end -->",
        ] {
            assert!(markers(&Source::new("", text)).is_err(), "{text}");
        }
    }

    #[test]
    fn a_footnote_can_cite_and_prose_or_code_about_tfprobe_is_left_alone() {
        let text = "Run tfprobe evidence. <!-- tfprobe evidence fills this in --> `<!-- TFProbe:end -->`\n\n\
                    \x20   <!-- tfprobe cite scenario=s -->\n\n\
                    [^1]: A note.\n\n    No. <!-- tfprobe:cite scenario=s answer=no -->";
        let found = markers(&Source::new("", text)).unwrap();
        let kinds = Vec::from_iter(found.into_iter().map(|it| it.kind));
        assert_eq!(kinds, [MarkerKind::Cite(ClaimVerdict::Refuted)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]

        #[test]
        fn a_block_is_found_whatever_prose_and_line_ends_surround_it(
            before in "[a-zé*# \t]{0,20}", inside in "[a-zé|* ]{0,20}", end in "\n|\r\n", bom in "\u{feff}?",
        ) {
            let inside = format!("{inside}{end}");
            let example = format!("```{end}<!-- tfprobe:end -->{end}```{end}`<!-- tfprobe:nonsense -->`");
            let text = format!("{bom}{before}{end}{end}{example}{end}{end}<!-- tfprobe:evidence scenario='a b' -->{end}{inside}<!--tfprobe:end-->");
            let found = markers(&Source::new("", text.clone())).unwrap();
            let [Marker { kind: MarkerKind::Block(range), scenarios, .. }] = &found[..] else { panic!("{found:?}") };
            prop_assert_eq!(&text[range.clone()], inside);
            prop_assert_eq!(scenarios, &["a b"]);
        }

        /// Refreshing a document overwrites these ranges, so one that strays would destroy prose.
        #[test]
        fn in_any_jumble_a_block_is_the_whole_lines_between_its_two_markers(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..8),
            at in any::<prop::sample::Index>(),
        ) {
            let (before, after) = pieces.split_at(at.index(pieces.len() + 1));
            let text = format!("{}\n{OPEN}{}\n{END}", before.concat(), after.concat());
            let mut copied = 0;
            for marker in markers(&Source::new("", text.clone())).unwrap_or_default() {
                let MarkerKind::Block(range) = marker.kind else { continue };
                prop_assert!(copied <= range.start && range.start <= range.end);
                prop_assert!(text[..range.start].ends_with(OPEN) && text[..range.end].ends_with('\n'));
                prop_assert!(text[range.end..].starts_with(END));
                copied = range.end;
            }
            let can_hide_it = |piece: &&str| piece.contains("<!--") || piece.contains('`');
            prop_assert!(copied > 0 || pieces.iter().any(can_hide_it));
        }
    }
}
