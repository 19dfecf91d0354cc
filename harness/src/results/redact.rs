//! Keeps secrets and temporary paths out of results.
//!
//! Engines mark a sensitive value but not its copies, so each one that is met is then looked for
//! in all text.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use tfprobe_analysis::{Chain, Explained, Hop, Note, Redact};
use tfprobe_model::{Address, Value, ValueKind};
use unicode_normalization::UnicodeNormalization;

use super::case::{Case, value_label};

use super::observation::{AttributeChange, Observation};

pub type Secrets = BTreeSet<String>;

/// What results show in place of a secret.
pub const HIDDEN: &str = "(sensitive)";
/// Anything shorter is hidden only as a whole word, or `1` would be cut out of every number.
const SHORTEST_IN_A_WORD: usize = 4;

/// Adds each string and number in these values to the secrets.
pub fn note_values<'a>(secrets: &mut Secrets, values: impl IntoIterator<Item = &'a Value>) {
    let mut pending: Vec<_> = values.into_iter().collect();
    while let Some(value) = pending.pop() {
        match value.kind() {
            ValueKind::String(text) => drop(secrets.insert(text.to_string())),
            // A long fraction is exact in messages, and rounded in stored JSON.
            ValueKind::Number(number) => {
                secrets.extend([number.to_string(), value_label(&value.to_json())]);
            }
            _ => pending.extend(value.children().map(|(_, part)| part)),
        }
    }
}

pub struct Redactor {
    finder: Option<AhoCorasick>,
    /// For each pattern: what stands for it, and whether only a whole word counts.
    stand_ins: Vec<(&'static str, bool)>,
}

/// The ways in which a secret may be written.
fn spellings(secret: &str) -> Vec<String> {
    let quoted = Json::from(secret).to_string();
    let quoted = quoted[1..quoted.len() - 1].to_owned();
    let twice = Json::from(quoted.as_str()).to_string();
    let as_go_writes_json =
        quoted.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    let in_hcl = quoted.replace("${", "$${").replace("%{", "%%{");
    let rewrapped = secret.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut all = vec![
        secret.to_owned(),
        twice[1..twice.len() - 1].to_owned(),
        as_go_writes_json.replace('\\', r"\\"),
        as_go_writes_json,
        in_hcl,
        quoted,
        rewrapped,
        // Engines compose accented letters, and the source that the secret came from may not.
        secret.nfd().collect(),
    ];
    all.extend((secret.len() >= SHORTEST_IN_A_WORD).then(|| BASE64_STANDARD.encode(secret)));
    all.extend(
        secret
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= 2 * SHORTEST_IN_A_WORD)
            .map(str::to_owned),
    );
    all
}

impl Redactor {
    pub fn new(secrets: &Secrets, places: Vec<(String, &'static str)>) -> Self {
        let hidden: BTreeSet<_> = secrets
            .iter()
            .flat_map(|secret| spellings(secret))
            .filter(|it| !it.trim().is_empty())
            .collect();
        // The stand-in is a pattern too, so that a second pass leaves it whole.
        let hidden = hidden.into_iter().chain([HIDDEN.to_owned()]).map(|text| (text, HIDDEN));
        let patterns: Vec<_> =
            places.into_iter().filter(|(text, _)| !text.is_empty()).chain(hidden).collect();
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::Standard)
            .build(patterns.iter().map(|(text, _)| text));
        let stand_ins = patterns
            .iter()
            .map(|(text, stand_in)| (*stand_in, text.len() < SHORTEST_IN_A_WORD))
            .collect();
        Self { finder: finder.ok(), stand_ins }
    }

    pub fn text(&self, text: &mut String) {
        // If there are too many secrets to search for, the only safe thing is to show nothing.
        let Some(finder) = &self.finder else { return HIDDEN.clone_into(text) };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut found: Vec<_> = finder.find_overlapping_iter(text.as_str()).collect();
        found.retain(|it| {
            !self.stand_ins[it.pattern()].1
                || !(text[..it.start()].ends_with(is_word) || text[it.end()..].starts_with(is_word))
        });
        if found.is_empty() {
            return;
        }
        found.sort_by_key(|it| (it.start(), std::cmp::Reverse(it.end())));
        let (mut out, mut done) = (String::new(), 0);
        for it in found {
            // Secrets that overlap are hidden together.
            if it.start() >= done {
                out += &text[done..it.start()];
                out += self.stand_ins[it.pattern()].0;
            }
            done = done.max(it.end());
        }
        *text = out + &text[done..];
    }

    fn json(&self, json: &mut Json) {
        match json {
            Json::String(text) => self.text(text),
            Json::Number(number) => {
                let mut text = number.to_string();
                self.text(&mut text);
                if text.contains(HIDDEN) {
                    *json = HIDDEN.into();
                }
            }
            Json::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Json::Object(fields) => {
                for (mut key, mut value) in std::mem::take(fields) {
                    self.text(&mut key);
                    self.json(&mut value);
                    fields.insert(key, value);
                }
            }
            Json::Null | Json::Bool(_) => {}
        }
    }

    fn address(&self, address: &mut Address) {
        address.map_keys(|key| self.text(key));
    }

    fn differences(&self, differences: &mut [AttributeChange]) {
        for AttributeChange { path, before, after } in differences {
            self.text(path);
            self.json(before);
            self.json(after);
        }
    }

