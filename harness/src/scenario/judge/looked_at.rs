//! Finds each value of a step that an expression looks at. It follows `for` into each item, and a
//! conditional into the result that is chosen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tfprobe_config::eval::iterate;
use tfprobe_config::syntax::{Expression, ExpressionKind, For, Operator, SPLAT_ITEM};
use tfprobe_model::{AttributePath, PathStep, Value, Word};

use crate::scenario::{LateExpression, LateNames, Observed};

/// A part of what the step did, such as `state["a.b"].tags`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reference {
    pub root: Observed,
    pub path: Vec<PathStep>,
}

#[derive(Default)]
pub(super) struct LookedAt {
    pub references: BTreeSet<Reference>,
    /// Where the source takes an attribute or an item from a value of the step.
    pub accesses: Vec<Range<usize>>,
    /// The function, if `alltrue` or `anytrue` is asked about a `for` that keeps no item.
    pub over_nothing: Option<&'static str>,
}

/// The values of the names in scope, and for those that stand for a part of the step, which part.
#[derive(Clone)]
struct Scope {
    values: LateNames,
    origins: BTreeMap<String, Reference>,
}

struct Walk<'a> {
    condition: &'a LateExpression,
    found: LookedAt,
}

impl Reference {
    fn then(mut self, key: &Value) -> Option<Self> {
        let index = || key.as_number()?.to_usize().map(PathStep::Index);
        let step = key.as_str().map(|it| PathStep::Key(it.to_owned())).or_else(index);
        self.path.push(step.filter(|_| !key.is_sensitive())?);
        Some(self)
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let path = [PathStep::Key(self.root.to_string())].into_iter().chain(self.path.clone());
        AttributePath(path.collect()).fmt(f)
    }
}

impl Scope {
    fn bind(&mut self, name: &str, value: Value, origin: Option<Reference>) {
        self.values.insert(name.to_owned(), value);
        self.origins.remove(name);
        self.origins.extend(origin.map(|it| (name.to_owned(), it)));
    }
}

impl Walk<'_> {
    fn value(&self, expression: &Expression, scope: &Scope) -> Option<Value> {
        self.condition.evaluate(expression, &scope.values).ok()
    }

    /// Notes everything that the expression looks at.
    fn visit(&mut self, expression: &Expression, scope: &Scope) {
        let whole = self.origin(expression, scope);
        self.found.references.extend(whole);
    }

    /// The part of the step that the expression stands for. All else that it looks at is noted.
    fn origin(&mut self, expression: &Expression, scope: &Scope) -> Option<Reference> {
        match &expression.kind {
            ExpressionKind::Variable(name) => return scope.origins.get(name).cloned(),
            ExpressionKind::Operation(operator, operands) => {
                let origin = self.operation(operator, operands, scope);
                let is_access = matches!(operator, Operator::Attribute | Operator::Index);
                if is_access && origin.is_some() {
                    self.found.accesses.push(expression.span.range.clone());
                }
                return origin;
            }
            ExpressionKind::For(each) => self.repeat(each, scope),
            ExpressionKind::Splat(splat) => {
                for inner in self.items(&splat.source, None, SPLAT_ITEM, scope) {
                    self.visit(&splat.each, &inner);
                }
            }
            _ => expression.children().into_iter().for_each(|it| self.visit(it, scope)),
        }
        None
    }

    fn operation(
        &mut self,
        operator: &Operator,
        operands: &[Expression],
        scope: &Scope,
    ) -> Option<Reference> {
        let function = match operator {
            Operator::Call { name, .. } => name.trim_start_matches("core::"),
            _ => "",
        };
        if let (Some(name), [all]) =
            (["alltrue", "anytrue"].into_iter().find(|name| *name == function), operands)
            && self.keeps_nothing(all, scope)
        {
            self.found.over_nothing = Some(name);
        }
        match (operator, function, operands) {
            (Operator::Attribute | Operator::Index, _, [source, key]) => {
                return self.part(source, key, scope);
            }
            (_, "lookup", [source, key, default @ ..]) => {
                default.iter().for_each(|it| self.visit(it, scope));
                return self.part(source, key, scope);
            }
            (_, "contains", [list, key]) if argument_of_keys(list).is_some() => {
                let part = self.part(argument_of_keys(list)?, key, scope);
                self.found.references.extend(part);
            }
            (Operator::Conditional, _, [condition, first, second]) => {
                self.visit(condition, scope);
                let is_first = self.value(condition, scope)?.as_bool()?;
                return self.origin(if is_first { first } else { second }, scope);
            }
            _ => operands.iter().for_each(|it| self.visit(it, scope)),
        }
        None
    }

    /// Whether this is a `for` without a result. That there are no diagnostics is a finding.
    fn keeps_nothing(&mut self, expression: &Expression, scope: &Scope) -> bool {
        let ExpressionKind::For(each) = &expression.kind else { return false };
        self.value(expression, scope)
            .is_some_and(|kept| kept.items().is_some_and(<[Value]>::is_empty))
            && self
                .origin(&each.collection, scope)
                .is_none_or(|origin| origin.root != Observed::Diagnostics)
    }

    fn part(&mut self, source: &Expression, key: &Expression, scope: &Scope) -> Option<Reference> {
        self.visit(key, scope);
        let whole = self.origin(source, scope)?;
        let part = self.value(key, scope).and_then(|key| whole.clone().then(&key));
        self.found.references.extend(part.is_none().then_some(whole));
        part
    }

    fn repeat(&mut self, each: &For, scope: &Scope) {
        let (key_name, value_name) = (each.key_name.as_deref(), &each.value_name);
        for inner in self.items(&each.collection, key_name, value_name, scope) {
            each.condition.iter().for_each(|it| self.visit(it, &inner));
            let is_kept = |it| self.value(it, &inner).and_then(|it| it.as_bool()) == Some(true);
            if each.condition.as_ref().is_none_or(is_kept) {
                each.key.iter().chain([&each.value]).for_each(|it| self.visit(it, &inner));
            }
        }
    }

    /// The scope for each item of a collection.
    fn items(
        &mut self,
        collection: &Expression,
        key_name: Option<&str>,
        value_name: &str,
        scope: &Scope,
    ) -> Vec<Scope> {
        let origin = self.origin(collection, scope);
        let pairs = self.value(collection, scope).and_then(|it| iterate(&it).ok()?);
        let bind = |(key, value): (Value, Value)| {
            let mut inner = scope.clone();
            inner.bind(value_name, value, origin.clone().and_then(|it| it.then(&key)));
            key_name.into_iter().for_each(|name| inner.bind(name, key.clone(), None));
            inner
        };
        let scopes = Vec::from_iter(pairs.into_iter().flatten().map(bind));
        self.found.references.extend(origin.filter(|_| scopes.is_empty()));
        scopes
    }
}

/// The `map` of `keys(map)`.
fn argument_of_keys(expression: &Expression) -> Option<&Expression> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Call { name, .. }, all) if name == "keys" => {
            all.first()
        }
        _ => None,
    }
}

pub(super) fn looked_at(condition: &LateExpression, names: &LateNames) -> LookedAt {
    let origin = |root: &Observed| (root.to_string(), Reference { root: *root, path: Vec::new() });
    let scope =
        Scope { values: names.clone(), origins: Observed::ALL.iter().map(origin).collect() };
    let mut walk = Walk { condition, found: LookedAt::default() };
    walk.visit(&condition.expression, &scope);
    walk.found
}
