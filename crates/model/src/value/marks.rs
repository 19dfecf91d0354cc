//! What an engine remembers about a value besides its content.

use std::ops::{BitOr, BitOrAssign};

/// A set of marks on a value. Marks pass from the operands of an operation to its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Self = Self(0);
    /// The value must not be shown.
    pub const SENSITIVE: Self = Self(1);
    /// The value must not be stored in a plan or a state.
    pub const EPHEMERAL: Self = Self(2);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl FromIterator<Marks> for Marks {
    fn from_iter<T: IntoIterator<Item = Self>>(marks: T) -> Self {
        marks.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
