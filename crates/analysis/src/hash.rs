//! Fingerprints, by which values, expressions and lines are compared within one run.

use std::hash::{DefaultHasher, Hash, Hasher};

use tfprobe_config::syntax::{Expression, ExpressionKind};
use tfprobe_config::tree::Traversal;

use crate::stack::with_stack;

pub fn hash_of(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// Returns a hash of what is written, whatever its place and layout.
pub fn hash_of_expression(expression: &Expression) -> u64 {
    hash_of_parts(expression, true)
}

/// The same, but every reference counts as the same.
pub fn hash_of_form(expression: &Expression) -> u64 {
    hash_of_parts(expression, false)
}

fn hash_of_parts(expression: &Expression, with_names: bool) -> u64 {
    if !with_names && Traversal::of(expression).is_some() {
        return 0;
    }
    let own = match &expression.kind {
        ExpressionKind::Literal(value) => hash_of(value.to_string()),
        ExpressionKind::Variable(name) => hash_of(name),
        ExpressionKind::Operation(operator, _) => hash_of(operator),
        ExpressionKind::For(each) => {
            hash_of((each.key.is_some(), each.condition.is_some(), each.groups))
        }
        ExpressionKind::Tuple(_) | ExpressionKind::Object(_) | ExpressionKind::Splat(_) => 0,
    };
    let parts = expression.children().into_iter();
    let parts = Vec::from_iter(parts.map(|part| with_stack(|| hash_of_parts(part, with_names))));
    hash_of((std::mem::discriminant(&expression.kind), own, parts))
}
