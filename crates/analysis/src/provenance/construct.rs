//! Builds traced collections, and the values that stand for what cannot be computed.

use tfprobe_config::eval::{build_object, build_tuple};
use tfprobe_config::syntax::Span;

use super::operation::{Depth, Operation};
use super::trace::{Origin, Trace};
use super::traced::Traced;

/// Builds a tuple. The tuple fails if an item does, and otherwise does not depend on what its items
/// are.
pub(super) fn trace_tuple(items: Vec<Traced>, span: &Span) -> Traced {
    if !items.iter().any(Traced::is_failed) {
        return Traced::tuple(items);
    }
    let run = |items: &[Traced]| Some(Traced::tuple(items.to_vec()));
    let depths = Vec::from_iter(
        items.iter().map(|item| if item.is_failed() { Depth::Surface } else { Depth::Passed }),
    );
    let failure = Operation::new("a list", span, &depths, &run).apply(&items);
    failure.with_error(|| build_tuple(&Vec::from_iter(items.iter().map(Traced::result))))
}

pub(super) fn trace_object(keys: &[Traced], values: &[Traced], span: &Span) -> Traced {
    let run = |lists: &[Traced]| {
        let keys: Option<Vec<_>> = lists[0].items()?.iter().map(Traced::to_text).collect();
        let values = lists[1].items()?;
        Some(keys.map_or_else(Traced::failed, |keys| Traced::object(keys.into_iter().zip(values))))
    };
    let lists = [keys, values].map(|items| trace_tuple(items.to_vec(), span));
    let object = Operation::new("an object's key", span, &[Depth::Whole, Depth::Surface], &run)
        .apply(&lists);
    let entries = keys.iter().zip(values).map(|(key, value)| (key.result(), value.result()));
    object.with_error(|| build_object(&Vec::from_iter(entries)))
}

pub(super) fn unseen(why: String) -> Traced {
    Traced::opaque(&why).using(Trace::from(Origin::Unseen(why)))
}

/// Returns some result that depends on the operands in a way that we cannot tell.
pub(super) fn uncomputed(name: &str, operands: &[Traced], span: &Span) -> Traced {
    Operation::new(name, span, &[Depth::Whole], &|_| None).apply(operands)
}
