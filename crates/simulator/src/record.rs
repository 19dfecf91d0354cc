//! What is remembered about one object. It travels in the object's private state, wrapped around
//! the provider's own, so it follows the object through moves and copies of the state.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use tfprobe_model::{AttributePath, PathStep, Value};

use crate::values::fingerprint;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The serial tells the object from every other, which its id may not.
    pub serial: String,
    /// How often the object had been written when the engine got this record.
    pub revision: u64,
    /// The release of the provider that last applied the object.
    pub release: String,
    /// Why the provider could not plan the object, if it could not.
    pub unplannable: Option<String>,
    /// The paths whose values the cloud would have chosen.
    invented: BTreeSet<String>,
    /// A digest of each argument that was set at that apply.
    arguments: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Wrapper {
    tfprobe_simulated: Record,
    provider: String,
}

fn argument_digest(value: &Value) -> Option<String> {
    (!value.is_blank()).then(|| fingerprint(value)[..8].to_owned())
}

impl Record {
    /// Splits an object's private state into the record and the provider's own bytes.
    pub fn from_private(private: &[u8]) -> (Self, Vec<u8>) {
        let unwrapped = serde_json::from_slice(private).ok().and_then(|wrapper: Wrapper| {
            Some((wrapper.tfprobe_simulated, BASE64_STANDARD.decode(wrapper.provider).ok()?))
        });
        unwrapped.unwrap_or_else(|| (Self::default(), private.to_vec()))
    }

    /// Returns the private state that holds this record and the provider's own bytes.
    pub fn to_private(&self, private: &[u8]) -> Vec<u8> {
        let wrapper =
            Wrapper { tfprobe_simulated: self.clone(), provider: BASE64_STANDARD.encode(private) };
        serde_json::to_vec(&wrapper).expect("it has only strings and a number")
    }

    pub fn add_invented(&mut self, path: &AttributePath) {
        self.invented.insert(path.to_string());
    }

    pub fn invented(&self) -> impl Iterator<Item = AttributePath> {
        self.invented.iter().filter_map(|path| path.parse().ok())
    }

    pub fn retain_invented(&mut self, keep: impl Fn(&[PathStep]) -> bool) {
        self.invented
            .retain(|path| path.parse().is_ok_and(|parsed: AttributePath| keep(&parsed.0)));
    }

    pub fn is_invented(&self, path: &[PathStep]) -> bool {
        self.invented.contains(&AttributePath(path.to_vec()).to_string())
    }

    /// Notes a digest of each argument that is set. `state` tells which arguments are write-only:
    /// those are null in it, and leave no digest.
    pub fn set_arguments(&mut self, config: &Value, state: &Value) {
        let stored = |name: &str| state.get(name).is_some_and(|value| !value.is_null());
        let arguments = config.entries().into_iter().flatten().filter(|(name, _)| stored(name));
        self.arguments = arguments
            .filter_map(|(name, value)| Some((name.clone(), argument_digest(value)?)))
            .collect();
    }

    /// Whether any argument is not what it was when the object got this state.
    pub fn differs_from(&self, config: &Value, state: &Value) -> bool {
        let mut now = Self::default();
        now.set_arguments(config, state);
        let is_new = |(name, value): (&String, &Value)| {
            !value.is_blank() && state.get(name).is_none_or(Value::is_null)
        };
        now.arguments != self.arguments || config.entries().into_iter().flatten().any(is_new)
    }

    /// Whether this argument is not what it was at the last apply.
    pub fn has_changed(&self, name: &str, config: &Value) -> bool {
        config.get(name).and_then(argument_digest).as_ref() != self.arguments.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_providers_private_state_comes_back_with_or_without_a_record() {
        let record = Record { serial: "1".to_owned(), ..Record::default() };
        let own = b"\xff\x00".to_vec();
        assert_eq!(Record::from_private(&record.to_private(&own)), (record, own.clone()));
        assert_eq!(Record::from_private(&own), (Record::default(), own));
    }

    #[test]
    fn a_blank_argument_is_as_good_as_none_and_a_write_only_one_leaves_no_digest() {
        let object = |json| Value::parse_json(json).unwrap();
        let mut record = Record::default();
        let config = object(r#"{"name": "a", "note": "", "password": "p"}"#);
        record.set_arguments(&config, &object(r#"{"name": "a", "note": "", "password": null}"#));
        assert_eq!(Vec::from_iter(record.arguments.keys()), ["name"]);

        let next = object(r#"{"name": "b", "note": null}"#);
        assert!(record.has_changed("name", &next) && !record.has_changed("name", &config));
        assert!(!record.has_changed("note", &next));
    }
}
