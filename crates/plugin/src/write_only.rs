//! An engine that does not know write-only attributes would store their values, so a provider has
//! to refuse them.

use std::collections::BTreeMap;

use tfprobe_model::Value;
use tfprobe_model::schema::{AttributeSchema, AttributeType, BlockSchema, Nesting};

use crate::{Diagnostic, Severity};

/// Returns the error for a configuration that sets a write-only attribute, at any depth.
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
            objects.into_iter().find_map(|inner| in_block(&nested.block, inner))
        })
    })
}

fn in_attributes<'a>(
    schemas: &'a BTreeMap<String, AttributeSchema>,
    object: &Value,
) -> Option<&'a str> {
    schemas.iter().find_map(|(name, schema)| {
        let value = object.get(name).filter(|value| !value.is_null())?;
        match &schema.ty {
            _ if schema.write_only => Some(name.as_str()),
            AttributeType::Nested(nesting, inner) => {
                objects(*nesting, value).into_iter().find_map(|object| in_attributes(inner, object))
            }
            AttributeType::Plain(_) => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use tfprobe_model::Type;
    use tfprobe_model::schema::{NestedBlockSchema, Presence};

    use super::*;

    #[test]
    fn a_write_only_attribute_is_refused_only_where_it_is_set() {
        let plain = AttributeSchema::new(Type::String, Presence::Optional);
        let secret = AttributeSchema { write_only: true, ..plain.clone() };
        let attributes = [("name".to_owned(), plain), ("secret".to_owned(), secret)].into();
        let user =
            NestedBlockSchema::new(Nesting::List, BlockSchema { attributes, ..Default::default() });
        let schema =
            BlockSchema { blocks: [("user".to_owned(), user)].into(), ..Default::default() };
        let refused = |json| refusal(&schema, &Value::parse_json(json).unwrap());

        assert_eq!(refused(r#"{"user": [{"name": "a", "secret": null}]}"#), None);
        let error = refused(r#"{"user": [{"name": "a"}, {"secret": "b"}]}"#).unwrap();
        assert!(error.detail.starts_with("secret is write-only"), "{}", error.detail);
    }
}
