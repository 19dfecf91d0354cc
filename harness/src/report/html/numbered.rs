//! Keeps a page small: what many of its items share is stored once, and each item has its number.

use std::collections::BTreeMap;

pub struct Numbered<T>(BTreeMap<T, usize>);

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Ord> Numbered<T> {
    /// Returns the position that the value will have in [`Self::into_list`].
    pub fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    pub fn into_list(self) -> Vec<T> {
        let mut all = Vec::from_iter(self.0);
        all.sort_by_key(|(_, number)| *number);
        all.into_iter().map(|(value, _)| value).collect()
    }
}
