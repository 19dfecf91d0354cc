//! One value of an object at each of the moments that a plan records.

use std::collections::BTreeSet;

use tfprobe_model::plan::Change;
use tfprobe_model::{PathStep, Value};

use crate::difference::says_the_same;

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    /// The value after the last apply, from which everything downstream was built.
    pub last_applied: &'a Value,
    pub refreshed: &'a Value,
    pub planned: &'a Value,
    /// Whether the value, or one around it, is sensitive at any of those moments.
    pub is_sensitive: bool,
}

impl<'a> Sides<'a> {
    pub fn new(last_applied: &'a Value, refreshed: &'a Value, planned: &'a Value) -> Self {
        let is_sensitive = [last_applied, refreshed, planned].into_iter().any(Value::is_sensitive);
        Self { last_applied, refreshed, planned, is_sensitive }
    }

    pub fn of(change: &'a Change) -> Self {
        Self::new(&change.before, &change.before, &change.after)
    }

    /// Returns the sides one step down. A part that is not there is null, and a part of an unknown
    /// is unknown.
    pub fn child(&self, step: &PathStep) -> Self {
        let down = |value: &'a Value| {
            if value.is_unknown() { value } else { value.child(step).unwrap_or(Value::MISSING) }
        };
        let child = Self::new(down(self.last_applied), down(self.refreshed), down(self.planned));
        Self { is_sensitive: self.is_sensitive || child.is_sensitive, ..child }
    }

    pub fn at(&self, path: &[PathStep]) -> Self {
        path.iter().fold(*self, |sides, step| sides.child(step))
    }

    pub fn is_unknown(&self) -> bool {
        self.planned.is_unknown()
    }

    pub fn has_unknown(&self) -> bool {
        self.planned.has_unknown()
    }

    pub fn has_sensitive(&self) -> bool {
        self.is_sensitive
            || [self.last_applied, self.refreshed, self.planned]
                .into_iter()
                .any(Value::has_sensitive)
    }

    /// Whether the engine sees a change here.
    pub fn differs(&self) -> bool {
        self.has_unknown() || !self.refreshed.has_same_content(self.planned)
    }

    /// Whether refreshing gave another value, or even another spelling.
    pub fn is_read_differently(&self) -> bool {
        !std::ptr::eq(self.last_applied, self.refreshed)
            && !self.last_applied.has_same_content(self.refreshed)
    }

    /// Whether the value changed outside the engine. Providers often read a null back as empty, or
    /// a JSON document in another layout, and neither is a change.
    pub fn has_drifted(&self) -> bool {
        self.is_read_differently() && !says_the_same(self.last_applied, self.refreshed)
    }

    /// Whether the value has drifted in a part that the plan does not leave as it is now.
    pub fn reverts_drift(&self) -> bool {
        let [was, is, will] = [self.last_applied, self.refreshed, self.planned];
        let has_same_steps = |other: &Value| {
            other.children().map(|child| child.0).eq(is.children().map(|child| child.0))
        };
        if is.depth() == 0 || !self.has_drifted() || !has_same_steps(was) || !has_same_steps(will) {
            return self.has_drifted() && self.differs();
        }
        let parts = is.children().map(|(step, _)| self.child(&step));
        parts.filter(|part| !part.is_unknown()).any(|part| part.reverts_drift())
    }

    /// Whether the plan leaves the value as the last apply did, or puts it back to that.
    pub fn is_as_last_applied(&self) -> bool {
        !self.has_unknown() && self.last_applied.has_same_content(self.planned)
    }

    pub fn has(&self, step: &PathStep) -> bool {
        self.refreshed.child(step).or(self.planned.child(step)).is_some()
    }

    /// Returns the keys or indexes that the value has before or after the plan.
    pub fn steps(&self) -> BTreeSet<PathStep> {
        self.planned.children().chain(self.refreshed.children()).map(|(step, _)| step).collect()
    }
}
