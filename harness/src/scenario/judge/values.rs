//! Checks on values: in the plan, in state, in outputs and in the cluster.

use std::collections::BTreeMap;

use tfprobe_model::{Address, AttributePath, Pattern, Type, Value};
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::{Comparison, differing_parts};

use super::compare::{Question, StepEvidence};
use super::paths::{Document, Found, wrong_kind};
use super::patterns::matching;
use super::sets::{Equality, equality};
use crate::scenario::{ObjectCheck, Target, Wanted};

fn compare(
    evidence: &StepEvidence,
    question: &Question,
    document: Document,
    path: &AttributePath,
    wanted: &Wanted,
) -> Comparison {
    match document.find(path) {
        Found::Part(value, ty) => compare_value(question, value, ty, wanted),
        Found::Absent(observed) => question.answer(observed, false),
        Found::OtherKeys { key, .. } if evidence.step_mentions(&key) => {
            question.answer("not set", false)
        }
        Found::OtherKeys { mistake, .. } | Found::Mistake(mistake) => question.unmatched(mistake),
    }
}

fn compare_value(question: &Question, value: &Value, ty: &Type, wanted: &Wanted) -> Comparison {
    match wanted {
        _ if value.is_unknown() => question.answer("unknown", *wanted == Wanted::Unknown),
        _ if value.has_unknown() => question.answer("partly unknown", false),
        Wanted::Value(wanted) => match equality(value, ty, wanted) {
            Equality::Undecided => question.unmatched(format!(
                "{value}, and the engine does not say whether that is a set or a list; \
                 write it in this order"
            )),
            decided => question
                .answer(value, decided == Equality::Equal)
                .explained_by(|| unequal_parts(value, wanted)),
        },
        _ if value.is_null() => question.answer("null", false),
        // The value is not shown, because it is often generated and would make equal runs differ.
        _ => question.answer("known", *wanted == Wanted::Known),
    }
}

/// Where a map or an object is not as wanted. Lists are shown whole, since one may be a set.
fn unequal_parts(value: &Value, wanted: &Value) -> Vec<String> {
    let are_maps = value.entries().and(wanted.entries()).is_some() && !value.is_sensitive();
    if are_maps { differing_parts(wanted, value) } else { Vec::new() }
}

/// Whether a type could change what a check on these objects comes to.
pub(super) fn turns_on_a_type(
    targets: &[(Target, Wanted)],
    objects: &BTreeMap<Address, Value>,
) -> bool {
    targets.iter().any(|(Target { pattern, path }, wanted)| {
        let is_open = |(_, object): (_, &Value)| match (object.at(&path.0), wanted) {
            (Some(part), Wanted::Value(wanted)) => {
                equality(part, &Type::Dynamic, wanted) == Equality::Undecided
            }
            (Some(_), _) => false,
            (None, _) => object.is_null() || path.0.len() > 1,
        };
        matching(objects, pattern).into_iter().any(is_open)
    })
}

/// The objects that one kind of check looks at.
struct Objects<'a> {
    check: &'static str,
    values: &'a BTreeMap<Address, Value>,
    types: &'a BTreeMap<Address, Type>,
    /// What is observed of an object that has no value.
    without_a_value: &'static str,
}

fn attributes(
    evidence: &StepEvidence,
    objects: &Objects,
    targets: &[(Target, Wanted)],
    no_match: impl Fn(&Question, &Pattern) -> Comparison,
) -> Vec<Comparison> {
    let one = |(Target { pattern, path }, wanted): &(Target, Wanted)| {
        let question = Question::new(objects.check, format!("{pattern}.{path}"), wanted);
        let answer = |(address, value): (&Address, &Value)| {
            let ty = objects.types.get(address).unwrap_or(&Type::Dynamic);
            let document = Document { value, ty, earlier: evidence.before(address) };
            let question = question.about(format!("{address}.{path}"));
            (!value.is_null()).then(|| {
                let answer = compare(evidence, &question, document, path, wanted);
                let (place, found) = (Some((address, &path.0[..])), value.at(&path.0));
                let answer = evidence.unless_invented(place, (found, wanted), answer);
                evidence.unless_unsure([address], answer)
            })
        };
        let answers =
            Vec::from_iter(matching(objects.values, pattern).into_iter().filter_map(answer));
        if !answers.is_empty() {
            return question.gather(answers);
        }
        let planned = evidence.changes_of(pattern);
        let mistake = planned.iter().find_map(|it| evidence.mistake_in(&it.address, path));
        vec![match mistake {
            Some(mistake) => question.unmatched(mistake),
            None if planned.is_empty() => no_match(&question, pattern),
            None => question.answer(objects.without_a_value, false),
        }]
    };
    targets.iter().flat_map(one).collect()
}

