//! Equality in which a set has no order. JSON writes a set as a list, so this takes a type.

use std::collections::BTreeMap;

use tfprobe_model::{PathStep, Type, Value};

use super::paths::part_type;

#[derive(Debug, PartialEq)]
pub(super) enum Equality {
    Equal,
    Different,
    /// The values are equal only if a part whose type is not known is a set.
    Undecided,
}

pub(super) fn equality(observed: &Value, ty: &Type, wanted: &Value) -> Equality {
    let are_equal = |untyped_is_set| {
        let (ours, theirs) =
            (sorted(observed, ty, untyped_is_set), sorted(wanted, ty, untyped_is_set));
        ours.has_same_content(&theirs)
    };
    if observed.has_same_content(wanted) || are_equal(false) {
        Equality::Equal
    } else if are_equal(true) && !is_certainly_a_list(observed) {
        Equality::Undecided
    } else {
        Equality::Different
    }
}

/// The value with the members of each set in one order, and once each.
fn sorted(value: &Value, ty: &Type, untyped_is_set: bool) -> Value {
    let part = |(step, part): (PathStep, &Value)| {
        sorted(part, part_type(ty, &step).unwrap_or(&Type::Dynamic), untyped_is_set)
    };
    let parts = value.children().map(part);
    match (value.entries(), value.items()) {
        (Some(entries), _) => Value::object(entries.keys().zip(parts)),
        (_, Some(_)) if matches!(ty, Type::Set(_)) || untyped_is_set && *ty == Type::Dynamic => {
            let members: BTreeMap<_, _> = parts.map(|it| (it.to_string(), it)).collect();
            Value::tuple(members.into_values())
        }
        (_, Some(_)) => Value::tuple(parts),
        _ => value.clone(),
    }
}

/// An engine prints a set of strings in order, and each once.
fn is_certainly_a_list(value: &Value) -> bool {
    let strings = |items: &[Value]| -> Option<Vec<String>> {
        items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
    };
    value.items().and_then(strings).is_some_and(|all| !all.is_sorted_by(|a, b| a < b))
}
