//! The walk over an expression.

use std::collections::BTreeMap;

use tfprobe_model::{Feature, Type, Value};

use super::apply::apply_in;
use super::error::{after, value_or_stand_in};
use super::{
    Environment, EvalError, EvalErrorKind, EvalResult, ForResult, TypeConstraint, build_object,
    build_tuple, splat_items, splat_result,
};
use crate::functions;
use crate::syntax::{Expression, ExpressionKind, For, Operator, SPLAT_ITEM, Splat};

/// The stack that one step may need, with a walk over the deepest value that the limits allow.
const STACK_FOR_A_STEP: usize = 1 << 20;

/// A scope says what the names in an expression mean.
pub trait Scope {
    /// Returns the value of a name, or `None` if nothing has this name.
    fn variable(&self, name: &str) -> Option<Value>;

    /// Calls a function of the scope's own, which hides a built-in one of that name. Returns `None`
    /// if the scope has no such function.
    fn call(&self, _name: &str, _arguments: &[Value], _: &Environment) -> Option<EvalResult> {
        None
    }
}

/// A scope without names.
pub struct EmptyScope;

impl Scope for EmptyScope {
    fn variable(&self, _: &str) -> Option<Value> {
        None
    }
}

impl Scope for BTreeMap<String, Value> {
    fn variable(&self, name: &str) -> Option<Value> {
        self.get(name).cloned()
    }
}

/// The names that a `for` or a splat adds.
struct Bound<'a> {
    names: [Option<(&'a str, Value)>; 2],
    outer: &'a dyn Scope,
}

impl Scope for Bound<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        let own = self.names.iter().flatten().find(|(own, _)| *own == name);
        own.map(|(_, value)| value.clone()).or_else(|| self.outer.variable(name))
    }

    fn call(
        &self,
        name: &str,
        arguments: &[Value],
        environment: &Environment,
    ) -> Option<EvalResult> {
        self.outer.call(name, arguments, environment)
    }
}

pub fn evaluate(
    expression: &Expression,
    scope: &dyn Scope,
    environment: &Environment,
) -> EvalResult {
    Walk { environment: &environment.counting_work() }.value(expression, scope)
}

struct Walk<'a> {
    environment: &'a Environment,
}

