//! The one value type. Cloning a value is cheap, because collections are shared.

use std::collections::BTreeMap;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::collection::{Mapping, Sequence, Summary, mapping, sequence};
use super::{Marks, Number, Type, Unknown, set};
use crate::PathStep;

/// A typed value, which may be null, unknown or marked.
///
/// `==` on this type compares content, types and marks, and holds for two unknowns of one type. It
/// is not the language's `==`.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    kind: ValueKind,
    marks: Marks,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    Null(Type),
    /// A value that is not known until the apply.
    Unknown(Unknown),
    Bool(bool),
    Number(Number),
    /// A string in Unicode normal form C.
    String(Arc<str>),
    List(Arc<Sequence>),
    /// A set's members have no repeats, and are in the order in which engines go through them.
    Set(Arc<Sequence>),
    Tuple(Arc<Sequence>),
    Map(Arc<Mapping>),
    Object(Arc<Mapping>),
}

impl Value {
    /// A bare `null`, which has no type yet.
    pub const NULL: Self = Self::null(Type::Dynamic);
    /// A null to borrow, in place of a part that is not there.
    pub const MISSING: &Self = &Self::NULL;
    /// A value of which not even the type is known.
    pub const UNKNOWN: Self = Self::unknown(Type::Dynamic);

    pub(super) const fn new(kind: ValueKind) -> Self {
        Self { kind, marks: Marks::NONE }
    }

    pub const fn null(ty: Type) -> Self {
        Self::new(ValueKind::Null(ty))
    }

    pub const fn unknown(ty: Type) -> Self {
        Self::new(ValueKind::Unknown(Unknown { ty, refinements: None }))
    }

    pub fn string(text: &str) -> Self {
        let normal = if is_nfc(text) { text.into() } else { String::from_iter(text.nfc()).into() };
        Self::new(ValueKind::String(normal))
    }

    /// Makes a list. Each item must have the type `element` already.
    pub fn list(element: Type, items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(ValueKind::List(sequence(Some(Type::list(element)), Vec::from_iter(items))))
    }

    /// Makes a set. Each item must have the type `element` already. The items' marks move to the
    /// set.
    pub fn set(element: Type, items: impl IntoIterator<Item = Self>) -> Self {
        let items = Vec::from_iter(items);
        let marks = items.iter().map(Self::deep_marks).collect();
        let members = set::members(items.iter().map(Self::unmarked_deeply).collect());
        Self { kind: ValueKind::Set(sequence(Some(Type::set(element)), members)), marks }
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(ValueKind::Tuple(sequence(None, Vec::from_iter(items))))
    }

    /// Makes a map. Each value must have the type `element` already. The last entry with a key
    /// wins.
    pub fn map(
        element: Type,
        entries: impl IntoIterator<Item = (impl Into<String>, Self)>,
    ) -> Self {
        Self::new(ValueKind::Map(mapping(Some(Type::map(element)), entries)))
    }

    /// Makes an object. The last entry with a key wins.
    pub fn object(entries: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::new(ValueKind::Object(mapping(None, entries)))
    }

    pub fn kind(&self) -> &ValueKind {
        &self.kind
    }

