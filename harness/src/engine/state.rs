//! The state: read from its file, which costs no launch, or through `show -json`, which alone can
//! tell a dynamic value's wrapper from a map with the same keys.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use tfprobe_model::{Address, Key};

use super::values::{hide, marked_values};
use crate::error::{Context, Error, Result, bail};

#[derive(Clone, Default)]
pub struct State {
    /// Managed instances, deposed ones included.
    pub instances: Vec<Instance>,
    /// Each root output, and whether it is sensitive.
    pub outputs: BTreeMap<String, (Json, bool)>,
    /// What each data source gave, as stored.
    pub(super) reads: BTreeMap<Address, Json>,
}

#[derive(Clone)]
pub struct Instance {
    pub address: Address,
    pub tainted: bool,
    pub deposed: bool,
    pub dependencies: Vec<Address>,
    attributes: Json,
}

impl Instance {
    pub fn id(&self) -> Option<&str> {
        self.attributes["id"].as_str()
    }

    /// What tells this object from any other, whichever address it has.
    pub fn identity(&self) -> Option<(String, String)> {
        let id = self.attributes["uid"].as_str().or(self.id())?;
        Some((self.address.type_name().to_owned(), id.to_owned()))
    }

    /// The namespace of an object of hashicorp/kubernetes or a release of hashicorp/helm.
    pub fn namespace(&self) -> Option<&str> {
        let places = ["/metadata/0/namespace", "/manifest/value/metadata/namespace", "/namespace"];
        places.iter().find_map(|place| self.attributes.pointer(place)?.as_str())
    }

    /// Whether the attributes are the ones that `show -json` printed as `shown`.
    pub fn has_values(&self, shown: &Json) -> bool {
        fn same(shown: &Json, stored: &Json) -> bool {
            let same_fields = |(a, b): (&serde_json::Map<_, _>, &serde_json::Map<_, _>)| {
                a.len() == b.len() && a.iter().all(|(key, value)| same(value, &stored[key]))
            };
            shown == stored
                || shown.as_object().zip(stored.as_object()).is_some_and(same_fields)
                || stored
                    .get("type")
                    .and(stored.get("value"))
                    .is_some_and(|inner| same(shown, inner))
        }
        same(shown, &self.attributes)
    }
}

/// The address of an entry in a state file's `resources`.
pub(super) fn block_of(resource: &Json) -> Result<Address> {
    let data = (resource["mode"] == "data").then_some("data");
    let parts =
        [resource["module"].as_str(), data, resource["type"].as_str(), resource["name"].as_str()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(".").parse().map_err(Error::new)
}

impl State {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            other => other.cannot("read", path)?,
        };
        // An engine creates the file when it takes the lock, and may never fill it.
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        Self::parse(&bytes)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let file: Json =
            serde_json::from_slice(bytes).context("the engine left a broken state file")?;
        if file["version"] != 4 {
            bail!("the state file has the unknown format {}", file["version"]);
        }
        let list = |json: &Json| json.as_array().cloned().unwrap_or_default();
        let mut state = Self::default();
        for resource in list(&file["resources"]).iter().filter(|it| it["mode"] != "ephemeral") {
            let block = block_of(resource)?;
            for mut stored in list(&resource["instances"]) {
                let key = &stored["index_key"];
                let key = key
                    .as_u64()
                    .map(Key::Index)
                    .or(key.as_str().map(|name| Key::Name(name.to_owned())));
                let address = block.clone().with_key(key);
                if !address.is_managed() {
                    state.reads.insert(address, stored["attributes"].clone());
                    continue;
                }
                state.instances.push(Instance {
                    address,
                    tainted: stored["status"] == "tainted",
                    deposed: stored["deposed"].is_string(),
                    dependencies: list(&stored["dependencies"])
                        .iter()
                        .filter_map(|it| it.as_str()?.parse().ok())
                        .collect(),
                    attributes: stored.get_mut("attributes").map(Json::take).unwrap_or_default(),
                });
            }
        }
        for (name, output) in file["outputs"].as_object().into_iter().flatten() {
            state
                .outputs
                .insert(name.clone(), (output["value"].clone(), output["sensitive"] == true));
        }
        Ok(state)
    }

    /// Each address's object, leaving out deposed ones.
    pub fn current(&self) -> BTreeMap<&Address, &Instance> {
        self.instances.iter().filter(|it| !it.deposed).map(|it| (&it.address, it)).collect()
    }

    pub fn shown_outputs(&self) -> BTreeMap<String, Json> {
        self.outputs
            .iter()
            .map(|(name, (value, secret))| (name.clone(), hide(value, &Json::Bool(*secret))))
            .collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ShownState {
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
pub struct ShownResource {
    pub address: Address,
    pub deposed_key: Option<String>,
    #[serde(default)]
    pub values: Json,
    #[serde(default)]
    pub sensitive_values: Json,
    #[serde(default)]
    pub tainted: bool,
    /// Left as text, because it lists everything upstream and so can be most of the plan.
    depends_on: Option<Box<RawValue>>,
}

impl ShownResource {
    pub fn dependencies(&self) -> Vec<String> {
        self.depends_on
            .iter()
            .flat_map(|list| serde_json::from_str::<Vec<String>>(list.get()))
            .flatten()
            .collect()
    }
}

impl ShownState {
    pub fn resources(&self) -> impl Iterator<Item = &ShownResource> {
        let mut pending = vec![&self.values.root_module];
        let modules = std::iter::from_fn(move || {
            let module = pending.pop()?;
            pending.extend(&module.child_modules);
            Some(module)
        });
        modules.flat_map(|module| &module.resources).filter(|it| !it.address.is_ephemeral())
    }
}

#[derive(Default)]
pub struct StateValues {
    pub instances: BTreeMap<Address, Json>,
    pub secrets: Vec<Json>,
}

impl StateValues {
    pub fn parse(text: &str) -> Result<Self> {
        /// An empty state has only its format, without which any object would pass for one.
        #[derive(Deserialize)]
        struct Printed {
            #[serde(rename = "format_version")]
            _format_version: String,
            #[serde(default)]
            values: ShownValues,
        }
        serde_json::from_str(text)
            .map(|Printed { values, .. }| ShownState { values }.into())
            .context("the engine's `show` did not print a state")
    }
}

impl From<ShownState> for StateValues {
    fn from(shown: ShownState) -> Self {
        let mut state = Self::default();
        let mut modules = vec![shown.values.root_module];
        while let Some(module) = modules.pop() {
            for resource in module.resources {
                state.secrets.extend(marked_values(&resource.values, &resource.sensitive_values));
                if resource.deposed_key.is_none() && !resource.address.is_ephemeral() {
                    state.instances.insert(resource.address, resource.values);
                }
            }
            modules.extend(module.child_modules);
        }
        state
    }
}
