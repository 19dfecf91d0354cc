//! Attaching changes to a value, reading them back, and handing them down to its items.

use std::rc::Rc;

use tfprobe_model::PathStep;

use super::trace::{Origin, Route, Trace};
use super::traced::{Collection, Shape, TemplateParts, Traced};
use crate::chain::Effect;

impl Traced {
    /// Records that the value would be `was` without `changes` and the changes that it carries
    /// already.
    pub fn blame(mut self, changes: Trace, was: Self) -> Self {
        if let Shape::Unknown(_) = self.shape {
            let inner = self.if_unchanged().blame(changes, was);
            return Self::unknown(self.own_changes(), inner).using(self.own_inputs());
        }
        if !changes.is_empty() {
            self = self.rooted();
            self.changes = Trace::any([self.changes, changes]);
        }
        Self { was: Some(Rc::new(was)), ..self }
    }

    /// Blames `changes`, unless the value has come out as it was after all.
    pub fn compared(self, changes: Trace, was: Self) -> Self {
        if self.is_same(&was) { was.using(self.all_inputs()) } else { self.blame(changes, was) }
    }

    /// Replaces null with `default` in the planned and the previous value.
    pub(super) fn or_if_null(self, default: impl FnOnce() -> Self) -> Self {
        let was = self.earlier();
        match (self.is_null(), was.is_null()) {
            (false, false) => self,
            (true, true) => default(),
            (true, false) => default().compared(self.own_changes(), was),
            (false, true) => self.compared(Trace::default(), default().earlier()),
        }
    }

    pub fn using(self, inputs: Trace) -> Self {
        if inputs.is_empty() {
            return self;
        }
        let rooted = self.rooted();
        Self { inputs: Trace::any([rooted.inputs.clone(), inputs]), ..rooted }
    }

    /// Records inputs that decide which items the collection has.
    pub(super) fn sized_by(self, inputs: Trace) -> Self {
        if inputs.is_empty() {
            return self;
        }
        let rooted = self.rooted();
        Self { extent: Trace::any([rooted.extent.clone(), inputs]), ..rooted }
    }

    pub(super) fn with_parts(mut self, new: TemplateParts) -> Self {
        if let Shape::Scalar(_, parts) = &mut self.shape {
            *parts = new;
        }
        self
    }

    fn made_from(&self, is_encoded: bool) -> Vec<Self> {
        let (Shape::Scalar(_, parts) | Shape::Opaque(_, parts)) = &self.shape else {
            return Vec::new();
        };
        let all = if parts.is_encoded == is_encoded { parts.all.as_deref() } else { None };
        all.into_iter().flatten().map(|part| part.clone().via(&self.route)).collect()
    }

    /// Returns what a template made this string from.
    pub fn parts(&self) -> Vec<Self> {
        self.made_from(false)
    }

    /// Returns what `jsonencode` or `base64encode` made this string from.
    pub(super) fn before_encoding(&self) -> Option<Self> {
        self.made_from(true).pop()
    }

    pub fn via(self, route: &Route) -> Self {
        Self { route: self.route.then(route), ..self }
    }

    /// Hands the value's route down to its parts, so that a trace which is added now does not seem
    /// to have taken that route.
    fn rooted(self) -> Self {
        if self.route.0.is_none() {
            return self;
        }
        let shape = match &self.shape {
            Shape::Unknown(_) => Shape::Unknown(Rc::new(self.if_unchanged())),
            Shape::Scalar(value, parts) => Shape::Scalar(value.clone(), parts.via(&self.route)),
            Shape::Opaque(identity, parts) => Shape::Opaque(*identity, parts.via(&self.route)),
            Shape::Many(all) => {
                let down = |(step, item): (_, &Self)| item.clone().via(&self.route.down(&step));
                let items = all.steps().zip(&all.items).map(down).collect();
                Collection::shape(all.form.clone(), all.keys.clone(), items)
            }
            other => other.clone(),
        };
        let changes = self.own_changes();
        let inputs = self.own_inputs();
        let extent = self.own_extent();
        Self { shape, changes, inputs, extent, route: Route::default(), ..self }
    }

    fn routed(&self, trace: &Trace, effect: Effect) -> Trace {
        trace.clone().through(&self.route, effect)
    }

