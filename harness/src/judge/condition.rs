//! The `condition` check. Its expression is evaluated, and then walked again to find each value of
//! the step that it looks at, so that neither `try` nor `can` hides a misspelt name.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::eval::{iterate, root_name};
use tfprobe_config::syntax::BinaryOperator::{Equal, NotEqual};
use tfprobe_config::syntax::{Expression, ExpressionKind, For, Operator, SPLAT_ITEM};
use tfprobe_model::{Address, AttributePath, PathStep, Type, Value, Word};

use super::compare::{Question, StepEvidence};
use super::details::shown;
use super::paths::{Document, Found, no_such_name};
use super::unsure::INVENTED;
use crate::results::{Comparison, Diagnostic, HIDDEN, Outcome};
use crate::scenario::{Condition, Observed};

/// A part of what the step did, such as `state["a.b"].tags`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Reference {
    root: Observed,
    path: Vec<PathStep>,
}

enum Finding {
    Value(String),
    /// It could be there, and is not.
    Absent(String),
    /// The step says nothing about it, so a condition that fails over it is neither true nor false.
    Unseen(String),
    Mistake(String),
}

/// The values of the names in scope, and for those that stand for a part of the step, which part.
#[derive(Clone)]
struct Scope {
    values: BTreeMap<String, Value>,
    origins: BTreeMap<String, Reference>,
}

struct Walk<'a> {
    condition: &'a Condition,
    references: BTreeSet<Reference>,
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
    fn of(evidence: &StepEvidence) -> Self {
        let by_address = |objects: &BTreeMap<Address, Value>| {
            Value::object(objects.iter().map(|(address, it)| (address.to_string(), it.clone())))
        };
        let value = |root| match root {
            Observed::State => by_address(&evidence.values.state),
            Observed::Previous => by_address(&evidence.values.previous),
            Observed::Planned => by_address(&evidence.values.planned),
            Observed::Outputs => Value::object(evidence.values.outputs.clone()),
            Observed::Diagnostics => {
                Value::tuple(evidence.observation.diagnostics.iter().map(diagnostic))
            }
        };
        let roots = || Observed::ALL.iter().copied();
        Self {
            values: roots().map(|root| (root.to_string(), value(root))).collect(),
            origins: roots()
                .map(|root| (root.to_string(), Reference { root, path: Vec::new() }))
                .collect(),
        }
    }

    fn bind(&mut self, name: &str, value: Value, origin: Option<Reference>) {
        self.values.insert(name.to_owned(), value);
        self.origins.remove(name);
        self.origins.extend(origin.map(|it| (name.to_owned(), it)));
    }
}

fn diagnostic(Diagnostic { severity, summary, detail, place, address }: &Diagnostic) -> Value {
    let optional = |text: Option<String>| text.map_or(Value::NULL, Value::from);
    Value::object([
        ("severity", severity.to_string().into()),
        ("summary", summary.as_str().into()),
        ("detail", detail.as_str().into()),
        ("place", optional(place.clone())),
        ("address", optional(address.as_ref().map(ToString::to_string))),
    ])
}

