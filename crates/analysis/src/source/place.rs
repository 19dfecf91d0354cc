//! Finds the line at which a part of a value is written.

use tfprobe_config::syntax::{Expression, ExpressionKind, Place};
use tfprobe_config::tree::Traversal;
use tfprobe_model::PathStep;

/// Returns where the part at `path` is written, as far down as the text shows.
pub fn place_of(expression: &Expression, path: &[PathStep]) -> Option<Place> {
    let below = path.split_first().and_then(|(step, rest)| match (&expression.kind, step) {
        (ExpressionKind::Tuple(items), PathStep::Index(index)) => {
            place_of(items.get(*index)?, rest)
        }
        (ExpressionKind::Tuple(items), PathStep::Key(_)) => place_of(items.first()?, path),
        (ExpressionKind::Object(_), PathStep::Index(0)) => place_of(expression, rest),
        (ExpressionKind::Object(entries), _) => {
            let (_, value) = entries
                .iter()
                .rfind(|(key, _)| Traversal::literal_step(key).as_ref() == Some(step))?;
            place_of(value, rest)
        }
        (ExpressionKind::For(each), _) => place_of(&each.value, rest),
        _ => None,
    });
    below.or_else(|| expression.span.place())
}
