//! `for` expressions, splats, and the repetition of blocks by `count` and `for_each`.

use std::collections::BTreeMap;

use tfprobe_config::eval::{evaluate, splat_items, splat_result};
use tfprobe_config::syntax::{Expression, For, SPLAT_ITEM, Span, Splat};
use tfprobe_config::tree::Definition;
use tfprobe_model::{Key, PathStep};

use super::expression::ValueTracer;
use super::operation::{Depth, Operation};
use super::operators::uncomputed;
use super::scope::Scope;
use super::trace::{Remark, Trace};
use super::traced::Traced;

const FOR_EXPRESSION: &str = "a `for` expression";

/// What a `for` expression or a splat does with each item.
struct Loop<'a> {
    key_name: Option<&'a str>,
    value_name: &'a str,
    key: Option<&'a Expression>,
    value: &'a Expression,
    condition: Option<&'a Expression>,
    groups: bool,
    span: &'a Span,
}

impl ValueTracer<'_> {
    pub(super) fn for_expression(&self, each: &For, span: &Span, scope: &Scope) -> Traced {
        let body = Loop {
            key_name: each.key_name.as_deref(),
            value_name: &each.value_name,
            key: each.key.as_ref(),
            value: &each.value,
            condition: each.condition.as_ref(),
            groups: each.groups,
            span,
        };
        self.repeat(&body, &self.evaluate(&each.collection, scope), scope)
    }

    pub(super) fn splat(&self, splat: &Splat, span: &Span, scope: &Scope) -> Traced {
        let (key_name, key, condition, groups) = Default::default();
        let body = Loop {
            key_name,
            value_name: SPLAT_ITEM,
            key,
            value: &splat.each,
            condition,
            groups,
            span,
        };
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

    /// The result, and the changes that have a say in which items it has.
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
        let is_set = all.collection().is_some_and(|it| it.is_set());
        let (mut rows, mut selectors) = (Vec::new(), Vec::new());
        // Engines try the condition once even if there are no items.
        let mut is_invalid = each
            .condition
            .filter(|_| entries.is_empty())
            .is_some_and(|condition| self.evaluate(condition, &each.bind_any(scope)).is_failed());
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
            let condition = each.condition.map(&mut selector);
            match condition.as_ref().map(Traced::to_bool) {
                Some(Some(false)) => continue,
                Some(None) => is_invalid = true,
                _ => {}
            }
            let key = each.key.map(&mut selector);
            let mut value = self.evaluate(each.value, &inner);
            let own = Trace::any(condition.iter().chain(&key).map(Traced::own_changes));
            if !own.is_empty() {
                value = value.blame(own, Traced::failed());
            }
            rows.push((key, value));
        }
        let selectors = Traced::tuple(selectors);
        let deciding = Trace::any([all.own_changes(), selectors.settled().all_changes()]);
        let mut result = match selectors.settled().has_opaque() {
            true => self.guess(each, all, scope),
            false => each.gather(rows).filter(|_| !is_invalid).unwrap_or_else(Traced::failed),
        };
        result = result.sized_by(Trace::any([all.key_inputs(), selectors.all_inputs()]));
        if selectors.has_unknown() {
            let (by, place) = (FOR_EXPRESSION.to_owned(), each.span.place());
            let widened = || Remark::Widened { by, place, until: None };
            result = Traced::unknown(selectors.unknowns().remark(widened), result);
        }
        (result, deciding)
    }

    /// Where we cannot tell the items, whatever the expression mentions may be in the result.
    fn guess(&self, each: &Loop, all: &Traced, scope: &Scope) -> Traced {
        let inner = each.bind_any(scope);
        let body = each.key.into_iter().chain(each.condition).chain([each.value]);
        let mut parts = vec![all.clone(), Traced::opaque(&raw const *each.value)];
        parts.extend(body.map(|expression| self.evaluate_planned(expression, &inner)));
        // An unknown in the body leaves the result known unless some item uses it, which we cannot tell.
        let operands = [Traced::tuple(parts)];
        let mut result = uncomputed(FOR_EXPRESSION, &operands, each.span);
        if result.is_unknown() {
            let doubt = "tfprobe cannot tell which items a `for` expression has, so this change may not reach its result";
            let because = result.own_changes().remark(|| Remark::Doubt(doubt.to_owned()));
            result = Traced::unknown(because, result.if_unchanged());
        }
        result
    }

    /// A block's `count` as it is, or its `for_each` as a map.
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

    /// The scope of one instance of a block, with `count` or `each` in it.
    pub fn enter(&self, block: &Definition, key: Option<&Key>, scope: &Scope) -> Scope {
        let object = |attributes: Vec<(&str, Traced)>| {
            Traced::object(attributes.into_iter().map(|(name, value)| (name.to_owned(), value)))
        };
        match (key, self.repetition(block, scope)) {
            (Some(Key::Index(index)), _) => {
                scope.with("count", object(vec![("index", Traced::scalar(*index as usize))]))
            }
            (Some(Key::Name(key)), Some(all)) => {
                // It has instances, so the engine knew its keys even if we do not.
                let value = all.if_unchanged().child(&PathStep::Key(key.clone()));
                scope.with(
                    "each",
                    object(vec![("key", Traced::scalar(key.as_str())), ("value", value)]),
                )
            }
            _ => scope.clone(),
        }
    }
}

impl Loop<'_> {
    fn bind(&self, key: Traced, value: Traced, scope: &Scope) -> Scope {
        let scope = self.key_name.map_or(scope.clone(), |name| scope.with(name, key));
        scope.with(self.value_name, value)
    }

    /// The scope for an item of which nothing is known.
    fn bind_any(&self, scope: &Scope) -> Scope {
        self.bind(Traced::opaque("key"), Traced::opaque("value"), scope)
    }

    /// `None` for an error.
    fn gather(&self, rows: Vec<(Option<Traced>, Traced)>) -> Option<Traced> {
        if rows.iter().any(|(_, value)| value.is_failed()) {
            return None;
        }
        if self.key.is_none() {
            return Some(Traced::tuple(rows.into_iter().map(|(_, value)| value)));
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (key, value) in rows {
            groups.entry(key?.to_text()?).or_default().push(value);
        }
        let entry = |(key, values): (String, Vec<Traced>)| match (self.groups, &values[..]) {
            (true, _) => Some((key, Traced::tuple(values))),
            (false, [only]) => Some((key, only.clone())),
            _ => None,
        };
        Some(Traced::object(groups.into_iter().map(entry).collect::<Option<Vec<_>>>()?))
    }
}
