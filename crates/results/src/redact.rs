//! Keeps secrets and temporary paths out of results.
//!
//! Engines mark a sensitive value but not its copies, so each one that is met is then looked for
//! in all text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use serde_json::Value as Json;
use tfprobe_analysis::{Chain, Explained, Hop, Note, Redact};
use tfprobe_model::Address;

use crate::case::Case;
use crate::fault_trial::FaultTrial;
use crate::observation::{AttributeChange, Observation, SetAside, Unsure};
use crate::secrets::Secrets;

/// What results show in place of a secret.
pub use tfprobe_analysis::secrets::HIDDEN;

/// The words of a command line, without each value of `--var` that `is_withheld`.
pub fn without_var_values(
    mut words: Vec<String>,
    is_withheld: impl Fn(&str) -> bool,
) -> Vec<String> {
    for at in 1..words.len() {
        if words[at - 1] == "--var"
            && let Some((name, value)) = words[at].split_once('=')
            && is_withheld(value)
        {
            words[at] = format!("{name}={HIDDEN}");
        }
    }
    words
}

pub struct Redactor {
    finder: Option<AhoCorasick>,
    /// What stands for each pattern, and whether only a whole word counts.
    stand_ins: Vec<(&'static str, bool)>,
}

impl Redactor {
    pub fn new(secrets: &Secrets, places: Vec<(String, &'static str)>) -> Self {
        // The stand-in is a pattern too, so that a second pass leaves it whole.
        let hidden = secrets.patterns().into_iter().chain([(HIDDEN.to_owned(), false)]);
        let places = places.into_iter().filter(|(text, _)| !text.is_empty());
        let (patterns, stand_ins): (Vec<_>, _) = places
            .map(|(text, stand_in)| (text, (stand_in, false)))
            .chain(hidden.map(|(text, only_as_word)| (text, (HIDDEN, only_as_word))))
            .unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::Standard).build(patterns);
        Self { finder: finder.ok(), stand_ins }
    }

    fn matches(&self, finder: &AhoCorasick, text: &str) -> Vec<Match> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let counts = |found: &Match| {
            !self.stand_ins[found.pattern()].1
                || !(text[..found.start()].ends_with(is_word)
                    || text[found.end()..].starts_with(is_word))
        };
        finder.find_overlapping_iter(text).filter(counts).collect()
    }