impl Walk<'_> {
    fn value(&self, expression: &Expression, scope: &Scope) -> Option<Value> {
        self.condition.evaluate(expression, &scope.values).ok()
    }

    /// Notes everything that the expression looks at.
    fn visit(&mut self, expression: &Expression, scope: &Scope) {
        let whole = self.origin(expression, scope);
        self.references.extend(whole);
    }

    /// The part of the step that the expression stands for. All else that it looks at is noted.
    fn origin(&mut self, expression: &Expression, scope: &Scope) -> Option<Reference> {
        match &expression.kind {
            ExpressionKind::Variable(name) => return scope.origins.get(name).cloned(),
            ExpressionKind::Operation(operator, operands) => {
                return self.operation(operator, operands, scope);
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
        match (operator, function, operands) {
            (Operator::Attribute | Operator::Index, _, [source, key]) => {
                return self.part(source, key, scope);
            }
            (_, "lookup", [source, key, default @ ..]) => {
                default.iter().for_each(|it| self.visit(it, scope));
                return self.part(source, key, scope);
            }
            (_, "contains", [list, key]) if let Some(source) = argument_of_keys(list) => {
                let part = self.part(source, key, scope);
                self.references.extend(part);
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

    fn part(&mut self, source: &Expression, key: &Expression, scope: &Scope) -> Option<Reference> {
        self.visit(key, scope);
        let whole = self.origin(source, scope)?;
        let part = self.value(key, scope).and_then(|key| whole.clone().then(&key));
        self.references.extend(part.is_none().then_some(whole));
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
        self.references.extend(origin.filter(|it| scopes.is_empty() || it.path.is_empty()));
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

fn in_document(evidence: &StepEvidence, document: Document, path: &[PathStep]) -> Finding {
    let is_in_a_secret = (0..path.len())
        .any(|depth| document.value.at(&path[..depth]).is_some_and(Value::is_sensitive));
    match document.find(&AttributePath(path.to_vec())) {
        Found::Part(..) if is_in_a_secret => Finding::Value(HIDDEN.to_owned()),
        Found::Part(value, _) => Finding::Value(shown(value)),
        Found::Absent(observed) => Finding::Absent(observed),
        Found::OtherKeys { key, .. } if evidence.step_mentions(&key) => {
            Finding::Absent("not set".to_owned())
        }
        Found::OtherKeys { mistake, .. } | Found::Mistake(mistake) => Finding::Mistake(mistake),
    }
}

fn in_object(evidence: &StepEvidence, root: Observed, name: &str, path: &[PathStep]) -> Finding {
    let values = evidence.values;
    let objects = match root {
        Observed::State => &values.state,
        Observed::Previous => &values.previous,
        _ => &values.planned,
    };
    let all = || values.state.keys().chain(values.planned.keys()).chain(values.previous.keys());
    let all = || all().chain(&values.instances).chain(&values.instances_before);
    let address = name.parse::<Address>().ok().filter(|it| it.to_string() == name);
    let is_known = |it: &Address| objects.contains_key(it) || all().any(|known| known == it);
    let Some(address) = address.filter(is_known) else {
        return match evidence.observation.changes {
            None => Finding::Absent("no plan".to_owned()),
            Some(_) => Finding::Mistake(no_such_name(name, all().map(ToString::to_string))),
        };
    };
    let Some(value) = objects.get(&address).filter(|it| !it.is_null() || path.is_empty()) else {
        return match (evidence.mistake_in(&address, &AttributePath(path.to_vec())), root) {
            (Some(mistake), _) => Finding::Mistake(mistake),
            (_, Observed::State) => Finding::Absent("not in state".to_owned()),
            (_, Observed::Previous) => Finding::Unseen("not in state before the step".to_owned()),
            _ if evidence.observation.changes.is_none() => Finding::Absent("no plan".to_owned()),
            _ if objects.contains_key(&address) => Finding::Absent("no planned value".to_owned()),
            _ => Finding::Unseen("matches nothing in this step's plan".to_owned()),
        };
    };
    let ty = match root {
        Observed::Planned => values.planned_types.get(&address),
        _ => values.state_types.get(&address).or(values.planned_types.get(&address)),
    };
    // A path that leads somewhere on the other side of the step is no typo.
    let earlier = match root {
        Observed::Previous => values.planned.get(&address).unwrap_or(Value::MISSING),
        _ => values.previous.get(&address).unwrap_or(evidence.before(&address)),
    };
    in_document(evidence, Document { value, ty: ty.unwrap_or(&Type::Dynamic), earlier }, path)
}

fn find(evidence: &StepEvidence, scope: &Scope, Reference { root, path }: &Reference) -> Finding {
    let value = &scope.values[root.word()];
    match (root, &path[..]) {
        (Observed::Diagnostics, _) => {
            let document = Document { value, ty: &Type::Dynamic, earlier: Value::MISSING };
            in_document(evidence, document, path)
        }
        // After a failure, an output that is missing is no sign of a typo.
        (Observed::Outputs, [name, ..])
            if value.child(name).is_none() && evidence.observation.failed.is_some() =>
        {
            Finding::Absent("not set".to_owned())
        }
        (Observed::Outputs, _) => {
            let (ty, earlier) =
                (&evidence.values.type_of_outputs(), &evidence.values.outputs_before);
            in_document(
                evidence,
                Document { value, ty, earlier: &Value::object(earlier.clone()) },
                path,
            )
        }
        (_, [PathStep::Key(name), path @ ..]) => in_object(evidence, *root, name, path),
        (_, [PathStep::Index(_), ..]) => {
            Finding::Mistake(format!("matches nothing: `{root}` takes an address"))
        }
        (_, []) => {
            let addresses = value.entries().into_iter().flat_map(|it| it.keys());
            Finding::Value(super::compare::listing(addresses))
        }
    }
}

fn findings(
    evidence: &StepEvidence,
    condition: &Condition,
    scope: &Scope,
) -> Vec<(Reference, Finding)> {
    let mut walk = Walk { condition, references: BTreeSet::new() };
    walk.visit(&condition.expression, scope);
    let found = walk.references.into_iter().map(|it| (find(evidence, scope, &it), it));
    found.map(|(finding, reference)| (reference, finding)).collect()
}

/// Whether a type could tell a typo from a part that is absent.
pub(super) fn turns_on_a_type(evidence: &StepEvidence, condition: &Condition) -> bool {
    let found = findings(evidence, condition, &Scope::of(evidence));
    found.iter().any(|(it, finding)| it.path.len() > 2 && !matches!(finding, Finding::Value(_)))
}

/// Makes the result unsure if it rests on an unsure object or on an invented value. Whether two of
/// the step's own values are the same does not depend on what was invented for them.
fn unless_simulated<'a>(
    evidence: &StepEvidence,
    condition: &Condition,
    scope: &Scope,
    references: impl Iterator<Item = &'a Reference>,
    mut comparison: Comparison,
) -> Comparison {
    let is_the_steps = |it| root_name(it).and_then(Observed::from_word).is_some();
    let compares_its_own = matches!(
        &condition.expression.kind,
        ExpressionKind::Operation(Operator::Binary(Equal | NotEqual), both) if both.iter().all(is_the_steps)
    );
    for Reference { root, path } in references {
        let address = match (root, path.first()) {
            (Observed::Outputs | Observed::Diagnostics, _) => None,
            (_, Some(PathStep::Key(key))) => key.parse::<Address>().ok(),
            _ => {
                comparison = evidence.unless_unsure(evidence.unsure.keys().copied(), comparison);
                None
            }
        };
        comparison = evidence.unless_unsure(&address, comparison);
        let value = scope.values[&root.to_string()].at(path).unwrap_or(Value::MISSING);
        let place = address.as_ref().map(|address| (address, &path[1..]));
        if !compares_its_own && evidence.is_invented(place, value) {
            comparison = comparison.made_unsure([INVENTED.to_owned()]);
        }
    }
    comparison
}

pub(super) fn condition(evidence: &StepEvidence, condition: &Condition) -> Comparison {
    let (question, scope) = (Question::new("condition", "", condition), Scope::of(evidence));
    let result = condition.evaluate(&condition.expression, &scope.values);
    let found = findings(evidence, condition, &scope);
    let first = |text_of: fn(&Finding) -> Option<&String>| {
        found.iter().find_map(|(it, finding)| Some(format!("{it}: {}", text_of(finding)?)))
    };
    let mistake = first(|it| if let Finding::Mistake(text) = it { Some(text) } else { None });
    let unseen = first(|it| if let Finding::Unseen(text) = it { Some(text) } else { None });
    let absent = first(|it| if let Finding::Absent(text) = it { Some(text) } else { None });
    let lacks_its_plan =
        condition.reads(Observed::Planned) && evidence.observation.changes.is_none();
    let comparison = match (mistake, result) {
        (Some(mistake), _) => question.unmatched(mistake),
        _ if lacks_its_plan => question.answer("no plan", false),
        (_, Ok(value)) => match value.as_bool() {
            Some(holds) => question.answer(holds, holds),
            None if value.is_unknown() => {
                question.unmatched("a result that is not known until the apply")
            }
            None => question.unmatched(format!("{}, which is not true or false", shown(&value))),
        },
        (_, Err(error)) => match (unseen, absent) {
            (Some(unseen), _) => question.unmatched(unseen),
            (None, Some(absent)) if error.is_invalid() => question.answer(absent, false),
            _ => question.unmatched(format!("no result: {}", error.message)),
        },
    };
    let references = || found.iter().map(|(reference, _)| reference);
    let comparison = unless_simulated(evidence, condition, &scope, references(), comparison);
    if comparison.outcome == Outcome::Unsure {
        return comparison;
    }
    comparison.explained_by(|| {
        found.iter().filter_map(|(reference, finding)| match finding {
            Finding::Value(value) => Some(format!("{reference} = {value}")),
            Finding::Absent(text) => Some(format!("{reference}: {text}")),
            Finding::Unseen(_) | Finding::Mistake(_) => None,
        })
    })
}
