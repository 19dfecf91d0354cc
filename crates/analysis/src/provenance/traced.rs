//! A value in the plan, with the upstream changes that each of its parts carries.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

use tfprobe_config::eval::{EvalError, EvalResult};
use tfprobe_model::{PathStep, Type, Value, ValueKind};

use super::trace::{Route, Trace};
use crate::hash::hash_of;
use crate::stack::release;

/// Locals that wrap or double each other could otherwise exhaust the stack, or take for ever to
/// compare. A collection past either limit is opaque.
const MAX_DEPTH: usize = 200;
const MAX_PARTS: usize = 1 << 24;

#[derive(Clone)]
pub struct Traced {
    pub shape: Shape,
    /// The changes that made this node what it is; its items have their own. For an unknown value,
    /// the changes that make it unknown.
    pub(super) changes: Trace,
    /// What the value would be without those changes. [`Traced::child`] hands this down to an item
    /// only when the item is read.
    pub(super) was: Option<Rc<Traced>>,
    /// The variables, files and data sources in the value, which may have changed without our
    /// knowing.
    pub(super) inputs: Trace,
    /// The inputs that decide only which items a collection has. An item that is there does not
    /// take them on.
    pub(super) extent: Trace,
    /// The names that the value has passed. They are not yet in the traces here and below, so that
    /// passing a large value costs nothing.
    pub(super) route: Route,
    /// Whether the type of a collection is a guess. A plan's JSON does not tell a list from a set,
    /// or a map from an object. The type of a collection that comes from it is a guess, on which no
    /// answer may rest.
    pub(super) is_untyped: bool,
}

#[derive(Clone)]
pub enum Shape {
    /// A string, number, bool or null, without marks.
    Scalar(Value, TemplateParts),
    Many(Rc<Collection>),
    /// A value that is unknown to the engine. This holds what it will be if every unknown comes out
    /// as it was.
    Unknown(Rc<Traced>),
    /// A value that the engine knows and we do not. It may be any value, or an error. Two with the
    /// same number are the same, and a template has its parts.
    Opaque(u64, TemplateParts),
    /// An evaluation error, or a key that is not there. The evaluator's error has a type, which a
    /// conditional takes into account even for the branch that it does not take.
    Failed(Option<Rc<EvalError>>),
}

/// What a template made a string from, or the one value of which the string is an encoding.
#[derive(Clone, Default)]
pub struct TemplateParts {
    pub(super) all: Option<Rc<[Traced]>>,
    pub(super) is_encoded: bool,
}

impl TemplateParts {
    pub fn is_empty(&self) -> bool {
        self.all.is_none()
    }

    pub(super) fn joined(all: Option<Rc<[Traced]>>) -> Self {
        Self { all, is_encoded: false }
    }

    pub(super) fn via(&self, route: &Route) -> Self {
        let all =
            self.all.as_ref().map(|all| all.iter().map(|part| part.clone().via(route)).collect());
        Self { all, is_encoded: self.is_encoded }
    }
}

impl Drop for TemplateParts {
    fn drop(&mut self) {
        release(&mut self.all);
    }
}

/// The kind of a collection, with the type of its elements where they share one.
#[derive(Clone, PartialEq)]
pub enum Form {
    List(Type),
    Set(Type),
    Tuple,
    Map(Type),
    Object,
}

impl Form {
    pub(super) fn of(value: &Value) -> Option<Self> {
        let element = || value.ty().element().cloned();
        Some(match value.kind() {
            ValueKind::List(_) => Self::List(element()?),
            ValueKind::Set(_) => Self::Set(element()?),
            ValueKind::Tuple(_) => Self::Tuple,
            ValueKind::Map(_) => Self::Map(element()?),
            ValueKind::Object(_) => Self::Object,
            _ => return None,
        })
    }
}

/// The items of a traced collection. Facts about them are stored, because each of thousands of
/// instances may ask for those of one large collection.
pub struct Collection {
    pub form: Form,
    /// The keys of a map or object, in order.
    pub keys: Vec<String>,
    pub(super) items: Vec<Traced>,
    pub(super) changes: Trace,
    pub(super) unknowns: Trace,
    pub(super) inputs: Trace,
    pub(super) is_changed: bool,
    has_opaque: bool,
    has_failed: bool,
    has_untyped: bool,
    depth: usize,
    parts: usize,
    value: OnceCell<Value>,
    pub(super) fingerprint: OnceCell<u64>,
    pub(super) earlier: OnceCell<Shape>,
    pub(super) settled: OnceCell<Shape>,
}

