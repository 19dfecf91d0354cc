//! A plan's JSON, as `show -json` prints it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use tfprobe_model::{Action, Address};

use super::state::{ShownState, State};
use super::values::marked_values;
use crate::error::{Context, Result, bail};

#[derive(Deserialize)]
pub struct PlanDocument {
    pub format_version: String,
    #[serde(default)]
    terraform_version: String,
    /// Only a plan has this; requiring it keeps any other JSON from passing for an empty plan.
    #[serde(rename = "planned_values")]
    _planned_values: serde::de::IgnoredAny,
    #[serde(default)]
    pub errored: bool,
    /// Only Terraform says this, from 1.8 on.
    pub complete: Option<bool>,
    #[serde(default, deserialize_with = "lasting")]
    pub resource_changes: Vec<Entry>,
    #[serde(default)]
    pub resource_drift: Vec<Entry>,
    #[serde(default)]
    pub output_changes: BTreeMap<String, RawChange>,
    #[serde(default)]
    pub prior_state: ShownState,
    #[serde(default)]
    pub variables: Json,
    #[serde(default)]
    pub configuration: Json,
    /// What each data source gave before this plan read it again, where that is known.
    #[serde(skip)]
    pub earlier_reads: BTreeMap<Address, Json>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub address: Address,
    pub previous_address: Option<Address>,
    pub deposed: Option<String>,
    pub action_reason: Option<String>,
    pub change: RawChange,
}

/// OpenTofu lists ephemeral resources too, which are opened and closed within one command.
fn lasting<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Entry>, D::Error> {
    let entries = Vec::<Entry>::deserialize(deserializer)?;
    Ok(entries.into_iter().filter(|it| !it.address.is_ephemeral()).collect())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawChange {
    pub(super) actions: Vec<String>,
    pub before: Json,
    pub after: Json,
    pub after_unknown: Json,
    pub before_sensitive: Json,
    pub after_sensitive: Json,
    pub replace_paths: Vec<Vec<Json>>,
    pub importing: Option<Json>,
}

impl RawChange {
    pub fn action(&self) -> Result<Action> {
        Ok(match self.actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["no-op"] => Action::NoOp,
            ["create"] => Action::Create,
            ["read"] => Action::Read,
            ["update"] => Action::Update,
            ["delete"] => Action::Delete,
            ["forget"] => Action::Forget,
            ["delete", "create"] => Action::DeleteCreate,
            ["create", "delete"] => Action::CreateDelete,
            ["create", "forget"] | ["forget", "create"] => Action::CreateForget,
            ref other => {
                bail!("the plan has the action {other:?}, which this tfprobe does not know")
            }
        })
    }
}

impl PlanDocument {
    pub fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).context("the engine's `show` did not print a plan")
    }

    /// Both engines count from the same versions.
    fn is_at_least(&self, major: u64, minor: u64) -> bool {
        let version = self.terraform_version.parse::<semver::Version>();
        version.map_or(true, |version| (version.major, version.minor) >= (major, minor))
    }

    pub fn reads_tofu_files(&self) -> bool {
        self.is_at_least(1, 8) && self.complete.is_none()
    }

    /// Whether `try` is unknown as soon as its argument mentions anything that is partly unknown.
    pub fn has_timid_try(&self) -> bool {
        !self.is_at_least(1, 6)
    }

    /// Before 1.6 the JSON of a failed plan is not marked, and looks like that of a targeted one.
    pub fn may_have_failed(&self) -> bool {
        self.errored || !self.is_at_least(1, 6)
    }

    /// Takes what the data sources gave from the state that the plan started from.
    pub fn remember_reads(&mut self, state: &State) {
        let shown: BTreeMap<_, _> =
            self.prior_state.resources().map(|it| (&it.address, &it.values)).collect();
        let read = |(address, stored): (&Address, &Json)| {
            (address.clone(), unwrapped(stored, shown.get(address).unwrap_or(&&Json::Null)))
        };
        self.earlier_reads = state.reads.iter().map(read).collect();
    }

    /// The values that it marks as sensitive.
    pub fn secrets(&self) -> Vec<Json> {
        let mut secrets = Vec::new();
        for it in self.prior_state.resources() {
            secrets.extend(marked_values(&it.values, &it.sensitive_values));
            let earlier = self.earlier_reads.get(&it.address).into_iter();
            secrets.extend(earlier.flat_map(|values| marked_values(values, &it.sensitive_values)));
        }
        let entries = self.resource_changes.iter().chain(&self.resource_drift);
        for raw in entries.map(|entry| &entry.change).chain(self.output_changes.values()) {
            secrets.extend(marked_values(&raw.before, &raw.before_sensitive));
            secrets.extend(marked_values(&raw.after, &raw.after_sensitive));
        }
        let declared = self.configuration["root_module"]["variables"].as_object();
        let sensitive = declared.into_iter().flatten().filter(|(_, it)| it["sensitive"] == true);
        secrets.extend(sensitive.map(|(name, _)| self.variables[name]["value"].clone()));
        secrets
    }
}

/// A state file stores a dynamic value beside its type. `shown` tells that from a map with those keys.
fn unwrapped(stored: &Json, shown: &Json) -> Json {
    let is_pair = |it: &Json| {
        it.as_object().is_some_and(|it| it.len() == 2)
            && it.get("type").and(it.get("value")).is_some()
    };
    match stored {
        _ if is_pair(stored) && !is_pair(shown) => stored["value"].clone(),
        Json::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), unwrapped(it, &shown[key]))).collect()
        }
        Json::Array(items) => {
            items.iter().zip(0..).map(|(it, at)| unwrapped(it, &shown[at])).collect()
        }
        other => other.clone(),
    }
}
