//! A provider's schemas, as messages.

use std::collections::BTreeMap;

use tfprobe_model::schema::{
    AttributeSchema, AttributeType, BlockSchema, Nesting, ProviderSchema, Schema,
};

use super::messages::{
    AttributeMessage, BlockMessage, NestedBlockMessage, NestedTypeMessage, SchemaMessage,
    SchemaResponse,
};

/// Ephemeral resources are left out, because a `Provider` has no calls for them.
pub(super) fn response(provider: &ProviderSchema) -> SchemaResponse {
    let each = |schemas: &BTreeMap<String, Schema>| {
        schemas.iter().map(|(name, it)| (name.clone(), schema(it))).collect()
    };
    SchemaResponse {
        provider: Some(schema(&provider.provider)),
        resource_schemas: each(&provider.resources),
        data_source_schemas: each(&provider.data_sources),
    }
}

fn schema(schema: &Schema) -> SchemaMessage {
    SchemaMessage { version: schema.version, block: Some(block(&schema.block)) }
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

fn attributes(schemas: &BTreeMap<String, AttributeSchema>) -> Vec<AttributeMessage> {
    let attribute = |(name, schema): (&String, &AttributeSchema)| {
        let (r#type, nested_type) = match &schema.ty {
            AttributeType::Plain(ty) => (ty.to_json().to_string().into_bytes(), None),
            AttributeType::Nested(nesting, inner) => {
                let (attributes, nesting) = (attributes(inner), nesting_number(*nesting));
                (Vec::new(), Some(NestedTypeMessage { attributes, nesting }))
            }
        };
        AttributeMessage {
            name: name.clone(),
            r#type,
            nested_type,
            required: schema.presence.is_required(),
            optional: schema.presence.is_optional(),
            computed: schema.presence.is_computed(),
            sensitive: schema.sensitive,
            write_only: schema.write_only,
        }
    };
    schemas.iter().map(attribute).collect()
}

fn nesting_number(nesting: Nesting) -> i32 {
    match nesting {
        Nesting::Single => 1,
        Nesting::List => 2,
        Nesting::Set => 3,
        Nesting::Map => 4,
        Nesting::Group => 5,
    }
}
