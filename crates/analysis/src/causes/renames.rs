//! Blocks that have left the configuration: removed, renamed, or named by a `moved` block that the
//! engine could not carry out.

use std::collections::{BTreeMap, HashMap, HashSet};

use tfprobe_config::tree::{Definitions, Directive, MovedBlock};
use tfprobe_model::{Action, Address};

use super::remedies;
use super::subject::Subject;
use crate::chain::Hop;
use crate::moves::{Move, likely_moves};
use crate::objects::Objects;
use crate::text::{at_place, place_text};

/// A block or module call that is gone, and the new one that has its objects. Neither has keys.
pub(super) struct Rename {
    from: Address,
    to: Address,
    /// Whether one `moved` block in the root module takes each object to its new place.
    is_one_move: bool,
}

#[derive(Default)]
pub(super) struct LikelyRenames {
    all: Vec<Rename>,
    /// The position in `all` of each rename, by its old name and by its new name.
    by_name: HashMap<Address, usize>,
    /// One new block of each type that the plan creates.
    created: BTreeMap<String, Address>,
}

impl Rename {
    pub fn sentence(&self) -> String {
        format!("{} was probably renamed to {}", self.from, self.to)
    }
}

/// Returns each module call around an address and then the address's own block, all without keys.
fn blocks_around(address: &Address) -> impl Iterator<Item = Address> {
    address.enclosing().step_by(2).map(|block| block.without_keys())
}

/// Returns the outermost module call or block around an address that the configuration does not
/// have.
fn gone_block(root: &Definitions, address: &Address) -> Option<Address> {
    let mut module = root;
    let mut names = blocks_around(address);
    for (name, _) in address.module_path() {
        let call = names.next();
        match module.children.get(name) {
            Some(child) => module = child,
            None => return call,
        }
    }
    if module.block_of(address).is_some() { None } else { names.next() }
}

/// Returns the block or module call that holds a moved object as `gone` held it before the move.
fn counterpart(gone: &Address, pair: &Move) -> Option<Address> {
    let inside = Vec::from_iter(pair.from.names().skip(gone.names().count()));
    let names = Vec::from_iter(pair.to.names());
    let outer = names.strip_suffix(&inside[..]).filter(|outer| !outer.is_empty())?;
    Some(Address::from_names(outer.iter().copied()))
}

impl LikelyRenames {
    pub fn find(objects: &Objects, root: &Definitions) -> Self {
        let managed = || objects.all.iter().filter(|object| object.is_resource());
        let mut sizes = HashMap::<_, usize>::new();
        let deleted =
            managed().filter(|object| object.action == Action::Delete && !object.is_deposed);
        for gone in deleted.filter_map(|object| gone_block(root, &object.address)) {
            *sizes.entry(gone).or_default() += 1;
        }
        let created = managed().filter(|object| !object.existed()).map(|object| &object.address);
        let created = created
            .map(|address| (address.type_name().to_owned(), address.without_keys()))
            .collect();
        let mut renames = LikelyRenames { created, ..LikelyRenames::default() };
        if sizes.is_empty() || renames.created.is_empty() {
            return renames;
        }
        let old: HashSet<_> = managed()
            .filter(|object| object.existed())
            .flat_map(|object| blocks_around(&object.address))
            .collect();
        let mut votes = BTreeMap::<_, (usize, bool)>::new();
        for pair in likely_moves(objects.plan) {
            let Some(from) = gone_block(root, &pair.from) else { continue };
            let Some(to) = counterpart(&from, &pair).filter(|to| !old.contains(to)) else {
                continue;
            };
            let moved = pair.from.moved(&from, &to);
            let is_above = |outer: &Address| outer.names().count() < from.names().count();
            let has_keys_above =
                pair.from.enclosing().any(|outer| outer.key().is_some() && is_above(&outer));
            let (count, is_one_move) = votes.entry((from, to)).or_insert((0, true));
            *count += 1;
            *is_one_move &= moved.as_ref() == Some(&pair.to) && !has_keys_above;
        }
        for ((from, to), (count, is_one_move)) in votes {
            let is_free = [&from, &to].iter().all(|name| !renames.by_name.contains_key(*name));
            if is_free && 2 * count >= sizes.get(&from).copied().unwrap_or_default() {
                renames.by_name.extend([&from, &to].map(|name| (name.clone(), renames.all.len())));
                renames.all.push(Rename { from, to, is_one_move });
            }
        }
        renames
    }

