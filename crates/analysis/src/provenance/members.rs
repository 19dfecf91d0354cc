//! Joins the instances of a block into the value that a reference to the whole block gives.

use tfprobe_config::tree::Definition;
use tfprobe_model::{Key, Value};

use super::trace::Trace;
use super::traced::Traced;

/// One instance of a repeated block.
#[derive(Default)]
pub(super) struct Member {
    pub key: Option<Key>,
    /// The instance's planned value. An instance that goes has none.
    pub now: Option<Traced>,
    /// The earlier value of an instance that goes.
    pub was: Option<Traced>,
    pub comes_or_goes: Trace,
}

/// Returns what a reference to the whole block gives: its one instance, or a list or map of them.
pub(super) fn assemble(block: &Definition, mut members: Vec<Member>) -> Traced {
    members.sort_by(|a, b| a.key.cmp(&b.key));
    let build = |pick: &dyn Fn(&Member) -> Option<Traced>| {
        let mut picked =
            members.iter().filter_map(|member| Some((member.key.as_ref(), pick(member)?)));
        match block.repetition() {
            None => match picked.find(|(key, _)| key.is_none()) {
                Some((_, value)) => value,
                None if block.enabled().is_some() => Traced::scalar(Value::NULL),
                None => Traced::failed(),
            },
            Some(("count", _)) => Traced::tuple(
                picked
                    .filter_map(|(key, value)| matches!(key, Some(Key::Index(_))).then_some(value)),
            ),
            Some(_) => Traced::object(picked.filter_map(|(key, value)| match key? {
                Key::Name(key) => Some((key.clone(), value)),
                _ => None,
            })),
        }
    };
    let now = build(&|member| member.now.clone());
    let changes = Trace::any(members.iter().map(|member| member.comes_or_goes.clone()));
    if changes.is_empty()
        || block.repetition().is_none() && block.enabled().is_none() && !now.is_failed()
    {
        return now;
    }
    let was = build(&|member| match &member.now {
        Some(now) => member.comes_or_goes.is_empty().then(|| now.earlier()),
        None => member.was.clone(),
    });
    now.blame(changes, was)
}
