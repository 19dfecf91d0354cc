//! Chooses the nodes of a tree that get a line, and accounts for the others.

use std::collections::{BTreeMap, BTreeSet};

use super::Layout;
use super::entries::ChangeId;
use super::tree::Node;

/// A tree that takes no more rows than this is shown whole, less the hops in fetched modules.
const MAX_WHOLE_ROWS: usize = 22;
/// A larger one is cut to this many, which leaves room on a screen for the list of the rest.
const CUT_ROWS: usize = 13;

/// Which nodes get a line. `rows` says how many a node takes after those that it was asked about.
pub(super) fn choose(
    nodes: &[Node],
    layout: Layout,
    mut rows: impl FnMut(&Node) -> usize,
) -> Vec<bool> {
    if layout.is_full {
        return nodes.iter().map(|node| !node.is_repeat).collect();
    }
    let is_victim = |node: &Node| !node.victims.is_empty() && !node.is_repeat;
    let first_victim = nodes.iter().position(is_victim);
    let rank = |(at, node): (usize, &Node)| {
        let is_an_end = node.parent.is_none() || is_victim(node);
        let has_remedy = node.hop().notes.iter().any(|note| note.remedy.is_some());
        let rank = match layout.is_vendored(node.hop()) {
            _ if node.is_repeat => return None,
            _ if Some(at) == first_victim => 0,
            false if is_an_end || has_remedy => 1,
            false => 2,
            true if is_an_end => 3,
            true => return None,
        };
        Some((rank, at))
    };
    let mut root_of = Vec::<usize>::new();
    for (at, node) in nodes.iter().enumerate() {
        root_of.push(node.parent.map_or(at, |parent| root_of[parent]));
    }
    let (mut is_shown, mut beyond_cut, mut used) = (vec![false; nodes.len()], Vec::new(), 0);
    for (position, (_, at)) in
        BTreeSet::from_iter(nodes.iter().enumerate().filter_map(rank)).into_iter().enumerate()
    {
        // A node is never shown without the root that its chain starts at.
        let added = [root_of[at], at].into_iter();
        let added = Vec::from_iter(added.filter(|at| !std::mem::replace(&mut is_shown[*at], true)));
        used += added.iter().map(|at| rows(&nodes[*at])).sum::<usize>();
        if position == 0 {
            continue;
        }
        if used > CUT_ROWS {
            beyond_cut.extend(added);
        }
        if used > MAX_WHOLE_ROWS {
            beyond_cut.into_iter().for_each(|at| is_shown[at] = false);
            break;
        }
    }
    is_shown
}

/// What lies between a node and the nearest one above it that has a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    /// The nearest node above this one that is shown.
    pub above: Option<usize>,
    pub hops: usize,
    pub is_uncertain: bool,
}

/// What stands below a line, or below the heading.
#[derive(Default)]
pub(super) struct Below {
    pub children: Vec<usize>,
    /// The victims of the subtrees that an earlier entry has.
    pub repeated: BTreeSet<ChangeId>,
    pub repeats_uncertain_hop: bool,
    pub joins: BTreeSet<usize>,
}

/// A tree, less the nodes that get no line.
pub(super) struct Folded {
    pub gaps: Vec<Gap>,
    pub below: BTreeMap<Option<usize>, Below>,
    /// How many lines each node has below it, its own included.
    pub sizes: Vec<usize>,
    /// The victims that no line of the tree names.
    pub unnamed: BTreeSet<ChangeId>,
    /// The uncertain hops whose mark no line of the tree has taken over.
    pub unmarked: usize,
}

impl Folded {
    pub fn of(nodes: &[Node], is_shown: &[bool]) -> Self {
        let (mut gaps, mut below) = (Vec::<Gap>::new(), BTreeMap::<_, Below>::new());
        let (mut named, mut unnamed) = (BTreeSet::new(), BTreeSet::new());
        for (at, node) in nodes.iter().enumerate() {
            let gap = match node.parent {
                Some(parent) if !is_shown[parent] => Gap {
                    above: gaps[parent].above,
                    hops: gaps[parent].hops + 1,
                    is_uncertain: gaps[parent].is_uncertain || nodes[parent].hop().uncertain,
                },
                above => Gap { above, ..Gap::default() },
            };
            gaps.push(gap);
            let is_named = is_shown[at] || node.is_repeat;
            if is_named { &mut named } else { &mut unnamed }.extend(&node.victims);
            let siblings = below.entry(gap.above).or_default();
            if is_shown[at] {
                siblings.children.push(at);
            } else if node.is_repeat {
                siblings.repeated.extend(&node.victims);
                siblings.repeats_uncertain_hop |= gap.is_uncertain || node.hop().uncertain;
            }
            let line = if is_shown[at] { Some(at) } else { gap.above };
            below.entry(line).or_default().joins.extend(&node.joins);
        }

        let (mut sizes, mut is_marked) = (vec![0; nodes.len()], is_shown.to_vec());
        for (at, node) in nodes.iter().enumerate().rev() {
            sizes[at] += usize::from(is_shown[at]);
            is_marked[at] |= node.is_repeat && !node.victims.is_empty();
            if let Some(parent) = node.parent {
                sizes[parent] += sizes[at];
                is_marked[parent] |= is_marked[at];
            }
        }
        let unmarked = nodes
            .iter()
            .zip(is_marked)
            .filter(|(node, is_marked)| !is_marked && node.hop().uncertain);
        let unmarked = unmarked.map(|(node, _)| node.hops.len()).sum();
        Self { gaps, below, sizes, unnamed: &unnamed - &named, unmarked }
    }
}
