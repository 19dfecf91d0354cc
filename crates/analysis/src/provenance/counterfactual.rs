//! What a value would be under other circumstances, and whether two values are the same.

use super::traced::{Shape, Traced};
use crate::hash::hash_of;

impl Traced {
    /// Returns what an unknown value will be if whatever makes it unknown comes out as it was.
    pub fn if_unchanged(&self) -> Self {
        match &self.shape {
            Shape::Unknown(inner) => Self::clone(inner).via(&self.route),
            _ => self.clone(),
        }
    }

    /// Applies [`Self::if_unchanged`] to every unknown part.
    pub fn settled(&self) -> Self {
        match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().settled(),
            Shape::Many(all) if self.has_unknown() => Self {
                shape: all.settled.get_or_init(|| all.mapped(Self::settled)).clone(),
                ..self.clone()
            },
            _ => self.clone(),
        }
    }

    /// Returns what the value would be if nothing upstream had changed.
    pub fn earlier(&self) -> Self {
        match (&self.was, &self.shape) {
            (Some(was), _) => Self::clone(was),
            (_, Shape::Unknown(inner)) => inner.earlier(),
            (_, Shape::Many(all)) if all.is_changed => {
                Self::from(all.earlier.get_or_init(|| all.mapped(Self::earlier)).clone())
                    .untyped(self.is_untyped)
            }
            _ => self.clone(),
        }
    }

    /// Returns a hash that is equal for values with the same content. The kind of a collection does
    /// not count.
    pub fn fingerprint(&self) -> u64 {
        match &self.shape {
            Shape::Opaque(identity, _) => *identity,
            Shape::Unknown(inner) => hash_of((0_u8, inner.fingerprint())),
            Shape::Many(all) => *all.fingerprint.get_or_init(|| {
                let items: Vec<_> = all.items.iter().map(Self::fingerprint).collect();
                hash_of((all.has_keys(), &all.keys, items))
            }),
            Shape::Scalar(value, _) => match value.as_str() {
                Some(text) => hash_of((1_u8, text)),
                None => hash_of((2_u8, value.to_string())),
            },
            Shape::Failed(_) => hash_of(3_u8),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}
