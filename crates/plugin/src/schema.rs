//! A provider's schemas, to and from their messages.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use tfprobe_model::Type;
use tfprobe_model::schema::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
    ProviderSchema, Schema,
};

use crate::messages::{
    AttributeFieldsV5, AttributeFieldsV6, AttributeMessage, BlockMessage, NestedBlockMessage,
    NestedTypeMessage, SchemaMessage, SchemaResponse,
};
use crate::{Protocol, Refusal};

/// The protocol numbers each nesting mode by its place here, from 1.
const NESTINGS: [Nesting; 5] =
    [Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map, Nesting::Group];

/// Attributes within attributes are decoded one by one, so prost's own limit does not count them.
const MAX_ATTRIBUTE_DEPTH: usize = 100;

/// A provider's answer to `GetSchema`. A type's schema is decoded each time that it is asked for.
#[derive(Clone)]
pub struct WireSchemas {
    protocol: Protocol,
    pub response: SchemaResponse,
}

impl WireSchemas {
    pub fn parse(protocol: Protocol, response: Bytes) -> Result<Self, Refusal> {
        Ok(Self { protocol, response: SchemaResponse::decode(response)? })
    }

    pub fn provider(&self) -> Result<Schema, Refusal> {
        self.read_schema("the provider", Some(&self.response.provider))
    }

    pub fn resource(&self, name: &str) -> Result<Schema, Refusal> {
        self.read_schema(name, self.response.resource_schemas.get(name))
    }

    pub fn data_source(&self, name: &str) -> Result<Schema, Refusal> {
        self.read_schema(name, self.response.data_source_schemas.get(name))
    }

    pub fn ephemeral_resource(&self, name: &str) -> Result<Schema, Refusal> {
        self.read_schema(name, self.response.ephemeral_resource_schemas.get(name))
    }

    fn read_schema(&self, name: &str, message: Option<&Bytes>) -> Result<Schema, Refusal> {
        let message = message.ok_or_else(|| Refusal::UnknownType(name.to_owned()))?;
        let SchemaMessage { version, block } = SchemaMessage::decode(message.clone())?;
        let block =
            self.read_block(block).ok_or_else(|| Refusal::InvalidSchema(name.to_owned()))?;
        Ok(Schema { version, block })
    }

    fn read_block(&self, message: Option<BlockMessage>) -> Option<BlockSchema> {
        let BlockMessage { attributes, block_types } = message.unwrap_or_default();
        let blocks = block_types.into_iter().map(|block_type| {
            let nested = NestedBlockSchema {
                nesting: read_nesting(block_type.nesting)?,
                block: self.read_block(block_type.block)?,
                min_items: block_type.min_items,
                max_items: Some(block_type.max_items).filter(|most| *most > 0),
            };
            Some((block_type.type_name, nested))
        });
        let blocks = blocks.collect::<Option<_>>()?;
        Some(BlockSchema { attributes: self.read_attributes(attributes, 0)?, blocks })
    }

