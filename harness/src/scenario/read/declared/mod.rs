//! `resource_type` and `provider_schema` blocks, which give the stub a schema of the scenario's own.

mod field;
mod formula;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfprobe_config::syntax::{Block, ExpressionKind};
use tfprobe_model::Type;
use tfprobe_provider_stub::{
    Conversion, Declarations, DeclaredType, Field, Formula, PrivateKey, object_type,
};
use tfprobe_system::error::{Error, Result};

use self::field::{FieldReader, Owner, written};
use self::formula::Written;
use super::reader::{Item, Reader};
use super::step::Used;

/// The kinds of block that declare something, at the top level or in a step.
pub(super) const BLOCKS: [&str; 2] = ["resource_type", "provider_schema"];

/// Lays the declarations in this body over the earlier ones. Returns what it did, in words.
pub(super) fn read(
    reader: &Reader,
    declarations: &mut Arc<Declarations>,
    used: &mut Used,
) -> Result<Vec<String>> {
    let mut does = Vec::new();
    let mut declare = |inner: &Reader, what: String| match does.contains(&what) {
        true => Err(inner.error("this is already declared here").help("give each block a `when`")),
        false => {
            does.push(what);
            Ok(())
        }
    };
    for block in reader.body.blocks_of("provider_schema") {
        let inner = reader.enter(block);
        inner.no_label(block)?;
        if used.applies(&inner, &["when"], &["attribute", "block"])? {
            declare(&inner, "declare the provider's arguments".to_owned())?;
            let fields = FieldReader::new(Owner::Provider, used).fields(&inner, None)?;
            Arc::make_mut(declarations).provider = fields;
        }
    }
    for block in reader.body.blocks_of("resource_type") {
        let inner = reader.enter(block);
        let name = inner.label(block, "stub_bucket")?;
        let keys = ["when", "version", "id_attribute", "saves"];
        let blocks = ["attribute", "block", "private", "state_upgrader", "state_mover"];
        if used.applies(&inner, &keys, &blocks)? {
            declare(&inner, format!("declare {}", name.str()?))?;
            let declared = resource_type(&inner, &name, &declarations.provider, used)?;
            Arc::make_mut(declarations).types.insert(name.text()?, Arc::new(declared));
        }
    }
    Ok(does)
}

fn resource_type(
    reader: &Reader,
    name: &Item,
    provider: &[Field],
    used: &mut Used,
) -> Result<DeclaredType> {
    if tfprobe_provider_stub::schema().resources.contains_key(name.str()?) {
        return Err(name.error("Duplicate Resource Type Defined: the stub already has this type"));
    }
    if !rules::is_name(name.str()?) {
        return Err(name.error("a type's name has only lowercase letters, digits and underscores"));
    }
    let private_blocks = private_blocks(reader, used)?;
    let private_type = Type::object(private_blocks.iter().map(|(key, _)| (key, Type::Dynamic)));
    let mut field_reader = FieldReader::new(Owner::Resource, used);
    let fields = field_reader.fields(reader, None)?;
    let resource = object_type(&fields);
    field_reader.check_formulas(&resource, &object_type(provider), &private_type)?;
    let private = private_blocks
        .into_iter()
        .map(|(key, inner)| private_key(&inner, key, &resource, &private_type));
    let private = private.collect::<Result<_>>()?;
    let saves_plan = reader.optional("saves", |item| match item.str()? {
        "plan" => Ok(true),
        "response" => Ok(false),
        _ => Err(item.unknown_word("what an apply can save", ["plan", "response"])),
    })?;
    let version = reader.optional("version", |item| {
        let whole = item.value.as_number().and_then(|it| u64::try_from(it.to_i64()?).ok());
        whole.ok_or_else(|| item.error("a version is a whole number, from 0"))
    })?;
    let version = version.unwrap_or(0);
    let older = |label: &Item| {
        label.str()?.parse().ok().filter(|older| *older < version).ok_or_else(|| {
            label.error(format!("this must be a version below the type's own, which is {version}"))
        })
    };
    let other = |label: &Item| match label.value == name.value {
        true => Err(label.error("a move within one type needs no state mover")),
        false => label.text(),
    };
    Ok(DeclaredType {
        name: name.text()?,
        version,
        id_attribute: id_attribute(reader, &fields)?,
        saves_plan: saves_plan.unwrap_or(false),
        upgraders: conversions(reader, ("state_upgrader", "0"), older, &fields, used)?,
        movers: conversions(reader, ("state_mover", "stub_old"), other, &fields, used)?,
        private,
        fields,
    })
}

