//! Works out which changes in the operands of an operation reach its result.

use tfprobe_config::syntax::Span;

use super::trace::{Remark, Trace};
use super::traced::{Shape, TemplateParts, Traced};
use crate::hash::hash_of;
use crate::text::at_place;

/// How far an operation looks into an operand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// The operation only hands the operand on.
    Passed,
    /// The operation hands the operand on, but gives up unless all of the operand is known.
    Guarded,
    /// The operation looks at a scalar, or at which items a collection has.
    Surface,
    /// The operation looks at which items the operand has, and each list within it.
    Lists,
    Whole,
}

pub(super) struct Operation<'a> {
    /// The operation's name in notes, such as "`merge`" or "a conditional".
    pub name: &'a str,
    pub span: &'a Span,
    /// The depth for each operand. The last one holds for all further operands.
    pub depths: &'a [Depth],
    /// Computes the result from operands that are known to their depths, or gives `None` if we
    /// cannot.
    pub run: &'a dyn Fn(&[Traced]) -> Option<Traced>,
    /// Whether the operation can succeed with a failed operand, as `try` does.
    pub catches: bool,
    /// Whether one operand can decide the result, whatever the others are, as in `coalesce`.
    pub short_circuits: bool,
    /// Whether different operands give different results, even where we cannot compute them.
    pub is_one_to_one: bool,
    /// Whether the result is the operands joined into one string.
    pub is_template: bool,
    /// Whether the user is told when the operation makes the known parts of a collection unknown.
    pub notes_widening: bool,
}

/// If more operands than this have changed, all are blamed without trying each.
const MAX_TRIED: usize = 8;

/// Returns the nodes of `value` whose surface is looked at.
fn surfaces(value: &Traced, depth: Depth) -> Vec<Traced> {
    let mut found = Vec::from_iter((depth != Depth::Passed).then(|| value.clone()));
    let is_list =
        |part: &Traced| part.collection().is_some_and(|collection| !collection.has_keys());
    if depth == Depth::Lists && is_list(value) {
        let may_be_list = |item: &Traced| {
            matches!(&item.shape, Shape::Opaque(_, parts) if parts.is_empty())
                || is_list(&item.settled())
        };
        let lists = value.items().into_iter().flatten().filter(may_be_list);
        found.extend(lists.flat_map(|list| surfaces(&list, depth)));
    }
    found
}

impl<'a> Operation<'a> {
    pub fn new(
        name: &'a str,
        span: &'a Span,
        depths: &'a [Depth],
        run: &'a dyn Fn(&[Traced]) -> Option<Traced>,
    ) -> Self {
        Self {
            name,
            span,
            depths,
            run,
            catches: false,
            short_circuits: false,
            is_one_to_one: false,
            is_template: false,
            notes_widening: true,
        }
    }

