//! Fingerprints, by which values, expressions and lines are compared within one run.

use std::hash::{DefaultHasher, Hash, Hasher};

use tfprobe_config::syntax::{Expression, ExpressionKind, SPLAT_ITEM};
use tfprobe_config::tree::Traversal;

use crate::stack::with_stack;

pub fn hash_of(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// Returns a hash of what is written, whatever its place and layout.
pub fn hash_of_expression(expression: &Expression) -> u64 {
    hash_of_parts(expression, &[SPLAT_ITEM], true)
}

/// Returns a hash of what is written, in which all references to anything outside the expression
/// count as the same, and the names of loop variables do not count.
pub fn hash_of_form(expression: &Expression) -> u64 {
    hash_of_parts(expression, &[SPLAT_ITEM], false)
}

/// `bound` has the names that the loops around the expression bind, the outermost first.
fn hash_of_parts(expression: &Expression, bound: &[&str], with_names: bool) -> u64 {
    let binding = |name: &str| bound.iter().rposition(|known| *known == name);
    if !with_names && let Some(traversal) = Traversal::of(expression) {
        let steps = &traversal.steps[1..];
        return binding(traversal.word(0)).map_or(0, |position| hash_of((position, steps)));
    }
    let inner = |part, bound: &[&str]| with_stack(|| hash_of_parts(part, bound, with_names));
    let own = match &expression.kind {
        ExpressionKind::Literal(value) => hash_of(value.to_string()),
        ExpressionKind::Variable(name) => hash_of((name, binding(name))),
        ExpressionKind::Operation(operator, _) => hash_of(operator),
        ExpressionKind::For(each) => {
            let names = [each.key_name.as_deref().unwrap_or_default(), &each.value_name];
            let inside = [bound, &names].concat();
            let body = Vec::from_iter(each.body().map(|part| inner(part, &inside)));
            let form = (each.key.is_some(), each.condition.is_some(), each.groups);
            return hash_of((form, body, inner(&each.collection, bound)));
        }
        ExpressionKind::Tuple(_) | ExpressionKind::Object(_) | ExpressionKind::Splat(_) => 0,
    };
    let parts = Vec::from_iter(expression.children().into_iter().map(|part| inner(part, bound)));
    hash_of((std::mem::discriminant(&expression.kind), own, parts))
}
