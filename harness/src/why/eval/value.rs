//! A value in the plan, with the upstream changes that it carries.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use serde_json::Value as Json;
use tfprobe_provider_stub::cluster::Segment;

use super::trace::{Route, Trace};
use crate::results::Effect;

#[derive(Clone)]
pub struct Value {
    pub shape: Shape,
    /// The changes that made this node what it is; its items have their own. For an unknown value,
    /// the changes that make it unknown.
    changes: Trace,
    /// What it would be without them. Shared lazily with the items: see [`Value::child`].
    was: Option<Rc<Value>>,
    /// The variables, files and data sources in it, which may have changed without our knowing.
    inputs: Trace,
    /// Not yet added to the traces here and below, so that passing a large value costs nothing.
    route: Route,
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
    changes: Trace,
    unknowns: Trace,
    inputs: Trace,
    is_changed: bool,
    has_opaque: bool,
    fingerprint: OnceCell<u64>,
    earlier: OnceCell<Shape>,
    settled: OnceCell<Shape>,
}

pub fn hash_of(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

impl Collection {
    fn shape(form: Form, keys: Vec<String>, items: Vec<Value>) -> Shape {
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

    fn mapped(&self, change: fn(&Value) -> Value) -> Shape {
        Self::shape(self.form, self.keys.clone(), self.items.iter().map(change).collect())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    fn get(&self, step: &Segment) -> Option<&Value> {
        self.items.get(match (step, self.form) {
            (Segment::Key(key), Form::Map) => self.keys.binary_search(key).ok()?,
            (Segment::Index(key), Form::Map) => self.keys.binary_search(&key.to_string()).ok()?,
            (Segment::Key(index), _) => index.parse().ok()?,
            (Segment::Index(index), _) => *index,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = Segment> {
        (0..self.len())
            .map(|at| self.keys.get(at).cloned().map_or(Segment::Index(at), Segment::Key))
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

    /// Notes that it would be `was` but for `changes`, and any that it carries already.
    pub fn blame(mut self, changes: Trace, was: Self) -> Self {
        if let Shape::Unknown(_) = self.shape {
            let inner = self.if_unchanged().blame(changes, was);
            return Self::unknown(self.own_changes(), inner).using(self.own_inputs());
        }
        if !changes.is_empty() {
            self = self.rooted();
            self.changes = Trace::any([self.changes, changes]);
        }
        Self { was: Some(Rc::new(was)), ..self }
    }

    pub fn using(self, inputs: Trace) -> Self {
        if inputs.is_empty() {
            return self;
        }
        let rooted = self.rooted();
        Self { inputs: Trace::any([rooted.inputs.clone(), inputs]), ..rooted }
    }

    pub fn via(self, route: &Route) -> Self {
        Self { route: self.route.then(route), ..self }
    }

    /// With its route handed down, so that a trace added now does not seem to have taken it.
    fn rooted(self) -> Self {
        if self.route.0.is_none() {
            return self;
        }
        let shape = match &self.shape {
            Shape::Unknown(_) => Shape::Unknown(Rc::new(self.if_unchanged())),
            Shape::Text(text, Some(_)) => Shape::Text(text.clone(), Some(self.parts().into())),
            Shape::Many(all) => {
                let down = |(step, item): (_, &Self)| item.clone().via(&self.route.down(&step));
                let items = all.steps().zip(&all.items).map(down).collect();
                Collection::shape(all.form, all.keys.clone(), items)
            }
            other => other.clone(),
        };
        let (changes, inputs) = (self.own_changes(), self.own_inputs());
        Self { shape, changes, inputs, was: self.was, route: Route::default() }
    }

    pub fn route(&self) -> &Route {
        &self.route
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

    fn routed(&self, trace: &Trace, effect: Effect) -> Trace {
        trace.clone().through(&self.route, effect)
    }

    pub fn own_changes(&self) -> Trace {
        self.routed(
            &self.changes,
            if self.is_unknown() { Effect::Unknown } else { Effect::Changed },
        )
    }

    pub fn own_inputs(&self) -> Trace {
        self.routed(&self.inputs, Effect::Changed)
    }

    /// The changes that make it, or any part of it, unknown.
    pub fn unknowns(&self) -> Trace {
        match &self.shape {
            Shape::Unknown(_) => self.own_changes(),
            Shape::Many(all) => self.routed(&all.unknowns, Effect::Unknown),
            _ => Trace::default(),
        }
    }

    pub fn all_changes(&self) -> Trace {
        let below = match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().all_changes(),
            Shape::Many(all) if all.unknowns.is_empty() => {
                self.routed(&all.changes, Effect::Changed)
            }
            Shape::Many(all) => self.routed(&all.changes, Effect::Unknown),
            _ => Trace::default(),
        };
        Trace::any([self.own_changes(), below])
    }

    pub fn all_inputs(&self) -> Trace {
        let below = match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().all_inputs(),
            Shape::Many(all) => self.routed(&all.inputs, Effect::Changed),
            _ => Trace::default(),
        };
        Trace::any([self.own_inputs(), below])
    }

    /// For an unknown value, what it will be if what makes it unknown comes out as it was.
    pub fn if_unchanged(&self) -> Self {
        match &self.shape {
            Shape::Unknown(inner) => Self::clone(inner).via(&self.route),
            _ => self.clone(),
        }
    }

    /// The same for every unknown part.
    pub fn settled(&self) -> Self {
        match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().settled(),
            Shape::Many(all) if self.has_unknown() => Self {
                shape: all.settled.get_or_init(|| all.mapped(Self::settled)).clone(),
                ..self.clone()
            },
            _ => self.clone(),
        }
    }

    /// What it would be if nothing upstream had changed.
    pub fn earlier(&self) -> Self {
        match (&self.was, &self.shape) {
            (Some(was), _) => Self::clone(was),
            (_, Shape::Unknown(inner)) => inner.earlier(),
            (_, Shape::Many(all)) if all.is_changed => {
                all.earlier.get_or_init(|| all.mapped(Self::earlier)).clone().into()
            }
            _ => self.clone(),
        }
    }

    /// Equal for values that an engine would convert into each other, such as `1` and `"1"`.
    pub fn fingerprint(&self) -> u64 {
        match &self.shape {
            Shape::Opaque(identity, _) => *identity,
            Shape::Unknown(inner) => hash_of((0_u8, inner.fingerprint())),
            Shape::Many(all) => *all.fingerprint.get_or_init(|| {
                let items: Vec<_> = all.items.iter().map(Self::fingerprint).collect();
                hash_of((all.form == Form::Map, &all.keys, items))
            }),
            _ => hash_of((self.is_failed(), self.as_text())),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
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

    pub fn as_step(&self) -> Option<Segment> {
        match self.shape {
            Shape::Number(_) => self.as_index().map(Segment::Index),
            _ => Some(Segment::Key(self.as_text()?.to_string())),
        }
    }

    /// Without its items if it has inputs of its own, which then are what decides its keys.
    pub fn surface(&self) -> Self {
        match self.collection().filter(|_| !self.inputs.is_empty()) {
            Some(_) => Self { shape: Shape::Null, ..self.clone() },
            None => self.clone(),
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

    /// One step down. The item takes on this node's changes only if its own do not account for the
    /// difference, which is what keeps a new or changed sibling from being blamed.
    pub fn child(&self, step: &Segment) -> Self {
        let item = match &self.shape {
            Shape::Unknown(_) => {
                return Self::unknown(self.own_changes(), self.if_unchanged().child(step));
            }
            Shape::Many(all) => match all.get(step) {
                Some(item) => item.clone(),
                None => Self { inputs: all.inputs.clone(), ..Shape::Failed.into() },
            },
            Shape::Opaque(identity, _) => Self::opaque((identity, format!("{step:?}"))),
            _ => Shape::Failed.into(),
        };
        let mut item = item.using(self.inputs.clone());
        if let Some(was) = self.was.as_ref().map(|was| was.child(step))
            && !was.is_same(&item.earlier())
        {
            let is_new = was.is_failed() && !item.all_changes().is_empty();
            item = item.compared(if is_new { Trace::default() } else { self.changes.clone() }, was);
        }
        item.via(&self.route.down(step))
    }

    /// Blames `changes`, unless it has come out as it was after all.
    pub fn compared(self, changes: Trace, was: Self) -> Self {
        if self.is_same(&was) { was.using(self.all_inputs()) } else { self.blame(changes, was) }
    }

    /// The keys or indexes of a collection, each with its item.
    pub fn entries(&self) -> Option<Vec<(Segment, Self)>> {
        Some(self.collection()?.steps().map(|step| (step.clone(), self.child(&step))).collect())
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        Some(self.collection()?.steps().map(|step| self.child(&step)).collect())
    }
}
