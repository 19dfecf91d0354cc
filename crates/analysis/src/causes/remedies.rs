//! Notes that come with a remedy. Each remedy is tried on a real engine in the harness's tests.

use std::collections::BTreeSet;

use tfprobe_config::syntax::Place;
use tfprobe_config::tree::{BlockAddress, BlockName};
use tfprobe_model::{Action, Address};

use crate::chain::Note;
use crate::text::at_place;

fn note(text: impl Into<String>, remedy: &str) -> Note {
    Note { text: text.into(), remedy: Some(remedy.to_owned()) }
}

/// Returns the note for an operation that makes known parts unknown. `until` is the minor version
/// from which the engine no longer does so.
pub fn widened(by: &str, place: Option<&Place>, until: Option<u64>) -> Note {
    let at = at_place(place);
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

/// What makes a data source wait for a pending change.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    /// The `depends_on` of this module call.
    Module(BlockName),
    DependsOn,
    Reference,
}

/// Returns the note for one wait of a data source. `to_end` has all of its waits, or none if ending
/// them would not help.
pub fn deferred(wait: &Wait, to_end: &BTreeSet<Wait>) -> Note {
    let text = match wait {
        Wait::Module(call) => format!(
            "depends_on on {call} puts off every data source in it while anything upstream has a change pending"
        ),
        Wait::DependsOn => "depends_on puts off the read while a change is pending upstream".into(),
        Wait::Reference => "a data source that names a resource is not read while any instance of that resource has a change pending".into(),
    };
    let step = |other: &Wait| match other {
        Wait::Module(call) => {
            format!("drop the depends_on of {call} and pass in the value that the module needs")
        }
        Wait::DependsOn if other == wait => "drop that depends_on".to_owned(),
        Wait::DependsOn => "drop the data source's depends_on".to_owned(),
        Wait::Reference => "pass the resource's value through a local".to_owned(),
    };
    let steps = Vec::from_iter(to_end.iter().map(step));
    Note { text, remedy: (!steps.is_empty()).then(|| steps.join(", and ")) }
}

pub fn triggered_by_update() -> Note {
    note(
        "a trigger on a whole resource fires on an update in place too",
        "name an attribute, such as its `id`",
    )
}

/// Returns the note for a drift that one of these resources may cause, as an address does that is
/// attached to a server.
pub fn drift_from_within(users: &[BlockAddress]) -> Option<Note> {
    let names = Vec::from_iter(users.iter().map(ToString::to_string)).join(" or ");
    (!users.is_empty()).then(|| {
        note(
            format!("the service may have changed it for {names}, which uses this object; then it comes back after every apply"),
            "if so, put the argument in ignore_changes",
        )
    })
}

/// Returns the note for a block that is gone, and that may have become one of another type.
pub fn retyped(to: &Address) -> Note {
    note(
        "its block is no longer in the configuration",
        &format!(
            "if it became {to}, add a `removed` block with `destroy = false` and an `import` block; few providers \
             take a `moved` block between types"
        ),
    )
}

pub fn tainted() -> Note {
    note(
        "a failed create, or the `taint` command, marked it",
        "if the object is sound, `untaint` it",
    )
}

pub fn shifted(is_count: bool) -> Note {
    if is_count {
        note(
            "another index had this value, so the items of `count` have moved",
            "use for_each with stable keys, and a `moved` block for each instance",
        )
    } else {
        note(
            "another key had this value: the keys of `for_each` are positions, and the items have moved",
            "key each item by its content, with a `moved` block for each instance",
        )
    }
}

pub fn other_repetition(now: &str) -> Note {
    note(
        format!("the block now has {now}, which gives another kind of key"),
        "add a `moved` block from the old key to the new one",
    )
}

/// Returns the note for a block that is gone. `ends` are the `from` and `to` of one `moved` block
/// that would keep its objects.
pub fn removed(may_be_renamed: bool, ends: Option<[&Address; 2]>) -> Note {
    let ends = ends.map(|[from, to]| format!(" from {from} to {to}")).unwrap_or_default();
    Note {
        text: "its block is no longer in the configuration".to_owned(),
        remedy: may_be_renamed.then(|| format!("if it was renamed, add a `moved` block{ends}")),
    }
}

pub fn blocked_move(from: &str, to: &str) -> Note {
    note(
        format!("the state already has {to}, so {from} stays where it is and is deleted"),
        &format!("if what is at {to} is the spare one, take it out with `state rm`"),
    )
}

pub fn imported(is_replaced: bool) -> Note {
    let fate = if is_replaced { "destroyed at once" } else { "updated" };
    note(
        format!(
            "the object is imported and then {fate}; an import may fill in a default for what it cannot read"
        ),
        "give the argument its imported value, or put it in ignore_changes",
    )
}

pub fn whole_object() -> Note {
    note(
        "it holds a whole object, and so every attribute that a new release adds",
        "put the argument in ignore_changes",
    )
}

pub fn impure(function: &str) -> Note {
    let coarse = match function {
        "timestamp" => "; or, for a part such as the year, use `plantimestamp()`",
        _ => "",
    };
    note(
        format!("`{function}` gives a new value in every apply"),
        &format!("put the argument that takes it in ignore_changes{coarse}"),
    )
}

/// Returns the note for a value that depends on where or when the engine runs. `name` is a function
/// call, or `path.cwd`.
pub fn ambient(name: &str) -> Note {
    let when = if name.starts_with("plantimestamp") {
        "with the time of the plan"
    } else {
        "with the folder in which the engine runs, as in another checkout"
    };
    note(format!("{name} changes {when}"), "put the argument that takes it in ignore_changes")
}

pub fn line_ends() -> Note {
    note(
        "a file or a heredoc keeps its line ends, which git may convert on checkout",
        "give the file its earlier line ends",
    )
}

pub fn optional_is_null() -> Note {
    note(
        "`optional` makes an attribute that is left out null, and `lookup` and `try` then return that null and not their default",
        "give `optional` the default as its second argument",
    )
}

pub fn sensitive_keys() -> Note {
    note(
        "the engine refuses a sensitive for_each, because its keys would be shown",
        "if the keys are no secret, wrap the value in `nonsensitive`",
    )
}

pub fn provider_key_gone(instance: &str) -> Note {
    note(
        format!("only {instance} can destroy this object, and it is gone"),
        "keep that key in the provider's for_each until its objects are destroyed",
    )
}

pub fn removed_block(action: Action) -> Note {
    let text = "a `removed` block names it";
    if action == Action::Forget {
        return text.into();
    }
    note(text, "to keep the object, give that block `lifecycle { destroy = false }`")
}
