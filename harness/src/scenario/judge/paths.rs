//! Following a path into a value, and telling a part that is absent from one that cannot exist.

use tfprobe_model::{AttributePath, PathStep, Type, Value};
use tfprobe_system::error::suggestion;

/// An object or the outputs. Its top-level names are fixed, so an unknown one is a typo.
#[derive(Clone, Copy)]
pub(super) struct Document<'a> {
    pub value: &'a Value,
    /// `Dynamic` wherever it is not known.
    pub ty: &'a Type,
    /// What it was before the step. A path that led somewhere then is no typo.
    pub earlier: &'a Value,
}

pub(super) enum Found<'a> {
    /// The part and its type. Every part of an unknown value is unknown.
    Part(&'a Value, &'a Type),
    /// The path could lead somewhere, but here it does not. The text is what was observed.
    Absent(String),
    /// A map has other keys but not this one, which may be misspelt. The text says so.
    OtherKeys { key: String, mistake: String },
    /// The path can lead nowhere. The text says why.
    Mistake(String),
}

/// The type of a part, or `None` if a value of this type can have no such part.
pub(super) fn part_type<'a>(ty: &'a Type, step: &PathStep) -> Option<&'a Type> {
    match (ty, step) {
        (Type::Dynamic, _) => Some(ty),
        (Type::Object(attributes), PathStep::Key(name)) => attributes.get(name),
        (Type::Map(element), PathStep::Key(_)) => Some(element),
        (Type::List(element) | Type::Set(element), PathStep::Index(_)) => Some(element),
        // A tuple's length comes from its value, so a longer one is no mistake.
        (Type::Tuple(elements), PathStep::Index(index)) => {
            Some(elements.get(*index).unwrap_or(&Type::Dynamic))
        }
        _ => None,
    }
}

/// Says why a value that is known and not null cannot take the step, if it cannot.
pub(super) fn wrong_kind(value: &Value, parent: &[PathStep], step: &PathStep) -> Option<String> {
    let fits = match step {
        PathStep::Key(_) => value.entries().is_some(),
        PathStep::Index(_) => value.items().is_some(),
    };
    (!fits && !value.is_null() && !value.is_unknown())
        .then(|| no_such_part(&value.ty(), parent, step))
}

fn no_such_part(ty: &Type, parent: &[PathStep], step: &PathStep) -> String {
    let parent = AttributePath(parent.to_vec());
    match (ty, step) {
        (Type::Object(attributes), PathStep::Key(name)) => no_such_name(name, attributes.keys()),
        (Type::Object(_) | Type::Map(_), _) => format!("matches nothing: {parent} is not a list"),
        (_, PathStep::Key(_)) if !ty.is_primitive() => {
            format!("matches nothing: {parent} is a list; give an index, as in {parent}[0]")
        }
        _ => format!("matches nothing: {parent} is a {ty}, which has no parts"),
    }
}

pub(super) fn no_such_name(name: &str, choices: impl IntoIterator<Item: AsRef<str>>) -> String {
    let hint = suggestion(name, choices).map(|hint| format!("; {hint}")).unwrap_or_default();
    format!("matches nothing{hint}")
}

impl<'a> Document<'a> {
    pub fn find(&self, path: &AttributePath) -> Found<'a> {
        let (mut value, mut ty, mut absence) = (self.value, self.ty, None);
        let was_there = self.earlier.at(&path.0).is_some();
        for (depth, step) in path.0.iter().enumerate() {
            let parent = &path.0[..depth];
            let inner = value.child(step);
            let inner_type = part_type(ty, step);
            if inner.is_none() && !was_there {
                let ruled_out = || inner_type.is_none().then(|| no_such_part(ty, parent, step));
                if let Some(mistake) = wrong_kind(value, parent, step).or_else(ruled_out) {
                    return Found::Mistake(mistake);
                }
                if let (Some(entries), PathStep::Key(key)) = (value.entries(), step)
                    && (depth == 0 || !entries.is_empty())
                    && self.earlier.at(&path.0[..=depth]).is_none()
                {
                    let mistake = no_such_name(key, entries.keys());
                    return match ty {
                        Type::Map(_) => Found::OtherKeys { key: key.clone(), mistake },
                        _ => Found::Mistake(mistake),
                    };
                }
            }
            // Past the end of the value, the rest of the path is still held against the type.
            ty = inner_type.unwrap_or(&Type::Dynamic);
            value = match inner {
                Some(inner) => inner,
                None if value.is_unknown() => value,
                None => {
                    absence.get_or_insert_with(|| match value.is_null() {
                        true => format!("{} is null", AttributePath(parent.to_vec())),
                        false => "not set".to_owned(),
                    });
                    Value::MISSING
                }
            };
        }
        absence.map_or(Found::Part(value, ty), Found::Absent)
    }
}
