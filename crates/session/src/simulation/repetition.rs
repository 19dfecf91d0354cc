//! The blocks whose number of instances, or whose keys, come straight from an invented value.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfprobe_model::Address;

use super::unsure::Inventions;

/// The resource blocks and module calls whose `count` or `for_each` names an invented attribute of
/// a data source, each with that reference. `configuration` is the outline in a plan, which does not
/// show what a local value or a variable holds.
pub fn repeated_by_inventions(
    configuration: &Json,
    inventions: &dyn Inventions,
) -> BTreeMap<Address, String> {
    let is_invented = |reference: &&str| match Vec::from_iter(reference.split('.'))[..] {
        ["data", type_name, _, attribute] => inventions.include_result(type_name, attribute),
        _ => false,
    };
    let mut found = BTreeMap::new();
    let mut modules = vec![(String::new(), &configuration["root_module"])];
    while let Some((prefix, module)) = modules.pop() {
        let resources = module["resources"].as_array().into_iter().flatten();
        let resources = resources.filter_map(|it| Some((it["address"].as_str()?.to_owned(), it)));
        let calls = module["module_calls"].as_object().into_iter().flatten();
        for (name, block) in resources.chain(calls.map(|(name, it)| (format!("module.{name}"), it)))
        {
            let lists =
                ["count_expression", "for_each_expression"].map(|it| &block[it]["references"]);
            let references = lists.into_iter().filter_map(Json::as_array).flatten();
            let invented = references.filter_map(Json::as_str).find(is_invented);
            found.extend(format!("{prefix}{name}").parse().ok().zip(invented.map(str::to_owned)));
            modules.extend(block.get("module").map(|inner| (format!("{prefix}{name}."), inner)));
        }
    }
    found
}
