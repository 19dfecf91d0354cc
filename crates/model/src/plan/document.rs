//! The whole document.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::change::{Change, ResourceChange};
use super::outline::Outline;
use crate::state::{ShownState, StateFile};
use crate::{Address, EngineName, EngineVersion, Feature, Key, Value};

#[derive(Deserialize)]
pub struct Plan {
    pub format_version: String,
    #[serde(default)]
    terraform_version: String,
    /// Only a plan has this; requiring it keeps any other JSON from passing for an empty plan.
    #[serde(rename = "planned_values")]
    _planned_values: serde::de::IgnoredAny,
    #[serde(default)]
    pub errored: bool,
    /// Whether the plan covers the whole configuration. Only engines with
    /// [`Feature::CompleteField`] say so.
    pub complete: Option<bool>,
    #[serde(default, deserialize_with = "without_ephemeral")]
    pub resource_changes: Vec<ResourceChange>,
    /// What refreshing found changed since the last apply.
    #[serde(default, deserialize_with = "with_addresses")]
    pub resource_drift: Vec<ResourceChange>,
    #[serde(default)]
    pub output_changes: BTreeMap<String, Change>,
    /// The state after refreshing, with the data sources that the plan has read.
    #[serde(default)]
    pub prior_state: ShownState,
    /// The root module's variables as they were given, before any conversion to their types.
    #[serde(default, deserialize_with = "variable_values")]
    pub variables: BTreeMap<String, Value>,
    /// The engine's outline of the configuration.
    #[serde(default)]
    pub configuration: Outline,
    /// What each data source gave before this plan read it again, where that is known.
    #[serde(skip)]
    pub earlier_reads: BTreeMap<Address, Value>,
    /// The objects that were applied with `create_before_destroy`, if the state is known.
    #[serde(skip)]
    pub created_before_destroy: Option<BTreeSet<Address>>,
    /// For an updated object, an unknown argument for some values of which its provider would replace it.
    #[serde(skip)]
    pub forcing_once_known: BTreeMap<Address, String>,
}

