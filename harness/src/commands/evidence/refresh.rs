//! A document as it should be, and what about it is stale.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use tfprobe_config::syntax::Source;
use tfprobe_results::{ClaimVerdict, Results};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::progress::plural;

use super::freshness::{change_since, change_since_impact};
use super::markers::{Marker, MarkerKind, answer_word, markers};
use super::text::Subject;
use crate::commands::impact::stored::Impact;
use crate::commands::impact::text::impact_table;

#[derive(Default)]
pub struct Refreshed {
    pub text: String,
    pub blocks: usize,
    pub citations: usize,
    /// Blocks whose text differs, which writing `text` mends.
    pub stale_blocks: Vec<String>,
    /// Citations that no longer hold and scenarios that have changed, which it does not.
    pub other_problems: Vec<String>,
}

fn read_whole_run(path: &Path) -> Result<Results> {
    let results = Results::read(path)?;
    if results.interrupted || results.shard.is_some_and(|shard| shard.count > 1) {
        return Err(Error::new("the results are of part of a run")
            .help("merge shards with `tfprobe report`, and finish an interrupted run"));
    }
    Ok(results)
}

/// `stored` is a file of results or of an impact, or a folder with either or both.
pub fn refresh(document: &Path, stored: &Path) -> Result<Refreshed> {
    let source = Source::new(&document.display().to_string(), files::read_exact_text(document)?);
    let markers = markers(&source)?;
    if markers.is_empty() {
        let help = "add <!-- tfprobe:evidence scenario=NAME --> and <!-- tfprobe:end -->, each on a line of its own";
        return Err(Error::new(format!("{} has no evidence marker", source.name())).help(help));
    }

    let is_of_impact = |marker: &Marker| matches!(marker.kind, MarkerKind::Impact(_));
    let impact = markers.iter().any(is_of_impact).then(|| Impact::read(stored)).transpose()?;
    let results = match markers.iter().all(is_of_impact) {
        true => &Results::new(Vec::new(), Vec::new()),
        false => &read_whole_run(stored)?,
    };

    let (mut refreshed, mut copied, mut used) = (Refreshed::default(), 0, BTreeMap::new());
    for marker in &markers {
        let at = format!("{}:{}", source.name(), source.span(marker.span.clone()).line());
        let mut fill = |range: &Range<usize>, markdown: String| {
            let line_end =
                if source.text()[..range.start].ends_with("\r\n") { "\r\n" } else { "\n" };
            let block = format!("\n{markdown}\n\n").replace('\n', line_end);
            let is_stale = source.text()[range.clone()] != block;
            refreshed.stale_blocks.extend(is_stale.then(|| format!("{at}: the block is stale")));
            refreshed.text += &source.text()[copied..range.start];
            refreshed.text += &block;
            (copied, refreshed.blocks) = (range.end, refreshed.blocks + 1);
        };
        if let (MarkerKind::Impact(range), Some(impact)) = (&marker.kind, &impact) {
            fill(range, impact_table(impact));
            continue;
        }
        let place = |error: Error| error.at_span(&source.span(marker.span.clone()));
        let subject =
            Subject::find(results, &marker.scenarios, marker.claim.as_deref()).map_err(place)?;
        let cases = marker.cases.select(&subject.covered_cases()).map_err(place)?;
        used.extend(subject.scenarios().map(|scenario| (&scenario.name, scenario)));
        let tally = subject.tally(cases);
        match (&marker.kind, tally.verdict()) {
            (MarkerKind::Block(range) | MarkerKind::Impact(range), _) => {
                fill(range, subject.markdown())
            }
            (MarkerKind::Cite(ClaimVerdict::Confirmed | ClaimVerdict::Refuted), _)
                if !tally.unreached.is_empty() =>
            {
                let subject = marker.claim.as_deref().unwrap_or("the answer");
                refreshed.other_problems.push(format!(
                    "{at}: the citation covers {} that never reached {subject}, such as {}",
                    plural(tally.unreached.len(), "case"),
                    tally.unreached[0].id
                ));
            }
            (MarkerKind::Cite(cited), actual) if *cited == actual => refreshed.citations += 1,
            (MarkerKind::Cite(cited), actual) => {
                let cases = &marker.cases;
                refreshed.other_problems.push(match &marker.claim {
                    Some(claim) => {
                        format!("{at}: {claim} is cited as {cited}, but it is {actual}{cases}")
                    }
                    None => format!(
                        "{at}: the answer is cited as {}, but it is {}{cases}",
                        answer_word(*cited),
                        answer_word(actual)
                    ),
                })
            }
        }
    }
    refreshed.text += &source.text()[copied..];
    refreshed.other_problems.extend(impact.and_then(|it| change_since_impact(&it, document)));
    let cases = results.by_scenario();
    for scenario in used.into_values() {
        let cases = cases.get(scenario.name.as_str()).map_or(&[][..], Vec::as_slice);
        let change = change_since(scenario, cases, document);
        refreshed
            .other_problems
            .extend(change.map(|change| format!("{}: {change}", scenario.file)));
    }
    Ok(refreshed)
}
