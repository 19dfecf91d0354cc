//! The `condition` check. Each value that the expression looks at is also looked up by itself, so
//! that neither `try` nor `can` hides a misspelt name.

use tfprobe_config::eval::{EvalError, root_name};
use tfprobe_config::syntax::BinaryOperator::{And, Equal, NotEqual};
use tfprobe_config::syntax::{ExpressionKind, Operator};
use tfprobe_model::{Address, AttributePath, PathStep, Type, Value, Word};
use tfprobe_results::{Comparison, Diagnostic, HIDDEN, Outcome, shown};

use super::compare::{Question, StepEvidence, listing};
use super::looked_at::{Reference, looked_at};
use super::paths::{Document, Found, no_such_name};
use super::unsure::INVENTED;
use crate::scenario::{LateExpression, LateNames, Observed};

enum Lookup {
    Value(String),
    /// The step observed this collection, and the key is missing.
    Absent(String),
    /// The step says nothing about it, so a condition that fails over it is neither true nor false.
    Unseen(String),
    Mistake(String),
}

fn names(evidence: &StepEvidence) -> LateNames {
    let mut names = evidence.values.late_names();
    let diagnostics = Value::tuple(evidence.observation.diagnostics.iter().map(diagnostic));
    names.insert(Observed::Diagnostics.to_string(), diagnostics);
    names
}

fn diagnostic(Diagnostic { severity, summary, detail, place, address }: &Diagnostic) -> Value {
    let optional = |text: Option<String>| text.map_or(Value::NULL, Value::from);
    Value::object([
        ("severity", severity.to_string().into()),
        ("summary", summary.as_str().into()),
        ("detail", detail.as_str().into()),
        ("place", optional(place.as_ref().map(ToString::to_string))),
        ("address", optional(address.as_ref().map(ToString::to_string))),
    ])
}

fn in_document(evidence: &StepEvidence, document: Document, path: &[PathStep]) -> Lookup {
    let is_in_a_secret = (0..path.len())
        .any(|depth| document.value.at(&path[..depth]).is_some_and(Value::is_sensitive));
    match document.find(&AttributePath(path.to_vec())) {
        Found::Part(..) if is_in_a_secret => Lookup::Value(HIDDEN.to_owned()),
        Found::Part(value, _) => Lookup::Value(shown(value)),
        Found::Absent(observed) => Lookup::Absent(observed),
        Found::OtherKeys { key, .. } if evidence.step_mentions(&key) => {
            Lookup::Absent("not set".to_owned())
        }
        Found::OtherKeys { mistake, .. } | Found::Mistake(mistake) => Lookup::Mistake(mistake),
    }
}

fn in_object(evidence: &StepEvidence, root: Observed, name: &str, path: &[PathStep]) -> Lookup {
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
            None => Lookup::Absent("no plan".to_owned()),
            Some(_) => Lookup::Mistake(no_such_name(name, all().map(ToString::to_string))),
        };
    };
    let Some(value) = objects.get(&address).filter(|it| !it.is_null() || path.is_empty()) else {
        return match (evidence.mistake_in(&address, &AttributePath(path.to_vec())), root) {
            (Some(mistake), _) => Lookup::Mistake(mistake),
            (_, Observed::State) => Lookup::Absent("not in state".to_owned()),
            (_, Observed::Previous) => Lookup::Unseen("not in state before the step".to_owned()),
            _ if evidence.observation.changes.is_none() => Lookup::Absent("no plan".to_owned()),
            _ if objects.contains_key(&address) => Lookup::Absent("no planned value".to_owned()),
            _ => Lookup::Unseen("matches nothing in this step's plan".to_owned()),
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

fn in_identity(evidence: &StepEvidence, name: &str, path: &[PathStep]) -> Lookup {
    let values = evidence.values;
    let Some(address) = values.instances.iter().find(|known| known.to_string() == name) else {
        return in_object(evidence, Observed::State, name, &[]);
    };
    match values.identities.get(address) {
        Some(value) => {
            in_document(evidence, Document { value, ty: &Type::Dynamic, earlier: value }, path)
        }
        // Not even `try` may turn this into a pass, since it holds for every object on some engines.
        None => Lookup::Mistake(
            "matches nothing: the provider gives it no identity, or the engine stores none".into(),
        ),
    }
}

/// Says what is misspelt among the values that an expression looks at.
pub(super) fn mistake_in(evidence: &StepEvidence, expression: &LateExpression) -> Option<String> {
    let names = names(evidence);
    looked_at(expression, &names).references.iter().find_map(|reference| {
        let Lookup::Mistake(text) = find(evidence, &names, reference) else { return None };
        Some(format!("{reference}: {text}"))
    })
}

/// Makes a comparison unsure if a simulation leaves open any value that the expression looks at.
pub(super) fn unless_it_rests_on_a_simulation(
    evidence: &StepEvidence,
    expression: &LateExpression,
    comparison: Comparison,
) -> Comparison {
    let names = names(evidence);
    let references = looked_at(expression, &names).references;
    unless_simulated(evidence, expression, &names, references.iter(), comparison)
}

fn find(
    evidence: &StepEvidence,
    names: &LateNames,
    Reference { root, path }: &Reference,
) -> Lookup {
    let value = &names[root.word()];
    match (root, &path[..]) {
        (Observed::PlannedOutputs, _) if evidence.observation.changes.is_none() => {
            Lookup::Absent("no plan".to_owned())
        }
        (Observed::Identity, [PathStep::Key(name), path @ ..]) => in_identity(evidence, name, path),
        (Observed::Diagnostics | Observed::PlannedOutputs, _) => {
            let document = Document { value, ty: &Type::Dynamic, earlier: Value::MISSING };
            in_document(evidence, document, path)
        }
        // After a failure, an output that is missing is no sign of a typo.
        (Observed::Outputs, [name, ..])
            if value.child(name).is_none() && evidence.observation.failed.is_some() =>
        {
            Lookup::Absent("not set".to_owned())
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
            Lookup::Mistake(format!("matches nothing: `{root}` takes an address"))
        }
        (_, []) => {
            let addresses = value.entries().into_iter().flat_map(|it| it.keys());
            Lookup::Value(listing(addresses))
        }
    }
}

/// Whether a type could tell a typo from a part that is absent.
pub(super) fn turns_on_a_type(evidence: &StepEvidence, condition: &LateExpression) -> bool {
    let names = names(evidence);
    let is_open = |it: &Reference| !matches!(find(evidence, &names, it), Lookup::Value(_));
    looked_at(condition, &names).references.iter().any(|it| it.path.len() > 2 && is_open(it))
}

/// Makes the result unsure if it rests on an unsure object or on an invented value. Whether two of
/// the step's own values are the same does not depend on what was invented for them.
fn unless_simulated<'a>(
    evidence: &StepEvidence,
    condition: &LateExpression,
    names: &LateNames,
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
            (Observed::PlannedOutputs, Some(PathStep::Key(name))) => Some(Address::of_output(name)),
            (Observed::Outputs | Observed::Diagnostics, _) => None,
            (_, Some(PathStep::Key(key))) => key.parse::<Address>().ok(),
            _ => {
                comparison = evidence.unless_unsure(evidence.unsure.keys().copied(), comparison);
                None
            }
        };
        comparison = evidence.unless_unsure(&address, comparison);
        let value = names[&root.to_string()].at(path).unwrap_or(Value::MISSING);
        let place = address.as_ref().map(|address| (address, &path[1..]));
        if !compares_its_own && evidence.is_invented(place, value) {
            comparison = comparison.made_unsure([INVENTED.to_owned()]);
        }
    }
    comparison
}