    fn each<'v>(&self, operands: &'v [Traced]) -> impl Iterator<Item = (&'v Traced, Depth)> {
        let last = self.depths.last().copied().unwrap_or(Depth::Whole);
        operands.iter().zip(self.depths.iter().copied().chain(std::iter::repeat(last)))
    }

    fn fails_on(&self, operands: &[Traced]) -> bool {
        !self.catches
            && self
                .each(operands)
                .any(|(operand, depth)| depth != Depth::Passed && operand.is_failed())
    }

    /// Whether the operation looks at something that we could not compute.
    fn is_hidden_in(&self, operands: &[Traced]) -> bool {
        self.each(operands).any(|(operand, depth)| match depth {
            Depth::Whole => operand.has_opaque(),
            _ => surfaces(operand, depth).iter().any(Traced::is_opaque),
        })
    }

    fn doubt(&self) -> Remark {
        let at = at_place(self.span.place().as_ref());
        let name = self.name;
        Remark::Doubt(format!(
            "tfprobe cannot evaluate {name}{at}, so this change may not reach its result"
        ))
    }

    pub fn apply(&self, operands: &[Traced]) -> Traced {
        let blocking = |(operand, depth): (&Traced, Depth)| match depth {
            Depth::Guarded | Depth::Whole => operand.unknowns(),
            _ => Trace::any(
                surfaces(operand, depth)
                    .iter()
                    .filter(|surface| surface.is_unknown())
                    .map(Traced::own_changes),
            ),
        };
        let blocked: Vec<_> = self.each(operands).map(blocking).collect();
        if blocked.iter().all(Trace::is_empty) || self.fails_on(operands) {
            return self.apply_to_known(operands);
        }
        let settle = |((operand, depth), trace): ((&Traced, _), &Trace)| match depth {
            _ if trace.is_empty() => operand.clone(),
            Depth::Surface | Depth::Lists if operand.is_unknown() => operand.if_unchanged(),
            _ => operand.settled(),
        };
        let settled: Vec<_> = self.each(operands).zip(&blocked).map(settle).collect();
        let if_unchanged = self.apply(&settled);
        let hides_known_parts = self.each(operands).any(|(operand, depth)| match depth {
            Depth::Guarded => operand.has_unknown() && !operand.is_unknown(),
            _ => operand.collection().is_some() && if_unchanged.collection().is_some(),
        });
        let mut because = Trace::any(blocked);
        if hides_known_parts && self.notes_widening {
            let by = self.name.to_owned();
            let place = self.span.place();
            because = because.remark(|| Remark::Widened { by, place, until: None });
        }
        if self.short_circuits && self.is_hidden_in(operands) {
            because = because.remark(|| self.doubt());
        }
        Traced::unknown(because, if_unchanged)
    }

    /// Returns the result, or `None` where we cannot compute it.
    fn compute(&self, operands: &[Traced]) -> Option<Traced> {
        if self.fails_on(operands) {
            return Some(Traced::failed());
        }
        if self.is_hidden_in(operands) { None } else { (self.run)(operands) }
    }

    fn result(&self, operands: &[Traced]) -> Traced {
        self.compute(operands).unwrap_or_else(|| self.opaque_result(operands))
    }

    fn opaque_result(&self, operands: &[Traced]) -> Traced {
        let identity =
            hash_of((self.name, Vec::from_iter(operands.iter().map(Traced::fingerprint))));
        let parts = TemplateParts::joined(self.is_template.then(|| operands.into()));
        Shape::Opaque(identity, parts).into()
    }

    fn apply_to_known(&self, operands: &[Traced]) -> Traced {
        let computed = self.compute(operands);
        let is_uncomputed = computed.is_none();
        let now = computed.unwrap_or_else(|| self.opaque_result(operands));
        let inputs = |(operand, depth): (&Traced, Depth)| match depth {
            _ if is_uncomputed => operand.all_inputs(),
            Depth::Passed | Depth::Guarded => Trace::default(),
            // The items that are handed on keep their own.
            Depth::Surface | Depth::Lists if operand.collection().is_some() => Trace::default(),
            _ => operand.all_inputs(),
        };
        let inputs = Trace::any(self.each(operands).map(inputs));
        let extent = |(operand, depth): (&Traced, Depth)| match depth {
            Depth::Surface | Depth::Lists if !is_uncomputed && operand.collection().is_some() => {
                Trace::any(surfaces(operand, depth).iter().map(Traced::key_inputs))
            }
            _ => Trace::default(),
        };
        let now = now.sized_by(Trace::any(self.each(operands).map(extent)));
        if !operands.iter().any(Traced::is_changed) {
            return now.using(inputs);
        }
        let earlier: Vec<_> = operands.iter().map(Traced::earlier).collect();
        let was = self.result(&earlier);
        if was.is_same(&now.earlier()) {
            return now.using(inputs);
        }

        // An operand is not blamed if it makes no difference, either alone or beside the others.
        let changed = operands.iter().filter(|operand| operand.is_changed()).count();
        let swapped = |all: &[Traced], at: usize, with: &Traced| {
            self.result(&[&all[..at], std::slice::from_ref(with), &all[at + 1..]].concat())
        };
        let makes_no_difference = |at: usize| {
            (2..=MAX_TRIED).contains(&changed)
                && !operands.iter().any(Traced::has_unknown)
                && swapped(operands, at, &earlier[at]).is_same(&now)
                && swapped(&earlier, at, &operands[at]).is_same(&was)
        };
        let deciding = |(at, (operand, depth)): (usize, (&Traced, Depth))| match depth {
            _ if !operand.is_changed() || makes_no_difference(at) => Trace::default(),
            _ if is_uncomputed || depth == Depth::Whole => operand.all_changes(),
            Depth::Guarded => Trace::default(),
            _ => Trace::any(surfaces(operand, depth).iter().map(Traced::own_changes)),
        };
        let mut changes = Trace::any(self.each(operands).enumerate().map(deciding));
        if is_uncomputed && !self.is_one_to_one {
            changes = changes.remark(|| self.doubt());
        }
        now.compared(changes, was).using(inputs)
    }
}
