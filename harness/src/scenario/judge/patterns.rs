//! Matching many patterns against many addresses. Only a pattern with a wildcard costs a search.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::{Address, Pattern};

/// The one address that a pattern without a wildcard stands for.
fn exact_address(pattern: &Pattern) -> Option<Address> {
    Some(pattern.to_string()).filter(|text| !text.contains('*'))?.parse().ok()
}

/// The entries whose address the pattern matches.
pub(super) fn matching<'a, T>(
    entries: &'a BTreeMap<Address, T>,
    pattern: &Pattern,
) -> Vec<(&'a Address, &'a T)> {
    match exact_address(pattern) {
        Some(address) => Vec::from_iter(entries.get_key_value(&address)),
        None => entries.iter().filter(|(address, _)| pattern.matches(address)).collect(),
    }
}

#[derive(Default)]
pub(super) struct PatternSet<'a> {
    exact: BTreeSet<Address>,
    wildcards: Vec<&'a Pattern>,
}

impl<'a> PatternSet<'a> {
    pub fn of(patterns: impl IntoIterator<Item = &'a Pattern>) -> Self {
        let mut set = Self::default();
        for pattern in patterns {
            match exact_address(pattern) {
                Some(address) => drop(set.exact.insert(address)),
                None => set.wildcards.push(pattern),
            }
        }
        set
    }

    pub fn matches(&self, address: &Address) -> bool {
        self.exact.contains(address) || self.wildcards.iter().any(|it| it.matches(address))
    }

    pub fn has_exactly(&self, address: &Address) -> bool {
        self.exact.contains(address) || self.wildcards.iter().any(|it| it.is_exactly(address))
    }
}
