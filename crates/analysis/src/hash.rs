//! Fingerprints, by which values, expressions and lines are compared within one run.

use std::hash::{DefaultHasher, Hash, Hasher};

pub fn hash_of(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}
