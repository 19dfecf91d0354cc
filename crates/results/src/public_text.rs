//! The text that anybody who reviews a change can read anyway: the source that git does not
//! ignore, and what the engine prints of a plan.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use tfprobe_model::plan::{Change, Plan};
use tfprobe_model::{Action, Key, Value};

use crate::case::value_label;

/// The engines print these attributes of a changing object even if they stay the same.
const IDENTIFYING: [&str; 3] = ["id", "name", "tags"];

/// A shorter piece of text, such as a small number, gives nothing away.
pub(super) const SHORTEST_TELLING: usize = 4;

/// Trying each cut of a word takes time in the square of its length.
const LONGEST_JOINED: usize = 120;

#[derive(Clone, Default)]
pub struct PublicText(BTreeSet<Arc<str>>);

impl PublicText {
    pub fn add(&mut self, text: &str) {
        self.0.insert(text.into());
    }

    pub fn add_all(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Adds the keys in the plan's addresses, which name its objects.
    pub fn add_keys(&mut self, plan: &Plan) {
        let entries = plan.resource_changes.iter();
        let addresses =
            entries.flat_map(|entry| entry.previous_address.iter().chain([&entry.address]));
        let names = addresses.flat_map(|address| address.keys()).filter_map(|key| match key {
            Key::Name(name) => Some(name.as_str()),
            _ => None,
        });
        self.add(&Vec::from_iter(names).join("\n"));
    }

    /// Adds what the engine prints of the plan. That is nothing of a data source which was read
    /// while planning, and no attribute that stays the same.
    pub fn add_plan(&mut self, plan: &Plan) {
        self.add_keys(plan);
        let mut printed = String::new();
        for entry in plan.resource_changes.iter().chain(&plan.resource_drift) {
            let Change { action, before, after, is_import, .. } = &entry.change;
            if *is_import {
                write_differences([Value::MISSING, after], &mut printed);
            }
            if *action != Action::NoOp && (entry.address.is_managed() || *action == Action::Read) {
                write_differences([before, after], &mut printed);
                for name in IDENTIFYING.iter().filter(|_| !before.is_sensitive()) {
                    write_differences(
                        [before.get(name).unwrap_or(Value::MISSING), Value::MISSING],
                        &mut printed,
                    );
                }
            }
        }
        for change in plan.output_changes.values() {
            write_differences([&change.before, &change.after], &mut printed);
        }
        self.add(&printed);
    }

    /// Returns the texts that occur somewhere in the public text.
    pub(super) fn occurring<'a>(&self, texts: &[&'a str]) -> HashSet<&'a str> {
        let Some(finder) = AhoCorasick::new(texts).ok().filter(|_| !texts.is_empty()) else {
            return HashSet::new();
        };
        let matches = self.0.iter().flat_map(|piece| finder.find_overlapping_iter(&**piece));
        matches.map(|found| texts[found.pattern()]).collect()
    }

    pub fn vocabulary(&self) -> Vocabulary<'_> {
        let whole = self.0.iter().flat_map(|piece| words(piece));
        // A reference such as `data.a.b.result.key` makes each of its names public.
        Vocabulary(whole.flat_map(|word| word.split('.').chain([word])).collect())
    }
}

/// Every word of the public text.
pub struct Vocabulary<'a>(HashSet<&'a str>);

impl Vocabulary<'_> {
    /// Whether the text could have been put together from public text alone.
    pub fn covers(&self, text: &str) -> bool {
        // A template may join two words into one, as `${var.name}-web` does.
        let is_joined = |word: &str| {
            word.char_indices()
                .any(|(at, _)| self.0.contains(&word[..at]) && self.0.contains(&word[at..]))
        };
        let mut telling = words(text).filter(|word| word.len() >= SHORTEST_TELLING);
        telling.all(|word| self.0.contains(word) || word.len() <= LONGEST_JOINED && is_joined(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "=:,;\"'(){}[]<>/\\$@&|".contains(c))
        .filter(|word| !word.is_empty())
}

/// Writes a line for each key and plain value in which the two values differ.
fn write_differences([before, after]: [&Value; 2], printed: &mut String) {
    if before.is_sensitive() || after.is_sensitive() || before.has_same_content(after) {
        return;
    }
    for side in [before, after] {
        if side.depth() == 0 && !side.is_null() && !side.is_unknown() {
            *printed += &(value_label(&side.to_json()) + "\n");
        }
        // The engines print a string that holds JSON as the value that it stands for.
        let json = side.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
        if let Some(Ok(document)) = json.map(Value::parse_json) {
            write_differences([&document, Value::MISSING], printed);
        }
    }
    let steps =
        BTreeSet::from_iter(before.children().chain(after.children()).map(|(step, _)| step));
    for step in steps {
        let parts = [before, after].map(|side| side.child(&step).unwrap_or(Value::MISSING));
        if let tfprobe_model::PathStep::Key(key) = &step
            && !parts[0].has_same_content(parts[1])
        {
            *printed += &format!("{key}\n");
        }
        write_differences(parts, printed);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plan_shows_what_changes_and_what_identifies_an_object() {
        let change = |actions, before, after| json!({ "actions": actions, "before": before, "after": after, "after_sensitive": { "pw": true } });
        let plan = json!({
            "format_version": "1.2", "planned_values": {},
            "resource_changes": [
                { "address": "t.a[\"the-key\"]", "change": change(
                    ["update"],
                    json!({ "id": "the-id", "size": "was-small", "zone": "stays", "pw": "old-pw" }),
                    json!({ "id": "the-id", "size": "is-large", "zone": "stays", "pw": "new-pw" }),
                ) },
                { "address": "t.b", "change": change(["no-op"], json!({ "id": "idle" }), json!({ "id": "idle" })) },
            ],
        });
        let mut public = PublicText::default();
        public.add_plan(&Plan::parse(&plan.to_string()).unwrap());
        let shown = ["the-key", "the-id", "was-small", "is-large"];
        let all = [&shown[..], &["stays", "old-pw", "new-pw", "idle"]].concat();
        assert_eq!(public.occurring(&all), HashSet::from(shown));
    }

    #[test]
    fn a_text_is_covered_if_each_of_its_words_is_public() {
        let mut public = PublicText::default();
        public.add("name = \"shop\"\nuser_data = \"HOST=${var.name}-web\"");
        let vocabulary = public.vocabulary();
        assert!(vocabulary.covers("HOST=shop-web") && vocabulary.covers("HOST=7"));
        assert!(!vocabulary.covers("HOST=hunter2") && !vocabulary.covers("HOST=a1-b2-c3"));
        assert!(!vocabulary.covers("name-shop-HOST"), "a passphrase may be made of common words");
    }
}
