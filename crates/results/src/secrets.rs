//! The secrets that have been met, and the ways in which each may be written.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use tfprobe_analysis::secrets::{Relation, SecretStore};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Value, ValueKind};
use tfprobe_system::files::single_spaced;
use unicode_normalization::UnicodeNormalization;

use crate::case::value_label;
use crate::public_text::{PublicText, SHORTEST_TELLING};

/// The last words of the names of variables that hold a credential, whether they are marked or not.
const CREDENTIAL_ENDINGS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "secret_key",
    "access_key",
    "private_key",
    "api_key",
];

/// Anything shorter is hidden only as a whole word, or `1` would be cut out of every number.
const SHORTEST_IN_A_WORD: usize = 4;
/// A shorter key, such as `a`, tells nothing and is a word in many messages.
const SHORTEST_KEY: usize = 3;
/// Anything shorter could be part of some other text by chance.
const SHORTEST_DISTINCTIVE: usize = 8;
/// JSON may stand in a key, the key in a path, and the path in a quoted message.
const MAX_QUOTINGS: usize = 3;

#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// The keys of secret maps, and what secrets are computed from. Many of these are ordinary
    /// words, so one that is also among the names is shown.
    words: BTreeSet<String>,
    /// The names of blocks, arguments and attributes.
    names: BTreeSet<String>,
    /// What comes from a flag, the environment, or a file that git does not track or ignores. Such
    /// a value is hidden unless the public text has it too.
    private: BTreeSet<String>,
    pub public: PublicText,
}

impl Extend<String> for Secrets {
    fn extend<T: IntoIterator<Item = String>>(&mut self, values: T) {
        self.values.extend(values);
    }
}

impl SecretStore for Secrets {
    fn note(&mut self, value: &Value, relation: Relation) {
        match relation {
            Relation::Same => self.add_value(value),
            Relation::Ingredient => self.add_ingredient(value),
            Relation::Credential => self.add_credential(value),
            Relation::Private => self.add_private(value),
            Relation::Unknown => {}
        }
    }

    fn note_names(&mut self, names: &BTreeSet<String>) {
        self.names.extend(names.iter().cloned());
    }
}

impl Secrets {
    pub fn add(&mut self, other: Self) {
        self.values.extend(other.values);
        self.words.extend(other.words);
        self.names.extend(other.names);
        self.private.extend(other.private);
        self.public.add_all(other.public);
    }

    /// The secrets that stay hidden even where the plan or the source shows them.
    pub fn without_private(&self) -> Self {
        Self { private: BTreeSet::new(), ..self.clone() }
    }

    /// Adds each string, number and key in a value that only the plan or the source may reveal.
    pub fn add_private(&mut self, value: &Value) {
        let (scalars, keys) = scalars_and_keys(value);
        self.private.extend(
            scalars.into_iter().chain(keys).filter(|text| text.trim().len() >= SHORTEST_TELLING),
        );
    }

