//! What `forces` found: the types of its JSON, and the comparison of two versions.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;
use tfprobe_model::{ProviderBuild, words};
use tfprobe_results::is_default;

const FORMAT: u64 = 1;

words! {
    /// What changing an argument does to its object.
    ArgumentEffect {
        Replace = "replace",
        /// Some changes replace the object, and others update it.
        Depends = "depends",
        Update = "update",
        Unmeasured = "unmeasured",
    }
}

/// One change that the provider planned. Null stands for an argument that is not set.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    pub from: Json,
    pub to: Json,
    /// The arguments beside this one that have other values in the example of the other effect.
    #[serde(skip_serializing_if = "is_default")]
    pub with: BTreeMap<String, Json>,
    /// The resource block before and after, in the JSON syntax.
    #[serde(skip_serializing_if = "is_default")]
    pub configurations: Option<[Json; 2]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    pub effect: ArgumentEffect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<Box<Example>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<Box<Example>>,
    /// The reason why the argument is unmeasured.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// Whether the argument was changed together with many others, and so has no example.
    #[serde(skip_serializing_if = "is_default")]
    pub batched: bool,
}

impl Measurement {
    pub fn of(replace: Option<Example>, update: Option<Example>) -> Self {
        let effect = match (&replace, &update) {
            (Some(_), Some(_)) => ArgumentEffect::Depends,
            (Some(_), None) => ArgumentEffect::Replace,
            (None, Some(_)) => ArgumentEffect::Update,
            (None, None) => ArgumentEffect::Unmeasured,
        };
        let [replace, update] = [replace, update].map(|example| example.map(Box::new));
        Self { effect, replace, update, reason: None, batched: false }
    }

    pub fn unmeasured(reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..Self::of(None, None) }
    }

    pub fn batched(effect: ArgumentEffect) -> Self {
        Self { effect, batched: true, ..Self::of(None, None) }
    }
}

#[derive(Serialize)]
pub struct Forces {
    format: u64,
    pub provider: String,
    #[serde(flatten)]
    pub build: ProviderBuild,
    /// The measurements, by type and then by the argument's path.
    pub types: BTreeMap<String, BTreeMap<String, Measurement>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
}

/// How the effects differ from those in another build.
#[derive(Serialize)]
pub struct Against {
    #[serde(flatten)]
    pub build: ProviderBuild,
    pub changed: Vec<ChangedEffect>,
    /// How many arguments were measured in both.
    pub compared: usize,
    /// The arguments of both builds, as `TYPE.PATH`, that were measured in only one.
    pub measured_in_one: Vec<String>,
}

#[derive(Serialize)]
pub struct ChangedEffect {
    #[serde(rename = "type")]
    pub type_name: String,
    pub argument: String,
    pub was: Measurement,
    pub now: Measurement,
}

impl ChangedEffect {
    /// Whether some change of the argument now replaces the object that used to update it.
    pub fn forces_more(&self) -> bool {
        self.was.effect == ArgumentEffect::Update || self.now.effect == ArgumentEffect::Replace
    }
}

impl Forces {
    pub fn new(
        provider: String,
        build: ProviderBuild,
        types: BTreeMap<String, BTreeMap<String, Measurement>>,
    ) -> Self {
        Self { format: FORMAT, provider, build, types, against: None }
    }

    pub fn compare_with(&mut self, other: Self) {
        let (mut changed, mut compared, mut measured_in_one) = (Vec::new(), 0, Vec::new());
        for (type_name, arguments) in other.types {
            for (argument, was) in arguments {
                let Some(now) =
                    self.types.get(&type_name).and_then(|arguments| arguments.get(&argument))
                else {
                    continue;
                };
                match [&was, now]
                    .map(|measurement| measurement.effect != ArgumentEffect::Unmeasured)
                {
                    [false, false] => {}
                    [true, true] => {
                        compared += 1;
                        if was.effect != now.effect {
                            let (type_name, now) = (type_name.clone(), now.clone());
                            changed.push(ChangedEffect { type_name, argument, was, now });
                        }
                    }
                    _ => measured_in_one.push(format!("{type_name}.{argument}")),
                }
            }
        }
        self.against = Some(Against { build: other.build, changed, compared, measured_in_one });
    }
}
