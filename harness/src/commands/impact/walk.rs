//! Walks a variable's value by its type, and lists the variations of each part.

use std::cmp::Ordering;

use tfprobe_config::eval::TypeConstraint;
use tfprobe_model::{AttributePath, Number, PathStep, Type, Value};
use tfprobe_simulator::guess::{samples_for, similar_to, typed};

use super::stored::How;
use super::variation::{Aim, Variation, joined, with_part};

/// The most other members of an enumeration that are tried.
const MAX_CHOICES: usize = 4;
/// The most entries that are changed in a map of plain values. In any other collection only the
/// first is. The others change all at once.
const MAX_ENTRIES: usize = 5;
/// The most entries that are changed in a value without a type, which may be an object.
const MAX_ATTRIBUTES: usize = 32;
const NEW_KEY: &str = "added";

struct Walk<'a> {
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
    let mut walk = Walk { hints, instance_key, found: Vec::new() };
    walk.vary(name, constraint, present, &[]);
    walk.found.retain(|variation| !variation.candidates.is_empty());
    walk.found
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
            (Value::tuple(all.iter().map(|item| sample(name, item).0)), Vec::new())
        }
        TypeConstraint::Object(all) => {
            // An object without any attribute would try nothing.
            let has_required = all.values().any(|attribute| !attribute.is_optional);
            let required =
                all.iter().filter(|(_, attribute)| !attribute.is_optional || !has_required);
            let object = Value::object(
                required
                    .clone()
                    .map(|(name, attribute)| (name, sample(name, &attribute.constraint).0)),
            );
            match required
                .min_by_key(|(_, attribute)| attribute.constraint != TypeConstraint::String)
            {
                Some((name, attribute)) => {
                    inside(PathStep::Key(name.clone()), name, &attribute.constraint, object)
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
            matches!(step, PathStep::Key(key) if ["name", "id", "key"].contains(&key.as_str()));
        (part.as_str().is_none(), part.as_number().is_none(), !is_a_name)
    };
    match item.children().filter(|(_, part)| !part.is_null()).min_by_key(rank) {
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
        _ => [number.checked_sub(&one), number.checked_div(&two).map(|half| half.floor())],
    };
    all.into_iter().flatten().map(Value::from).collect()
}

impl Walk<'_> {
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
            let like = match (model.as_str().filter(|text| !text.is_empty()), model.as_number()) {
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
            let aim =
                if is_like && !model.is_null() { Aim::Unlike(model, side) } else { Aim::Sample };
            variation = variation.seeking(template, open, aim, all.into_iter().flatten());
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
            if self.hints.iter().any(|hint| hint == text) {
                // The hints are an enumeration, whose first other member the search above tries.
                let others =
                    typed(self.hints, &Type::String).into_iter().filter(|hint| hint != value);
                let further = others.take(MAX_CHOICES).skip(1);
                self.found
                    .extend(further.map(|choice| Variation::to(How::Changed, part, value, choice)));
            }
        } else if value.is_null() && *constraint == TypeConstraint::Bool {
            self.found.extend(
                [true, false].map(|flag| Variation::to(How::Set, part, value, flag.into())),
            );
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
        if let Some(grown) = self.found.last_mut() {
            grown.candidates.retain(|new| !taken.contains(&new));
        }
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
        let other_key = similar_to(first_key).into_iter().find(|key| !entries.contains_key(key));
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
