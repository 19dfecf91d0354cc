//! The schemas that terraform-plugin-framework refuses. Each message starts with the framework's
//! own summary, so that an author can search for it.

use tfprobe_model::Type;
use tfprobe_model::schema::Nesting;
use tfprobe_provider_stub::Field;
use tfprobe_system::error::{Error, Result};

use super::field::Owner;
use crate::scenario::read::reader::{Item, Reader};

const RESERVED_IN_RESOURCE: [&str; 7] =
    ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];
const RESERVED_IN_PROVIDER: [&str; 2] = ["alias", "version"];

const INVALID_SCHEMA: &str = "Invalid Schema Implementation";

pub(super) fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !text.starts_with(|c: char| c.is_ascii_digit())
}

/// `root_of` is given for a field that is not inside another.
pub(super) fn check_name(name: &Item, root_of: Option<Owner>) -> Result<()> {
    let reserved: &[&str] = match root_of {
        Some(Owner::Resource) => &RESERVED_IN_RESOURCE,
        Some(Owner::Provider) => &RESERVED_IN_PROVIDER,
        None => &[],
    };
    if reserved.contains(&name.str()?) {
        return Err(name.error("Reserved Root Attribute/Block Name: the engine uses this name"));
    }
    if !is_name(name.str()?) {
        return Err(name.error(
            "Invalid Attribute/Block Name: a name has only lowercase letters, digits and \
             underscores, and does not start with a digit",
        ));
    }
    Ok(())
}

fn has_dynamic_element(ty: &Type) -> bool {
    match ty {
        Type::Object(types) => types.values().any(has_dynamic_element),
        Type::Tuple(types) => types.iter().any(has_dynamic_element),
        _ => ty.element().is_some_and(Type::has_dynamic),
    }
}

fn holds_write_only(field: &Field) -> bool {
    field.children().iter().any(|it| it.write_only || holds_write_only(it))
}

pub(super) fn check_field(reader: &Reader, field: &Field, path: &str) -> Result<()> {
    let is_computed = field.presence.is_computed();
    let is_set = matches!(field.ty(), Type::Set(_));
    // Whether the rule is broken, the key to point at, the summary, and what is wrong.
    let rules = [
        (
            field.default.is_some() && !is_computed,
            "default",
            "Schema Using Attribute Default For Non-Computed Attribute",
            "has a default, so it must be computed",
        ),
        (
            field.write_only && is_computed,
            "write_only",
            "Invalid Attribute Definition",
            "cannot be both write-only and computed",
        ),
        (
            field.write_only && is_set,
            "write_only",
            INVALID_SCHEMA,
            "is a set, so it cannot be write-only",
        ),
        (
            field.write_only && field.children().iter().any(|it| !it.write_only),
            "write_only",
            INVALID_SCHEMA,
            "is write-only, so every attribute in it must be",
        ),
        (
            field.nesting() == Some(Nesting::Set) && holds_write_only(field),
            "nested",
            INVALID_SCHEMA,
            "is a set, so nothing in it can be write-only",
        ),
        (
            is_computed && holds_write_only(field),
            "computed",
            INVALID_SCHEMA,
            "is computed, so nothing in it can be write-only",
        ),
        (
            has_dynamic_element(field.ty()),
            "type",
            INVALID_SCHEMA,
            "has `any` inside a list, a set or a map; make the whole attribute `any`",
        ),
        (
            field.returns.is_some() && (!is_computed || field.default.is_some()),
            "returns",
            "`returns` would never be used",
            "must be computed, and have no default; `normalise` changes a value that is sent",
        ),
    ];
    let Some((_, key, summary, problem)) = rules.into_iter().find(|it| it.0) else { return Ok(()) };
    let span = reader.body.attribute(key).map_or(reader.span, |it| &it.span);
    Err(Error::new(format!("{summary}: `{path}` {problem}")).at_span(span))
}
