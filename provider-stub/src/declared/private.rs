//! Private state: what a provider has the engine store beside an object, and never show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_model::Value;

use super::response::Counters;
use super::{DeclaredType, Formula, Problem};

/// One key of a type's private state. Each formula gives its value after one kind of call, and
/// without a formula the call keeps the value.
#[derive(Clone, Debug, Default)]
pub struct PrivateKey {
    /// The key, as formulas name it after `private.`.
    pub name: String,
    /// The value after a plan.
    pub on_plan: Option<Formula>,
    /// The value after a create or an update.
    pub on_apply: Option<Formula>,
    /// The value after a refresh.
    pub on_read: Option<Formula>,
}

/// The object around a call, as the formulas of a [`PrivateKey`] see it.
pub(super) struct CallValues<'a> {
    pub after: &'a Value,
    pub prior: &'a Value,
    /// Null in a refresh, which is given no configuration.
    pub config: &'a Value,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Private {
    /// An object that lives only in state has nowhere else to keep these.
    pub counters: Option<Counters>,
    keys: BTreeMap<String, Json>,
}

impl Private {
    /// What another type or another provider has written is read as empty.
    pub fn read(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    pub fn bytes(&self) -> Vec<u8> {
        if self.counters.is_none() && self.keys.is_empty() {
            return Vec::new();
        }
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// Returns an object with each declared key, which is null until it has been set.
    pub fn value(&self, declared: &DeclaredType) -> Value {
        let stored = |key: &PrivateKey| self.keys.get(&key.name).map_or(Value::NULL, Value::from);
        Value::object(declared.private.iter().map(|key| (&key.name, stored(key))))
    }

    /// Sets each key that has a formula for this call. All see the keys as they were before it.
    pub fn update(
        &mut self,
        declared: &DeclaredType,
        formula_of: fn(&PrivateKey) -> &Option<Formula>,
        call: &CallValues,
    ) -> Result<(), Problem> {
        let names = [
            ("self", call.after.clone()),
            ("prior", call.prior.clone()),
            ("config", call.config.clone()),
            ("private", self.value(declared)),
        ];
        for key in &declared.private {
            let Some(formula) = formula_of(key) else { continue };
            let value = formula.call(&names)?;
            if value.has_unknown() {
                return Err(Problem::Mistake(format!(
                    "the private key `{}` of {} would be unknown, which private state cannot \
                     hold; test its input with `is_known`",
                    key.name, declared.name
                )));
            }
            self.keys.insert(key.name.clone(), value.to_json());
        }
        Ok(())
    }
}
