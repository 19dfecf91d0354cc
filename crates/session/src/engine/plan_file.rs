//! A plan as a user brings it: a saved plan, or its JSON however a shell or a CI job stored it.

use std::ops::Range;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_system::error::{Context, Error, Result, bail};

use super::saved_plan::SavedPlan;

const SHOW: &str = "run `tofu plan -out=plan.tfplan`, or the same with terraform, and give that \
                    file, or what `tofu show -json plan.tfplan` prints";

/// A plan is looked for inside at most so many other documents, such as lines of a log that were
/// cut short. This bounds how often a byte is read.
const MAX_ENCLOSING: usize = 3;

pub enum PlanFile {
    Saved(Box<SavedPlan>),
    Json(Box<Plan>),
}

impl PlanFile {
    /// The error says what the bytes are instead, and starts with "it".
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(b"PK") {
            return SavedPlan::read(bytes).map(Box::new).map(Self::Saved);
        }
        // A byte order mark overrides UTF-8. PowerShell writes one, and redirects to UTF-16.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let document = find_plan(&text).or_else(|error| match without_timestamps(&text) {
            Some(bare) => find_plan(&bare),
            None => Err(error),
        })?;
        if !["0.", "1."].iter().any(|known| document.format_version.starts_with(known)) {
            bail!(
                "it has the plan format {}, which this tfprobe does not know",
                document.format_version
            );
        }
        Ok(Self::Json(Box::new(document)))
    }
}

fn find_plan(text: &str) -> Result<Plan> {
    let (mut found, mut failure) = (None::<(Plan, Range<usize>)>, None);
    // Where each document ends that is no plan and that the search is still inside.
    let mut enclosing = Vec::new();
    for start in document_starts(text) {
        enclosing.retain(|end| *end > start);
        if enclosing.len() > MAX_ENCLOSING
            || found.as_ref().is_some_and(|(_, span)| span.contains(&start))
        {
            continue;
        }
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let document = stream.next();
        if !matches!(document, Some(Ok(_))) {
            enclosing.push(start + json_length(&text[start..]));
        }
        match (document, &found) {
            (Some(Ok(document)), None) => {
                found = Some((document, start..start + stream.byte_offset()))
            }
            (Some(Ok(_)), Some((_, first))) if !text[start..].starts_with(&text[first.clone()]) => {
                return Err(Error::new("it holds more than one plan")
                    .help("give each in a file of its own"));
            }
            (Some(Err(error)), None) if failure.is_none() || error.is_eof() => {
                failure = Some((start, error))
            }
            _ => {}
        }
    }
    found.map(|(document, _)| document).ok_or_else(|| not_a_plan(text, failure))
}

/// How much of the text reads as one JSON value, to the end of the line in which that breaks off.
fn json_length(text: &str) -> usize {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match stream.next() {
        Some(Err(error)) => text.split_inclusive('\n').take(error.line()).map(str::len).sum(),
        _ => stream.byte_offset(),
    }
}

/// A downloaded CI log has the time before each line.
fn without_timestamps(text: &str) -> Option<String> {
    let stamp =
        Regex::new(r"(?m)^\u{feff}?\[?\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?\]? ").ok()?;
    stamp.is_match(text).then(|| stamp.replace_all(text, "").into_owned())
}

/// Where a document may start, among a wrapper's lines and prefixes: at the first brace of a line,
/// unless that is indented like the inside of another. GitHub's `::debug::` lines repeat the output.
fn document_starts(text: &str) -> impl Iterator<Item = usize> {
    let (mut offset, mut is_first) = (0, true);
    text.split_inclusive('\n').filter_map(move |line| {
        let start = offset + line.find('{').unwrap_or(0);
        offset += line.len();
        let inside =
            text[start..].strip_prefix('{').filter(|_| !line.starts_with("::"))?.trim_start();
        let is_outermost =
            !line.starts_with([' ', '\t']) || inside.starts_with("\"format_version\"");
        (inside.starts_with('"') && (std::mem::take(&mut is_first) || is_outermost))
            .then_some(start)
    })
}

