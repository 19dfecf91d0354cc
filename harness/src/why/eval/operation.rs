//! Applies a function or operator, and works out which changes in its arguments reach its result.

use super::trace::{Remark, Trace};
use super::value::{Form, Shape, Value, hash_of};
use crate::why::source::Place;

/// How far an operation looks into an argument.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// It only hands the argument on.
    Passed,
    /// It hands the argument on, but gives up unless all of it is known.
    Guarded,
    /// It looks at a scalar, or at which items a collection has.
    Surface,
    /// The same for each list within it.
    Lists,
    Whole,
}

pub(super) struct Operation<'a> {
    pub name: &'a str,
    pub place: &'a Option<Place>,
    /// By argument; the last holds for the rest.
    pub depths: &'a [Depth],
    /// Gets arguments that are known as far as it looks. `None` is an evaluation error.
    pub run: &'a dyn Fn(&[Value]) -> Option<Value>,
    /// Whether it takes failed arguments, as `try` does.
    pub catches: bool,
    /// Whether different arguments give different results, even where we cannot compute them.
    pub is_one_to_one: bool,
}

/// With more changed arguments than this, all are blamed without trying each.
const MAX_TRIED: usize = 8;

/// The nodes of `value` whose surface is looked at.
fn surfaces(value: &Value, depth: Depth) -> Vec<Value> {
    let mut found = Vec::from_iter((depth != Depth::Passed).then(|| value.clone()));
    if depth == Depth::Lists && value.collection().is_some_and(|it| it.form != Form::Map) {
        let may_be_list =
            |it: &Value| it.settled().collection().is_some_and(|it| it.form != Form::Map);
        let lists = value.items().into_iter().flatten().filter(may_be_list);
        found.extend(lists.flat_map(|list| surfaces(&list, depth)));
    }
    found
}

impl<'a> Operation<'a> {
    pub fn new(
        name: &'a str,
        place: &'a Option<Place>,
        depths: &'a [Depth],
        run: &'a dyn Fn(&[Value]) -> Option<Value>,
    ) -> Self {
        Self { name, place, depths, run, catches: false, is_one_to_one: false }
    }