    /// Returns a new block that may be this object's under another type, as `x_v1` is for `x`.
    fn retyped(&self, address: &Address) -> Option<&Address> {
        let own = address.type_name();
        if self.created.contains_key(own) {
            return None;
        }
        let is_kin = |(other, block): &(&String, &Address)| {
            other.starts_with(own) || own.starts_with(*other) || block.name() == address.name()
        };
        self.created.iter().find(is_kin).map(|(_, block)| block)
    }

    /// Returns the rename that takes an object away from this address, or brings one to it.
    pub fn of(&self, address: &Address) -> Option<&Rename> {
        if self.all.is_empty() {
            return None;
        }
        blocks_around(address).find_map(|name| Some(&self.all[*self.by_name.get(&name)?]))
    }
}

/// Returns the first hop for an object whose block, or a module call around it, is no longer in the
/// configuration.
pub(super) fn removed(subject: &Subject, renames: &LikelyRenames) -> Hop {
    let mut hop = subject.hop();
    let address = &subject.object.address;
    if subject.object.is_output() {
        return hop;
    }
    let gone =
        gone_block(&subject.values.root.module, address).unwrap_or_else(|| address.without_keys());
    hop.root_cause = Some(format!("{gone} was removed"));
    if let Some(from) = subject.object.moved_from {
        hop.place =
            place_text(subject.named_by(Directive::Moved).and_then(|moved| moved.place.as_ref()));
        hop.root_cause = Some(format!("A `moved` block leads to {gone}, which is not there"));
        hop.notes.push(
            format!("a `moved` block sends {from} to this address, which no block has").into(),
        );
    } else if let Some(removed) = subject.named_by(Directive::Removed) {
        hop.place = place_text(removed.place.as_ref());
        hop.notes.push(remedies::removed_block(subject.object.action));
    } else if let Some(rename) = renames.of(address) {
        hop.root_cause = Some(rename.sentence());
        let ends = rename.is_one_move.then_some([&rename.from, &rename.to]);
        hop.notes.push(remedies::removed(true, ends));
    } else if let Some(to) = renames.retyped(address) {
        hop.notes.push(remedies::retyped(to));
    } else {
        hop.notes.push(remedies::removed(renames.created.contains_key(address.type_name()), None));
    }
    hop
}

/// Returns the first hop for an object that is deleted where it was, although a `moved` block names
/// it.
pub(super) fn blocked_move(subject: &Subject) -> Option<Hop> {
    let whole = subject.object.address.to_string();
    let mut modules =
        subject.scope.instance.with_callers().filter(|instance| !instance.module.moves.is_empty());
    let (prefix, moved) = modules.find_map(|instance| {
        let inside: Address = whole.strip_prefix(&instance.prefix)?.parse().ok()?;
        let is_named = |moved: &&MovedBlock| {
            // With a key on either side, a block moves only the one instance.
            let is_exact = || {
                let rest =
                    inside.to_string().strip_prefix(&moved.from.to_string()).map(str::to_owned);
                rest.is_some_and(|rest| !rest.starts_with('['))
            };
            moved.from.contains(&inside)
                && (moved.to.key().is_none() || is_exact())
                && !(moved.from.key().is_none() && moved.to.contains(&inside))
        };
        Some((instance.prefix.clone(), instance.module.moves.iter().find(is_named)?))
    })?;
    let from = format!("{prefix}{}", moved.from);
    let to = format!("{prefix}{}", moved.to);
    let at = at_place(moved.place.as_ref());
    Some(Hop {
        place: place_text(moved.place.as_ref()),
        root_cause: Some(format!(
            "The engine could not move {} to {}, as the `moved` block{at} asks",
            moved.from, moved.to
        )),
        notes: vec![remedies::blocked_move(&from, &to)],
        ..subject.hop()
    })
}
