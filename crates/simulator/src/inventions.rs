//! The ledger of invented values, which recognises one by its text in an error or in a value that a
//! check compares. What an edit owes to them is found from the source instead, by `analysis`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Bound;

use tfprobe_model::{AttributePath, PathStep, Value};

use crate::mocks::block_name;
use crate::values::{keys, unquoted};

/// The length from which an invented text is recognised anywhere. A shorter one could as well have
/// been written by the user.
const DISTINCTIVE_LENGTH: usize = 8;
/// Invented numbers lie above this, and few numbers in a configuration do.
const DISTINCTIVE_NUMBER: i64 = 49_152;

/// A value that only the real service knows, and what was used in its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Invention {
    /// Whether the type is that of a data source.
    pub is_data_source: bool,
    /// The type of the object that has the value.
    pub type_name: String,
    /// The value's path in the object.
    pub path: AttributePath,
    /// The value that was invented.
    pub value: Value,
}

/// Writes the value's name, such as `data.aws_ami.id`.
impl fmt::Display for Invention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.is_data_source { "data." } else { "" };
        write!(f, "{mode}{}.{}", self.type_name, self.path)
    }
}

impl Invention {
    /// Names the value, and prints the block that supplies another.
    pub fn advice(&self) -> String {
        let written = literal(&self.value);
        let inner = self.path.0.iter().skip(1).rev().fold(written, |inner, step| match step {
            PathStep::Key(key) => format!("{{ {} = {inner} }}", object_key(key)),
            PathStep::Index(_) => format!("[{inner}]"),
        });
        format!(
            "The value of {self} is invented: {}. To supply a real one, put it in this block, in a \
             file that you give to --mock:\n\n{} \"{}\" {{\n  defaults = {{\n    {} = {inner}\n  }}\n}}",
            self.value,
            block_name(self.is_data_source),
            self.type_name,
            keys(&self.path.0).next().unwrap_or_default(),
        )
    }
}

/// Writes a value as a mock file has it.
fn literal(value: &Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}

/// Writes a key as an object in a mock file has it: in quotes, unless it is a plain name.
fn object_key(key: &str) -> String {
    let is_plain = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { key.to_owned() } else { literal(&key.into()) }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub invention: Invention,
    /// A piece of the text that nothing else has, and which outlives `split` and `replace`.
    pub marker: Option<String>,
    /// The seed of the object that has the value. It is empty for a value of the whole account.
    pub owner: String,
}

#[derive(Default)]
pub struct Ledger {
    /// The inventions that are recognised anywhere, by their text.
    distinctive: BTreeMap<String, Entry>,
    /// The text of each invention that has a marker, by that marker.
    marked: BTreeMap<String, String>,
    /// The inventions that anybody might write, such as `""`, `1` and `false`, by their text and
    /// then by where they were invented.
    plain: BTreeMap<String, BTreeMap<String, Entry>>,
    /// One value of each attribute of each type.
    examples: BTreeMap<(bool, String, String), Invention>,
}

impl Ledger {
    pub fn add(&mut self, entry: Entry) {
        let Invention { is_data_source, type_name, path, value } = &entry.invention;
        let attribute = keys(&path.0).next().unwrap_or_default().to_owned();
        let place = (*is_data_source, type_name.clone(), attribute);
        self.examples.entry(place).or_insert_with(|| entry.invention.clone());
        match distinctive_text(value) {
            Some(text) => {
                self.marked.extend(entry.marker.clone().map(|marker| (marker, text.clone())));
                self.distinctive.entry(text).or_insert(entry);
            }
            None => {
                let same = self.plain.entry(unquoted(value)).or_default();
                same.entry(entry.invention.to_string()).or_insert(entry);
            }
        }
    }

    pub fn add_all(&mut self, entries: Vec<Entry>) {
        entries.into_iter().for_each(|entry| self.add(entry));
    }

    pub fn example(&self, is_data_source: bool, type_name: &str, name: &str) -> Option<&Invention> {
        self.examples.get(&(is_data_source, type_name.to_owned(), name.to_owned()))
    }

    /// Returns the invented values that a text holds, whole or in part.
    pub fn found_in(&self, text: &str) -> Vec<&Entry> {
        let (mut whole, mut left, mut rest) = (Vec::new(), String::new(), text);
        while let Some(next) = rest.chars().next() {
            let found = longest_start(&self.distinctive, rest);
            whole.extend(found.map(|(_, entry)| entry));
            left.push(if found.is_some() { ' ' } else { next.to_ascii_lowercase() });
            rest = &rest[found.map_or(next.len_utf8(), |(known, _)| known.len())..];
        }
        let markers =
            left.char_indices().filter_map(|(at, _)| longest_start(&self.marked, &left[at..]));
        let mut seen = BTreeSet::new();
        let all =
            whole.into_iter().chain(markers.filter_map(|(_, text)| self.distinctive.get(text)));
        all.filter(|entry| seen.insert(entry.invention.value.to_string())).collect()
    }

