//! A choice of arguments, and the resource block that it stands for.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;
use tfprobe_model::schema::Nesting;
use tfprobe_model::{Type, Value};

use super::arguments::{ArgumentId, Arguments, Block, Form, RESOURCE};
use super::candidates::{Candidates, ValueSlot};

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// An attribute has the value that is in use for this slot. For a block, `First` is as few as
    /// it takes, and `Second` is one more.
    Slot(ValueSlot),
    /// An attribute has this value, or as a collection these.
    Values(Vec<Value>),
    /// The argument is known only after apply, as a `dynamic` block can be too.
    Unknown,
}

pub const FIRST: Setting = Setting::Slot(ValueSlot::First);
pub const SECOND: Setting = Setting::Slot(ValueSlot::Second);

/// The arguments that are set, with the blocks around them and all that those require.
pub type Settings = BTreeMap<ArgumentId, Setting>;

/// The use of a configuration, which decides what a required attribute gets when no value for it
/// was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The attribute gets an unknown, which validators pass over.
    Validate,
    /// The attribute gets a stand-in.
    Plan,
}

pub struct Writer {
    pub arguments: Arguments,
    /// Whether arguments that are alike share their values, which spares finding each one's.
    pub shares_values: bool,
    candidates: RefCell<HashMap<ArgumentId, Candidates>>,
}

impl Writer {
    pub fn new(arguments: Arguments, shares_values: bool) -> Self {
        Self { arguments, shares_values, candidates: RefCell::default() }
    }

    /// Returns the argument whose values this one has.
    pub fn owner(&self, id: ArgumentId) -> ArgumentId {
        if self.shares_values { self.arguments[id].first_alike } else { id }
    }

