//! Joins the moves of single objects into blocks for whole modules and resources.
//!
//! The engine refuses a block whose `from` is still declared, and passes over one whose `to` has
//! anything in the state.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, ActionReason, Address};

use super::outline::DeclaredBlocks;
use super::{Move, spare_address};

/// What one end of a `moved` block stands for. An address without a key can be either.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum MoveEnd {
    /// A module call or a resource, with all its instances.
    Whole(Address),
    Instance(Address),
}

impl MoveEnd {
    fn address(&self) -> &Address {
        let (Self::Whole(address) | Self::Instance(address)) = self;
        address
    }
}

/// Returns all that an address lies in, the widest first.
pub(super) fn enclosing_ends(address: &Address) -> impl Iterator<Item = MoveEnd> {
    address
        .enclosing()
        .zip([MoveEnd::Whole, MoveEnd::Instance].into_iter().cycle())
        .map(|(outer, end)| end(outer))
}

/// Returns the blocks that would make this move among others, the widest first.
fn wider(Move { from, to, .. }: &Move) -> Vec<[MoveEnd; 2]> {
    let levels = |address: &Address| Vec::from_iter(address.enclosing().skip(1).step_by(2));
    let mut found = Vec::new();
    for (from, to) in levels(from).into_iter().rev().zip(levels(to).into_iter().rev()) {
        let depths = [&from, &to].map(|side| side.module_path().count());
        if from == to || depths[0] != depths[1] && (from.contains(&to) || to.contains(&from)) {
            break;
        }
        if from.is_module() && (from.key().is_some() || to.key().is_some()) {
            found.push([&from, &to].map(|side| MoveEnd::Instance(side.clone())));
        }
        if from.key() != to.key() {
            break;
        }
        found.push([&from, &to].map(|side| MoveEnd::Whole(side.clone().with_key(None))));
        if from.name() != to.name() {
            break;
        }
    }
    found.reverse();
    found
}

/// Which objects a wide block may take along.
#[derive(Clone, Copy)]
pub(super) enum Sweep {
    OnlyThese,
    /// The block may also move other objects that the plan deletes, as long as those are not the
    /// greater part.
    MostlyThese,
}

pub(super) struct WideMove {
    pub wide: Move,
    pub ends: [MoveEnd; 2],
    /// The position of the first of the moves that this block makes.
    pub first: usize,
}

#[derive(Clone, Copy, Default)]
struct Contents {
    deleted: usize,
    /// Whether some object at this end is not deleted, or is moved already.
    is_in_use: bool,
    has_state: bool,
}

#[derive(Clone)]
pub(super) struct Widener<'a> {
    outline: Rc<DeclaredBlocks<'a>>,
    contents: HashMap<MoveEnd, Contents>,
    /// The module instances that the engine says are not declared.
    undeclared: HashSet<Address>,
}