    /// Returns the invention that an argument of this type probably got its value from.
    pub fn origin(&self, type_name: &str, path: &[PathStep], value: &Value) -> Option<&Entry> {
        let found = match value.as_str() {
            Some(text) => {
                self.found_in(text).into_iter().max_by_key(|entry| !entry.owner.is_empty())
            }
            None => distinctive_text(value).and_then(|text| self.distinctive.get(&text)),
        };
        found.or_else(|| self.plain_origin(type_name, path, value))
    }

    /// Finds the origin of a plain value. A value such as `""` is recognised only in an argument
    /// whose name resembles its own.
    fn plain_origin(&self, type_name: &str, path: &[PathStep], value: &Value) -> Option<&Entry> {
        let name = keys(path).next_back()?;
        let ends = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'))
        };
        self.plain.get(&unquoted(value))?.values().find(|entry| {
            let Invention { is_data_source, type_name: own_type, path, .. } = &entry.invention;
            let own = keys(&path.0).next_back().unwrap_or_default();
            match value.as_bool() {
                _ if !is_data_source && own_type == type_name => false,
                // A resource has dozens of flags, whose words are all over any configuration.
                Some(_) if !is_data_source => path.0.len() == 1 && own == name,
                _ => ends(name, own) || ends(own, name),
            }
        })
    }
}

/// Returns the longest key with which a text starts.
fn longest_start<'a, T>(
    all: &'a BTreeMap<String, T>,
    mut text: &str,
) -> Option<(&'a String, &'a T)> {
    loop {
        let found = all.range::<str, _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
        if text.starts_with(found.0) {
            return Some(found);
        }
        let mut pairs = text.char_indices().zip(found.0.chars());
        text = &text[..pairs.find(|((_, a), b)| a != b)?.0.0];
    }
}

fn distinctive_text(value: &Value) -> Option<String> {
    match value.as_str() {
        Some(text) => (text.len() >= DISTINCTIVE_LENGTH).then(|| text.to_owned()),
        None => {
            let number = value.as_number()?.to_i64()?;
            (number >= DISTINCTIVE_NUMBER).then(|| number.to_string())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(place: &str, owner: &str, value: impl Into<Value>, marker: Option<&str>) -> Entry {
        let is_data_source = place.starts_with("data.");
        let (type_name, path) = place.trim_start_matches("data.").split_once('.').unwrap();
        let (type_name, path) = (type_name.to_owned(), path.parse().unwrap());
        Entry {
            invention: Invention { is_data_source, type_name, path, value: value.into() },
            marker: marker.map(str::to_owned),
            owner: owner.to_owned(),
        }
    }

    fn ledger() -> Ledger {
        let mut ledger = Ledger::default();
        for entry in [
            entry("vpc.id", "1", "vpc-11111111", Some("11111111")),
            entry("vpc.id", "2", "vpc-22222222", Some("22222222")),
            entry("cluster.oidc[0].issuer", "3", "https://oidc/3333333a", Some("3333333a")),
            entry("data.ami.id", "4", "ami-44444444", Some("44444444")),
            entry("data.ami.id", "5", "ami-55555555", Some("55555555")),
            entry("data.zones.names[0]", "6", "eu-west-1a", None),
            entry("data.zones.names[1]", "6", "eu-west-1b", None),
            entry("data.caller.account_id", "", "777777777777", None),
            entry("db.kms_key_id", "8", "", None),
            entry("db.port", "8", 50_000_i64, None),
        ] {
            ledger.add(entry);
        }
        ledger
    }

    #[test]
    fn an_invention_is_recognised_whole_or_by_its_marker() {
        let ledger = ledger();
        for (text, expected) in [
            ("one", ""),
            ("in vpc-11111111, eu-west-1b", "vpc.id data.zones.names[1]"),
            ("oidc/3333333A:sub", "cluster.oidc[0].issuer"),
        ] {
            let found = ledger.found_in(text).into_iter().map(|entry| entry.invention.to_string());
            assert_eq!(Vec::from_iter(found).join(" "), expected);
        }
    }

    #[test]
    fn a_plain_value_is_recognised_by_the_name_of_its_argument() {
        let ledger = ledger();
        let is_known = |type_name, name: &str, value: Value| {
            ledger.origin(type_name, &[PathStep::Key(name.into())], &value).is_some()
        };
        assert!(is_known("replica", "source_kms_key_id", "".into()));
        assert!(!is_known("replica", "description", "".into()));
        assert!(is_known("rule", "from", 50_000_i64.into()));
        assert!(!is_known("rule", "from", 80_i64.into()));
    }

    #[test]
    fn advice_has_the_block_to_add() {
        let advice = entry("data.cluster.identity[0].issuer", "1", "x", None).invention.advice();
        let block =
            "mock_data \"cluster\" {\n  defaults = {\n    identity = [{ issuer = \"x\" }]\n";
        assert!(advice.contains("data.cluster.identity[0].issuer") && advice.contains(block));
    }

    #[test]
    fn advice_quotes_a_key_that_is_no_name() {
        let place = r#"data.subnet.tags["kubernetes.io/role"]"#;
        let advice = entry(place, "1", "x", None).invention.advice();
        assert!(advice.contains(r#"tags = { "kubernetes.io/role" = "x" }"#), "{advice}");
    }
}
