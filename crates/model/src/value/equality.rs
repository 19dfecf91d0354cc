//! The language's `==`.

use super::{Value, ValueKind};

impl Value {
    /// Compares as the language's `==` does. Returns `None` if the answer depends on something
    /// unknown. Nothing is converted, so `1` is not `"1"` and a list is not a tuple, but all nulls
    /// are equal. Marks do not count.
    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self.is_unknown(), other.is_unknown()) {
            (true, true) => return None,
            (true, false) => return self.cannot_become(other).then_some(false),
            (false, true) => return other.cannot_become(self).then_some(false),
            (false, false) => {}
        }
        if self.is_null() || other.is_null() {
            return Some(self.is_null() && other.is_null());
        }
        let (ours, theirs) = (self.ty(), other.ty());
        if self.has_undecided_type() || other.has_undecided_type() {
            return (!ours.conforms_to(&theirs) && !theirs.conforms_to(&ours)).then_some(false);
        }
        if ours != theirs {
            return Some(false);
        }
        match (self.kind(), other.kind()) {
            (ValueKind::Set(a), ValueKind::Set(b)) => {
                if a.iter().chain(b.iter()).any(Self::is_unknown) {
                    return None;
                }
                // Engines find no member in a set if a part of it is unknown, so they say false.
                Some(self.has_same_content(other))
            }
            (ValueKind::List(a), ValueKind::List(b))
            | (ValueKind::Tuple(a), ValueKind::Tuple(b)) => {
                if a.len() != b.len() {
                    return Some(false);
                }
                let mut answers = a.iter().zip(b.iter()).map(|(a, b)| a.equals(b));
                answers.find(|answer| *answer != Some(true)).unwrap_or(Some(true))
            }
            (ValueKind::Map(a), ValueKind::Map(b))
            | (ValueKind::Object(a), ValueKind::Object(b)) => {
                if a.len() != b.len() {
                    return Some(false);
                }
                // Engines take entries in a random order and stop at the first that is unknown or
                // differs, so with an unknown one they cannot be relied on to say false.
                let mut answers =
                    a.iter().map(|(k, a)| b.get(k).map_or(Some(false), |b| a.equals(b)));
                answers.try_fold(true, |all, one| Some(all & one?))
            }
            (a, b) => Some(a == b),
        }
    }

    fn cannot_become(&self, known: &Self) -> bool {
        if known.is_null() {
            return self.refinements().is_not_null;
        }
        let ty = self.ty();
        !ty.has_dynamic() && ty != known.ty() || self.refinements().exclude(known)
    }

    fn has_undecided_type(&self) -> bool {
        match self.is_unknown() {
            true => self.ty().has_dynamic(),
            false => {
                self.has_unknown() && self.children().any(|(_, child)| child.has_undecided_type())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Refinements, Type, Value};

    #[test]
    fn values_of_different_types_differ_unless_both_are_null() {
        assert_eq!(Value::from("true").equals(&true.into()), Some(false));
        assert_eq!(Value::tuple([]).equals(&Value::list(Type::String, [])), Some(false));
        assert_eq!(Value::null(Type::Bool).equals(&Value::null(Type::String)), Some(true));
        assert_eq!(Value::tuple(["a".into()]).equals(&Value::tuple(["a".into()])), Some(true));
    }

    #[test]
    fn an_unknown_differs_only_from_what_it_cannot_become() {
        let text = Value::unknown(Type::String);
        assert_eq!(text.equals(&"a".into()), None);
        assert_eq!(text.equals(&Value::NULL), None);
        assert_eq!(text.equals(&true.into()), Some(false));
        let refinements = Refinements { prefix: "a-".into(), ..Refinements::not_null() };
        let refined = Value::refined(Type::String, refinements);
        assert_eq!(refined.equals(&Value::NULL), Some(false));
        assert_eq!(refined.equals(&"".into()), Some(false));
        assert_eq!(refined.equals(&"a-b".into()), None);
    }
}
