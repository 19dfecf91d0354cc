//! The ways in which one variable is changed.

use std::cmp::Ordering;
use std::collections::VecDeque;

use tfprobe_config::eval::TypeConstraint;
use tfprobe_model::{AttributePath, Number, PathStep, Type, Value};
use tfprobe_simulator::guess::{samples_for, similar_to, suggested_by, typed};

use super::stored::How;

/// The most other members of an enumeration that are tried.
const MAX_CHOICES: usize = 4;
/// The most entries that are changed in a map of plain values. In any other collection only the
/// first is. The others change all at once.
const MAX_ENTRIES: usize = 5;
/// The most entries that are changed in a value without a type, which may be an object.
const MAX_ATTRIBUTES: usize = 32;
const NEW_KEY: &str = "added";

/// One change, with the values to fall back on if the first is rejected.
#[derive(Clone, Debug)]
pub struct Variation {
    pub how: How,
    /// The part of the variable that changes.
    pub part: AttributePath,
    pub old: Value,
    /// What the part becomes, but for the value at `open`.
    template: Value,
    /// The path in `template` to the value that is being looked for.
    open: Vec<PathStep>,
    candidates: VecDeque<Value>,
    /// What stood at `open`, and on which side of it a number has to lie.
    avoided: (Value, Option<Ordering>),
}

/// The value with another part at this path. Its collections lose their types, as in a file of variables.
pub fn with_part(value: &Value, path: &[PathStep], part: Value) -> Value {
    let Some((first, rest)) = path.split_first() else { return part };
    let changed = with_part(value.child(first).unwrap_or(Value::MISSING), rest, part);
    match first {
        PathStep::Key(key) => {
            let entries = value.entries().cloned().unwrap_or_default();
            Value::object(entries.into_iter().chain([(key.clone(), changed)]))
        }
        PathStep::Index(index) => {
            let mut items = value.items().unwrap_or_default().to_vec();
            items.splice(*index..items.len().min(index + 1), [changed]);
            Value::tuple(items)
        }
    }
}

impl Variation {
    /// A variation that sets a part to exactly this value.
    pub fn to(how: How, part: &[PathStep], old: &Value, new: Value) -> Self {
        let (part, old, avoided) =
            (AttributePath(part.to_vec()), old.clone(), (Value::UNKNOWN, None));
        Self {
            how,
            part,
            old,
            template: Value::NULL,
            open: Vec::new(),
            candidates: [new].into(),
            avoided,
        }
    }

    /// A variation that sets the whole variable to a value from `--set`.
    pub fn given(old: &Value, new: Value) -> Self {
        Self::to(How::Given, &[], old, new)
    }

    pub fn is_given(&self) -> bool {
        self.how == How::Given
    }

    fn admits(&self, value: &Value) -> bool {
        let (old, side) = &self.avoided;
        let order = value.as_number().zip(old.as_number()).map(|(new, old)| new.cmp_exactly(old));
        !value.has_same_content(old) && (side.is_none() || order == *side)
    }

    /// The part's next new value. `None` when none is left.
    pub fn current(&self) -> Option<Value> {
        Some(with_part(&self.template, &self.open, self.candidates.front()?.clone()))
    }

    /// Drops the first values for as long as they are of no use.
    pub fn skip_while(&mut self, is_useless: impl Fn(Value) -> bool) {
        while self.current().is_some_and(&is_useless) {
            self.candidates.pop_front();
        }
    }

    /// A sample object has several values that were made up, and the error may be about any of them.
    fn turn_to_what_is_named(&mut self, error: &str) {
        let Some(current) = self.current().filter(|_| self.avoided.0.is_null()) else { return };
        let mut pending = vec![(Vec::new(), "", &current)];
        while let Some((path, name, value)) = pending.pop() {
            let is_named = !name.is_empty() && error.contains(name);
            if is_named && path != self.open && value.as_str().is_some_and(|it| error.contains(it))
            {
                (self.template, self.open, self.candidates) =
                    (current.clone(), path, [value.clone()].into());
                return;
            }
            let entries = value.entries().into_iter().flatten();
            pending
                .extend(entries.map(|(key, it)| {
                    (joined(&path, PathStep::Key(key.clone())), key.as_str(), it)
                }));
            pending.extend(
                value
                    .items()
                    .and_then(<[_]>::first)
                    .map(|it| (joined(&path, PathStep::Index(0)), name, it)),
            );
        }
    }

