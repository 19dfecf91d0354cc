//! A state file that can be written again, whole or in part, without launching an engine.

use std::path::Path;

use serde_json::{Map, Value as Json};
use tfprobe_model::Address;

use crate::error::{Context, Result};

pub struct SavedState {
    /// The file's other fields, as the inside of a JSON object.
    rest: String,
    resources: Vec<(Option<Address>, String)>,
}

impl SavedState {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).cannot("read", path)?;
        let mut file: Map<String, Json> = serde_json::from_slice(&bytes).cannot("read", path)?;
        let resources = file.remove("resources").unwrap_or_default();
        let resources = resources.as_array().into_iter().flatten();
        Ok(Self {
            rest: file
                .iter()
                .map(|(key, value)| format!("{}:{value},", Json::from(key.as_str())))
                .collect(),
            resources: resources
                .map(|it| (super::state::block_of(it).ok(), it.to_string()))
                .collect(),
        })
    }

    pub(super) fn text(&self, keep: impl Fn(&Address) -> bool) -> String {
        let kept = self.resources.iter().filter(|(address, _)| address.as_ref().is_none_or(&keep));
        format!(
            "{{{}\"resources\":[{}]}}",
            self.rest,
            kept.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(",")
        )
    }
}
