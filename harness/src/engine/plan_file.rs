//! A plan as a user brings it: a saved plan, or its JSON however a shell or a CI job stored it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value as Json;

use super::document::PlanDocument;
use super::saved_plan::SavedPlan;
use crate::error::{Context, Error, Result};

const SHOW: &str = "run `tofu plan -out=plan.tfplan`, or the same with terraform, and give that \
                    file, or what `tofu show -json plan.tfplan` prints";

pub enum PlanFile {
    Saved(SavedPlan),
    Json(Box<PlanDocument>),
}

impl PlanFile {
    /// The error says what the bytes are instead, and starts with "it".
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(b"PK") {
            return SavedPlan::read(bytes).map(Self::Saved);
        }
        let text = decode(bytes);
        let mut failure = None;
        for start in document_starts(&text) {
            match PlanDocument::deserialize(&mut serde_json::Deserializer::from_str(&text[start..]))
            {
                Ok(document)
                    if document.format_version.starts_with("0.")
                        || document.format_version.starts_with("1.") =>
                {
                    return Ok(Self::Json(Box::new(document)));
                }
                Ok(document) => {
                    let format = document.format_version;
                    return Err(Error::new(format!(
                        "it has the plan format {format}, which this tfprobe does not know"
                    )));
                }
                Err(error)
                    if text[start..].contains("\"planned_values\"") && error.is_eof()
                        || failure.is_none() =>
                {
                    failure = Some((start, error));
                }
                Err(_) => {}
            }
        }
        Err(mistaken(&text, failure))
    }
}

/// PowerShell redirects to UTF-16, with a byte order mark or without.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let units = |read: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(read).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => units(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => units(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes),
    }
}

/// The first brace of each line that is not indented, which passes over a wrapper's lines and over
/// its prefixes. The first brace of all counts in any case.
fn document_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut offset = 0;
    let mut is_first = true;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = offset;
        offset += line.len();
        let brace = line.find('{')?;
        let opens_object = text[start + brace + 1..].trim_start().starts_with('"');
        (opens_object && (std::mem::take(&mut is_first) || !line.starts_with([' ', '\t'])))
            .then_some(start + brace)
    })
}

fn mistaken(text: &str, failure: Option<(usize, serde_json::Error)>) -> Error {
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
        _ if has("@level") => ("is the `-json` stream of a command, which has no values", SHOW),
        Some((_, error)) if text.contains("\"planned_values\"") => {
            let cause = if error.is_eof() { "cut short" } else { "damaged" };
            return Error::new(format!("it is plan JSON that is {cause}: {error}")).help(SHOW);
        }
        _ if has("lineage") || has("values") || has("format_version") => {
            ("is a state and not a plan", SHOW)
        }
        _ if is_for_people => ("is a plan's text for people", SHOW),
        _ => ("is neither a saved plan nor plan JSON", SHOW),
    };
    Error::new(format!("it {what}")).help(help)
}

/// Plans hold each value four times, so this is some hundred thousand resources.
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
