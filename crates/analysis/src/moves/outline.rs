//! What the plan's outline of the configuration says of an address.

use std::collections::BTreeMap;

use tfprobe_model::plan::{OutlineArguments, OutlineBody, OutlineExpression, Plan};
use tfprobe_model::{Address, Key, PathStep};

/// The module calls and resources, by their addresses without keys.
pub(super) struct DeclaredBlocks<'a>(BTreeMap<Address, &'a OutlineBody>);

impl<'a> DeclaredBlocks<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        Self(plan.configuration.bodies())
    }

    pub fn block(&self, address: &Address) -> Option<&'a OutlineBody> {
        self.0.get(&address.without_keys()).copied()
    }

    /// Whether the instance's block exists, and gives keys of the kind that the instance has.
    pub fn may_declare(&self, instance: &Address) -> bool {
        self.block(instance).is_some_and(|block| match instance.key() {
            None => !block.is_repeated(),
            Some(Key::Index(_)) => block.count.is_some(),
            Some(_) => block.for_each.is_some(),
        })
    }

    /// Returns what the argument that `path` leads into refers to.
    pub fn refers(&self, address: &Address, path: &[PathStep]) -> Refers {
        self.block(address).map_or(Refers::Nothing, |block| refers(&block.arguments, path))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refers {
    Nothing,
    /// A variable, a local or the like. Its value may be null, and the provider then computes one.
    ToAName,
    /// A resource, a data source or a module.
    ToAnObject,
}

fn refers(arguments: &OutlineArguments, path: &[PathStep]) -> Refers {
    let [PathStep::Key(name), rest @ ..] = path else { return Refers::Nothing };
    match (arguments.get(name), rest) {
        (Some(OutlineExpression::References(references)), _) if !references.is_empty() => {
            if references.iter().any(|reference| reference.leads_to_an_object()) {
                Refers::ToAnObject
            } else {
                Refers::ToAName
            }
        }
        (Some(OutlineExpression::Block(block)), _) => refers(block, rest),
        (Some(OutlineExpression::Blocks(blocks)), [_index, rest @ ..]) => {
            blocks.iter().map(|block| refers(block, rest)).max().unwrap_or(Refers::Nothing)
        }
        _ => Refers::Nothing,
    }
}
