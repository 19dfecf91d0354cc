//! Tuples, objects and `for` expressions.

use std::collections::BTreeMap;

use tfprobe_model::{Feature, Marks, Type, Value, ValueKind};

use super::error::{after, value_or_stand_in};
use super::{Environment, EvalError, EvalResult};
use crate::syntax::For;

/// Builds the value of `[a, b]`.
pub fn build_tuple(items: &[EvalResult]) -> EvalResult {
    after(EvalError::foremost(items), Ok(Value::tuple(items.iter().map(value_or_stand_in))))
}

/// Builds the value of `{ a = b }`. The last entry with a key wins, and an unknown key makes the
/// object unknown.
pub fn build_object(entries: &[(EvalResult, EvalResult)]) -> EvalResult {
    let keys =
        Vec::from_iter(entries.iter().map(|(key, _)| as_key(key.as_ref().map_err(Clone::clone)?)));
    let values = || entries.iter().map(|(_, value)| value);
    let failure = EvalError::foremost(keys.iter().chain(values()));
    let names: Option<Vec<_>> = keys.iter().map(|key| key.as_ref().ok()?.as_str()).collect();
    let object = names.map_or(Value::UNKNOWN, |names| {
        let marks = keys.iter().flatten().map(Value::marks).collect();
        Value::object(names.into_iter().zip(values().map(value_or_stand_in))).marked(marks)
    });
    after(failure, Ok(object))
}

fn as_key(key: &Value) -> EvalResult {
    if key.is_null() {
        return Err(EvalError::invalid("a key must not be null"));
    }
    key.convert(&Type::String).map_err(|error| EvalError::from(error).context("a key"))
}

/// Returns the keys and values that `for` and `dynamic` see, or `None` if the collection is
/// unknown. A member of a set is its own key. Neither keys nor values carry the collection's marks.
pub fn iterate(collection: &Value) -> EvalResult<Option<Vec<(Value, Value)>>> {
    Ok(Some(match collection.kind() {
        ValueKind::Null(_) => return Err(EvalError::invalid("cannot go through null")),
        ValueKind::Unknown(_) if !collection.ty().is_primitive() => return Ok(None),
        ValueKind::Set(all) => all.iter().map(|member| (member.clone(), member.clone())).collect(),
        ValueKind::List(all) | ValueKind::Tuple(all) => {
            all.iter().enumerate().map(|(index, item)| (index.into(), item.clone())).collect()
        }
        ValueKind::Map(all) | ValueKind::Object(all) => {
            all.iter().map(|(key, value)| (key.as_str().into(), value.clone())).collect()
        }
        _ => {
            let message = format!("cannot go through {}", collection.ty().noun());
            return Err(EvalError::invalid(message));
        }
    }))
}

/// Gathers the result of a `for` expression. For each item, the caller passes the condition, the
/// key and the value, as far as the `for` has them, and skips to the next item as soon as one is
/// declined.
pub struct ForResult {
    makes_object: bool,
    groups: bool,
    is_known: bool,
    marks: Marks,
    keeps_marks_if_unknown: bool,
    failure: Option<EvalError>,
    size: usize,
    /// The values for each key. A tuple's items stand under the empty key.
    values: BTreeMap<String, Vec<Value>>,
}

impl ForResult {
    pub fn new(expression: &For, collection: &Value, environment: &Environment) -> Self {
        Self {
            makes_object: expression.key.is_some(),
            groups: expression.groups,
            is_known: !collection.is_unknown(),
            marks: if collection.ty() == Type::Dynamic { Marks::NONE } else { collection.marks() },
            keeps_marks_if_unknown: environment.has(Feature::OperatorsKeepMarks),
            failure: None,
            size: 0,
            values: BTreeMap::new(),
        }
    }

    fn fail(&mut self, error: EvalError) {
        if self.failure.as_ref().is_none_or(|first| error.precedence() < first.precedence()) {
            self.failure = Some(error);
        }
    }

    /// Converts a condition or a key with `read`. Returns `None` if it is unknown or has failed.
    fn settled(&mut self, result: EvalResult, read: fn(&Value) -> EvalResult) -> Option<Value> {
        self.marks |= value_or_stand_in(&result).marks();
        // Once the result is unknown, engines no longer report a value that does not suit.
        let value = result.and_then(|given| match read(&given) {
            Err(_) if !self.is_known || given.is_unknown() => Ok(Value::UNKNOWN),
            read => read,
        });
        let value =
            value.map_err(|error| self.fail(error)).ok().filter(|settled| !settled.is_unknown());
        self.is_known &= value.is_some();
        value
    }

    /// Takes the result of a first trial of the condition. Engines first try the condition with an
    /// unknown key and value, even for no items at all.
    pub fn check_condition(&mut self, condition: EvalResult) -> EvalResult<()> {
        match condition.and_then(|flag| as_condition(&flag)) {
            _ if !self.is_known && !self.keeps_marks_if_unknown => {}
            Ok(flag) if !self.is_known => self.marks |= flag.marks(),
            Err(error) if error.kind != super::EvalErrorKind::NotComputable => {
                return Err(error.standing_in(Value::UNKNOWN));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes an item's condition, and returns whether the item is included.
    pub fn condition(&mut self, condition: EvalResult) -> bool {
        self.settled(condition, as_condition).is_some_and(|flag| flag.as_bool() == Some(true))
    }

    /// Takes an item's key, and returns it as a string if it is known.
    pub fn key(&mut self, key: EvalResult) -> Option<String> {
        self.settled(key, as_key)?.as_str().map(str::to_owned)
    }

    /// Adds an item's value. This fails only at a limit, after which there is no point in going on.
    pub fn push(
        &mut self,
        key: Option<String>,
        value: EvalResult,
        environment: &Environment,
    ) -> EvalResult<()> {
        let (key, item) = (key.unwrap_or_default(), value_or_stand_in(&value));
        if let Err(error) = value {
            self.fail(error);
        }
        self.size = self.size.saturating_add(item.size() + key.len());
        environment.check_size(self.size)?;
        if self.makes_object && !self.groups && self.values.contains_key(&key) {
            let shown =
                if self.marks.is_empty() { format!("the key {key:?}") } else { "a key".into() };
            let message = format!("two items have {shown}; `...` after the value would group them");
            self.fail(EvalError::invalid(message));
        } else {
            self.values.entry(key).or_default().push(item);
        }
        Ok(())
    }

    pub fn finish(self) -> EvalResult {
        let groups = self.values.into_iter();
        let value = match (self.is_known, self.makes_object, self.groups) {
            (false, ..) if !self.keeps_marks_if_unknown => {
                return after(self.failure, Ok(Value::UNKNOWN));
            }
            (false, ..) => Value::UNKNOWN,
            (_, false, _) => Value::tuple(groups.flat_map(|(_, items)| items)),
            (_, _, true) => Value::object(groups.map(|(key, items)| (key, Value::tuple(items)))),
            _ => Value::object(groups.filter_map(|(key, mut items)| Some((key, items.pop()?)))),
        };
        after(self.failure, Ok(value.marked(self.marks)))
    }
}

fn as_condition(flag: &Value) -> EvalResult {
    if flag.is_null() {
        return Err(EvalError::invalid("a condition must not be null"));
    }
    flag.convert(&Type::Bool).map_err(|error| EvalError::from(error).context("the condition"))
}
