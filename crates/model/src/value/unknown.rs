//! What is known about a value that is not known.
//!
//! Engines with [`Feature::Refinements`](crate::Feature) remember more than the type, and so can
//! tell that `"a-${x.id}" != ""` before `x` exists.

use std::sync::Arc;

use super::{Number, Type, Value, ValueKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub(super) ty: Type,
    pub(super) refinements: Option<Arc<Refinements>>,
}

/// The facts that are known about an unknown. The default says nothing. Apart from `is_not_null`,
/// each fact holds only if the value is not null.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refinements {
    pub is_not_null: bool,
    /// The text with which a string starts.
    pub prefix: String,
    /// The least that a number, or the length of a list, set or map, can be.
    pub at_least: Option<Number>,
    /// The most that a number, or the length of a list, set or map, can be.
    pub at_most: Option<Number>,
}

impl Refinements {
    pub fn not_null() -> Self {
        Self { is_not_null: true, ..Self::default() }
    }

    /// Describes a string that is not null and has this prefix.
    pub fn starting_with(prefix: String) -> Self {
        Self { prefix, ..Self::not_null() }
    }

    /// Describes a number or a length that is not null and lies within these bounds.
    pub fn between(at_least: impl Into<Number>, at_most: impl Into<Number>) -> Self {
        Self { at_least: Some(at_least.into()), at_most: Some(at_most.into()), ..Self::not_null() }
    }

    /// Returns the number, if the bounds leave only one.
    fn only_number(&self) -> Option<&Number> {
        self.at_least.as_ref().filter(|least| Some(*least) == self.at_most.as_ref())
    }

    /// Whether a known value that is not null is ruled out.
    pub(super) fn exclude(&self, known: &Value) -> bool {
        let is_past = |low: &Option<Number>, high: &Option<Number>| {
            low.as_ref().zip(high.as_ref()).is_some_and(|(low, high)| low > high)
        };
        if let Some(text) = known.as_str() {
            return !text.starts_with(&self.prefix);
        }
        let other = known.refinements();
        is_past(&self.at_least, &other.at_most) || is_past(&other.at_least, &self.at_most)
    }
}

impl Value {
    /// Makes an unknown, unless the refinements leave only one value or one shape. A value of
    /// unknown type has no refinements.
    pub fn refined(ty: Type, refinements: Refinements) -> Self {
        if ty == Type::Dynamic || refinements == Refinements::default() {
            return Self::unknown(ty);
        }
        if refinements.is_not_null
            && let Some(only) = refinements.only_number()
        {
            let element = ty.element().cloned().unwrap_or(Type::Dynamic);
            let unknowns = |count| vec![Self::unknown(element.clone()); count];
            match (&ty, only.to_usize()) {
                (Type::Number, _) => return only.clone().into(),
                (Type::List(_), Some(count)) => {
                    return Self::list(element.clone(), unknowns(count));
                }
                (Type::Set(_), Some(count @ 0..=1)) => {
                    return Self::set(element.clone(), unknowns(count));
                }
                (Type::Map(_), Some(0)) => return Self::map(element, [("", Self::NULL); 0]),
                _ => {}
            }
        }
        Self::new(ValueKind::Unknown(Unknown { ty, refinements: Some(refinements.into()) }))
    }

    /// Returns what is known about an unknown. For a known value, this says whether it is null, and
    /// gives its number or its length as bounds.
    pub fn refinements(&self) -> Refinements {
        match self.kind() {
            ValueKind::Unknown(unknown) => {
                unknown.refinements.as_deref().cloned().unwrap_or_default()
            }
            ValueKind::Null(_) => Refinements::default(),
            ValueKind::Number(number) => Refinements::between(number.clone(), number.clone()),
            // Unknown members may turn out to be the same.
            ValueKind::Set(all) if all.len() > 1 && self.has_unknown() => Refinements::not_null(),
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
                Refinements::between(all.len(), all.len())
            }
            ValueKind::Map(all) => Refinements::between(all.len(), all.len()),
            _ => Refinements::not_null(),
        }
    }

    /// Returns how many elements a list, set or map has, which may be an unknown within bounds.
    pub fn length(&self) -> Self {
        let Refinements { at_least, at_most, .. } = self.refinements();
        let (least, most) = match self.items() {
            Some(items) => (Number::from(items.len().min(1)), Some(items.len().into())),
            None => (0_usize.into(), None),
        };
        let (at_least, at_most) = (at_least.or(Some(least)), at_most.or(most));
        Self::refined(Type::Number, Refinements { at_least, at_most, ..Refinements::not_null() })
    }

    /// Promises that the value is not null, if it is unknown.
    pub fn refined_not_null(self) -> Self {
        if !self.is_unknown() {
            return self;
        }
        let refinements = Refinements { is_not_null: true, ..self.refinements() };
        Self::refined(self.ty(), refinements).marked(self.marks())
    }

    /// Forgets all but the type of the value, if it is unknown.
    pub fn unrefined(self) -> Self {
        if self.is_unknown() { Self::unknown(self.ty()).marked(self.marks()) } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refinements_that_leave_one_shape_give_that_shape() {
        let exactly = |ty, count: usize| Value::refined(ty, Refinements::between(count, count));
        assert_eq!(exactly(Type::Number, 2), Value::from(2_i64));
        assert_eq!(exactly(Type::list(Type::Bool), 2).to_string(), "[unknown,unknown]");
        assert_eq!(exactly(Type::map(Type::Bool), 0).to_string(), "{}");
        assert!(exactly(Type::set(Type::Bool), 2).is_unknown());
        assert_eq!(Value::UNKNOWN.refined_not_null(), Value::UNKNOWN);
    }
}