pub(super) fn condition(evidence: &StepEvidence, condition: &LateExpression) -> Comparison {
    let (question, names) = (Question::new("condition", "", condition), names(evidence));
    let result = condition.evaluate(&condition.expression, &names);
    let looked_at = looked_at(condition, &names);
    let found =
        Vec::from_iter(looked_at.references.iter().map(|it| (it, find(evidence, &names, it))));
    let is_at_an_access = |error: &EvalError| {
        error.span.as_ref().is_some_and(|span| looked_at.accesses.contains(&span.range))
    };
    let first = |text_of: fn(&Lookup) -> Option<&String>| {
        found.iter().find_map(|(it, finding)| Some(format!("{it}: {}", text_of(finding)?)))
    };
    let mistake = first(|it| if let Lookup::Mistake(text) = it { Some(text) } else { None });
    let unseen = first(|it| if let Lookup::Unseen(text) = it { Some(text) } else { None });
    let absent = first(|it| if let Lookup::Absent(text) = it { Some(text) } else { None });
    let lacks_its_plan = (condition.reads(Observed::Planned)
        || condition.reads(Observed::PlannedOutputs))
        && evidence.observation.changes.is_none();
    let comparison = match (mistake, result) {
        (Some(mistake), _) => question.unmatched(mistake),
        _ if !Observed::ALL.iter().any(|root| condition.reads(*root)) => {
            question.unmatched("a constant, which looks at nothing that the step did")
        }
        _ if lacks_its_plan => question.answer("no plan", false),
        (_, Ok(value)) => match value.as_bool() {
            Some(true) if let Some(function) = looked_at.over_nothing => {
                question.unmatched(format!("`{function}` of a `for` that keeps no item"))
            }
            Some(holds) => question.answer(holds, holds),
            None if value.is_unknown() => {
                question.unmatched("a result that is not known until the apply")
            }
            None => question.unmatched(format!("{}, which is not true or false", shown(&value))),
        },
        (_, Err(error)) => match (unseen, absent) {
            (Some(unseen), _) => question.unmatched(unseen),
            (None, Some(absent)) if is_at_an_access(&error) => question.answer(absent, false),
            _ => question.unmatched(format!("no result: {}", error.message)),
        },
    };
    let references = || looked_at.references.iter();
    let comparison = unless_simulated(evidence, condition, &names, references(), comparison);
    if comparison.outcome == Outcome::Unsure {
        return comparison;
    }
    comparison.explained_by(|| {
        false_parts(condition, &names).into_iter().chain(found.iter().filter_map(
            |(reference, finding)| match finding {
                Lookup::Value(value) => Some(format!("{reference} = {value}")),
                Lookup::Absent(text) => Some(format!("{reference}: {text}")),
                Lookup::Unseen(_) | Lookup::Mistake(_) => None,
            },
        ))
    })
}

/// Names each false operand of a condition that is made with `&&`, by its position. Its text could hold a secret.
fn false_parts(condition: &LateExpression, names: &LateNames) -> Vec<String> {
    let (mut pending, mut parts) = (vec![&condition.expression], Vec::new());
    while let Some(part) = pending.pop() {
        match &part.kind {
            ExpressionKind::Operation(Operator::Binary(And), both) => {
                pending.extend(both.iter().rev())
            }
            _ => parts.push(part),
        }
    }
    let is_false =
        |part| condition.evaluate(part, names).is_ok_and(|value| value.as_bool() == Some(false));
    let failed = parts.iter().zip(1..).filter(|(part, _)| parts.len() > 1 && is_false(part));
    failed
        .map(|(_, number)| format!("part {number} of the {} that `&&` joins is false", parts.len()))
        .collect()
}
