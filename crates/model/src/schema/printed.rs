//! Schemas as `providers schema -json` prints them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
    ProviderSchema, Schema,
};
use crate::{ProviderSource, Type};

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("these are not provider schemas: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the provider schemas have the unknown format {0}")]
    UnknownFormat(String),
    #[error("the schema of {place} is not valid: {problem}")]
    Invalid { place: String, problem: &'static str },
}

#[derive(Deserialize)]
struct Document {
    format_version: String,
    #[serde(default)]
    provider_schemas: BTreeMap<String, PrintedProvider>,
    /// A plan or a state has a format version too, and is told from a schema by this field.
    terraform_version: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrintedProvider {
    provider: PrintedSchema,
    resource_schemas: BTreeMap<String, PrintedSchema>,
    data_source_schemas: BTreeMap<String, PrintedSchema>,
    ephemeral_resource_schemas: BTreeMap<String, PrintedSchema>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrintedSchema {
    version: u64,
    block: PrintedBlock,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrintedBlock {
    attributes: BTreeMap<String, PrintedAttribute>,
    block_types: BTreeMap<String, PrintedNestedBlock>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PrintedAttribute {
    r#type: Option<Json>,
    nested_type: Option<PrintedNestedType>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

#[derive(Deserialize)]
struct PrintedNestedType {
    nesting_mode: Nesting,
    #[serde(default)]
    attributes: BTreeMap<String, PrintedAttribute>,
}

#[derive(Deserialize)]
struct PrintedNestedBlock {
    nesting_mode: Nesting,
    #[serde(default)]
    block: PrintedBlock,
    #[serde(default)]
    min_items: u64,
    /// Zero means that there is no limit.
    #[serde(default)]
    max_items: u64,
}

/// Reads what `providers schema -json` printed.
pub fn parse_provider_schemas(
    text: &str,
) -> Result<BTreeMap<ProviderSource, ProviderSchema>, SchemaError> {
    let document: Document = serde_json::from_str(text)?;
    if document.terraform_version.is_some() {
        return Err(SchemaError::Malformed(serde::de::Error::custom("this is a plan or a state")));
    }
    if document.format_version.split('.').next() != Some("1") {
        return Err(SchemaError::UnknownFormat(document.format_version));
    }
    let providers = document.provider_schemas.into_iter().map(|(name, printed)| {
        let source = name.parse().map_err(|_| invalid(&name, "that is no provider's source"))?;
        Ok((source, printed.read(&name)?))
    });
    providers.collect()
}

fn invalid(place: &str, problem: &'static str) -> SchemaError {
    SchemaError::Invalid { place: place.to_owned(), problem }
}

/// Reads each entry. Its place, for an error, is `prefix` and then its name.
fn read_each<Printed, Read>(
    entries: BTreeMap<String, Printed>,
    prefix: &str,
    read: fn(Printed, &str) -> Result<Read, SchemaError>,
) -> Result<BTreeMap<String, Read>, SchemaError> {
    let entries = entries.into_iter().map(|(name, printed)| {
        read(printed, &format!("{prefix}{name}")).map(|entry| (name, entry))
    });
    entries.collect()
}

impl PrintedProvider {
    fn read(self, place: &str) -> Result<ProviderSchema, SchemaError> {
        let schemas = |entries, prefix| read_each(entries, prefix, PrintedSchema::read);
        Ok(ProviderSchema {
            provider: self.provider.read(place)?,
            resources: schemas(self.resource_schemas, "")?,
            data_sources: schemas(self.data_source_schemas, "data.")?,
            ephemeral_resources: schemas(self.ephemeral_resource_schemas, "ephemeral.")?,
        })
    }
}

impl PrintedSchema {
    fn read(self, place: &str) -> Result<Schema, SchemaError> {
        Ok(Schema { version: self.version, block: self.block.read(place)? })
    }
}

impl PrintedBlock {
    fn read(self, place: &str) -> Result<BlockSchema, SchemaError> {
        let prefix = format!("{place}.");
        Ok(BlockSchema {
            attributes: read_each(self.attributes, &prefix, PrintedAttribute::read)?,
            blocks: read_each(self.block_types, &prefix, PrintedNestedBlock::read)?,
        })
    }
}

impl PrintedNestedBlock {
    fn read(self, place: &str) -> Result<NestedBlockSchema, SchemaError> {
        Ok(NestedBlockSchema {
            nesting: self.nesting_mode,
            block: self.block.read(place)?,
            min_items: self.min_items,
            max_items: Some(self.max_items).filter(|limit| *limit > 0),
        })
    }
}

impl PrintedAttribute {
    fn read(self, place: &str) -> Result<AttributeSchema, SchemaError> {
        let ty = match (self.r#type, self.nested_type) {
            (Some(ty), None) => AttributeType::Plain(
                Type::from_json(&ty).ok_or_else(|| invalid(place, "its type is not known"))?,
            ),
            (None, Some(nested)) if nested.nesting_mode == Nesting::Group => {
                return Err(invalid(place, "only a block can be a group"));
            }
            (None, Some(nested)) => AttributeType::Nested(
                nested.nesting_mode,
                read_each(nested.attributes, &format!("{place}."), Self::read)?,
            ),
            _ => return Err(invalid(place, "it needs either a type or nested attributes")),
        };
        let presence = Presence::from_flags(self.required, self.optional, self.computed);
        let presence = presence.ok_or_else(|| {
            invalid(place, "it must be required, optional, computed, or optional and computed")
        })?;
        Ok(AttributeSchema { ty, presence, sensitive: self.sensitive, write_only: self.write_only })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(block: &str) -> Result<Schema, SchemaError> {
        let mut providers = parse_provider_schemas(&format!(
            r#"{{"format_version": "1.0", "provider_schemas": {{"registry.opentofu.org/acme/db": {{
                "resource_schemas": {{"db_server": {{"version": 2, "block": {block}}}}}}}}}}}"#
        ))?;
        let mut provider = providers.remove(&"acme/db".parse().unwrap()).unwrap();
        Ok(provider.resources.remove("db_server").unwrap())
    }

