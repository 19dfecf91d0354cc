//! Which values are made up: those that were invented or mocked, and those that hold an assumed account.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use tfprobe_model::{AttributePath, Value};
use tfprobe_plugin::lock;

use super::Cloud;
use crate::inventions::{Invention, Ledger};
use crate::values::{id_or_fingerprint, is_set, leaves};

/// The key is whether the object is a data source, its type, and its id or else a digest of its state.
pub(super) type PathsByObject = Mutex<BTreeMap<(bool, String, String), Vec<AttributePath>>>;

/// Cuts each path short at the first set, whose members have no place of their own.
fn outside_sets(
    object: &Value,
    paths: impl IntoIterator<Item = AttributePath>,
) -> Vec<AttributePath> {
    let paths = paths.into_iter().map(|mut path| {
        let set = (1..path.0.len()).find(|end| object.at(&path.0[..*end]).is_some_and(is_set));
        path.0.truncate(set.unwrap_or(path.0.len()));
        path
    });
    Vec::from_iter(BTreeSet::from_iter(paths))
}

pub(super) fn object_key(
    is_data_source: bool,
    type_name: &str,
    state: &Value,
) -> (bool, String, String) {
    (is_data_source, type_name.to_owned(), id_or_fingerprint(state))
}

impl Cloud {
    /// Returns the invented values that occur in a text, such as an error or an instance key.
    pub fn inventions_in(&self, text: &str) -> Vec<Invention> {
        self.ledger().found_in(text).into_iter().map(|entry| entry.invention.clone()).collect()
    }

    /// Returns a value that was invented for this attribute of some object of the type.
    pub fn invention_at(
        &self,
        is_data_source: bool,
        type_name: &str,
        attribute: &str,
    ) -> Option<Invention> {
        self.ledger().example(is_data_source, type_name, attribute).cloned()
    }

    /// Returns the parts of this object that were invented for it: single values, collections whose
    /// length is invented, and sets that hold either.
    pub fn invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
    ) -> Vec<AttributePath> {
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).get(&key).cloned().unwrap_or_default()
    }

    pub(crate) fn set_invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
        paths: impl IntoIterator<Item = AttributePath>,
    ) {
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).insert(key, outside_sets(object, paths));
    }

    /// Returns the parts of this object that the real one need not have: those that were invented,
    /// and those that come from a mock or from an assumed account.
    pub fn made_up_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
    ) -> Vec<AttributePath> {
        let key = object_key(is_data_source, type_name, object);
        let of = |paths: &PathsByObject| lock(paths).get(&key).cloned().unwrap_or_default();
        [of(&self.invented_paths), of(&self.supplied_paths)].concat()
    }

    /// Notes the `mocked` paths of an object, and each that holds an assumed account although the
    /// configuration does not.
    pub(crate) fn add_supplied_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        (config, object): (&Value, &Value),
        mut mocked: Vec<AttributePath>,
    ) {
        let (mut assumed, written) = (self.assumed(), config.to_string());
        assumed.retain(|text| !written.contains(text));
        let holds_one = |leaf: &Value| {
            leaf.as_str().is_some_and(|own| assumed.iter().any(|text| own.contains(text)))
        };
        mocked.extend(
            leaves(object).into_iter().filter(|(_, leaf)| holds_one(leaf)).map(|(path, _)| path),
        );
        let mut supplied = lock(&self.supplied_paths);
        let paths = supplied.entry(object_key(is_data_source, type_name, object)).or_default();
        *paths = outside_sets(object, paths.drain(..).chain(mocked));
    }

    /// Returns the accounts, tenants and regions that were invented or mocked.
    pub fn assumed(&self) -> Vec<String> {
        lock(&self.assumed).iter().cloned().collect()
    }

    pub(crate) fn assume(&self, text: &str) {
        lock(&self.assumed).insert(text.to_owned());
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }
}
