//! The inputs of a value that may have changed without the plan showing it.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::provenance::{Candidate, Trace, Traced, ValueTracer};

/// What may have changed in a value.
#[derive(Default)]
pub(super) struct Suspects {
    pub inputs: Trace,
    /// The inputs that have not been ruled out.
    pub found: BTreeSet<Rc<Candidate>>,
    pub has_opaque: bool,
    /// What is known to have changed, which then heads the root cause.
    pub certain: Option<String>,
}

impl Suspects {
    pub fn among(values: &ValueTracer, inputs: Trace) -> Self {
        let found = BTreeSet::clone(&values.candidates.borrow_mut().of(&inputs));
        Self { inputs, found, ..Self::default() }
    }

    pub fn in_value(values: &ValueTracer, value: &Traced) -> Self {
        Self { has_opaque: value.has_opaque(), ..Self::among(values, value.all_inputs()) }
    }
}