/// The error for text that holds no plan. It says what the text looks like.
fn not_a_plan(text: &str, failure: Option<(usize, serde_json::Error)>) -> Error {
    let first = failure.as_ref().and_then(|(start, _)| {
        Json::deserialize(&mut serde_json::Deserializer::from_str(&text[*start..])).ok()
    });
    let has = |key: &str| first.as_ref().is_some_and(|json| json.get(key).is_some());
    let is_for_people = ["will perform the following actions", "No changes.", "to destroy."]
        .iter()
        .any(|words| text.contains(words));
    let (what, help) = match failure {
        _ if text.trim_matches(['\u{feff}', ' ', '\r', '\n']).is_empty() => ("is empty", SHOW),
        _ if has("encrypted_data") => (
            "is an encrypted plan",
            "run `tofu show -json PLAN | tfprobe why -` where the key is set up",
        ),
        _ if has("remote_plan_format") => (
            "is only a bookmark of a run on HCP Terraform, which `plan -out` writes with a `cloud` block",
            "run `terraform show -json PLAN | tfprobe why -` where you are logged in",
        ),
        _ if has("resource_changes") && !has("planned_values") => (
            "is plan JSON that has been trimmed: it lacks `planned_values`, and may lack changes too",
            "give all that `show -json` prints",
        ),
        _ if has("@level") => ("is the `-json` stream of a command, which has no values", SHOW),
        Some((_, error)) if text.contains("\"planned_values\"") => {
            let cause = if error.is_eof() { "cut short" } else { "damaged" };
            return Error::new(format!("it is plan JSON that is {cause}: {error}")).help(SHOW);
        }
        _ if has("lineage") || has("values") || has("format_version") => {
            ("is a state and not a plan", SHOW)
        }
        _ if is_for_people => ("is a plan's text for people", SHOW),
        _ => (
            "is neither a saved plan nor plan JSON in UTF-8, or in UTF-16 with a byte order mark",
            SHOW,
        ),
    };
    Error::new(format!("it {what}")).help(help)
}

/// The largest plan that is read. It is room for some hundred thousand resources, although a plan
/// holds each value four times.
const MAX_BYTES: u64 = 1 << 30;

pub fn read_plan_bytes(from: impl std::io::Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut from.take(MAX_BYTES + 1), &mut bytes)
        .context("cannot read it")?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::new(format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30)));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str =
        r#"{"format_version": "1.2", "planned_values": {}, "variables": {"a": {"value": "é"}}}"#;

    fn variable(bytes: &[u8]) -> Result<String, String> {
        match PlanFile::read(bytes).map_err(|error| error.to_string())? {
            PlanFile::Json(plan) => Ok(plan.variables["a"].to_string()),
            PlanFile::Saved(_) => panic!("JSON was taken for a saved plan"),
        }
    }

    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        let marked = format!("\u{feff}{PLAN}");
        let utf16 = [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)];
        for bytes in [PLAN.into(), marked.into()].into_iter().chain(utf16) {
            assert_eq!(variable(&bytes).unwrap(), r#""é""#);
        }
    }

    #[test]
    fn what_holds_no_plan_is_named() {
        for (bytes, words) in [
            (utf16(PLAN, u16::to_le_bytes), "with a byte order mark"),
            (PLAN[..50].into(), "cut short"),
            (Vec::new(), "is empty"),
            (br#"{"version": 4, "lineage": "x"}"#.to_vec(), "is a state"),
            (b"PK\x03\x04".to_vec(), "damaged zip"),
        ] {
            let error = variable(&bytes).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }

    /// Reading on from every line would come to hundreds of gigabytes.
    #[test]
    fn nested_json_that_is_no_plan_is_not_read_again_from_every_line() {
        let opened = "{\"a\":[\n".repeat(200_000);
        for text in [opened.clone(), opened + &"]}".repeat(200_000)] {
            assert!(variable(text.as_bytes()).unwrap_err().contains("is neither"));
        }
    }

    #[test]
    fn a_plan_is_found_after_lines_that_were_cut_short() {
        for before in ["{\"a\":[\n".repeat(MAX_ENCLOSING), "{\"a\": \"cut\n".repeat(50)] {
            assert_eq!(variable((before + PLAN).as_bytes()).unwrap(), r#""é""#);
        }
    }
}
