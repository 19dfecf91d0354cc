//! A state file that can be written again, whole or in part, without launching an engine.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::{RawValue, to_raw_value};
use tfprobe_model::Address;
use tfprobe_model::state::{StateError, StateFile, StoredResource};
use tfprobe_system::error::{Context, Result};

type RawFields = BTreeMap<String, Box<RawValue>>;

/// The parts stay text, so that no number in them is rounded.
pub struct SavedState {
    other_fields: RawFields,
    resources: Vec<(Address, Box<RawValue>)>,
}

impl SavedState {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(&std::fs::read(path).cannot("read", path)?).cannot("read", path)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, StateError> {
        StateFile::parse(bytes)?;
        let mut other_fields: RawFields = serde_json::from_slice(bytes)?;
        let mut resources = Vec::new();
        if let Some(list) = other_fields.remove("resources") {
            for entry in serde_json::from_str::<Vec<Box<RawValue>>>(list.get())? {
                let address = serde_json::from_str::<StoredResource>(entry.get())?.address()?;
                resources.push((address, entry));
            }
        }
        Ok(Self { other_fields, resources })
    }

    /// Marks the current object of a managed instance as tainted. Returns whether there is one.
    pub(super) fn taint(&mut self, address: &Address) -> serde_json::Result<bool> {
        let block = address.clone().with_key(None);
        let found = self.resources.iter_mut().find(|(known, _)| *known == block);
        let Some((_, entry)) = found.filter(|_| block.is_managed()) else { return Ok(false) };
        let resource: StoredResource = serde_json::from_str(entry.get())?;
        let Some(position) = resource.position_of_current(address) else { return Ok(false) };

        let mut fields: RawFields = serde_json::from_str(entry.get())?;
        let mut instances: Vec<RawFields> = serde_json::from_str(fields["instances"].get())?;
        instances[position].insert("status".to_owned(), to_raw_value("tainted")?);
        fields.insert("instances".to_owned(), to_raw_value(&instances)?);
        *entry = to_raw_value(&fields)?;
        Ok(true)
    }

    pub(super) fn text(&self, keep: impl Fn(&Address) -> bool) -> serde_json::Result<String> {
        let kept = self.resources.iter().filter(|(address, _)| keep(address));
        let kept = to_raw_value(&Vec::from_iter(kept.map(|(_, entry)| entry)))?;
        let mut fields = self.other_fields.clone();
        fields.insert("resources".to_owned(), kept);
        serde_json::to_string(&fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chosen_resources_are_written_and_their_numbers_are_exact() {
        let resource = |name| {
            let instance = r#"{"attributes":{"n":100000000000000000001}}"#;
            format!(r#"{{"mode":"managed","type":"a","name":"{name}","instances":[{instance}]}}"#)
        };
        let state = |list: &str| format!(r#"{{"resources":[{list}],"version":4}}"#);
        let both = state(&[resource("kept"), resource("dropped")].join(","));
        let saved = SavedState::parse(both.as_bytes()).unwrap();
        assert_eq!(saved.text(|it| it.name() == "kept").unwrap(), state(&resource("kept")));
    }

    #[test]
    fn only_the_current_object_of_a_managed_instance_is_tainted() {
        let state = br#"{"version": 4, "resources": [
            {"mode": "data", "type": "a", "name": "b", "instances": [{}]},
            {"mode": "managed", "type": "a", "name": "b", "instances": [
              {"index_key": 0}, {"index_key": "0", "deposed": "1"}, {"index_key": "0"},
              {"index_key": 1, "deposed": "2"}]}]}"#;
        let mut saved = SavedState::parse(state).unwrap();
        let found = ["data.a.b", "a.b", "a.b[1]", "a.c", "a.b[\"0\"]"]
            .map(|address| saved.taint(&address.parse().unwrap()).unwrap());
        assert_eq!(found, [false, false, false, false, true]);
        let written = StateFile::parse(saved.text(|_| true).unwrap().as_bytes()).unwrap();
        let tainted = Vec::from_iter(written.instances.iter().map(|instance| instance.tainted));
        assert_eq!(tainted, [false, false, true, false]);
    }

    #[test]
    fn a_damaged_file_is_not_saved_as_an_empty_one() {
        for text in ["{}", r#"{"version": 4, "resources": 1}"#] {
            assert!(SavedState::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
