//! `for` expressions, splats, and the repetition of blocks by `count` and `for_each`.

use std::collections::BTreeMap;

use tfprobe_config::eval::{Environment, ForResult, evaluate, splat_items, splat_result};
use tfprobe_config::syntax::{Expression, For, SPLAT_ITEM, Span, Splat};
use tfprobe_config::tree::Definition;
use tfprobe_model::{Key, PathStep, Value};

use super::construct::uncomputed;
use super::flow::Placeholders;
use super::operation::{Depth, Operation};
use super::scope::Scope;
use super::trace::{Remark, Trace};
use super::traced::Traced;
use super::tracer::ValueTracer;

const FOR_EXPRESSION: &str = "a `for` expression";

/// What a `for` expression or a splat does with each item.
struct Loop<'a> {
    /// The `for` expression. A splat has none.
    written: Option<&'a For>,
    value: &'a Expression,
    span: &'a Span,
}

impl ValueTracer<'_> {
    pub(super) fn for_expression(&self, each: &For, span: &Span, scope: &Scope) -> Traced {
        let body = Loop { written: Some(each), value: &each.value, span };
        self.repeat(&body, &self.evaluate(&each.collection, scope), scope)
    }

    pub(super) fn splat(&self, splat: &Splat, span: &Span, scope: &Scope) -> Traced {
        let body = Loop { written: None, value: &splat.each, span };
        let as_sequence = |operands: &[Traced]| {
            let source = operands.first()?;
            Some(match source.collection().filter(|all| !all.has_keys()) {
                Some(_) => source.clone(),
                None if splat_items(&source.value()?).is_err() => Traced::failed(),
                None => Traced::tuple((!source.is_null()).then(|| source.clone())),
            })
        };
        let source = self.evaluate(&splat.source, scope);
        let items = Operation::new("a splat", span, &[Depth::Surface], &as_sequence)
            .apply(std::slice::from_ref(&source));
        let result = self.repeat(&body, &items, scope);
        // A splat over a list or a set gives a list, which has a type even if it is empty.
        let typed = || {
            let given = source.value()?;
            let of_no_item = |item| {
                let scope = BTreeMap::from([(SPLAT_ITEM.to_owned(), item)]);
                evaluate(&splat.each, &scope, &self.environment)
            };
            let items: Vec<_> = match source.collection()?.len() {
                0 => splat_items(&given).ok()?.into_iter().map(of_no_item).collect(),
                _ => result.value()?.items()?.iter().cloned().map(Ok).collect(),
            };
            splat_result(&given, &items, &self.environment).ok()
        };
        typed().map_or(result.clone(), |typed| result.conformed(&typed)).untyped(items.is_untyped)
    }

    fn repeat(&self, each: &Loop, collection: &Traced, scope: &Scope) -> Traced {
        let (now, deciding) = self.over(each, collection, scope);
        if deciding.is_empty() || scope.is_earlier {
            return now;
        }
        let (was, _) = self.over(each, &collection.earlier(), &scope.earlier());
        if was.is_same(&now.earlier()) { now } else { now.compared(deciding, was) }
    }

    /// Returns the loop's result, and the changes that have a say in which items it has.
    fn over(&self, each: &Loop, all: &Traced, scope: &Scope) -> (Traced, Trace) {
        if all.is_unknown() {
            let (if_unchanged, deciding) = self.over(each, &all.if_unchanged(), scope);
            return (Traced::unknown(all.own_changes(), if_unchanged), deciding);
        }
        let Some(entries) = all.entries() else {
            let other =
                if all.is_opaque() { self.guess(each, all, scope) } else { Traced::failed() };
            return (other, all.own_changes());
        };
        let is_set = all.collection().is_some_and(|collection| collection.is_set());
        let mut gathered = Gathered::new(each, &self.environment);
        let mut selectors = Vec::new();
        if let Some(condition) = each.condition()
            && entries.is_empty()
        {
            gathered.try_condition(&self.evaluate(condition, &each.bind_any(scope)));
        }
        for (step, item) in entries {
            let key = match step {
                _ if is_set => item.clone(),
                PathStep::Key(key) => Traced::scalar(key).using(all.own_inputs()),
                PathStep::Index(index) => Traced::scalar(index),
            };
            let inner = each.bind(key, item, scope);
            let mut selector = |expression| {
                selectors.push(self.evaluate(expression, &inner));
                selectors[selectors.len() - 1].settled()
            };
            let condition = each.condition().map(&mut selector);
            if condition.as_ref().is_some_and(|condition| gathered.skips(condition)) {
                continue;
            }
            let key = each.key().map(&mut selector);
            let mut value = self.evaluate(each.value, &inner);
            let own = Trace::any(condition.iter().chain(&key).map(Traced::own_changes));
            if !own.is_empty() {
                value = value.blame(own, Traced::failed());
            }
            gathered.push(key, value);
        }
        let selectors = Traced::tuple(selectors);
        let deciding = Trace::any([all.own_changes(), selectors.settled().all_changes()]);
        let mut result = if selectors.settled().has_opaque() {
            self.guess(each, all, scope)
        } else {
            gathered.finish()
        };
        result = result.sized_by(Trace::any([all.key_inputs(), selectors.all_inputs()]));
        if selectors.has_unknown() {
            let by = FOR_EXPRESSION.to_owned();
            let place = each.span.place();
            let widened = || Remark::Widened { by, place, until: None };
            result = Traced::unknown(selectors.unknowns().remark(widened), result);
        }
        (result, deciding)
    }

    /// Returns the result of a loop whose items cannot be told. Whatever the loop mentions may be
    /// in that result.
    fn guess(&self, each: &Loop, all: &Traced, scope: &Scope) -> Traced {
        let inner = each.bind_any(scope);
        let body = each.key().into_iter().chain(each.condition()).chain([each.value]);
        let form = (
            each.key().is_some(),
            each.condition().is_some(),
            each.written.map(|written| written.groups),
        );
        let mut parts = vec![all.clone(), Traced::opaque(form)];
        parts.extend(body.map(|expression| self.evaluate_planned(expression, &inner)));
        // An unknown in the body leaves the result known unless some item uses it, which we cannot tell.
        let operands = [Traced::tuple(parts.clone())];
        let mut result = uncomputed(FOR_EXPRESSION, &operands, each.span);
        if let (Some(side), Some((item, keys))) = (self.symbolic, parts.split_last())
            && each.written.is_some_and(|written| !written.groups)
        {
            side.symbols.note_loop(&result, keys, item);
        }
        if result.is_unknown() {
            let doubt = "tfprobe cannot tell which items a `for` expression has, so this change may not reach its result";
            let because = result.own_changes().remark(|| Remark::Doubt(doubt.to_owned()));
            result = Traced::unknown(because, result.if_unchanged());
        }
        result
    }

    /// Returns a block's `count` as it is, or its `for_each` as a map.
    pub fn repetition(&self, block: &Definition, scope: &Scope) -> Option<Traced> {
        let (name, expression) = block.repetition()?;
        let keyed_by_member = |operands: &[Traced]| {
            let members = operands.first()?.items()?;
            let keys: Option<Vec<_>> = members.iter().map(Traced::to_text).collect();
            Some(Traced::object(keys?.into_iter().zip(members)))
        };
        Some(self.remembered(format!("{}{name} {:p}", scope.instance.prefix, *expression), || {
            let value = self.evaluate_planned(expression, scope);
            if value.settled().collection().is_none_or(|all| all.has_keys()) {
                return value;
            }
            let operation =
                Operation::new("`for_each`", &expression.span, &[Depth::Whole], &keyed_by_member);
            let mut keyed = Operation { notes_widening: false, ..operation }.apply(&[value]);
            // The members decide which keys there are, but each key has only itself as its value.
            if keyed.collection().is_some() {
                keyed.extent = std::mem::take(&mut keyed.inputs);
            }
            keyed
        }))
    }

    /// Returns the scope of one instance of a block, with `count` or `each` in it.
    pub fn enter(&self, block: &Definition, key: Option<&Key>, scope: &Scope) -> Scope {
        let object = |attributes: Vec<(&str, Traced)>| {
            Traced::object(attributes.into_iter().map(|(name, value)| (name.to_owned(), value)))
        };
        match (key, self.repetition(block, scope)) {
            (Some(Key::Index(index)), _) => {
                scope.with("count", object(vec![("index", Traced::scalar(*index as usize))]))
            }
            (Some(Key::Name(key)), Some(all)) => {
                // The block has instances, so the engine knew its keys even if we do not.
                let all = all.if_unchanged();
                let item = self.symbolic.and_then(|side| side.symbols.item_of_loop(&all, key));
                let value = item.unwrap_or_else(|| all.child(&PathStep::Key(key.clone())));
                scope.with(
                    "each",
                    object(vec![("key", Traced::scalar(key.as_str())), ("value", value)]),
                )
            }
            _ => scope.clone(),
        }
    }
}

