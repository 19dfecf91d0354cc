//! The object that an engine proposes to a provider: the configuration, with what the provider
//! computed earlier in the places that it leaves open.

use std::collections::BTreeMap;

use tfprobe_model::schema::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
};
use tfprobe_model::{PathStep, Value};

use crate::values::map_steps;

/// The schema of a block, or of a nested attribute, which has no blocks.
#[derive(Clone, Copy)]
struct Members<'a> {
    attributes: &'a BTreeMap<String, AttributeSchema>,
    blocks: Option<&'a BTreeMap<String, NestedBlockSchema>>,
}

impl<'a> Members<'a> {
    fn of(block: &'a BlockSchema) -> Self {
        Self { attributes: &block.attributes, blocks: Some(&block.blocks) }
    }
}

pub fn proposed(schema: &BlockSchema, prior: &Value, config: &Value) -> Value {
    object(Members::of(schema), prior, config)
}

fn object(members: Members, prior: &Value, config: &Value) -> Value {
    if prior.is_null() {
        return config.clone();
    }
    map_steps(config, |step, given| {
        let (PathStep::Key(name), Some(stored)) = (&step, prior.child(&step)) else {
            return given.clone();
        };
        if let Some(nested) = members.blocks.and_then(|all| all.get(name)) {
            return objects(nested.nesting, Members::of(&nested.block), stored, given);
        }
        let Some(attribute) = members.attributes.get(name) else { return given.clone() };
        match &attribute.ty {
            // A nested attribute that holds arguments was once configured, and is now taken out.
            AttributeType::Nested(_, inner)
                if given.is_null()
                    && attribute.presence == Presence::OptionalComputed
                    && holds_arguments(inner, stored) =>
            {
                given.clone()
            }
            _ if given.is_null() && attribute.presence.is_computed() => stored.clone(),
            AttributeType::Nested(nesting, attributes) => {
                objects(*nesting, Members { attributes, blocks: None }, stored, given)
            }
            AttributeType::Plain(_) => given.clone(),
        }
    })
}

fn holds_arguments(attributes: &BTreeMap<String, AttributeSchema>, stored: &Value) -> bool {
    let holds = |object: &Value| {
        let mut arguments =
            attributes.iter().filter(|(_, attribute)| !attribute.presence.is_computed());
        arguments.any(|(name, _)| object.get(name).is_some_and(|value| !value.is_null()))
    };
    holds(stored) || stored.children().any(|(_, item)| holds(item))
}

fn objects(nesting: Nesting, members: Members, prior: &Value, config: &Value) -> Value {
    match nesting {
        Nesting::Single | Nesting::Group => object(members, prior, config),
        Nesting::List | Nesting::Map => map_steps(config, |step, given| {
            object(members, prior.child(&step).unwrap_or(Value::MISSING), given)
        }),
        // A member keeps its computed values only if nothing else about it changes.
        Nesting::Set => config.map_children(|given| {
            let mut stored = prior.items().into_iter().flatten();
            let same =
                stored.find(|member| object(members, member, given).has_same_content(member));
            same.unwrap_or(given).clone()
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfprobe_model::Type;

    use super::*;

    #[test]
    fn a_computed_value_stays_in_a_changed_list_item_but_not_in_a_changed_set_member() {
        let attribute =
            |name: &str, presence| (name.into(), AttributeSchema::new(Type::String, presence));
        let attributes =
            [attribute("size", Presence::Optional), attribute("id", Presence::Computed)];
        let disk = BlockSchema { attributes: attributes.into(), ..BlockSchema::default() };
        for (nesting, size, id) in [
            (Nesting::List, "2", json!("d")),
            (Nesting::Set, "1", json!("d")),
            (Nesting::Set, "2", json!(null)),
        ] {
            let blocks = [("disk".into(), NestedBlockSchema::new(nesting, disk.clone()))].into();
            let schema = BlockSchema { blocks, ..BlockSchema::default() };
            let value = |size, id| {
                let json = json!({"disk": [{"size": size, "id": id}]});
                Value::from(&json).convert(&schema.implied_type()).unwrap()
            };
            let (prior, config) = (value("1", json!("d")), value(size, json!(null)));
            assert_eq!(proposed(&schema, &prior, &config), value(size, id));
        }
    }
}
