//! An object's values as a flat list, by which objects are looked up and compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use tfprobe_model::{PathStep, Value};

pub(super) type Path = Vec<PathStep>;

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Leaves {
    /// The known values, less null, `""`, `false` and 0, which providers store for what was not
    /// set.
    pub known: BTreeMap<Path, String>,
    pub unknown: BTreeSet<Path>,
    /// Whether some value is known and not null.
    pub has_values: bool,
}

/// Returns a JSON document in one standard spelling, since providers respell them. Other text is
/// returned as it is.
fn canonical(text: &str) -> String {
    let is_document = text.trim_start().starts_with(['{', '[']);
    match is_document.then(|| serde_json::from_str::<Json>(text)) {
        Some(Ok(mut document)) => {
            document.sort_all_objects();
            document.to_string()
        }
        _ => text.to_owned(),
    }
}

impl Leaves {
    pub fn of(value: &Value) -> Self {
        let mut leaves = Self::default();
        let mut pending = vec![(Path::new(), value)];
        while let Some((path, value)) = pending.pop() {
            if value.is_unknown() {
                leaves.unknown.insert(path);
            } else if value.is_collection() {
                pending.extend(
                    value.children().map(|(step, part)| ([&path[..], &[step]].concat(), part)),
                );
            } else if !value.is_null() {
                leaves.has_values = true;
                let text = value.as_str().map_or_else(|| value.to_string(), canonical);
                if !text.is_empty()
                    && (value.as_str().is_some() || !["false", "0"].contains(&&*text))
                {
                    leaves.known.insert(path, text);
                }
            }
        }
        leaves
    }

    /// Returns the unknown value that this path leads to or into.
    pub fn unknown_at(&self, path: &[PathStep]) -> Option<&Path> {
        (0..=path.len()).find_map(|length| self.unknown.get(&path[..length]))
    }

    /// Returns where these planned values are known to be other than the `old` ones.
    pub fn differences<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a Path> {
        let changed = self.known.iter().filter(|(path, text)| old.known.get(*path) != Some(text));
        let is_dropped =
            |path: &&Path| !self.known.contains_key(*path) && self.unknown_at(path).is_none();
        changed.map(|(path, _)| path).chain(old.known.keys().filter(is_dropped))
    }
}
