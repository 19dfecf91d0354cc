//! The objects that have been applied, and the drift that a scenario gives them.

use std::collections::BTreeMap;

use tfprobe_model::{Type, Value};
use tfprobe_plugin::{Drift, DriftError, lock};

use super::Cloud;
use crate::mocks;
use crate::record::Record;
use crate::schemas::TypeSchema;
use crate::upstream::LivingObject;
use crate::values::{digest, key, text, with_part};

/// An object that was applied, and what has happened to it behind the engine's back.
#[derive(Clone)]
pub(crate) struct Remote {
    type_name: String,
    ty: Type,
    /// The state that an engine last got.
    pub state: Value,
    /// The outcome of the last apply, which the engine may never have heard of.
    written: Written,
    pub changed: BTreeMap<String, Value>,
    pub is_deleted: bool,
    pub is_unreadable: bool,
}

/// An object as an apply left it.
#[derive(Clone, Default)]
struct Written {
    state: Value,
    record: Record,
}

/// The applied objects, by the serial in each one's record.
pub(super) type Remotes = BTreeMap<String, Remote>;

/// Every object at some moment, for [`Cloud::restore`].
pub struct SavedCloud {
    remotes: Remotes,
    created: BTreeMap<String, u64>,
}

impl Cloud {
    /// Returns the objects that have been applied and not deleted.
    pub fn living_objects(&self) -> Vec<LivingObject> {
        let object = |Remote { type_name, state, .. }: &Remote| LivingObject {
            type_name: type_name.clone(),
            state: state.clone(),
            invented: self.invented_paths(false, type_name, state),
        };
        lock(&self.remotes).values().filter(|remote| !remote.is_deleted).map(object).collect()
    }

    /// Changes the object that has this state behind the engine's back.
    pub fn drift(&self, type_name: &str, state: &Value, drift: &Drift) -> Result<(), DriftError> {
        let mut remotes = lock(&self.remotes);
        let with_id = remotes.values_mut().filter(|remote| {
            remote.type_name == type_name
                && !remote.is_deleted
                && text(&remote.state, "id") == text(state, "id")
        });
        let mut candidates = Vec::from_iter(with_id);
        // Objects in two regions may share an id, and some types have none.
        if candidates.len() > 1 {
            candidates.retain(|remote| remote.state.has_same_content(state));
        }
        let [remote] = &mut candidates[..] else { return Err(DriftError::NotSimulated) };
        match drift {
            Drift::ExpireToken => return Err(DriftError::NoToken),
            Drift::Delete => remote.is_deleted = true,
            Drift::Unreadable(is_unreadable) => remote.is_unreadable = *is_unreadable,
            Drift::Set(values) => {
                let typed = values.iter().map(|(name, given)| {
                    let value = match &remote.ty {
                        Type::Object(all) => all.get(name).and_then(|ty| completed(given, ty)),
                        _ => None,
                    };
                    let bad = || DriftError::BadValue(name.clone(), given.clone());
                    Ok((name.clone(), value.ok_or_else(bad)?))
                });
                let typed = typed.collect::<Result<Vec<_>, _>>()?;
                remote.changed.extend(typed);
            }
        }
        Ok(())
    }

    /// Returns every object as it is now.
    pub fn save(&self) -> SavedCloud {
        SavedCloud { remotes: lock(&self.remotes).clone(), created: lock(&self.created).clone() }
    }

    /// Puts every object back as it was.
    pub fn restore(&self, saved: &SavedCloud) {
        lock(&self.remotes).clone_from(&saved.remotes);
        lock(&self.created).clone_from(&saved.created);
    }

    /// Returns the one living object of this type that a data source's query asks for. A lookup that
    /// has once found nothing goes on finding nothing. Otherwise its result would change although
    /// the configuration has not.
    pub(crate) fn find(&self, type_name: &str, query: &Value, seed: &str) -> Option<Value> {
        let remotes = lock(&self.remotes);
        let living =
            remotes.values().filter(|remote| remote.type_name == type_name && !remote.is_deleted);
        let roots = self.upstream.iter().flat_map(|upstream| &upstream.roots);
        let theirs = roots
            .flat_map(|root| &root.side(self.phase()).objects)
            .filter(|object| object.type_name == type_name);
        let all = living.map(|remote| &remote.state).chain(theirs.map(|object| &object.state));
        let found = Vec::from_iter(all.filter(|state| answers(state, query)));
        let mut invented = lock(&self.invented_lookups);
        match found[..] {
            [one] if !invented.contains(seed) => Some(one.clone()),
            _ => {
                invented.insert(seed.to_owned());
                None
            }
        }
    }

