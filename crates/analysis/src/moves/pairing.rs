//! Pairs deleted with created objects by their values, and by their addresses where those are alike.
//!
//! Candidates are looked up by their rarest value, so the cost grows about as the number of objects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use tfprobe_model::plan::ResourceChange;
use tfprobe_model::{Address, Key, Value};

use super::Move;
use super::leaves::{Leaves, Path};

/// A created object that equals no deleted one is compared with at most this many of them.
const MAX_CANDIDATES: usize = 32;

pub(super) struct Pair<'a> {
    pub old: &'a ResourceChange,
    pub new: &'a ResourceChange,
    /// Whether another object would do just as well.
    pub has_rival: bool,
}

impl Pair<'_> {
    pub fn as_move(&self) -> Move {
        Move { is_a_guess: self.has_rival, ..Move::new(&self.old.address, &self.new.address) }
    }
}

/// The created objects that have just the same values, and the deleted ones that have them too.
struct Class {
    known_values: usize,
    old: Vec<usize>,
    new: Vec<usize>,
}

/// What tells objects with the same values apart. `None` is for a part that does not count.
#[derive(Default, PartialEq, Eq, Hash)]
struct Signature {
    name: Option<String>,
    module: Option<Address>,
    keys: Option<Vec<Key>>,
}

#[derive(Clone, Copy)]
enum Clue {
    /// No other object has these values.
    ValuesAlone,
    /// The object has the same name and key in the module instance to which its neighbours went.
    Neighbours,
    /// Other resources were moved from the same old keys to the same new keys.
    NewKeys {
        and_name: bool,
    },
    SameKeys {
        and_name: bool,
    },
    SameName,
}

/// The clues, the strongest first. What is left at the end is told by elimination.
const CLUES: [Clue; 7] = [
    Clue::Neighbours,
    Clue::NewKeys { and_name: true },
    Clue::SameKeys { and_name: true },
    Clue::SameName,
    Clue::NewKeys { and_name: false },
    Clue::SameKeys { and_name: false },
    Clue::ValuesAlone,
];

fn module_of(address: &Address) -> Option<Address> {
    address.enclosing().filter(Address::is_module).last()
}

fn keys_of(address: &Address) -> Vec<Key> {
    address.keys().cloned().collect()
}

/// Where the objects went that their values alone identify. `None` is for several places.
#[derive(Default)]
struct Precedents {
    modules: HashMap<Option<Address>, Option<Option<Address>>>,
    keys: HashMap<Vec<Key>, Option<Vec<Key>>>,
}

impl Precedents {
    fn note(&mut self, from: &Address, to: &Address) {
        fn note<T: Eq + Hash + Clone>(places: &mut HashMap<T, Option<T>>, from: T, to: T) {
            places.entry(from).or_insert(Some(to.clone())).take_if(|known| *known != to);
        }
        note(&mut self.modules, module_of(from), module_of(to));
        note(&mut self.keys, keys_of(from), keys_of(to));
    }

    fn signature(&self, clue: Clue, address: &Address, is_old: bool) -> Option<Signature> {
        let name = |counts: bool| counts.then(|| address.name().to_owned());
        let module = || module_of(address);
        let keys = || keys_of(address);
        Some(match clue {
            Clue::ValuesAlone => Signature::default(),
            Clue::Neighbours => Signature {
                name: name(true),
                module: if is_old { self.modules.get(&module())?.clone()? } else { module() },
                keys: Some(Vec::from_iter(address.key().cloned())),
            },
            Clue::NewKeys { and_name } if is_old => {
                let keys = Some(self.keys.get(&keys())?.clone()?);
                Signature { name: name(and_name), module: None, keys }
            }
            Clue::NewKeys { and_name } | Clue::SameKeys { and_name } => {
                let keys = Some(keys()).filter(|keys| and_name || !keys.is_empty())?;
                Signature { name: name(and_name), module: None, keys: Some(keys) }
            }
            Clue::SameName => Signature { name: name(true), ..Signature::default() },
        })
    }
}

