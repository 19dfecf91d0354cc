//! What the plan's outline of the configuration says of an address.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Key, PathStep};

/// The module calls and resources, by their addresses without keys.
pub(super) struct Outline<'a>(BTreeMap<String, &'a Json>);

impl<'a> Outline<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        Self(plan.declared_blocks())
    }

    pub fn block(&self, address: &Address) -> Option<&'a Json> {
        self.0.get(&address.without_keys().to_string()).copied()
    }

    /// Whether its block exists, and gives keys of the kind that it has.
    pub fn may_declare(&self, instance: &Address) -> bool {
        self.block(instance).is_some_and(|block| {
            let has = |name| block.get(name).is_some();
            match instance.key() {
                None => !has("count_expression") && !has("for_each_expression"),
                Some(Key::Index(_)) => has("count_expression"),
                Some(_) => has("for_each_expression"),
            }
        })
    }

    /// What the argument that `path` leads into refers to.
    pub fn refers(&self, address: &Address, path: &[PathStep]) -> Refers {
        self.block(address).map_or(Refers::Nothing, |block| refers(&block["expressions"], path))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refers {
    Nothing,
    /// A variable, a local or the like. It may be null, and the provider then computes the value.
    ToAName,
    /// A resource, a data source or a module.
    ToAnObject,
}

fn refers(expression: &Json, path: &[PathStep]) -> Refers {
    let kind = |reference: &Json| match reference.as_str().and_then(|it| it.split('.').next()) {
        Some("var" | "local" | "each" | "count" | "path" | "terraform") => Refers::ToAName,
        _ => Refers::ToAnObject,
    };
    let found = match (expression["references"].as_array(), expression.as_array(), path) {
        (Some(references), ..) => references.iter().map(kind).max(),
        (_, Some(blocks), [_, rest @ ..]) => blocks.iter().map(|block| refers(block, rest)).max(),
        (_, _, [PathStep::Key(name), rest @ ..]) => expression.get(name).map(|it| refers(it, rest)),
        _ => None,
    };
    found.unwrap_or(Refers::Nothing)
}