    /// Returns a seed that no earlier object had, and that does not depend on unrelated objects.
    pub(crate) fn new_seed(&self, configuration: String) -> String {
        let mut created = lock(&self.created);
        let count = created.entry(configuration.clone()).or_default();
        *count += 1;
        let root = self.upstream.as_ref().map_or("", |upstream| &upstream.reader);
        digest(&[&configuration, &format!("{count}{root}")])
    }

    /// Returns the object as it really is, drift included.
    /// `record` is brought up to date if the engine has missed an apply.
    pub(crate) fn read(
        &self,
        record: &mut Record,
        schema: &TypeSchema,
        stored: &Value,
    ) -> Option<Remote> {
        let mut remotes = lock(&self.remotes);
        let remote = remotes.get_mut(&record.serial)?;
        let mut stored = stored;
        let written = remote.written.clone();
        if written.record.revision > record.revision && remote.ty == schema.ty {
            stored = &written.state;
            record.clone_from(&written.record);
        }
        if remote.ty != schema.ty {
            // The object has moved to another type, or the provider has another release.
            (remote.type_name, remote.ty) = (schema.name.clone(), schema.ty.clone());
            let fits = |name: &String, value: &Value| {
                stored.get(name).is_some_and(|old| old.ty() == value.ty())
            };
            remote.changed.retain(|name, value| fits(name, value));
        }
        let drifted = |state, (name, value): (&String, _)| with_part(&state, &[key(name)], value);
        remote.state = remote.changed.iter().fold(stored.clone(), drifted);
        Some(remote.clone())
    }

    /// Records an apply. An update undoes the drift of those attributes that it writes.
    pub(crate) fn applied(
        &self,
        record: &Record,
        schema: &TypeSchema,
        prior: &Value,
        state: &Value,
    ) {
        let mut remotes = lock(&self.remotes);
        let remote = remotes.entry(record.serial.clone()).or_insert_with(|| Remote {
            type_name: schema.name.clone(),
            ty: schema.ty.clone(),
            state: Value::NULL,
            written: Written::default(),
            changed: BTreeMap::new(),
            is_deleted: false,
            is_unreadable: false,
        });
        remote.changed.retain(|name, _| prior.get(name) == state.get(name));
        remote.state = state.clone();
        remote.written = Written { state: state.clone(), record: record.clone() };
    }

    /// Marks an object as deleted. It is not forgotten, since an engine that missed the answer will
    /// ask for it again.
    pub(crate) fn destroyed(&self, serial: &str) {
        if let Some(remote) = lock(&self.remotes).get_mut(serial) {
            remote.is_deleted = true;
        }
    }
}

/// Whether an object is what a data source's query asks for. A query that says only where to look
/// asks for none.
fn answers(object: &Value, query: &Value) -> bool {
    set_entries(query).any(|(name, _)| !["region", "project"].contains(&name.as_str()))
        && has_entries_of(object, query)
}

/// Whether a value has each entry that `wanted` sets. It may have more, at any depth.
fn has_entries_of(value: &Value, wanted: &Value) -> bool {
    set_entries(wanted).all(|(name, wanted)| {
        value.get(name).is_some_and(|own| match wanted.entries() {
            Some(_) => set_entries(wanted).next().is_some() && has_entries_of(own, wanted),
            None => own.has_same_content(wanted),
        })
    })
}

fn set_entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.entries().into_iter().flatten().filter(|(_, entry)| !entry.is_blank())
}

/// Converts a value in which objects may leave attributes out.
fn completed(given: &Value, ty: &Type) -> Option<Value> {
    mocks::check(given, ty, &[]).ok()?;
    given.convert(ty).ok().or_else(|| tfprobe_plugin::codec::json::with_type(given, ty).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_finds_an_object_even_if_it_is_named_like_a_place() {
        let parse = |text| Value::parse_json(text).unwrap();
        let object = parse(r#"{"project": "a", "tags": {"project": "shop", "team": "web"}}"#);
        assert!(answers(&object, &parse(r#"{"tags": {"project": "shop"}}"#)));
        assert!(!answers(&object, &parse(r#"{"tags": {"project": "blog"}}"#)));
        assert!(!answers(&object, &parse(r#"{"project": "a"}"#)));
    }
}
