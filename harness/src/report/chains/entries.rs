//! Sorts chains by root cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use tfprobe_results::{Cause, Explained, Hop};

use super::labels::without_keys;
use super::wording::{own_cause, shared_cause};
use super::{Layout, is_in_fetched_folder};

/// A position in [`Entries::hops`]. Equal hops have the same one.
pub(super) type HopId = usize;
/// A position in [`Entries::changes`].
pub(super) type ChangeId = usize;

/// One hop of all the chains that begin alike up to it.
pub(super) struct Link {
    pub hop: HopId,
    pub next: Vec<usize>,
    /// The changes that have a chain which ends here.
    pub ends: Vec<ChangeId>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RootCause<'a> {
    /// An edit's place, and its text without the keys of the module instance that it was met in.
    Edit(&'a str, String),
    Shared(String),
    /// A cause of the object's own, which instances of this block share.
    Own(String, Option<Cause>),
}

pub struct Heading {
    pub text: String,
    pub is_uncertain: bool,
    is_vendored: bool,
}

/// A root cause and all that it leads to.
pub struct Entry {
    /// Several edits share an entry if they lead to just the same chains.
    pub headings: Vec<Heading>,
    /// What the chains end at, and whether each chain to it has an uncertain hop.
    pub victims: BTreeMap<ChangeId, bool>,
    pub(super) first_links: Vec<usize>,
}

pub struct Entries<'a> {
    pub changes: &'a [Explained],
    /// The user's own lines come first, and then the causes with the most victims.
    pub all: Vec<Entry>,
    pub(super) hops: Vec<&'a Hop>,
    pub(super) links: Vec<Link>,
}

impl<'a> Entries<'a> {
    pub fn of(changes: &'a [Explained], layout: Layout) -> Self {
        let mut entries = Self { changes, all: Vec::new(), hops: Vec::new(), links: Vec::new() };
        let first_links = entries.link_chains();
        let mut by_links = BTreeMap::<_, Vec<_>>::new();
        for (heading, links) in entries.root_causes(&first_links, layout) {
            by_links.entry(links).or_default().push(heading);
        }
        for (first_links, mut headings) in by_links {
            headings.sort_by_key(|it| it.is_vendored);
            let victims = entries.victims(&first_links);
            entries.all.push(Entry { headings, victims, first_links });
        }
        entries.all.sort_by_cached_key(|entry| {
            let heading = &entry.headings[0];
            (heading.is_vendored, Reverse(entry.victims.len()), heading.text.clone())
        });
        entries
    }

    pub fn root_cause_count(&self) -> usize {
        self.all.iter().map(|entry| entry.headings.len()).sum()
    }

    pub fn uncertain_hop_count(&self) -> usize {
        self.hops.iter().filter(|hop| hop.uncertain).count()
    }

    /// Returns the links at which chains start.
    fn link_chains(&mut self) -> Vec<usize> {
        let (mut by_pointer, mut ids, mut first_links) = (HashMap::new(), HashMap::new(), vec![]);
        for (id, change) in self.changes.iter().enumerate() {
            for chain in &change.chains {
                // Chains share their beginnings in memory, so only the end of each is new.
                let mut last = None::<usize>;
                let is_new = |hop: &&Hop| {
                    last = by_pointer.get(&std::ptr::from_ref(*hop)).copied();
                    last.is_none()
                };
                let new = Vec::from_iter(chain.backwards().take_while(is_new));
                for hop in new.into_iter().rev() {
                    let hop_id = *ids.entry(hop).or_insert_with(|| {
                        self.hops.push(hop);
                        self.hops.len() - 1
                    });
                    let link = self.links.len();
                    self.links.push(Link { hop: hop_id, next: Vec::new(), ends: Vec::new() });
                    last.map_or(&mut first_links, |last| &mut self.links[last].next).push(link);
                    by_pointer.insert(std::ptr::from_ref(hop), link);
                    last = Some(link);
                }
                last.into_iter().for_each(|last| self.links[last].ends.push(id));
            }
        }
        first_links
    }

    /// Each root cause, with the links at which its chains start.
    fn root_causes(&self, first_links: &[usize], layout: Layout) -> Vec<(Heading, Vec<usize>)> {
        let mut causes = BTreeMap::<_, (Option<Heading>, Vec<_>)>::new();
        for link in first_links {
            let root = self.hops[self.links[*link].hop];
            for edit in &root.edits {
                let (text, is_vendored) = (edit.to_string(), is_in_fetched_folder(&edit.place));
                let key = RootCause::Edit(&edit.place, without_keys(&text));
                let (heading, links) = causes.entry(key).or_default();
                let heading =
                    heading.get_or_insert(Heading { text, is_uncertain: true, is_vendored });
                heading.is_uncertain &= edit.uncertain;
                links.push(*link);
            }
            if root.edits.is_empty() {
                let own = || RootCause::Own(without_keys(&root.address), root.cause);
                let key = shared_cause(root).map_or_else(own, RootCause::Shared);
                causes.entry(key).or_default().1.push(*link);
            }
        }
        let headed = |(cause, (heading, mut links)): (RootCause, (Option<Heading>, Vec<usize>))| {
            links.dedup();
            let roots = Vec::from_iter(links.iter().map(|link| self.hops[self.links[*link].hop]));
            let is_own = |root: &&Hop| {
                !layout.is_vendored(root) || root.origins.iter().any(|it| !is_in_fetched_folder(it))
            };
            let heading = heading.unwrap_or_else(|| Heading {
                text: if let RootCause::Shared(text) = cause { text } else { own_cause(&roots) },
                is_uncertain: false,
                is_vendored: !roots.iter().any(is_own),
            });
            (heading, links)
        };
        causes.into_iter().map(headed).collect()
    }

    fn victims(&self, first_links: &[usize]) -> BTreeMap<ChangeId, bool> {
        let mut victims = BTreeMap::new();
        let mut pending = Vec::from_iter(first_links.iter().map(|link| (*link, false)));
        while let Some((link, was_uncertain)) = pending.pop() {
            let Link { hop, next, ends } = &self.links[link];
            let is_uncertain = was_uncertain || self.hops[*hop].uncertain;
            ends.iter().for_each(|end| *victims.entry(*end).or_insert(true) &= is_uncertain);
            pending.extend(next.iter().map(|next| (*next, is_uncertain)));
        }
        victims
    }
}