impl<'a> Widener<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let (mut contents, mut undeclared) = (HashMap::<_, Contents>::new(), HashSet::new());
        for entry in plan.resource_changes.iter().filter(|entry| entry.address.is_managed()) {
            let is_deleted = entry.change.action == Action::Delete;
            for end in enclosing_ends(&entry.address) {
                let contents = contents.entry(end).or_default();
                contents.deleted += usize::from(is_deleted && entry.deposed.is_none());
                contents.is_in_use |= !is_deleted || entry.previous_address.is_some();
                contents.has_state |= entry.change.action != Action::Create;
            }
            if entry.reason == Some(ActionReason::DeleteBecauseNoModule) {
                // A call without keys has its instance whenever its caller exists.
                let modules = Vec::from_iter(entry.address.enclosing().skip(1).step_by(2));
                for module in modules.into_iter().rev().filter(Address::is_module) {
                    let has_key = module.key().is_some();
                    undeclared.insert(module);
                    if has_key {
                        break;
                    }
                }
            }
        }
        let stored = plan.prior_state.resources().map(|resource| &resource.address);
        let stored = stored.chain(plan.resource_drift.iter().map(|entry| &entry.address));
        for end in stored.filter(|address| address.is_managed()).flat_map(enclosing_ends) {
            contents.entry(end).or_default().has_state = true;
        }
        Self { outline: Rc::new(DeclaredBlocks::of(plan)), contents, undeclared }
    }

    /// Returns the widener for the state after these blocks have put their objects at their
    /// targets.
    pub fn having_made(&self, blocks: &[WideMove]) -> Self {
        let mut after = self.clone();
        for end in blocks.iter().flat_map(|block| enclosing_ends(&block.wide.to)) {
            after.contents.entry(end).or_default().has_state = true;
        }
        after
    }

    fn contents(&self, end: &MoveEnd) -> Contents {
        self.contents.get(end).copied().unwrap_or_default()
    }

    fn is_undeclared(&self, end: &MoveEnd) -> bool {
        let is_gone = |end: MoveEnd| match &end {
            MoveEnd::Whole(block) => self.outline.block(block).is_none(),
            MoveEnd::Instance(instance) => {
                !self.outline.may_declare(instance)
                    || instance.key().is_some()
                        && self.undeclared.contains(instance)
                        && !self.contents(&end).is_in_use
            }
        };
        let mut around = Vec::from_iter(enclosing_ends(end.address()));
        around.truncate(around.iter().position(|outer| outer == end).map_or(0, |at| at + 1));
        around.into_iter().any(is_gone)
    }

    fn is_possible(&self, [from, to]: &[MoveEnd; 2]) -> bool {
        !self.contents(to).has_state && self.is_undeclared(from)
    }

    /// Joins moves into wider blocks, in the order of the moves. No block has one object twice.
    pub fn widen(&self, moves: &[Move], sweep: Sweep) -> Vec<WideMove> {
        let mut leaving = HashMap::new();
        let mut entering = HashMap::new();
        let mut making = HashMap::new();
        for exact in moves {
            enclosing_ends(&exact.from).for_each(|end| *leaving.entry(end).or_insert(0) += 1);
            enclosing_ends(&exact.to).for_each(|end| *entering.entry(end).or_insert(0) += 1);
            wider(exact).into_iter().for_each(|ends| *making.entry(ends).or_insert(0_usize) += 1);
        }
        let serves = |ends: &[MoveEnd; 2]| {
            let made = making[ends];
            let contents = self.contents(&ends[0]);
            let needed = match sweep {
                Sweep::OnlyThese => contents.deleted,
                Sweep::MostlyThese => contents.deleted.div_ceil(2),
            };
            [leaving.get(&ends[0]), entering.get(&ends[1])] == [Some(&made); 2]
                && made >= needed
                && !contents.is_in_use
                && self.is_possible(ends)
        };
        let mut blocks = Vec::<WideMove>::new();
        let mut positions = HashMap::new();
        for (first, exact) in moves.iter().enumerate() {
            let alone =
                || [&exact.from, &exact.to].map(|address| MoveEnd::Instance(address.clone()));
            let ends = wider(exact).into_iter().find(serves).unwrap_or_else(alone);
            let position = *positions.entry(ends.clone()).or_insert(blocks.len());
            if position == blocks.len() {
                let wide = Move::new(ends[0].address(), ends[1].address());
                blocks.push(WideMove {
                    wide: Move { is_a_guess: exact.is_a_guess, ..wide },
                    ends,
                    first,
                });
            }
        }
        blocks
    }

    /// Returns the `moved` blocks to write for a wide move. Between two addresses without keys, the
    /// engine moves the whole resource. Where that cannot be, the one instance goes by way of an
    /// address with a key.
    pub fn spelt_out(&self, block: &WideMove) -> Vec<Move> {
        let Move { from, to, .. } = &block.wide;
        let is_read_as_whole = matches!(block.ends[0], MoveEnd::Instance(_))
            && from.key().is_none()
            && to.key().is_none();
        if is_read_as_whole
            && !self.is_possible(&[from, to].map(|address| MoveEnd::Whole(address.clone())))
        {
            return vec![
                Move::new(from, &spare_address(from)),
                Move::new(&spare_address(from), to),
            ];
        }
        vec![block.wide.clone()]
    }
}
