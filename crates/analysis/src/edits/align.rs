//! Pairs the items of two sequences, and tells whether two expressions are written alike.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp, capture_diff_slices};
use tfprobe_config::syntax::{Expression, ExpressionKind};
use tfprobe_config::tree::{Reference, Traversal};

use crate::hash::hash_of;
use crate::stack::with_stack;

/// Unlike items are compared with each other only if that makes no more pairs than this.
const MAX_COMPARED: usize = 400;

/// The position of an item in the old sequence, in the new one, or in both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aligned {
    Both(usize, usize),
    Removed(usize),
    Added(usize),
}

/// Pairs the items of two sequences by their fingerprints. Equal items are paired first. Those
/// between them are paired by position if they are as many on each side, and otherwise where
/// `likeness` finds something in common.
pub fn align(old: &[u64], new: &[u64], likeness: &dyn Fn(usize, usize) -> usize) -> Vec<Aligned> {
    // Leaving out what only one side has keeps the comparison fast when most items were edited.
    let shared = |own: &[u64], other: &[u64]| -> (Vec<usize>, Vec<u64>) {
        let other: HashSet<_> = other.iter().collect();
        own.iter().copied().enumerate().filter(|(_, item)| other.contains(item)).unzip()
    };
    let ((old_at, old_shared), (new_at, new_shared)) = (shared(old, new), shared(new, old));
    let mut anchors = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_shared, &new_shared) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            anchors.extend((0..len).map(|at| (old_at[old_index + at], new_at[new_index + at])));
        }
    }
    let mut slots = Vec::new();
    let mut from = 0;
    let mut to = 0;
    for (old_end, new_end) in anchors.into_iter().chain([(old.len(), new.len())]) {
        let old_length = old_end - from;
        let new_length = new_end - to;
        while from < old_end && to < new_end {
            let alike = || {
                let pairs = (from..old_end).flat_map(|a| (to..new_end).map(move |b| (a, b)));
                let scored = pairs.map(|(a, b)| (likeness(a, b), std::cmp::Reverse((a, b))));
                scored.max().filter(|(score, _)| *score > 0).map(|(_, pair)| pair.0)
            };
            let pair = if old_length == new_length {
                Some((from, to))
            } else {
                (old_length * new_length <= MAX_COMPARED).then(alike).flatten()
            };
            let Some((a, b)) = pair else { break };
            slots.extend((from..a).map(Aligned::Removed).chain((to..b).map(Aligned::Added)));
            slots.push(Aligned::Both(a, b));
            (from, to) = (a + 1, b + 1);
        }
        slots
            .extend((from..old_end).map(Aligned::Removed).chain((to..new_end).map(Aligned::Added)));
        slots.extend((old_end < old.len()).then_some(Aligned::Both(old_end, new_end)));
        (from, to) = (old_end + 1, new_end + 1);
    }
    slots
}

/// Returns a hash that is equal for expressions which differ only in layout, comments and the order
/// of an object's entries. `renamed` gives the reference that each reference counts as, or `None`
/// for one that equals no other.
pub fn fingerprint(
    expression: &Expression,
    renamed: &dyn Fn(Reference) -> Option<Reference>,
) -> u64 {
    if let Some(traversal) = Traversal::of(expression) {
        let (reference, used) = traversal.reference();
        let is_named = (0..used).all(|position| !traversal.word(position).is_empty());
        let rest = traversal.steps.get(if is_named { used } else { 0 }..);
        return hash_of((renamed(reference), rest));
    }
    let inner = |part| with_stack(|| fingerprint(part, renamed));
    let children = || Vec::from_iter(expression.children().into_iter().map(inner));
    match &expression.kind {
        ExpressionKind::Literal(value) => match value.as_str() {
            Some(text) => hash_of((0_u8, text)),
            None => hash_of((1_u8, value.to_string())),
        },
        ExpressionKind::Object(entries) => {
            let mut all = Vec::from_iter(entries.iter().map(|(k, v)| (inner(k), inner(v))));
            all.sort_by_key(|(key, _)| *key);
            hash_of((2_u8, all))
        }
        ExpressionKind::Operation(operator, _) => hash_of((3_u8, operator, children())),
        ExpressionKind::For(each) => {
            let form = (&each.key_name, &each.value_name, each.key.is_some(), each.groups);
            hash_of((4_u8, form, children()))
        }
        ExpressionKind::Splat(_) => hash_of((5_u8, children())),
        ExpressionKind::Tuple(_) | ExpressionKind::Variable(_) => hash_of((6_u8, children())),
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_config::syntax::{Source, parse_expression};

    use super::Aligned::{Added, Both, Removed};
    use super::*;

    #[test]
    fn equal_items_are_paired_and_then_those_between() {
        let unlike = |_, _| 0;
        assert_eq!(align(&[1, 2, 3], &[2, 9], &unlike), [Removed(0), Both(1, 0), Both(2, 1)]);
        assert_eq!(align(&[1], &[8, 9], &unlike), [Removed(0), Added(0), Added(1)]);
        assert_eq!(align(&[1], &[8, 9], &|_, new| new), [Added(0), Both(0, 1)]);
    }

    #[test]
    fn layout_does_not_count_and_all_else_does() {
        let of = |text| fingerprint(&parse_expression(&Source::new("", text)).unwrap(), &Some);
        assert_eq!(of("{ a = (1), b = x.y }"), of("{\n \"b\": \"${x.y}\" # z\n a = 1.0\n}"));
        let unlike = ["1", "\"1\"", "[1]", "x", "x[0]", "x[1]", "x.y", "x.y[0]", "x.z", "f(x)"];
        assert_eq!(HashSet::<u64>::from_iter(unlike.map(of)).len(), unlike.len());
    }
}
