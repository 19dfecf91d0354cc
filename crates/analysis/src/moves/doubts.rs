//! Why the two objects of a pair may not be one.

use std::collections::{BTreeSet, HashSet};

use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, PathStep};

use super::leaves::{Leaves, Path};
use super::outline::{DeclaredBlocks, Refers};
use super::pairing::Pair;

/// Why the two objects of a pair may not be one. Only arguments are named. The keys and values
/// inside them may be secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Differs(BTreeSet<String>),
    LooksAlike,
    /// These arguments are unknown, and their old values belong to no moved resource.
    Unknown(BTreeSet<String>),
    NoValues,
}

fn arguments<'a>(paths: impl Iterator<Item = &'a Path>) -> BTreeSet<String> {
    let name = |path: &Path| match path.first()? {
        PathStep::Key(name) => Some(name.clone()),
        PathStep::Index(_) => None,
    };
    paths.filter_map(name).collect()
}

/// Returns the text, and the pieces of it that may be another object's id or ARN.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(['"', ',', ' ', '\n']).map(|piece| piece.trim_end_matches("/*"));
    [text].into_iter().chain(pieces)
}

/// Returns the doubt about each pair, in the order of the pairs.
pub(super) fn find(plan: &Plan, pairs: &[Pair]) -> Vec<Option<Doubt>> {
    let outline = DeclaredBlocks::of(plan);
    let sides = |pair: &Pair| [&pair.old.change.before, &pair.new.change.after].map(Leaves::of);
    let sides = Vec::from_iter(pairs.iter().map(sides));
    // An argument that refers to a renamed object is unknown, because that one is created anew.
    let mut kept = HashSet::<&Address>::new();
    let mut computed = HashSet::new();
    for (pair, [old, new]) in pairs.iter().zip(&sides) {
        if new.differences(old).next().is_none() {
            kept.insert(&pair.old.address);
            let unknown = old.known.iter().filter(|(path, _)| new.unknown_at(path).is_some());
            let (given, own): (Vec<_>, Vec<_>) = unknown.partition(|(path, _)| {
                outline.refers(&pair.new.address, path) == Refers::ToAnObject
            });
            // A provider may copy an argument into an attribute that it computes.
            let [given, own] =
                [given, own].map(|all| BTreeSet::from_iter(all.iter().map(|leaf| &**leaf.1)));
            computed.extend(own.difference(&given).copied());
        }
    }
    let ids_of_others = |are_destroyed: bool| {
        let others = plan.resource_changes.iter().filter(|entry| !kept.contains(&entry.address));
        let others = others.filter(|entry| entry.change.action.destroys() == are_destroyed);
        let ids = others
            .flat_map(|entry| ["id", "arn"].map(|name| entry.change.before.get(name)?.as_str()));
        HashSet::<&str>::from_iter(ids.flatten())
    };
    let [destroyed, staying] = [true, false].map(ids_of_others);

    let doubt = |(pair, [old, new]): (&Pair, &[Leaves; 2])| {
        let refers = |path: &Path| outline.refers(&pair.new.address, path);
        let is_open = |(path, text): &(&Path, &String)| {
            let is_among = |ids: &HashSet<&str>| mentions(text).any(|piece| ids.contains(piece));
            new.unknown_at(path).is_some()
                && match refers(path) {
                    Refers::Nothing => false,
                    Refers::ToAName => is_among(&destroyed) || is_among(&staying),
                    Refers::ToAnObject => is_among(&destroyed) || !is_among(&computed),
                }
        };
        let differences = arguments(new.differences(old));
        let open = arguments(old.known.iter().filter(is_open).map(|leaf| leaf.0));
        let has_evidence = new.has_values
            || pair.old.address.name() == pair.new.address.name()
            || new.unknown.iter().any(|path| refers(path) == Refers::ToAnObject);
        if !differences.is_empty() {
            Some(Doubt::Differs(differences))
        } else if pair.has_rival {
            Some(Doubt::LooksAlike)
        } else if !open.is_empty() {
            Some(Doubt::Unknown(open))
        } else {
            (!has_evidence).then_some(Doubt::NoValues)
        }
    };
    pairs.iter().zip(&sides).map(doubt).collect()
}