impl Walk<'_> {
    fn value(&self, expression: &Expression, scope: &dyn Scope) -> EvalResult {
        let step = || {
            self.environment.spend(1)?;
            self.step(expression, scope)
        };
        stacker::maybe_grow(STACK_FOR_A_STEP, 4 * STACK_FOR_A_STEP, step)
            .map_err(|error| error.at(&expression.span))
    }

    fn step(&self, expression: &Expression, scope: &dyn Scope) -> EvalResult {
        let value = |expression| self.value(expression, scope);
        let made = match &expression.kind {
            ExpressionKind::Literal(value) => return Ok(value.clone()),
            ExpressionKind::Variable(name) => {
                return scope.variable(name).ok_or_else(|| {
                    let kind = EvalErrorKind::UndefinedVariable(name.clone());
                    EvalError::new(kind, format!("there is no variable `{name}`"))
                });
            }
            ExpressionKind::Operation(operator, operands) => {
                return self.operation(operator, operands, scope);
            }
            ExpressionKind::Tuple(items) => build_tuple(&Vec::from_iter(items.iter().map(value))),
            ExpressionKind::Object(entries) => self.object(entries, scope),
            ExpressionKind::For(each) => self.repeat(each, scope),
            ExpressionKind::Splat(splat) => self.splat(splat, scope),
        };
        if let Err(error) = &made {
            self.environment.checked(error.stand_in())?;
        }
        self.environment.checked(made?)
    }

    fn object(&self, written: &[(Expression, Expression)], scope: &dyn Scope) -> EvalResult {
        let entries = Vec::from_iter(
            written.iter().map(|(key, value)| (self.value(key, scope), self.value(value, scope))),
        );
        let object = build_object(&entries)?;
        let mut keys = entries.iter().filter_map(|(key, _)| {
            key.as_ref().ok()?.convert(&Type::String).ok()?.as_str().map(str::to_owned)
        });
        self.environment.rules.object_made(&object, &mut keys);
        Ok(object)
    }

    fn operation(
        &self,
        operator: &Operator,
        operands: &[Expression],
        scope: &dyn Scope,
    ) -> EvalResult {
        let rules = &self.environment.rules;
        let evaluate = |operand: &Expression| self.value(operand, scope);
        if let Some(result) = rules.short_circuit(operator, operands, &evaluate, self.environment) {
            return result;
        }
        let built_in = match operator {
            Operator::Call { name, expands: false } => {
                functions::find(name, &self.environment.engine).map(|function| function.name)
            }
            _ => None,
        };
        if let (Some("convert"), [value, ty]) = (built_in, operands) {
            return self.convert(value, ty, scope);
        }
        let is_fallible = matches!(built_in, Some("try" | "can"));
        let avoids_unknowns = is_fallible && !self.environment.has(Feature::TryEvaluatesUnknowns);
        let is_unknown =
            |reference| self.value(reference, scope).is_ok_and(|value| value.has_unknown());
        let mut results = Vec::with_capacity(operands.len());
        for operand in operands {
            results.push(
                match avoids_unknowns && references(operand).into_iter().any(is_unknown) {
                    true => Ok(Value::UNKNOWN),
                    false => self.value(operand, scope),
                },
            );
            if built_in == Some("try") && results.last().is_some_and(Result::is_ok) {
                break;
            }
        }
        if let (Some("templatestring"), [template, _]) = (built_in, operands)
            && self.environment.has(Feature::TemplateStringConverts)
            && !is_reference(template)
        {
            let refused = EvalError::invalid("templatestring: the template must be a reference");
            // An engine does not look at the template while `vars` is unknown.
            let is_skipped = results[1].as_ref().is_ok_and(Value::is_unknown);
            results[0] = if is_skipped { Ok("".into()) } else { Err(refused.at(&template.span)) };
        }
        let apply = |operands: &[_]| apply_in(scope, operator, operands, self.environment);
        rules.apply(operator, &results, &apply, self.environment)
    }

    fn convert(&self, value: &Expression, ty: &Expression, scope: &dyn Scope) -> EvalResult {
        let constraint = TypeConstraint::parse_part(ty, self.environment)?;
        let value = self.value(value, scope).map_err(|error| error.standing_in(Value::UNKNOWN))?;
        if value.is_unknown() {
            return Ok(Value::unknown(constraint.ty()).marked(value.marks()));
        }
        let converted = constraint.convert_without_defaults(&value.unmarked_deeply());
        let converted = converted.map_err(|error| EvalError::from(error).context("convert"))?;
        Ok(converted.marked(value.deep_marks()))
    }

    fn repeat(&self, each: &For, scope: &dyn Scope) -> EvalResult {
        let given = self.value(&each.collection, scope);
        let collection = value_or_stand_in(&given);
        let outcome = self.repeat_over(each, &collection, scope);
        after(given.err(), outcome)
    }

    fn repeat_over(&self, each: &For, collection: &Value, outer: &dyn Scope) -> EvalResult {
        let rules = &self.environment.rules;
        let pairs = rules.iterate(collection).map_err(|error| error.at(&each.collection.span))?;
        let bind = |key, value| Bound {
            names: [Some((&each.value_name, value)), each.key_name.as_deref().zip(Some(key))],
            outer,
        };
        let mut result = ForResult::new(each, collection, self.environment);
        if let Some(condition) = &each.condition
            && collection.ty() != Type::Dynamic
            && rules.tries_condition_first()
        {
            let flag = self.value(condition, &bind(Value::UNKNOWN, Value::UNKNOWN));
            result.check_condition(flag).map_err(|error| error.at(&condition.span))?;
        }
        let mut keys = Vec::new();
        for (key, value) in pairs.into_iter().flatten() {
            self.environment.spend(1)?;
            let scope = bind(key, value);
            if let Some(condition) = &each.condition
                && !result.condition(self.value(condition, &scope))
            {
                continue;
            }
            let mut new_key = None;
            if let Some(written) = &each.key {
                let Some(known) = result.key(self.value(written, &scope)) else { continue };
                keys.push(known.clone());
                new_key = Some(known);
            }
            result.push(new_key, self.value(&each.value, &scope), self.environment)?;
        }
        let made = result.finish()?;
        if each.key.is_some() {
            rules.object_made(&made, &mut keys.into_iter());
        }
        Ok(made)
    }

    fn splat(&self, splat: &Splat, outer: &dyn Scope) -> EvalResult {
        let source =
            self.value(&splat.source, outer).map_err(|error| error.standing_in(Value::UNKNOWN))?;
        let items = splat_items(&source)?.into_iter().map(|item| {
            self.value(&splat.each, &Bound { names: [Some((SPLAT_ITEM, item)), None], outer })
        });
        splat_result(&source, &Vec::from_iter(items), self.environment)
    }
}

/// Whether the expression is a name with any attributes, indexes and splats after it.
fn is_reference(mut expression: &Expression) -> bool {
    loop {
        expression = match &expression.kind {
            ExpressionKind::Operation(Operator::Attribute | Operator::Index, all) => &all[0],
            ExpressionKind::Splat(splat) => &splat.source,
            kind => return matches!(kind, ExpressionKind::Variable(_)),
        };
    }
}

/// Returns what an expression refers to outside itself: each name with the fixed steps after it, as
/// in `var.zones[0]`.
pub fn references(expression: &Expression) -> Vec<&Expression> {
    let mut found = Vec::new();
    let mut pending = vec![(expression, vec![SPLAT_ITEM])];
    while let Some((expression, mut bound)) = pending.pop() {
        if let Some(name) = root_name(expression) {
            found.extend((!bound.contains(&name)).then_some(expression));
        } else if let ExpressionKind::For(each) = &expression.kind {
            pending.push((&each.collection, bound.clone()));
            bound.extend(each.key_name.iter().chain([&each.value_name]).map(String::as_str));
            pending.extend(each.body().map(|part| (part, bound.clone())));
        } else {
            pending.extend(expression.children().into_iter().map(|part| (part, bound.clone())));
        }
    }
    found.reverse();
    found
}

/// Returns the name with which the expression starts, if only fixed steps follow that name.
pub fn root_name(mut expression: &Expression) -> Option<&str> {
    loop {
        match &expression.kind {
            ExpressionKind::Variable(name) => return Some(name),
            ExpressionKind::Operation(Operator::Attribute | Operator::Index, operands) => {
                operands.get(1)?.as_literal()?;
                expression = operands.first()?;
            }
            _ => return None,
        }
    }
}