    pub fn add_private_variable(&mut self, name: &str, value: &Value) {
        let name = name.to_lowercase().replace('-', "_");
        if CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            self.add_credential(value);
        } else {
            self.add_private(value);
        }
    }

    /// A short credential is a placeholder such as `test`, which may well be a name in the plan too.
    /// It is only private, and any other is a secret.
    fn add_credential(&mut self, value: &Value) {
        self.add_private(value);
        let (scalars, _) = scalars_and_keys(value);
        self.values.extend(scalars.into_iter().filter(|text| text.len() >= SHORTEST_DISTINCTIVE));
    }

    pub fn add_public_value(&mut self, value: &Value) {
        let (scalars, keys) = scalars_and_keys(value);
        self.public.add(&[scalars, keys].concat().join("\n"));
    }

    /// Adds each string, number and key in a secret value.
    pub fn add_value(&mut self, value: &Value) {
        let (scalars, keys) = scalars_and_keys(value);
        self.values.extend(scalars);
        self.words.extend(keys.into_iter().filter(|key| key.len() >= SHORTEST_KEY));
    }

    /// Adds a value that a secret is computed from, less separators and other short pieces.
    pub fn add_ingredient(&mut self, value: &Value) {
        let (scalars, keys) = scalars_and_keys(value);
        let is_telling = |text: &String| {
            text.trim().len() >= SHORTEST_IN_A_WORD && text.contains(char::is_alphanumeric)
        };
        self.words.extend(scalars.into_iter().chain(keys).filter(is_telling));
    }

    /// Adds what the plan marks as sensitive.
    pub fn add_plan(&mut self, plan: &Plan) {
        plan.secrets().iter().for_each(|value| self.add_value(value));
        if self.words.is_empty() {
            return;
        }
        // A resource's attributes, and those of its nested blocks, are named by its provider.
        for entry in &plan.resource_changes {
            let has_blocks = entry.address.type_name() != "terraform_data";
            let mut pending = vec![&entry.change.before, &entry.change.after];
            while let Some(object) = pending.pop() {
                for (name, value) in object.entries().into_iter().flatten() {
                    self.names.insert(name.clone());
                    let blocks = value.items().filter(|_| has_blocks && !value.is_sensitive());
                    pending
                        .extend(blocks.into_iter().flatten().filter(|block| !block.is_sensitive()));
                }
            }
        }
    }

    /// Each text to hide, and whether it counts only as a whole word.
    pub(super) fn patterns(&self) -> BTreeMap<String, bool> {
        let words = self.words.difference(&self.names).map(|word| (word, SHORTEST_DISTINCTIVE));
        let values = self.values.iter().map(|value| (value, SHORTEST_IN_A_WORD));
        let mut patterns = self.private_patterns();
        for (secret, shortest) in words.chain(values) {
            let written = spellings(secret).into_iter().filter(|text| !text.trim().is_empty());
            patterns.extend(written.map(|text| (text.clone(), text.len() < shortest)));
        }
        patterns
    }

    /// The engine may print a private value in one spelling, such as base64, and not in another.
    fn private_patterns(&self) -> BTreeMap<String, bool> {
        let private = Vec::from_iter(self.private.difference(&self.names).map(String::as_str));
        let shown = self.public.occurring(&private);
        let hidden = private.iter().filter(|value| !shown.contains(*value));
        let written = BTreeSet::from_iter(hidden.flat_map(|value| spellings(value)));
        let written = Vec::from_iter(
            written.iter().map(String::as_str).filter(|text| !text.trim().is_empty()),
        );
        let shown = self.public.occurring(&written);
        let hidden = written.iter().filter(|text| !shown.contains(*text));
        hidden.map(|text| ((*text).to_owned(), text.len() < SHORTEST_DISTINCTIVE)).collect()
    }
}

fn scalars_and_keys(value: &Value) -> (Vec<String>, Vec<String>) {
    let (mut scalars, mut keys, mut pending) = (Vec::new(), Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value.kind() {
            ValueKind::String(text) => scalars.push(text.to_string()),
            // A long fraction is exact in messages, and rounded in stored JSON.
            ValueKind::Number(number) => {
                scalars.extend([number.to_string(), value_label(&value.to_json())]);
            }
            _ => {
                keys.extend(
                    value.entries().into_iter().flat_map(|entries| entries.keys().cloned()),
                );
                pending.extend(value.children().map(|(_, part)| part));
            }
        }
    }
    (scalars, keys)
}

/// Each form of the secret, in either case, quoted or not, and the secret in common encodings.
fn spellings(secret: &str) -> BTreeSet<String> {
    let is_distinctive = |text: &&str| text.len() >= SHORTEST_DISTINCTIVE;
    let wholes = BTreeSet::from([secret, secret.trim()]);
    let lines = secret.lines().map(str::trim).filter(is_distinctive);
    let mut all = BTreeSet::from_iter(wholes.iter().copied().chain(lines).map(str::to_owned));
    // Engines compose accented letters, and the source that the secret came from may not.
    all.extend([secret.nfd().collect(), single_spaced(secret)]);
    let long = all.iter().map(String::as_str).filter(is_distinctive);
    all.extend(Vec::from_iter(long.flat_map(|text| [text.to_uppercase(), text.to_lowercase()])));
    for _ in 0..MAX_QUOTINGS {
        all.extend(Vec::from_iter(all.iter().flat_map(|text| escaped(text))));
    }
    for whole in wholes {
        all.extend((whole.len() >= SHORTEST_IN_A_WORD).then(|| BASE64_STANDARD.encode(whole)));
        if is_distinctive(&whole) {
            all.insert(url_encoded(whole));
            // Inside a longer text, base64 spells it in one of three ways, by where its groups start.
            for rest in (0..3).map(|skipped| &whole.as_bytes()[skipped..]) {
                all.insert(BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]));
            }
        }
    }
    all
}

/// The text between quotes: in JSON, in JSON as Go writes it, and in HCL.
fn escaped(text: &str) -> [String; 3] {
    let quoted = Json::from(text).to_string();
    let json = &quoted[1..quoted.len() - 1];
    [
        json.to_owned(),
        json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"),
        json.replace("${", "$${").replace("%{", "%%{"),
    ]
}

/// Encodes the text as the function `urlencode` does.
fn url_encoded(text: &str) -> String {
    let written = |byte: u8| match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(written).collect()
}
