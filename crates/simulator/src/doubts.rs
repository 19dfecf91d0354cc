//! The reasons why a simulated plan may differ from the real one.

use std::sync::Mutex;

use tfprobe_model::Value;
use tfprobe_plugin::lock;

use crate::worlds::KeptObject;

/// A reason why the action that was planned for one object may not be the real one.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// The object's type.
    pub type_name: String,
    /// The object's `id`, or empty if it has none.
    pub id: String,
    /// The object's state before the change, which may hold secrets.
    pub prior: Value,
    /// The reason in words, such as `replaced unless the cloud already has tenancy = default`. The
    /// text shows no value that the schema calls sensitive, but a provider cannot know what else
    /// the configuration hides.
    pub reason: String,
    /// The part of the planned action that is in doubt.
    pub concern: Concern,
}

/// The part of a planned action that a [`Doubt`] is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concern {
    /// Whether the object is replaced.
    Replacement,
    /// The object surely stays, and the only question is whether it is updated.
    Update,
    /// Whether the changed arguments replace the object. Unknown ones do so anyway, for as long as
    /// they are unknown in a real plan too.
    ChangedArguments,
    /// Whether the object is still only updated once an argument is known. The reason is that argument's name.
    UnknownArgument,
    /// Nothing is in doubt, since no edit reaches the object. But its provider has not planned it.
    SetAside,
}

/// Gathers the doubts about the plans of one engine at a time.
#[derive(Default)]
pub struct Doubts {
    raised: Mutex<Vec<Doubt>>,
    kept: Mutex<Vec<KeptObject>>,
}

impl Doubts {
    /// Returns the doubts that were raised since this was last called.
    pub fn take(&self) -> Vec<Doubt> {
        let mut doubts = std::mem::take(&mut *lock(&self.raised));
        doubts.sort_by(|a, b| (&a.type_name, &a.id).cmp(&(&b.type_name, &b.id)));
        doubts
    }

    pub fn clear(&self) {
        self.take();
        self.take_kept();
    }

    /// Returns the objects that were planned to stay since this was last called.
    pub fn take_kept(&self) -> Vec<KeptObject> {
        std::mem::take(&mut *lock(&self.kept))
    }

    pub(super) fn keep(&self, object: KeptObject) {
        lock(&self.kept).push(object);
    }

    pub(super) fn add(&self, doubt: Doubt) {
        let mut doubts = lock(&self.raised);
        if !doubts.contains(&doubt) {
            doubts.push(doubt);
        }
    }
}