    fn each<'v>(&self, arguments: &'v [Value]) -> impl Iterator<Item = (&'v Value, Depth)> {
        let last = self.depths.last().copied().unwrap_or(Depth::Whole);
        arguments.iter().zip(self.depths.iter().copied().chain(std::iter::repeat(last)))
    }

    pub fn apply(&self, arguments: &[Value]) -> Value {
        let blocking = |(argument, depth): (&Value, Depth)| match depth {
            Depth::Guarded | Depth::Whole => argument.unknowns(),
            _ => Trace::any(
                surfaces(argument, depth)
                    .iter()
                    .filter(|it| it.is_unknown())
                    .map(Value::own_changes),
            ),
        };
        let blocked: Vec<_> = self.each(arguments).map(blocking).collect();
        if blocked.iter().all(Trace::is_empty) {
            return self.apply_to_known(arguments);
        }
        let settle = |((argument, depth), trace): ((&Value, _), &Trace)| match depth {
            _ if trace.is_empty() => argument.clone(),
            Depth::Surface | Depth::Lists if argument.is_unknown() => argument.if_unchanged(),
            _ => argument.settled(),
        };
        let settled: Vec<_> = self.each(arguments).zip(&blocked).map(settle).collect();
        let if_unchanged = self.apply(&settled);
        let hides_known_parts = self.each(arguments).any(|(argument, depth)| match depth {
            Depth::Guarded => argument.has_unknown() && !argument.is_unknown(),
            _ => argument.collection().is_some() && if_unchanged.collection().is_some(),
        });
        let mut because = Trace::any(blocked);
        if hides_known_parts && !matches!(self.name, "[]" | "lookup" | "{set}") {
            let name = match self.name {
                "?" => "a conditional",
                "{}" => "an unknown key",
                name => &format!("`{name}`"),
            };
            because = because.remark(|| Remark::Widened(name.to_owned(), self.place.clone()));
        }
        Value::unknown(because, if_unchanged)
    }

    /// The result, or `None` where we cannot compute it.
    fn compute(&self, arguments: &[Value]) -> Option<Value> {
        let looked_at = || self.each(arguments).filter(|(_, depth)| *depth != Depth::Passed);
        if !self.catches && looked_at().any(|(argument, _)| argument.is_failed()) {
            return Some(Shape::Failed.into());
        }
        let is_hidden = looked_at().any(|(argument, depth)| match depth {
            Depth::Whole => argument.has_opaque(),
            Depth::Guarded => false,
            _ => surfaces(argument, depth).iter().any(Value::is_opaque),
        });
        (!is_hidden).then(|| (self.run)(arguments).unwrap_or(Shape::Failed.into()))
    }

    fn result(&self, arguments: &[Value]) -> Value {
        self.compute(arguments).unwrap_or_else(|| self.opaque(arguments))
    }

    fn opaque(&self, arguments: &[Value]) -> Value {
        let identity =
            hash_of((self.name, arguments.iter().map(Value::fingerprint).collect::<Vec<_>>()));
        let parts = (self.name == "${}").then(|| arguments.iter().map(Value::as_text).collect());
        Shape::Opaque(identity, parts).into()
    }

    fn apply_to_known(&self, arguments: &[Value]) -> Value {
        let computed = self.compute(arguments);
        let is_blind = computed.is_none()
            || computed.as_ref().is_some_and(Value::is_opaque) && self.depths == [Depth::Whole];
        let now = computed.unwrap_or_else(|| self.opaque(arguments));
        let inputs = |(argument, depth): (&Value, Depth)| match depth {
            _ if is_blind => argument.all_inputs(),
            Depth::Passed | Depth::Guarded => Trace::default(),
            // The items that are handed on keep their own.
            Depth::Surface | Depth::Lists if argument.collection().is_some() => Trace::default(),
            _ => argument.all_inputs(),
        };
        let inputs = Trace::any(self.each(arguments).map(inputs));
        if !arguments.iter().any(Value::is_changed) {
            return now.using(inputs);
        }
        let earlier: Vec<_> = arguments.iter().map(Value::earlier).collect();
        let was = self.result(&earlier);
        if was.is_same(&now.earlier()) {
            return now.using(inputs);
        }

        // An argument is innocent if it makes no difference, either alone or beside the others.
        let changed = arguments.iter().filter(|it| it.is_changed()).count();
        let swapped = |all: &[Value], at: usize, with: &Value| {
            self.result(&[&all[..at], std::slice::from_ref(with), &all[at + 1..]].concat())
        };
        let is_innocent = |at: usize| {
            (2..=MAX_TRIED).contains(&changed)
                && !arguments.iter().any(Value::has_unknown)
                && swapped(arguments, at, &earlier[at]).is_same(&now)
                && swapped(&earlier, at, &arguments[at]).is_same(&was)
        };
        let deciding = |(at, (argument, depth)): (usize, (&Value, Depth))| match depth {
            _ if !argument.is_changed() || is_innocent(at) => Trace::default(),
            _ if is_blind || depth == Depth::Whole => argument.all_changes(),
            Depth::Guarded => Trace::default(),
            _ => Trace::any(surfaces(argument, depth).iter().map(Value::own_changes)),
        };
        let mut changes = Trace::any(self.each(arguments).enumerate().map(deciding));
        if is_blind && !self.is_one_to_one {
            changes = changes.remark(|| {
                let at = self.place.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
                Remark::Doubt(format!(
                    "tfprobe cannot evaluate `{}`{at}, so this change may not reach its result",
                    self.name
                ))
            });
        }
        now.compared(changes, was).using(inputs)
    }
}
