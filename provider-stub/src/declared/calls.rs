//! The calls of the protocol, for a declared type.

use std::sync::Arc;

use tfprobe_model::schema::Presence;
use tfprobe_model::{AttributePath, PathStep, Value};
use tfprobe_plugin::{ChangeRequest, MoveRequest, PlannedObject, ResourceObject, lock};

use super::api::{ApiObject, Key};
use super::field::Field;
use super::plan::plan;
use super::private::{CallValues, Private};
use super::response::{Counters, Write, saved};
use super::{DeclaredType, Problem};
use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::failure::Failure;

/// Makes the checks of a configuration that the framework makes and an engine does not.
pub(crate) fn validate(fields: &[Field], config: &Value, path: &[PathStep]) -> Result<(), Failure> {
    if config.entries().is_none() {
        return Ok(());
    }
    for field in fields {
        let value = config.attribute(&field.name);
        let path = AttributePath([path, &[PathStep::Key(field.name.clone())]].concat());
        match (field.presence, value.is_null()) {
            (Presence::Required, true) => {
                let summary = "Missing Configuration for Required Attribute";
                return Err(Failure::new(summary, format!("{path} is required, and is null.")));
            }
            (Presence::Computed, false) => {
                let summary = "Invalid Configuration for Read-Only Attribute";
                return Err(Failure::new(summary, format!("Only the provider sets {path}.")));
            }
            _ => {}
        }
        for (step, object) in field.objects(value) {
            validate(field.children(), object, &[&path.0, step.as_slice()].concat())?;
        }
    }
    Ok(())
}

/// A declared type, on one connection.
pub(crate) struct DeclaredResource<'a> {
    pub declared: &'a Arc<DeclaredType>,
    pub backend: &'a Backend,
    /// The arguments that this connection's provider was configured with.
    pub provider: Value,
}

fn parse(json: &[u8]) -> Result<Value, Failure> {
    Value::parse_json(&String::from_utf8_lossy(json))
        .map_err(|error| Failure::new("Unable to Read Previously Saved State", error))
}