pub(super) fn planned(evidence: &StepEvidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    let objects = Objects {
        check: "planned",
        values: &evidence.values.planned,
        types: &evidence.values.planned_types,
        without_a_value: "no planned value",
    };
    attributes(evidence, &objects, targets, |question, it| evidence.not_planned(question, it))
}

pub(super) fn state(evidence: &StepEvidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    let objects = Objects {
        check: "state",
        values: &evidence.values.state,
        types: &evidence.values.state_types,
        without_a_value: "not in state",
    };
    attributes(evidence, &objects, targets, |question, pattern| {
        evidence.missing(question, pattern, objects.without_a_value)
    })
}

pub(super) fn outputs(
    evidence: &StepEvidence,
    outputs: &[(AttributePath, Wanted)],
) -> Vec<Comparison> {
    let values = evidence.values;
    let document = Document {
        value: &Value::object(values.outputs.clone()),
        ty: &values.type_of_outputs(),
        earlier: &Value::object(values.outputs_before.clone()),
    };
    let one = |(path, wanted): &(AttributePath, Wanted)| {
        let question = Question::new("outputs", path, wanted);
        let is_missing = path.0.first().is_some_and(|name| document.value.child(name).is_none());
        // After a failure, an output that is missing is no sign of a typo.
        match is_missing && evidence.observation.failed.is_some() {
            true => question.answer("not set", false),
            false => {
                let answer = compare(evidence, &question, document, path, wanted);
                evidence.unless_invented(None, (document.value.at(&path.0), wanted), answer)
            }
        }
    };
    outputs.iter().map(one).collect()
}

pub(super) fn objects(
    evidence: &StepEvidence,
    objects: &[(ObjectRef, ObjectCheck)],
) -> Vec<Comparison> {
    objects.iter().map(|(name, check)| object(evidence, name, check)).collect()
}

/// The API server leaves out what is null, so a missing field is no typo. It has no sets.
fn field(question: &Question, object: &Value, path: &AttributePath, wanted: &Wanted) -> Comparison {
    let mut value = object;
    for (depth, step) in path.0.iter().enumerate() {
        if let Some(mistake) = wrong_kind(value, &path.0[..depth], step) {
            return question.unmatched(mistake);
        }
        value = value.child(step).unwrap_or(Value::MISSING);
    }
    match wanted {
        Wanted::Value(wanted) => question.answer(value, value.has_same_content(wanted)),
        _ => compare_value(question, value, &Type::Dynamic, wanted),
    }
}

fn object(evidence: &StepEvidence, name: &ObjectRef, check: &ObjectCheck) -> Comparison {
    let values = evidence.values;
    let (now, before) = (values.objects.get(name), values.uids_before.get(name));
    let was_seen = values.ever_seen.contains(name);
    let observed = match (now, before) {
        (Some(now), Some(uid)) if now["metadata"]["uid"] == *uid => "same-uid",
        (Some(_), Some(_)) => "new-uid",
        (Some(_), None) => "created",
        (None, _) if was_seen => "gone",
        (None, _) => "absent",
    };
    let is = |word| (Question::new("objects", name, word), observed == word);
    let (question, holds) = match check {
        ObjectCheck::Exists => (Question::new("objects", name, "exists"), now.is_some()),
        ObjectCheck::Gone => is("gone"),
        ObjectCheck::Absent => is("absent"),
        ObjectCheck::SameUid => is("same-uid"),
        ObjectCheck::NewUid => is("new-uid"),
        ObjectCheck::Field(path, wanted) => {
            let question = Question::new("objects", format!("{name} {path}"), wanted);
            if let Some(now) = now {
                return field(&question, &now.into(), path, wanted);
            }
            (question, false)
        }
    };
    match check {
        _ if was_seen || evidence.observation.failed.is_some() && !holds => {
            question.answer(observed, holds)
        }
        _ if values.unknown_kinds.contains(name) => {
            question.unmatched("matches nothing: the cluster has no such kind")
        }
        ObjectCheck::Exists | ObjectCheck::Absent => question.answer(observed, holds),
        _ => question.unmatched("matches nothing: it has not existed in this case"),
    }
}
