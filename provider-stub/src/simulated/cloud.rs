//! What stands in for the service: everything that the simulated providers of one case remember.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use tfprobe_model::{AttributePath, Type, Value};

use super::inventions::{Invention, Ledger};
use super::mocks::{self, Mock};
use super::values::{digest, fingerprint, is_set, text};
use crate::backend::lock;
use crate::{Drift, DriftError};

/// A reason why the action that was planned for one object may not be the real one.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// The object's type.
    pub type_name: String,
    /// Its `id`, or empty if it has none.
    pub id: String,
    /// Its state before the change, which may hold secrets.
    pub prior: Value,
    /// Such as `replaced unless the cloud already has tenancy = default`. It shows no value that
    /// the schema calls sensitive, but a provider cannot know what else the configuration does.
    pub reason: String,
    /// If not, the object surely stays, and it is only open whether it is updated.
    pub concerns_replacement: bool,
}

/// An object that was applied, and what has happened to it behind the engine's back.
#[derive(Clone)]
pub(super) struct Remote {
    ty: Type,
    pub changed: BTreeMap<String, Value>,
    pub is_deleted: bool,
    pub is_unreadable: bool,
}

/// By type and id.
type Remotes = BTreeMap<(String, String), Remote>;

/// The drift of every object at some moment, for [`Cloud::restore`].
pub struct SavedDrift(Remotes);

/// Shared by all simulated providers of one case, whatever their versions.
#[derive(Default)]
pub struct Cloud {
    pub(super) mocks: Vec<Mock>,
    ledger: Mutex<Ledger>,
    remotes: Mutex<Remotes>,
    /// How many objects have been created from each configuration.
    created: Mutex<BTreeMap<String, u64>>,
    /// By whether it is a data source, its type, and its id or else a digest of its state.
    invented_paths: Mutex<BTreeMap<(bool, String, String), Vec<AttributePath>>>,
    doubts: Mutex<Vec<Doubt>>,
    notes: Mutex<BTreeSet<String>>,
}

fn remote_key(type_name: &str, state: &Value) -> (String, String) {
    (type_name.to_owned(), text(state, "id").unwrap_or_default().to_owned())
}

fn object_key(is_data_source: bool, type_name: &str, state: &Value) -> (bool, String, String) {
    let id = text(state, "id").map_or_else(|| fingerprint(state), str::to_owned);
    (is_data_source, type_name.to_owned(), id)
}

impl Cloud {
    /// A cloud with nothing in it.
    pub fn new(mocks: Vec<Mock>) -> Arc<Self> {
        Arc::new(Self { mocks, ..Self::default() })
    }

    /// The doubts about the plans since this was last called.
    pub fn take_doubts(&self) -> Vec<Doubt> {
        let mut doubts = std::mem::take(&mut *lock(&self.doubts));
        doubts.sort_by(|a, b| (&a.type_name, &a.id).cmp(&(&b.type_name, &b.id)));
        doubts
    }

    /// Sentences on what was left out or assumed since this was last called.
    pub fn take_notes(&self) -> Vec<String> {
        Vec::from_iter(std::mem::take(&mut *lock(&self.notes)))
    }

    /// Changes an object behind the engine's back.
    pub fn drift(&self, type_name: &str, id: &str, drift: &Drift) -> Result<(), DriftError> {
        let mut remotes = lock(&self.remotes);
        let remote = remotes.get_mut(&(type_name.to_owned(), id.to_owned()));
        let remote = remote.filter(|it| !it.is_deleted).ok_or(DriftError::NotSimulated)?;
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

    /// Every object's drift as it is now.
    pub fn save(&self) -> SavedDrift {
        SavedDrift(lock(&self.remotes).clone())
    }

    /// Puts every object back as it was.
    pub fn restore(&self, saved: &SavedDrift) {
        lock(&self.remotes).clone_from(&saved.0);
    }

    /// The invented values that occur in a text, such as an error or an instance key.
    pub fn inventions_in(&self, text: &str) -> Vec<Invention> {
        self.ledger().found_in(text).into_iter().map(|it| it.invention.clone()).collect()
    }

    /// A value that was invented for this attribute of some object of the type.
    pub fn invention_at(
        &self,
        is_data_source: bool,
        type_name: &str,
        attribute: &str,
    ) -> Option<Invention> {
        self.ledger().example(is_data_source, type_name, attribute).cloned()
    }

    /// The parts of this object that were invented for it: single values, collections whose length
    /// is invented, and sets that hold either.
    pub fn invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
    ) -> Vec<AttributePath> {
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).get(&key).cloned().unwrap_or_default()
    }

    pub(super) fn set_invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
        paths: impl IntoIterator<Item = AttributePath>,
    ) {
        let paths = BTreeSet::from_iter(paths.into_iter().map(|mut path| {
            let set = (1..path.0.len()).find(|end| object.at(&path.0[..*end]).is_some_and(is_set));
            path.0.truncate(set.unwrap_or(path.0.len()));
            path
        }));
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).insert(key, Vec::from_iter(paths));
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    pub(super) fn defaults(&self, is_data_source: bool, type_name: &str) -> Value {
        mocks::defaults(&self.mocks, is_data_source, type_name)
    }

    pub(super) fn doubt(&self, doubt: Doubt) {
        let mut doubts = lock(&self.doubts);
        if !doubts.contains(&doubt) {
            doubts.push(doubt);
        }
    }

    pub(super) fn note(&self, sentence: String) {
        lock(&self.notes).insert(sentence);
    }

    /// A seed that no earlier object had, and that does not depend on unrelated objects.
    pub(super) fn new_seed(&self, configuration: String) -> String {
        let mut created = lock(&self.created);
        let count = created.entry(configuration.clone()).or_default();
        *count += 1;
        digest(&[&configuration, &count.to_string()])
    }

    pub(super) fn remote(&self, type_name: &str, state: &Value) -> Option<Remote> {
        lock(&self.remotes).get(&remote_key(type_name, state)).cloned()
    }

    /// An update undoes the drift of those attributes that it writes. A deleted object is kept,
    /// because its successor may have been created first, with the same id.
    pub(super) fn applied(&self, type_name: &str, ty: &Type, prior: &Value, state: &Value) {
        let mut remotes = lock(&self.remotes);
        let key = remote_key(type_name, state);
        let earlier = remotes.remove(&key).filter(|_| !prior.is_null());
        let is_deleted = earlier.as_ref().is_some_and(|it| it.is_deleted);
        let is_unreadable = earlier.as_ref().is_some_and(|it| it.is_unreadable);
        let mut changed = earlier.map(|it| it.changed).unwrap_or_default();
        changed.retain(|name, _| prior.get(name) == state.get(name));
        remotes.insert(key, Remote { ty: ty.clone(), changed, is_deleted, is_unreadable });
    }
}

/// Converts a value in which objects may leave attributes out.
fn completed(given: &Value, ty: &Type) -> Option<Value> {
    mocks::check(given, ty, &[]).ok()?;
    given.convert(ty).ok().or_else(|| tfprobe_plugin::codec::json::with_type(given, ty).ok())
}
