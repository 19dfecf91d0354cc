//! The state file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::StateError;
use crate::{Address, Key, Marks, ProviderSource, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct StateFile {
    /// Managed instances, deposed ones included.
    pub instances: Vec<StoredInstance>,
    /// Instances of data sources.
    pub reads: Vec<StoredInstance>,
    /// The root outputs that are not null. A sensitive one is marked.
    pub outputs: BTreeMap<String, Value>,
    /// The types of the outputs, which the values do not have: each list or set in a value is a
    /// tuple.
    pub output_types: BTreeMap<String, Type>,
}

#[derive(Clone, Debug)]
pub struct StoredInstance {
    pub address: Address,
    pub provider: Option<ProviderSource>,
    pub tainted: bool,
    pub deposed: bool,
    pub create_before_destroy: bool,
    pub dependencies: Vec<Address>,
    /// The stored attributes. The value of a dynamic attribute is wrapped in an object, beside its
    /// type.
    pub attributes: Value,
    /// The resource identity, which is null unless both the provider and the engine have such a thing.
    pub identity: Value,
}

/// An entry of the file's `resources`.
#[derive(Deserialize)]
pub struct StoredResource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: Option<String>,
    #[serde(default)]
    instances: Vec<InstanceEntry>,
}

#[derive(Deserialize)]
struct InstanceEntry {
    #[serde(default)]
    index_key: Value,
    /// OpenTofu names the provider here if its configuration has `for_each`.
    provider: Option<String>,
    status: Option<String>,
    deposed: Option<String>,
    #[serde(default)]
    create_before_destroy: bool,
    #[serde(default)]
    dependencies: Vec<Address>,
    #[serde(default)]
    attributes: Value,
    #[serde(default)]
    identity: Value,
}

#[derive(Deserialize)]
struct OutputEntry {
    value: Value,
    #[serde(default)]
    sensitive: bool,
    #[serde(default, rename = "type")]
    ty: serde_json::Value,
}

#[derive(Deserialize)]
struct Document {
    version: u64,
    #[serde(default)]
    resources: Vec<StoredResource>,
    #[serde(default)]
    outputs: BTreeMap<String, OutputEntry>,
}

impl StoredResource {
    /// Returns the resource's address, without the key of an instance.
    pub fn address(&self) -> Result<Address, StateError> {
        let mode = Some(&self.mode).filter(|mode| *mode != "managed");
        let parts = [self.module.as_ref(), mode, Some(&self.type_name), Some(&self.name)];
        let parts: Vec<_> = parts.into_iter().flatten().map(String::as_str).collect();
        parts.join(".").parse().map_err(StateError::BadAddress)
    }

    /// Returns where this instance's object, and no deposed one, stands among the entry's `instances`.
    pub fn position_of_current(&self, address: &Address) -> Option<usize> {
        let is_meant = |entry: &InstanceEntry| address.clone().with_key(entry.key()) == *address;
        self.instances.iter().position(|entry| entry.deposed.is_none() && is_meant(entry))
    }
}

impl InstanceEntry {
    fn key(&self) -> Option<Key> {
        let index = self.index_key.as_number().and_then(|number| number.to_usize());
        let name = self.index_key.as_str().map(|name| Key::Name(name.to_owned()));
        index.map(|index| Key::Index(index as u64)).or(name)
    }
}

impl StateFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, StateError> {
        let document: Document = serde_json::from_slice(bytes)?;
        if document.version != 4 {
            return Err(StateError::UnknownFormat(document.version));
        }
        let mut state = Self::default();
        for resource in document.resources {
            let block = resource.address()?;
            let list = if block.is_managed() { &mut state.instances } else { &mut state.reads };
            if block.is_ephemeral() {
                continue;
            }
            for entry in resource.instances {
                let provider = entry.provider.as_ref().or(resource.provider.as_ref());
                list.push(StoredInstance {
                    address: block.clone().with_key(entry.key()),
                    provider: provider.and_then(|name| ProviderSource::of_configuration(name)),
                    tainted: entry.status.as_deref() == Some("tainted"),
                    deposed: entry.deposed.is_some(),
                    create_before_destroy: entry.create_before_destroy,
                    dependencies: entry.dependencies,
                    attributes: entry.attributes,
                    identity: entry.identity,
                });
            }
        }
        for (name, OutputEntry { value, sensitive, ty }) in document.outputs {
            let marks = if sensitive { Marks::SENSITIVE } else { Marks::NONE };
            state.output_types.extend(Type::from_json(&ty).map(|ty| (name.clone(), ty)));
            state.outputs.insert(name, value.marked(marks));
        }
        Ok(state)
    }

    /// Returns each address's object, leaving out deposed ones.
    pub fn current(&self) -> BTreeMap<&Address, &StoredInstance> {
        self.instances
            .iter()
            .filter(|instance| !instance.deposed)
            .map(|instance| (&instance.address, instance))
            .collect()
    }
}

