//! Finds the first hops that have one root cause between them, and says what it is.
//!
//! A hop has several candidates, of which the plan does not say which changed. If all of one hop's
//! candidates are among another's, then whichever changed there reaches the other too, and the two
//! are one cause. Hops that merely have a candidate in common stay apart.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::chain::{Cause, Hop};
use crate::graph::{Graph, NodeId};
use crate::provenance::{Candidate, CandidateKind, without_keys};

const MAX_ORIGINS: usize = 20;
/// How many names a sentence has, and how many lines for one name.
const MAX_NAMED: usize = 3;

type Set = BTreeSet<Rc<Candidate>>;

/// A first hop, and its candidates.
struct Suspected {
    node: NodeId,
    candidates: Set,
    certain: Option<String>,
}

/// Returns the candidates that the user is most likely to have changed. The others are inside
/// modules.
fn likeliest(candidates: &Set) -> Set {
    let own = candidates.iter().filter(|candidate| candidate.kind <= CandidateKind::Optional);
    Some(own.cloned().collect::<Set>()).filter(|own| !own.is_empty()).unwrap_or(candidates.clone())
}

/// Returns a list such as `one of var.a (main.tf:1), local.b (main.tf:4, 6) or 2 more`, and whether
/// the list has only one name.
fn listed(candidates: &Set) -> (String, bool) {
    let mut names = Vec::<(&Candidate, Vec<usize>)>::new();
    let file = |candidate: &Candidate| candidate.place.as_ref().map(|place| place.file.clone());
    for candidate in candidates {
        let line = candidate.place.as_ref().map(|place| place.line);
        match names.last_mut() {
            Some((first, lines))
                if first.name == candidate.name && file(first) == file(candidate) =>
            {
                lines.extend(line);
            }
            _ => names.push((candidate, Vec::new())),
        }
    }
    let text = |(first, lines): &(&Candidate, Vec<usize>)| match (&first.place, &lines[..]) {
        (Some(place), [.., last]) if lines.len() >= MAX_NAMED => {
            format!("{} ({place} to {last})", first.name)
        }
        (Some(place), [_, ..]) => {
            let lines = String::from_iter(lines.iter().map(|line| format!(", {line}")));
            format!("{} ({place}{lines})", first.name)
        }
        _ => first.to_string(),
    };
    let shown = if names.len() == MAX_NAMED + 1 { names.len() } else { MAX_NAMED };
    let mut texts = Vec::from_iter(names.iter().take(shown).map(text));
    texts.extend((names.len() > shown).then(|| format!("{} more", names.len() - shown)));
    let last = texts.pop().unwrap_or_default();
    if texts.is_empty() {
        (last, true)
    } else {
        (format!("one of {} or {last}", texts.join(", ")), false)
    }
}

/// Returns the root cause that a hop without candidates shares with the other instances of its
/// block.
fn own_edit(hop: &Hop) -> Option<String> {
    let block = Some(without_keys(&hop.address)).filter(|block| *block != hop.address)?;
    match hop.cause? {
        Cause::NewKey | Cause::RemovedKey | Cause::ShiftedKey => {
            Some(format!("{block} has other keys than before"))
        }
        Cause::ChangedArgument => Some(format!("{block} has a changed argument")),
        Cause::Enabled => Some(format!("{block} is switched on")),
        Cause::Disabled => Some(format!("{block} is switched off")),
        _ => None,
    }
}

/// The first hops whose root cause is still to be named.
#[derive(Default)]
pub(super) struct SharedCauses(Vec<Suspected>);

impl SharedCauses {
    /// Makes `hop` a root cause that one of `candidates` may be behind.
    pub fn add(
        &mut self,
        graph: &mut Graph,
        mut hop: Hop,
        cause: Cause,
        candidates: Vec<Rc<Candidate>>,
        certain: Option<String>,
    ) -> NodeId {
        let candidates = Set::from_iter(candidates);
        hop.origins = candidates.iter().take(MAX_ORIGINS).map(ToString::to_string).collect();
        hop.origins.dedup();
        hop.cause = Some(cause);
        let is_open = hop.root_cause.is_none() && cause != Cause::ChangedRead;
        let is_own = candidates.is_empty() && certain.is_none();
        if is_open && is_own {
            hop.root_cause = own_edit(&hop);
        }
        let node = graph.hop(hop, []);
        if is_open && !is_own {
            self.0.push(Suspected { node, candidates, certain });
        }
        node
    }

    /// Gives each suspected hop its sentence, once all of them are known.
    pub fn name_in(&mut self, graph: &mut Graph) {
        let mut by_certain = BTreeMap::<_, Vec<_>>::new();
        let mut by_likeliest = BTreeMap::<_, Vec<_>>::new();
        for suspected in std::mem::take(&mut self.0) {
            match suspected.certain.clone() {
                Some(certain) => by_certain.entry(certain).or_default().push(suspected),
                None => {
                    let set = likeliest(&suspected.candidates);
                    by_likeliest.entry((set.len(), set)).or_default().push(suspected);
                }
            }
        }
        // The smallest sets come first, and each is filed under one of its members.
        let mut groups = Vec::<(Set, Vec<Suspected>, Option<String>)>::new();
        let mut filed = BTreeMap::<Rc<Candidate>, Vec<usize>>::new();
        for (certain, members) in by_certain {
            let all = members.iter().flat_map(|member| member.candidates.iter().cloned()).collect();
            groups.push((likeliest(&all), members, Some(certain)));
        }
        for ((_, set), members) in by_likeliest {
            let near = set.iter().filter_map(|candidate| filed.get(candidate)).flatten().copied();
            match near.filter(|at| groups[*at].0.is_subset(&set)).min() {
                Some(at) => groups[at].1.extend(members),
                None => {
                    let rarest = set
                        .iter()
                        .min_by_key(|candidate| filed.get(*candidate).map_or(0, Vec::len));
                    filed
                        .entry(rarest.cloned().expect("a set is not empty"))
                        .or_default()
                        .push(groups.len());
                    groups.push((set, members, None));
                }
            }
        }
        let mut sentences = HashMap::new();
        for (mut set, members, certain) in groups {
            let is_common = |candidate: &&Rc<Candidate>| {
                members.iter().all(|m| m.candidates.contains(*candidate))
            };
            set.extend(Vec::from_iter(members[0].candidates.iter().filter(is_common).cloned()));
            let sentence = match (certain, listed(&set)) {
                (Some(certain), _) if set.is_empty() => certain,
                (Some(certain), (names, _)) => format!("{certain}, by an edit or through {names}"),
                (None, (name, true)) => {
                    format!("Either {name} changed, or what uses it was edited")
                }
                (None, (names, _)) => {
                    format!("Either {names} changed, or what uses them was edited")
                }
            };
            sentences.extend(members.iter().map(|member| (member.node, sentence.clone())));
        }
        for (node, sentence) in sentences {
            graph.hop_mut(node).into_iter().for_each(|hop| {
                hop.root_cause.get_or_insert(sentence.clone());
            });
        }
    }
}
