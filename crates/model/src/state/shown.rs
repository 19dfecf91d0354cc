//! A state as `show -json` prints it, alone or inside a plan.

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::StateError;
use crate::plan::with_masks;
use crate::{Address, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ShownState {
    format_version: Option<String>,
    values: ShownValues,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShownValues {
    root_module: ShownModule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShownModule {
    resources: Vec<ShownResource>,
    child_modules: Vec<ShownModule>,
}

#[derive(Deserialize)]
#[serde(from = "PrintedResource")]
pub struct ShownResource {
    pub address: Address,
    pub deposed: bool,
    pub tainted: bool,
    /// The attributes, with their sensitive parts marked.
    pub values: Value,
    /// The dependencies are left as text, because they list everything upstream and so can be most
    /// of a plan.
    depends_on: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct PrintedResource {
    address: Address,
    deposed_key: Option<String>,
    #[serde(default)]
    values: Value,
    #[serde(default)]
    sensitive_values: Json,
    #[serde(default)]
    tainted: bool,
    depends_on: Option<Box<RawValue>>,
}

impl From<PrintedResource> for ShownResource {
    fn from(printed: PrintedResource) -> Self {
        Self {
            values: with_masks(&printed.values, &Json::Null, &printed.sensitive_values),
            address: printed.address,
            deposed: printed.deposed_key.is_some(),
            tainted: printed.tainted,
            depends_on: printed.depends_on,
        }
    }
}

impl ShownResource {
    /// Returns the blocks that the object depended on when it was last applied.
    pub fn dependencies(&self) -> Vec<Address> {
        self.dependency_names().iter().filter_map(|address| address.parse().ok()).collect()
    }

    /// Returns the same as text, which is far cheaper.
    pub fn dependency_names(&self) -> Vec<&str> {
        self.depends_on
            .iter()
            .flat_map(|list| serde_json::from_str::<Vec<&str>>(list.get()))
            .flatten()
            .collect()
    }
}

impl ShownState {
    pub fn parse(text: &str) -> Result<Self, StateError> {
        let state: Self = serde_json::from_str(text)?;
        // An empty state has only its format, without which any object would pass for one.
        let missing = || <serde_json::Error as serde::de::Error>::missing_field("format_version");
        state.format_version.as_ref().ok_or_else(missing)?;
        Ok(state)
    }

    /// Returns managed instances and data sources, in every module.
    pub fn resources(&self) -> impl Iterator<Item = &ShownResource> {
        let mut pending = vec![&self.values.root_module];
        let modules = std::iter::from_fn(move || {
            let module = pending.pop()?;
            pending.extend(&module.child_modules);
            Some(module)
        });
        modules
            .flat_map(|module| &module.resources)
            .filter(|resource| !resource.address.is_ephemeral())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resources_in_modules_are_found_with_their_marks() {
        let state = ShownState::parse(
            r#"{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [
                {"address": "module.m.a.b", "values": {"k": "v"}, "sensitive_values": {"k": true}}
            ]}]}}}"#,
        );
        let state = state.unwrap();
        assert!(state.resources().next().unwrap().values.get("k").unwrap().is_sensitive());
        assert!(ShownState::parse("{}").is_err());
    }
}