    fn read_attributes(
        &self,
        messages: Vec<Bytes>,
        depth: usize,
    ) -> Option<BTreeMap<String, AttributeSchema>> {
        let attribute = |message: Bytes| {
            let common = AttributeMessage::decode(message.clone()).ok()?;
            let AttributeFieldsV6 { nested_type, write_only } = match self.protocol {
                Protocol::V5 => {
                    let write_only = AttributeFieldsV5::decode(message).ok()?.write_only;
                    AttributeFieldsV6 { nested_type: None, write_only }
                }
                Protocol::V6 => AttributeFieldsV6::decode(message).ok()?,
            };
            let ty = match nested_type {
                Some(_) if depth == MAX_ATTRIBUTE_DEPTH => return None,
                Some(nested) => AttributeType::Nested(
                    read_nesting(nested.nesting)?,
                    self.read_attributes(nested.attributes, depth + 1)?,
                ),
                None => AttributeType::Plain(Type::from_json(
                    &serde_json::from_slice(&common.r#type).ok()?,
                )?),
            };
            let presence = Presence::from_flags(common.required, common.optional, common.computed)?;
            let sensitive = common.sensitive;
            Some((common.name, AttributeSchema { ty, presence, sensitive, write_only }))
        };
        messages.into_iter().map(attribute).collect()
    }
}

fn read_nesting(number: i32) -> Option<Nesting> {
    (1..).zip(NESTINGS).find(|(place, _)| *place == number).map(|(_, nesting)| nesting)
}

/// Encodes a provider's schemas in protocol 6. Ephemeral resources are left out, because a
/// `Provider` has no calls for them.
pub(crate) fn response(provider: &ProviderSchema) -> SchemaResponse {
    let each = |schemas: &BTreeMap<String, Schema>| {
        schemas.iter().map(|(name, of_type)| (name.clone(), schema(of_type))).collect()
    };
    SchemaResponse {
        provider: schema(&provider.provider),
        resource_schemas: each(&provider.resources),
        data_source_schemas: each(&provider.data_sources),
        ..Default::default()
    }
}

fn schema(schema: &Schema) -> Bytes {
    SchemaMessage { version: schema.version, block: Some(block(&schema.block)) }
        .encode_to_vec()
        .into()
}

fn block(schema: &BlockSchema) -> BlockMessage {
    let block_types = schema.blocks.iter().map(|(name, nested)| NestedBlockMessage {
        type_name: name.clone(),
        block: Some(block(&nested.block)),
        nesting: nesting_number(nested.nesting),
        min_items: nested.min_items,
        max_items: nested.max_items.unwrap_or(0),
    });
    BlockMessage { attributes: attributes(&schema.attributes), block_types: block_types.collect() }
}

fn attributes(schemas: &BTreeMap<String, AttributeSchema>) -> Vec<Bytes> {
    let attribute = |(name, schema): (&String, &AttributeSchema)| {
        let (r#type, nested_type) = match &schema.ty {
            AttributeType::Plain(ty) => (ty.to_json().to_string().into_bytes(), None),
            AttributeType::Nested(nesting, inner) => {
                let (attributes, nesting) = (attributes(inner), nesting_number(*nesting));
                (Vec::new(), Some(NestedTypeMessage { attributes, nesting }))
            }
        };
        let common = AttributeMessage {
            name: name.clone(),
            r#type,
            required: schema.presence.is_required(),
            optional: schema.presence.is_optional(),
            computed: schema.presence.is_computed(),
            sensitive: schema.sensitive,
        };
        let of_version = AttributeFieldsV6 { nested_type, write_only: schema.write_only };
        [common.encode_to_vec(), of_version.encode_to_vec()].concat().into()
    };
    schemas.iter().map(attribute).collect()
}

fn nesting_number(nesting: Nesting) -> i32 {
    (1..).zip(NESTINGS).find(|(_, known)| *known == nesting).map_or(0, |(place, _)| place)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(attribute: AttributeSchema) -> BlockSchema {
        BlockSchema { attributes: [("a".to_owned(), attribute)].into(), ..Default::default() }
    }

    #[test]
    fn a_schema_comes_back_as_it_was_written() {
        let plain = AttributeSchema::new(Type::map(Type::Number), Presence::Optional);
        let inner = holding(AttributeSchema { write_only: true, sensitive: true, ..plain.clone() });
        let ty = AttributeType::Nested(Nesting::Set, inner.attributes.clone());
        let mut block = holding(AttributeSchema { ty, ..plain });
        let nested = NestedBlockSchema {
            max_items: Some(1),
            ..NestedBlockSchema::new(Nesting::List, inner)
        };
        block.blocks.insert("b".into(), nested);
        let schema = Schema { version: 3, block };
        let resources = [("x".to_owned(), schema.clone())].into();
        let written = response(&ProviderSchema { resources, ..Default::default() });
        let read = WireSchemas::parse(Protocol::V6, written.encode_to_vec().into()).unwrap();
        assert_eq!(read.resource("x"), Ok(schema));
        assert_eq!(read.data_source("x"), Err(Refusal::UnknownType("x".into())));
    }

    #[test]
    fn field_10_of_an_attribute_is_write_only_in_protocol_5() {
        let schemas = WireSchemas::parse(Protocol::V5, Bytes::new()).unwrap();
        let optional_string = Bytes::from_static(b"\x0a\x01a\x12\x08\"string\"\x28\x01\x50\x01");
        assert!(schemas.read_attributes(vec![optional_string], 0).unwrap()["a"].write_only);
    }
}
