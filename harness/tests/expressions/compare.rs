//! Whether tfprobe's result is the engine's.

use tfprobe_config::eval::EvalResult;
use tfprobe_model::{Type, Value};

use super::engine::{Answer, Planned, flag_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Both have the same content, type and sensitive parts, and nothing is unknown.
    SameValue,
    SameWithUnknowns,
    BothFail,
    /// tfprobe has an unknown where the engine has a value, and the rest is the same.
    KnowsLess,
    /// tfprobe says that it cannot tell.
    NotComputable,
    Unobservable,
    Differs,
}

pub fn compare(ours: &EvalResult, theirs: &Answer) -> Outcome {
    match (ours, theirs) {
        (_, Answer::Unobservable) => Outcome::Unobservable,
        (Err(error), _) if !error.is_invalid() => Outcome::NotComputable,
        (Err(_), Answer::Failure(_)) => Outcome::BothFail,
        (Ok(ours), Answer::Value(theirs)) => match compare_parts(ours, theirs) {
            Outcome::KnowsLess if theirs.ty.conforms_to(&ours.ty()) => Outcome::KnowsLess,
            outcome if ours.ty() == theirs.ty => outcome,
            _ => Outcome::Differs,
        },
        _ => Outcome::Differs,
    }
}

fn compare_parts(ours: &Value, theirs: &Planned) -> Outcome {
    let is_set = |flags: &Value| flags.as_bool() == Some(true);
    let (is_unknown, content) = (is_set(&theirs.unknown), &theirs.content);
    if theirs.sensitive.as_ref().is_some_and(|flags| is_set(flags) != ours.is_sensitive()) {
        return Outcome::Differs;
    }
    if ours.is_unknown() || is_unknown {
        return match (ours.is_unknown(), is_unknown) {
            (true, true) => Outcome::SameWithUnknowns,
            (true, false) => Outcome::KnowsLess,
            _ => Outcome::Differs,
        };
    }
    if ours.depth() == 0 {
        return if is_same_scalar(ours, content) { Outcome::SameValue } else { Outcome::Differs };
    }
    // The plan leaves out an entry that is unknown.
    let mut listed = content.children().chain(theirs.unknown.children());
    if content.depth() == 0 || listed.any(|(step, _)| ours.child(&step).is_none()) {
        return Outcome::Differs;
    }
    let parts = ours.children().map(|(step, part)| {
        let unknown = flag_at(&theirs.unknown, &step);
        let Some(content) = content.child(&step).or(is_set(&unknown).then_some(Value::MISSING))
        else {
            return Outcome::Differs;
        };
        let inside = theirs.sensitive.as_ref().filter(|flags| !is_set(flags));
        let sensitive = inside.map(|flags| flag_at(flags, &step));
        compare_parts(
            part,
            &Planned { content: content.clone(), ty: Type::Dynamic, unknown, sensitive },
        )
    });
    parts.max().unwrap_or(Outcome::SameValue)
}

/// Whether two scalars agree. A plan stores a number that fits a machine float as one, and then
/// writes it with fewer digits.
fn is_same_scalar(ours: &Value, theirs: &Value) -> bool {
    let Some((a, b)) = ours.as_number().zip(theirs.as_number()) else {
        return ours.has_same_content(theirs);
    };
    if a.cmp_exactly(b).is_eq() {
        return true;
    }
    let float = tfprobe_model::Number::from_f64(a.to_f64())
        .filter(|rounded| rounded.cmp_exactly(a).is_eq());
    [Some(a), float.as_ref()]
        .into_iter()
        .flatten()
        .any(|number| number.to_string().parse() == Ok(b.clone()))
}

pub fn describe(text: &str, ours: &EvalResult, theirs: &Answer) -> String {
    let ours = match ours {
        Ok(it) => format!("{it} of {}, {} sensitive", it.ty(), it.sensitive_parts().len()),
        Err(error) => format!("fails: {}", error.message),
    };
    let theirs = match theirs {
        Answer::Value(it) => {
            let sensitive = it.sensitive.clone().unwrap_or_default();
            format!("{} of {}, unknown {}, sensitive {sensitive}", it.content, it.ty, it.unknown)
        }
        Answer::Failure(message) => format!("fails: {message}"),
        Answer::Unobservable => "crashes".to_owned(),
    };
    format!("{text}\n    tfprobe: {ours}\n    engine:  {theirs}")
}
