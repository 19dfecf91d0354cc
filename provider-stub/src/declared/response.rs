//! What the pretend API makes of a planned object, and what a provider saves of its response.

use serde::{Deserialize, Serialize};
use tfprobe_model::schema::{Nesting, Presence};
use tfprobe_model::{PathStep, Type, Value};

use super::field::{Field, at_step, map_fields, map_objects, typed};
use super::{DeclaredType, Problem};
use crate::attributes::ObjectAttributes;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    /// No other object of the stub has this number.
    pub serial: usize,
    /// How often the object has been written.
    pub revision: usize,
    /// How many values have been made up for its nested objects.
    pub generated: usize,
}

/// One create or update, as the API sees it.
pub(super) struct Write<'a> {
    pub declared: &'a DeclaredType,
    pub config: &'a Value,
    /// The object as the API held it, which is null for a create.
    pub held: &'a Value,
    pub provider: &'a Value,
    pub private: &'a Value,
    pub counters: Counters,
}

impl Write<'_> {
    pub fn respond(&mut self, planned: &Value) -> Result<Value, Problem> {
        let fields = &self.declared.fields;
        self.counters.revision += 1;
        let filled = self.fill(fields, &normalised(fields, planned)?, self.held, true)?;
        Ok(typed(fields, &self.compute(fields, &typed(fields, &filled), self.config, None)?))
    }

    /// Gives each unknown the value that the API held, or else a new one.
    fn fill(
        &mut self,
        fields: &[Field],
        object: &Value,
        held: &Value,
        is_root: bool,
    ) -> Result<Value, Problem> {
        map_fields(fields, object, |field, value| {
            let held = held.attribute(&field.name);
            match value.is_unknown() {
                true if !held.is_null() => Ok(held.clone()),
                true => Ok(self.generate(&field.name, field.ty(), is_root)),
                false => map_objects(field, value, |step, object| {
                    self.fill(
                        field.children(),
                        object,
                        same_object(field, object, held, step),
                        false,
                    )
                }),
            }
        })
    }

    fn generate(&mut self, name: &str, ty: &Type, is_root: bool) -> Value {
        let serial = self.counters.serial;
        self.counters.generated += usize::from(!is_root);
        match ty {
            Type::String if is_root && name == "id" => {
                format!("{}-{serial}", self.declared.name.trim_start_matches("stub_")).into()
            }
            Type::String if is_root => format!("{name}-{serial}").into(),
            Type::String => format!("{name}-{serial}-{}", self.counters.generated).into(),
            Type::Number if is_root => serial.into(),
            Type::Number => self.counters.generated.into(),
            Type::Bool => false.into(),
            Type::List(element) => Value::list((**element).clone(), []),
            Type::Set(element) => Value::set((**element).clone(), []),
            Type::Map(element) => Value::map((**element).clone(), Vec::<(String, Value)>::new()),
            Type::Object(types) => {
                Value::object(types.iter().map(|(name, ty)| (name, self.generate(name, ty, false))))
            }
            Type::Tuple(_) | Type::Dynamic => Value::null(ty.clone()),
        }
    }

    /// Evaluates each `returns` in the order written, so that one can use those before it. `root`
    /// is the whole resource, unless `object` is that.
    pub fn compute(
        &self,
        fields: &[Field],
        object: &Value,
        config: &Value,
        root: Option<&Value>,
    ) -> Result<Value, Problem> {
        let mut object = object.clone();
        for field in fields {
            let (value, config) = (object.attribute(&field.name), config.attribute(&field.name));
            let root = root.unwrap_or(&object);
            let computed = match &field.returns {
                Some(formula) if config.is_null() => formula.call(&[
                    ("self", root.clone()),
                    ("object", object.clone()),
                    ("config", self.config.clone()),
                    ("prior", self.held.clone()),
                    ("provider", self.provider.clone()),
                    ("private", self.private.clone()),
                    ("serial", self.counters.serial.into()),
                    ("revision", self.counters.revision.into()),
                ])?,
                _ if field.nesting().is_none() => continue,
                _ => map_objects(field, value, |step, inner| match inner.is_null() {
                    true => Ok(inner.clone()),
                    false => {
                        let config = counterpart(field, config, step, |_| Ok(inner.clone()))?;
                        self.compute(field.children(), inner, config, Some(root))
                    }
                })?,
            };
            object.set_attribute(&field.name, field.typed(&computed));
        }
        Ok(object)
    }
}

fn normalised(fields: &[Field], object: &Value) -> Result<Value, Problem> {
    map_fields(fields, object, |field, value| {
        field.normalised(&map_objects(field, value, |_, object| {
            normalised(field.children(), object)
        })?)
    })
}

impl Field {
    pub(super) fn normalised(&self, value: &Value) -> Result<Value, Problem> {
        match &self.normalise {
            Some(formula) if !value.is_null() && !value.is_unknown() => {
                formula.call(&[("value", self.typed(value))])
            }
            _ => Ok(value.clone()),
        }
    }
}

/// Returns the held object that a planned one stands for. In a list or a set, that is one with the
/// same arguments, wherever it is.
fn same_object<'a>(
    field: &Field,
    object: &Value,
    held: &'a Value,
    step: Option<&PathStep>,
) -> &'a Value {
    let has_its_arguments = |other: &&Value| {
        field.children().iter().filter(|child| child.presence != Presence::Computed).all(
            |argument| {
                let value = object.attribute(&argument.name);
                value.has_unknown() || argument.is_same(value, other.attribute(&argument.name))
            },
        )
    };
    let in_place = at_step(held, step);
    let Some(all) = held.items() else { return in_place };
    [in_place].into_iter().chain(all).find(has_its_arguments).unwrap_or(Value::MISSING)
}

/// Returns the object in `others` at the same index or key. A set has neither, so there it is the
/// member that has the most fields in common with what `compared` gives for it.
fn counterpart<'a>(
    field: &Field,
    others: &'a Value,
    step: Option<&PathStep>,
    compared: impl Fn(&Value) -> Result<Value, Problem>,
) -> Result<&'a Value, Problem> {
    if field.nesting() != Some(Nesting::Set) {
        return Ok(at_step(others, step));
    }
    let mut best = (0, Value::MISSING);
    for other in others.items().unwrap_or_default() {
        let object = compared(other)?;
        let is_shared = |child: &&Field| {
            child.is_same(object.attribute(&child.name), other.attribute(&child.name))
        };
        let score = 1 + field.children().iter().filter(is_shared).count();
        best = if score > best.0 { (score, other) } else { best };
    }
    Ok(best.1)
}

/// Returns the state that a provider saves, given the API's response and the plan or state that it
/// had before. With `keeps_known`, it takes from the response only what was unknown.
pub(super) fn saved(
    fields: &[Field],
    response: &Value,
    before: &Value,
    keeps_known: bool,
) -> Result<Value, Problem> {
    let state = map_fields(fields, response, |field, value| {
        let (inner, before) = (field.children(), before.attribute(&field.name));
        if (keeps_known || !field.readable) && !before.has_unknown() {
            return Ok(before.clone());
        }
        if let Some(formula) = &field.semantic_equals
            && !(before.is_null() || before.has_unknown() || value.is_null())
            && !field.is_same(before, value)
            && formula.call(&[("prior", before.clone()), ("value", value.clone())])? == true.into()
        {
            return Ok(before.clone());
        }
        map_objects(field, value, |step, object| {
            let before = counterpart(field, before, step, |candidate| {
                saved(inner, object, candidate, false)
            })?;
            saved(inner, object, before, keeps_known && !before.is_null())
        })
    })?;
    Ok(typed(fields, &state))
}
