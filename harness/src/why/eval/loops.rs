//! `for` expressions, and the repetition of blocks by `count` and `for_each`.

use std::collections::BTreeMap;

use tfprobe_model::{Key, PathStep};

use super::expression::Evaluator;
use super::functions::call;
use super::scope::Scope;
use super::trace::{Remark, Trace};
use super::value::{Form, Shape, Value};
use crate::why::source::{Block, For, Place};

impl Evaluator<'_> {
    pub(super) fn repeat(&self, each: &For, place: &Option<Place>, scope: &Scope) -> Value {
        let collection = self.evaluate(&each.collection, scope);
        let (now, deciding) = self.over(each, &collection, place, scope);
        if deciding.is_empty() || scope.is_earlier {
            return now;
        }
        let (was, _) = self.over(each, &collection.earlier(), place, &scope.earlier());
        if was.is_same(&now.earlier()) { now } else { now.compared(deciding, was) }
    }

    /// The result, and the changes that have a say in which items it has.
    fn over(
        &self,
        each: &For,
        all: &Value,
        place: &Option<Place>,
        scope: &Scope,
    ) -> (Value, Trace) {
        if all.is_unknown() {
            let (if_unchanged, deciding) = self.over(each, &all.if_unchanged(), place, scope);
            return (Value::unknown(all.own_changes(), if_unchanged), deciding);
        }
        let Some(entries) = all.entries() else {
            let other = if all.is_opaque() {
                self.guess(each, all, place, scope)
            } else {
                Shape::Failed.into()
            };
            return (other, all.own_changes());
        };
        let is_set = all.collection().is_some_and(|it| it.form == Form::Set);
        let (mut rows, mut selectors) = (Vec::new(), Vec::new());
        for (step, item) in entries {
            let key = match step {
                _ if is_set => item.clone(),
                PathStep::Key(key) => Value::text(&key).using(all.own_inputs()),
                PathStep::Index(index) => Shape::Number(index as f64).into(),
            };
            let inner = bind(each, key, item, scope);
            let mut selector = |expr| {
                selectors.push(self.evaluate(expr, &inner));
                selectors[selectors.len() - 1].settled()
            };
            let condition = each.condition.as_ref().map(&mut selector);
            if condition.as_ref().is_some_and(|it| it.as_bool() == Some(false)) {
                continue;
            }
            let key = each.key.as_ref().map(&mut selector);
            let mut value = self.evaluate(&each.value, &inner);
            let own = Trace::any(condition.iter().chain(&key).map(Value::own_changes));
            if !own.is_empty() {
                value = value.blame(own, Shape::Failed.into());
            }
            rows.push((key, value));
        }
        let selectors = Value::list(selectors);
        let deciding = Trace::any([all.own_changes(), selectors.settled().all_changes()]);
        let mut result = match selectors.settled().has_opaque() {
            true => self.guess(each, all, place, scope),
            false => gather(each, rows).unwrap_or(Shape::Failed.into()),
        };
        if result.collection().is_some_and(|it| it.len() == 0) || each.condition.is_some() {
            result = result.using(Trace::any([all.own_inputs(), selectors.all_inputs()]));
        }
        if selectors.has_unknown() {
            let widened = || Remark::Widened("a `for` expression".into(), place.clone());
            result = Value::unknown(selectors.unknowns().remark(widened), result);
        }
        (result, deciding)
    }

    /// Where we cannot tell the items, whatever the expression mentions may be in the result.
    fn guess(&self, each: &For, all: &Value, place: &Option<Place>, scope: &Scope) -> Value {
        let inner = bind(each, Value::opaque("key"), Value::opaque("value"), scope);

        let mut arguments = vec![all.clone(), Value::opaque(&raw const *each)];
        arguments.extend(each.body().map(|expr| self.evaluate(expr, &inner)));
        call("for", &arguments, place)
    }

    /// A block's `count` as it is, or its `for_each` as a map.
    pub fn repetition(&self, block: &Block, scope: &Scope) -> Option<Value> {
        let (name, expr) = block.repetition()?;
        let key = format!("{}{name} {:p}", scope.instance.prefix, *expr);
        Some(self.remembered(key, || {
            let value = self.evaluate(expr, scope);
            match value.settled().collection().filter(|it| it.form != Form::Map) {
                Some(_) => call("{set}", &[value], &None),
                None => value,
            }
        }))
    }

    /// The scope of one instance of a block, with `count` or `each` in it.
    pub fn enter(&self, block: &Block, key: Option<&Key>, scope: &Scope) -> Scope {
        let object = |fields: Vec<(&str, Value)>| {
            Value::map(fields.into_iter().map(|(name, value)| (name.to_owned(), value)))
        };
        match (key, self.repetition(block, scope)) {
            (Some(Key::Index(index)), _) => {
                scope.with("count", object(vec![("index", Shape::Number(*index as f64).into())]))
            }
            (Some(Key::Name(key)), Some(all)) => {
                // It has instances, so the engine knew its keys even if we do not.
                let value = all.if_unchanged().child(&PathStep::Key(key.clone()));
                scope.with("each", object(vec![("key", Value::text(key)), ("value", value)]))
            }
            _ => scope.clone(),
        }
    }
}

fn bind(each: &For, key: Value, value: Value, scope: &Scope) -> Scope {
    if each.is_iterator {
        let iterator = Value::map([("key".to_owned(), key), ("value".to_owned(), value)]);
        return scope.with(&each.value_name, iterator);
    }
    let scope = each.key_name.as_ref().map_or(scope.clone(), |name| scope.with(name, key));
    scope.with(&each.value_name, value)
}

fn gather(each: &For, rows: Vec<(Option<Value>, Value)>) -> Option<Value> {
    if rows.iter().any(|(_, value)| value.is_failed()) {
        return None;
    }
    if each.key.is_none() {
        return Some(Value::list(rows.into_iter().map(|(_, value)| value)));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in rows {
        groups.entry(key?.as_text()?.to_string()).or_default().push(value);
    }
    let entry = |(key, mut values): (String, Vec<Value>)| {
        Some((key, if each.groups { Value::list(values) } else { values.pop()? }))
    };
    Some(Value::map(groups.into_iter().map(entry).collect::<Option<Vec<_>>>()?))
}
