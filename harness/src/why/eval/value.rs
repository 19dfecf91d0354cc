//! A value in the plan, with the upstream changes that it carries.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use serde_json::Value as Json;
use tfprobe_model::PathStep;

use super::trace::{Route, Trace};

#[derive(Clone)]
pub struct Value {
    pub shape: Shape,
    /// The changes that made this node what it is; its items have their own. For an unknown value,
    /// the changes that make it unknown.
    pub(super) changes: Trace,
    /// What it would be without them. Shared lazily with the items: see [`Value::child`].
    pub(super) was: Option<Rc<Value>>,
    /// The variables, files and data sources in it, which may have changed without our knowing.
    pub(super) inputs: Trace,
    /// Not yet added to the traces here and below, so that passing a large value costs nothing.
    pub(super) route: Route,
}

#[derive(Clone)]
pub enum Shape {
    Null,
    Bool(bool),
    Number(f64),
    /// With the parts that a template made it from.
    Text(Rc<str>, Option<Rc<[Value]>>),
    Many(Rc<Collection>),
    /// Unknown to the engine. It holds what it will be if every unknown comes out as it was.
    Unknown(Rc<Value>),
    /// Known to the engine but not to us. Two with the same number are the same. If it is a
    /// template, it has the parts that we do know, in order.
    Opaque(u64, Option<Rc<[Option<Rc<str>>]>>),
    /// An evaluation error, or a key that is not there.
    Failed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    List,
    Set,
    Map,
}

/// Its summaries are kept, or a large collection that many instances use would cost its square.
pub struct Collection {
    pub form: Form,
    /// A map's keys, in order.
    pub keys: Vec<String>,
    pub(super) items: Vec<Value>,
    pub(super) changes: Trace,
    pub(super) unknowns: Trace,
    pub(super) inputs: Trace,
    pub(super) is_changed: bool,
    has_opaque: bool,
    pub(super) fingerprint: OnceCell<u64>,
    pub(super) earlier: OnceCell<Shape>,
    pub(super) settled: OnceCell<Shape>,
}

pub fn hash_of(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

impl Collection {
    pub(super) fn shape(form: Form, keys: Vec<String>, items: Vec<Value>) -> Shape {
        let all = |trace: fn(&Value) -> Trace| Trace::any(items.iter().map(trace));
        Shape::Many(Rc::new(Self {
            form,
            keys,
            changes: all(Value::all_changes),
            unknowns: all(Value::unknowns),
            inputs: all(Value::all_inputs),
            is_changed: items.iter().any(Value::is_changed),
            has_opaque: items.iter().any(Value::has_opaque),
            items,
            fingerprint: OnceCell::new(),
            earlier: OnceCell::new(),
            settled: OnceCell::new(),
        }))
    }

    pub(super) fn mapped(&self, change: fn(&Value) -> Value) -> Shape {
        Self::shape(self.form, self.keys.clone(), self.items.iter().map(change).collect())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn get(&self, step: &PathStep) -> Option<&Value> {
        self.items.get(match (step, self.form) {
            (PathStep::Key(key), Form::Map) => self.keys.binary_search(key).ok()?,
            (PathStep::Index(key), Form::Map) => self.keys.binary_search(&key.to_string()).ok()?,
            (PathStep::Key(index), _) => index.parse().ok()?,
            (PathStep::Index(index), _) => *index,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = PathStep> {
        (0..self.len())
            .map(|at| self.keys.get(at).cloned().map_or(PathStep::Index(at), PathStep::Key))
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        let (changes, inputs, route) = Default::default();
        Self { shape, changes, was: None, inputs, route }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Shape::Null.into(),
            Json::Bool(it) => Shape::Bool(*it).into(),
            Json::Number(it) => Shape::Number(it.as_f64().unwrap_or_default()).into(),
            Json::String(it) => Self::text(it),
            Json::Array(items) => Self::list(items.iter().map(Self::from)),
            Json::Object(fields) => Self::map(fields.iter().map(|(k, v)| (k.clone(), v.into()))),
        }
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Shape::Text(text.into(), None).into()
    }

    pub fn opaque(identity: impl Hash) -> Self {
        Shape::Opaque(hash_of(identity), None).into()
    }

    pub fn unknown(because: Trace, if_unchanged: Self) -> Self {
        Self { changes: because, ..Shape::Unknown(Rc::new(if_unchanged)).into() }
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(Form::List, items.into_iter().collect())
    }

    pub(super) fn sequence(form: Form, items: Vec<Self>) -> Self {
        Collection::shape(form, Vec::new(), items).into()
    }

    /// The last entry with a key wins.
    pub fn map(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        let (keys, items) = entries.into_iter().collect::<BTreeMap<_, _>>().into_iter().unzip();
        Collection::shape(Form::Map, keys, items).into()
    }

    pub fn collection(&self) -> Option<&Collection> {
        match &self.shape {
            Shape::Many(collection) => Some(collection),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown(_))
    }

    pub fn is_failed(&self) -> bool {
        matches!(self.shape, Shape::Failed)
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self.shape, Shape::Opaque(..))
    }

    pub fn has_opaque(&self) -> bool {
        self.is_opaque() || self.collection().is_some_and(|all| all.has_opaque)
    }

    pub fn has_unknown(&self) -> bool {
        self.is_unknown() || self.collection().is_some_and(|all| !all.unknowns.is_empty())
    }

    pub fn is_changed(&self) -> bool {
        self.was.is_some() || self.is_unknown() || self.collection().is_some_and(|it| it.is_changed)
    }

    pub fn as_text(&self) -> Option<Rc<str>> {
        match &self.shape {
            Shape::Text(text, _) => Some(text.clone()),
            Shape::Number(number) => Some(number.to_string().into()),
            Shape::Bool(flag) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match &self.shape {
            Shape::Number(number) => Some(*number),
            _ => self.as_text()?.parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    pub fn as_index(&self) -> Option<usize> {
        self.as_number().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as usize)
    }

    pub fn as_step(&self) -> Option<PathStep> {
        match self.shape {
            Shape::Number(_) => self.as_index().map(PathStep::Index),
            _ => Some(PathStep::Key(self.as_text()?.to_string())),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_text()?.parse().ok()
    }

    pub fn without_parts(mut self) -> Self {
        if let Shape::Text(_, parts) = &mut self.shape {
            *parts = None;
        }
        self
    }

    pub fn parts(&self) -> Vec<Self> {
        let Shape::Text(_, Some(parts)) = &self.shape else { return Vec::new() };
        parts.iter().map(|part| part.clone().via(&self.route)).collect()
    }
}
