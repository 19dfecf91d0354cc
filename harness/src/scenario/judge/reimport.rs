//! The `reimport` check: whether importing an object gives what the state has for it.

use tfprobe_model::{AttributePath, PathStep, Type, Value};
use tfprobe_results::{Comparison, differences, differing_parts};
use tfprobe_session::Reimported;

use super::compare::{Question, StepEvidence, listing};
use super::diagnostics::describe;
use super::paths::{Document, Found, no_such_name};
use crate::scenario::Reimport;

/// The block in which both of HashiCorp's SDKs take time limits, which no service stores.
const TIMEOUTS: &str = "timeouts";

/// The value with null for whatever is ignored or empty. Providers use null and an empty
/// collection alike for what is not set.
fn comparable(value: &Value, path: &mut Vec<PathStep>, ignored: &[AttributePath]) -> Value {
    let is_empty = value.entries().is_some_and(|it| it.is_empty())
        || value.items().is_some_and(<[_]>::is_empty);
    let is_timeouts = matches!(&path[..], [PathStep::Key(name)] if name == TIMEOUTS);
    if is_empty || is_timeouts || ignored.iter().any(|it| it.0 == *path) {
        return Value::NULL;
    }
    let parts = value.children().map(|(step, part)| {
        path.push(step);
        let part = comparable(part, path, ignored);
        path.pop();
        part
    });
    match (value.entries(), value.items()) {
        (Some(entries), _) => Value::object(entries.keys().zip(parts).filter(|it| !it.1.is_null())),
        (_, Some(_)) => Value::tuple(parts),
        _ => value.clone(),
    }
    .marked(value.marks())
}

/// Compares an object with its fresh import. In a simulation the result is unsure, since it says
/// nothing of what the real service gives back.
pub(super) fn reimport(evidence: &StepEvidence, check: &Reimport) -> Comparison {
    let comparison = compare(evidence, check);
    match evidence.is_invented(Some((&check.address, &[])), Value::MISSING) {
        true => comparison.kept_unsure("only the real service can say what an import gives"),
        false => comparison,
    }
}

fn compare(evidence: &StepEvidence, check: &Reimport) -> Comparison {
    let (values, address) = (evidence.values, &check.address);
    let question = Question::new("reimport", address, "the attributes in state");
    let Some(stored) = values.state.get(address) else {
        let known = Vec::from_iter(evidence.changes().iter().map(|it| &it.address));
        return match evidence.observation.changes.is_none() || known.contains(&address) {
            true => question.answer("not in state", false),
            false => {
                let known = known.into_iter().chain(&values.instances).map(ToString::to_string);
                question.unmatched(no_such_name(&address.to_string(), known))
            }
        };
    };
    let imported = match values.reimported.get(&check.position) {
        Some(Reimported::As(imported)) => imported,
        Some(Reimported::Failed(errors)) => {
            let observed = listing(errors.iter().map(|it| &it.summary));
            return question
                .answer(format!("the import failed: {observed}"), false)
                .explained_by(|| errors.iter().map(describe));
        }
        None if evidence.observation.failed.is_some() => {
            return question.answer("no import, since the step failed", false);
        }
        None => return question.unmatched("it has no `id` to import it by; give the block one"),
    };
    let ty = values.state_types.get(address).unwrap_or(&Type::Dynamic);
    for path in &check.ignore {
        let found = Document { value: stored, ty, earlier: imported }.find(path);
        if let Found::Mistake(mistake) | Found::OtherKeys { mistake, .. } = found {
            return question.unmatched(format!("ignore {path}: {mistake}"));
        }
    }
    let [stored, imported] =
        [stored, imported].map(|it| comparable(it, &mut Vec::new(), &check.ignore));
    if stored.children().next().is_none() && imported.children().next().is_none() {
        return question
            .unmatched("nothing, since `ignore` names every attribute that has a value");
    }
    match differences(&stored, &imported) {
        none if none.is_empty() => question.answer("the attributes in state", true),
        found => question
            .answer(
                format!("an import that differs in {}", listing(found.iter().map(|it| &it.path))),
                false,
            )
            .explained_by(|| differing_parts(&stored, &imported)),
    }
}
