//! What each block refers to, as far as the `configuration` in a plan's JSON says. That leaves out
//! locals and module inputs; the state's own record of dependencies covers those.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use tfprobe_model::Address;

/// The first words of references that are not to resources or modules.
const NOT_BLOCKS: [&str; 7] = ["var", "local", "each", "count", "path", "terraform", "self"];

pub(super) fn dependencies(configuration: &Json) -> BTreeMap<Address, BTreeSet<Address>> {
    let mut found = BTreeMap::new();
    let mut modules = vec![(String::new(), &configuration["root_module"], BTreeSet::new())];
    while let Some((prefix, module, inherited)) = modules.pop() {
        let with = |places: &[&Json]| {
            let named = places
                .iter()
                .flat_map(|place| references(place))
                .filter_map(|text| block(&prefix, text));
            named.chain(inherited.iter().cloned()).collect::<BTreeSet<_>>()
        };
        for resource in module["resources"].as_array().into_iter().flatten() {
            let address = resource["address"].as_str().and_then(|text| block(&prefix, text));
            found.extend(address.map(|address| (address, with(&[resource]))));
        }
        for (name, call) in module["module_calls"].as_object().into_iter().flatten() {
            let depends_on = serde_json::json!({ "depends_on": call["depends_on"] });
            modules.push((
                format!("{prefix}module.{name}."),
                &call["module"],
                with(&[&depends_on]),
            ));
        }
    }
    found
}

fn references(json: &Json) -> Vec<&str> {
    match json {
        Json::Array(items) => items.iter().flat_map(references).collect(),
        Json::Object(fields) => {
            let inside = fields.iter().flat_map(|(key, value)| match (key.as_str(), value) {
                ("references" | "depends_on", Json::Array(items)) => {
                    items.iter().filter_map(Json::as_str).collect()
                }
                ("constant_value", _) => Vec::new(),
                _ => references(value),
            });
            inside.collect()
        }
        _ => Vec::new(),
    }
}

/// The block that a reference names. A plan lists `a.b.id` and also `a.b`, so a reference that is
/// not an address can be passed over.
fn block(prefix: &str, reference: &str) -> Option<Address> {
    let is_block = !NOT_BLOCKS.contains(&reference.split('.').next()?);
    is_block
        .then(|| format!("{prefix}{reference}").parse::<Address>().ok())?
        .map(|address| address.without_keys())
}