    /// Drops the current value, and puts first those that the error suggests.
    pub fn reject(&mut self, error: &str) {
        self.turn_to_what_is_named(error);
        let Some(rejected) = self.candidates.pop_front() else { return };
        if self.avoided.0.is_unknown() {
            return;
        }
        let text = rejected.as_str().map_or_else(|| rejected.to_string(), str::to_owned);
        let suggested = typed(suggested_by(error, &text), &rejected.ty());
        let is_new =
            |it: &Value| self.admits(it) && !self.candidates.iter().take(1).any(|next| next == it);
        let suggested = Vec::from_iter(suggested.into_iter().filter(is_new));
        self.candidates.retain(|it| !suggested.contains(it) && *it != rejected);
        suggested.into_iter().rev().for_each(|it| self.candidates.push_front(it));
    }
}

struct Variations<'a> {
    hints: &'a [String],
    instance_key: Option<&'a str>,
    found: Vec<Variation>,
}

/// `present` has been converted to the type. For a secret it is null, so that no value is made from it.
/// `instance_key` is a key of some `for_each` in the module, by which its maps may be keyed too.
pub fn variations(
    name: &str,
    constraint: &TypeConstraint,
    present: &Value,
    hints: &[String],
    instance_key: Option<&str>,
) -> Vec<Variation> {
    let mut walk = Variations { hints, instance_key, found: Vec::new() };
    walk.vary(name, constraint, present, &[]);
    walk.found.retain(|it| !it.candidates.is_empty());
    walk.found
}

fn joined(path: &[PathStep], step: PathStep) -> Vec<PathStep> {
    [path, &[step]].concat()
}

/// A simple value of this type, and the path to the string or number in it that is varied if the
/// value is rejected.
fn sample(name: &str, constraint: &TypeConstraint) -> (Value, Vec<PathStep>) {
    let inside = |step: PathStep, name: &str, inner: &TypeConstraint, rest: Value| {
        let (value, path) = sample(name, inner);
        (with_part(&rest, std::slice::from_ref(&step), value), [vec![step], path].concat())
    };
    match constraint {
        TypeConstraint::List(inner) | TypeConstraint::Set(inner) => {
            inside(PathStep::Index(0), name, inner, Value::NULL)
        }
        TypeConstraint::Map(inner) => {
            inside(PathStep::Key(NEW_KEY.into()), name, inner, Value::NULL)
        }
        TypeConstraint::Tuple(all) => {
            (Value::tuple(all.iter().map(|it| sample(name, it).0)), Vec::new())
        }
        TypeConstraint::Object(all) => {
            // An object without any attribute would try nothing.
            let has_required = all.values().any(|attribute| !attribute.is_optional);
            let required = all.iter().filter(|it| !it.1.is_optional || !has_required);
            let object = Value::object(
                required.clone().map(|(name, it)| (name, sample(name, &it.constraint).0)),
            );
            match required.min_by_key(|it| it.1.constraint != TypeConstraint::String) {
                Some((name, it)) => {
                    inside(PathStep::Key(name.clone()), name, &it.constraint, object)
                }
                None => (object, Vec::new()),
            }
        }
        TypeConstraint::Bool => (true.into(), Vec::new()),
        TypeConstraint::Number => {
            (typed(samples_for(name), &Type::Number).swap_remove(0), Vec::new())
        }
        TypeConstraint::Any | TypeConstraint::String => (samples_for(name)[0].into(), Vec::new()),
    }
}

/// The path to the plain value that most likely tells an item from its neighbours.
fn identifying_part(item: &Value) -> Vec<PathStep> {
    let rank = |(step, part): &(PathStep, &Value)| {
        let is_a_name =
            matches!(step, PathStep::Key(it) if ["name", "id", "key"].contains(&it.as_str()));
        (part.as_str().is_none(), part.as_number().is_none(), !is_a_name)
    };
    match item.children().filter(|it| !it.1.is_null()).min_by_key(rank) {
        Some((step, part)) => [vec![step], identifying_part(part)].concat(),
        None => Vec::new(),
    }
}

fn neighbours(number: &Number, side: Ordering) -> Vec<Value> {
    let (one, two) = (Number::from(1_i64), Number::from(2_i64));
    let all = match side {
        Ordering::Greater => [number.checked_add(&one), number.checked_mul(&two)],
        _ if number.is_zero() => [None, None],
        _ if !number.is_integer() => [number.checked_div(&two), None],
        _ => [number.checked_sub(&one), number.checked_div(&two).map(|it| it.floor())],
    };
    all.into_iter().flatten().map(Value::from).collect()
}