impl Collection {
    pub(super) fn shape(form: Form, keys: Vec<String>, items: Vec<Traced>) -> Shape {
        let all = |trace: fn(&Traced) -> Trace| Trace::any(items.iter().map(trace));
        let nested = || items.iter().filter_map(Traced::nested);
        Shape::Many(Rc::new(Self {
            form,
            keys,
            changes: all(Traced::all_changes),
            unknowns: all(Traced::unknowns),
            inputs: all(Traced::all_inputs),
            is_changed: items.iter().any(Traced::is_changed),
            has_opaque: items.iter().any(Traced::has_opaque),
            has_failed: items.iter().any(Traced::has_failed),
            has_untyped: items.iter().any(Traced::has_untyped),
            depth: 1 + nested().map(|inner| inner.depth).max().unwrap_or(0),
            parts: nested().map(|inner| inner.parts).fold(items.len(), usize::saturating_add),
            items,
            value: OnceCell::new(),
            fingerprint: OnceCell::new(),
            earlier: OnceCell::new(),
            settled: OnceCell::new(),
        }))
    }

    pub(super) fn mapped(&self, change: fn(&Traced) -> Traced) -> Shape {
        Self::shape(self.form.clone(), self.keys.clone(), self.items.iter().map(change).collect())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn has_keys(&self) -> bool {
        matches!(self.form, Form::Map(_) | Form::Object)
    }

    pub fn is_set(&self) -> bool {
        matches!(self.form, Form::Set(_))
    }

    pub(super) fn get(&self, step: &PathStep) -> Option<&Traced> {
        self.items.get(match (step, self.has_keys()) {
            (PathStep::Key(key), true) => self.keys.binary_search(key).ok()?,
            (PathStep::Index(key), true) => self.keys.binary_search(&key.to_string()).ok()?,
            (PathStep::Key(index), false) => index.parse().ok()?,
            (PathStep::Index(index), false) => *index,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = PathStep> {
        (0..self.len())
            .map(|at| self.keys.get(at).cloned().map_or(PathStep::Index(at), PathStep::Key))
    }

    fn value(&self) -> &Value {
        self.value.get_or_init(|| {
            let items = self.items.iter().map(|item| item.value().unwrap_or(Value::UNKNOWN));
            let loose = if self.has_keys() {
                Value::object(self.keys.iter().zip(items))
            } else {
                Value::tuple(items)
            };
            let ty = match self.form.clone() {
                Form::List(element) => Type::list(element),
                Form::Set(element) => Type::set(element),
                Form::Map(element) => Type::map(element),
                Form::Tuple | Form::Object => return loose,
            };
            // What an item would have been under other circumstances may be of another type.
            loose.convert(&ty).ok().filter(|converted| !converted.is_unknown()).unwrap_or(loose)
        })
    }
}

impl From<Shape> for Traced {
    fn from(shape: Shape) -> Self {
        let (changes, inputs, extent, route) = Default::default();
        Self { shape, changes, was: None, inputs, extent, route, is_untyped: false }
    }
}

/// A value that carries no changes. An unknown part of it becomes opaque.
impl From<&Value> for Traced {
    fn from(value: &Value) -> Self {
        let Some(form) = Form::of(value) else {
            return if value.is_unknown() {
                Self::opaque("unknown")
            } else {
                Shape::Scalar(value.unmarked(), TemplateParts::default()).into()
            };
        };
        let keys = value.entries().into_iter().flat_map(|all| all.keys().cloned()).collect();
        Collection::shape(form, keys, value.children().map(|(_, item)| item.into()).collect())
            .into()
    }
}

impl Traced {
    pub fn scalar(value: impl Into<Value>) -> Self {
        Self::from(&value.into())
    }

    pub fn failed() -> Self {
        Shape::Failed(None).into()
    }

    pub fn opaque(identity: impl Hash) -> Self {
        Shape::Opaque(hash_of(identity), TemplateParts::default()).into()
    }

    pub fn unknown(because: Trace, if_unchanged: Self) -> Self {
        Self { changes: because, ..Shape::Unknown(Rc::new(if_unchanged)).into() }
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Collection::shape(Form::Tuple, Vec::new(), items.into_iter().collect()).into()
    }

    /// Builds an object. The last entry with a key wins.
    pub fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        let (keys, items) = entries.into_iter().collect::<BTreeMap<_, _>>().into_iter().unzip();
        Collection::shape(Form::Object, keys, items).into()
    }

    /// Returns what the evaluator is given, in which opaque parts are unknown too. `None` for an
    /// error.
    pub fn value(&self) -> Option<Value> {
        Some(match &self.shape {
            Shape::Scalar(value, _) => value.clone(),
            Shape::Many(all) => all.value().clone(),
            Shape::Unknown(inner) => match &inner.shape {
                Shape::Scalar(value, _) => Value::unknown(value.ty()),
                _ => Value::UNKNOWN,
            },
            Shape::Opaque(_, parts) if parts.all.is_some() => Value::unknown(Type::String),
            Shape::Opaque(..) => Value::UNKNOWN,
            Shape::Failed(_) => return None,
        })
    }

    /// Returns the value or its error, as the evaluator takes an operand.
    pub(super) fn result(&self) -> EvalResult {
        self.value().ok_or_else(|| match &self.shape {
            Shape::Failed(Some(error)) => EvalError::clone(error),
            _ => EvalError::invalid("this has no value"),
        })
    }

    /// Gives a failed value the error that `evaluate` returns.
    pub(super) fn with_error(mut self, evaluate: impl FnOnce() -> EvalResult) -> Self {
        if let Shape::Failed(error) = &mut self.shape {
            *error = evaluate().err().map(Rc::new);
        }
        self
    }

    pub fn collection(&self) -> Option<&Collection> {
        match &self.shape {
            Shape::Many(collection) => Some(collection),
            _ => None,
        }
    }

    /// Returns the collection that the value is, or that it will be once it is known.
    fn nested(&self) -> Option<&Collection> {
        match &self.shape {
            Shape::Unknown(inner) => inner.nested(),
            _ => self.collection(),
        }
    }

    pub(super) fn is_past_limits(&self) -> bool {
        self.nested()
            .is_some_and(|collection| collection.depth > MAX_DEPTH || collection.parts > MAX_PARTS)
    }

    pub(super) fn untyped(self, is_untyped: bool) -> Self {
        let is_untyped = self.is_untyped || is_untyped && self.collection().is_some();
        Self { is_untyped, ..self }
    }

    pub(super) fn has_untyped(&self) -> bool {
        self.is_untyped || self.collection().is_some_and(|all| all.has_untyped)
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Value::is_null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown(_))
    }

    pub fn is_failed(&self) -> bool {
        matches!(self.shape, Shape::Failed(_))
    }

    /// Whether the value or a part of it failed. Only an earlier value can have a failed part.
    pub(super) fn has_failed(&self) -> bool {
        self.is_failed() || self.collection().is_some_and(|all| all.has_failed)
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
        self.was.is_some()
            || self.is_unknown()
            || self.collection().is_some_and(|collection| collection.is_changed)
    }

    pub fn as_scalar(&self) -> Option<&Value> {
        match &self.shape {
            Shape::Scalar(value, _) => Some(value),
            _ => None,
        }
    }

    /// Converts the value as an engine does where it needs a string. The next three methods do so
    /// for other types.
    pub fn to_text(&self) -> Option<String> {
        Some(self.as_scalar()?.convert(&Type::String).ok()?.as_str()?.to_owned())
    }

    pub fn to_bool(&self) -> Option<bool> {
        self.as_scalar()?.convert(&Type::Bool).ok()?.as_bool()
    }

    pub fn to_index(&self) -> Option<usize> {
        self.as_scalar()?.convert(&Type::Number).ok()?.as_number()?.to_usize()
    }

    pub fn to_step(&self) -> Option<PathStep> {
        let index = self.as_scalar()?.as_number().and_then(|number| number.to_usize());
        index.map(PathStep::Index).or_else(|| self.to_text().map(PathStep::Key))
    }
}
