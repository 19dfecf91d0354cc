//! Walks over values and schemas. In the paths here every member of a set has index 0, because a
//! member's place changes with its content.

use sha2::{Digest, Sha256};
use tfprobe_model::schema::{AttributeType, BlockSchema, Nesting, Presence};
use tfprobe_model::{AttributePath, PathStep, Type, Value, ValueKind};

pub fn key(name: &str) -> PathStep {
    PathStep::Key(name.to_owned())
}

pub fn joined(path: &[PathStep], step: PathStep) -> Vec<PathStep> {
    path.iter().cloned().chain([step]).collect()
}

/// Returns the attribute names and map keys of a path.
pub fn keys(path: &[PathStep]) -> impl DoubleEndedIterator<Item = &str> {
    path.iter().filter_map(|step| match step {
        PathStep::Key(key) => Some(key.as_str()),
        PathStep::Index(_) => None,
    })
}

pub fn is_set(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Set(_))
}

/// Returns a string attribute if it is known and not empty.
pub fn text<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// Writes a string without its quotes, or any other value as JSON. An engine converts a number or a
/// bool to the same text.
pub fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Returns the type's blank value: the empty string, 0, false, an empty collection, or else null.
pub fn blank(ty: &Type) -> Value {
    match ty {
        Type::String => "".into(),
        Type::Number => 0_i64.into(),
        Type::Bool => false.into(),
        Type::List(element) => Value::list((**element).clone(), []),
        Type::Set(element) => Value::set((**element).clone(), []),
        Type::Map(element) => Value::map((**element).clone(), Vec::<(String, Value)>::new()),
        _ => Value::null(ty.clone()),
    }
}

/// Works like [`Value::map_children`], and also passes the step that leads to each child.
pub fn map_steps(value: &Value, mut change: impl FnMut(PathStep, &Value) -> Value) -> Value {
    let mut steps = value.children().map(|(step, _)| step);
    value.map_children(|child| {
        let step = if is_set(value) { None } else { steps.next() };
        change(step.unwrap_or(PathStep::Index(0)), child)
    })
}

/// Changes each part that is no collection, nulls and unknowns included.
pub fn map_leaves(value: &Value, change: &mut impl FnMut(&[PathStep], &Value) -> Value) -> Value {
    fn walk(
        value: &Value,
        path: &[PathStep],
        change: &mut impl FnMut(&[PathStep], &Value) -> Value,
    ) -> Value {
        match value.is_collection() {
            true => map_steps(value, |step, child| walk(child, &joined(path, step), change)),
            false => change(path, value),
        }
    }
    walk(value, &[], change)
}

pub fn leaves(value: &Value) -> Vec<(AttributePath, Value)> {
    let mut all = Vec::new();
    map_leaves(value, &mut |path, leaf| {
        all.push((AttributePath(path.to_vec()), leaf.clone()));
        leaf.clone()
    });
    all
}

/// Replaces the part at this path, if the value has one there.
pub fn with_part(value: &Value, path: &[PathStep], part: &Value) -> Value {
    let Some((first, rest)) = path.split_first() else { return part.clone() };
    map_steps(value, |step, child| match step == *first {
        true => with_part(child, rest, part),
        false => child.clone(),
    })
}

pub fn unknowns_as_null(value: &Value) -> Value {
    map_leaves(value, &mut |_, leaf| match leaf.is_unknown() {
        true => Value::null(leaf.ty()),
        false => leaf.clone(),
    })
}

/// Returns a digest of the parts, as 64 hexadecimal digits.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns a digest of what is set, which stays the same when a provider's release adds an
/// argument.
pub fn fingerprint(value: &Value) -> String {
    fn write(value: &Value, out: &mut String) {
        if !value.is_collection() {
            return out.push_str(&value.to_string());
        }
        out.push('{');
        for (step, child) in value.children() {
            if !child.is_blank() || child.as_str().is_some() {
                out.push_str(&format!("{step:?}"));
                write(child, out);
            }
        }
        out.push('}');
    }
    let mut written = String::new();
    write(value, &mut written);
    digest(&[&written])
}

/// Returns what tells an object from the others of its type.
pub fn id_or_fingerprint(object: &Value) -> String {
    text(object, "id").map_or_else(|| fingerprint(object), str::to_owned)
}

/// The schema's facts about the attribute or block in which a path ends.
#[derive(Clone, Copy)]
pub struct Slot {
    pub presence: Presence,
    pub is_sensitive: bool,
    pub is_block: bool,
}

pub fn slot(schema: &BlockSchema, path: &[PathStep]) -> Slot {
    let mut found =
        Slot { presence: Presence::OptionalComputed, is_sensitive: false, is_block: true };
    let (mut attributes, mut blocks) = (&schema.attributes, Some(&schema.blocks));
    let mut names = keys(path);
    while let Some(name) = names.next() {
        let nesting = if let Some(attribute) = attributes.get(name) {
            let is_sensitive = found.is_sensitive || attribute.sensitive || attribute.write_only;
            found = Slot { presence: attribute.presence, is_sensitive, is_block: false };
            let AttributeType::Nested(nesting, inner) = &attribute.ty else { break };
            (attributes, blocks) = (inner, None);
            *nesting
        } else if let Some(nested) = blocks.and_then(|all| all.get(name)) {
            (attributes, blocks) = (&nested.block.attributes, Some(&nested.block.blocks));
            nested.nesting
        } else {
            break;
        };
        if nesting == Nesting::Map {
            names.next();
        }
    }
    found
}