#[derive(Debug, thiserror::Error)]
#[error("this is not a plan: {0}")]
pub struct PlanError(#[from] serde_json::Error);

/// Reads the changes, less those of ephemeral resources. OpenTofu lists ephemeral resources too,
/// which are opened and closed within one command.
fn without_ephemeral<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<ResourceChange>, D::Error> {
    #[derive(Deserialize)]
    struct Head {
        address: Address,
    }
    // Their actions are of a kind of their own, so they are dropped before those are read.
    let mut changes = Vec::new();
    for entry in Vec::<Box<RawValue>>::deserialize(from)? {
        let is_ephemeral = || {
            serde_json::from_str::<Head>(entry.get()).is_ok_and(|head| head.address.is_ephemeral())
        };
        match serde_json::from_str::<ResourceChange>(entry.get()) {
            Ok(change) => changes.extend((!change.address.is_ephemeral()).then_some(change)),
            Err(_) if is_ephemeral() => {}
            Err(error) => return Err(serde::de::Error::custom(error)),
        }
    }
    Ok(changes)
}

/// Reads the drifted objects. Terraform 1.0 gives only the parts of a drifted object's address.
fn with_addresses<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<ResourceChange>, D::Error> {
    let read = |mut fields: BTreeMap<String, Box<RawValue>>| {
        if !fields.contains_key("address") {
            let part = |name: &str| serde_json::from_str::<Json>(fields.get(name)?.get()).ok();
            let words = ["module_address", "mode", "type", "name"].map(part);
            let words = words.iter().flatten().filter_map(Json::as_str).enumerate();
            let is_mode = |(at, word): &(usize, &str)| {
                *word == "managed" && *at == usize::from(fields.contains_key("module_address"))
            };
            let block =
                Vec::from_iter(words.filter(|word| !is_mode(word)).map(|(_, word)| word)).join(".");
            let key = part("index").and_then(|index| {
                index
                    .as_u64()
                    .map(Key::Index)
                    .or(index.as_str().map(|name| Key::Name(name.to_owned())))
            });
            let address = format!("{block}{}", key.map(|key| key.to_string()).unwrap_or_default());
            fields.insert("address".to_owned(), serde_json::value::to_raw_value(&address)?);
        }
        serde_json::from_str(&serde_json::to_string(&fields)?)
    };
    let entries = Vec::deserialize(from)?.into_iter().map(read);
    entries.collect::<Result<_, serde_json::Error>>().map_err(serde::de::Error::custom)
}

fn variable_values<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, Value>, D::Error> {
    let variables = Value::deserialize(from)?;
    let value =
        |(name, variable): (&String, &Value)| Some((name.clone(), variable.get("value")?.clone()));
    Ok(variables.entries().into_iter().flatten().filter_map(value).collect())
}

impl Plan {
    pub fn parse(text: &str) -> Result<Self, PlanError> {
        Ok(serde_json::from_str(text)?)
    }

    /// Returns the engine that made the plan. A plan has only the version, but from 1.8 on
    /// Terraform's plans have a field that OpenTofu's lack. Before that the two plan alike, and the
    /// plan is taken for Terraform's.
    pub fn engine(&self) -> EngineVersion {
        let newest = EngineVersion::newest(EngineName::Terraform);
        let version = self.terraform_version.parse().unwrap_or(newest.version);
        let terraform = EngineVersion::new(EngineName::Terraform, version);
        if terraform.has(Feature::CompleteField) && self.complete.is_none() {
            EngineVersion { name: EngineName::Tofu, ..terraform }
        } else {
            terraform
        }
    }

    pub fn may_have_failed(&self) -> bool {
        self.errored || !self.engine().has(Feature::ErroredField)
    }

    /// Whether the plan destroys an object, or has an update that an unknown value could turn into a
    /// replacement.
    pub fn may_destroy(&self) -> bool {
        let mut changes = self.resource_changes.iter().map(|entry| &entry.change);
        changes.any(|change| {
            change.action.destroys()
                || change.action == crate::Action::Update && change.after.has_unknown()
        })
    }

    /// Takes from the state that the plan started from what the plan's JSON lacks.
    pub fn remember_state(&mut self, state: &StateFile) {
        let shown: BTreeMap<_, _> = self
            .prior_state
            .resources()
            .map(|resource| (&resource.address, &resource.values))
            .collect();
        let read = |instance: &crate::state::StoredInstance| {
            let shown = shown.get(&instance.address).copied().unwrap_or(Value::MISSING);
            (instance.address.clone(), instance.attributes_shaped_like(shown))
        };
        self.earlier_reads = state.reads.iter().map(read).collect();
        let flagged = state.instances.iter().filter(|instance| instance.create_before_destroy);
        self.created_before_destroy =
            Some(flagged.map(|instance| instance.address.clone()).collect());
    }

    /// Returns the values that the plan marks as sensitive.
    pub fn secrets(&self) -> Vec<Value> {
        let stored = self.prior_state.resources().map(|resource| &resource.values);
        let entries = self.resource_changes.iter().chain(&self.resource_drift);
        let changes = entries.map(|entry| &entry.change).chain(self.output_changes.values());
        let values = changes.flat_map(|change| [&change.before, &change.after]);
        let values = values.chain(stored).chain(self.earlier_reads.values());
        let mut secrets = Vec::from_iter(values.flat_map(Value::sensitive_parts));
        for (name, variable) in &self.configuration.root.variables {
            if variable.is_sensitive {
                secrets.extend(self.variables.get(name).cloned());
            }
        }
        secrets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(fields: &str) -> Plan {
        Plan::parse(&format!(r#"{{"format_version": "1.2", "planned_values": {{}}, {fields}}}"#))
            .unwrap()
    }

    #[test]
    fn other_json_is_not_an_empty_plan() {
        assert!(Plan::parse(r#"{"format_version": "1.0"}"#).is_err());
    }

    #[test]
    fn the_engine_is_told_from_the_fields() {
        let name = |fields| plan(fields).engine().name;
        assert_eq!(name(r#""terraform_version": "1.11.5""#), EngineName::Tofu);
        assert_eq!(
            name(r#""terraform_version": "1.9.8", "complete": true"#),
            EngineName::Terraform
        );
        assert!(plan(r#""terraform_version": "1.5.7""#).may_have_failed());
    }

    #[test]
    fn a_drift_entry_without_an_address_gets_one_from_its_parts() {
        let entry = |parts: &str| {
            format!(
                r#"{{{parts}, "type": "a", "name": "managed", "change": {{"actions": ["update"]}}}}"#
            )
        };
        let entries = [
            r#""mode": "managed""#,
            r#""mode": "data", "module_address": "module.m", "index": "k""#,
        ]
        .map(entry);
        let plan = plan(&format!(r#""resource_drift": [{}]"#, entries.join(",")));
        let addresses = Vec::from_iter(plan.resource_drift.iter().map(|it| it.address.to_string()));
        assert_eq!(addresses, ["a.managed", r#"module.m.data.a.managed["k"]"#]);
    }

    #[test]
    fn ephemeral_resources_are_left_out() {
        let opened = r#"{"address": "ephemeral.a.b", "change": {"actions": ["open"]}}"#;
        assert!(plan(&format!(r#""resource_changes": [{opened}]"#)).resource_changes.is_empty());
    }

    #[test]
    fn sensitive_variables_are_secrets() {
        let plan = plan(
            r#""variables": {"a": {"value": "hush"}, "b": {"value": "open"}},
               "configuration": {"root_module": {"variables": {"a": {"sensitive": true}}}}"#,
        );
        assert_eq!(plan.secrets(), ["hush".into()]);
    }
}
