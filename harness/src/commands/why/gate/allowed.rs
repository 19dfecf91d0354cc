//! What `--allow` lets a plan or an upgrade destroy or change.

use std::str::FromStr;

use tfprobe_analysis::{Hazard, HazardKind};
use tfprobe_model::{Address, Pattern, Word};

/// An entry of the allow-list: `ADDRESS`, or `KIND:ADDRESS` for one kind of hazard.
#[derive(Clone, Debug)]
pub struct Allowed {
    hazard: Option<HazardKind>,
    objects: Objects,
}

#[derive(Clone, Debug)]
enum Objects {
    /// An instance, or all those of a block or module.
    Within(Address),
    Matching(Pattern),
}

impl Allowed {
    /// Whether the object may be destroyed, or the output may change.
    pub fn covers(&self, address: &Address) -> bool {
        self.hazard.is_none() && self.names(address)
    }

    /// Whether the hazard is allowed. An entry without a kind allows each hazard of its objects, except a
    /// cycle and the loss of a replacement that has the same name.
    pub fn accepts(&self, hazard: &Hazard) -> bool {
        let is_of_its_kind = match self.hazard {
            Some(kind) => kind == hazard.kind,
            None => !matches!(hazard.kind, HazardKind::Cycle | HazardKind::SameName),
        };
        is_of_its_kind && self.names(&hazard.address)
    }

    fn names(&self, address: &Address) -> bool {
        match &self.objects {
            Objects::Within(outer) => outer.contains(address),
            Objects::Matching(pattern) => pattern.matches(address),
        }
    }
}

impl FromStr for Allowed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (hazard, text) = match text.split_once(':') {
            Some((kind, rest)) if let Some(kind) = HazardKind::from_word(kind) => {
                (Some(kind), rest)
            }
            _ => (None, text),
        };
        if hazard == Some(HazardKind::Cycle) {
            return Err(
                "a plan with a cycle can never be applied, so it cannot be allowed".to_owned()
            );
        }
        let objects = if text.contains('*') {
            Objects::Matching(text.parse()?)
        } else {
            Objects::Within(text.parse()?)
        };
        Ok(Self { hazard, objects })
    }
}

impl std::fmt::Display for Allowed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.hazard.iter().try_for_each(|kind| write!(f, "{kind}:"))?;
        match &self.objects {
            Objects::Within(address) => address.fmt(f),
            Objects::Matching(pattern) => pattern.fmt(f),
        }
    }
}