impl StoredInstance {
    pub fn id(&self) -> Option<&str> {
        self.attributes.get("id")?.as_str()
    }

    /// Returns the attributes as `show -json` would print them. `shown` is what it printed for this
    /// object at some time: that tells a wrapper from a map with the same keys, and has the marks.
    pub fn attributes_shaped_like(&self, shown: &Value) -> Value {
        shaped_like(&self.attributes, shown)
    }
}

fn shaped_like(stored: &Value, shown: &Value) -> Value {
    let wrapped = |value: &Value| {
        let entries = value.entries().filter(|all| all.len() == 2 && all.contains_key("type"))?;
        entries.get("value").cloned()
    };
    let part = |step, part| shaped_like(part, shown.child(&step).unwrap_or(Value::MISSING));
    let shaped = match (wrapped(stored), stored.entries()) {
        (Some(inner), _) if wrapped(shown).is_none() => with_marks_of(&inner, shown),
        (_, Some(entries)) => Value::object(
            entries.keys().zip(stored.children().map(|(step, item)| part(step, item))),
        ),
        _ if stored.items().is_some() => {
            Value::tuple(stored.children().map(|(step, item)| part(step, item)))
        }
        _ => stored.clone(),
    };
    shaped.marked(shown.marks())
}

fn with_marks_of(value: &Value, model: &Value) -> Value {
    if model.deep_marks().is_empty() {
        return value.clone();
    }
    let mut steps = value.children().map(|(step, _)| step);
    let mut counterpart =
        || steps.next().and_then(|step| model.child(&step)).unwrap_or(Value::MISSING);
    value.map_children(|part| with_marks_of(part, counterpart())).marked(model.marks())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_reads_and_outputs_are_read() {
        let state = StateFile::parse(
            br#"{"version": 4, "outputs": {"o": {"value": 1, "sensitive": true}}, "resources": [
              {"module": "module.m[0]", "mode": "managed", "type": "a", "name": "b", "instances": [
                {"index_key": "k", "status": "tainted",
                 "attributes": {"input": {"type": "string", "value": "x"}}}]},
              {"mode": "data", "type": "a", "name": "c", "instances": [{"index_key": 2}]}]}"#,
        )
        .unwrap();
        let [instance] = &state.instances[..] else { panic!("one instance expected") };
        assert_eq!(instance.address.to_string(), r#"module.m[0].a.b["k"]"#);
        assert!(instance.tainted && state.outputs["o"].is_sensitive());
        assert_eq!(state.reads[0].address.to_string(), "data.a.c[2]");

        let shaped = |shown| instance.attributes_shaped_like(&Value::parse_json(shown).unwrap());
        assert_eq!(shaped(r#"{"input": "y"}"#).to_string(), r#"{"input":"x"}"#);
        assert_eq!(shaped(r#"{"input": {"type": "", "value": ""}}"#), instance.attributes);
    }

    #[test]
    fn the_provider_is_named_by_the_resource_or_by_the_instance() {
        let state = StateFile::parse(
            br#"{"version": 4, "resources": [
              {"mode": "managed", "type": "a", "name": "b", "instances": [{}],
               "provider": "module.m.provider[\"registry.terraform.io/acme/x\"].west"},
              {"mode": "managed", "type": "a", "name": "c", "instances": [
                {"provider": "provider[\"example.com/acme/y\"].each[\"k\"]"}]}]}"#,
        );
        let providers = state.unwrap().instances.into_iter().map(|it| it.provider.unwrap());
        assert_eq!(
            Vec::from_iter(providers.map(|provider| provider.to_string())),
            ["acme/x", "example.com/acme/y"]
        );
    }

    #[test]
    fn a_damaged_file_is_not_an_empty_state() {
        for text in ["", "{}", r#"{"version": 3}"#, r#"{"version": 4, "resources": {}}"#] {
            assert!(StateFile::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
