//! An engine that does not know write-only attributes would store their values, so a provider has
//! to refuse them.

use std::collections::BTreeMap;

use tfprobe_model::Value;
use tfprobe_model::schema::{AttributeSchema, AttributeType, BlockSchema, Nesting};

use crate::messages::DynamicValue;
use crate::{Diagnostic, Severity};

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct ValidateResourceRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub config: Option<DynamicValue>,
    #[prost(message, optional, tag = "3")]
    pub capabilities: Option<EngineCapabilities>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct EngineCapabilities {
    #[prost(bool, tag = "2")]
    pub write_only_attributes_allowed: bool,
}

/// The error for a configuration that sets one.
pub(crate) fn refusal(schema: &BlockSchema, config: &Value) -> Option<Diagnostic> {
    in_block(schema, config).map(|name| Diagnostic {
        severity: Severity::Error,
        summary: "WriteOnly Attribute Not Allowed".to_owned(),
        detail: format!("{name} is write-only, which this engine does not support."),
    })
}

fn objects(nesting: Nesting, value: &Value) -> Vec<&Value> {
    match nesting {
        Nesting::Single | Nesting::Group => vec![value],
        _ => value.children().map(|(_, object)| object).collect(),
    }
}

fn in_block<'a>(schema: &'a BlockSchema, object: &Value) -> Option<&'a str> {
    in_attributes(&schema.attributes, object).or_else(|| {
        schema.blocks.iter().find_map(|(name, nested)| {
            let objects = objects(nested.nesting, object.get(name)?);
            objects.into_iter().find_map(|it| in_block(&nested.block, it))
        })
    })
}

fn in_attributes<'a>(
    schemas: &'a BTreeMap<String, AttributeSchema>,
    object: &Value,
) -> Option<&'a str> {
    schemas.iter().find_map(|(name, schema)| {
        let value = object.get(name).filter(|it| !it.is_null())?;
        match &schema.ty {
            _ if schema.write_only => Some(name.as_str()),
            AttributeType::Nested(nesting, inner) => {
                objects(*nesting, value).into_iter().find_map(|it| in_attributes(inner, it))
            }
            AttributeType::Plain(_) => None,
        }
    })
}
