//! The objects that the pretend API holds for declared types.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_model::Value;
use tfprobe_plugin::{Drift, DriftError};

use super::field::{Field, typed};
use super::private::Private;
use super::response::{Counters, Write};
use super::stored::{convert, fit};
use super::{Declarations, DeclaredType, Problem};
use crate::attributes::ObjectAttributes;

/// A type's name, and the text of an object's id.
pub(super) type Key = (String, String);

#[derive(Clone)]
pub(super) struct ApiObject {
    /// The declaration that `value` follows.
    pub declared: Arc<DeclaredType>,
    pub value: Value,
    /// The arguments of the provider that last wrote the object.
    pub provider: Value,
    pub counters: Counters,
    pub is_unreadable: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Api {
    pub declarations: Arc<Declarations>,
    pub(super) objects: BTreeMap<Key, ApiObject>,
}

impl DeclaredType {
    /// Returns the attributes and blocks that [`Drift::Set`] can change.
    pub fn driftable(&self) -> Vec<&str> {
        let held =
            self.fields.iter().filter(|field| !field.write_only).map(|field| field.name.as_str());
        held.filter(|name| Some(*name) != self.id_attribute.as_deref()).collect()
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Returns the key under which the API keeps the object with this state, or `None` if it has no
    /// id.
    pub(super) fn key(&self, state: &Value) -> Result<Option<Key>, Problem> {
        let Some(field) = self.id_attribute.as_ref().and_then(|name| self.field(name)) else {
            return Ok(None);
        };
        let id =
            field.normalised(&fit(state.attribute(&field.name), field.ty()).unwrap_or_default())?;
        let text = id.as_str().map(str::to_owned).or(id.as_number().map(ToString::to_string));
        Ok(text.map(|text| (self.name.clone(), text)))
    }
}

impl ApiObject {
    /// Returns the same object as a newer declaration or another type sees it. An attribute that is
    /// new to it gets what `returns` says, as if the API had always had it.
    pub fn seen_as(&self, declared: &Arc<DeclaredType>) -> Result<Self, Problem> {
        let conversion = match self.declared.name == declared.name {
            true => declared.upgraders.get(&self.declared.version),
            false => declared.movers.get(&self.declared.name),
        };
        let carry = |field: &Field, value: &Value| Ok(carried(field, value));
        let mut value = convert(&declared.fields, conversion, &self.value, carry)?;
        let (held, provider, counters) = (&value.clone(), &self.provider, self.counters);
        let private = &Private::default().value(declared);
        let write = Write { declared, config: held, held, provider, private, counters };
        for field in &declared.fields {
            if self.value.get(&field.name).is_none() && value.attribute(&field.name).is_null() {
                value = write.compute(std::slice::from_ref(field), &value, Value::MISSING, None)?;
            }
        }
        Ok(Self { declared: declared.clone(), value, ..self.clone() })
    }
}

/// Carries a held value over to a field of the same name, without the nested fields that are gone.
fn carried(field: &Field, value: &Value) -> Value {
    let object = |held: &Value| match held.entries() {
        Some(_) => Value::object(
            field
                .children()
                .iter()
                .map(|inner| (&inner.name, carried(inner, held.attribute(&inner.name)))),
        ),
        None => Value::NULL,
    };
    let objects = field.objects(value).into_iter().map(|(_, inner)| object(inner)).collect();
    field.with_objects(value, objects).convert(field.ty()).unwrap_or_default()
}

impl Api {
    /// Takes over new declarations. An object that a new declaration cannot read stays as it is.
    /// The engine meets the same problem when it reads the state, and reports it.
    pub fn declare(&mut self, declarations: &Arc<Declarations>) {
        if Arc::ptr_eq(&self.declarations, declarations) {
            return;
        }
        self.declarations = declarations.clone();
        for (key, object) in std::mem::take(&mut self.objects) {
            let newer = declarations
                .types
                .get(&key.0)
                .filter(|declared| !Arc::ptr_eq(declared, &object.declared));
            let object = newer.and_then(|newer| object.seen_as(newer).ok()).unwrap_or(object);
            let key = object.declared.key(&object.value).ok().flatten().unwrap_or(key);
            self.objects.insert(key, object);
        }
    }

    /// Changes an object behind the engine's back. `stored` is the object's attributes in the state
    /// file.
    pub fn drift(
        &mut self,
        declared: &DeclaredType,
        stored: &Value,
        drift: &Drift,
    ) -> Result<(), DriftError> {
        let key = declared.key(stored).ok().flatten().ok_or(DriftError::NotInApi)?;
        let object = self.objects.get_mut(&key).ok_or(DriftError::NotInApi)?;
        match drift {
            Drift::ExpireToken => return Err(DriftError::NoToken),
            Drift::Delete => drop(self.objects.remove(&key)),
            Drift::Unreadable(is_so) => object.is_unreadable = *is_so,
            Drift::Set(values) => {
                for (name, given) in values {
                    let value = declared.field(name).and_then(|field| fit(given, field.ty()).ok());
                    let bad = || DriftError::BadValue(name.clone(), given.clone());
                    object.value.set_attribute(name, value.ok_or_else(bad)?);
                }
                object.value = typed(&declared.fields, &object.value);
            }
        }
        Ok(())
    }
}