impl Variations<'_> {
    /// Adds a variation in which the value at `open` in `template` is looked for. With `is_like`, it is to
    /// resemble the one that stands there; otherwise that is a sample, and the first to be tried.
    fn search(
        &mut self,
        (how, name, part, old): (How, &str, &[PathStep], &Value),
        (template, open): (Value, Vec<PathStep>),
        is_like: bool,
        side: Option<Ordering>,
    ) {
        let model = template.at(&open).cloned().unwrap_or_default();
        let own_name = open.iter().rev().find_map(|step| match step {
            PathStep::Key(key) if key != NEW_KEY => Some(key.as_str()),
            _ => None,
        });
        let (ty, mut variation) = (model.ty(), Variation::to(how, part, old, template.clone()));
        if ty == Type::String || ty == Type::Number {
            let like = match (model.as_str().filter(|it| !it.is_empty()), model.as_number()) {
                _ if !is_like => Vec::new(),
                (Some(text), _) => typed(similar_to(text), &ty),
                (_, Some(number)) => neighbours(number, side.unwrap_or(Ordering::Greater)),
                _ => Vec::new(),
            };
            let (hints, samples) =
                (typed(self.hints, &ty), typed(samples_for(own_name.unwrap_or(name)), &ty));
            let all = if hints.contains(&model) {
                [hints, like, samples]
            } else {
                [like, hints, samples]
            };
            let avoided = (if is_like { model } else { Value::NULL }, side);
            variation = Variation { template, open, avoided, ..variation };
            let admitted =
                Vec::from_iter(all.into_iter().flatten().filter(|it| variation.admits(it)));
            variation.candidates = admitted.into();
        }
        self.found.push(variation);
    }

    fn vary(&mut self, name: &str, constraint: &TypeConstraint, value: &Value, part: &[PathStep]) {
        let itself = || (value.clone(), Vec::new());
        let inner = match constraint {
            TypeConstraint::List(inner)
            | TypeConstraint::Set(inner)
            | TypeConstraint::Map(inner) => inner,
            _ => &TypeConstraint::Any,
        };
        if let Some(flag) = value.as_bool() {
            self.found.push(Variation::to(How::Flipped, part, value, (!flag).into()));
        } else if value.as_number().is_some() {
            self.search((How::Raised, name, part, value), itself(), true, Some(Ordering::Greater));
            self.search((How::Lowered, name, part, value), itself(), true, Some(Ordering::Less));
        } else if let Some(text) = value.as_str() {
            self.search((How::Changed, name, part, value), itself(), true, None);
            let choices =
                typed(self.hints, &Type::String).into_iter().filter(|it| it != value).skip(1);
            let choices =
                choices.take(MAX_CHOICES - 1).filter(|_| self.hints.iter().any(|it| it == text));
            self.found.extend(choices.map(|it| Variation::to(How::Changed, part, value, it)));
        } else if value.is_null() && *constraint == TypeConstraint::Bool {
            self.found
                .extend([true, false].map(|it| Variation::to(How::Set, part, value, it.into())));
        } else if value.children().next().is_none() {
            let how = if value.is_null() { How::Set } else { How::Grown };
            let guessed = match constraint {
                TypeConstraint::Any if value.items().is_some() => {
                    &TypeConstraint::List(Box::default())
                }
                TypeConstraint::Any if value.entries().is_some() => {
                    &TypeConstraint::Map(Box::default())
                }
                known => known,
            };
            let (template, mut open) = sample(name, guessed);
            self.search((how, name, part, value), (template.clone(), open.clone()), false, None);
            if let (Some(key), Some(entry)) = (self.instance_key, template.get(NEW_KEY)) {
                open[0] = PathStep::Key(key.to_owned());
                self.search(
                    (how, name, part, value),
                    (Value::object([(key, entry.clone())]), open),
                    false,
                    None,
                );
            }
        } else if let (TypeConstraint::Tuple(all), Some(items)) = (constraint, value.items()) {
            for (index, (constraint, item)) in all.iter().zip(items).enumerate() {
                self.vary(name, constraint, item, &joined(part, PathStep::Index(index)));
            }
        } else if let Some(items) = value.items() {
            self.vary_list(name, constraint, value, items, part);
            self.vary(name, inner, &items[0], &joined(part, PathStep::Index(0)));
            self.vary_the_rest(name, inner, (value, part), 1);
        } else {
            self.vary_entries(name, (constraint, inner), value, part);
        }
    }

    /// Adds one variation in which every part of each item changes, but for the first `tried` items.
    fn vary_the_rest(
        &mut self,
        name: &str,
        inner: &TypeConstraint,
        (value, part): (&Value, &[PathStep]),
        tried: usize,
    ) {
        let mut changed =
            value.children().map(|(step, item)| (step, item.clone())).collect::<Vec<_>>();
        for (_, item) in changed.iter_mut().skip(tried) {
            let all = variations(name, inner, item, self.hints, None);
            let mut done = Vec::<AttributePath>::new();
            for variation in all {
                let is_inside =
                    variation.old.children().next().is_none() || variation.how == How::RestChanged;
                if is_inside && !done.contains(&variation.part) {
                    let mut new = variation.current().unwrap_or_default();
                    if variation.how == How::RestChanged {
                        new =
                            with_earlier_changes(&variation.old, item.at(&variation.part.0), &new);
                    }
                    *item = with_part(item, &variation.part.0, new);
                    done.push(variation.part);
                }
            }
        }
        if changed.len() > tried {
            self.found.push(Variation::to(How::RestChanged, part, value, rebuilt(value, changed)));
        }
    }

    fn vary_list(
        &mut self,
        name: &str,
        constraint: &TypeConstraint,
        value: &Value,
        items: &[Value],
        part: &[PathStep],
    ) {
        let last = &items[items.len() - 1];
        let grown = Value::tuple(items.iter().chain([last]).cloned());
        let open = [vec![PathStep::Index(items.len())], identifying_part(last)].concat();
        self.search((How::Grown, name, part, value), (grown, open.clone()), true, None);
        // A new item that equals an old one would not be new in a set.
        let taken = Vec::from_iter(items.iter().filter_map(|it| it.at(&open[1..])));
        self.found
            .last_mut()
            .into_iter()
            .for_each(|it| it.candidates.retain(|new| !taken.contains(&new)));
        let mut shrunk = Variation::to(How::Shrunk, part, value, Value::tuple(items[1..].to_vec()));
        // Some other input may name the first item.
        shrunk.candidates.push_back(Value::tuple(items[..items.len() - 1].to_vec()));
        self.found.push(shrunk);
        if !matches!(constraint, TypeConstraint::Set(_)) && items.iter().any(|it| it != last) {
            let rotated = Value::tuple(items[1..].iter().chain(&items[..1]).cloned());
            self.found.push(Variation::to(How::Reordered, part, value, rotated));
        }
    }

    fn vary_entries(
        &mut self,
        name: &str,
        (constraint, inner): (&TypeConstraint, &TypeConstraint),
        value: &Value,
        part: &[PathStep],
    ) {
        let Some(entries) = value.entries() else { return };
        let within = |key: &String| joined(part, PathStep::Key(key.clone()));
        if let TypeConstraint::Object(attributes) = constraint {
            for (key, attribute) in attributes {
                self.vary(
                    key,
                    &attribute.constraint,
                    value.get(key).unwrap_or(Value::MISSING),
                    &within(key),
                );
            }
            return;
        }
        let Some((first_key, first)) = entries.first_key_value() else { return };
        let rest = || entries.clone().into_iter().skip(1);
        let other_key = similar_to(first_key).into_iter().find(|it| !entries.contains_key(it));
        let moved = Vec::from_iter(other_key.map(|key| (key, first.clone())));
        let grown = Value::object(entries.clone().into_iter().chain(moved.clone()));
        self.found.push(Variation::to(How::Grown, part, value, grown));
        self.found.push(Variation::to(How::Shrunk, part, value, Value::object(rest())));
        self.found.push(Variation::to(
            How::KeyRenamed,
            part,
            value,
            Value::object(rest().chain(moved)),
        ));
        let count = match constraint {
            TypeConstraint::Any => MAX_ATTRIBUTES,
            _ if first.depth() == 0 => MAX_ENTRIES,
            _ => 1,
        };
        for (key, entry) in entries.iter().take(count) {
            self.vary(
                if *inner == TypeConstraint::Any { key } else { name },
                inner,
                entry,
                &within(key),
            );
        }
        self.vary_the_rest(name, inner, (value, part), count);
    }
}

/// Returns a collection like this one, of these items.
fn rebuilt(like: &Value, items: Vec<(PathStep, Value)>) -> Value {
    let items = items.into_iter().map(|(_, item)| item);
    match like.entries() {
        Some(entries) => Value::object(entries.keys().zip(items)),
        None => Value::tuple(items),
    }
}

/// Joins two changes to different items of `old`.
fn with_earlier_changes(old: &Value, earlier: Option<&Value>, later: &Value) -> Value {
    let item = |(step, new): (PathStep, &Value)| {
        let kept = earlier
            .and_then(|earlier| earlier.child(&step))
            .filter(|_| old.child(&step) == Some(new));
        (step, kept.unwrap_or(new).clone())
    };
    rebuilt(later, later.children().map(item).collect())
}