    pub fn ty(&self) -> Type {
        match &self.kind {
            ValueKind::Null(ty) | ValueKind::Unknown(Unknown { ty, .. }) => ty.clone(),
            ValueKind::Bool(_) => Type::Bool,
            ValueKind::Number(_) => Type::Number,
            ValueKind::String(_) => Type::String,
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
                all.ty.get_or_init(|| Type::tuple(all.iter().map(Self::ty))).clone()
            }
            ValueKind::Map(all) | ValueKind::Object(all) => {
                all.ty.get_or_init(|| Type::object(all.iter().map(|(k, v)| (k, v.ty())))).clone()
            }
        }
    }

    pub(super) fn summary(&self) -> Summary {
        let leaf = Summary { has_unknown: self.is_unknown(), size: 1, ..Summary::default() };
        let below = match &self.kind {
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => all.summary,
            ValueKind::Map(all) | ValueKind::Object(all) => all.summary,
            ValueKind::String(text) => Summary { size: 1 + text.len(), ..leaf },
            _ => leaf,
        };
        Summary { marks: below.marks | self.marks, ..below }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, ValueKind::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, ValueKind::Unknown(_))
    }

    /// Whether the value is a list, set, tuple, map or object that is known and not null.
    pub fn is_collection(&self) -> bool {
        self.items().is_some() || self.entries().is_some()
    }

    /// Whether the value is null, or a string or collection with nothing in it. The older plugin
    /// SDK does not tell these apart.
    pub fn is_blank(&self) -> bool {
        self.is_null()
            || self.as_str() == Some("")
            || self.is_collection() && self.children().next().is_none()
    }

    /// Whether the value, or any part of it, is unknown.
    pub fn has_unknown(&self) -> bool {
        self.summary().has_unknown
    }

    /// Returns how many collections nest in the value, which is 0 for a scalar.
    pub fn depth(&self) -> usize {
        self.summary().depth
    }

    /// Counts the value's parts and the bytes of its strings. A shared part counts each time that
    /// it occurs.
    pub fn size(&self) -> usize {
        self.summary().size
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.kind {
            ValueKind::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match &self.kind {
            ValueKind::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            ValueKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the items of a list, set or tuple. The items do not carry the collection's marks.
    pub fn items(&self) -> Option<&[Self]> {
        match &self.kind {
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => Some(all),
            _ => None,
        }
    }

    /// Returns the entries of a map or object. The entries do not carry the collection's marks.
    pub fn entries(&self) -> Option<&BTreeMap<String, Self>> {
        match &self.kind {
            ValueKind::Map(all) | ValueKind::Object(all) => Some(all),
            _ => None,
        }
    }

    /// Returns an entry of a map or object.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.get(key)
    }

    pub fn child(&self, step: &PathStep) -> Option<&Self> {
        match step {
            PathStep::Key(key) => self.get(key),
            PathStep::Index(index) => self.items()?.get(*index),
        }
    }

    pub fn at(&self, path: &[PathStep]) -> Option<&Self> {
        path.iter().try_fold(self, Self::child)
    }

    /// Returns the elements of any collection, each with the step that leads to it.
    pub fn children(&self) -> impl Iterator<Item = (PathStep, &Self)> {
        let items = self.items().into_iter().flatten().enumerate();
        let entries = self.entries().into_iter().flatten();
        let items = items.map(|(index, item)| (PathStep::Index(index), item));
        items.chain(entries.map(|(key, value)| (PathStep::Key(key.clone()), value)))
    }

    /// Returns the same kind of collection, with each element changed to another of its type.
    pub fn map_children(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        let element = || self.ty().element().cloned().unwrap_or(Type::Dynamic);
        let changed = match &self.kind {
            ValueKind::List(all) => Self::list(element(), all.iter().map(change)),
            ValueKind::Set(all) => Self::set(element(), all.iter().map(change)),
            ValueKind::Tuple(all) => Self::tuple(all.iter().map(change)),
            ValueKind::Map(all) => Self::map(element(), all.iter().map(|(k, v)| (k, change(v)))),
            ValueKind::Object(all) => Self::object(all.iter().map(|(k, v)| (k, change(v)))),
            _ => self.clone(),
        };
        changed.marked(self.marks)
    }

    /// Returns the value's own marks, and not those of its elements.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// Returns the marks of the value and of all its parts.
    pub fn deep_marks(&self) -> Marks {
        self.summary().marks
    }

    pub fn is_sensitive(&self) -> bool {
        self.marks.contains(Marks::SENSITIVE)
    }

    /// Whether the value, or any part of it, is sensitive.
    pub fn has_sensitive(&self) -> bool {
        self.deep_marks().contains(Marks::SENSITIVE)
    }

    /// Adds these marks to the value.
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    /// Returns the value without its own marks. Its elements keep theirs.
    pub fn unmarked(&self) -> Self {
        Self::new(self.kind.clone())
    }

    pub fn unmarked_deeply(&self) -> Self {
        let bare = self.unmarked();
        if bare.deep_marks().is_empty() { bare } else { bare.map_children(Self::unmarked_deeply) }
    }

    /// Returns the outermost parts that are marked as sensitive.
    pub fn sensitive_parts(&self) -> Vec<Self> {
        match self.is_sensitive() {
            true => vec![self.clone()],
            false if !self.has_sensitive() => Vec::new(),
            false => self.children().flat_map(|(_, part)| part.sensitive_parts()).collect(),
        }
    }

    /// Whether two values would be written as the same JSON: types and marks do not count. An
    /// unknown is the same as nothing, not even another unknown.
    pub fn has_same_content(&self, other: &Self) -> bool {
        if let Some((a, b)) = self.items().zip(other.items()) {
            return a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.has_same_content(b));
        }
        if let Some((a, b)) = self.entries().zip(other.entries()) {
            let mut pairs = a.iter().zip(b);
            return a.len() == b.len()
                && pairs.all(|(a, b)| a.0 == b.0 && a.1.has_same_content(b.1));
        }
        self.is_null() && other.is_null() || !self.is_unknown() && self.kind == other.kind
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NULL
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::new(ValueKind::Bool(flag))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::new(ValueKind::Number(number))
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Number::from(number).into()
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Number::from(number).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::string(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_keys_are_normalised() {
        assert_eq!(Value::from("e\u{301}"), Value::from("\u{e9}"));
        assert!(Value::object([("e\u{301}", Value::NULL)]).get("\u{e9}").is_some());
    }

    #[test]
    fn a_collection_knows_what_is_inside_it() {
        let secret = Value::from("s").marked(Marks::SENSITIVE);
        let value = Value::object([("a", Value::tuple([Value::UNKNOWN, secret.clone()]))]);
        assert!(value.has_unknown() && !value.is_unknown());
        assert!(value.has_sensitive() && !value.is_sensitive());
        assert_eq!(value.sensitive_parts(), [secret]);
        assert!(!value.unmarked_deeply().has_sensitive());
        assert_eq!(value.depth(), 2);
    }

    #[test]
    fn only_null_and_empty_values_are_blank() {
        assert!([Value::NULL, "".into(), Value::tuple([])].iter().all(Value::is_blank));
        let others = [Value::UNKNOWN, false.into(), 0_i64.into(), Value::tuple([Value::NULL])];
        assert!(!others.iter().any(Value::is_blank));
    }

    #[test]
    fn types_tell_values_apart_and_content_does_not() {
        let (list, tuple) = (Value::list(Type::String, []), Value::tuple([]));
        assert_ne!(list, tuple);
        assert_ne!(list, Value::list(Type::Number, []));
        assert!(list.has_same_content(&tuple));
        assert!(!Value::from("1").has_same_content(&1_i64.into()));
        assert!(!Value::UNKNOWN.has_same_content(&Value::UNKNOWN));
    }
}