    /// What [`Self::text`] would replace.
    pub fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let found = self.finder.iter().flat_map(|finder| self.matches(finder, text));
        found.map(|hit| hit.range()).collect()
    }

    pub fn finds_any(&self, text: &str) -> bool {
        self.finder.as_ref().is_none_or(|finder| !self.matches(finder, text).is_empty())
    }

    pub fn text(&self, text: &mut String) {
        // If there are too many secrets to search for, the only safe thing is to show nothing.
        let Some(finder) = &self.finder else { return HIDDEN.clone_into(text) };
        let mut found = self.matches(finder, text);
        if found.is_empty() {
            return;
        }
        found.sort_by_key(|hit| (hit.start(), std::cmp::Reverse(hit.end())));
        let (mut out, mut done) = (String::new(), 0);
        for hit in found {
            // Secrets that overlap are hidden together.
            if hit.start() >= done {
                out += &text[done..hit.start()];
                out += self.stand_ins[hit.pattern()].0;
            }
            done = done.max(hit.end());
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

    pub fn address(&self, address: &mut Address) {
        address.map_keys(|key| self.text(key));
    }

    fn differences(&self, differences: &mut [AttributeChange]) {
        for AttributeChange { path, before, after } in differences {
            self.text(path);
            self.json(before);
            self.json(after);
        }
    }

    /// A path starts with a name of the provider's, and only then can have keys of the user's.
    fn after_first_name(&self, path: &mut String) {
        let mut keys = path.split_off(path.find(['.', '[']).unwrap_or(path.len()));
        self.text(&mut keys);
        *path += &keys;
    }

    fn notes(&self, notes: &mut [Note]) {
        notes.iter_mut().for_each(|note| self.keys_in(&mut note.text));
    }

    pub fn case(&self, case: &mut Case) {
        case.reason.iter_mut().chain(&mut case.warnings).for_each(|text| self.text(text));
        self.keys_in(&mut case.rerun);
        for step in &mut case.steps {
            step.does
                .iter_mut()
                .chain(step.configuration.values_mut())
                .for_each(|text| self.text(text));
            for check in step.judgements.iter_mut().flat_map(|judgement| &mut judgement.checks) {
                [&mut check.subject, &mut check.expected, &mut check.observed]
                    .into_iter()
                    .chain(&mut check.details)
                    .for_each(|text| self.text(text));
            }
            step.observation.iter_mut().for_each(|observation| self.observation(observation));
            step.fault_trials.iter_mut().for_each(|trial| self.fault_trial(trial));
        }
    }

    fn fault_trial(&self, trial: &mut FaultTrial) {
        self.address(&mut trial.address);
        trial.findings.iter_mut().for_each(|finding| self.text(&mut finding.text));
    }

    pub fn observation(&self, observation: &mut Observation) {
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
            edits: _,
            unsure,
            set_aside,
        } = observation;
        for SetAside { address, reason } in set_aside {
            self.address(address);
            self.text(reason);
        }
        why.iter_mut().for_each(|explained| self.explained(explained));
        for Unsure { address, reason, follows, stays: _ } in unsure {
            follows.iter_mut().chain([address]).for_each(|address| self.address(address));
            self.text(reason);
        }
        if let Some(rescue) = rescue {
            let moved = rescue.moves.iter_mut().flat_map(|one| [&mut one.from, &mut one.to]);
            moved.chain(&mut rescue.saves).for_each(|address| self.address(address));
        }
        for diagnostic in diagnostics {
            [&mut diagnostic.summary, &mut diagnostic.detail]
                .into_iter()
                .chain(diagnostic.place.as_mut().map(|place| &mut place.file))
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
    /// Redacts only the keys in `["..."]`, so that a short secret does not take a name out of an
    /// address.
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
        for path in hop.attribute.iter_mut().chain(&mut hop.reads) {
            match hop.action {
                Some(_) => self.after_first_name(path),
                None => self.text(path),
            }
        }
        hop.values.iter_mut().flatten().for_each(|value| self.json(value));
        for edit in &mut hop.edits {
            // What stands beside a secret, or in its place on the other side, may be one too.
            if edit.old.iter().chain(&edit.new).any(|text| self.finds_any(text)) {
                (edit.old, edit.new) = (None, None);
            }
            self.keys_in(&mut edit.subject);
        }
        for part in hop.difference.iter_mut().flat_map(|it| &mut it.parts) {
            part.at.iter_mut().for_each(|at| self.text(at));
            part.old.iter_mut().chain(&mut part.new).for_each(|value| self.json(value));
        }
        hop.origins.iter_mut().chain(&mut hop.root_cause).for_each(|text| self.keys_in(text));
        self.notes(&mut hop.notes);
    }

    fn explained(&self, explained: &mut Explained) {
        let Explained {
            address,
            action: _,
            deposed: _,
            notes,
            forced_by,
            order,
            hazards,
            absent,
            chains,
        } = explained;
        forced_by.iter_mut().for_each(|path| self.after_first_name(path));
        self.address(address);
        self.notes(notes);
        absent
            .iter_mut()
            .flat_map(|absence| &mut absence.until)
            .for_each(|step| self.address(&mut step.address));
        for hazard in hazards.iter_mut() {
            self.address(&mut hazard.address);
            self.keys_in(&mut hazard.text);
            self.keys_in(&mut hazard.remedy);
        }
        for chain in
            chains.iter_mut().chain(order).chain(hazards.iter_mut().map(|hazard| &mut hazard.chain))
        {
            let mut hops: Vec<_> = chain.hops().into_iter().cloned().collect();
            hops.iter_mut().for_each(|hop| self.hop(hop));
            *chain = Chain::from_iter(hops);
        }
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn redacted(secrets: &[&str], text: &str) -> String {
        let mut text = text.to_owned();
        let mut met = Secrets::default();
        met.extend(secrets.iter().map(|it| it.to_string()));
        Redactor::new(&met, Vec::new()).text(&mut text);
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

    #[test]
    fn a_secret_is_found_in_the_base64_of_a_longer_text() {
        for user in ["a:", "ab:", "abc:"] {
            let header = BASE64_STANDARD.encode(format!("{user}correct-horse-battery!"));
            let shown = redacted(&["correct-horse-battery"], &header);
            assert!(shown.replace(HIDDEN, "").len() <= 12, "{shown}");
        }
    }

    #[test]
    fn a_line_of_a_secret_is_found_in_another_case_and_quoted() {
        let secret = "first \"horse\"\n  second \\ battery\n";
        for line in secret.lines().map(str::trim) {
            for written in [line.to_owned(), line.to_uppercase()] {
                let quoted = Json::from(written).to_string();
                assert_eq!(redacted(&[secret], &quoted), "\"(sensitive)\"");
            }
        }
        let trimmed = BASE64_STANDARD.encode("battery staple");
        assert_eq!(redacted(&["battery staple\n"], &trimmed), HIDDEN);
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
