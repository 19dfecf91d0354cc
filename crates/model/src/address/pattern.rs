//! Addresses with wildcards.

use std::fmt;
use std::str::FromStr;

use super::instance::{Address, Key};
use super::text::{malformed, parse_prefix};
use crate::glob_matches;

/// An address in which `*` matches within one name or key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(Address);

impl Pattern {
    /// Reads a pattern from the start of `text`, and returns what follows it.
    pub fn parse_prefix(text: &str) -> Result<(Self, &str), String> {
        match parse_prefix(text) {
            Some((address, rest)) if !address.is_module() => Ok((Self(address), rest)),
            _ => Err(malformed(text)),
        }
    }

    pub fn matches(&self, address: &Address) -> bool {
        let ours = &self.0.0;
        let theirs = &address.0;
        let key_matches = |ours: &Option<Key>, theirs: &Option<Key>| match (ours, theirs) {
            (Some(Key::Any), Some(_)) => true,
            (Some(Key::Name(glob)), Some(Key::Name(key))) => glob_matches(glob, key),
            _ => ours == theirs,
        };
        ours.len() == theirs.len()
            && self.0.resource().len() == address.resource().len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| {
                glob_matches(&ours.name, &theirs.name) && key_matches(&ours.key, &theirs.key)
            })
    }

    pub fn is_exactly(&self, address: &Address) -> bool {
        self.0 == *address
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::parse_prefix(text)? {
            (pattern, "") => Ok(pattern),
            _ => Err(malformed(text)),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