/// The `private` blocks that apply, each with its key.
fn private_blocks<'a>(reader: &Reader<'a>, used: &mut Used) -> Result<Vec<(String, Reader<'a>)>> {
    let mut all = Vec::<(String, Reader)>::new();
    for block in reader.body.blocks_of("private") {
        let inner = reader.enter(block);
        let label = inner.label(block, "key")?;
        if used.applies(&inner, &["when", "on_plan", "on_apply", "on_read"], &[])? {
            let key = label.text()?;
            if all.iter().any(|(earlier, _)| *earlier == key) {
                return Err(label.error("an earlier `private` has this label too"));
            }
            all.push((key, inner));
        }
    }
    Ok(all)
}

fn private_key(
    reader: &Reader,
    name: String,
    resource: &Type,
    private: &Type,
) -> Result<PrivateKey> {
    let formula = |key, objects: &[&'static str]| -> Result<Option<Formula>> {
        let Some(written) = written(reader, key, &Type::Dynamic) else { return Ok(None) };
        let objects = objects.iter().map(|name| (*name, resource.clone()));
        written.check(&Vec::from_iter(objects.chain([("private", private.clone())])))?;
        Ok(Some(written.formula()))
    };
    Ok(PrivateKey {
        name,
        on_plan: formula("on_plan", &["self", "prior", "config"])?,
        on_apply: formula("on_apply", &["self", "prior", "config"])?,
        on_read: formula("on_read", &["self", "prior"])?,
    })
}

fn id_attribute(reader: &Reader, fields: &[Field]) -> Result<Option<String>> {
    let can_be_id = |it: &&Field| matches!(it.ty(), Type::String | Type::Number) && !it.write_only;
    let names = Vec::from_iter(fields.iter().filter(can_be_id).map(|it| it.name.as_str()));
    match reader.get("id_attribute")? {
        None => Ok(names.contains(&"id").then(|| "id".to_owned())),
        Some(item) if names.contains(&item.str()?) => item.text().map(Some),
        Some(item) => Err(item.unknown_word("a string or a number in this type's state", names)),
    }
}

/// The blocks of one kind, each by what `source` makes of its label.
fn conversions<K: Ord>(
    reader: &Reader,
    (kind, example): (&str, &str),
    source: impl Fn(&Item) -> Result<K>,
    fields: &[Field],
    used: &mut Used,
) -> Result<BTreeMap<K, Conversion>> {
    let mut all = BTreeMap::new();
    for block in reader.body.blocks_of(kind) {
        let inner = reader.enter(block);
        let label = inner.label(block, example)?;
        if used.applies(&inner, &["when", "set"], &[])?
            && all.insert(source(&label)?, conversion(&inner, block, fields)?).is_some()
        {
            return Err(label.error(format!("an earlier `{kind}` has this label too")));
        }
    }
    Ok(all)
}

fn conversion(reader: &Reader, block: &Block, fields: &[Field]) -> Result<Conversion> {
    let Some(set) = block.body.attribute("set") else { return Ok(Conversion::new()) };
    let ExpressionKind::Object(entries) = &set.value.kind else {
        let error = Error::new("write this as { ATTRIBUTE = EXPRESSION }");
        return Err(error.at_span(&set.value.span));
    };
    let stored = BTreeSet::from_iter(fields.iter().filter(|it| !it.write_only).map(|it| &it.name));
    let entry = |(key, expression)| {
        let name = reader.names.evaluate(key)?;
        let name = name.as_str().unwrap_or_default();
        let Some(field) = fields.iter().find(|it| it.name == name && !it.write_only) else {
            let error = Error::new(format!("this type's state has no attribute `{name}`"));
            return Err(error.suggest(name, &stored).at_span(&key.span));
        };
        let written = Written::new(reader.names, expression, field.ty());
        written.check(&[("prior", Type::Dynamic)])?;
        Ok((field.name.clone(), written.formula()))
    };
    entries.iter().map(|(key, expression)| (key, expression)).map(entry).collect()
}