    pub fn own_changes(&self) -> Trace {
        self.routed(
            &self.changes,
            if self.is_unknown() { Effect::Unknown } else { Effect::Changed },
        )
    }

    pub fn own_inputs(&self) -> Trace {
        self.routed(&self.inputs, Effect::Changed)
    }

    pub(super) fn own_extent(&self) -> Trace {
        self.routed(&self.extent, Effect::Changed)
    }

    /// Returns the inputs that decide a collection's keys or length, and not what is in its items.
    pub fn key_inputs(&self) -> Trace {
        match &self.shape {
            Shape::Unknown(_) => Trace::any([self.own_inputs(), self.if_unchanged().key_inputs()]),
            Shape::Many(all) if all.is_set() => self.all_inputs(),
            _ => Trace::any([self.own_inputs(), self.own_extent()]),
        }
    }

    /// Returns the changes that make the value, or any part of it, unknown.
    pub fn unknowns(&self) -> Trace {
        match &self.shape {
            Shape::Unknown(_) => Trace::any([self.own_changes(), self.if_unchanged().unknowns()]),
            Shape::Many(all) => self.routed(&all.unknowns, Effect::Unknown),
            _ => Trace::default(),
        }
    }

    pub fn all_changes(&self) -> Trace {
        let below = match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().all_changes(),
            Shape::Many(all) if all.unknowns.is_empty() => {
                self.routed(&all.changes, Effect::Changed)
            }
            Shape::Many(all) => self.routed(&all.changes, Effect::Unknown),
            _ => Trace::default(),
        };
        Trace::any([self.own_changes(), below])
    }

    pub fn all_inputs(&self) -> Trace {
        let below = match &self.shape {
            Shape::Unknown(_) => self.if_unchanged().all_inputs(),
            Shape::Many(all) => self.routed(&all.inputs, Effect::Changed),
            _ => Trace::default(),
        };
        Trace::any([self.own_inputs(), self.own_extent(), below])
    }

    /// Returns the item one step down. The item takes on this node's changes only if its own do not
    /// account for the difference, which is what keeps a new or changed sibling from being blamed.
    pub fn child(&self, step: &PathStep) -> Self {
        let item = match &self.shape {
            Shape::Unknown(_) => {
                return Self::unknown(self.own_changes(), self.if_unchanged().child(step));
            }
            Shape::Many(all) => match all.get(step) {
                Some(item) => item.clone(),
                None => Self { inputs: self.extent.clone(), ..Self::failed() },
            },
            Shape::Opaque(identity, _) => Self::opaque((identity, format!("{step:?}"))),
            _ => Self::failed(),
        };
        let mut item = item.using(self.inputs.clone()).untyped(self.is_untyped);
        if let Some(was) = self.was.as_ref().map(|was| was.child(step))
            && !was.is_same(&item.earlier())
        {
            // A new item that has a cause of its own needs no other, unless an edit has put it there.
            let is_edit = |(origin, _): &(Rc<Origin>, Trace)| matches!(**origin, Origin::Edit(_));
            let is_new = was.is_failed()
                && !item.all_changes().is_empty()
                && !self.changes.strands().iter().any(is_edit);
            item = item.compared(if is_new { Trace::default() } else { self.changes.clone() }, was);
        }
        item.via(&self.route.down(step))
    }

    /// Returns the item that an index expression gives. A set has no such items.
    pub fn index(&self, step: &PathStep) -> Self {
        match self.collection() {
            Some(all) if all.is_set() => Self::failed(),
            _ => self.placed_child(step),
        }
    }

    /// Returns the item one step down. An item of a list also takes on the inputs that decide which
    /// items the list has.
    pub fn placed_child(&self, step: &PathStep) -> Self {
        match self.collection() {
            Some(all) if !all.has_keys() => self.child(step).using(self.own_extent()),
            _ => self.child(step),
        }
    }

    /// Returns the keys or indexes of a collection, each with its item.
    pub fn entries(&self) -> Option<Vec<(PathStep, Self)>> {
        Some(self.collection()?.steps().map(|step| (step.clone(), self.child(&step))).collect())
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        Some(self.collection()?.steps().map(|step| self.child(&step)).collect())
    }
}