/// The deleted objects that have each value, by type.
#[derive(Default)]
struct Index<'a> {
    by_type: HashMap<&'a str, Vec<usize>>,
    by_value: HashMap<(&'a str, &'a Path, &'a String), Vec<usize>>,
}

impl<'a> Index<'a> {
    fn of(objects: impl Iterator<Item = (usize, &'a Address, &'a Leaves)>) -> Self {
        let mut index = Self::default();
        for (id, address, leaves) in objects {
            let kind = address.type_name();
            index.by_type.entry(kind).or_default().push(id);
            for (path, text) in &leaves.known {
                index.by_value.entry((kind, path, text)).or_default().push(id);
            }
        }
        index
    }

    /// Returns the objects that have each of these values, and all objects of the type. The
    /// shortest list comes first.
    fn sharing(&self, kind: &'a str, leaves: &'a Leaves) -> Vec<&[usize]> {
        let lists = leaves.known.iter().map(|(path, text)| self.by_value.get(&(kind, path, text)));
        let lists = lists.chain([self.by_type.get(kind)]);
        let mut lists = Vec::from_iter(lists.map(|list| list.map_or(&[][..], Vec::as_slice)));
        lists.sort_by_key(|list| list.len());
        lists
    }
}

struct Pairing<'a, 'b> {
    old: &'b [&'a ResourceChange],
    new: &'b [&'a ResourceChange],
    is_old_free: Vec<bool>,
    is_new_free: Vec<bool>,
    precedents: Precedents,
    pairs: Vec<Pair<'a>>,
}

impl Pairing<'_, '_> {
    fn join(&mut self, old: usize, new: usize, has_rival: bool) {
        if self.is_old_free[old] && self.is_new_free[new] {
            (self.is_old_free[old], self.is_new_free[new]) = (false, false);
            self.pairs.push(Pair { old: self.old[old], new: self.new[new], has_rival });
        }
    }

    fn free(&self, class: &Class) -> [Vec<usize>; 2] {
        [(&class.old, &self.is_old_free), (&class.new, &self.is_new_free)]
            .map(|(ids, is_free)| ids.iter().copied().filter(|id| is_free[*id]).collect())
    }

    /// Joins the objects that are alone with their values and their signature. One that a class
    /// with as many known values could take as well has to wait.
    fn join_by(&mut self, clue: Clue, classes: &[Class]) {
        let mut claims = vec![0_usize; self.old.len()];
        for level in classes.chunk_by(|a, b| a.known_values == b.known_values) {
            let mut alone = Vec::new();
            for class in level {
                let mut buckets = HashMap::<_, [Vec<usize>; 2]>::new();
                for (side, ids) in self.free(class).into_iter().enumerate() {
                    for id in ids {
                        let address = &[self.old, self.new][side][id].address;
                        if let Some(signature) = self.precedents.signature(clue, address, side == 0)
                        {
                            buckets.entry(signature).or_default()[side].push(id);
                        }
                    }
                }
                for [old, new] in buckets.values().filter(|[_, new]| !new.is_empty()) {
                    old.iter().for_each(|old| claims[*old] += 1);
                    if let ([old], [new]) = (&old[..], &new[..]) {
                        alone.push((*old, *new));
                    }
                }
            }
            alone.retain(|(old, _)| claims[*old] == 1);
            alone.into_iter().for_each(|(old, new)| self.join(old, new, false));
        }
    }

