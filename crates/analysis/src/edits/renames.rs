//! Which block of the base each block of the planned source was, where its name has changed.

use std::collections::BTreeMap;

use super::align::fingerprint;
use crate::hash::hash_of;
use crate::source::{Definition, Definitions, Reference};

#[derive(Default)]
pub struct BlockRenames {
    /// By old name.
    pub new_names: BTreeMap<String, String>,
    /// By new name, each with whether a `moved` block says so.
    pub old_names: BTreeMap<String, (String, bool)>,
}

/// What a rename keeps, such as `aws_vpc` or `module`. `None` for a block that has no objects.
fn kind_of(name: &str) -> Option<&str> {
    let without_objects = ["var", "local", "output", "provider", "moved", "removed", "import"];
    let has_objects = !without_objects.contains(&name.split('.').next()?);
    name.rsplit_once('.').filter(|_| has_objects).map(|(kind, _)| kind)
}

/// The blocks that only `own` has.
fn only_in<'a>(own: &'a Definitions, other: &Definitions) -> Vec<(&'a String, &'a Definition)> {
    let alone = own.blocks.iter().filter(|(name, _)| !other.blocks.contains_key(*name));
    let mut alone = Vec::from_iter(alone.filter(|(name, _)| kind_of(name).is_some()));
    alone.sort_by_key(|(_, block)| &block.place);
    alone
}

impl BlockRenames {
    pub fn between(old: &Definitions, new: &Definitions) -> Self {
        let mut renames = Self::default();
        let is_in = |own: &Definitions, other: &Definitions, name: &String| {
            own.blocks.contains_key(name) && !other.blocks.contains_key(name)
        };
        for (_, moved) in new.blocks.iter().filter(|(name, _)| name.starts_with("moved.")) {
            // An address that goes on into a module names no block of this one.
            let block = |end| {
                let reference = Reference::of(moved.get(end)?)?;
                let (name, used) = reference.block();
                (reference.steps.len() <= used + 1).then_some(name)
            };
            if let Some((from, to)) = block("from").zip(block("to"))
                && is_in(old, new, &from)
                && is_in(new, old, &to)
            {
                renames.add(&from, &to, true);
            }
        }

        // Without a `moved` block, a rename is a block that goes and one just like it that comes.
        let mut alike = BTreeMap::<_, [Vec<&String>; 2]>::new();
        for (side, (own, other)) in [(old, new), (new, old)].into_iter().enumerate() {
            let nameless = |name: String| match kind_of(&name) {
                Some(kind) if is_in(own, other, &name) => kind.to_owned(),
                _ => name,
            };
            for (name, block) in only_in(own, other) {
                if !renames.new_names.contains_key(name) && !renames.old_names.contains_key(name) {
                    let arguments = block.arguments.iter();
                    let body =
                        Vec::from_iter(arguments.map(|(k, v)| (k, fingerprint(v, &nameless))));
                    alike.entry((kind_of(name), hash_of(body))).or_default()[side].push(name);
                }
            }
        }
        for [gone, come] in alike.into_values().filter(|[gone, come]| gone.len() == come.len()) {
            gone.into_iter().zip(come).for_each(|(from, to)| renames.add(from, to, false));
        }
        renames
    }

    fn add(&mut self, from: &str, to: &str, is_moved: bool) {
        self.new_names.insert(from.to_owned(), to.to_owned());
        self.old_names.insert(to.to_owned(), (from.to_owned(), is_moved));
    }

    pub fn old_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.old_names.get(name).map_or(name, |(old, _)| old)
    }
}
