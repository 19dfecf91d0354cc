//! Comparing an object with the other instances of its block, or the other objects of its type.

use std::collections::{BTreeSet, HashMap};

use tfprobe_config::tree::BlockAddress;
use tfprobe_model::{AttributePath, Key, PathStep};

use crate::objects::{Object, Objects};
use crate::provenance::{Trace, Traced};

/// What is known about the instances of each block, so that they are scanned only once.
#[derive(Default)]
pub(super) struct Siblings {
    /// The keys that had each old value, by block and attribute path.
    old_values: HashMap<(BlockAddress, String), HashMap<String, BTreeSet<Key>>>,
    replacing_paths: HashMap<String, Vec<AttributePath>>,
    /// The changes to each block's `for_each`, by the key of the instance that a change comes from.
    pub changes_by_key: HashMap<String, HashMap<Key, Vec<Trace>>>,
    /// The conditional that is each block's `count` or `for_each`, where there is one.
    pub choices: HashMap<String, Option<Choice>>,
}

impl Siblings {
    /// Whether this instance, whose key is a position, gets the value that one other position had.
    pub fn has_shifted(&mut self, objects: &Objects, object: &Object, path: &[PathStep]) -> bool {
        let position = |object: &Object| object.address.keys().next_back().cloned();
        // Such as `[2]`, `["2"]` and `["rule-2"]`.
        let pattern =
            |key: &Key| key.to_string().replace(|character: char| character.is_ascii_digit(), "");
        let Some(own) = position(object).filter(|key| pattern(key) != key.to_string()) else {
            return false;
        };
        let block = BlockAddress::of(&object.address);
        let key = (block.clone(), AttributePath(path.to_vec()).to_string());
        let old_values = self.old_values.entry(key).or_insert_with(|| {
            let mut values = HashMap::<_, BTreeSet<_>>::new();
            for sibling in objects.of_definition(&block).iter().map(|id| &objects[*id]) {
                values
                    .entry(sibling.sides.at(path).last_applied.to_string())
                    .or_default()
                    .extend(position(sibling));
            }
            values
        });
        let new = object.sides.at(path).planned;
        !new.is_null()
            && !new.has_unknown()
            && old_values.get(&new.to_string()).is_some_and(|had| {
                had.len() == 1
                    && had.iter().all(|other| *other != own && pattern(other) == pattern(&own))
            })
    }

    /// Returns the arguments that force the replacement of some object of this type.
    pub fn replacing_paths(&mut self, objects: &Objects, type_name: &str) -> Vec<AttributePath> {
        let find = || {
            let of_type =
                objects.all.iter().filter(|sibling| sibling.address.type_name() == type_name);
            let paths: BTreeSet<_> =
                of_type.flat_map(|sibling| &sibling.replace_paths).cloned().collect();
            paths.into_iter().collect()
        };
        self.replacing_paths.entry(type_name.to_owned()).or_insert_with(find).clone()
    }
}

/// A `count` or `for_each` that is a conditional.
pub(super) struct Choice {
    pub condition: Trace,
    /// The inputs of the result that is taken. `None` if that is a constant, such as 0.
    pub taken: Option<Trace>,
    pub other: Traced,
}
