//! Values that the user supplies in place of invented ones.

use std::collections::BTreeMap;

use tfprobe_model::{Address, AttributePath, PathStep, Type, Value};

use crate::values::joined;

/// A `mock_resource`, `mock_data`, `override_resource` or `override_data` block, as the engines' `test` command takes them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mock {
    /// Whether the block is a `mock_data` block.
    pub is_data_source: bool,
    /// The block's label.
    pub type_name: String,
    /// The only block or instance that an `override_` block is for.
    pub target: Option<Address>,
    /// The defaults as written. They are converted to the schema's types when they are used.
    pub defaults: BTreeMap<String, Value>,
}

pub fn block_name(is_data_source: bool) -> &'static str {
    if is_data_source { "mock_data" } else { "mock_resource" }
}

/// Returns the defaults for one object of a type. A later block wins over an earlier one, and one
/// for the object's address over all for its type.
pub fn defaults(
    mocks: &[Mock],
    is_data_source: bool,
    type_name: &str,
    address: Option<&Address>,
) -> Value {
    let applies = |mock: &&Mock| {
        mock.is_data_source == is_data_source
            && mock.type_name == type_name
            && mock
                .target
                .as_ref()
                .is_none_or(|target| address.is_some_and(|address| target.contains(address)))
    };
    let mut own = Vec::from_iter(mocks.iter().filter(applies));
    own.sort_by_key(|mock| mock.target.is_some());
    Value::object(own.into_iter().flat_map(|mock| mock.defaults.clone()))
}

/// Returns the default for a path. As in the engines, an object that is given for a list of objects
/// stands for each of them.
pub fn default_at<'a>(defaults: &'a Value, path: &[PathStep]) -> Option<&'a Value> {
    let found = path.iter().try_fold(defaults, |value, step| match step {
        PathStep::Index(_) if value.entries().is_some() => Some(value),
        _ => value.child(step),
    });
    found.filter(|value| !value.is_null())
}

/// Checks that a default fits its type. An object may leave attributes out. The error says which
/// part does not fit.
pub fn check(value: &Value, ty: &Type, path: &[PathStep]) -> Result<(), String> {
    let name = AttributePath(path.to_vec());
    match ty {
        Type::Object(attributes) if value.entries().is_some() => {
            value.entries().into_iter().flatten().try_for_each(|(key, part)| {
                let path = AttributePath(joined(path, PathStep::Key(key.clone())));
                let ty = attributes.get(key).ok_or(format!("there is no attribute `{path}`"))?;
                check(part, ty, &path.0)
            })
        }
        Type::List(element) | Type::Set(element)
            if value.entries().is_some() && matches!(**element, Type::Object(_)) =>
        {
            check(value, element, path)
        }
        Type::List(element) | Type::Set(element) if value.items().is_some() => {
            value.children().try_for_each(|(step, part)| check(part, element, &joined(path, step)))
        }
        Type::Map(element) if value.entries().is_some() => {
            value.children().try_for_each(|(step, part)| check(part, element, &joined(path, step)))
        }
        _ if value.convert(ty).is_ok() => Ok(()),
        Type::Object(_) => Err(format!("`{name}` has to be an object")),
        _ if ty.element().is_some_and(|element| !element.is_primitive()) => {
            Err(format!("`{name}` has to be a collection of objects or lists"))
        }
        _ => Err(format!("`{name}` has to be of type {ty}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_stands_for_each_item_of_a_list() {
        let defaults = Value::parse_json(r#"{"disk": {"size": 8, "kind": null}}"#).unwrap();
        let at = |path: &str| default_at(&defaults, &path.parse::<AttributePath>().unwrap().0);
        assert_eq!(at("disk[3].size"), Some(&8_i64.into()));
        assert_eq!(at("disk[0].kind"), None);
    }

    #[test]
    fn a_mock_that_does_not_fit_is_named_by_its_path() {
        let ty = Type::object([("disk", Type::list(Type::object([("size", Type::Number)])))]);
        let checked = |json| check(&Value::parse_json(json).unwrap(), &ty, &[]);
        assert_eq!(checked(r#"{"disk": {"size": "8"}}"#), Ok(()));
        assert_eq!(
            checked(r#"{"disk": [{"sise": 8}]}"#).unwrap_err(),
            "there is no attribute `disk[0].sise`"
        );
        assert_eq!(
            checked(r#"{"disk": {"size": "x"}}"#).unwrap_err(),
            "`disk.size` has to be of type number"
        );
    }
}
