//! What `--allow` lets a plan or an upgrade destroy or change.

use std::str::FromStr;

use tfprobe_model::{Address, Pattern};

/// An entry of the allow-list.
#[derive(Clone, Debug)]
pub enum Allowed {
    /// An instance, or all those of a block or module.
    Within(Address),
    Matching(Pattern),
}

impl Allowed {
    pub fn covers(&self, address: &Address) -> bool {
        match self {
            Self::Within(outer) => outer.contains(address),
            Self::Matching(pattern) => pattern.matches(address),
        }
    }
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.contains('*') {
            true => text.parse().map(Self::Matching),
            false => text.parse().map(Self::Within),
        }
    }
}

impl std::fmt::Display for Allowed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Within(address) => address.fmt(f),
            Self::Matching(pattern) => pattern.fmt(f),
        }
    }
}