    /// Joins what is left where at least half of the values agree, the most alike first.
    fn join_similar(&mut self, old_leaves: &[Leaves], new_leaves: &[Leaves]) {
        let all_old = self.old;
        let all_new = self.new;
        let free = Vec::from_iter((0..all_old.len()).filter(|id| self.is_old_free[*id]));
        let index = Index::of(free.iter().map(|id| (*id, &all_old[*id].address, &old_leaves[*id])));
        let place = |address: &Address| (address.type_name().to_owned(), keys_of(address));
        let mut by_keys = HashMap::<_, Vec<_>>::new();
        free.iter()
            .for_each(|id| by_keys.entry(place(&all_old[*id].address)).or_default().push(*id));

        let mut ranked = BTreeSet::new();
        for new in (0..all_new.len()).filter(|id| self.is_new_free[*id]) {
            let to = &all_new[new].address;
            let mut lists = index.sharing(to.type_name(), &new_leaves[new]);
            lists.extend(by_keys.get(&place(to)).map(Vec::as_slice));
            lists.sort_by_key(|list| list.len());
            let mut seen = BTreeSet::new();
            let candidates = lists.into_iter().flatten().filter(|old| seen.insert(**old));
            for old in candidates.take(MAX_CANDIDATES) {
                let from = &all_old[*old].address;
                let (same, other) =
                    likeness(&all_old[*old].change.before, &all_new[new].change.after);
                let follows = self.precedents.keys.get(&keys_of(from)) == Some(&Some(keys_of(to)));
                let place = (from.name() != to.name(), !follows, !from.keys().eq(to.keys()));
                ranked.extend((other <= same).then_some((
                    (other, Reverse(same), place),
                    *old,
                    new,
                )));
            }
        }
        let mut rivals = BTreeMap::<_, usize>::new();
        for (rank, old, new) in &ranked {
            [Ok(old), Err(new)]
                .into_iter()
                .for_each(|claim| *rivals.entry((rank, claim)).or_default() += 1);
        }
        for (rank, old, new) in &ranked {
            self.join(*old, *new, rivals[&(rank, Ok(old))] > 1 || rivals[&(rank, Err(new))] > 1);
        }
    }
}

/// Returns how many of the values planned for `new` are those of `old`, and how many are not.
fn likeness(old: &Value, new: &Value) -> (usize, usize) {
    if new.depth() > 0 {
        let parts = new
            .children()
            .map(|(step, part)| likeness(old.child(&step).unwrap_or(Value::MISSING), part));
        return parts.fold((0, 0), |(a, b), (c, d)| (a + c, b + d));
    }
    match new {
        _ if new.is_null() || new.is_unknown() => (0, 0),
        _ if old.has_same_content(new) => (1, 0),
        _ => (0, 1),
    }
}

/// Pairs deleted with created objects, in the order of the old addresses. No object is in two
/// pairs.
pub(super) fn pair<'a>(old: &[&'a ResourceChange], new: &[&'a ResourceChange]) -> Vec<Pair<'a>> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let old_leaves = Vec::from_iter(old.iter().map(|entry| Leaves::of(&entry.change.before)));
    let new_leaves = Vec::from_iter(new.iter().map(|entry| Leaves::of(&entry.change.after)));
    let index = Index::of((0..old.len()).map(|id| (id, &old[id].address, &old_leaves[id])));
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (id, leaves) in new_leaves.iter().enumerate() {
        alike.entry((new[id].address.type_name(), leaves)).or_default().push(id);
    }
    let class = |((kind, leaves), new): ((&'a str, _), Vec<usize>)| {
        let leaves: &Leaves = leaves;
        let agrees = |old: &usize| leaves.differences(&old_leaves[*old]).next().is_none();
        let old = index.sharing(kind, leaves)[0].iter().copied().filter(agrees).collect();
        Class { known_values: leaves.known.len(), old, new }
    };
    let mut classes = Vec::from_iter(alike.into_iter().map(class));
    classes.sort_by_key(|class| (Reverse(class.known_values), class.new[0]));

    let is_old_free = vec![true; old.len()];
    let is_new_free = vec![true; new.len()];
    let (precedents, pairs) = Default::default();
    let mut pairing = Pairing { old, new, is_old_free, is_new_free, precedents, pairs };
    pairing.join_by(Clue::ValuesAlone, &classes);
    for pair in &pairing.pairs {
        pairing.precedents.note(&pair.old.address, &pair.new.address);
    }
    CLUES.into_iter().for_each(|clue| pairing.join_by(clue, &classes));
    for class in &classes {
        let [old, new] = pairing.free(class);
        old.into_iter().zip(new).for_each(|(old, new)| pairing.join(old, new, true));
    }
    pairing.join_similar(&old_leaves, &new_leaves);
    pairing.pairs.sort_by_key(|pair| &pair.old.address);
    pairing.pairs
}
