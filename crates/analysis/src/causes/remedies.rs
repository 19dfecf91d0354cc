//! Notes that come with a remedy. Each remedy is tried on a real engine in the harness's tests.

use tfprobe_config::syntax::Place;
use tfprobe_model::{Action, Address};

use crate::chain::Note;

fn note(text: impl Into<String>, remedy: &str) -> Note {
    Note { text: text.into(), remedy: Some(remedy.to_owned()) }
}

/// `until` is the minor version from which the engine no longer does it.
pub fn widened(by: &str, place: Option<&Place>, until: Option<u64>) -> Note {
    let at = place.map(|place| format!(" at {place}")).unwrap_or_default();
    let when = until.map(|minor| format!(", before version 1.{minor},")).unwrap_or_default();
    note(
        format!("{by}{at}{when} makes the whole value unknown, its known parts too"),
        &match until {
            Some(minor) => format!("drop the `try`, or use version 1.{minor} or later"),
            None if by == "`try`" => "put `try` around the one leaf that may fail, not around the container".to_owned(),
            None => "build the collection from known keys and conditions, so that only a leaf is unknown".to_owned(),
        },
    )
}

pub fn not_ignored(entry: &str, is_wholly_unknown: bool) -> Note {
    let text = format!("ignore_changes names `{entry}`, and did not hold");
    if !is_wholly_unknown {
        return text.into();
    }
    note(
        format!("{text}: the whole collection is unknown"),
        "make only the leaf unknown, or use `ignore_changes = all`",
    )
}

pub fn unknown_on_update(upstream: &Address) -> Note {
    note(
        format!(
            "{upstream} is only updated in place, but its provider then plans this attribute as unknown"
        ),
        "refer to an attribute that stays known, or put the argument that uses it in ignore_changes",
    )
}

pub fn deferred_by_module(call: &str) -> Note {
    note(
        format!(
            "depends_on on {call} puts off every data source in it while anything upstream has a change pending"
        ),
        "drop that depends_on and pass in the value that the module needs, or read the data source outside the module",
    )
}

pub fn deferred(is_explicit: bool) -> Note {
    match is_explicit {
        true => note(
            "depends_on puts off the read while a change is pending upstream",
            "drop that depends_on",
        ),
        false => note(
            "a data source that names a resource is not read while any instance of that resource has a change pending",
            "pass the value through a local",
        ),
    }
}

pub fn triggered_by_update() -> Note {
    note(
        "a trigger on a whole resource fires on an update in place too",
        "name an attribute, such as its `id`",
    )
}

pub fn tainted() -> Note {
    note(
        "a failed create, or the `taint` command, marked it",
        "if the object is sound, `untaint` it",
    )
}

pub fn shifted() -> Note {
    note(
        "another index had this value, so the items of `count` have moved",
        "use for_each with stable keys, and a `moved` block for each instance",
    )
}

pub fn other_repetition() -> Note {
    note(
        "the block now has another kind of key",
        "add a `moved` block from the old key to the new one",
    )
}

pub fn removed() -> Note {
    note("its block is no longer in the configuration", "if it was renamed, add a `moved` block")
}

pub fn removed_block(action: Action) -> Note {
    let text = "a `removed` block names it";
    if action == Action::Forget {
        return text.into();
    }
    note(text, "to keep the object, give that block `lifecycle { destroy = false }`")
}