impl<'a> Loop<'a> {
    fn key(&self) -> Option<&'a Expression> {
        self.written?.key.as_ref()
    }

    fn condition(&self) -> Option<&'a Expression> {
        self.written?.condition.as_ref()
    }

    fn bind(&self, key: Traced, value: Traced, scope: &Scope) -> Scope {
        match self.written {
            None => scope.with(SPLAT_ITEM, value),
            Some(For { key_name: None, value_name, .. }) => scope.with(value_name, value),
            Some(For { key_name: Some(key_name), value_name, .. }) => {
                scope.with(key_name, key).with(value_name, value)
            }
        }
    }

    /// Returns the scope for an item of which nothing is known.
    fn bind_any(&self, scope: &Scope) -> Scope {
        let [key, value] = ["key", "value"].map(|name| Traced::opaque((name, scope.depth())));
        self.bind(key, value, scope)
    }
}

/// The items of a loop so far. The evaluator's [`ForResult`] applies the rules of a `for`
/// expression. It is given a number in place of each value, so that the value keeps its trace.
struct Gathered<'a> {
    /// A splat has no such rules, and gives a tuple of its values.
    rules: Option<ForResult>,
    environment: &'a Environment,
    values: Placeholders,
    has_failed: bool,
}

impl<'a> Gathered<'a> {
    fn new(each: &Loop, environment: &'a Environment) -> Self {
        // The caller has seen to it that the collection is known, and marks are not traced.
        let collection = Value::tuple([]);
        let rules = each.written.map(|written| ForResult::new(written, &collection, environment));
        Self { rules, environment, values: Placeholders::default(), has_failed: false }
    }

    /// Checks the condition of a loop over no items, which engines evaluate once all the same.
    fn try_condition(&mut self, condition: &Traced) {
        if let Some(rules) = &mut self.rules {
            self.has_failed |= rules.check_condition(condition.result()).is_err();
        }
    }

    /// Whether the condition is known to be false. The item of any other condition is still traced.
    fn skips(&mut self, condition: &Traced) -> bool {
        let is_taken = self.rules.as_mut().is_none_or(|rules| rules.condition(condition.result()));
        !is_taken && condition.to_bool().is_some()
    }

    fn push(&mut self, key: Option<Traced>, value: Traced) {
        self.has_failed |= value.is_failed();
        let placeholder = self.values.stand_in_for(value);
        if let Some(rules) = &mut self.rules {
            let key = key.and_then(|key| rules.key(key.result()));
            self.has_failed |= rules.push(key, Ok(placeholder), self.environment).is_err();
        }
    }

    fn finish(self) -> Traced {
        match self.rules.map(ForResult::finish) {
            _ if self.has_failed => Traced::failed(),
            None => Traced::tuple(self.values.0),
            Some(Ok(result)) if !result.is_unknown() => self.values.restore(&result),
            Some(_) => Traced::failed(),
        }
    }
}
