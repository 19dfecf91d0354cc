//! Which block of the base each block of the planned source was, where its name has changed.

use std::collections::BTreeMap;

use tfprobe_config::tree::{BlockName, Definition, Definitions, Directive, Reference, Traversal};

use super::align::fingerprint;
use crate::hash::hash_of;

#[derive(Default)]
pub struct BlockRenames {
    /// The new name for each old name.
    pub new_names: BTreeMap<BlockName, BlockName>,
    /// The old name for each new name, and whether a `moved` block declares the rename.
    pub old_names: BTreeMap<BlockName, (BlockName, bool)>,
}

/// Returns the name without its label, which leaves what a rename keeps: a resource's mode and
/// type, or that the block is a module call. Other blocks have no objects, and give `None`.
fn without_label(name: &BlockName) -> Option<BlockName> {
    match name {
        BlockName::Resource { mode, type_name, .. } => Some(BlockName::Resource {
            mode: *mode,
            type_name: type_name.clone(),
            name: String::new(),
        }),
        BlockName::Module(_) => Some(BlockName::Module(String::new())),
        _ => None,
    }
}

fn is_only_in(own: &Definitions, other: &Definitions, name: &BlockName) -> bool {
    own.blocks.contains_key(name) && !other.blocks.contains_key(name)
}

/// Returns the resources and module calls that only `own` has, in the order in which they are written.
fn only_in<'a>(own: &'a Definitions, other: &Definitions) -> Vec<(&'a BlockName, &'a Definition)> {
    let alone = own.blocks.iter().filter(|(name, _)| !other.blocks.contains_key(*name));
    let mut alone = Vec::from_iter(alone.filter(|(name, _)| without_label(name).is_some()));
    alone.sort_by_key(|(_, block)| &block.place);
    alone
}

/// Returns the block that one end of a `moved` block names. An address that goes on into a module
/// names no block of this module.
fn end_of(moved: &Definition, end: &str) -> Option<BlockName> {
    let traversal = Traversal::of(moved.get(end)?)?;
    let (name, steps) = traversal.block()?;
    (steps.len() <= 1).then_some(name)
}

impl BlockRenames {
    pub fn between(old: &Definitions, new: &Definitions) -> Self {
        let mut renames = Self::default();
        for (name, moved) in &new.blocks {
            if let BlockName::Directive(Directive::Moved, _) = name
                && let Some((from, to)) = end_of(moved, "from").zip(end_of(moved, "to"))
                && is_only_in(old, new, &from)
                && is_only_in(new, old, &to)
            {
                renames.add(&from, &to, true);
            }
        }

        // Without a `moved` block, a rename is a block that goes and one just like it that comes.
        let mut alike = BTreeMap::<_, [Vec<&BlockName>; 2]>::new();
        for (side, (own, other)) in [(old, new), (new, old)].into_iter().enumerate() {
            let unlabelled = |reference| match reference {
                Reference::Block(name) if is_only_in(own, other, &name) => {
                    Some(Reference::Block(without_label(&name).unwrap_or(name)))
                }
                unchanged => Some(unchanged),
            };
            for (name, block) in only_in(own, other) {
                if !renames.new_names.contains_key(name) && !renames.old_names.contains_key(name) {
                    let arguments = block.arguments.iter();
                    let body =
                        arguments.map(|(name, value)| (name, fingerprint(value, &unlabelled)));
                    let likeness = (without_label(name), hash_of(Vec::from_iter(body)));
                    alike.entry(likeness).or_default()[side].push(name);
                }
            }
        }
        for [gone, come] in alike.into_values().filter(|[gone, come]| gone.len() == come.len()) {
            gone.into_iter().zip(come).for_each(|(from, to)| renames.add(from, to, false));
        }
        renames
    }

    fn add(&mut self, from: &BlockName, to: &BlockName, is_moved: bool) {
        self.new_names.insert(from.clone(), to.clone());
        self.old_names.insert(to.clone(), (from.clone(), is_moved));
    }

    pub fn old_name<'a>(&'a self, name: &'a BlockName) -> &'a BlockName {
        self.old_names.get(name).map_or(name, |(old, _)| old)
    }
}