    /// Returns an attribute's candidates, or `None` for a block.
    pub fn candidates(&self, id: ArgumentId) -> Option<RefMut<'_, Candidates>> {
        let (id, argument) = (self.owner(id), &self.arguments[self.owner(id)]);
        let Form::Attribute { ty, .. } = &argument.form else { return None };
        let new = || Candidates::new(&argument.name, ty, id);
        Some(RefMut::map(self.candidates.borrow_mut(), |all| all.entry(id).or_insert_with(new)))
    }

    /// Whether there is still a value to try. A block always has one.
    pub fn has_value(&self, id: ArgumentId, slot: ValueSlot) -> bool {
        self.candidates(id).is_none_or(|candidates| candidates.current(slot).is_some())
    }

    /// Keeps the values of settings that the provider has accepted, since objects now hold them.
    pub fn settle(&self, settings: &Settings) {
        for (id, setting) in settings {
            if let (Setting::Slot(slot), Some(mut candidates)) = (setting, self.candidates(*id)) {
                candidates.settle(*slot);
            }
        }
    }

    /// Returns an attribute's value, unless a valid one is still being looked for.
    pub fn settled_value(&self, settings: &Settings, id: ArgumentId) -> Option<Value> {
        match (settings.get(&id)?, self.candidates(id)?) {
            (Setting::Values(values), _) => values.first().cloned(),
            (Setting::Unknown, _) => None,
            (Setting::Slot(slot), all) => {
                if all.is_settled(*slot) {
                    all.current(*slot).cloned()
                } else {
                    None
                }
            }
        }
    }

    /// Sets an argument, if it is not set, with all that this takes.
    pub fn switch_on(&self, settings: &mut Settings, id: ArgumentId) {
        if settings.contains_key(&id) {
            return;
        }
        settings.insert(id, FIRST);
        let required = self.arguments.children(id).iter().copied();
        let required = required.filter(|child| self.arguments[*child].presence.is_required());
        required
            .chain(self.arguments[id].parent)
            .for_each(|needed| self.switch_on(settings, needed));
    }

    /// Takes out an argument, with all that is nested in it.
    pub fn switch_off(&self, settings: &mut Settings, id: ArgumentId) {
        if settings.remove(&id).is_some() {
            self.arguments.children(id).iter().for_each(|child| self.switch_off(settings, *child));
        }
    }

    /// Returns the settings with one argument changed. `None` takes the argument out.
    pub fn with(&self, settings: &Settings, id: ArgumentId, setting: Option<&Setting>) -> Settings {
        let mut changed = settings.clone();
        match setting {
            Some(setting) => {
                self.switch_on(&mut changed, id);
                changed.insert(id, setting.clone());
            }
            None => self.switch_off(&mut changed, id),
        }
        changed
    }

    pub fn write(&self, settings: &Settings, purpose: Purpose) -> Value {
        self.value(settings, RESOURCE, purpose, false).unwrap_or_default()
    }

    /// Writes the body of the resource block in a `.tf.json` file, where an object in an attribute
    /// needs its nulls.
    pub fn as_json_syntax(&self, settings: &Settings) -> Json {
        let set = self.arguments.children(RESOURCE).iter().filter_map(|id| {
            Some((
                self.arguments[*id].name.clone(),
                self.value(settings, *id, Purpose::Plan, false)?,
            ))
        });
        Value::object(set).to_json()
    }

    /// Returns an argument's value for a reader, without what is null or empty in it.
    pub fn shown(&self, settings: &Settings, id: ArgumentId) -> Json {
        fn trimmed(json: Json) -> Json {
            match json {
                Json::Array(items) => items.into_iter().map(trimmed).collect(),
                Json::Object(mut all) => {
                    all.retain(|_, value| {
                        !value.is_null() && !value.as_array().is_some_and(Vec::is_empty)
                    });
                    all.into_iter().map(|(name, value)| (name, trimmed(value))).collect()
                }
                other => other,
            }
        }
        trimmed(self.value(settings, id, Purpose::Plan, false).unwrap_or_default().to_json())
    }

    /// Builds an argument's value. `is_twin` says that the argument is in the second of two blocks,
    /// which has to differ from the first.
    fn value(
        &self,
        settings: &Settings,
        id: ArgumentId,
        purpose: Purpose,
        is_twin: bool,
    ) -> Option<Value> {
        let setting = settings.get(&id)?;
        let ty = match &self.arguments[id].form {
            Form::Attribute { ty, .. } => ty,
            Form::Block(block) => {
                // Two members of a set have to differ.
                let needs_twin = block.nesting == Nesting::Set && block.least_count > 1;
                if needs_twin {
                    let set = block.children.iter().filter(|child| settings.contains_key(child));
                    set.filter_map(|child| self.candidates(*child))
                        .for_each(|mut candidates| candidates.begin_second());
                }
                let twin = (needs_twin || *setting == SECOND)
                    .then(|| self.object(settings, block, purpose, true));
                let first = self.object(settings, block, purpose, is_twin);
                let objects = std::iter::repeat_n(first, block.least_count).chain(twin);
                let all = gathered(block.nesting, objects.collect());
                return Some(if *setting == Setting::Unknown {
                    Value::unknown(all.ty())
                } else {
                    all
                });
            }
        };
        let candidates = self.candidates(id)?;
        let twin = if is_twin { candidates.current(ValueSlot::Second) } else { None };
        Some(match setting {
            Setting::Values(values) => of_type(ty, values),
            Setting::Unknown => Value::unknown(ty.clone()),
            Setting::Slot(slot) => match twin.or(candidates.current(*slot)) {
                Some(value) => of_type(ty, &candidates.items(value)),
                None if purpose == Purpose::Validate => Value::unknown(ty.clone()),
                None => of_type(ty, &[candidates.stand_in()]),
            },
        })
    }

    fn object(&self, settings: &Settings, block: &Block, purpose: Purpose, is_twin: bool) -> Value {
        let mut entries = block.empty.entries().cloned().unwrap_or_default();
        for id in &block.children {
            let value = self.value(settings, *id, purpose, is_twin);
            entries.extend(value.map(|value| (self.arguments[*id].name.clone(), value)));
        }
        Value::object(entries)
    }
}

const KEYS: [&str; 2] = ["one", "two"];

fn gathered(nesting: Nesting, mut items: Vec<Value>) -> Value {
    let element = items[0].ty();
    match nesting {
        Nesting::Single | Nesting::Group => items.swap_remove(0),
        Nesting::List => Value::list(element, items),
        Nesting::Set => Value::set(element, items),
        Nesting::Map => Value::map(element, KEYS.into_iter().zip(items)),
    }
}

fn of_type(ty: &Type, values: &[Value]) -> Value {
    let nesting = match ty {
        Type::Map(element) if values.is_empty() => {
            return Value::map((**element).clone(), Vec::<(String, Value)>::new());
        }
        _ if values.is_empty() => {
            return Value::tuple([]).convert(ty).unwrap_or_else(|_| Value::null(ty.clone()));
        }
        Type::List(_) => Nesting::List,
        Type::Set(_) => Nesting::Set,
        Type::Map(_) => Nesting::Map,
        _ => return values[0].convert(ty).unwrap_or_else(|_| Value::null(ty.clone())),
    };
    let element = ty.element().unwrap_or(ty);
    gathered(nesting, values.chunks(1).map(|item| of_type(element, item)).collect())
}
