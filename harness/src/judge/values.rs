//! Checks on values: in the plan, in state, in outputs and in the cluster.

use std::collections::BTreeMap;

use tfprobe_model::{Address, AttributePath, PathStep, Value};
use tfprobe_provider_stub::cluster::ObjectRef;

use super::compare::{Question, StepEvidence};
use crate::results::{Comparison, Outcome};
use crate::scenario::{ObjectCheck, Target, Wanted};

/// Looks `path` up in a document whose top-level names are fixed, so that an unknown one is a typo.
fn compare(
    question: &Question,
    document: &Value,
    path: &AttributePath,
    wanted: &Wanted,
) -> Comparison {
    let mut value = document;
    for (depth, step) in path.0.iter().enumerate() {
        value = match (value.child(step), step) {
            _ if value.is_unknown() => break,
            (Some(inner), _) => inner,
            (None, PathStep::Key(name)) if depth == 0 => {
                let names = document.entries().into_iter().flat_map(|entries| entries.keys());
                return question.unmatched(name, names);
            }
            (None, _) if value.is_null() => {
                let parent = AttributePath(path.0[..depth].to_vec());
                return question.answer(format!("{parent} is null"), false);
            }
            (None, _) => return question.answer("not set", false),
        };
    }
    compare_value(question, value, wanted)
}

fn compare_value(question: &Question, value: &Value, wanted: &Wanted) -> Comparison {
    match wanted {
        _ if value.is_unknown() => question.answer("unknown", *wanted == Wanted::Unknown),
        _ if value.has_unknown() => question.answer("partly unknown", false),
        Wanted::Value(wanted) => question.answer(value, value.has_same_content(wanted)),
        _ if value.is_null() => question.answer("null", false),
        // The value is not shown, because it is often generated and would make equal runs differ.
        _ => question.answer("known", *wanted == Wanted::Known),
    }
}

fn attributes(
    evidence: &StepEvidence,
    check: &'static str,
    targets: &[(Target, Wanted)],
    instances: &BTreeMap<Address, Value>,
    otherwise: &str,
) -> Vec<Comparison> {
    let one = |(Target { pattern, path }, wanted): &(Target, Wanted)| {
        let question = Question::new(check, format!("{pattern}.{path}"), wanted);
        let matches = instances
            .iter()
            .filter(|(address, document)| pattern.matches(address) && !document.is_null());
        let answer = |(address, document)| {
            compare(&question.about(format!("{address}.{path}")), document, path, wanted)
        };
        match matches.map(answer).collect::<Vec<_>>() {
            none if none.is_empty() => vec![evidence.missing(&question, pattern, otherwise)],
            answers => question.gather(answers),
        }
    };
    targets.iter().flat_map(one).collect()
}

pub(super) fn planned(evidence: &StepEvidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    attributes(evidence, "planned", targets, &evidence.values.planned, "no planned value")
}

pub(super) fn state(evidence: &StepEvidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    attributes(evidence, "state", targets, &evidence.values.state, "not in state")
}

pub(super) fn outputs(
    evidence: &StepEvidence,
    outputs: &[(AttributePath, Wanted)],
) -> Vec<Comparison> {
    let document = Value::object(evidence.values.outputs.clone());
    let one = |(path, wanted): &(AttributePath, Wanted)| {
        compare(&Question::new("outputs", path, wanted), &document, path, wanted)
    };
    // After a failure, an output that is missing is no sign of a typo.
    let explained_by_failure = |it: Comparison| match (it.outcome, &evidence.observation.failed) {
        (Outcome::Unmatched, Some(_)) => {
            Comparison { observed: "not set".to_owned(), outcome: Outcome::Broken, ..it }
        }
        _ => it,
    };
    outputs.iter().map(one).map(explained_by_failure).collect()
}

pub(super) fn objects(
    evidence: &StepEvidence,
    objects: &[(ObjectRef, ObjectCheck)],
) -> Vec<Comparison> {
    objects.iter().map(|(name, check)| object(evidence, name, check)).collect()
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
    let (expected, holds) = match check {
        ObjectCheck::Exists => ("exists", now.is_some()),
        ObjectCheck::Gone => ("gone", observed == "gone"),
        ObjectCheck::Absent => ("absent", observed == "absent"),
        ObjectCheck::SameUid => ("same-uid", observed == "same-uid"),
        ObjectCheck::NewUid => ("new-uid", observed == "new-uid"),
        ObjectCheck::Field(path, wanted) => {
            let question = Question::new("objects", format!("{name} {path}"), wanted);
            // The API server leaves out what is null, so a missing field is no typo here.
            let field = now.map(|now| path.get(now).map_or(Value::NULL, Value::from));
            return match field {
                Some(field) => compare_value(&question, &field, wanted),
                None => question.answer(observed, false),
            };
        }
    };
    let question = Question::new("objects", name, expected);
    let unmatched = |why| Comparison { outcome: Outcome::Unmatched, ..question.answer(why, false) };
    match check {
        ObjectCheck::Exists | ObjectCheck::Field(..) => question.answer(observed, holds),
        _ if was_seen || evidence.observation.failed.is_some() && !holds => {
            question.answer(observed, holds)
        }
        ObjectCheck::Absent if !values.unknown_kinds.contains(name) => {
            question.answer(observed, holds)
        }
        ObjectCheck::Absent => unmatched("matches nothing: the cluster has no such kind"),
        _ => unmatched("matches nothing: it has not existed in this case"),
    }
}