    #[test]
    fn flags_nesting_and_limits_are_read() {
        let Schema { version, block } = resource(
            r#"{"attributes": {
                  "password": {"type": "string", "optional": true, "sensitive": true, "write_only": true},
                  "disks": {"optional": true, "computed": true, "nested_type": {"nesting_mode": "map",
                    "attributes": {"size": {"type": "number", "required": true}}}}},
                "block_types": {
                  "timeouts": {"nesting_mode": "group"},
                  "rule": {"nesting_mode": "set", "min_items": 1, "max_items": 3,
                    "block": {"attributes": {"ids": {"type": ["set", "string"], "computed": true}}}}}}"#,
        )
        .unwrap();
        assert_eq!(version, 2);
        assert_eq!(
            block.implied_type().to_string(),
            "object({disks = map(object({size = number})), password = string, \
             rule = set(object({ids = set(string)})), timeouts = object({})})"
        );
        let password = &block.attributes["password"];
        let disks = &block.attributes["disks"];
        assert!(password.sensitive && password.write_only && !disks.sensitive && !disks.write_only);
        assert_eq!(disks.presence, Presence::OptionalComputed);
        let limits = |name: &str| (block.blocks[name].min_items, block.blocks[name].max_items);
        assert_eq!((limits("rule"), limits("timeouts")), ((1, Some(3)), (0, None)));
    }

    #[test]
    fn an_invalid_attribute_is_named() {
        for attribute in [
            r#"{"type": "string"}"#,
            r#"{"type": "string", "required": true, "computed": true}"#,
            r#"{"type": "text", "required": true}"#,
            r#"{"required": true}"#,
            r#"{"required": true, "nested_type": {"nesting_mode": "group"}}"#,
        ] {
            let block = format!(
                r#"{{"block_types": {{"b": {{"nesting_mode": "list", "block": {{"attributes": {{"a": {attribute}}}}}}}}}}}"#
            );
            let error = resource(&block).unwrap_err().to_string();
            assert!(error.contains("db_server.b.a"), "{error}");
        }
    }

    #[test]
    fn other_json_is_not_an_empty_list_of_schemas() {
        let plan = r#"{"format_version": "1.2", "terraform_version": "1.9.8"}"#;
        for text in ["", "{}", r#"{"format_version": "2.0"}"#, plan] {
            assert!(parse_provider_schemas(text).is_err(), "{text}");
        }
        assert!(parse_provider_schemas(r#"{"format_version": "1.0"}"#).unwrap().is_empty());
    }
}