    fn notes(&self, notes: &mut [Note]) {
        notes.iter_mut().for_each(|note| self.keys_in(&mut note.text));
    }

    pub fn case(&self, case: &mut Case) {
        case.reason.iter_mut().chain(&mut case.warnings).for_each(|text| self.text(text));
        for step in &mut case.steps {
            step.does
                .iter_mut()
                .chain(step.configuration.values_mut())
                .for_each(|text| self.text(text));
            for check in step.judgements.iter_mut().flat_map(|judgement| &mut judgement.checks) {
                [&mut check.subject, &mut check.expected, &mut check.observed]
                    .into_iter()
                    .for_each(|text| self.text(text));
            }
            step.observation.iter_mut().for_each(|observation| self.observation(observation));
        }
    }

    fn observation(&self, observation: &mut Observation) {
        // The observation is taken apart, so that a new field cannot be forgotten here.
        let Observation {
            failed: _,
            diagnostics,
            changes,
            drift,
            calls,
            tainted,
            outputs,
            why,
            rescue,
        } = observation;
        why.iter_mut().for_each(|explained| self.explained(explained));
        if let Some(rescue) = rescue {
            let moved = rescue.moves.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]);
            moved.chain(&mut rescue.saves).for_each(|address| self.address(address));
        }
        for diagnostic in diagnostics {
            [&mut diagnostic.summary, &mut diagnostic.detail]
                .into_iter()
                .chain(&mut diagnostic.place)
                .for_each(|text| self.text(text));
            diagnostic.address.iter_mut().for_each(|address| self.address(address));
        }
        for change in changes.iter_mut().flatten() {
            [&mut change.replace_paths, &mut change.unknown, &mut change.null]
                .into_iter()
                .flatten()
                .for_each(|path| self.text(path));
            change
                .moved_from
                .iter_mut()
                .chain([&mut change.address])
                .for_each(|address| self.address(address));
            self.differences(&mut change.differences);
        }
        for drift in drift {
            self.address(&mut drift.address);
            self.differences(&mut drift.differences);
        }
        calls
            .iter_mut()
            .map(|call| &mut call.address)
            .chain(tainted)
            .for_each(|address| self.address(address));
        outputs.values_mut().for_each(|value| self.json(value));
    }
}

impl Redact for Redactor {
    /// Only what stands in `["..."]`, so that a short secret does not take a name out of an address.
    fn keys_in(&self, text: &mut String) {
        let mut pieces: Vec<_> = text.split("[\"").map(str::to_owned).collect();
        for piece in pieces.iter_mut().skip(1) {
            let rest = piece.split_off(piece.rfind("\"]").unwrap_or(piece.len()));
            self.text(piece);
            *piece += &rest;
        }
        *text = pieces.join("[\"");
    }

    fn hop(&self, hop: &mut Hop) {
        self.keys_in(&mut hop.address);
        // A path starts with a name of the provider's, and only then can have keys of the user's.
        for path in hop.attribute.iter_mut().chain(&mut hop.reads) {
            let is_named = hop.action.is_some();
            let mut keys = path.split_off(if is_named {
                path.find(['.', '[']).unwrap_or(path.len())
            } else {
                0
            });
            self.text(&mut keys);
            *path += &keys;
        }
        hop.values.iter_mut().flatten().for_each(|value| self.json(value));
        hop.origins.iter_mut().for_each(|origin| self.keys_in(origin));
        self.notes(&mut hop.notes);
    }

    fn explained(&self, explained: &mut Explained) {
        let Explained { address, action: _, deposed: _, notes, order, chains } = explained;
        self.address(address);
        self.notes(notes);
        for chain in chains.iter_mut().chain(order) {
            let mut hops: Vec<_> = chain.hops().into_iter().cloned().collect();
            hops.iter_mut().for_each(|hop| self.hop(hop));
            *chain = Chain::from_iter(hops);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn redacted(secrets: &[&str], text: &str) -> String {
        let mut text = text.to_owned();
        Redactor::new(&secrets.iter().map(|it| it.to_string()).collect(), Vec::new())
            .text(&mut text);
        text
    }

    #[test]
    fn a_short_secret_is_hidden_only_as_a_word() {
        assert_eq!(redacted(&["42"], "pin 42, port 8042"), "pin (sensitive), port 8042");
    }

    #[test]
    fn overlapping_secrets_leave_no_tail() {
        assert_eq!(redacted(&["abcdef", "defghi"], "<abcdefghi>"), "<(sensitive)>");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(16), ..Default::default() })]

        #[test]
        fn no_spelling_of_a_secret_survives(rest in r#"(\PC|["\\\n<]){2,12}"#, before in "[a-z ]*", after in "[a-z ]*") {
            let secret = format!("K9{rest}");
            for spelling in [secret.clone(), Json::from(secret.as_str()).to_string(), BASE64_STANDARD.encode(&secret)] {
                let once = redacted(&[&secret], &format!("{before}{spelling}{after}"));
                prop_assert!(!once.contains("K9") && !once.contains(&spelling) && once.contains(HIDDEN), "{once}");
                prop_assert_eq!(redacted(&[&secret], &once), once);
            }
        }
    }
}
