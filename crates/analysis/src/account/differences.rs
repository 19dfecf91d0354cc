//! Where two symbolic values differ, and whether the real ones surely do too.

use std::collections::{BTreeSet, HashSet};

use tfprobe_config::syntax::Operator;
use tfprobe_model::{AttributePath, PathStep, Value};

use super::formats::{Format, are_uniform};
use crate::provenance::{MadeUp, Meaning, Symbols, Traced, is_one_to_one};

/// The functions that keep the members of a collection, so that two results differ if the
/// operands' members do.
const KEEP_MEMBERS: [&str; 6] = ["compact", "distinct", "flatten", "sort", "tolist", "toset"];

pub(super) struct Difference {
    pub path: AttributePath,
    pub kind: DifferenceKind,
}

#[derive(Clone, PartialEq)]
pub(super) enum DifferenceKind {
    /// The new value is unknown, as it is in a real plan too.
    Unknown,
    /// The real values differ. The made-up one is given if they hold one.
    Sure(Option<MadeUp>),
    /// The real values differ exactly if those of the plan do.
    AsPlanned,
    Open(MadeUp),
}

/// Returns the smallest parts in which the two values differ.
pub(super) fn differences(
    symbols: &Symbols,
    old: &Traced,
    new: &Traced,
    path: &[PathStep],
) -> Vec<Difference> {
    let here = |kind| vec![Difference { path: AttributePath(path.to_vec()), kind }];
    if new.is_unknown() {
        return here(DifferenceKind::Unknown);
    }
    if old.is_same(new) {
        return Vec::new();
    }
    let below = |step: PathStep, old: &Traced, new: &Traced| {
        differences(symbols, old, new, &[path, &[step]].concat())
    };
    match (old.collection(), new.collection()) {
        (Some(before), Some(after)) if before.has_keys() && after.has_keys() => {
            let steps = BTreeSet::from_iter(before.steps().chain(after.steps()));
            let part = |value: &Traced, step: &PathStep| {
                Some(value.child(step))
                    .filter(|part| !part.is_failed())
                    .unwrap_or_else(|| Traced::scalar(Value::NULL))
            };
            steps
                .into_iter()
                .flat_map(|step| below(step.clone(), &part(old, &step), &part(new, &step)))
                .collect()
        }
        (Some(before), Some(after)) if !before.has_keys() && !after.has_keys() => {
            let [mut gone, mut come] = [old, new].map(|list| list.entries().unwrap_or_default());
            let mut found = Vec::new();
            if gone.len() != come.len() {
                found = here(DifferenceKind::Sure(None));
                let [old_items, new_items] = [&gone, &come].map(|items| {
                    HashSet::<u64>::from_iter(items.iter().map(|(_, item)| item.fingerprint()))
                });
                gone.retain(|(_, item)| !new_items.contains(&item.fingerprint()));
                come.retain(|(_, item)| !old_items.contains(&item.fingerprint()));
            }
            found.extend(
                gone.iter().zip(come).flat_map(|((_, old), (step, new))| below(step, old, &new)),
            );
            found
        }
        _ => here(match symbols.made_up_in(old).or_else(|| symbols.made_up_in(new)) {
            Some(_) if are_uniform(symbols, [old, new]) => DifferenceKind::AsPlanned,
            Some(made_up) if !surely_differ(symbols, old, new) => DifferenceKind::Open(made_up),
            made_up => DifferenceKind::Sure(made_up),
        }),
    }
}

fn has_sure_difference(symbols: &Symbols, old: &Traced, new: &Traced) -> bool {
    differences(symbols, old, new, &[])
        .iter()
        .any(|found| matches!(found.kind, DifferenceKind::Sure(_)))
}

