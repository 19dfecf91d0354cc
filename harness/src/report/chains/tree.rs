//! The chains of one entry as a tree that has each hop once.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use tfprobe_results::Hop;

use super::entries::{ChangeId, Entries, Entry, HopId};
use super::labels::{label, without_keys};
use super::wording::argument_of;

/// One line of the tree: a hop, or the like hops of several instances of one block.
#[derive(Default)]
pub(super) struct Node<'a> {
    pub parent: Option<usize>,
    /// There is at least one. Either all are uncertain or none is.
    pub hops: Vec<&'a Hop>,
    pub victims: BTreeSet<ChangeId>,
    /// The nodes at which its chains go on, which stand below another parent.
    pub joins: BTreeSet<usize>,
    /// An earlier entry has this node and everything below it.
    pub is_repeat: bool,
}

impl<'a> Node<'a> {
    pub fn hop(&self) -> &'a Hop {
        self.hops[0]
    }

    pub fn label(&self) -> String {
        label(self.hops.iter().map(|hop| hop.address.as_str()))
    }
}

/// A parent comes before its children. `earlier` has the hops of the entries before this one, and
/// gains those of this one.
pub(super) fn tree<'a>(
    entries: &Entries<'a>,
    entry: &Entry,
    groups_instances: bool,
    earlier: &mut HashSet<HopId>,
) -> Vec<Node<'a>> {
    let (mut nodes, mut placed, mut groups) = (Vec::<Node>::new(), HashMap::new(), HashMap::new());
    let mut queue = VecDeque::from_iter(entry.first_links.iter().map(|link| (*link, None)));
    while let Some((link, parent)) = queue.pop_front() {
        let link = &entries.links[link];
        let hop = entries.hops[link.hop];
        let at = *placed.entry(link.hop).or_insert_with(|| {
            let mut at = nodes.len();
            if groups_instances {
                let argument = hop.action.and(hop.attribute.as_deref()).map(argument_of);
                let kind = (hop.action, hop.effect, hop.cause, hop.uncertain);
                at = *groups
                    .entry((parent, without_keys(&hop.address), argument, kind))
                    .or_insert(at);
            }
            if at == nodes.len() {
                nodes.push(Node { parent, is_repeat: true, ..Node::default() });
            }
            nodes[at].hops.push(hop);
            nodes[at].is_repeat &= !earlier.insert(link.hop);
            at
        });
        nodes[at].victims.extend(&link.ends);
        if let Some(parent) = parent.filter(|_| nodes[at].parent != parent) {
            nodes[parent].joins.insert(at);
        }
        queue.extend(link.next.iter().map(|next| (*next, Some(at))));
    }
    settle_repeats(&mut nodes);
    nodes
}

/// A node is no repeat if something new lies below it, or if to point at it would save no line.
fn settle_repeats(nodes: &mut [Node]) {
    let mut repeats_below = HashMap::<_, usize>::new();
    for at in (0..nodes.len()).rev() {
        let parent = nodes[at].parent;
        if nodes[at].is_repeat {
            let size = 1 + repeats_below.get(&Some(at)).unwrap_or(&0);
            *repeats_below.entry(parent).or_default() += size;
        } else if let Some(parent) = parent {
            nodes[parent].is_repeat = false;
        }
    }
    for at in 0..nodes.len() {
        let parent = nodes[at].parent;
        let is_topmost = parent.is_none_or(|parent| !nodes[parent].is_repeat);
        if is_topmost && repeats_below.get(&parent) == Some(&1) {
            nodes[at].is_repeat = false;
        }
    }
}
