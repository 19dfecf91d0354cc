//! The parts of an address.

use serde::{Deserialize, Serialize};

use crate::PathStep;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Index(u64),
    Name(String),
    /// The key `[*]`, which only a pattern can have.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Part {
    pub name: String,
    pub key: Option<Key>,
}

/// A resource instance such as `module.app["a"].data.stub_lookup.zone[0]`, or a module instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address(pub(super) Box<[Part]>);

impl Address {
    /// Returns the parts after the module path: none, `TYPE NAME`, or `data TYPE NAME`.
    pub(super) fn resource(&self) -> &[Part] {
        let mut parts = &self.0[..];
        while let [first, _, rest @ ..] = parts
            && first.name == "module"
        {
            parts = rest;
        }
        parts
    }

    /// Returns the address, without keys, that is spelt with these words.
    pub fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| Part { name: name.to_owned(), key: None }).collect())
    }

    /// Returns the address under which reports list a root output.
    pub fn of_output(name: &str) -> Self {
        Self::from_names(["output", name])
    }

    /// Returns the address of a module call within its own module.
    pub fn of_call(name: &str) -> Self {
        Self::from_names(["module", name])
    }

    /// Returns this address as one inside `module`. `None` stands for the root module.
    pub fn within(&self, module: Option<&Self>) -> Self {
        Self(module.into_iter().chain([self]).flat_map(|address| address.0.to_vec()).collect())
    }

    /// Returns the words that the address is spelt with, less its keys.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|part| part.name.as_str())
    }

    pub fn is_module(&self) -> bool {
        self.resource().is_empty()
    }

    pub fn is_managed(&self) -> bool {
        self.resource().len() == 2
    }

    pub fn type_name(&self) -> &str {
        self.resource().iter().nth_back(1).map_or("", |part| &part.name)
    }

    /// Returns the last name, without its key.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", |part| &part.name)
    }

    pub fn is_ephemeral(&self) -> bool {
        matches!(self.resource(), [mode, _, _] if mode.name == "ephemeral")
    }

    /// Whether this is a root output. One is written `output.NAME`, and no provider has a type
    /// `output`.
    pub fn is_output(&self) -> bool {
        self.0.len() == 2 && self.type_name() == "output"
    }

    pub fn key(&self) -> Option<&Key> {
        self.0.last()?.key.as_ref()
    }

    /// Returns the keys of the address's modules, and then its own key.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Key> {
        self.0.iter().filter_map(|part| part.key.as_ref())
    }

    /// Returns the innermost key, if that comes from a `count`.
    pub fn last_index(&self) -> Option<u64> {
        match self.keys().next_back()? {
            Key::Index(index) => Some(*index),
            _ => None,
        }
    }

    /// Returns the name and key of each module that the address is in, from the root down.
    pub fn module_path(&self) -> impl Iterator<Item = (&str, Option<&Key>)> {
        let modules = &self.0[..self.0.len() - self.resource().len()];
        modules.iter().skip(1).step_by(2).map(|part| (part.name.as_str(), part.key.as_ref()))
    }

    /// Returns each module call and module instance around the address, and then its block and
    /// itself. The widest comes first.
    pub fn enclosing(&self) -> impl Iterator<Item = Self> {
        let ends = (1..=self.module_path().count()).map(|depth| 2 * depth).chain([self.0.len()]);
        ends.map(|end| Self(self.0[..end].into()))
            .flat_map(|instance| [instance.clone().with_key(None), instance])
    }

    pub fn with_key(mut self, key: Option<Key>) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.key = key;
        }
        self
    }

    /// Returns the block in the configuration that this is an instance of.
    pub fn without_keys(&self) -> Self {
        Self(self.0.iter().map(|part| Part { name: part.name.clone(), key: None }).collect())
    }

    /// Whether `other` is this, an instance of this, or inside this module.
    pub fn contains(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self.0.iter().zip(&other.0).all(|(outer, inner)| {
                outer.name == inner.name && (outer.key.is_none() || outer.key == inner.key)
            })
    }

    /// Returns where this address goes when `from` is moved to `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        if !from.contains(self) {
            return None;
        }
        let last = &self.0[from.0.len() - 1];
        let rest = &self.0[from.0.len()..];
        let keeps_key = from.0.last()?.key.is_none() && last.key.is_some();
        let head = if keeps_key { to.clone().with_key(last.key.clone()) } else { to.clone() };
        Some(Self(head.0.iter().chain(rest).cloned().collect()))
    }

    /// Rewrites each string key, which is the only place where a value can get into an address.
    pub fn map_keys(&mut self, mut change: impl FnMut(&mut String)) {
        for part in &mut self.0 {
            if let Some(Key::Name(key)) = &mut part.key {
                change(key);
            }
        }
    }
}

impl From<&PathStep> for Key {
    fn from(step: &PathStep) -> Self {
        match step {
            PathStep::Key(name) => Self::Name(name.clone()),
            PathStep::Index(index) => Self::Index(*index as u64),
        }
    }
}