/// Whether two values that differ in a symbol do so whatever it stands for.
fn surely_differ(symbols: &Symbols, old: &Traced, new: &Traced) -> bool {
    use Meaning::{Computed, Operation, Symbol};
    match (symbols.meaning(old), symbols.meaning(new)) {
        (Some(Computed(ours)), Some(Computed(theirs))) => {
            has_sure_difference(symbols, &ours, &theirs)
        }
        (Some(Operation(operator, ours)), Some(Operation(other, theirs)))
            if operator == other
                && operator != Operator::Template
                && keeps_differences(&operator) =>
        {
            has_sure_difference(
                symbols,
                &Traced::tuple(ours.to_vec()),
                &Traced::tuple(theirs.to_vec()),
            )
        }
        (Some(Symbol { .. }), None) if new.is_null() => true,
        (None, Some(Symbol { .. })) if old.is_null() => true,
        _ => texts_surely_differ(symbols, &pieces(symbols, old), &pieces(symbols, new)),
    }
}

fn keeps_differences(operator: &Operator) -> bool {
    is_one_to_one(operator)
        || matches!(operator, Operator::Call { name, .. } if KEEP_MEMBERS.contains(&name.as_str()))
}

enum Piece {
    Written(char),
    Opaque(Traced),
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Written(ours), Self::Written(theirs)) => ours == theirs,
            (Self::Opaque(ours), Self::Opaque(theirs)) => ours.is_same(theirs),
            _ => false,
        }
    }
}

/// Splits a text into its written characters and the opaque values between them.
fn pieces(symbols: &Symbols, text: &Traced) -> Vec<Piece> {
    match (text.to_text(), symbols.meaning(text)) {
        (Some(known), _) => known.chars().map(Piece::Written).collect(),
        (_, Some(Meaning::Operation(Operator::Template, parts))) => {
            parts.iter().flat_map(|part| pieces(symbols, part)).collect()
        }
        _ => vec![Piece::Opaque(text.clone())],
    }
}

fn texts_surely_differ(symbols: &Symbols, old: &[Piece], new: &[Piece]) -> bool {
    let start = old.iter().zip(new).take_while(|(ours, theirs)| ours == theirs).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end =
        old.iter().rev().zip(new.iter().rev()).take_while(|(ours, theirs)| ours == theirs).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let is_never_empty = |piece: &Piece| match piece {
        Piece::Written(_) => true,
        Piece::Opaque(value) => {
            matches!(symbols.meaning(value), Some(Meaning::Symbol { identifies: true, .. }))
        }
    };
    let differ = |ours: Option<&Piece>, theirs: Option<&Piece>| match (ours, theirs) {
        (Some(Piece::Written(_)), Some(Piece::Written(_))) => true,
        (Some(Piece::Opaque(ours)), Some(Piece::Opaque(theirs))) => {
            are_distinct(symbols, ours, theirs)
        }
        _ => false,
    };
    if old.is_empty() || new.is_empty() {
        return old.iter().chain(new).any(is_never_empty);
    }
    let formats = [old, new].map(|text| format_of(symbols, text));
    matches!(formats, [Some(ours), Some(theirs)] if ours != theirs)
        || differ(old.first(), new.first())
        || differ(old.last(), new.last())
}

fn format_of(symbols: &Symbols, text: &[Piece]) -> Option<Format> {
    if let [Piece::Opaque(value)] = text {
        return Format::of(symbols, value);
    }
    let written =
        |piece: &Piece| if let Piece::Written(letter) = piece { Some(*letter) } else { None };
    Format::of_text(&text.iter().map(written).collect::<Option<String>>()?)
}

/// Whether these are the same identifying attribute of two objects, or two items of one list.
fn are_distinct(symbols: &Symbols, ours: &Traced, theirs: &Traced) -> bool {
    let (
        Some(Meaning::Symbol { owner, path, identifies, .. }),
        Some(Meaning::Symbol { owner: other, path: other_path, identifies: also, .. }),
    ) = (symbols.meaning(ours), symbols.meaning(theirs))
    else {
        return false;
    };
    match (path.0.split_last(), other_path.0.split_last()) {
        (Some((PathStep::Index(_), list)), Some((PathStep::Index(_), other_list))) => {
            owner == other && list == other_list
        }
        _ => identifies && also && path == other_path,
    }
}
