//! The type that a state file records for each value that a schema leaves open.

use crate::{Type, Value};

/// Returns the schema's type, with each dynamic part given the type that the state file wraps it
/// in.
pub fn stored_type(schema: &Type, stored: &Value) -> Type {
    match (schema, stored.entries(), stored.items()) {
        _ if !schema.has_dynamic() => schema.clone(),
        (Type::Dynamic, ..) => {
            let wrapped = stored.get("type").and_then(|ty| Type::from_json(&ty.to_json()));
            wrapped.unwrap_or(Type::Dynamic)
        }
        (Type::Object(attributes), Some(_), _) => {
            Type::object(attributes.iter().map(|(name, ty)| {
                (name, stored_type(ty, stored.get(name).unwrap_or(Value::MISSING)))
            }))
        }
        // The elements of a collection all have one type.
        (Type::Map(element), Some(entries), _) => Type::map(of_first(element, entries.values())),
        (Type::List(element), _, Some(items)) => Type::list(of_first(element, items.iter())),
        (Type::Set(element), _, Some(items)) => Type::set(of_first(element, items.iter())),
        _ => schema.clone(),
    }
}

fn of_first<'a>(element: &Type, mut stored: impl Iterator<Item = &'a Value>) -> Type {
    stored_type(element, stored.next().unwrap_or(Value::MISSING))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_counts_only_where_the_schema_is_dynamic() {
        let wrapper = r#"{"type": ["set", "string"], "value": []}"#;
        let stored = format!(r#"{{"open": {wrapper}, "map": {wrapper}, "all": [{wrapper}]}}"#);
        let with = |open: Type| {
            Type::object([
                ("all", Type::list(open.clone())),
                ("map", Type::map(Type::String)),
                ("open", open),
                ("unset", Type::Dynamic),
            ])
        };
        let found = stored_type(&with(Type::Dynamic), &Value::parse_json(&stored).unwrap());
        assert_eq!(found, with(Type::set(Type::String)));
    }
}
