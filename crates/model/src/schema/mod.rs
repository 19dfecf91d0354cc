//! What a provider says about its arguments, its resource types and its data sources.

mod block;
mod printed;

use std::collections::BTreeMap;

pub use block::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
};
pub use printed::{SchemaError, parse_provider_schemas};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProviderSchema {
    /// The arguments of the `provider` block.
    pub provider: Schema,
    pub resources: BTreeMap<String, Schema>,
    pub data_sources: BTreeMap<String, Schema>,
    pub ephemeral_resources: BTreeMap<String, Schema>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// A state that was stored under a lower version has to be upgraded by the provider.
    pub version: u64,
    pub block: BlockSchema,
}
