//! The graph of what causes what, and the shortest chains through it.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use crate::chain::{Chain, Effect, Explained, Hop, Note};

pub type NodeId = usize;

pub enum Link {
    Join,
    /// A hop of a chain. A hop with a `cause` is a root.
    Hop(Box<Hop>),
    /// The attribute that the next hop reads. Like the variants below, this only adds to the next
    /// hop.
    Reads(String),
    Note(Note),
    /// The value is hidden in a larger unknown one.
    Widened(Note),
    Doubt(String),
}

#[derive(Default)]
pub struct Graph {
    steps: Vec<Link>,
    /// The nodes that each node leads to.
    onward: Vec<Vec<NodeId>>,
}

/// A chain so far, and what is waiting for its next hop.
#[derive(Clone, Default)]
struct Walk {
    chain: Chain,
    reads: Option<String>,
    notes: Vec<Note>,
    is_uncertain: bool,
    /// Whether a known change to an argument is being followed, which by itself makes nothing
    /// unknown.
    is_known: bool,
}

fn argument_of(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

impl Walk {
    fn take(mut self, step: &Link, redactor: &dyn Redact) -> Self {
        match step {
            Link::Join => {}

            Link::Reads(attribute) => {
                let changed =
                    self.chain.backwards().next().filter(|hop| hop.effect == Some(Effect::Changed));
                self.is_known = changed.is_some_and(|hop| {
                    hop.attribute.as_deref().map(argument_of) == Some(argument_of(attribute))
                });
                self.reads = Some(attribute.clone());
            }
            Link::Widened(_) if self.is_known => {
                let why = "another cause makes this unknown, and the edit counts only if that part is used";
                return self.take(&Link::Doubt(why.to_owned()), redactor);
            }
            Link::Widened(note) => return self.take(&Link::Note(note.clone()), redactor),
            Link::Note(note) if self.notes.contains(note) => {}
            Link::Note(note) => self.notes.push(note.clone()),
            Link::Doubt(why) => {
                return Self { is_uncertain: true, ..self.take(&Link::Note(why.into()), redactor) };
            }
            Link::Hop(hop) => {
                let mut hop = Hop::clone(hop);
                hop.reads = self.reads;
                hop.notes.splice(..0, self.notes);
                hop.uncertain |= self.is_uncertain;

                redactor.hop(&mut hop);
                let is_known = self.is_known && hop.action.is_none();
                let chain = self.chain.then(hop);
                return Self { chain, is_known, ..Self::default() };
            }
        }
        self
    }
}

impl Graph {
    pub fn add(&mut self, step: Link, after: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.steps.push(step);
        self.onward.push(Vec::new());
        self.connect(after, self.steps.len() - 1);
        self.steps.len() - 1
    }

    pub fn hop(&mut self, hop: Hop, after: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.add(Link::Hop(Box::new(hop)), after)
    }

    pub fn doubt(&mut self, node: NodeId, why: &str) {
        if let Link::Hop(hop) = &mut self.steps[node] {
            hop.uncertain = true;
            hop.notes.push(why.into());
        }
    }

    pub fn connect(&mut self, causes: impl IntoIterator<Item = NodeId>, effect: NodeId) {
        causes.into_iter().for_each(|cause| self.onward[cause].push(effect));
    }

    pub fn hops(&self) -> impl Iterator<Item = (NodeId, &Hop)> {
        self.steps.iter().enumerate().filter_map(|(node, step)| match step {
            Link::Hop(hop) => Some((node, &**hop)),
            _ => None,
        })
    }

    pub fn hop_mut(&mut self, node: NodeId) -> Option<&mut Hop> {
        match &mut self.steps[node] {
            Link::Hop(hop) => Some(hop),
            _ => None,
        }
    }

    /// Adds a root that leads to all that `node` leads to.
    pub fn beside(&mut self, node: NodeId, root: Hop) {
        let added = self.hop(root, []);
        self.onward[added] = self.onward[node].clone();
    }

    /// Joins the parts of one argument that have the same effects. The first part stands for them
    /// all, and gets all their edits.
    pub fn gather_edits(&mut self) {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (node, hop) in self.hops().filter(|(_, hop)| !hop.edits.is_empty()) {
            let argument = hop.attribute.as_deref().map(argument_of);
            let key = (&hop.address, hop.cause, argument, hop.uncertain, &self.onward[node]);
            alike.entry(key).or_default().push(node);
        }
        for nodes in Vec::from_iter(alike.into_values().filter(|nodes| nodes.len() > 1)) {
            let mut edits = Vec::new();
            for node in &nodes {
                edits.extend(self.hop_mut(*node).into_iter().flat_map(|hop| hop.edits.drain(..)));
            }
            nodes[1..].iter().for_each(|node| self.steps[*node] = Link::Join);
            let mut seen = HashSet::new();
            edits.retain(|edit| seen.insert(edit.clone()));
            self.hop_mut(nodes[0]).into_iter().for_each(|first| first.edits.append(&mut edits));
        }
    }

    /// Returns the nodes of each root cause. Changes within one argument of one object are one
    /// cause, and so are changes that come from the same edits.
    fn roots(&self) -> impl Iterator<Item = Vec<NodeId>> {
        let mut roots = BTreeMap::<_, Vec<_>>::new();
        for (node, step) in self.steps.iter().enumerate() {
            if let Link::Hop(hop) = step
                && let Some(cause) = hop.cause
            {
                let argument = hop.attribute.as_deref().map(argument_of);
                let is_own = hop.edits.is_empty() || hop.uncertain || !hop.origins.is_empty();
                let own = is_own.then_some((&hop.address, cause, argument));
                roots.entry((own, &hop.edits)).or_default().push(node);
            }
        }
        roots.into_values()
    }

    /// Returns, for each of `ends`, the shortest chain from each root cause that reaches it.
    pub fn chains(&self, ends: &[NodeId], redactor: &dyn Redact) -> Vec<Vec<Chain>> {
        let positions: HashMap<_, usize> = ends.iter().zip(0..).collect();
        let mut chains = vec![Vec::new(); ends.len()];
        let mut last_reached_from = vec![usize::MAX; self.steps.len()];
        for (root, nodes) in self.roots().enumerate() {
            let mut queue: VecDeque<_> =
                nodes.into_iter().map(|node| (node, Walk::default())).collect();
            while let Some((node, walk)) = queue.pop_front() {
                if std::mem::replace(&mut last_reached_from[node], root) == root {
                    continue;
                }
                let walk = walk.take(&self.steps[node], redactor);
                if let Some(position) = positions.get(&node) {
                    chains[*position].push(walk.chain.clone());
                }
                // Only hops count towards the length, so the other steps are taken first.
                for next in
                    self.onward[node].iter().filter(|onward| last_reached_from[**onward] != root)
                {
                    match self.steps[*next] {
                        Link::Hop(_) => queue.push_back((*next, walk.clone())),
                        _ => queue.push_front((*next, walk.clone())),
                    }
                }
            }
        }
        chains
    }
}

/// Takes secrets out of an explanation. Each hop is given once, however many chains share it.
pub trait Redact {
    fn hop(&self, hop: &mut Hop);

    fn explained(&self, explained: &mut Explained);

    /// Takes the secrets out of the keys of the addresses in a sentence.
    fn keys_in(&self, text: &mut String);
}
