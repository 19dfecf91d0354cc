//! Checks on values: in the plan, in state, in outputs and in the cluster.

use serde_json::Value as Json;
use tfprobe_model::{Address, AttributePath, PathStep};
use tfprobe_provider_stub::cluster::ObjectRef;

use super::compare::{Evidence, Question};
use crate::results::{Comparison, Outcome};
use crate::scenario::{ObjectCheck, Target, Wanted};

fn has_unknown(mask: &Json) -> bool {
    match mask {
        Json::Array(items) => items.iter().any(has_unknown),
        Json::Object(fields) => fields.values().any(has_unknown),
        other => *other == true,
    }
}

/// As `==`, except that 1 equals 1.0.
fn equal(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(x), Json::Number(y)) if x.is_f64() || y.is_f64() => x.as_f64() == y.as_f64(),
        (Json::Array(x), Json::Array(y)) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| equal(x, y))
        }
        (Json::Object(x), Json::Object(y)) => {
            x.len() == y.len() && x.iter().all(|(key, x)| y.get(key).is_some_and(|y| equal(x, y)))
        }
        _ => a == b,
    }
}

/// Looks `path` up in a document whose top-level names are fixed, so that an unknown one is a typo.
fn compare(
    question: &Question,
    document: &Json,
    unknown: &Json,
    path: &AttributePath,
    wanted: &Wanted,
) -> Comparison {
    let (mut value, mut mask) = (document, unknown);
    for (depth, segment) in path.0.iter().enumerate() {
        mask = segment.of(mask).unwrap_or(&Json::Null);
        value = match (segment.of(value), segment) {
            _ if *mask == true => return question.answer("unknown", *wanted == Wanted::Unknown),
            (Some(inner), _) => inner,
            (None, PathStep::Key(name)) if depth == 0 => {
                let names = [document, unknown]
                    .into_iter()
                    .filter_map(Json::as_object)
                    .flat_map(|it| it.keys());
                return question.unmatched(name, names.collect::<std::collections::BTreeSet<_>>());
            }
            (None, _) if value.is_null() => {
                return question
                    .answer(format!("{} is null", AttributePath(path.0[..depth].to_vec())), false);
            }
            (None, _) => return question.answer("not set", false),
        };
    }
    match wanted {
        _ if has_unknown(mask) => question.answer("partly unknown", false),
        Wanted::Value(wanted) => question.answer(value, equal(value, wanted)),
        _ if value.is_null() => question.answer("null", false),
        // Not the value, which is often generated and would make equal runs look different.
        _ => question.answer("known", *wanted == Wanted::Known),
    }
}

fn attributes<'a>(
    evidence: &Evidence,
    check: &'static str,
    targets: &[(Target, Wanted)],
    instances: impl Iterator<Item = (&'a Address, &'a Json, &'a Json)> + Clone,
    otherwise: &str,
) -> Vec<Comparison> {
    let one = |(Target { pattern, path }, wanted): &(Target, Wanted)| {
        let question = Question::new(check, format!("{pattern}.{path}"), wanted);
        let matches = instances
            .clone()
            .filter(|(address, document, _)| pattern.matches(address) && !document.is_null());
        let answer = |(address, document, unknown)| {
            compare(&question.about(format!("{address}.{path}")), document, unknown, path, wanted)
        };
        match matches.map(answer).collect::<Vec<_>>() {
            none if none.is_empty() => vec![evidence.missing(&question, pattern, otherwise)],
            answers => question.gather(answers),
        }
    };
    targets.iter().flat_map(one).collect()
}

pub(super) fn planned(evidence: &Evidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    let instances =
        evidence.values.planned.iter().map(|(address, (after, unknown))| (address, after, unknown));
    attributes(evidence, "planned", targets, instances, "no planned value")
}

pub(super) fn state(evidence: &Evidence, targets: &[(Target, Wanted)]) -> Vec<Comparison> {
    let instances =
        evidence.values.state.iter().map(|(address, values)| (address, values, &Json::Null));
    attributes(evidence, "state", targets, instances, "not in state")
}

pub(super) fn outputs(evidence: &Evidence, outputs: &[(AttributePath, Wanted)]) -> Vec<Comparison> {
    let document = serde_json::json!(evidence.values.outputs);
    let one = |(path, wanted): &(AttributePath, Wanted)| {
        compare(&Question::new("outputs", path, wanted), &document, &Json::Null, path, wanted)
    };
    // A failure explains a missing output.
    let excuse = |it: Comparison| match (it.outcome, &evidence.observation.failed) {
        (Outcome::Unmatched, Some(_)) => {
            Comparison { observed: "not set".to_owned(), outcome: Outcome::Broken, ..it }
        }
        _ => it,
    };
    outputs.iter().map(one).map(excuse).collect()
}

pub(super) fn objects(
    evidence: &Evidence,
    objects: &[(ObjectRef, ObjectCheck)],
) -> Vec<Comparison> {
    objects.iter().map(|(name, check)| object(evidence, name, check)).collect()
}

fn object(evidence: &Evidence, name: &ObjectRef, check: &ObjectCheck) -> Comparison {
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
            let field = now.map(|now| serde_json::json!({ "field": path.get(now) }));
            let at = AttributePath(vec![PathStep::Key("field".to_owned())]);
            return field.map_or_else(
                || question.answer(observed, false),
                |it| compare(&question, &it, &Json::Null, &at, wanted),
            );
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
