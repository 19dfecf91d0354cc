//! In a simulation, a check that looks at something which only the real service knows neither holds
//! nor breaks.

use tfprobe_model::{Address, PathStep, Value};
use tfprobe_results::{Comparison, Unsure};

use super::compare::StepEvidence;
use crate::scenario::Wanted;

impl StepEvidence<'_> {
    /// Makes the comparison unsure if the action of any of these objects is.
    pub fn unless_unsure<'a>(
        &self,
        objects: impl IntoIterator<Item = &'a Address>,
        comparison: Comparison,
    ) -> Comparison {
        let unsure = Vec::from_iter(objects.into_iter().filter_map(|it| self.unsure.get(it)));
        let line = |Unsure { address, reason, .. }: &Unsure| format!("{address}: {reason}");
        match unsure.is_empty() {
            true => comparison,
            false => comparison.made_unsure(unsure.into_iter().map(|it| line(it))),
        }
    }

    /// Whether the simulation made up the value, or some of it. `place` says where it is, if that
    /// is in an object.
    pub fn is_invented(&self, place: Option<(&Address, &[PathStep])>, value: &Value) -> bool {
        let invented = &self.values.invented;
        let overlaps = |(address, path): (&Address, &[PathStep])| {
            let mut all = invented.paths.get(address).into_iter().flatten();
            all.any(|it| it.0.starts_with(path) || path.starts_with(&it.0))
        };
        fn holds_one(value: &Value, texts: &[String]) -> bool {
            value.as_str().is_some_and(|text| texts.iter().any(|it| text.contains(it)))
                || value.children().any(|(_, part)| holds_one(part, texts))
        }
        place.is_some_and(overlaps) || holds_one(value, &invented.texts)
    }

    /// Whether a value is known does not depend on what was made up for it.
    pub fn unless_invented(
        &self,
        place: Option<(&Address, &[PathStep])>,
        (value, wanted): (Option<&Value>, &Wanted),
        comparison: Comparison,
    ) -> Comparison {
        let value = value.unwrap_or(Value::MISSING);
        match matches!(wanted, Wanted::Value(_)) && self.is_invented(place, value) {
            true => comparison.made_unsure([INVENTED.to_owned()]),
            false => comparison,
        }
    }
}

pub(super) const INVENTED: &str = "the simulation invented this value; --mock can supply it";
