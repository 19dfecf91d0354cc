//! What a list, set, tuple, map or object holds.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Marks, Type, Value};

pub type Sequence = Collection<Vec<Value>>;
pub type Mapping = Collection<BTreeMap<String, Value>>;

/// Elements, and facts about them that would otherwise take a walk to find.
#[derive(Debug)]
pub struct Collection<T> {
    pub(super) elements: T,
    /// A tuple's or an object's type is worked out when it is first asked for.
    pub(super) ty: OnceLock<Type>,
    pub(super) summary: Summary,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Summary {
    pub has_unknown: bool,
    pub marks: Marks,
    pub depth: usize,
    pub size: usize,
}

impl Summary {
    fn of<'a>(elements: impl Iterator<Item = &'a Value>) -> Self {
        let empty = Self { depth: 1, size: 1, ..Self::default() };
        elements.map(Value::summary).fold(empty, |all, one| Self {
            has_unknown: all.has_unknown || one.has_unknown,
            marks: all.marks | one.marks,
            depth: all.depth.max(one.depth + 1),
            size: all.size.saturating_add(one.size),
        })
    }
}

impl<T> std::ops::Deref for Collection<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.elements
    }
}

impl<T: PartialEq> PartialEq for Collection<T> {
    fn eq(&self, other: &Self) -> bool {
        let is_same_type = self.ty.get().zip(other.ty.get()).is_none_or(|(a, b)| a == b);
        std::ptr::eq(self, other) || is_same_type && self.elements == other.elements
    }
}

pub(super) fn sequence(ty: Option<Type>, elements: Vec<Value>) -> Arc<Sequence> {
    let summary = Summary::of(elements.iter());
    Arc::new(Collection { elements, ty: ty.map(OnceLock::from).unwrap_or_default(), summary })
}

pub(super) fn mapping(
    ty: Option<Type>,
    entries: impl IntoIterator<Item = (impl Into<String>, Value)>,
) -> Arc<Mapping> {
    let normal = |key: String| if is_nfc(&key) { key } else { key.nfc().collect() };
    let elements: BTreeMap<_, _> =
        entries.into_iter().map(|(k, v)| (normal(k.into()), v)).collect();
    let mut summary = Summary::of(elements.values());
    summary.size = elements.keys().map(String::len).fold(summary.size, usize::saturating_add);
    Arc::new(Collection { elements, ty: ty.map(OnceLock::from).unwrap_or_default(), summary })
}