impl DeclaredResource<'_> {
    pub fn upgrade_state(&self, version: u64, json: &[u8]) -> Result<Value, Problem> {
        self.declared.upgraded(version, &parse(json)?)
    }

    pub fn plan(&self, change: ChangeRequest) -> Result<PlannedObject, Problem> {
        let ChangeRequest { prior, next, config, .. } = &change;
        let mut private = Private::read(&change.private);
        let planned =
            plan(&self.declared.fields, prior, next, config, &private.value(self.declared))?;
        if !planned.state.is_null() {
            let call = CallValues { after: &planned.state, prior, config };
            private.update(self.declared, |key| &key.on_plan, &call)?;
        }
        let object = ResourceObject { state: planned.state, private: private.bytes() };
        Ok(PlannedObject { object, requires_replace: planned.requires_replace })
    }

    fn held(&self, key: &Key) -> Option<ApiObject> {
        lock(&self.backend.api).objects.get(key).cloned()
    }

    fn state_of(&self, object: &ApiObject, before: &Value) -> Result<Value, Problem> {
        if object.is_unreadable {
            return Err(Failure::unreadable().into());
        }
        saved(&self.declared.fields, &object.value, before, false)
    }

    pub fn read(&self, current: ResourceObject) -> Result<ResourceObject, Problem> {
        let state = match self.declared.key(&current.state)?.map(|key| self.held(&key)) {
            None => current.state.clone(),
            Some(None) => return Ok(ResourceObject::default()),
            Some(Some(held)) => self.state_of(&held, &current.state)?,
        };
        let mut private = Private::read(&current.private);
        let call = CallValues { after: &state, prior: &current.state, config: Value::MISSING };
        private.update(self.declared, |key| &key.on_read, &call)?;
        Ok(ResourceObject { state, private: private.bytes() })
    }

    pub fn import(&self, id: &str) -> Result<ResourceObject, Problem> {
        let type_name = &self.declared.name;
        let Some(attribute) = &self.declared.id_attribute else {
            let detail = format!("{type_name} has neither an `id` nor an `id_attribute`.");
            return Err(Failure::new("Resource Import Not Implemented", detail).into());
        };
        let key = self.declared.key(&Value::object([(attribute, id.into())]))?;
        let object = key.and_then(|key| self.held(&key)).ok_or_else(|| {
            Failure::new("Cannot import", format!("No {type_name} has the {attribute} {id:?}."))
        })?;
        Ok(ResourceObject { state: self.state_of(&object, Value::MISSING)?, private: Vec::new() })
    }

    fn new_object(&self, value: Value) -> ApiObject {
        ApiObject {
            declared: self.declared.clone(),
            value,
            provider: self.provider.clone(),
            counters: Counters { serial: self.backend.new_serial(), ..Counters::default() },
            is_unreadable: false,
        }
    }

    pub fn apply(&self, change: &ChangeRequest) -> Result<ResourceObject, Problem> {
        let declared = self.declared;
        let old_key = declared.key(&change.prior)?;
        if change.next.is_null() {
            old_key.and_then(|key| lock(&self.backend.api).objects.remove(&key));
            return Ok(ResourceObject::default());
        }
        let mut object = match &old_key {
            Some(key) => self.held(key).ok_or_else(|| {
                Failure::new("Object not found", format!("This {} no longer exists.", key.0))
            })?,
            None => self.new_object(change.prior.clone()),
        };
        // The framework gives a create nothing of the private state that was planned.
        let mut private = if change.prior.is_null() {
            Private::default()
        } else {
            Private::read(&change.private)
        };
        if old_key.is_none() {
            object.counters = private.counters.unwrap_or(object.counters);
        }
        let (config, held, provider) = (&change.config, &object.value, &self.provider);
        let keys = &private.value(declared);
        let mut write =
            Write { declared, config, held, provider, private: keys, counters: object.counters };
        let value = write.respond(&change.next)?;
        let state = saved(&declared.fields, &value, &change.next, declared.saves_plan)?;
        let counters = write.counters;
        let call = CallValues { after: &state, prior: &change.prior, config };
        private.update(declared, |key| &key.on_apply, &call)?;
        let Some(attribute) = &declared.id_attribute else {
            private.counters = Some(counters);
            return Ok(ResourceObject { state, private: private.bytes() });
        };
        let key = declared.key(&value)?.ok_or_else(|| {
            let name = &declared.name;
            Problem::Mistake(format!("the API finds a {name} by its `{attribute}`, which is null"))
        })?;
        let objects = &mut lock(&self.backend.api).objects;
        if old_key.as_ref() != Some(&key) && objects.contains_key(&key) {
            let detail = format!("Another {} has the same {attribute}.", key.0);
            return Err(Failure::new("Object already exists", detail).into());
        }
        old_key.and_then(|key| objects.remove(&key));
        let provider = provider.clone();
        objects.insert(
            key,
            ApiObject { declared: declared.clone(), value, provider, counters, ..object },
        );
        Ok(ResourceObject { state, private: private.bytes() })
    }

    /// Moves an object to this type. The API goes on holding the object under its old type too,
    /// since a plan may never be applied. An object of a type that it does not hold is taken as the
    /// state describes it.
    pub fn move_state(&self, source: &MoveRequest) -> Result<ResourceObject, Problem> {
        let stored = parse(&source.json)?;
        let state = self.declared.moved(&source.type_name, &stored)?;
        if let Some(key) = self.declared.key(&state)? {
            let mut api = lock(&self.backend.api);
            let old_type = api.declarations.types.get(&source.type_name);
            let object = match old_type.map(|old_type| old_type.key(&stored)).transpose()?.flatten()
            {
                Some(old) => {
                    api.objects.get(&old).map(|held| held.seen_as(self.declared)).transpose()?
                }
                None => Some(self.new_object(state.clone())),
            };
            api.objects.extend(object.map(|object| (key, object)));
        }
        Ok(ResourceObject { state, private: Vec::new() })
    }
}
